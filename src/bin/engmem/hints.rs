//! The next step after a failure of git, which depends on who is reading.

use std::error::Error as _;

use engmem::Error;
use engmem::internal::GitError;

fn with_hint(error: Error, hint: fn(&GitError) -> &'static str) -> Error {
    match error.source().and_then(|source| source.downcast_ref()).map(hint) {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

pub fn for_a_person(error: Error) -> Error {
    with_hint(error, |cause| match cause {
        GitError::NotARepository => "run it in a git checkout, or name one with --repo-root",
        GitError::Unreachable(..) => {
            "make that folder readable here; `git worktree repair` mends a moved one"
        }
        GitError::NoSuchCommit(_) => "check the name; in a shallow clone, fetch it first",
        GitError::Incomplete => "use a clone that was made without --filter",
        GitError::Damaged(_) | GitError::Lacks(_) => {
            "`git fsck` says whether the repository is damaged"
        }
        GitError::Io(_) => "install git, and put it on the PATH",
        GitError::Failed { .. } => "put right what git says, and run this again",
    })
}

/// An agent should not change the user's git settings on a tool's word.
pub fn for_an_agent(error: Error) -> Error {
    with_hint(error, |_| "tell the user, who must put it right; the other tools work without git")
}
