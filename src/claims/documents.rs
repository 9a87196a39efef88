//! Which files instruct agents and newcomers, and reading them.

use super::paths::name_of;
use super::split::{Claim, claims};
use crate::code::{Checkout, Entry, Tree};
use crate::domain::citation::is_within;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::formats::markup::{as_markdown, is_document};
use crate::parallel;

const NAMES: [&str; 7] = [
    "agents.md",
    "claude.md",
    "gemini.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];

const RULE_FOLDERS: [&str; 5] = [
    "/.cursor/rules/",
    "/.github/instructions/",
    "/.claude/rules/",
    "/.windsurf/rules/",
    "/.clinerules/",
];

/// What lies in these is about another project, or about another time.
const FOREIGN_FOLDERS: [&str; 13] = [
    "node_modules",
    "vendor",
    "vendored",
    "third_party",
    "third-party",
    "fixtures",
    "__fixtures__",
    "testdata",
    "template",
    "templates",
    "archive",
    "archived",
    "versioned_docs",
];

const ABOUT_THE_PAST: [&str; 6] =
    ["changelog", "changes", "history", "news", "releases", "releasenotes"];

#[derive(Default)]
pub struct Documents {
    pub paths: Vec<String>,
    /// Each with the position of its file.
    pub claims: Vec<(usize, Claim)>,
    /// Each with the reason.
    pub unread: Vec<(String, String)>,
}

impl Documents {
    pub fn read(checkout: &Checkout, paths: &[String]) -> Self {
        let tree = Tree::new(checkout, None);
        let read = |path: &String| match tree.look(path) {
            Entry::Text(file) => {
                let text = file.text.replace("\r\n", "\n").replace('\r', "\n");
                as_markdown(path, &text)
                    .map(|markdown| claims(&text, &markdown))
                    .map_err(|error| error.to_string())
            }
            Entry::Opaque(why) | Entry::Barred(why) => Err(why),
            Entry::Folder | Entry::Absent => Err("it is not there any more".to_owned()),
        };
        let mut documents = Self::default();
        for (path, claims) in paths.iter().cloned().zip(parallel::map(paths, read)) {
            match claims {
                Ok(claims) => {
                    let position = documents.paths.len();
                    documents.claims.extend(claims.into_iter().map(|claim| (position, claim)));
                    documents.paths.push(path);
                }
                Err(why) => documents.unread.push((path, why)),
            }
        }
        documents
    }

    /// With the path of its file.
    pub fn claim(&self, position: usize) -> (&str, &Claim) {
        let (document, claim) = &self.claims[position];
        (&self.paths[*document], claim)
    }
}

/// The files to check, sorted. A folder that is named stands for all of its documents.
pub fn choose(
    checkout: &Checkout,
    listing: &[String],
    named: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<String>> {
    let mut chosen: Vec<_> =
        listing.iter().filter(|path| named.is_empty() && instructs(path)).cloned().collect();
    for typed in named {
        let path = checkout.relative(typed)?;
        let real = checkout.root().join(&path).canonicalize().map_err(|_| {
            Error::new(ErrorKind::NotFound, format!("there is no file {typed}"))
                .with_hint("without a file, `engmem check` finds the usual ones by itself")
        })?;
        // `CLAUDE.md` is often a symlink, and the history is that of the file behind it.
        let path = checkout.within(&real).unwrap_or(path);
        if real.is_dir() {
            let is_inside = |file: &&String| path == "." || is_within(file, &path);
            let is_wanted =
                |file: &&String| instructs(file) || is_document(file) && !is_changelog(file);
            chosen.extend(listing.iter().filter(is_inside).filter(is_wanted).cloned());
        } else if is_changelog(&path) {
            warnings.push(format!("{path} is about the past, so it was not checked"));
        } else {
            chosen.push(path);
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

/// A clone that lacks a filter's key, as a CI job may, is not meant to read what that seals.
pub fn pass_over_sealed(checkout: &Checkout, paths: &mut Vec<String>, warnings: &mut Vec<String>) {
    let tree = Tree::new(checkout, None);
    let is_sealed = |path: &mut String| {
        matches!(tree.look(path), Entry::Opaque(_)) && tree.filters.apply_to(path)
    };
    let in_words =
        |path| format!("{path} was not checked: this clone has not undone git's filter on it");
    warnings.extend(paths.extract_if(.., is_sealed).map(in_words));
}

pub fn instructs(path: &str) -> bool {
    let name = name_of(path);
    let stem = name.split(['.', '_', '-']).next().unwrap_or(name);
    let is_for_newcomers =
        ["readme", "contributing"].iter().any(|it| it.eq_ignore_ascii_case(stem));
    let is_rule = || RULE_FOLDERS.iter().any(|folder| format!("/{path}").contains(folder));
    let is_named = NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
        || is_for_newcomers && (name == stem || name.ends_with(".txt"))
        || is_document(name) && (is_for_newcomers || is_rule());
    is_named && !path.split('/').any(|folder| FOREIGN_FOLDERS.contains(&folder))
}

fn is_changelog(path: &str) -> bool {
    let stem = name_of(path).split('.').next().unwrap_or_default();
    ABOUT_THE_PAST.contains(&&*stem.to_lowercase().replace(['_', '-'], ""))
}
