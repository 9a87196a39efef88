//! The signs against each sentence of some documents, worked out or remembered.

use serde::{Deserialize, Serialize};

use super::documents::Document;
use super::genre::is_prose;
use super::ignores::{self, UnusedIgnore};
use crate::cache::Key;
use crate::code::paths::{joined, upwards};
use crate::code::{Checkout, Entry, Git, NoteHistories, Snapshot, Snapshots, Tracker, Tree};
use crate::domain::citation::is_within;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::Outlook;
use crate::judge::{Dated, Judge, MentionKind, Written};

/// A shallow clone's oldest commit is looked for among so many.
const MAX_LINEAGE: usize = 100_000;

#[derive(Serialize, Deserialize)]
pub struct Judged {
    /// Of each assertion.
    pub signs: Vec<Vec<Sign>>,
    /// How many of them are older than the history that is here.
    pub undated: usize,
    pub unused_ignores: Vec<UnusedIgnore>,
}

/// Which code the documents are taken to have been true of.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// For each word, that of the commit which wrote it.
    History,
    Commit(&'a str),
    Unknown,
}

impl Origin<'_> {
    pub fn of<'d>(self, dated: &'d Dated<'d>) -> Written<'d> {
        match self {
            Self::Unknown => Written::Unknown,
            Self::Commit(base) if let Some(base) = dated.snapshots.at(dated.tracker, base) => {
                Written::At(base)
            }
            _ => Written::InFile(dated),
        }
    }
}

impl Judged {
    pub fn new(
        judge: &Judge,
        document: &Document,
        past: &Past,
        origin: Origin,
        least: Outlook,
    ) -> Self {
        let dated = past.dated(&judge.tracker, document);
        let written = origin.of(&dated);
        let specific = document.assertions.iter().filter(|it| it.is_specific());
        let unused =
            matches!(origin, Origin::History).then(|| ignores::unused(judge, document, written));
        Self {
            signs: judge.check(&document.assertions, written, least),
            undated: specific.filter(|it| written.is_unknown(it)).count(),
            unused_ignores: unused.unwrap_or_default(),
        }
    }
}

/// All that a document's signs depend on, but for its own text and that of those it links into.
pub fn state_of_code(tree: &Tree) -> Option<Key> {
    let dirty = tree.checkout.ask_git(Git::dirty_paths)?;
    let state = |path: &String| match tree.look(path) {
        _ if is_within(path, ".engmem") => None,
        Entry::Text(_) if is_prose(path) => (!tree.tracks(path)).then(|| Key::quick(path)),
        _ => Some(Key::quick((path, tree.state_of(path)))),
    };
    let states: Vec<_> = dirty.iter().filter_map(state).collect();
    Some(Key::quick((tree.history.identity(), tree.commit(), states)))
}

/// The name under which a document's signs are remembered, and the state that they are for.
pub fn keys_of(document: &Document, tree: &Tree, code: Key) -> Option<[Key; 2]> {
    let mentions = document
        .assertions
        .iter()
        .flat_map(|it| it.mentions.iter().map(move |mention| (it, mention)));
    let linked = mentions.flat_map(|(assertion, mention)| match &mention.kind {
        MentionKind::Heading { path, .. } | MentionKind::Lines { path, .. } if !path.is_empty() => {
            upwards(&assertion.folder).filter_map(|folder| joined(folder, path)).collect()
        }
        _ => Vec::new(),
    });
    let linked: Vec<_> = linked.map(|path| tree.state_of(&path)).collect();
    let name = Key::of(&("document", tree.history.identity(), &document.path))?;
    Some([name, Key::of(&(code, &document.markdown, linked))?])
}

/// The documents' history, and the code at each of their edits.
pub struct Past {
    /// None if it is not needed, or cannot be read.
    histories: Option<NoteHistories>,
    /// The oldest commit of a shallow clone.
    edge: Option<String>,
    snapshots: Snapshots,
}

impl Past {
    pub fn read(tracker: &Tracker, paths: &[String], base: Option<&str>) -> Self {
        let (tree, checkout) = (&tracker.tree, tracker.checkout());
        let head = tree.commit().filter(|_| base.is_none());
        let histories =
            head.and_then(|_| checkout.ask_git(|git| NoteHistories::of_files(git, paths)));
        let is_shallow = checkout.git().is_ok_and(|git| !git.shallow_edge().is_empty());
        let lineage = head
            .filter(|_| is_shallow)
            .and_then(|head| checkout.ask_git(|git| git.lineage(head, None, MAX_LINEAGE)));
        let edge = lineage.and_then(|mut lineage| lineage.pop()).map(|commit| commit.id);
        let mut commits: Vec<_> = edge.clone().into_iter().chain(base.map(String::from)).collect();
        commits.extend(histories.iter().flat_map(NoteHistories::commits));
        Self { histories, edge, snapshots: Snapshots::read(tree, commits) }
    }

    pub fn dated<'d>(&'d self, tracker: &'d Tracker<'d>, document: &'d Document) -> Dated<'d> {
        let at = |commit: &str| self.snapshots.at(tracker, commit);
        Dated {
            tracker,
            histories: self.histories.as_ref(),
            snapshots: &self.snapshots,
            path: &document.path,
            text: &document.markdown,
            uncommitted: tracker.tree.commit().and_then(at).unwrap_or(Snapshot::present(tracker)),
            edge: self.edge.as_deref().and_then(at),
        }
    }

    pub fn why_short(&self, checkout: &Checkout) -> &'static str {
        match checkout.git() {
            Err(_) => "this is not a git repository",
            Ok(_) if self.edge.is_some() => {
                "this is a shallow clone (`git fetch --unshallow` fetches the rest)"
            }
            Ok(git) if git.is_partial() => "this is a partial clone, which lacks old files",
            Ok(_) => "there is no history to read",
        }
    }
}
