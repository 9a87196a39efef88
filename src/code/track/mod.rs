//! The tracker: it pins code, and later says what became of it.

mod answers;
mod declared;
mod exact;
mod explain;
mod follow;
mod pinning;
mod recall;
mod scoring;
mod snapshot;
#[cfg(test)]
mod tests;
mod whole;

use std::collections::BTreeSet;

use super::checkout::tree::Tree;
use super::checkout::{Checkout, Entry};
use super::git::error::GitError;
use super::git::renames::later_names;
use super::index::Index;
use super::question::Question;
use crate::domain::citation::{Pin, Span, Verdict, landmark};
use crate::domain::reference::Part;
use crate::domain::sketch::{line_digest, spelled};
use crate::domain::vocabulary::CitationState;
pub use exact::{fragment, has_text, views};
pub use snapshot::{Snapshot, Snapshots};

/// One look at a checkout. It keeps what it reads, so make a new one for each request.
pub struct Tracker<'a> {
    pub tree: Tree<'a>,
    pub index: Index,
}

impl<'a> Tracker<'a> {
    /// Looks at the working tree, uncommitted and untracked files included.
    pub fn new(checkout: &'a Checkout) -> Self {
        Self { tree: Tree::new(checkout, None), index: Index::default() }
    }

    /// Looks at an earlier commit, in which only these sorted files differ, if that is known. All
    /// that is learned of the others is shared.
    pub fn before(&'a self, commit: String, differing: Option<Vec<String>>) -> Self {
        let mut index = Index::default();
        index.catalogues = self.index.catalogues.clone();
        Self { tree: self.tree.before(commit, differing), index }
    }

