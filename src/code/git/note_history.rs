//! When each part of a note was written, from the patches of git's log.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{mem, slice};

use memchr::memmem::Finder;

use super::Git;
use super::blame::{LineIndex, Patch, occurrences};
use super::error::GitResult;
use super::log::{Change, Commit, Hunk, Status};
use super::renames::{COMMITS_AT_A_TIME, MAX_STEPS};
use crate::code::language::{Purpose, Syntax};
use crate::parallel::OnceMap;

/// Past this much of the log, older commits are left out, as if the clone were shallow.
const MAX_LOG_BYTES: usize = 512 << 20;

/// The commits that wrote a line of a note. None stands for what is not committed yet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Authorship<'a> {
    /// The commit that last wrote the line. Moving it or indenting it is not writing it.
    pub line: Option<&'a Commit>,
    /// The commit since which the words have stood in the line, or in those it was made from.
    pub words: Option<&'a Commit>,
}

#[derive(Default)]
struct NoteHistory {
    /// Newest first.
    patches: Vec<Patch>,
    /// The commit of each patch. None at the edge of a shallow clone, which seems to write everything.
    commits: Vec<Option<Arc<Commit>>>,
    /// Whether the note has committed lines that no patch shows.
    is_cut_off: bool,
    /// The answers of `since`: the lessons in one long file name the same code again and again.
    known: OnceMap<String, Option<usize>>,
    index: OnceLock<LineIndex>,
}

impl NoteHistory {
    /// Returns the position of the patch since which the note has had these words.
    fn since(&self, words: &str) -> Option<usize> {
        self.known.get_or_init(&words.to_owned(), || {
            let finder = Finder::new(words);
            let mut count = 0_usize;
            let mut since = None;
            // Rewording the line around them, or moving it, takes them out and puts them back.
            for (position, patch) in self.patches.iter().enumerate().rev() {
                count += occurrences(&patch.added, words, &finder);
                count = count.saturating_sub(occurrences(&patch.removed, words, &finder));
                since = if count == 0 { None } else { since.or(Some(position)) };
            }
            since
        })
    }

    fn blame(&self, line: &str, words: &str) -> Option<Authorship<'_>> {
        let index = self.index.get_or_init(|| LineIndex::new(&self.patches));
        let mut authorship = Authorship::default();
        let committed = match index.writer(line) {
            Some(writer) => {
                authorship.line = Some(self.commits[writer].as_deref()?);
                Some(line)
            }
            None if self.is_cut_off => return None,
            None => index.committed_like(&self.patches, line, words),
        };
        if let Some(origin) = committed.and_then(|line| index.origin(&self.patches, line, words)) {
            if origin.goes_further && self.is_cut_off {
                return None;
            }
            authorship.words = Some(self.commits[origin.patch].as_deref()?);
        }
        Some(authorship)
    }
}

/// Each note's history, under the name that it has now.
#[derive(Default)]
pub struct NoteHistories {
    by_note: HashMap<String, NoteHistory>,
    /// Each commit before its parents.
    commits: Vec<Arc<Commit>>,
}

impl NoteHistories {
    /// Reads the history of the `notes` that lie in or at `paths`, under all their former names.
    pub fn of(git: &Git, paths: &[String], notes: &HashSet<String>) -> GitResult<Self> {
        let head = if paths.is_empty() { None } else { git.head()? };
        let Some(head) = head else { return Ok(Self::default()) };
        let mut reader = Reader {
            git,
            shallow_edge: git.shallow_edge(),
            bytes: 0,
            histories: HashMap::new(),
            names: notes.iter().map(|note| (note.clone(), note.clone())).collect(),
            additions: Vec::new(),
            commits: Vec::new(),
        };
        reader.read_log(slice::from_ref(&head), paths, HashMap::new())?;
        for _ in 0..MAX_STEPS {
            // A clone that lacks an old name's content has a shorter history, and no failure.
            if reader.additions.is_empty() || reader.follow_renames().is_err() {
                break;
            }
        }
        let mut histories = reader.histories;
        // The log shows no patch for a note that a merge added.
        if notes.iter().any(|note| !histories.contains_key(note)) {
            let listing = git.program("ls-tree").args(["-r", "-z", "--name-only", &head, "--"]);
            let committed = git.of_history(listing.args(paths).fields())?;
            for note in committed.into_iter().filter(|path| notes.contains(path)) {
                let cut_off = || NoteHistory { is_cut_off: true, ..NoteHistory::default() };
                histories.entry(note).or_insert_with(cut_off);
            }
        }
        Ok(Self { by_note: histories, commits: reader.commits })
    }

    pub fn of_files(git: &Git, paths: &[String]) -> GitResult<Self> {
        Self::of(git, paths, &paths.iter().cloned().collect())
    }

