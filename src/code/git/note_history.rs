//! When each part of a note was written, from one pass over git's log.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use memchr::memmem::Finder;

use super::Git;
use super::error::GitResult;
use crate::domain::time::Timestamp;

/// Past this much of the log, older commits are left out, as if the clone were shallow.
const MAX_LOG_BYTES: usize = 512 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub id: String,
    pub at: Timestamp,
    pub author: String,
}

/// One commit's change to one note.
struct Edit {
    /// None at the edge of a shallow clone, where everything seems to have been written.
    commit: Option<Arc<Commit>>,
    added: String,
    removed: String,
}

#[derive(Default)]
struct NoteHistory {
    /// Newest first.
    edits: Vec<Edit>,
    /// The answers of `since`: the lessons in one long file name the same code again and again.
    known: Mutex<HashMap<String, Option<usize>>>,
}

impl NoteHistory {
    /// The position of the edit since which the note has had these words.
    fn since(&self, words: &str) -> Option<usize> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(since) = known().get(words) {
            return *since;
        }
        // Rewording the line around them, or moving it, takes them out and puts them back.
        let (mut count, mut since, finder) = (0_usize, None, Finder::new(words));
        for (position, edit) in self.edits.iter().enumerate().rev() {
            count = (count + occurrences(&edit.added, words, &finder)).saturating_sub(occurrences(
                &edit.removed,
                words,
                &finder,
            ));
            since = if count == 0 { None } else { since.or(Some(position)) };
        }
        known().insert(words.to_owned(), since);
        since
    }
}

/// Each note's history, under the name that it has now.
#[derive(Default)]
pub struct NoteHistories(HashMap<String, NoteHistory>);

impl NoteHistories {
    /// The history of the `notes` that lie in or at `paths`.
    pub fn of(git: &Git, paths: &[String], notes: &HashSet<String>) -> GitResult<Self> {
        let mut histories = Self::default();
        if paths.is_empty() {
            return Ok(histories);
        }
        let (edge, mut bytes) = (git.shallow_edge(), 0);
        // What each renamed file is called now.
        let mut later_names: HashMap<String, String> = HashMap::new();
        let (mut commit, mut note, mut old_name) = (None, None::<String>, None);
        let mut in_hunks = false;
        git.patches(paths, |line| {
            let present = |names: &HashMap<String, String>, name: &str| {
                names.get(name).map_or(name, String::as_str).to_owned()
            };
            if let Some((id, rest)) =
                line.strip_prefix('\u{1}').and_then(|head| head.split_once(' '))
            {
                let (seconds, author) = rest.split_once(' ').unwrap_or((rest, ""));
                let at = seconds
                    .parse::<i64>()
                    .ok()
                    .and_then(|seconds| Timestamp::from_unix_ms(seconds.checked_mul(1000)?));
                commit = at.filter(|_| !edge.contains(id) && bytes < MAX_LOG_BYTES).map(|at| {
                    Arc::new(Commit { id: id.to_owned(), at, author: author.to_owned() })
                });
            } else if line.starts_with("diff --git ") {
                (note, in_hunks) = (None, false);
            } else if in_hunks {
                let edit =
                    note.as_ref().and_then(|note| histories.0.get_mut(note)?.edits.last_mut());
                match (edit.filter(|_| bytes < MAX_LOG_BYTES), line.as_bytes().first()) {
                    (Some(edit), Some(b'+')) => edit.added.extend([&line[1..], "\n"]),
                    (Some(edit), Some(b'-')) => edit.removed.extend([&line[1..], "\n"]),
                    _ => {}
                }
                bytes += note.as_ref().map_or(0, |_| line.len());
            } else if let Some(name) = line.strip_prefix("rename from ") {
                old_name = Some(name.to_owned());
            } else if let Some((old, new)) =
                line.strip_prefix("rename to ").and_then(|new| Some((old_name.take()?, new)))
            {
                later_names.insert(old, present(&later_names, new));
            } else if let Some(name) = line.strip_prefix("+++ ") {
                let name = present(&later_names, name.trim_end_matches('\t'));
                (note, in_hunks) = (Some(name).filter(|name| notes.contains(name)), true);
                if let Some(name) = &note {
                    let edit = Edit {
                        commit: commit.clone(),
                        added: String::new(),
                        removed: String::new(),
                    };
                    histories.0.entry(name.clone()).or_default().edits.push(edit);
                }
            }
        })?;
        Ok(histories)
    }

    pub fn of_files(git: &Git, paths: &[String]) -> GitResult<Self> {
        Self::of(git, paths, &paths.iter().cloned().collect())
    }

    /// The commit that began the note.
    pub fn first(&self, note: &str) -> Option<&Commit> {
        self.0.get(note)?.edits.last()?.commit.as_deref()
    }

    /// The time of the oldest commit of all.
    pub fn start(&self) -> Option<Timestamp> {
        self.0
            .values()
            .flat_map(|note| &note.edits)
            .filter_map(|edit| Some(edit.commit.as_ref()?.at))
            .min()
    }

    /// The commit since which the note has had all of these words. None if some are not committed
    /// yet, or are older than the history.
    pub fn of_words<'w>(
        &self,
        note: &str,
        all: impl IntoIterator<Item = &'w str>,
    ) -> Option<&Commit> {
        let history = self.0.get(note)?;
        let positions: Option<Vec<usize>> =
            all.into_iter().map(|words| history.since(words)).collect();
        history.edits[positions?.into_iter().min()?].commit.as_deref()
    }
}

/// Not counting `a.py:1` in `a.py:12`, or in `old/a.py:1`.
fn occurrences(text: &str, words: &str, finder: &Finder) -> usize {
    if text.len() < words.len() {
        return 0;
    }
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let stands_alone = |at: &usize| {
        let (before, after) = (&text[..*at], &text[at + words.len()..]);
        let is_joined = before.ends_with(|c| goes_on(c) || c == '/') && !before.ends_with("\\n");
        !(is_joined && words.starts_with(goes_on)
            || after.starts_with(goes_on) && words.ends_with(goes_on))
    };
    finder.find_iter(text.as_bytes()).filter(stands_alone).count()
}
