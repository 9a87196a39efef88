//! Finding commits: the one that ended something, and the one that was current at a time.

use super::assessment::Cause;
use super::assessor::{Assessor, MAX_COMMITS};
use super::fate::{Fate, Sought};
use super::terms::Terms;
use crate::code::is_handwritten;
use crate::code::{Entry, SourceFile, fragment};
use crate::domain::citation::Pin;
use crate::domain::outlook::Sign;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::SignKind;

impl Assessor<'_> {
    /// The last commit before that time. A shallow clone has none.
    pub fn commit_before(&self, time: Timestamp) -> Option<&str> {
        self.lineage()
            .iter()
            .find(|commit| commit.unix_seconds < time.unix_seconds())
            .map(|commit| commit.id.as_str())
    }

    /// The sign, with the commit that did it.
    pub(super) fn with_commit(&self, sign: &Sign, cause: &Cause, terms: &Terms) -> Sign {
        let mut sign = sign.clone();
        self.find_commit(&mut sign, cause, terms);
        sign
    }

    fn find_commit(&self, sign: &mut Sign, cause: &Cause, terms: &Terms) {
        let kind = sign.kind;
        match cause {
            Cause::Ground(ground) => {
                let sought = Sought::new(ground, terms);
                let is_milder = |earlier: Sign| {
                    earlier.kind > kind && !matches!(kind, SignKind::Renamed | SignKind::NameGone)
                };
                self.blame_in_file(sign, ground.commit.as_deref(), &ground.path, &|file| {
                    match sought.fate_in(file) {
                        Fate::Gone => false,
                        fate => sought.sign_in(&fate, file).is_none_or(is_milder),
                    }
                });
            }
            Cause::Order(early, late) => {
                let [one, other] = [early, late].map(|ground| Sought::new(ground, terms));
                self.blame_in_file(sign, early.commit.as_deref(), &early.path, &|file| {
                    one.fate_in(file).line() < other.fate_in(file).line()
                });
            }
            Cause::Citation(pin) if pin.lines.is_none() || kind == SignKind::Renamed => {
                self.blame(sign, pin.commit.as_deref(), &[&pin.path], &|commit| {
                    let entry = self.tracker.tree.look_at(commit, &pin.path);
                    matches!(entry, Entry::Text(_) | Entry::Folder | Entry::Opaque(_))
                });
            }
            Cause::Citation(pin) => self.blame_for_cited_lines(sign, pin),
        }
    }

    /// The commit that added the sign's line, if that is new, or else the one that changed the cited lines.
    fn blame_for_cited_lines(&self, sign: &mut Sign, pin: &Pin) {
        let file = sign.path.as_ref().and_then(|path| self.tracker.tree.file(path));
        let line =
            file.as_ref().zip(sign.line).map(|(file, line)| file.line(line as usize - 1).trim());
        let added = line.filter(|line| {
            sign.kind != SignKind::Deleted && pin.text.iter().all(|own| own.trim() != *line)
        });
        let old = fragment(pin);
        self.blame_in_file(sign, pin.commit.as_deref(), &pin.path, &|file| match added {
            Some(line) => !file.text.contains(line),
            None => {
                file.essence().find(old.essence().on(&(1..1 + pin.text.len()))).next().is_some()
            }
        });
    }

    /// As `blame`, for what holds of a file under its old name or its new one.
    fn blame_in_file(
        &self,
        sign: &mut Sign,
        since: Option<&str>,
        old_path: &str,
        holds: &dyn Fn(&SourceFile) -> bool,
    ) {
        let new_path = sign.path.clone().filter(|path| path != old_path);
        let paths: Vec<_> = [old_path].into_iter().chain(new_path.as_deref()).collect();
        self.blame(sign, since, &paths, &|commit| {
            let mut files = paths.iter().filter_map(|path| self.file_at(commit, path));
            files.any(|file| is_handwritten(&file.text) && holds(&file))
        });
    }

    /// Names the commit after which `holds` is false, if there is one. It was true at `since`, and
    /// depends only on these paths.
    fn blame(
        &self,
        sign: &mut Sign,
        since: Option<&str>,
        paths: &[&str],
        holds: &dyn Fn(&str) -> bool,
    ) {
        let tree = &self.tracker.tree;
        for path in paths {
            tree.history.rely_on(path);
        }
        if tree.commit().is_none_or(holds) {
            return;
        }
        let lineage = self.lineage();
        let oldest = lineage.iter().position(|commit| Some(commit.id.as_str()) == since);
        let Some(oldest) = oldest.or(lineage.len().checked_sub(1)) else { return };
        let mut changes = tree.history.touching(&lineage[..oldest], paths);
        let held_before = |change: &usize| holds(&lineage[change + 1].id);
        // Going back in ever longer steps finds a version that had it, even if `since` was squashed away.
        let mut step = 1;
        let culprit = loop {
            let stretch: Vec<_> = changes.by_ref().take(step).collect();
            match stretch.split_last().filter(|_| !tree.is_late()) {
                Some((last, later)) if held_before(last) => {
                    break stretch[later.partition_point(|change| !held_before(change))];
                }
                Some(_) => step *= 2,
                None => return,
            }
        };
        let (merge, base) = (&lineage[culprit], &lineage[culprit + 1].id);
        let read_branch = |tip: &String| {
            self.tracker.checkout().ask_git(|git| git.lineage(tip, Some(base), MAX_COMMITS))
        };
        let branch = merge
            .merged
            .as_ref()
            .filter(|tip| !holds(tip))
            .and_then(read_branch)
            .unwrap_or_default();
        let on_branch = branch
            .partition_point(|commit| !holds(&commit.id))
            .checked_sub(1)
            .map(|last| &branch[last]);
        let commit = on_branch.unwrap_or(merge);
        (sign.commit, sign.subject) = (Some(commit.id.clone()), Some(commit.subject.clone()));
    }
}
