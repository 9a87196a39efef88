//! The key of a question. It holds all that it takes to ask the question again, so listing writes nothing.

use std::fmt;
use std::str::FromStr;

use crate::domain::error::{Error, Result};
use crate::domain::id::digest;

/// So many digits name a memory or a document, and so many a commit.
const DIGITS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// As [`name_of_subject`] gives it.
    pub subject: String,
    pub sentence: String,
    /// A digest of the signs and the changes that were found.
    pub code: String,
    /// The commit from which changes were counted, shortened.
    pub since: Option<String>,
}

/// For a memory's id, or a document's path.
pub fn name_of_subject(subject: &str) -> String {
    digest(&[subject])[..DIGITS].to_owned()
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.subject, self.sentence, self.code)?;
        self.since.iter().try_for_each(|commit| write!(f, "-{commit:.DIGITS$}"))
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_digest =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_hexdigit());
        let parts: Vec<_> = text.trim().split('-').collect();
        match parts[..] {
            [subject, sentence, code, ref since @ ..]
                if since.len() < 2 && parts.iter().all(|part| is_digest(part)) =>
            {
                Ok(Self {
                    subject: subject.into(),
                    sentence: sentence.into(),
                    code: code.into(),
                    since: since.first().map(|commit| (*commit).into()),
                })
            }
            _ => Err(Error::invalid("that is not the key of an item")
                .with_hint("copy the key as recheck gave it")),
        }
    }
}
