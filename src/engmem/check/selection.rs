//! Which documents a check reads.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use memchr::memmem::Finder;

use super::documents::MAX_BYTES;
use super::genre::{self, Omission};
use crate::code::paths::{folder_of, joined, name_of, upwards};
use crate::code::{Entry, Git, Tree};
use crate::domain::citation::is_within;
use crate::domain::error::{Error, Result};
use crate::domain::scope::any_of;
use crate::engmem::config::CheckConfig;
use crate::files::RealPath;
use crate::formats::markup::ends_in;
use crate::formats::rule::OWN_FILE_MARK;
use crate::parallel;
use crate::prose::{BlockKind, Document, SpanKind};

/// A hook has no time to judge more documents than these for every change.
const FEW_DOCUMENTS: usize = 150;

/// Each document is there once, by its real path, since its history is that of the file behind a symlink.
#[derive(Default)]
pub struct Selection {
    pub chosen: BTreeSet<String>,
    pub left_out: BTreeMap<String, Omission>,
    pub warnings: Vec<String>,
}

type Matcher = Box<dyn Fn(&str) -> bool + Sync>;

pub struct Selector<'a> {
    tree: &'a Tree<'a>,
    config: &'a CheckConfig,
    is_included: Matcher,
    is_excluded: Matcher,
}

impl<'a> Selector<'a> {
    pub fn new(tree: &'a Tree<'a>, config: &'a CheckConfig) -> Self {
        let [is_included, is_excluded] = [&config.include, &config.exclude].map(|it| matcher(it));
        Self { tree, config, is_included, is_excluded }
    }

    /// The files and folders that were typed, or with none, all that describes the present.
    pub fn select(&self, named: &[String]) -> Result<Selection> {
        let mut selection = Selection::default();
        if named.is_empty() {
            self.discover(&mut selection);
        }
        for typed in named {
            self.add_named(typed, &mut selection)?;
        }
        selection.left_out.retain(|path, _| !selection.chosen.contains(path));
        Ok(selection)
    }

    /// Whether a file is read for its own sake, and not only if another leads to it.
    pub fn wants(&self, path: &str) -> bool {
        self.is_candidate(path) && self.omission(path).is_none()
    }

    /// Of the documents that are read for their own sake, all if they are few. Otherwise those that
    /// stand in the folder of one of these files or above it, or have its name.
    pub fn close_to(&self, files: &[String]) -> Vec<String> {
        let listed = self.tree.listing().iter().filter(|path| self.is_candidate(path));
        let candidates: Vec<_> = listed.collect();
        if candidates.iter().filter(|path| self.wants(path)).nth(FEW_DOCUMENTS).is_none() {
            let mut selection = Selection::default();
            self.discover(&mut selection);
            return selection.chosen.into_iter().collect();
        }
        let folders: HashSet<_> = files.iter().flat_map(|it| upwards(folder_of(it))).collect();
        let names: Vec<_> = files.iter().map(|it| Finder::new(name_of(it))).collect();
        let checkout = self.tree.checkout;
        let is_close = |path: &&String| {
            let text = || checkout.bytes_of_listed(path, MAX_BYTES as u64);
            folders.contains(folder_of(path))
                || text().is_some_and(|text| names.iter().any(|it| it.find(&text).is_some()))
        };
        let verdicts = parallel::map(&candidates, is_close);
        let close = candidates.into_iter().zip(verdicts).filter(|(_, is_close)| *is_close);
        let close = close.map(|(path, _)| path);
        close.filter(|path| self.wants(path) && self.is_the_teams(path)).cloned().collect()
    }

    /// Of untracked documents, only instructions count.
    fn is_the_teams(&self, path: &str) -> bool {
        genre::instructs(path) || (self.is_included)(path) || self.tree.tracks(path)
    }

    fn is_candidate(&self, path: &str) -> bool {
        genre::is_prose(path) || ends_in(path, &["txt"]) && (self.is_included)(path)
    }

    fn omission(&self, path: &str) -> Option<Omission> {
        if (self.is_excluded)(path) {
            return Some(Omission::Excluded);
        }
        if (self.is_included)(path) {
            return None;
        }
        genre::omission(path).or_else(|| {
            let file = self.tree.file(path)?;
            if file.text.contains(&format!("<!-- {OWN_FILE_MARK}")) {
                return Some(Omission::Foreign);
            }
            (!genre::instructs(path) && genre::opens_as_record(&file.text))
                .then_some(Omission::Record)
        })
    }

    fn discover(&self, selection: &mut Selection) {
        let mut importers = Vec::new();
        let candidates = self.candidates();
        let looked_at = parallel::map(&candidates, |path| {
            let real = self.real(path);
            // A link named `AGENTS.md` makes instructions of any file. Another is what it leads to.
            let omission = self.omission(path).or_else(|| {
                let behind = (real != *path).then(|| self.omission(&real))?;
                behind.filter(|why| *why == Omission::Excluded || !genre::instructs(path))
            });
            (real, omission)
        });
        for (path, (real, omission)) in candidates.into_iter().zip(looked_at) {
            if let Some(why) = omission {
                selection.left_out.insert(path, why);
                continue;
            }
            importers.extend(genre::is_for_agents(&path).then(|| real.clone()));
            selection.chosen.insert(real);
        }
        selection.chosen.extend(self.imported_by(importers));
        // A clone that lacks a filter's key, as a CI job may, is not meant to read what that seals.
        let is_sealed = |path: &String| {
            matches!(self.tree.look(path), Entry::Opaque(_)) && self.tree.filters.apply_to(path)
        };
        for path in selection.chosen.extract_if(.., is_sealed) {
            let why = "this clone has not undone git's filter on it";
            selection.warnings.push(format!("{path} was not checked: {why}"));
        }
        for entry in &self.config.include {
            let is_match = matcher(std::slice::from_ref(entry));
            if !self.tree.listing().iter().any(|path| self.is_candidate(path) && is_match(path)) {
                selection.warnings.push(format!("`{entry}` in check.include matches no document"));
            }
        }
    }

