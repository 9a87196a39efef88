//! Pinning what a note mentions as it was at the commit that wrote the mention.
//!
//! Listing each such commit would take minutes for a thousand notes. So a name is looked up among
//! all the paths that there have been, and git is asked only whether those few were there then.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Tracker;
use super::whole::spread;
use crate::code::checkout::Entry;
use crate::code::language::{SourceFile, has_definitions, words_of};
use crate::domain::citation::{Pin, is_within};
use crate::domain::error::Result;
use crate::domain::mention::Mention;
use crate::domain::reference::{Part, Reference};
use crate::domain::time::Timestamp;
use crate::parallel;

/// A name that more paths than this have had, such as `index.ts`, means none of them.
const MAX_NAMESAKES: usize = 8;

const MAX_PINS: usize = 50;
const MAX_KEPT_BYTES: usize = 64 << 20;

/// The words that come before a name where it is defined.
const DEFINING: [&str; 12] = [
    "def",
    "class",
    "fn",
    "func",
    "function",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "const",
    "static",
];

pub struct Past<'a> {
    pub(super) tracker: &'a Tracker<'a>,
    /// How far back the notes go.
    since: Option<Timestamp>,
    /// Every path since then, by its last part.
    paths: OnceLock<HashMap<String, BTreeSet<String>>>,
    /// The files that define each name today.
    definers: OnceLock<HashMap<String, Vec<String>>>,
    /// Most files are the same at many commits, and need parsing only once.
    versions: Mutex<(Versions, usize)>,
}

