//! Locks between processes. Each is let go on drop, or by the system if its process dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use crate::domain::error::{Error, Result};

/// Waits for the lock on `path`. The file can be read, written and truncated.
pub fn hold_lock(path: &Path) -> Result<File> {
    open(path)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(|cause| cannot_lock(path, &cause))
}

/// None if another process holds the lock.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let attempt = |file: File| match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(cause)) => Err(cause),
    };
    open(path).and_then(attempt).map_err(|cause| cannot_lock(path, &cause))
}

/// Windows neither locks nor truncates a file that is open only to append.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn cannot_lock(path: &Path, cause: &io::Error) -> Error {
    Error::io("lock", path, cause).with_hint("check that you may write to its folder")
}