    /// The documents and the symlinks to them.
    fn candidates(&self) -> Vec<String> {
        let (checkout, listing) = (self.tree.checkout, self.tree.listing());
        let files =
            listing.iter().filter(|path| self.is_candidate(path) && self.is_the_teams(path));
        // The listing has no symlinks. Git knows the tracked ones, and the top folder is looked at.
        let at_the_top = crate::files::entries(checkout.root())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| genre::instructs(name));
        let links = checkout.ask_git(Git::tracked_files).into_iter().flatten().chain(at_the_top);
        let links = links.filter(|path| {
            self.is_candidate(path)
                && listing.binary_search(path).is_err()
                && checkout.root().join(path).is_symlink()
                && !self.tree.ignores(path)
                && !matches!(self.tree.look(path), Entry::Folder)
        });
        files.cloned().chain(links).collect()
    }

    /// The file behind any symlinks. A link that may not be followed stands for itself.
    fn real(&self, path: &str) -> String {
        let checkout = self.tree.checkout;
        let real = checkout.root().join(path).real().ok();
        let real = real.and_then(|real| checkout.within(&real));
        let is_allowed = |real: &String| real == path || self.is_listed(real);
        real.filter(is_allowed).unwrap_or_else(|| path.to_owned())
    }

    fn is_listed(&self, path: &str) -> bool {
        self.tree.listing().binary_search_by(|listed| listed.as_str().cmp(path)).is_ok()
    }

    /// The documents that these files pull in with `@path`, at any depth.
    pub fn imported_by(&self, mut waiting: Vec<String>) -> BTreeSet<String> {
        let mut imported = BTreeSet::new();
        while let Some(importer) = waiting.pop() {
            let Some(file) = self.tree.file(&importer) else { continue };
            let targets = imports(&file.text).into_iter();
            for path in targets.filter_map(|target| joined(folder_of(&importer), target)) {
                let is_prose = genre::is_prose(&path) || ends_in(&path, &["txt"]);
                let path = self.real(&path);
                let is_wanted = is_prose
                    && self.is_listed(&path)
                    && !genre::is_changelog(&path)
                    && !(self.is_excluded)(&path);
                if is_wanted && imported.insert(path.clone()) {
                    waiting.push(path);
                }
            }
        }
        imported
    }

    /// A folder stands for all of its documents but changelogs, and those that the settings exclude.
    fn add_named(&self, typed: &str, selection: &mut Selection) -> Result<()> {
        let checkout = self.tree.checkout;
        let path = checkout.relative(typed)?;
        let real = checkout.root().join(&path).real().map_err(|_| {
            Error::not_found(format!("there is no file {typed}"))
                .with_hint("without a file, `engmem check` finds the documents by itself")
        })?;
        let path = checkout.within(&real).unwrap_or(path);
        let is_changelog = |file: &str| genre::is_changelog(file) && !(self.is_included)(file);
        if real.is_dir() {
            let is_inside = |file: &&String| path == "." || is_within(file, &path);
            for file in self.tree.listing().iter().filter(is_inside) {
                if !self.is_candidate(file) {
                    continue;
                } else if (self.is_excluded)(file) && !(self.is_excluded)(&path) {
                    selection.left_out.insert(file.clone(), Omission::Excluded);
                } else if is_changelog(file) {
                    selection.left_out.insert(file.clone(), Omission::Record);
                } else {
                    selection.chosen.insert(file.clone());
                }
            }
        } else if is_changelog(&path) {
            selection.warnings.push(format!("{path} is about the past, so it was not checked"));
        } else {
            selection.chosen.insert(path);
        }
        Ok(())
    }
}

/// Whether any of these files, folders and patterns names a path. Each starts at the root.
fn matcher(entries: &[String]) -> Matcher {
    let bare = |entry: &String| entry.trim_start_matches("./").trim_matches('/').to_owned();
    Box::new(any_of(&entries.iter().map(bare).collect::<Vec<_>>()))
}

/// The words of a text that begin with `@`, without it. Agents take none in code for an import.
fn imports(text: &str) -> Vec<&str> {
    let mut targets = Vec::new();
    if !text.contains('@') {
        return targets;
    }
    let blocks = Document::parse(text).blocks;
    let prose = blocks.iter().filter(|it| !matches!(it.kind, BlockKind::Code { .. }));
    for span in prose.flat_map(|block| &block.spans).filter(|span| span.kind == SpanKind::Text) {
        for (at, _) in text[span.bytes.clone()].match_indices('@') {
            let (before, after) = text.split_at(span.bytes.start + at);
            let is_in_path = |c: char| c.is_alphanumeric() || "._-/+~".contains(c);
            if !before.ends_with(char::is_alphanumeric) {
                let word = after[1..].split(|c| !is_in_path(c)).next().unwrap_or_default();
                targets.push(word.trim_end_matches(['.', '_']));
            }
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_is_a_word_of_prose_that_begins_with_an_at_sign() {
        let text = "@a.md\n\nSee @../b_c_d.md, (@e.md) and **@f.md**. Not `@g.md` or me@h.md.\n\n```\n@i.md\n```\n";
        assert_eq!(imports(text), ["a.md", "../b_c_d.md", "e.md", "f.md"]);
    }
}