/// By path and blob.
type Versions = HashMap<(String, String), Arc<SourceFile>>;

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Past<'a> {
    pub fn new(tracker: &'a Tracker<'a>, since: Option<Timestamp>) -> Self {
        Self {
            tracker,
            since,
            paths: OnceLock::new(),
            definers: OnceLock::new(),
            versions: Mutex::default(),
        }
    }

    pub(super) fn look(&self, path: &str, commit: Option<&str>) -> Entry {
        let tree = &self.tracker.tree;
        let today = tree.look(path);
        let Some(commit) = commit.filter(|_| !matches!(today, Entry::Barred(_))) else {
            return today;
        };
        let file = match tree.look_at(commit, path) {
            Entry::Text(file) => file,
            other => return other,
        };
        let key = (path.to_owned(), file.digest().to_owned());
        if today.file().is_some_and(|today| today.digest() == key.1) {
            return today;
        }
        let (versions, bytes) = &mut *self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        *bytes += file.text.len();
        if *bytes > MAX_KEPT_BYTES {
            (*versions, *bytes) = Default::default();
        }
        Entry::Text(versions.entry(key).or_insert(file).clone())
    }

    pub(super) fn pin(
        &self,
        path: &str,
        part: &Part,
        snippet: Option<&str>,
        commit: Option<&str>,
    ) -> Result<Pin> {
        self.pin_seen(path, self.look(path, commit), part, snippet, commit)
    }

    fn pin_seen(
        &self,
        path: &str,
        entry: Entry,
        part: &Part,
        snippet: Option<&str>,
        commit: Option<&str>,
    ) -> Result<Pin> {
        let mut pin = self.tracker.pin_entry(path, entry, part, snippet)?;
        if pin.is_folder && pin.sample.is_empty() {
            let prefix = format!("{path}/");
            // What is not on disk is known from history. A folder is on disk if a file in it is.
            let tree = &self.tracker.tree;
            let is_untracked =
                |path: &str| !tree.tracks(path) && !matches!(tree.look(path), Entry::Absent);
            let former: BTreeSet<&str> = self
                .paths()
                .values()
                .flatten()
                .filter_map(|file| file.strip_prefix(&prefix).filter(|_| !is_untracked(file)))
                .collect();
            pin.sample = spread(former.into_iter().collect());
        }
        let commit = commit.or_else(|| self.tracker.tree.commit()).map(str::to_owned);
        Ok(Pin { commit, copies_unknown: true, ..pin })
    }

    fn paths(&self) -> &HashMap<String, BTreeSet<String>> {
        self.paths.get_or_init(|| {
            let checkout = self.tracker.checkout();
            let removed = self
                .since
                .and_then(|since| checkout.ask_git(|git| git.removed_since(since.unix_seconds())))
                .unwrap_or_default();
            let mut paths: HashMap<String, BTreeSet<String>> = HashMap::new();
            for path in self
                .tracker
                .files()
                .iter()
                .chain(&removed)
                .map(|path| path.trim_start_matches('\n'))
            {
                for (end, _) in path.match_indices('/').chain([(path.len(), "")]) {
                    paths
                        .entry(last_part(&path[..end]).to_owned())
                        .or_default()
                        .insert(path[..end].to_owned());
                }
            }
            paths
        })
    }

    /// The pins for a note in `folder`, each with whether it was made in the past: at the commit that
    /// `wrote` its words, if there is one. What could mean several things, or nothing that was there,
    /// gives none; nor does a path that `is_note`.
    pub fn pin_mentions<'c>(
        &self,
        mentions: &[(String, Mention)],
        folder: &str,
        wrote: impl Fn(&str) -> Option<&'c str>,
        is_note: impl Fn(&str) -> bool,
    ) -> Vec<(Pin, bool)> {
        let mut pins: Vec<(Pin, bool)> = Vec::new();
        let (paths, symbols): (Vec<_>, Vec<_>) =
            mentions.iter().partition(|(_, mention)| matches!(mention, Mention::Path(_)));
        // Files come first, since they say where a symbol is.
        for (text, mention) in paths.into_iter().chain(symbols) {
            let commit = LazyCell::new(|| wrote(text));
            let pin = match mention {
                _ if pins.len() >= MAX_PINS => break,
                Mention::Path(reference) => self.pin_path(reference, folder, &|| *commit, &is_note),
                Mention::Symbol(name) => self.pin_symbol(name, &pins, &|| *commit),
            };
            let is_covered = |pin: &Pin| {
                let overlaps = |other: &Pin| {
                    other
                        .lines
                        .zip(pin.lines)
                        .is_some_and(|(a, b)| a == b || pin.by_name && a.overlaps(b))
                };
                pins.iter().any(|(other, _)| {
                    other.path == pin.path && (pin.lines.is_none() || overlaps(other))
                })
            };
            pins.extend(
                pin.filter(|pin| !is_covered(pin))
                    .map(|pin| (Pin { mention: Some(text.clone()), ..pin }, commit.is_some())),
            );
        }
        let with_lines: HashSet<String> = pins
            .iter()
            .filter(|(pin, _)| pin.lines.is_some())
            .map(|(pin, _)| pin.path.clone())
            .collect();
        pins.retain(|(pin, _)| pin.lines.is_some() || !with_lines.contains(&pin.path));
        pins
    }

    fn pin_path<'c>(
        &self,
        reference: &Reference,
        folder: &str,
        commit: &dyn Fn() -> Option<&'c str>,
        is_note: impl Fn(&str) -> bool,
    ) -> Option<Pin> {
        let (typed, checkout) = (reference.path.replace('\\', "/"), self.tracker.checkout());
        let name = typed.trim_end_matches('/');
        let bearers = self.paths().get(last_part(name))?;
        let from = |base: &str| {
            checkout
                .within(&checkout.root().join(base).join(name))
                .filter(|path| bearers.contains(path))
        };
        let exact = match name {
            _ if name.starts_with("../") => from(folder),
            // A bare name is ambiguous even if one of its bearers is at the top; a path is not.
            _ if typed.contains('/') => from(".").or_else(|| from(folder)),
            _ => None,
        };
        let ending = format!("/{name}");
        let by_ending = bearers
            .iter()
            .filter(|path| *path == name || path.ends_with(&ending))
            .filter(|_| exact.is_none());
        let candidates: Vec<&String> = exact.iter().chain(by_ending).collect();
        if candidates.len() > MAX_NAMESAKES || candidates.iter().any(|path| is_note(path)) {
            return None;
        }
        let there = candidates.into_iter().map(|path| (path, self.look(path, commit())));
        let mut there =
            there.filter(|(_, entry)| !matches!(entry, Entry::Absent | Entry::Barred(_)));
        let ((path, entry), None) = (there.next()?, there.next()) else { return None };
        // A folder goes by its whole path. A bare `tests/` may be anyone's, and says little if it is ours.
        if matches!(entry, Entry::Folder)
            && (exact.is_none() || !path.contains('/') || is_within(folder, path))
        {
            return None;
        }
        let pin = |part: &Part| self.pin_seen(path, entry.clone(), part, None, commit()).ok();
        let has_code =
            |pin: &Pin| pin.lines.is_none() || pin.text.iter().any(|line| !line.trim().is_empty());
        pin(&reference.part).filter(has_code).or_else(|| pin(&Part::Whole))
    }

    fn pin_symbol<'c>(
        &self,
        name: &str,
        cited: &[(Pin, bool)],
        commit: &dyn Fn() -> Option<&'c str>,
    ) -> Option<Pin> {
        let last = name.rsplit(['.', ':', '#']).next()?;
        let defining = |paths: BTreeSet<&String>| -> Vec<Pin> {
            let pin = |path: &String| {
                let entry = self.look(path, commit());
                defined_names(&entry.file()?.text).any(|defined| defined == last).then_some(())?;
                self.pin_seen(path, entry, &Part::Symbol(name.to_owned()), None, commit()).ok()
            };
            paths.into_iter().filter_map(pin).collect()
        };
        // A plain word, such as `main` or `strict`, is more often a branch or a setting.
        let is_distinctive = name.contains(['_', '.', ':'])
            || name.chars().skip(1).any(char::is_uppercase) && name.chars().any(char::is_lowercase);
        if !is_distinctive {
            return None;
        }
        let mut pins = defining(
            cited.iter().map(|(pin, _)| &pin.path).filter(|path| has_definitions(path)).collect(),
        );
        if pins.is_empty() {
            pins = defining(
                self.definers().get(last).filter(|files| files.len() == 1)?.iter().collect(),
            );
        }
        pins.pop().filter(|_| pins.is_empty())
    }

    fn definers(&self) -> &HashMap<String, Vec<String>> {
        self.definers.get_or_init(|| {
            let sources: Vec<&String> =
                self.tracker.files().iter().filter(|path| has_definitions(path)).collect();
            let names = parallel::map(&sources, |path| {
                let text =
                    self.tracker.tree.listed_file(path).map_or_else(String::new, |it| it.text);
                defined_names(&text).map(str::to_owned).collect::<BTreeSet<_>>()
            });
            let mut definers: HashMap<String, Vec<String>> = HashMap::new();
            for (path, names) in sources.into_iter().zip(names) {
                for name in names {
                    definers.entry(name).or_default().push(path.clone());
                }
            }
            definers
        })
    }
}

/// What seems to be defined, at a glance. It spares parsing the files that cannot have a name.
fn defined_names(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let mut words = words_of(line).take(5).filter_map(|word| str::from_utf8(word).ok());
        let start = line.trim_start();
        if !start.starts_with(|c: char| c.is_ascii_lowercase()) {
            return None;
        }
        words.find(|word| DEFINING.contains(word))?;
        words.find(|word| !DEFINING.contains(word))
    })
}
