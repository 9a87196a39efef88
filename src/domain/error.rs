//! The one error type: a kind to act on, a cause, and the next step.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use serde::Serialize;

use super::secrets;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input breaks a rule. Nothing was changed.
    Invalid,
    /// No such memory, citation or file.
    NotFound,
    /// More than one thing matches.
    Ambiguous,
    /// The input holds a credential.
    Secret,
    /// The request needs cited code that has since changed.
    Stale,
    /// A file could not be read or written.
    Io,
    /// The database failed.
    Database,
    /// The database file is damaged. It was left as it is.
    Damaged,
    /// The store was written by a newer engmem.
    NewerStore,
}

/// A failure, worded for the person who has to deal with it.
#[derive(Clone, Debug, Serialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    #[serde(skip)]
    source: Option<Arc<AssertUnwindSafe<Source>>>,
}

/// It is only ever read, so it cannot be seen half changed after a panic.
type Source = Box<dyn std::error::Error + Send + Sync>;

impl Error {
    /// Makes an error. Messages often quote their input, so secrets in them are masked.
    pub fn new(kind: ErrorKind, message: impl AsRef<str>) -> Self {
        let message = secrets::mask(message.as_ref()).into_owned();
        Self { kind, message, hint: None, source: None }
    }

    /// An error for input that breaks a rule.
    pub fn invalid(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn not_found(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn ambiguous(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Ambiguous, message)
    }

    pub(crate) fn stale(message: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Stale, message)
    }

    /// An error for a failed `action`, such as "read", on a file.
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let copy = cause.raw_os_error().map_or_else(
            || io::Error::new(cause.kind(), cause.to_string()),
            io::Error::from_raw_os_error,
        );
        Self::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()))
            .caused_by(copy)
    }

    pub(crate) fn caused_by(self, source: impl Into<Source>) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(source.into()))), ..self }
    }

    /// Adds the next step.
    #[must_use]
    pub fn with_hint(mut self, hint: impl AsRef<str>) -> Self {
        self.hint = Some(secrets::mask(hint.as_ref()).into_owned());
        self
    }

    /// Names the argument or the file that was at fault.
    #[must_use]
    pub fn about(self, subject: &str) -> Self {
        Self { message: format!("{}: {}", secrets::mask(subject), self.message), ..self }
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The next step, where there is one.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Whether the request was at fault, and not the machine or the store.
    pub fn is_bad_input(&self) -> bool {
        use ErrorKind::{Ambiguous, Invalid, NotFound, Secret};
        matches!(self.kind, Invalid | NotFound | Ambiguous | Secret)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_ref().map(|source| &*source.0 as _)
    }
}
