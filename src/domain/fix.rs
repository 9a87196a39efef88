//! A fix: the new words for a mention that has gone out of date.

use serde::{Deserialize, Serialize};

use super::splice::Splice;
use super::vocabulary::Applicability;

/// Fixes that overlap wait for the next pass, and one fix can bring another to light.
pub const MAX_PASSES: usize = 20;

/// What would mend the words that a sign speaks against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// When it may be applied.
    pub applicability: Applicability,
    /// The words as they are. Empty if a list gains an item.
    pub old: String,
    /// What is to stand there. Empty if their entry goes.
    pub new: String,
    /// The edits to the statement or the file. Empty if the fix is only shown.
    pub edits: Vec<Splice>,
}

impl Fix {
    pub(crate) fn only_shown(self) -> Self {
        Self { applicability: Applicability::DisplayOnly, edits: Vec::new(), ..self }
    }
}

/// Those of some fixes that can be applied at once: the safest first, and none that overlaps another.
pub fn applicable<'f>(
    fixes: impl IntoIterator<Item = &'f Fix>,
    least: Applicability,
) -> Vec<&'f Fix> {
    let mut wanted: Vec<_> = fixes.into_iter().filter(|it| it.applicability <= least).collect();
    wanted.sort_by_key(|fix| fix.applicability);
    let mut chosen = Vec::<&Fix>::new();
    for fix in wanted {
        let mut taken = chosen.iter().flat_map(|other| &other.edits);
        if !taken.any(|other| fix.edits.iter().any(|edit| edit.overlaps(other))) {
            chosen.push(fix);
        }
    }
    chosen
}

pub fn edits_of(fixes: &[&Fix]) -> Vec<Splice> {
    fixes.iter().flat_map(|fix| fix.edits.clone()).collect()
}
