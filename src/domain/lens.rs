//! Looking at a memory as it was.

use super::history::History;
use super::record::Record;
use super::time::Timestamp;

/// Two times, of which neither need be given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lens {
    /// What held then.
    pub as_of: Option<Timestamp>,
    /// What this store knew then. The history must have been read with it.
    pub known_at: Option<Timestamp>,
}

impl Lens {
    /// The moment at which a memory must have held.
    pub fn moment(self) -> Option<Timestamp> {
        self.as_of.or(self.known_at)
    }

    /// The memory with the words and status that it had. Its interval is the latest word on it,
    /// since one often learns only afterwards when something stopped being true.
    pub fn record(self, history: &History) -> Option<Record> {
        let latest = Record::of(history)?;
        let Some(as_of) = self.as_of else { return Some(latest) };
        let first_written = history.applied().first()?.at;
        let mut then =
            Record::of(&history.clone().only(|event| event.at <= as_of.max(first_written)))?;
        (then.content.valid_from, then.content.valid_until) =
            (latest.content.valid_from, latest.content.valid_until);
        Some(then)
    }
}
