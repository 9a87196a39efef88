//! Settings that had the value which a claim states, and now have another.

use std::collections::HashSet;

use super::{Had, Loss};
use crate::claims::mention::Mention;
use crate::claims::names::Search;
use crate::claims::present::Present;
use crate::claims::subjects::Thing;
use crate::claims::values::{Fit, Setting, Statement, Statements, settings, settings_named};
use crate::claims::versions::is_manifest;
use crate::code::{OldFile, is_sideline};
use crate::domain::secrets;
use crate::domain::vocabulary::SignKind;

pub struct Valuer<'a> {
    present: &'a Present<'a>,
    stated: Vec<(&'a Mention, &'a Statement)>,
    by_word: Statements,
}

pub struct Change<'p> {
    /// The position of its statement.
    statement: usize,
    file: &'p OldFile,
    fit: Fit,
    key: String,
    /// How the claim puts the old value.
    words: String,
    from: String,
    to: String,
    line: u32,
}

impl<'a> Valuer<'a> {
    pub fn new(present: &'a Present<'a>, doubts: &'a [Mention]) -> Self {
        let stated: Vec<_> = doubts
            .iter()
            .filter_map(|doubt| match &doubt.subject.thing {
                Thing::Values(statement) => Some((doubt, statement)),
                _ => None,
            })
            .collect();
        let mut by_word = Statements::default();
        stated.iter().enumerate().for_each(|(at, (_, statement))| by_word.add(at, statement));
        Self { present, stated, by_word }
    }

    pub fn mentions(&self) -> impl Iterator<Item = &'a Mention> {
        self.stated.iter().map(|(mention, _)| *mention)
    }

    pub fn may_be_in(&self, path: &str) -> bool {
        !is_sideline(path) && !is_manifest(path) && self.present.lists(path)
    }

    /// The settings that have changed since this version of a file, and that some claim of its time states.
    pub fn changes_since<'p>(&self, file: &'p OldFile, bytes: &[u8]) -> Vec<Change<'p>> {
        let is_near = |key: &str| self.by_word.near(key).any(|at| self.stated[at].0.saw(file));
        let before: Vec<_> =
            settings_named(str::from_utf8(bytes).unwrap_or_default(), is_near).collect();
        let Some(now) = before.first().and_then(|_| self.present.text(&file.path)) else {
            return Vec::new();
        };
        let today: Vec<_> = settings_named(&now, is_near).collect();
        let kept: HashSet<_> = today.iter().map(|it| (it.key, it.value)).collect();
        let mut changes = Vec::new();
        for old in before.iter().filter(|old| !kept.contains(&(old.key, old.value))) {
            // A key that is set again and again is a column of data.
            let Some(new) = sole(&today, old.key).filter(|_| sole(&before, old.key).is_some())
            else {
                continue;
            };
            for statement in self.by_word.near(old.key) {
                let (mention, stated) = self.stated[statement];
                if mention.saw(file)
                    && let Some(fit) = stated.fit(old.key)
                    && let Some(words) = stated.stated(old)
                    && stated.stated(new).is_none()
                    && !today.iter().any(|other| {
                        stated.fit(other.key) >= Some(fit) && stated.stated(other) == Some(words)
                    })
                {
                    let [key, words, from, to] =
                        [old.key, words, old.value, new.value].map(String::from);
                    let line = now[..new.at].matches('\n').count() as u32 + 1;
                    changes.push(Change { statement, file, fit, key, words, from, to, line });
                }
            }
        }
        changes
    }

    /// For each statement the change that fits it best, unless another file still bears it out.
    pub fn losses(&self, mut changes: Vec<Change>) -> Vec<Loss> {
        changes.sort_by_key(|change| (change.statement, std::cmp::Reverse(change.fit)));
        changes.dedup_by_key(|change| change.statement);
        let keys: Vec<_> = changes.iter().map(|change| change.key.as_str()).collect();
        let search = Search::new(&keys, (0..keys.len()).filter(|at| changes[*at].fit.is_sure()));
        let still_stated = |path: &str, bytes: &[u8]| {
            let holds = |at: &usize, line: &str| {
                let (change, stated) = (&changes[*at], self.stated[changes[*at].statement].1);
                settings(line).any(|it| {
                    stated.fit(it.key).is_some() && stated.stated(&it) == Some(&change.words)
                })
            };
            let found =
                search.find(bytes).filter(|it| !is_sideline(path) && holds(&it.name, &it.line()));
            found.map(|it| it.name).collect()
        };
        let borne_out =
            if search.is_empty() { Vec::new() } else { self.present.sweep(still_stated) };
        let loss = |(at, change): (usize, &Change)| {
            let Change { file, key, from, to, .. } = change;
            let text = if is_secret(&file.path, key, from) || is_secret(&file.path, key, to) {
                format!("`{key}` has another value in {}", file.path)
            } else {
                format!("`{key}` went from `{from}` to `{to}` in {}", file.path)
            };
            let is_sure = change.fit.is_sure() && !borne_out.contains(&at);
            let (key, from) = (key.clone(), from.clone());
            let had = move |text: &str| settings(text).any(|it| it.key == key && it.value == from);
            let loss = Loss::new(
                self.stated[change.statement].0,
                SignKind::ValueChanged,
                is_sure,
                text,
                &file.path,
            );
            Loss { words: change.words.clone(), ..loss }
                .at_line(change.line)
                .seen_in(file, Had::Text(Box::new(had)))
        };
        changes.iter().enumerate().map(loss).collect()
    }
}

/// Whether a value would be masked beside its key. Apart from it, a password looks like any word.
fn is_secret(path: &str, key: &str, value: &str) -> bool {
    let line = format!("{key} = {value}");
    secrets::is_masked(&secrets::mask_unchosen(&secrets::mask_file(path, &line)))
}

/// The setting with this key, if all that have it agree.
fn sole<'s, 't>(settings: &'s [Setting<'t>], key: &str) -> Option<&'s Setting<'t>> {
    let mut all = settings.iter().filter(|setting| setting.key == key);
    all.next().filter(|first| all.all(|other| other.value == first.value))
}
