//! What history shows a name to have become, and how surely.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::home::{defining_line, lines_with};
use super::rules::name_gone::is_alike;
use super::{Judge, program};
use crate::code::keys::{is_in_name, parts};
use crate::code::{Question, SourceFile, indentation};
use crate::domain::outlook::GroundLine;

/// A name is followed through so many renames.
const MAX_RENAMES: usize = 8;

/// So many of a name's lines are looked for under a new name.
const LINES_COMPARED: usize = 40;

/// A definition that keeps so many words is the same one, whatever it is called now.
pub const TELLING_WORDS: usize = 3;

/// Of a name's letters, so many stay in one that is only spelled otherwise.
const NEARLY: f64 = 0.75;

pub struct Rename {
    pub new: String,
    /// Whether it is the same thing, with no other candidate.
    pub is_certain: bool,
}

type Declares<'a> = &'a dyn Fn(&SourceFile, &str) -> bool;

/// How one sort of name stands in code.
pub struct Naming<'a> {
    /// Whether a character is part of such a name.
    pub goes_on: &'a dyn Fn(char) -> bool,
    /// Whether a file declares one. None if any code that has it will do.
    pub declares: Option<Declares<'a>>,
}

impl Naming<'_> {
    /// Where a name begins, each time that a text has it whole.
    pub fn places(&self, text: &str, name: &str) -> Vec<usize> {
        let is_whole = |at: &usize| {
            !text[..*at].ends_with(self.goes_on)
                && !text[at + name.len()..].starts_with(self.goes_on)
        };
        text.match_indices(name).map(|(at, _)| at).filter(is_whole).collect()
    }

    fn lines(&self, file: &SourceFile, name: &str) -> Vec<usize> {
        let mut lines = lines_with(file, name);
        lines.retain(|line| !self.places(file.code_on(*line), name).is_empty());
        lines
    }

    fn is_in(&self, file: &SourceFile, name: &str) -> bool {
        self.declares.map_or_else(|| !self.lines(file, name).is_empty(), |it| it(file, name))
    }

    /// A line, with one name in place of another.
    fn renamed(&self, line: &str, old: &str, new: &str) -> String {
        let mut line = line.trim().to_owned();
        for at in self.places(&line, old).into_iter().rev() {
            line.replace_range(at..at + old.len(), new);
        }
        line
    }

    /// The name under which one version of a file has the lines that the version before had for `old`.
    fn successor(&self, before: &SourceFile, after: &SourceFile, old: &str) -> Option<Rename> {
        let mut lines = self.lines(before, old);
        lines.truncate(LINES_COMPARED);
        let mut votes = BTreeMap::<&str, (HashSet<usize>, usize)>::new();
        for &line in &lines {
            let text = before.code_on(line);
            let lead = &text[..*self.places(text, old).first()?];
            for other in (0..after.line_count()).filter(|it| after.line(*it).contains(lead)) {
                let rest = after.code_on(other).strip_prefix(lead).unwrap_or_default();
                let new = rest.split(|c| !(self.goes_on)(c)).next().unwrap_or_default();
                let is_same = |(a, b)| {
                    self.renamed(before.code_on(a), old, new).trim_end_matches(',')
                        == after.code_on(b).trim_end_matches(',')
                };
                if new.is_empty() || !is_same((line, other)) || self.is_in(before, new) {
                    continue;
                }
                let body = (line + 1..before.line_count()).zip(other + 1..after.line_count());
                let body = body.take(LINES_COMPARED).take_while(|(own, _)| {
                    indentation(before.line(*own)) > indentation(before.line(line))
                });
                let kept = body.filter(|pair| is_same(*pair)).map(|(own, _)| before.code_on(own));
                let words: usize =
                    kept.chain([&text[lead.len() + old.len()..]]).map(count_words).sum();
                let beside =
                    [line.checked_sub(1).zip(other.checked_sub(1)), Some((line + 1, other + 1))];
                let is_in_place = beside
                    .into_iter()
                    .flatten()
                    .any(|pair| is_same(pair) && !after.code_on(pair.1).is_empty());
                if is_in_place || words >= TELLING_WORDS || is_alike(old, new) {
                    let (lines, most) = votes.entry(new).or_default();
                    lines.insert(line);
                    *most = words.max(*most);
                }
            }
        }
        let mut ranked: Vec<_> =
            votes.into_iter().map(|(new, it)| (it.0.len(), it.1, new)).collect();
        ranked.sort_by_key(|(count, words, _)| Reverse((*count, *words)));
        let &(count, words, new) = ranked.first()?;
        let rival = ranked.get(1).map(|(count, words, _)| (*count, *words));
        let is_defined = self.declares.is_some() || defining_line(after, new, new, true).is_some();
        let is_shown = count > 1 || is_alike(old, new) || is_defined && words >= TELLING_WORDS;
        let is_alone = rival.is_none_or(|(others, kept)| 2 * others < count && kept < words.max(1));
        let is_borne_out = count > 1 || words >= TELLING_WORDS || is_nearly(old, new);
        let is_certain = is_defined && is_alone && is_borne_out && 2 * count >= lines.len();
        (is_shown && rival != Some((count, words))).then(|| Rename { new: new.into(), is_certain })
    }

    /// The same, and certain only if no other name can be said to have become the new one.
    fn only_successor(&self, before: &SourceFile, after: &SourceFile, old: &str) -> Option<Rename> {
        let Rename { new, is_certain } = self.successor(before, after, old)?;
        let is_mutual = || self.successor(after, before, &new).is_some_and(|it| it.new == old);
        Some(Rename { is_certain: is_certain && is_mutual(), new })
    }

    /// The one name that is nearly `old`, on a line that begins as one of its lines did.
    fn lookalike(&self, before: &SourceFile, after: &SourceFile, old: &str) -> Option<Rename> {
        let texts = self.lines(before, old).into_iter().map(|line| before.code_on(line));
        let leads = texts.filter_map(|text| Some(&text[..*self.places(text, old).first()?]));
        let rests = leads.take(LINES_COMPARED).flat_map(|lead| {
            (0..after.line_count()).filter_map(move |line| after.code_on(line).strip_prefix(lead))
        });
        let names = rests.filter_map(|rest| rest.split(|c| !(self.goes_on)(c)).next());
        let near = names.filter(|new| 2 * new.len() > old.len() && is_nearly(old, new)).unique();
        // A command may have been folded into one that was there already.
        let may_be = |new: &&str| {
            self.is_in(after, new) && (self.declares.is_some() || !self.is_in(before, new))
        };
        Some(Rename { new: near.filter(may_be).exactly_one().ok()?.into(), is_certain: false })
    }
}

