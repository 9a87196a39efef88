//! Reading a store that cannot be written, as in a sandbox that protects `.git`.
//!
//! Its file is read as it is. When the log has news for it, a copy in memory takes them in.

use std::path::Path;

use super::Store;
use super::connection::copy_in_memory;
use crate::domain::error::{Error, Result};

impl Store {
    /// An empty store in memory, in place of the one that could not be made at `path`.
    pub fn in_place_of(path: &Path, why: Error) -> Result<Self> {
        Ok(Self { path: Some(path.to_owned()), why_read_only: Some(why), ..Self::empty()? })
    }

    /// Whether it will not see what others write to its file from now on.
    pub fn is_frozen(&self) -> bool {
        self.why_read_only.is_some() && self.file.is_some()
    }

    /// From now on it works on a copy, which takes in the log and refuses any other change.
    pub fn go_on_in_memory(&mut self) -> Result<()> {
        if !self.is_in_memory {
            self.connection = copy_in_memory(&self.connection)?;
            self.is_in_memory = true;
            self.why_read_only.get_or_insert_with(|| Error::invalid("this is a copy of the store"));
        }
        Ok(())
    }
}
