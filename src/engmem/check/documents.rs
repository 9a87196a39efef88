//! Which files instruct agents and newcomers, and reading them.

use super::report::{Document, UnreadFile};
use crate::code::paths::name_of;
use crate::code::{Entry, Tree};
use crate::domain::citation::is_within;
use crate::domain::error::{Error, Result};
use crate::formats::markup::{as_markdown, is_document};
use crate::judge::assertions_in;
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

pub fn read(tree: &Tree, paths: &[String], unread: &mut Vec<UnreadFile>) -> Vec<Document> {
    let read = |path: &String| match tree.look(path) {
        Entry::Text(file) => {
            let text = file.text.replace('\r', "\n");
            let markdown =
                as_markdown(path, &text).map_err(|error| error.to_string())?.into_owned();
            let assertions = assertions_in(&markdown, path);
            Ok(Document { path: path.clone(), markdown, assertions })
        }
        Entry::Opaque(why) | Entry::Barred(why) => Err(why),
        Entry::Folder | Entry::Absent => Err("it is not there any more".to_owned()),
    };
    let mut documents = Vec::new();
    for (path, read) in paths.iter().zip(parallel::map(paths, read)) {
        match read {
            Ok(document) => documents.push(document),
            Err(reason) => unread.push(UnreadFile { path: path.clone(), reason }),
        }
    }
    documents
}

/// The files to check, sorted. A folder that is named stands for all of its documents.
pub fn choose(tree: &Tree, named: &[String], warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let (checkout, listing) = (tree.checkout, tree.listing());
    let mut chosen: Vec<_> =
        listing.iter().filter(|path| named.is_empty() && instructs(path)).cloned().collect();
    // A clone that lacks a filter's key, as a CI job may, is not meant to read what that seals.
    let is_sealed = |path: &mut String| {
        matches!(tree.look(path), Entry::Opaque(_)) && tree.filters.apply_to(path)
    };
    for path in chosen.extract_if(.., is_sealed) {
        warnings
            .push(format!("{path} was not checked: this clone has not undone git's filter on it"));
    }
    for typed in named {
        let path = checkout.relative(typed)?;
        let real = checkout.root().join(&path).canonicalize().map_err(|_| {
            Error::not_found(format!("there is no file {typed}"))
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
