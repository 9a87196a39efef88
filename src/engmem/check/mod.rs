//! `check`: the judge, for the documents of a repository. It needs none of the store.

mod baseline;
mod cause;
mod claim;
mod documents;
mod genre;
mod ignores;
mod original;
mod report;
mod selection;

use std::collections::BTreeSet;

use super::config::{CheckConfig, Config};
use super::{Engmem, Options};
use crate::code::{Checkout, Git, NoteHistories, Snapshot, Snapshots, Tracker, Tree};
use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Outlook;
use crate::judge::{Dated, Judge, Written};
use crate::parallel;
use baseline::{Baseline, Coverage};
pub use baseline::{BaselineMode, BaselineReport};
pub use cause::CommonCause;
pub use claim::CheckedClaim;
use report::LeftOutFile;
pub use report::{CheckRequest, Checked};
use selection::Selector;

/// A shallow clone's oldest commit is looked for among so many.
const MAX_LINEAGE: usize = 100_000;

/// Opens no store, and writes nothing but a baseline that is asked for.
pub fn check(options: &Options, request: &CheckRequest) -> Result<Checked> {
    check_in(&Checkout::discover(&options.working_dir, options.repo_root.as_deref())?, request)
}

impl Engmem {
    /// As [`check`], in a process that has the store open.
    #[doc(hidden)]
    pub fn check(&self, request: &CheckRequest) -> Result<Checked> {
        check_in(&self.checkout, request)
    }
}

/// Whether a check with no argument would find this file by itself. It lists no folder.
pub fn is_checked_by_default(checkout: &Checkout, config: &CheckConfig, path: &str) -> bool {
    Selector::new(&Tree::new(checkout, None), config).wants(path)
}

pub fn check_in(checkout: &Checkout, request: &CheckRequest) -> Result<Checked> {
    // A pre-commit hook asks this of a repository's first commit too, which can break nothing.
    let is_first_commit =
        request.since.as_deref() == Some("HEAD") && checkout.git()?.head()?.is_none();
    let since = request.since.as_deref().filter(|_| !is_first_commit);
    let base = since.map(|since| base_of(checkout, since)).transpose()?;
    let judge = Judge::new(Tracker::new(checkout));
    let (tracker, tree) = (&judge.tracker, &judge.tracker.tree);
    let config = Config::read(checkout)?;
    let baseline = Baseline::read(tree, request.baseline)?;
    let selection = Selector::new(tree, &config.check).select(&request.files)?;
    let paths: Vec<_> = selection.chosen.into_iter().collect();
    let mut checked = Checked {
        left_out: selection
            .left_out
            .into_iter()
            .map(|(path, why)| LeftOutFile { path, why })
            .collect(),
        warnings: [config.warnings, selection.warnings].concat(),
        ..Checked::default()
    };
    let (documents, past) = parallel::join(
        || documents::read(tree, &paths, !request.files.is_empty(), &mut checked.unread),
        || Past::read(tracker, &paths, base.as_deref()),
    );
    let present = Snapshot::present(tracker);
    let at = |commit: &str| past.snapshots.at(tracker, commit);
    let least = if request.doubtful { Outlook::Doubtful } else { Outlook::Outdated };
    let mut undated = 0;
    let mut judged_in_full = BTreeSet::new();
    for document in &documents {
        let dated = Dated {
            tracker,
            histories: past.histories.as_ref(),
            snapshots: &past.snapshots,
            path: &document.path,
            text: &document.markdown,
            uncommitted: tree.commit().and_then(at).unwrap_or(present),
            edge: past.edge.as_deref().and_then(at),
        };
        let written = match base.as_deref().and_then(at) {
            _ if is_first_commit => Written::Unknown,
            Some(base) => Written::At(base),
            None => Written::InFile(&dated),
        };
        let signs = judge.check(&document.assertions, written, least);
        let specific = document.assertions.iter().filter(|it| it.is_specific());
        let count = specific.filter(|it| written.is_unknown(it)).count();
        if count == 0 {
            judged_in_full.insert(document.path.clone());
        }
        undated += count;
        if request.since.is_none() {
            checked.unused_ignores.extend(ignores::unused(&judge, document, written));
        }
        checked.add(document, CheckedClaim::all_in(document, signs, tree));
    }
    // Without git nearly every claim would pass.
    if let Some(failure) = checkout.git().ok().and_then(Git::failure) {
        return Err(failure.clone().into());
    }
    checked.note_gaps(tracker, undated, past.why_short(checkout));
    // Only a check that saw everything can tell that a comment or an accepted finding is needless.
    let has_seen_all = request.since.is_none() && !has_blind_spots(tracker);
    if !has_seen_all {
        checked.unused_ignores.clear();
        judged_in_full.clear();
    }
    if let Some(baseline) = baseline {
        let coverage = Coverage {
            documents: judged_in_full,
            is_whole: has_seen_all && request.files.is_empty(),
            is_since: request.since.is_some(),
            least,
        };
        checked.baseline =
            Some(baseline.apply(&mut checked.claims, &coverage, &mut checked.warnings)?);
    }
    checked.count_outlooks();
    checked.causes = cause::causes_of(&checked.claims, tree.listing());
    Ok(Checked { since: base, ..checked })
}

/// Whether some code, old or new, could not be read in this clone.
fn has_blind_spots(tracker: &Tracker) -> bool {
    let is_sparse =
        |git: &Git| git.may_have_gaps() && !git.gaps().is_ok_and(|it| it.skipped.is_empty());
    tracker.gap().is_some()
        || !tracker.denied_evidence().is_empty()
        || tracker.checkout().git().is_ok_and(is_sparse)
}

/// The documents' history, and the code at each of their edits.
struct Past {
    /// None if it is not needed, or cannot be read.
    histories: Option<NoteHistories>,
    /// The oldest commit of a shallow clone.
    edge: Option<String>,
    snapshots: Snapshots,
}

impl Past {
    fn read(tracker: &Tracker, paths: &[String], base: Option<&str>) -> Self {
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

    fn why_short(&self, checkout: &Checkout) -> &'static str {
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

/// Where the checked-out commit and `revision` part.
fn base_of(checkout: &Checkout, revision: &str) -> Result<String> {
    let git = checkout.git()?;
    let named = git.commit_named(revision)?;
    let fork = git.head()?.map(|head| git.fork_point(&named, &head)).transpose()?;
    fork.flatten().ok_or_else(|| {
        Error::not_found(format!("HEAD has no commit in common with {revision}"))
            .with_hint("in a shallow clone, run `git fetch --unshallow`")
    })
}
