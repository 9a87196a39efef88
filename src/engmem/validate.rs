//! Someone vouching that a statement is still true.

use super::{Engmem, Memory};
use crate::domain::content::{check_field, tidy};
use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::time::Timestamp;

impl Engmem {
    /// Records that the user vouches for each memory's present statement, which resets its decay.
    /// Either all are validated or none.
    pub fn validate(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let note = note.map(tidy).filter(|note| !note.is_empty());
        check_field("the note", note.as_deref().unwrap_or_default())?;
        let author = self.author(now);
        let validated = self.store.existing()?.write(|writer| {
            let mut validated = Vec::new();
            for id in ids {
                let id = writer.resolve(id.as_ref())?;
                if !validated.contains(&id) {
                    author.revise(writer, &id, |record| {
                        Ok(vec![Change::Validated {
                            revision: record.revision.clone(),
                            note: note.clone(),
                        }])
                    })?;
                    validated.push(id);
                }
            }
            Ok(validated)
        })?;
        self.inspect(now, |inspector| validated.iter().map(|id| inspector.memory(id)).collect())
    }
}