    pub fn checkout(&self) -> &'a Checkout {
        self.tree.checkout
    }

    /// Why some of the history that it needed could not be read.
    pub fn gap(&self) -> Option<&GitError> {
        self.tree.history.gap()
    }

    /// Every file that may be cited, sorted.
    pub fn files(&self) -> &[String] {
        self.tree.listing()
    }

    /// A file's text with its secrets masked, if it may be read.
    pub fn shown_text(&self, path: &str) -> Option<String> {
        self.tree.file(path).map(|file| file.masked().text.clone())
    }

    /// The lines of a file, and the digests of lines, that could be a pin's landmark.
    pub fn landmarks_in(&self, path: &str) -> BTreeSet<String> {
        let file = self.tree.file(path);
        let lines = file.iter().flat_map(|file| file.text.lines());
        let digests = lines.clone().filter_map(line_digest).map(spelled);
        lines.filter_map(landmark).map(str::to_owned).chain(digests).collect()
    }

    /// Whether a pin with this path and digest is certainly where it was. It costs one hash at most.
    pub fn is_untouched(&self, path: &str, has_lines: bool, file_digest: Option<&str>) -> bool {
        match self.tree.digest_of(path) {
            Some(digest) => !has_lines || Some(digest.as_str()) == file_digest,
            None => !has_lines && self.is_there(path),
        }
    }

    fn is_there(&self, path: &str) -> bool {
        !matches!(self.tree.look(path), Entry::Absent | Entry::Barred(_))
    }

    /// The names that git says a file of `commit` has had since, in order.
    pub fn names_since(&self, commit: &str, path: &str) -> Vec<String> {
        self.tree.history.rely_on(path);
        let Some(head) = self.tree.commit() else { return Vec::new() };
        let next = |name: &str| {
            let committed = self.tree.history.committed_name(commit, name);
            let has_just_gone = !self.is_there(name) && !self.tree.history.lacks(head, name);
            let staged = || self.ask(Question::StagedName(name.to_owned())).paths().next();
            has_just_gone.then(staged).flatten().or(committed)
        };
        self.remembered(&("names", commit, path), || later_names(path, next))
    }

    /// The other name under which a file of `commit` is here now, even if git has not been told yet.
    pub fn name_now(&self, commit: &str, path: &str) -> Option<String> {
        let last = self.names_since(commit, path).pop().unwrap_or_else(|| path.to_owned());
        if self.is_there(&last) {
            return (last != path).then_some(last);
        }
        self.heirs(self.tree.commit()?, &last).into_iter().next().map(|(heir, _)| heir)
    }

    /// Where some lines of a file of `commit` stand now, if they are still the same code.
    pub fn lines_now(&self, commit: &str, path: &str, lines: Span) -> Option<(String, Span)> {
        let entry = self.tree.look_at(commit, path);
        let pin = self.pin_entry(path, entry, &Part::Lines(lines), None).ok()?;
        let verdict = self.check(&Pin { commit: Some(commit.into()), copies_unknown: true, ..pin });
        Some((verdict.path, verdict.lines?)).filter(|_| verdict.state.is_valid())
    }

    pub fn check(&self, pin: &Pin) -> Verdict {
        let file_digest = self.tree.digest_of(&pin.path);
        let is_as_pinned = pin.lines.is_none() || !pin.unseen && file_digest == pin.file_digest;
        if file_digest.is_some() && is_as_pinned {
            Verdict { file_digest, ..Verdict::intact(pin) }
        } else {
            self.remembered(&("verdict", pin), || self.check_afresh(pin))
        }
    }

    fn check_afresh(&self, pin: &Pin) -> Verdict {
        let entry = self.tree.look(&pin.path);
        let mut verdict = match (&entry, pin.lines) {
            (Entry::Barred(why), _) | (Entry::Opaque(why), Some(_)) => {
                Verdict::in_place(pin, CitationState::Unchecked, why)
            }
            (_, Some(lines)) if pin.unseen => declared::check_unseen(pin, lines, entry.file()),
            (Entry::Absent, None) => self.follow_whole(pin),
            (_, None) => Verdict::intact(pin),
            (Entry::Text(file), _) if file.has_digest(pin.file_digest.as_deref()) => {
                Verdict::intact(pin)
            }
            (_, Some(lines)) => self.follow(pin, lines, entry.file()),
        };
        if verdict.state == CitationState::Missing
            && let Some(why) = self.why_out_of_sight(pin)
        {
            verdict = Verdict::in_place(pin, CitationState::Unchecked, why);
        }
        let file = self.tree.file(&verdict.path);
        if let (Some(pinned), Some(file), Some(lines)) = (&pin.encoding, &file, verdict.lines)
            && verdict.state.is_valid()
            && file.encoding_of(&lines.indices()).is_some_and(|present| present != *pinned)
        {
            verdict.state = CitationState::Changed;
            verdict.reason = Some("it has the same letters in another encoding".into());
        }
        verdict.file_digest = file.map(|file| file.digest().to_owned());
        verdict
    }

    /// Why code that was not found may still be in the checkout.
    fn why_out_of_sight(&self, pin: &Pin) -> Option<String> {
        let later_names = pin.commit.iter().flat_map(|commit| self.names_since(commit, &pin.path));
        for name in later_names {
            if let Entry::Barred(why) | Entry::Opaque(why) = self.tree.look(&name) {
                return Some(format!("its file is now {name}, and {why}"));
            }
        }
        let line = pin.text.iter().map(|line| line.trim()).max_by_key(|line| line.len());
        let place = self.hiding_place(line.unwrap_or(&pin.path), &pin.path)?;
        Some(format!("it may have moved, and be {place}"))
    }
}

/// The share of two paths' parts that they have in common.
pub fn path_likeness(one: &str, other: &str) -> f32 {
    let (one, other): (Vec<&str>, Vec<&str>) =
        (one.split('/').collect(), other.split('/').collect());
    let shared = one.iter().filter(|part| other.contains(part)).count()
        + usize::from(one.last() == other.last());
    shared as f32 / (one.len().max(other.len()) + 1) as f32
}
