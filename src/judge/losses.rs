//! The lines that the code once had and has no longer, and those of its lists. Only such a line can
//! show a sentence to be outdated, so one that fits none needs no search for its grounds.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::Judge;
use super::assertion::Assertion;
use super::glance::{may_fill_a_line, may_list_values, may_prove};
use super::mention::{Kind, Mention};
use super::rules::name_gone;
use super::search::MAX_LINE_BYTES;
use super::versions::is_manifest;
use crate::cache::Map;
use crate::code::keys::{Key, each_key, is_in_name, number_key, numbers, spelling};
use crate::code::{
    Snapshot, hash, is_evidence, is_handwritten, is_program, is_sideline, max_searched_bytes,
};
use crate::parallel;
use crate::sorted::Directory;

/// With more lost lines than this, it is quicker to learn first whether their name has gone at all.
const FEW_LINES: usize = 16;

#[derive(Default)]
pub struct Losses {
    lines: Vec<OldLine>,
    /// Sorted. The digest of a [`Trait`], and the number of a line that has it.
    traits: Vec<(u32, u32)>,
    directory: Directory,
}

/// What a line is found by.
#[derive(Hash)]
enum Trait {
    /// A value, and a key that stands before it.
    Value(Key, Key),
    /// Part of a lost line, to the letter.
    Spelling(Key),
    /// A word that a manifest has lost, where any word may be a library.
    Dependency(Key),
}

pub struct OldLine {
    pub path: Arc<str>,
    /// From the first snapshot that has it to the last.
    pub snapshots: Range<usize>,
    text: Box<str>,
    /// Whether another line can have taken its place.
    is_replaced: bool,
}

/// Whether a search of the whole repository can take a line of this file.
pub fn is_searched(path: &str) -> bool {
    is_evidence(path) && !is_sideline(path)
}

impl Losses {
    /// Of all the commits that were read together with this one.
    pub fn since_all(judge: &Judge, snapshot: Snapshot) -> Self {
        let tree = &judge.tracker.tree;
        let files = snapshot.old_files().chunk_by(|a, b| a.path == b.path);
        let files: Vec<_> = files.filter(|it| is_searched(&it[0].path)).collect();
        Self::joined(parallel::map_always(&files, |versions| {
            let (path, read) =
                (&versions[0].path, versions.iter().rev().take_while(|_| !tree.is_late()));
            let texts = read
                .filter_map(|it| Some((tree.history.blob_text(&it.blob)?, it.snapshots.clone())));
            let texts = texts.filter(|(text, _)| text.len() <= max_searched_bytes(path));
            Self::of_file(path, texts, tree.file(path).as_ref().map(|it| it.text.as_str()))
        }))
    }

    /// Each of the `versions` comes with the snapshots that have it.
    pub fn of_file(
        path: &str,
        versions: impl Iterator<Item = (impl AsRef<str>, Range<usize>)>,
        today: Option<&str>,
    ) -> Self {
        let mut kept = Map::<&str, usize>::default();
        today.iter().flat_map(|it| it.lines()).for_each(|line| *kept.entry(line).or_default() += 1);
        let (mut losses, path) = (Self::default(), Arc::<str>::from(path));
        let mut numbers = Map::<u64, usize>::default();
        for (text, snapshots) in versions.filter(|(text, _)| is_handwritten(text.as_ref())) {
            let mut counts = Map::<&str, usize>::default();
            for line in text.as_ref().lines().filter(|line| line.len() <= MAX_LINE_BYTES) {
                let is_lost = kept.get(line).is_none_or(|today| {
                    let count = counts.entry(line).or_default();
                    *count += 1;
                    *count > *today
                });
                if !is_lost && !may_list_values(line) {
                    continue;
                }
                match numbers.entry(hash((line, is_lost))) {
                    Entry::Occupied(known) => {
                        let own = &mut losses.lines[*known.get()].snapshots;
                        *own = own.start.min(snapshots.start)..own.end.max(snapshots.end);
                    }
                    Entry::Vacant(slot) => {
                        slot.insert(losses.lines.len());
                        let (path, snapshots, text) =
                            (path.clone(), snapshots.clone(), line.trim().into());
                        let is_replaced = is_lost && today.is_some();
                        losses.add(OldLine { path, snapshots, text, is_replaced }, is_lost);
                    }
                }
            }
        }
        losses.traits.shrink_to_fit();
        losses
    }

    fn add(&mut self, line: OldLine, is_lost: bool) {
        let (text, mut traits) = (&line.text, Vec::new());
        if line.is_replaced || may_list_values(text) {
            for (at, value) in values_on(text) {
                each_key(&text[..at], |key| traits.push(Trait::Value(value, key).digest()));
            }
        }
        if is_lost {
            traits.extend(spelling(text).map(|key| Trait::Spelling(key).digest()));
        }
        if is_lost && is_manifest(&line.path) {
            each_key(text, |key| traits.push(Trait::Dependency(key).digest()));
        }
        let number = self.lines.len() as u32;
        self.traits.extend(traits.into_iter().sorted_unstable().dedup().map(|it| (it, number)));
        self.lines.push(line);
    }

