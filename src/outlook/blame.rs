//! The commit behind each kind of sign.

use super::assessment::Cause;
use super::assessor::Assessor;
use super::fate::{Fate, Sought};
use super::terms::Terms;
use crate::code::is_handwritten;
use crate::code::{Entry, SourceFile, fragment};
use crate::domain::citation::Pin;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::SignKind;

impl Assessor<'_> {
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
        if let Some(commit) = self.tracker.tree.history.first_bad(since, paths, holds) {
            sign.subject = Some(commit.subject().to_owned());
            sign.commit = Some(commit.id);
        }
    }
}
