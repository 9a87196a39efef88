//! Finding the commit behind a sign.

use super::Judge;
use super::collection::Collection;
use super::old_line::OldLine;
use super::rules::{self, FileTest};
use super::sign::Basis;
use crate::code::{Entry, fragment, is_handwritten};
use crate::domain::citation::Pin;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::SignKind;

impl Judge<'_> {
    /// The sign, with the commit that did it.
    pub(super) fn with_commit(&self, sign: Sign, basis: &Basis) -> Sign {
        let grounds: Vec<_> = basis.grounds().into_iter().map(|(_, ground)| ground).collect();
        let pin = if let Basis::Citation(pin) = basis { Some(pin) } else { None };
        let sentence = sign.claim.as_ref().map(|claim| &claim.text);
        // Most edits leave most signs as they were.
        let subject = ("commit", sign.change(), sign.line, sentence, grounds, pin);
        let found = self.tracker.remembered(&subject, || self.culprit(&sign, basis));
        let (commit, subject) = found.unzip();
        Sign { commit, subject, ..sign }
    }

    /// The commit's id and its subject.
    fn culprit(&self, sign: &Sign, basis: &Basis) -> Option<(String, String)> {
        let (since, path) = match basis {
            Basis::Ground(_, ground) | Basis::Order(_, [ground, _]) => {
                (ground.commit.as_deref(), &ground.path)
            }
            Basis::Citation(pin) => (pin.commit.as_deref(), &pin.path),
        };
        let holds_in: Option<FileTest> = match *basis {
            Basis::Ground(_, ground) if ground.is_place() => None,
            Basis::Citation(pin) if pin.lines.is_none() => None,
            Basis::Ground(assertion, ground) => Some(rules::held(assertion, ground, sign.kind)),
            Basis::Order(assertion, grounds) => {
                let [early, late] = grounds.map(|ground| OldLine::new(ground, assertion));
                Some(Box::new(move |file| early.fate_in(file).line() < late.fate_in(file).line()))
            }
            Basis::Citation(pin) => Some(self.held_cited_lines(sign, pin)),
        };
        // What held of a file held of it under its later names too, unless the sign is of its move.
        let mut paths = vec![path.clone()];
        if holds_in.is_some() || sign.kind != SignKind::Renamed {
            let since = since.filter(|_| !self.tracker.is_untouched(path, false, None));
            paths.extend(since.iter().flat_map(|commit| self.tracker.names_since(commit, path)));
            paths.extend(sign.path.clone().filter(|new| !paths.contains(new)));
        }
        let tree = &self.tracker.tree;
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let holds = |commit: &str| {
            paths.iter().any(|path| match (tree.look_at(commit, path), &holds_in) {
                (Entry::Text(file), Some(holds_in)) => {
                    is_handwritten(&file.text) && holds_in(&file)
                }
                (Entry::Absent | Entry::Barred(_), _) => false,
                (Entry::Folder, None)
                    if let Basis::Ground(assertion, ground) = basis
                        && ground.members > 0 =>
                {
                    let folder = Collection::of_folder(path, &tree.history.files_in(commit, path));
                    rules::held_members(assertion, ground, &folder)
                }
                (_, holds_in) => holds_in.is_none(),
            })
        };
        let commit = tree.history.first_bad(since, &paths, &holds)?;
        Some((commit.id.clone(), commit.subject().to_owned()))
    }

    /// Whether a file lacks the sign's line, if that is new, or else has the cited lines.
    fn held_cited_lines<'p>(&self, sign: &Sign, pin: &'p Pin) -> FileTest<'p> {
        let file = sign.path.as_ref().and_then(|path| self.tracker.tree.file(path));
        let line =
            file.zip(sign.line).map(|(file, line)| file.line(line as usize - 1).trim().to_owned());
        let is_new = |line: &String| pin.text.iter().all(|own| own.trim() != line);
        if let Some(added) = line.filter(|line| sign.kind != SignKind::Deleted && is_new(line)) {
            return Box::new(move |file| !file.text.contains(&added));
        }
        let old = fragment(pin);
        Box::new(move |file| {
            file.essence().find(old.essence().on(&(1..1 + pin.text.len()))).next().is_some()
        })
    }
}
