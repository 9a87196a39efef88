//! Telling from plain text which lines cannot make a sentence outdated. That spares `check` lexing
//! and parsing nearly all the files that a sound document leads to.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::Judge;
use super::assertion::Assertion;
use super::mention::{Kind, Mention};
use super::rules::name_gone;
use super::search::MAX_LINE_BYTES;
use super::surroundings::speaks_of_deprecation;
use crate::code::keys::{
    Key, each_key, is_in_name, last_part, number_key, numbers, parts, word_key,
};
use crate::code::{Entry, Snapshot, SourceFile, is_evidence, is_handwritten};
use crate::parallel;

/// How far a list may reach on each side of one of its lines.
const LIST_REACH: usize = 40;

impl Judge<'_> {
    /// Whether the change since a snapshot has left alone every line that has a name, an argument, a list or a count.
    /// It then needs no home, and finding one means parsing files.
    pub(super) fn has_spared(&self, then: Snapshot, mention: &Mention) -> bool {
        let name = match &mention.kind {
            Kind::Name | Kind::Word => last_part(&mention.text),
            Kind::Argument(argument) => &argument.name,
            Kind::List { items, .. } if !then.is_present() => {
                return !self.may_have(then, items, 2);
            }
            Kind::Count { noun, .. } if !then.is_present() => {
                return !self.may_have(then, std::slice::from_ref(noun), 1);
            }
            _ => return false,
        };
        let Some(commit) = then.commit().filter(|_| !then.is_present()) else { return false };
        let changed = self.changed_keys.get_or_init(&commit.to_owned(), || {
            let each = parallel::map(&self.differing(then), |path| self.keys_lost_from(then, path));
            Arc::new(each.into_iter().flatten().collect())
        });
        // Code may spell it otherwise, and leave out a prefix.
        let words = name.split(|c| !is_in_name(c)).flat_map(parts);
        let words: Vec<_> =
            words.filter(|it| it.len() > 1 && it.starts_with(char::is_alphabetic)).collect();
        let own = &words[usize::from(words.len() > 1)..];
        !changed.contains(&word_key(&words.concat()))
            && own.iter().any(|word| !changed.contains(&word_key(word)))
    }

    /// Whether a file that has changed had at `least` so many of these items, or a folder has other files.
    fn may_have(&self, then: Snapshot, items: &[String], least: usize) -> bool {
        let has_items = |old: &SourceFile| {
            let has = |item: &&String| {
                let mut words =
                    item.split(|c| !is_in_name(c)).flat_map(parts).filter(|it| it.len() > 1);
                words.all(|word| {
                    word.starts_with(char::is_numeric)
                        || old.outline().lines_with(word_key(word)).next().is_some()
                })
            };
            items.iter().filter(has).count() >= least
        };
        self.differing(then).iter().any(|path| {
            match then.file(path).filter(|_| self.tracker.tree.file(path).is_some()) {
                Some(old) => is_evidence(path) && has_items(&old),
                None => true,
            }
        })
    }

    fn differing(&self, then: Snapshot) -> Arc<Vec<String>> {
        let list = || Arc::new(then.differing().into_iter().map(String::from).collect());
        self.differing.get_or_init(&then.commit().unwrap_or_default().to_owned(), list)
    }

    /// Of its lines that have gone. All count in a file that now says that something is deprecated.
    fn keys_lost_from(&self, then: Snapshot, path: &str) -> Vec<Key> {
        let mut keys = Vec::new();
        let tree = &self.tracker.tree;
        if matches!(tree.look(path), Entry::Absent) {
            each_key(path, |key| keys.push(key));
        }
        let old = is_evidence(path).then(|| then.file(path)).flatten();
        let Some(old) = old.filter(|old| is_handwritten(&old.text)) else { return keys };
        let warnings =
            |file: &SourceFile| file.text.lines().filter(|it| speaks_of_deprecation(it)).count();
        let new = tree.file(path).filter(|new| warnings(new) <= warnings(&old));
        let kept: HashSet<_> = new
            .iter()
            .flat_map(|new| (0..new.line_count()).map(|line| new.code_on(line)))
            .collect();
        let lost =
            (0..old.line_count()).map(|line| old.code_on(line)).filter(|it| !kept.contains(it));
        for code in lost {
            each_key(code, |key| keys.push(key));
        }
        keys
    }

    pub(super) fn has_changed(&self, old: &SourceFile) -> bool {
        !self.tracker.is_untouched(&old.path, true, Some(old.digest()))
    }

    /// Whether any line of an old file may.
    pub(super) fn file_may_outdate(&self, assertion: &Assertion, old: &SourceFile) -> bool {
        let places = |mention: &Mention| -> Vec<usize> {
            if mention.kind == Kind::Number {
                let stated = numbers(&old.text)
                    .filter(|(_, it)| it.contains('.') || mention.keys.contains(&number_key(it)));
                return stated.map(|(at, _)| at).collect();
            }
            let spellings = [mention.text.clone(), mention.text.to_lowercase()];
            spellings.iter().flat_map(|it| old.text.match_indices(it).map(|(at, _)| at)).collect()
        };
        let at_stake = assertion.mentions.iter().filter(|it| {
            it.kind == Kind::Number
                || it.is_quoted && !it.is_reference()
                || self.may_have_gone(it, old)
        });
        let may_outdate = |line: usize| self.line_may_outdate(assertion, old, line);
        self.has_changed(old)
            && is_handwritten(&old.text)
            && (assertion.is_exclusive()
                || at_stake.flat_map(places).map(|at| old.line_at(at)).unique().any(may_outdate))
    }

    pub(super) fn line_may_outdate(
        &self,
        assertion: &Assertion,
        old: &SourceFile,
        line: usize,
    ) -> bool {
        if old.line(line).len() > MAX_LINE_BYTES {
            return false;
        }
        let text = old.line(line).trim();
        let mut had = assertion.each(assertion.found_in(text));
        let is_at_stake =
            had.any(|it| assertion.is_value_on(text, it) || self.may_have_gone(it, old));
        let may_be_list =
            text.contains([',', '[', ':']) || text.ends_with(['(', '{']) || text.starts_with('-');
        let is_listed = assertion.is_exclusive() && may_be_list;
        if !is_at_stake && !is_listed {
            return false;
        }
        let Some(new) = self.tracker.tree.file(&old.path) else { return true };
        let around: Vec<_> =
            old.lines(line.saturating_sub(LIST_REACH)..line + LIST_REACH).collect();
        let whole = format!("{}\n", old.line(line));
        is_at_stake && new.text.matches(&whole).count() < old.text.matches(&whole).count().max(1)
            || is_listed && !new.text.contains(&around.join("\n"))
    }

    fn may_have_gone(&self, mention: &Mention, old: &SourceFile) -> bool {
        match mention.kind {
            Kind::Word if !mention.is_quoted => name_gone::may_be_name(mention, false, &old.path),
            Kind::Word | Kind::Name => !name_gone::is_present(self, mention),
            _ => false,
        }
    }
}