/// Whether one name is the other with some words added, or spelled otherwise.
fn is_nearly(old: &str, new: &str) -> bool {
    let words = |name: &str| -> HashSet<_> {
        name.split(['-', ':']).flat_map(parts).map(str::to_lowercase).collect()
    };
    let (own, other) = (words(old), words(new));
    own.is_subset(&other)
        || other.is_subset(&own)
        || strsim::normalized_levenshtein(old, new) >= NEARLY
}

pub fn count_words(code: &str) -> usize {
    code.split(|c| !is_in_name(c)).filter(|word| word.len() > 1).count()
}

impl Judge<'_> {
    /// What a name of a ground's file is called today. Each step is one commit's, or the uncommitted work's.
    pub(super) fn name_now(
        &self,
        home: &GroundLine,
        name: &str,
        naming: &Naming,
    ) -> Option<Rename> {
        let (tracker, tree) = (&self.tracker, &self.tracker.tree);
        let mut since = home.commit.clone()?;
        let mut paths = vec![home.path.clone()];
        if tree.file(&home.path).is_none() {
            paths.extend(tracker.names_since(&since, &home.path));
            paths.extend(tracker.name_now(&since, &home.path));
        }
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let at = |commit: &str| -> Option<Arc<SourceFile>> {
            paths.iter().find_map(|path| tree.look_at(commit, path).file().cloned())
        };
        let today = paths.iter().find_map(|path| tree.file(path))?;
        let mut found = Rename { new: name.to_owned(), is_certain: true };
        for _ in 0..MAX_RENAMES {
            let holds = |commit: &str| at(commit).is_some_and(|it| naming.is_in(&it, &found.new));
            let (before, after) = match tree.history.first_bad(Some(&since), &paths, &holds) {
                Some(commit) => {
                    since = commit.id;
                    (at(commit.parents.first()?)?, at(&since)?)
                }
                None => (at(tree.commit()?)?, today.clone()),
            };
            let (before, after, old) = (before.masked(), after.masked(), &found.new);
            let step = naming.only_successor(before, after, old);
            let Some(step) = step.or_else(|| naming.lookalike(before, after, old)) else {
                // The file may only have stopped using it.
                let mut files = tracker.ask(Question::Holding(program::clue(old))).paths();
                let has_it =
                    |path: String| tree.file(&path).is_some_and(|it| naming.is_in(&it, old));
                let lives_on = old != name && naming.declares.is_none() && files.any(has_it);
                return lives_on.then_some(Rename { is_certain: false, ..found });
            };
            found = Rename { is_certain: found.is_certain && step.is_certain, ..step };
            if naming.is_in(&today, &found.new) {
                // A script may have been given another job since.
                let line = |file: &SourceFile| {
                    Some(
                        file.code_on(*naming.lines(file, &found.new).first()?)
                            .trim_end_matches(',')
                            .to_owned(),
                    )
                };
                found.is_certain &=
                    naming.declares.is_none() || line(after) == line(today.masked());
                return Some(found);
            }
        }
        None
    }
}
