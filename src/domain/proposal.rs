//! What an agent proposes to do about an active memory. Only a person can carry it out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::passage::sentences;
use super::vocabulary::Remedy;
use super::words;

/// A sentence is taken for the one that a correction means if they share this much of their words.
const LIKE_ENOUGH: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub action: Remedy,
    /// Of the statement that the agent read.
    pub revision: String,
    /// A digest of how the code stood to it then.
    pub code: String,
    /// For a correction. They do not overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<Replacement>,
    /// For a correction: more code to cite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cite: Vec<String>,
    /// The ids of the citations to drop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncite: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// New words for one passage of a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replacement {
    /// The passage. It stands once in the statement.
    pub old: String,
    /// What is to take its place.
    pub new: String,
}

/// The statement with these passages replaced.
pub fn corrected(statement: &str, passages: &[Replacement]) -> String {
    let mut placed: Vec<_> =
        passages.iter().filter_map(|it| Some((it.place(statement)?, it))).collect();
    placed.sort_by_key(|(place, _)| place.start);
    let (mut text, mut done) = (String::new(), 0);
    for (place, replacement) in placed {
        if let Some(between) = statement.get(done..place.start) {
            text.extend([between, &replacement.new]);
            done = place.end;
        }
    }
    text + &statement[done..]
}

impl Replacement {
    fn place(&self, statement: &str) -> Option<Range<usize>> {
        statement.find(&self.old).map(|start| start..start + self.old.len())
    }
}

/// Adds a correction to those that are `pending`, in place of any of the same passage. Without a
/// `quote`, it is of the sentence that is most like the new words.
pub fn add_correction(
    statement: &str,
    pending: &mut Vec<Replacement>,
    quote: Option<&str>,
    new: &str,
) -> Result<()> {
    // The agent may quote its own earlier correction.
    for earlier in pending.iter_mut() {
        if let Some([only]) = quote.map(|quote| places(&earlier.new, quote)).as_deref() {
            earlier.new.replace_range(only.clone(), new);
            return Ok(());
        }
    }
    let found = quote.map_or_else(|| likeliest(statement, new), |quote| places(statement, quote));
    let old = found.first().map(|place| &statement[place.clone()]);
    let (Some(old), [place]) = (old.filter(|old| statement.matches(old).count() == 1), &found[..])
    else {
        let why = match (quote, old) {
            (None, _) => "the note is long, so a correction changes one passage of it",
            (_, None) => "the note does not have those words",
            (_, Some(_)) => "the note has those words more than once",
        };
        return Err(Error::invalid(format!("passage: {why}")).with_hint(
            "quote in passage the words to replace, enough of them to stand only once",
        ));
    };
    let overlaps = |other: Range<usize>| other.start < place.end && place.start < other.end;
    pending.retain(|earlier| !earlier.place(statement).is_some_and(overlaps));
    pending.push(Replacement { old: old.to_owned(), new: new.to_owned() });
    Ok(())
}

/// Where the quote stands, however its lines are broken.
fn places(text: &str, quote: &str) -> Vec<Range<usize>> {
    let quoted: Vec<_> = quote.trim_matches('…').split_whitespace().collect();
    let Some((first, others)) = quoted.split_first() else { return Vec::new() };
    let place = |(start, _): (usize, &str)| {
        let rest = others.iter().try_fold(&text[start + first.len()..], |rest, word| {
            rest.strip_prefix(char::is_whitespace)?.trim_start().strip_prefix(word)
        })?;
        Some(start..text.len() - rest.len())
    };
    text.match_indices(first).filter_map(place).take(2).collect()
}

/// Nothing if no sentence is like it, or two are as like it.
fn likeliest(statement: &str, new: &str) -> Vec<Range<usize>> {
    let wanted = words::telling(new);
    let likeness = |place: &Range<usize>| {
        let held = words::telling(&statement[place.clone()]);
        (&held & &wanted).len() as f64 / (&held | &wanted).len().max(1) as f64
    };
    let scored: Vec<_> = sentences(statement).into_iter().map(|it| (likeness(&it), it)).collect();
    let best = scored.iter().map(|(likeness, _)| *likeness).fold(LIKE_ENOUGH, f64::max);
    scored.into_iter().filter(|(likeness, _)| *likeness == best).map(|(_, place)| place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: &str = "Pools\n\n- The pool holds 8 sockets. Idle ones\n  close after a minute.\n- A pool is per host.";

    fn after(steps: &[(Option<&str>, &str)]) -> Result<String> {
        let mut pending = Vec::new();
        steps
            .iter()
            .try_for_each(|(quote, new)| add_correction(NOTE, &mut pending, *quote, new))?;
        Ok(corrected(NOTE, &pending))
    }

    #[test]
    fn corrections_add_up_and_the_later_of_one_passage_stands() {
        let steps = [
            (Some("…ones close after a minute"), "ones stay open"),
            (None, "The pool holds 16 sockets."),
            (Some("holds 8"), "holds 32"),
            (Some("stay open"), "never close"),
        ];
        assert_eq!(
            after(&steps).unwrap(),
            "Pools\n\n- The pool holds 32 sockets. Idle ones never close.\n- A pool is per host."
        );
    }

    #[test]
    fn a_passage_must_be_known_for_sure() {
        for (quote, why) in
            [(None, "one passage"), (Some("pool"), "more than once"), (Some("…"), "does not have")]
        {
            assert!(
                after(&[(quote, "Billing is monthly.")]).unwrap_err().to_string().contains(why)
            );
        }
    }
}
