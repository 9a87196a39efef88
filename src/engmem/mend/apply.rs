//! Carrying a mending out, and what came of it.

use serde::Serialize;

use super::mending::Mending;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::receipt::Receipt;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Applicability;
use crate::engmem::Engmem;

/// Which fixes to apply.
#[derive(Clone, Copy, Debug)]
pub struct Fixing {
    /// The least safe that are applied.
    pub least: Applicability,
    /// Work the edits out, and make none.
    pub dry_run: bool,
}

/// What came of fixing.
#[derive(Debug, Default, Serialize)]
pub struct Fixed {
    /// How many fixes were applied, or would be.
    pub count: usize,
    /// The files that were changed.
    pub files: Vec<String>,
    /// The memories that were.
    pub memories: Vec<MemoryId>,
    /// Why some file or memory was left as it is.
    pub left: Vec<Error>,
    /// The edits to the files, as a patch.
    pub diff: String,
    /// Those to the memories, in the same form.
    pub memories_diff: String,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// What takes it back.
    pub undo: Option<Receipt>,
}

impl Engmem {
    /// Edits the memories in one transaction, and then the files.
    pub(super) fn carry_out(
        &mut self,
        mut mending: Mending,
        dry_run: bool,
        now: Timestamp,
    ) -> Result<Fixed> {
        self.last_receipt = None;
        let branch = self.own_branch()?;
        let mut operation = self.operation(now);
        operation.inspect(|inspector| mending.carry_to_notes(inspector))?;
        let rewrites = mending.rewrites();
        let mut fixed = Fixed {
            count: mending.count,
            files: rewrites.iter().map(|it| it.forward.path.clone()).collect(),
            diff: rewrites.iter().map(|it| it.forward.diff.as_str()).collect(),
            dry_run,
            ..Fixed::default()
        };
        for (memory, text) in mending.statements() {
            fixed.memories.push(memory.id.clone());
            fixed.memories_diff += &memory.diff_to(text);
        }
        if dry_run {
            return Ok(Fixed { left: mending.left, ..fixed });
        }
        let edits = mending.prepare(&mut operation, branch.as_ref())?;
        if edits.is_empty() {
            drop(operation);
        } else {
            operation.commit(|tx| edits.iter().try_for_each(|edit| tx.edit(edit).map(drop)))?;
        }
        let (files, failures) = self.rewrite(rewrites);
        Ok(Fixed {
            files,
            left: [mending.left, failures].concat(),
            undo: self.last_receipt.take(),
            ..fixed
        })
    }
}
