//! The one verdict: which memories are suspect, and which fail a check.

use serde::{Deserialize, Serialize};

use super::outlook::Sign;
use super::vocabulary::{Gate, Outlook};

/// A memory's outlook, and its staleness, which counts only where the outlook does not clear it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Trust {
    pub outlook: Outlook,
    /// Whether cited code has changed or gone, or a volatile claim has expired.
    pub is_stale: bool,
}

impl Trust {
    /// Whether a person should look at the memory before anyone relies on it.
    pub fn is_suspect(self) -> bool {
        self.outlook.is_adverse() || self.fails(None)
    }

    /// Whether the memory fails a check. An outdated one fails every check.
    pub fn fails(self, gate: Option<Gate>) -> bool {
        self.outlook == Outlook::Outdated
            || match gate {
                None => self.is_stale && self.outlook != Outlook::Unaffected,
                Some(Gate::Outdated) => false,
                Some(Gate::Doubtful) => self.outlook == Outlook::Doubtful,
                Some(Gate::Stale) => self.is_stale,
            }
    }
}

/// Whether a change in the code makes a memory suspect: there is a sign in the code, or cited code
/// has changed and that could not be judged.
pub fn is_affected(signs: &[Sign], outlook: Outlook, has_broken_citation: bool) -> bool {
    signs.iter().any(Sign::is_about_code) || has_broken_citation && outlook == Outlook::Unknown
}

impl Outlook {
    /// Whether it is outdated or doubtful, which only a sign makes it.
    pub fn is_adverse(self) -> bool {
        self <= Self::Doubtful
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outlook::*;

    #[test]
    fn staleness_counts_only_where_the_outlook_does_not_clear_it() {
        let gates = [None, Some(Gate::Outdated), Some(Gate::Doubtful), Some(Gate::Stale)];
        for (outlook, is_stale, is_suspect, fails) in [
            (Outdated, false, true, [true, true, true, true]),
            (Doubtful, true, true, [true, false, true, true]),
            (Doubtful, false, true, [false, false, true, false]),
            (Unknown, true, true, [true, false, false, true]),
            (Unknown, false, false, [false; 4]),
            (Unaffected, true, false, [false, false, false, true]),
            (Unaffected, false, false, [false; 4]),
        ] {
            let trust = Trust { outlook, is_stale };
            assert_eq!(trust.is_suspect(), is_suspect, "{trust:?}");
            assert_eq!(gates.map(|gate| trust.fails(gate)), fails, "{trust:?}");
        }
    }
}
