//! Finding the passage of a statement that an agent's correction is meant for.

use std::ops::Range;

use crate::domain::error::{Error, Result};
use crate::domain::proposal::Replacement;
use crate::domain::words;
use crate::prose::Document;

/// A sentence is taken for the one that a correction means if they share this much of their words.
const LIKE_ENOUGH: f64 = 0.3;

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
    let sentences = Document::parse(statement).sentences().into_iter();
    let scored: Vec<_> = sentences.map(|it| (likeness(&it.bytes), it.bytes)).collect();
    let best = scored.iter().map(|(likeness, _)| *likeness).fold(LIKE_ENOUGH, f64::max);
    scored.into_iter().filter(|(likeness, _)| *likeness == best).map(|(_, place)| place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::proposal::corrected;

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
