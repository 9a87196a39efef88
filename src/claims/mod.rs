//! `check`: the claims in a repository's prose that its code has left behind.
//!
//! A claim names things, such as a path or a script. Each one that is missing today is looked for at
//! the commit that wrote the claim, and is reported only if it was there. Nothing is stored or cached.

mod blame;
mod documents;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod judge;
mod mention;
mod names;
mod past;
mod paths;
mod present;
mod report;
mod runners;
mod split;
mod subjects;
mod values;
mod versions;

use std::sync::PoisonError;

use crate::code::{Checkout, Git, NoteHistories};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::parallel;
use documents::Documents;
pub use documents::instructs;
use past::{Dating, Past};
use present::Present;
pub use report::{CheckRequest, Checked, CheckedClaim};

pub fn check(checkout: &Checkout, request: &CheckRequest) -> Result<Checked> {
    // A pre-commit hook asks this of a repository's first commit too, which can break nothing.
    let is_first_commit =
        request.since.as_deref() == Some("HEAD") && checkout.git()?.head()?.is_none();
    let since = request.since.as_deref().filter(|_| !is_first_commit);
    let base = since.map(|since| base_of(checkout, since)).transpose()?;
    let (listing, head) = parallel::join(|| checkout.list_files(), || checkout.head());
    let mut warnings = Vec::new();
    let mut paths = documents::choose(checkout, &listing, &request.files, &mut warnings)?;
    if request.files.is_empty() {
        documents::pass_over_sealed(checkout, &mut paths, &mut warnings);
    }

    // The log takes longest, so it runs beside all that needs no history.
    let look_at_today = || {
        let (present, documents) =
            (Present::of(checkout, &listing), Documents::read(checkout, &paths));
        let mut mentions = mention::all_in(&documents);
        let checkable = mentions.chunk_by(|a, b| a.claim == b.claim).count();
        present.retain_doubts(&mut mentions);
        (present, documents, mentions, checkable)
    };
    let read_log = || match &base {
        Some(base) => Some(Dating::At(base.clone())),
        None => checkout.ask_git(|git| NoteHistories::of_files(git, &paths)).map(Dating::Written),
    };
    let ((present, mut documents, mut doubts, checkable), dating) =
        parallel::join(look_at_today, read_log);

    doubts.retain(|_| !is_first_commit);
    let past = Past::of(checkout, head, dating, &documents, &mut doubts);
    let mut losses = judge::all(&present, &past, &doubts, request.doubtful);
    blame::name_culprits(&present, &past, &mut losses);
    warnings.extend(past.warning());
    let denied = present.denied.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let why = "permission to read it was denied, so no claim could be held against it";
    documents.unread.extend(denied.into_iter().map(|path| (path, why.into())));
    let checked = Checked::of(documents, checkable, losses, &present.tree.filters);
    // Without git nearly every claim would pass.
    if let Some(failure) = checkout.git().ok().and_then(Git::failure) {
        return Err(failure.clone().into());
    }
    Ok(Checked { since: base, warnings, ..checked })
}

/// Where the checked-out commit and `revision` part.
fn base_of(checkout: &Checkout, revision: &str) -> Result<String> {
    let git = checkout.git()?;
    let named = git.commit_named(revision)?;
    let fork = git.head()?.map(|head| git.fork_point(&named, &head)).transpose()?;
    fork.flatten().ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("HEAD has no commit in common with {revision}"))
            .with_hint("in a shallow clone, run `git fetch --unshallow`")
    })
}