    pub fn joined(files: Vec<Self>) -> Self {
        let mut all = Self::default();
        all.traits.reserve_exact(files.iter().map(|it| it.traits.len()).sum());
        all.lines.reserve_exact(files.iter().map(|it| it.lines.len()).sum());
        for Self { lines, traits, .. } in files {
            let first = all.lines.len() as u32;
            all.traits.extend(traits.into_iter().map(|(digest, line)| (digest, first + line)));
            all.lines.extend(lines);
        }
        all.traits.sort_unstable();
        all.directory = Directory::new(all.traits.iter().map(|it| it.0));
        all
    }

    /// The lines that may outdate a sentence, of those that are wanted. None if any list may.
    pub fn at_stake(
        &self,
        judge: &Judge,
        assertion: &Assertion,
        is_wanted: impl Fn(&OldLine) -> bool,
    ) -> Option<Vec<&OldLine>> {
        let is_exclusive = assertion.is_exclusive();
        if is_exclusive && may_fill_a_line(assertion) {
            return None;
        }
        let mut found = Vec::new();
        for value in assertion.each(assertion.values()) {
            let lines = self.giving(assertion, value).filter(|it| it.is_replaced || is_exclusive);
            let is_on = |line: &str| assertion.is_value_on(line, value) && value.is_in(line);
            found.extend(lines.filter(|it| is_wanted(it) && is_on(&it.text)));
        }
        for name in &assertion.mentions {
            let is_plain = name.kind == Kind::Word && !name.is_quoted;
            let lines = match name.kind {
                _ if is_plain => name.keys.first().map(|key| self.with(Trait::Dependency(*key))),
                Kind::Name | Kind::Word => {
                    let each = spelling(&name.text).map(|key| self.with(Trait::Spelling(key)));
                    each.min_by_key(|lines| lines.len())
                }
                _ => None,
            };
            let (lines, has_gone) =
                (lines.unwrap_or_default(), || is_plain || !name_gone::is_present(judge, name));
            if lines.len() > FEW_LINES && !has_gone() {
                continue;
            }
            let lines = lines.iter().map(|(_, line)| &self.lines[*line as usize]);
            let tells = |it: &&OldLine| {
                name.is_in(&it.text) && may_prove(assertion, is_program(&it.path), &it.text)
            };
            found.extend(lines.filter(tells).take_while(|_| has_gone()).filter(|it| is_wanted(it)));
        }
        Some(found)
    }

    /// The lines that have a value after enough of its sentence, and perhaps others.
    fn giving(
        &self,
        assertion: &Assertion,
        value: &Mention,
    ) -> impl Iterator<Item = &OldLine> + use<'_> {
        let own = match value.kind {
            Kind::Number => value.keys.clone(),
            _ => head_of(&value.text.to_ascii_lowercase()).into_iter().collect(),
        };
        let others = assertion.mentions.iter().filter(|it| it.kind != Kind::Number);
        let mut lines = Vec::new();
        for other in others.filter(|it| !it.is_within(value)) {
            let is_enough = other.kind == Kind::Name || other.is_quoted || value.is_rare();
            let keys =
                other.keys.iter().take(if other.kind == Kind::Name { 1 } else { usize::MAX });
            for (key, value) in keys.cartesian_product(&own) {
                let found = self.with(Trait::Value(*value, *key)).iter().map(|(_, line)| *line);
                lines.extend(found.clone().chain(found.filter(|_| is_enough)));
            }
        }
        lines.sort();
        let likely = lines.into_iter().dedup_with_count().filter(|(count, _)| *count > 1);
        likely.map(|(_, line)| &self.lines[line as usize])
    }

    fn with(&self, wanted: Trait) -> &[(u32, u32)] {
        let digest = wanted.digest();
        let near = &self.traits[self.directory.around(digest)];
        &near[near.partition_point(|it| it.0 < digest)..near.partition_point(|it| it.0 <= digest)]
    }
}

impl Trait {
    fn digest(self) -> u32 {
        hash(self) as u32
    }
}

/// Each number of a line, and what follows each of its quotes and operators, with where that begins.
fn values_on(line: &str) -> Vec<(usize, Key)> {
    let lower = line.to_ascii_lowercase();
    let given = lower.match_indices(['=', ':', '"', '\'']).filter_map(|(at, _)| {
        let rest = lower[at + 1..].trim_start();
        Some((lower.len() - rest.len(), head_of(rest)?))
    });
    let mut values: Vec<_> = given.collect();
    for (at, number) in numbers(line) {
        values.push((at, number_key(number)));
        each_key(number, |key| values.push((at, key)));
    }
    values.into_iter().sorted().dedup().collect()
}

/// The key of the word, the name or the path that a text begins with.
fn head_of(text: &str) -> Option<Key> {
    let head = text.split(|c| !is_in_name(c) && !"./-".contains(c)).next()?.trim_end_matches('.');
    (!head.is_empty()).then(|| hash(head))
}
