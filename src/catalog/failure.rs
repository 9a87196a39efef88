//! What PostgreSQL said, with the next step.

use std::error::Error as _;

use postgres::error::SqlState;

use crate::domain::error::{Error, ErrorKind};

impl From<postgres::Error> for Error {
    fn from(failure: postgres::Error) -> Self {
        // A server's detail can quote a whole row, so only its message is kept.
        let cause = match (failure.as_db_error(), failure.source()) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(source)) => format!("{failure}: {source}"),
            (None, None) => failure.to_string(),
        };
        let hint = match failure.code() {
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                "ask the catalog's administrator for a reader's or a publisher's role"
            }
            Some(&SqlState::INVALID_PASSWORD | &SqlState::INVALID_AUTHORIZATION_SPECIFICATION) => {
                "check the user and the password in the address, or in PGPASSWORD"
            }
            Some(&SqlState::QUERY_CANCELED) => {
                "try again, or narrow the search to some repositories"
            }
            Some(&SqlState::LOCK_NOT_AVAILABLE) => "another publisher is at work; try again later",
            _ if cause.contains("TLS") => {
                "the server needs TLS with a certificate for its name; sslrootcert=FILE in the address names a private authority"
            }
            _ => "check the catalog's address, and that its server is running",
        };
        Self::new(ErrorKind::Database, cause).with_hint(hint)
    }
}
