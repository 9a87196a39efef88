//! What the states of a memory's citations add up to.

use serde::Serialize;

use super::vocabulary::{CitationState, Corroboration};

/// What corroboration needs to know of one citation.
#[derive(Clone, Copy, Debug)]
pub struct Checked {
    pub state: CitationState,
    pub cites_lines: bool,
}

pub fn corroboration(citations: &[Checked], contradicted: bool, expired: bool) -> Corroboration {
    if contradicted {
        Corroboration::Contradicted
    } else if expired || citations.iter().any(|citation| citation.state.is_broken()) {
        Corroboration::Stale
    } else if citations.is_empty() || citations.iter().any(|citation| !citation.state.is_valid()) {
        Corroboration::Unverified
    } else if citations.iter().any(|citation| citation.cites_lines) {
        Corroboration::Supported
    } else {
        Corroboration::PathOnly
    }
}

/// Valid citations over all citations, and one half with none.
pub fn confidence(citations: &[Checked]) -> f64 {
    match citations.len() {
        0 => 0.5,
        all => {
            citations.iter().filter(|citation| citation.state.is_valid()).count() as f64
                / all as f64
        }
    }
}

/// What a confidence amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Band {
    /// `high`, `medium`, `low`, `very_low`, `unchecked` or `no_citations`.
    #[serde(rename = "band")]
    pub name: &'static str,
    /// What to do about it.
    pub advice: &'static str,
}

pub fn band(confidence: f64, citations: usize, is_only_unchecked: bool) -> Band {
    let (name, advice) = match confidence {
        _ if citations == 0 => ("no_citations", "add citations to improve confidence"),
        _ if is_only_unchecked => {
            ("unchecked", "check it in a checkout where its code can be read")
        }
        0.9.. => ("high", "trust it, and use it in decisions"),
        0.7.. => ("medium", "review its stale citations"),
        0.5.. => ("low", "update it, or mark it obsolete"),
        _ => ("very_low", "most of its cited code has changed, so check it"),
    };
    Band { name, advice }
}

#[cfg(test)]
mod tests {
    use super::*;
    use CitationState::*;

    #[test]
    fn the_first_status_that_applies_wins() {
        let lines = |state| Checked { state, cites_lines: true };
        let file = |state| Checked { state, cites_lines: false };
        for (citations, status, share) in [
            (vec![], Corroboration::Unverified, 0.5),
            (vec![lines(Intact), file(Moved)], Corroboration::Supported, 1.0),
            (vec![file(Intact)], Corroboration::PathOnly, 1.0),
            (vec![lines(Intact), lines(Unchecked)], Corroboration::Unverified, 0.5),
            (vec![lines(Unchecked), file(Missing)], Corroboration::Stale, 0.0),
        ] {
            assert_eq!(corroboration(&citations, false, false), status);
            assert_eq!(corroboration(&citations, false, true), Corroboration::Stale);
            assert_eq!(corroboration(&citations, true, true), Corroboration::Contradicted);
            assert_eq!(confidence(&citations), share);
        }
    }
}
