//! The one way to edit a text: new words for some of its bytes.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

/// New text for some bytes of a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Splice {
    /// The bytes that go, counted in UTF-8.
    pub bytes: Range<usize>,
    /// What takes their place.
    pub text: String,
}

impl Splice {
    pub(crate) fn insert(at: usize, text: String) -> Self {
        Self { bytes: at..at, text }
    }

    pub(crate) fn remove(bytes: Range<usize>) -> Self {
        Self { bytes, text: String::new() }
    }

    /// The one splice that makes `new` of `old`.
    #[doc(hidden)]
    pub fn between(old: &str, new: &str) -> Self {
        let size = |(a, _): (char, char)| a.len_utf8();
        let start: usize = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(size).sum();
        let end: usize = old[start..]
            .chars()
            .rev()
            .zip(new[start..].chars().rev())
            .take_while(|(a, b)| a == b)
            .map(size)
            .sum();
        Self { bytes: start..old.len() - end, text: new[start..new.len() - end].to_owned() }
    }

    pub(crate) fn new(bytes: Range<usize>, text: impl Into<String>) -> Self {
        Self { bytes, text: text.into() }
    }

    /// The splices that make `new` of `old`: one for each changed line, or run of added or removed lines.
    pub(crate) fn by_line(old: &str, new: &str) -> Vec<Self> {
        let [before, after] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let mut input = InternedInput::default();
        input.update_before(before.iter().copied());
        input.update_after(after.iter().copied());
        let start = |line: &str| line.as_ptr().addr() - old.as_ptr().addr();
        let mut splices = Vec::new();
        for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
            let removed = &before[hunk.before.start as usize..hunk.before.end as usize];
            let added = &after[hunk.after.start as usize..hunk.after.end as usize];
            if removed.len() == added.len() {
                let each = removed.iter().zip(added);
                splices.extend(each.map(|(old, new)| Self::between(old, new).after(start(old))));
            } else {
                let at = before.get(hunk.before.start as usize).map_or(old.len(), |it| start(it));
                splices.push(Self::new(at..at + removed.concat().len(), added.concat()));
            }
        }
        splices
    }

    /// The same in a text that has so many bytes before this one.
    pub(crate) fn after(self, offset: usize) -> Self {
        Self { bytes: self.bytes.start + offset..self.bytes.end + offset, ..self }
    }

    /// The same in the text that some other splices have made. None if one of them overlaps it.
    pub(crate) fn following(&self, others: &[Self]) -> Option<Self> {
        let earlier = || others.iter().filter(|it| it.bytes.end <= self.bytes.start);
        let added: usize = earlier().map(|it| it.text.len()).sum();
        let start = self.bytes.start + added - earlier().map(|it| it.bytes.len()).sum::<usize>();
        let is_clear = !others.iter().any(|other| other.overlaps(self));
        is_clear.then(|| Self::new(start..start + self.bytes.len(), &self.text))
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (&self.bytes, &other.bytes);
        own.start < other.end && other.start < own.end || own.start == other.start
    }

    /// The same edit in a text that shares these lines with `from`, as a note's file does with its
    /// memory. `spelled` gives words as that text writes them. None if it is not clear where.
    pub(crate) fn carried(
        &self,
        from: &str,
        to: &str,
        spelled: fn(&str) -> String,
    ) -> Option<Self> {
        let line_start = |at: usize| from[..at].rfind('\n').map_or(0, |end| end + 1);
        let start = line_start(self.bytes.start);
        let end = from[self.bytes.end..].find('\n').map_or(from.len(), |at| self.bytes.end + at);
        // A title has lost its marks on the way into a memory.
        let words = end - from[start..end].trim_start_matches(['#', ' ']).len();
        let above = line_start(start.saturating_sub(1).min(from[..start].trim_end().len()));
        [words.min(self.bytes.start), above].into_iter().find_map(|start| {
            let context = Some(&from[start..end]).filter(|it| !it.trim().is_empty())?;
            let places: Vec<_> = to.match_indices(&spelled(context)).map(|(at, _)| at).collect();
            let is_clear = places.len() == from.matches(context).count();
            let at = *places.get(from[..start].matches(context).count()).filter(|_| is_clear)?;
            let place = |end: usize| at + spelled(&from[start..end]).len();
            Some(Self::new(place(self.bytes.start)..place(self.bytes.end), spelled(&self.text)))
        })
    }
}

/// The text after these splices. Of two removals that overlap, the second takes what the first has left.
pub fn spliced(text: &str, splices: &[Splice]) -> String {
    let mut in_order: Vec<_> = splices.iter().collect();
    in_order.sort_by_key(|splice| (splice.bytes.start, splice.bytes.end));
    let (mut new, mut copied) = (String::new(), 0);
    for Splice { bytes, text: inserted } in in_order {
        new.extend([text.get(copied..bytes.start).unwrap_or_default(), inserted]);
        copied = copied.max(bytes.end);
    }
    new + text.get(copied..).unwrap_or_default()
}

/// Those that overlap no earlier one.
pub fn disjoint(splices: impl IntoIterator<Item = Splice>) -> Vec<Splice> {
    let mut kept = Vec::<Splice>::new();
    for splice in splices {
        if !kept.iter().any(|other| other.overlaps(&splice)) {
            kept.push(splice);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn carried(from: &str, new: &str, to: &str) -> Option<String> {
        let carry = |it: &Splice| it.carried(from, to, str::to_owned);
        let all: Option<Vec<_>> = Splice::by_line(from, new).iter().map(carry).collect();
        Some(spliced(to, &all?))
    }

    #[test]
    fn an_edit_is_carried_to_the_same_line_of_another_text_or_nowhere() {
        let file = "# Use a.rs\n\nOne.\n- a.rs\n\n# Two\n\nTwo.\n- a.rs\n";
        assert_eq!(
            carried("Two\n\nTwo.\n- a.rs", "Two\n\nTwo.\n- b.rs", file).unwrap(),
            "# Use a.rs\n\nOne.\n- a.rs\n\n# Two\n\nTwo.\n- b.rs\n"
        );
        let retitled = file.replace("Use a", "Use c");
        assert_eq!(carried(file, &retitled, "Use a.rs\n\nOne.").unwrap(), "Use c.rs\n\nOne.");
        assert_eq!(carried("- a.rs", "- b.rs", file), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_splices_between_two_texts_make_one_of_the_other(old in "(a|é|\r|\n){0,12}", new in "(a|é|\r|\n){0,12}") {
            let splices = Splice::by_line(&old, &new);
            prop_assert_eq!(&spliced(&old, &splices), &new);
            for splice in splices {
                splice.carried(&old, &new, str::to_owned);
            }
        }
    }
}
