//! Connections to SQLite: their settings, and what can still be done where writing is forbidden.

use std::error::Error as _;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rusqlite::auto_extension::{RawAutoExtension, register_auto_extension};
use rusqlite::backup::Backup;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};

use super::BUSY_TIMEOUT;
use crate::cache::as_unchanging;
use crate::domain::error::{Error, ErrorKind, Result};

/// `path` with `suffix` added to its file name.
pub fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub(super) fn connect(path: Option<&Path>, flags: OpenFlags) -> Result<Connection> {
    connect_within(path, flags, BUSY_TIMEOUT)
}

fn connect_within(path: Option<&Path>, flags: OpenFlags, patience: Duration) -> Result<Connection> {
    VECTOR_EXTENSION.clone()?;
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = match path {
        Some(path) => Connection::open_with_flags(path, flags)?,
        None => Connection::open_in_memory_with_flags(flags)?,
    };
    connection.busy_timeout(patience)?;
    rusqlite::vtab::array::load_module(&connection)?;
    connection.set_prepared_statement_cache_capacity(128);
    // Otherwise SQLite plans a statement again for each new value that is bound to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch(
        "-- What engmem has acknowledged survives a power cut.
         PRAGMA synchronous = FULL;
         -- On macOS a plain sync leaves the data in the drive's own cache.
         PRAGMA fullfsync = ON;
         -- Forgotten text must not linger in free pages.
         PRAGMA secure_delete = ON;
         -- Without it, INSERT OR REPLACE would slip past the triggers that guard the events.
         PRAGMA recursive_triggers = ON;
         -- In KiB: room for the indexes that every search reads.
         PRAGMA cache_size = -12000;
         PRAGMA foreign_keys = ON;
         PRAGMA journal_size_limit = 8388608;",
    )?;
    Ok(connection)
}

#[expect(unsafe_code, reason = "sqlite-vec offers only its C entry point")]
static VECTOR_EXTENSION: LazyLock<Result<()>> = LazyLock::new(|| {
    let entry_point = sqlite_vec::sqlite3_vec_init as unsafe extern "C" fn();
    // SAFETY: the crate declares the entry point without arguments, but the C function has
    // SQLite's extension signature. It opens no database and leaves the extension list alone.
    unsafe {
        let entry_point =
            std::mem::transmute::<unsafe extern "C" fn(), RawAutoExtension>(entry_point);
        Ok(register_auto_extension(entry_point)?)
    }
});

pub(super) fn copy_in_memory(source: &Connection) -> Result<Connection> {
    let mut copy = connect(None, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    Backup::new(source, &mut copy)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)?;
    Ok(copy)
}

/// A connection to `path`, and why it can only read, if so.
pub(super) fn connect_as_allowed(
    path: &Path,
    flags: OpenFlags,
    patience: Duration,
) -> Result<(Connection, Option<Error>)> {
    let refusal = || {
        Error::new(ErrorKind::Io, format!("{} is read-only here", path.display())).with_hint(
            "check that you may write to the file and its folder, or name another with --db",
        )
    };
    // SQLite must write beside the file even to read it, unless it is told that the file does not
    // change. It then overlooks the write-ahead log, so there must be nothing in that.
    let is_whole =
        || path.is_file() && sibling(path, "-wal").metadata().map_or(true, |wal| wal.len() == 0);
    match connect_within(Some(path), flags, patience) {
        Ok(connection) => {
            let why = connection.is_readonly(MAIN_DB)?.then(refusal);
            Ok((connection, why))
        }
        Err(error) if is_denial(&error) && is_whole() => {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            Ok((connect(Some(&as_unchanging(path)), flags)?, Some(refusal())))
        }
        Err(error) => Err(error),
    }
}

/// Whether the system has forbidden a write.
pub fn is_denial(error: &Error) -> bool {
    let Some(source) = error.source() else { return false };
    let of_sqlite = source.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let of_system = source.downcast_ref().map(io::Error::kind);
    matches!(
        of_sqlite,
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied)
    ) || matches!(
        of_system,
        Some(io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)
    )
}
