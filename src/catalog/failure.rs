//! What PostgreSQL or TLS said, with the next step.

use std::error::Error as _;

use postgres::error::SqlState;

use crate::domain::error::{Error, ErrorKind};

const LACKS_TLS: &str = "server does not support TLS";

/// Neither the client nor a pooler gives these failures a code of their own. The first that fits counts.
const HINTS_BY_WORDS: [(&str, &str); 12] = [
    (LACKS_TLS, "turn TLS on at the server; sslmode=disable in the address does without"),
    (
        "not valid for name",
        "connect by a name that the certificate has; with sslrootcert=FILE, sslmode=verify-ca accepts any name",
    ),
    (
        "UnsupportedCertVersion",
        "engmem cannot use a server's certificate of X.509 version 1; issue it again with a subjectAltName",
    ),
    ("xpired", "renew the certificate, or correct this machine's clock"),
    (
        "invalid peer certificate",
        "engmem verifies the server, even with sslmode=require; sslrootcert=FILE in the address names its authority, or its own certificate",
    ),
    (
        "client certificate",
        "name your certificate and its key with sslcert=FILE and sslkey=FILE in the address",
    ),
    ("certificate authentication", "connect as the user that your certificate names"),
    (
        "received fatal alert",
        "the server broke TLS off; check that it trusts your sslcert, and that sslkey belongs to it",
    ),
    (
        "pg_hba.conf",
        "ask the server's administrator to admit this user from this machine, or check sslmode",
    ),
    (
        "unsupported authentication",
        "engmem logs in with a password or a certificate, and not with GSSAPI or SSPI",
    ),
    ("password", "check the user, and the password in the address, in PGPASSWORD or in ~/.pgpass"),
    ("error connecting", "check the catalog's address, and that its server is running"),
];

fn in_words(failure: &postgres::Error) -> String {
    // A server's detail can quote a whole row, so only its message is kept.
    match (failure.as_db_error(), failure.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{failure}: {source}"),
        (None, None) => failure.to_string(),
    }
}

pub fn lacks_tls(failure: &postgres::Error) -> bool {
    in_words(failure).contains(LACKS_TLS)
}

impl From<postgres::Error> for Error {
    fn from(failure: postgres::Error) -> Self {
        let cause = in_words(&failure);
        let hint = match failure.code() {
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                "ask the catalog's administrator for a reader's or a publisher's role"
            }
            Some(&SqlState::QUERY_CANCELED) => {
                "try again, or narrow the search to some repositories"
            }
            Some(&SqlState::LOCK_NOT_AVAILABLE) => "another publisher is at work; try again later",
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => {
                "connect to the primary server, not a standby"
            }
            Some(&SqlState::INVALID_CATALOG_NAME) => "check the database's name in the address",
            _ => {
                HINTS_BY_WORDS.iter().find(|(words, _)| cause.contains(words)).map_or(
                    "try the same address with psql, and see the server's log",
                    |(_, hint)| hint,
                )
            }
        };
        Self::new(ErrorKind::Database, cause).with_hint(hint)
    }
}