    /// Returns the commit that began the note.
    pub fn first(&self, note: &str) -> Option<&Commit> {
        self.by_note.get(note)?.commits.last()?.as_deref()
    }

    /// Returns the commits that edited one note, newest first.
    pub fn edits(&self, note: &str) -> Vec<&Commit> {
        let commits = self.by_note.get(note).into_iter().flat_map(|history| &history.commits);
        commits.filter_map(Option::as_deref).collect()
    }

    /// Returns the ids of the commits that edited a note, oldest first.
    pub fn commits(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let mut commits: Vec<_> = self.commits.iter().filter(|it| seen.insert(&it.id)).collect();
        commits.reverse();
        commits.sort_by_key(|commit| commit.commit_time);
        commits.into_iter().map(|commit| commit.id.clone()).collect()
    }

    /// Returns the commit since which the note has had all of these words. None if some are not
    /// committed yet, or are older than the history.
    pub fn of_words<'w>(
        &self,
        note: &str,
        all: impl IntoIterator<Item = &'w str>,
    ) -> Option<&Commit> {
        let history = self.by_note.get(note)?;
        let positions: Option<Vec<usize>> =
            all.into_iter().map(|words| history.since(words)).collect();
        history.commits[positions?.into_iter().min()?].as_deref()
    }

    /// Returns the commits that wrote a whole line of today's note, and some words in it. Without
    /// words, it follows the line back to its beginning. None if the history is too short to tell.
    pub fn blame(&self, note: &str, line: &str, words: &str) -> Option<Authorship<'_>> {
        match self.by_note.get(note) {
            Some(history) => history.blame(line.trim(), words),
            None => Some(Authorship::default()),
        }
    }
}

/// Reads the log of the notes' present names, and then that of each generation of former names.
struct Reader<'a> {
    git: &'a Git,
    shallow_edge: String,
    bytes: usize,
    histories: HashMap<String, NoteHistory>,
    /// The note that each path is, at the point that the log has reached.
    names: HashMap<String, String>,
    /// Newest first. Each may turn out to be a rename from a path that the log did not cover.
    additions: Vec<Addition>,
    commits: Vec<Arc<Commit>>,
}

/// A commit that seems to create a note.
struct Addition {
    commit: String,
    path: String,
    note: String,
    /// The position of its patch in the note's history.
    position: usize,
}

/// An addition that was a rename.
struct Rename {
    addition: Addition,
    old_path: String,
    patch: Patch,
}

impl Reader<'_> {
    /// Reads the log from `tips`. `renames` has, by commit, each old path with the note that it became.
    fn read_log(
        &mut self,
        tips: &[String],
        paths: &[String],
        mut renames: HashMap<String, Vec<(String, String)>>,
    ) -> GitResult<()> {
        // Without --text, a note that .gitattributes calls binary would have no history.
        let log = self.git.log(["--topo-order", "--root", "--text", "-M", "-l0"]).with_patches();
        log.args(tips).paths(paths).stream(|commit| {
            let names = renames.remove(&commit.id).unwrap_or_default();
            self.take(commit);
            self.names.extend(names);
        })
    }

    fn take(&mut self, mut commit: Commit) {
        let changes = mem::take(&mut commit.changes);
        let mut patches = patches_by_path(mem::take(&mut commit.hunks));
        let is_datable = !self.shallow_edge.contains(&commit.id) && self.bytes < MAX_LOG_BYTES;
        let commit = is_datable.then(|| Arc::new(commit));
        self.commits.extend(commit.clone());
        let mut former_names = Vec::new();
        for Change { status, path, blob } in changes {
            // A note that is deleted and restored keeps its age, and a symlink has no lines.
            let Some(note) = self.names.get(&path).filter(|_| blob.is_some()) else { continue };
            let history = self.histories.entry(note.clone()).or_default();
            match (status, commit.as_ref().filter(|commit| !commit.parents.is_empty())) {
                (Status::RenamedFrom(old_path), _) => former_names.push((old_path, note.clone())),
                (Status::Added | Status::TypeChanged, Some(commit)) => {
                    self.additions.push(Addition {
                        commit: commit.id.clone(),
                        path: path.clone(),
                        note: note.clone(),
                        position: history.patches.len(),
                    });
                }
                _ => {}
            }
            let Some(patch) = patches.remove(&path) else { continue };
            let is_kept = self.bytes < MAX_LOG_BYTES;
            self.bytes += patch.added.len() + patch.removed.len();
            history.is_cut_off |= !is_kept;
            history.patches.push(if is_kept { patch } else { Patch::default() });
            history.commits.push(commit.clone());
        }
        self.names.extend(former_names);
    }

    /// Replaces each addition that was a rename by the history of the old name.
    fn follow_renames(&mut self) -> GitResult<()> {
        let mut renames = HashMap::<String, Vec<_>>::new();
        let mut old_paths = Vec::new();
        let mut followed = HashSet::new();
        for Rename { addition, old_path, patch } in find_renames(self.git, &mut self.additions)? {
            let Addition { commit, note, position, .. } = addition;
            let Some(history) = self.histories.get_mut(&note) else { continue };
            if position >= history.patches.len() || !followed.insert(note.clone()) {
                continue;
            }
            // What an earlier file of the same name said is not this note's history.
            history.patches.truncate(position);
            history.patches.push(patch);
            history.commits.truncate(position + 1);
            old_paths.push(old_path.clone());
            renames.entry(commit).or_default().push((old_path, note));
        }
        if renames.is_empty() {
            return Ok(());
        }
        self.names.clear();
        let mut tips: Vec<String> = renames.keys().cloned().collect();
        tips.sort_unstable();
        let read = self.read_log(&tips, &old_paths, renames);
        for (_, history) in self.histories.iter_mut().filter(|(note, _)| followed.contains(*note)) {
            history.is_cut_off |= read.is_err();
        }
        read
    }
}

