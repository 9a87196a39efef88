//! Looking at a memory as it was.

use super::content::Content;
use super::event::Event;
use super::history::History;
use super::record::Record;
use super::time::Timestamp;
use super::vocabulary::Status;

/// Two times, of which neither need be given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewpoint {
    /// What held then.
    pub as_of: Option<Timestamp>,
    /// What this store knew then. The history must have been read with it.
    pub known_at: Option<Timestamp>,
}

impl Viewpoint {
    /// The moment at which a memory must have held.
    pub fn moment(self) -> Option<Timestamp> {
        self.as_of.or(self.known_at)
    }

    /// The memory with the words and status that it had. Its interval is the latest word on it,
    /// since one often learns only afterwards when something stopped being true, and so is a rejection.
    pub fn record(self, history: &History) -> Option<Record> {
        let latest = Record::of(history)?;
        let Some(as_of) = self.as_of else { return Some(latest) };
        // New words that came with an earlier start were meant for that time too.
        let is_backdated = |event: &&Event| {
            let fields = event.change().and_then(|change| Content::from_fields(change.fields()?));
            fields.is_some_and(|set| {
                !set.statement.is_empty() && set.valid_from.is_some_and(|start| start <= as_of)
            })
        };
        let rewritten =
            history.applied().iter().filter(|event| event.kind == "edited").filter(is_backdated);
        let cut = rewritten
            .chain(history.applied().first())
            .map(|event| event.at)
            .fold(as_of, Timestamp::max);
        let mut then = Record::of(&history.until(cut))?;
        if latest.content.status == Status::Rejected {
            then.content.status = Status::Rejected;
        }
        (then.content.valid_from, then.content.valid_until) =
            (latest.content.valid_from, latest.content.valid_until);
        Some(then)
    }
}
