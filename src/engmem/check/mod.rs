//! `check`: the judge, for the documents of a repository. It needs none of the store.

mod documents;
mod original;
mod report;

use super::{Engmem, Options};
use crate::code::{Checkout, Git, NoteHistories, Snapshot, Snapshots, Tracker};
use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Outlook;
use crate::judge::{Dated, Judge, Written};
use crate::parallel;
pub use documents::instructs;
pub use report::{CheckRequest, Checked, CheckedClaim};

/// A shallow clone's oldest commit is looked for among so many.
const MAX_LINEAGE: usize = 100_000;

/// Opens no store, reads no settings and writes nothing.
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

pub fn check_in(checkout: &Checkout, request: &CheckRequest) -> Result<Checked> {
    // A pre-commit hook asks this of a repository's first commit too, which can break nothing.
    let is_first_commit =
        request.since.as_deref() == Some("HEAD") && checkout.git()?.head()?.is_none();
    let since = request.since.as_deref().filter(|_| !is_first_commit);
    let base = since.map(|since| base_of(checkout, since)).transpose()?;
    let judge = Judge::new(Tracker::new(checkout));
    let (tracker, tree) = (&judge.tracker, &judge.tracker.tree);
    let mut checked = Checked::default();
    let paths = documents::choose(tree, &request.files, &mut checked.warnings)?;
    let (documents, past) = parallel::join(
        || documents::read(tree, &paths, &mut checked.unread),
        || Past::read(tracker, &paths, base.as_deref()),
    );
    let present = Snapshot::present(tracker);
    let at = |commit: &str| past.snapshots.at(tracker, commit);
    let least = if request.doubtful { Outlook::Doubtful } else { Outlook::Outdated };
    let mut undated = 0;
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
        undated += document
            .assertions
            .iter()
            .filter(|it| it.is_specific() && written.is_unknown(it))
            .count();
        checked.add(document, signs, tree);
    }
    // Without git nearly every claim would pass.
    if let Some(failure) = checkout.git().ok().and_then(Git::failure) {
        return Err(failure.clone().into());
    }
    checked.note_gaps(tracker, undated, past.why_short(checkout));
    Ok(Checked { since: base, ..checked })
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
