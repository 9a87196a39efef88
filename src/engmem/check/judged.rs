//! Judging a document, and the past that it is held against.

use std::sync::Arc;

use super::claim::CheckedClaim;
use super::documents::Document;
use super::ignores::{self, UnusedIgnore};
use crate::code::{Checkout, Facts, NoteHistories, Snapshot, Snapshots, Tracker};
use crate::domain::vocabulary::Outlook;
use crate::judge::{Dated, Judge, Written};

/// A shallow clone's oldest commit is looked for among so many.
const MAX_LINEAGE: usize = 100_000;

pub struct Judged {
    pub claims: Vec<CheckedClaim>,
    /// How many sentences name something or give a value.
    pub specific: usize,
    /// How many of them are older than the history that is here.
    pub undated: usize,
    /// Whether the clone had been found to lack an old file by then.
    pub has_gap: bool,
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
    ) -> (Self, Facts) {
        let dated = past.dated(&judge.tracker, document);
        let written = origin.of(&dated);
        let specific = document.assertions.iter().filter(|it| it.is_specific());
        let unused =
            matches!(origin, Origin::History).then(|| ignores::unused(judge, document, written));
        let (signs, facts) = judge.check(&document.assertions, written, least);
        let judged = Self {
            claims: CheckedClaim::all_in(document, signs, &judge.tracker.tree),
            specific: specific.clone().count(),
            undated: specific.filter(|it| written.is_unknown(it)).count(),
            has_gap: judge.tracker.gap().is_some(),
            unused_ignores: unused.unwrap_or_default(),
        };
        (judged, facts)
    }
}

/// The documents' history, and the code at each of their edits.
pub struct Past {
    /// None if it is not needed, or cannot be read.
    histories: Option<NoteHistories>,
    /// The oldest commit of a shallow clone.
    edge: Option<String>,
    snapshots: Arc<Snapshots>,
}

impl Past {
    pub fn read(judge: &Judge, paths: &[&String], base: Option<&str>) -> Self {
        if let Some(base) = base {
            return Self { histories: None, edge: None, snapshots: judge.snapshots_of(base) };
        }
        judge.expect_documents(paths.len());
        let (tree, checkout) = (&judge.tracker.tree, judge.tracker.checkout());
        let head = tree.commit();
        let histories = head.and_then(|_| checkout.ask_git(|_| tree.history.of_notes(paths))?);
        let is_shallow = checkout.git().is_ok_and(|git| !git.shallow_edge().is_empty());
        let lineage = head
            .filter(|_| is_shallow)
            .and_then(|head| checkout.ask_git(|git| git.lineage(head, None, MAX_LINEAGE)));
        let edge = lineage.and_then(|mut lineage| lineage.pop()).map(|commit| commit.id);
        let edits = histories.iter().flat_map(NoteHistories::commits);
        let snapshots = Snapshots::read(tree, edge.clone().into_iter().chain(edits).collect());
        Self { histories, edge, snapshots: snapshots.into() }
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
