//! The ways in which git gives no answer. Each has the facts; a front end adds the next step.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use crate::domain::error::{Error, ErrorKind};

/// Enough for git's advice, which comes last.
const MAX_QUOTED_CHARS: usize = 1000;

pub type GitResult<T> = Result<T, GitError>;

/// Why git gave no answer. That something is not there is an answer, and not one of these.
#[derive(Clone, Debug)]
pub enum GitError {
    /// The checkout is a plain folder.
    NotARepository,
    /// The checkout has a `.git` that leads to this folder, which cannot be read.
    Unreachable(PathBuf, Arc<io::Error>),
    /// This revision was needed, and names no commit here.
    NoSuchCommit(String),
    /// The clone was made without some of its history's files, and engmem never fetches.
    Incomplete,
    /// A full clone does not hold this blob or `commit:path`: it is in a submodule, or has been lost.
    Lacks(String),
    /// An object is there, and cannot be read.
    Damaged(String),
    /// The program could not be started, or talked to.
    Io(Arc<io::Error>),
    /// It ran, and failed.
    Failed {
        /// The subcommand, such as `log`.
        command: &'static str,
        /// Its standard error, on one line.
        said: String,
    },
}

impl GitError {
    pub(super) fn failed(command: &'static str, stderr: &[u8]) -> Self {
        let said = String::from_utf8_lossy(stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        let skipped = said.chars().count().saturating_sub(MAX_QUOTED_CHARS);
        let said = crate::domain::secrets::mask(&said).chars().skip(skipped).collect();
        Self::Failed { command, said }
    }
}

impl fmt::Display for GitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotARepository => write!(f, "this checkout is not a git repository"),
            Self::Unreachable(folder, cause) => {
                write!(f, "git's folder {} cannot be read: {cause}", folder.display())
            }
            Self::NoSuchCommit(name) => write!(f, "\"{name}\" is not a commit in this checkout"),
            Self::Incomplete => write!(f, "this is a partial clone, which lacks old files"),
            Self::Lacks(object) => write!(f, "git does not have {object}"),
            Self::Damaged(cause) => write!(f, "git's objects cannot be read: {cause}"),
            Self::Io(cause) => write!(f, "git could not be run: {cause}"),
            Self::Failed { command, said } if said.is_empty() => write!(f, "git {command} failed"),
            Self::Failed { command, said } => write!(f, "git {command} failed, saying: {said}"),
        }
    }
}

impl std::error::Error for GitError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io(cause) => Some(&**cause),
            _ => None,
        }
    }
}

impl From<io::Error> for GitError {
    fn from(cause: io::Error) -> Self {
        Self::Io(Arc::new(cause))
    }
}

impl From<GitError> for Error {
    fn from(cause: GitError) -> Self {
        let kind = match cause {
            GitError::NotARepository | GitError::NoSuchCommit(_) => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        Self::new(kind, cause.to_string()).caused_by(cause)
    }
}
