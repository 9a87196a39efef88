//! Erasing a memory, the only operation that destroys anything.

use serde::Serialize;

use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;

/// What came of forgetting.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// The memories that are gone.
    pub forgotten: Vec<MemoryId>,
    /// The backups and patches that still hold their text.
    pub backups: Vec<String>,
    /// Where their text may still be, in words.
    pub warnings: Vec<String>,
}

impl Engmem {
    /// Erases memories with their history, for good. Each leaves a tombstone without text, which
    /// also blanks any of its events that arrive later. Either all are forgotten or none.
    pub fn forget(&mut self, ids: &[impl AsRef<str>], now: Timestamp) -> Result<Forgotten> {
        let (forgotten, bereft) = self.operation(now).commit(|tx| {
            let (ids, before) = (tx.resolve_all(ids)?, tx.without_successor()?);
            for id in &ids {
                tx.revise(id, |_| Ok(vec![Change::Forgotten]))?;
            }
            tx.compact_text_index()?;
            let bereft = tx.without_successor()?.into_iter().filter(|id| !before.contains(id));
            Ok((ids, bereft.map(|id| tx.short_id(&id)).collect::<Result<Vec<_>>>()?))
        })?;
        self.checkout.cache().clear();
        self.drop_rewrites_of(&forgotten);
        let lingers = "another process is reading the store, so the text stays in its files until that one is done";
        let mut warnings = Vec::from_iter(
            (!self.store.existing()?.truncate_wal(true)?).then(|| lingers.to_owned()),
        );
        warnings.extend(bereft.iter().map(|id| {
            format!("{id} stays superseded, now with nothing in its place; `engmem supersede --undo {id}` brings it back, and `engmem archive {id}` leaves it retired")
        }));
        let unfinished = |error| {
            vec![format!("its files are still in the log: {error}; `engmem sync` tries again")]
        };
        warnings.extend(self.erase_from_log(&forgotten).unwrap_or_else(unfinished));
        let backups = self.copies_holding(&forgotten).unwrap_or_else(|error| {
            warnings.push(format!("backups may still hold the text: {error}"));
            Vec::new()
        });
        warnings.extend(
            backups
                .iter()
                .map(|file| format!("{file} still holds the text; delete it if that matters")),
        );
        Ok(Forgotten { forgotten, backups, warnings })
    }
}
