//! Exporting the whole store.

use serde::Serialize;
use serde_json::Value;

use super::Engmem;
use crate::domain::error::Result;
use crate::exchange::export;

/// What an export holds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// Rows: one for each memory, and one for each tombstone.
    pub rows: usize,
    /// Those that are private or drafts.
    pub unshared: usize,
}

impl Engmem {
    /// Hands `take` one row for each memory, oldest first, with its whole history.
    /// [`import`](Self::import) takes the rows back. With `shared_only`, what was never meant for
    /// the team is left out.
    pub fn export(
        &mut self,
        shared_only: bool,
        mut take: impl FnMut(Value) -> Result<()>,
    ) -> Result<Exported> {
        self.store.existing()?.read(|reader| {
            let mut exported = Exported::default();
            for id in reader.memories_with_events()? {
                let mut history = reader.history(&id)?;
                if shared_only {
                    history = history.only(|event| event.shared);
                }
                if history.events().next().is_some() {
                    take(export::row(&history))?;
                    exported.rows += 1;
                    exported.unshared +=
                        usize::from(!history.is_shared() && !history.is_forgotten());
                }
            }
            Ok(exported)
        })
    }
}
