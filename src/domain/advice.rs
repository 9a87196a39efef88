//! What a reader has said of a sentence. It stays on this machine, and changes no outlook.

use itertools::Itertools;

use super::id::digest;
use super::time::Timestamp;
use super::vocabulary::Reading;

#[derive(Clone, Debug)]
pub struct Advice {
    /// A memory's id, or a document's path.
    pub subject: String,
    /// As [`name_of_sentence`] gives it.
    pub sentence: String,
    pub verdict: Reading,
    /// The agent's name.
    pub reader: String,
    pub path: String,
    pub quote: String,
    pub correction: Option<String>,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// The digests of the signs and the changes that spoke against the sentence then.
    pub seen: Vec<String>,
    /// Whether a person has since called the sentence true.
    pub is_overruled: bool,
    pub at: Timestamp,
}

impl Advice {
    /// The verdict and its evidence, in a sentence that says whose they are.
    pub fn in_words(&self) -> String {
        let Self { reader, path, quote, .. } = self;
        let verdict = match self.verdict {
            Reading::False => "false",
            Reading::StillTrue => "still true",
            Reading::CannotTell => return format!("{reader}, an agent, could not tell"),
        };
        format!("{reader}, an agent, calls it {verdict}: {path} has `{:.200}`", on_one_line(quote))
    }
}

/// It outlives rewrapping, and tells nothing of the words.
pub fn name_of_sentence(words: &str) -> String {
    digest(&[&on_one_line(words)])[..8].to_owned()
}

pub fn on_one_line(text: &str) -> String {
    text.split_whitespace().join(" ")
}