fn patches_by_path(hunks: Vec<Hunk>) -> HashMap<String, Patch> {
    let mut patches = HashMap::<String, Patch>::new();
    for hunk in hunks {
        let patch = patches.entry(hunk.path).or_default();
        for (text, lines) in [(&mut patch.added, hunk.added), (&mut patch.removed, hunk.removed)] {
            // To git, a carriage return ends no line.
            text.extend(
                lines
                    .iter()
                    .flat_map(|it| it.trim_end_matches('\r').split('\r'))
                    .flat_map(|it| [it, "\n"]),
            );
            text.push('\n');
        }
    }
    patches
}

/// Takes all the additions, and returns those that were renames, in the same order.
///
/// Git compares contents only in the commits that also took a likely file away, and only of those files.
fn find_renames(git: &Git, additions: &mut Vec<Addition>) -> GitResult<Vec<Rename>> {
    let additions = mem::take(additions);
    let mut added_by = HashMap::<&str, Vec<&str>>::new();
    for addition in &additions {
        added_by.entry(&addition.commit).or_default().push(&addition.path);
    }
    let mut ids: Vec<&str> = added_by.keys().copied().collect();
    ids.sort_unstable();
    let mut found = HashMap::new();
    for batch in ids.chunks(COMMITS_AT_A_TIME) {
        let mut suspects = Vec::new();
        let mut paths = BTreeSet::<&str>::new();
        let log = git.log(["--name-status", "--no-renames", "--diff-filter=DTM"]);
        let commits = log.only(batch).read()?;
        for commit in &commits {
            let added = added_by.get(commit.id.as_str()).map_or(&[][..], Vec::as_slice);
            let sources = likely_sources(&commit.changes, added);
            if !sources.is_empty() {
                suspects.push(commit.id.as_str());
                paths.extend(sources.iter().chain(added));
            }
        }
        // With -B, the old name may live on as a symlink, or as a stub that points to the new one.
        let log = || git.log(["--text", "--diff-filter=RC"]).with_patches().paths(&paths);
        for commit in git.search_renames(&suspects, &["-B", "-M"], &log)? {
            let mut patches = patches_by_path(commit.hunks);
            for Change { status, path, .. } in commit.changes {
                if let Status::RenamedFrom(old_path) = status {
                    let patch = patches.remove(&path).unwrap_or_default();
                    found.insert((commit.id.clone(), path), (old_path, patch));
                }
            }
        }
    }
    let as_rename = |addition: Addition| {
        let (old_path, patch) = found.remove(&(addition.commit.clone(), addition.path.clone()))?;
        Some(Rename { addition, old_path, patch })
    };
    Ok(additions.into_iter().filter_map(as_rename).collect())
}

/// Returns the changed paths from which one of the `added` notes may have come: documents and
/// files of a note's type, if they were taken away or lie beside it.
fn likely_sources<'a>(changes: &'a [Change], added: &[&str]) -> Vec<&'a str> {
    let extensions: HashSet<_> = added.iter().map(|path| Path::new(path).extension()).collect();
    let folders: HashSet<_> = added.iter().map(|path| Path::new(path).parent()).collect();
    let is_likely = |change: &&Change| {
        let path = Path::new(&change.path);
        let is_document = path.extension().is_none()
            || extensions.contains(&path.extension())
            || Syntax::of(&change.path).purpose == Purpose::Prose;
        is_document && (change.status != Status::Modified || folders.contains(&path.parent()))
    };
    changes.iter().filter(is_likely).map(|change| change.path.as_str()).collect()
}
