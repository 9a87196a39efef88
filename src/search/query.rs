//! A query, which is plain text and never syntax, as terms for the text index.

use crate::domain::error::{Error, Result};
use crate::domain::words;
use crate::domain::words::Word;

const MAX_QUERY_BYTES: usize = 64 * 1024;

/// Each term costs a pass over part of the index, and a pasted stack trace has thousands.
const MAX_TERMS: usize = 64;

/// English words that say nothing of the subject. They count only in a query that has no others.
const FILLER: &str = "a about after all also am an and any are as at be because been before being but by \
    can could did do does doing for from had has have having he her hers him his how i if in into is it \
    its me my of on or our s she should so some such t than that the their them then there these they \
    this those to us was we were what when where which while who whom whose why will with would you your";

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub text: String,
    pub terms: Vec<Term>,
    /// Runs such as `auth/refresh.ts`, whose terms count for more when they stand together.
    pub compounds: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// In lower case.
    pub text: String,
    /// Whether it looks like a name from code, and so is unlikely to match by chance.
    pub is_identifier: bool,
    /// Whether it is only a part of such a name.
    pub is_part: bool,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Error::invalid("the query is empty")
                .with_hint("say what you are looking for, or use `engmem list`"));
        }
        if text.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid(format!(
                "the query is too long: the limit is {} KiB",
                MAX_QUERY_BYTES / 1024
            ))
            .with_hint("keep the part that says what you are looking for"));
        }
        let mut terms: Vec<Term> = Vec::new();
        for term in words::words(text).flat_map(terms_of) {
            if terms.len() < MAX_TERMS * 2 && !terms.iter().any(|known| known.text == term.text) {
                terms.push(term);
            }
        }
        let says_something = |term: &Term| !FILLER.split(' ').any(|filler| filler == term.text);
        if terms.iter().any(says_something) {
            terms.retain(says_something);
        }
        terms.truncate(MAX_TERMS);
        let is_compound = |run: &&str| {
            !run.contains(['\'', '’'])
                && words::words(run).filter(|word| matches!(word, Word::Spaced(_))).count() > 1
        };
        let compounds = text
            .split_whitespace()
            .filter(is_compound)
            .take(MAX_TERMS / 4)
            .map(words::indexed)
            .collect();
        Ok(Self { text: text.to_owned(), terms, compounds })
    }
}

fn terms_of(word: Word<'_>) -> Vec<Term> {
    let term = |text: &str, is_identifier| Term {
        text: text.to_lowercase(),
        is_identifier,
        is_part: false,
    };
    match word {
        Word::Spaced(word) => {
            let parts = words::parts(word);
            let has_digit = word.len() > 2 && word.contains(|c: char| c.is_ascii_digit());
            let whole = term(
                &words::spelled_out(word),
                has_digit || !parts.is_empty() || word.ends_with(['+', '#']),
            );
            std::iter::once(whole)
                .chain(parts.into_iter().map(|part| Term { is_part: true, ..term(part, false) }))
                .collect()
        }
        Word::Unspaced(run) => {
            let size = run.chars().count().min(2);
            words::grams(run, size).into_iter().map(|gram| term(gram, false)).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        Query::parse(text).unwrap().terms.into_iter().map(|term| term.text).collect()
    }

    #[test]
    fn filler_counts_only_when_it_is_all_there_is() {
        assert_eq!(terms("Why does the retry retry?"), ["retry"]);
        assert_eq!(terms("OR and"), ["or", "and"]);
    }

    #[test]
    fn code_and_chinese_are_split_as_the_index_splits_them() {
        assert_eq!(
            terms("parseHttp C++ 数据库"),
            ["parsehttp", "parse", "http", "cplusplus", "数据", "据库"]
        );
        assert_eq!(
            Query::parse("see auth/refresh.ts, don't").unwrap().compounds,
            ["auth refresh ts"]
        );
    }
}
