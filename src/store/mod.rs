//! The SQLite file: one door to open it, one to read and one to write.

mod answers;
mod apply;
mod connection;
mod copies;
mod events;
mod file_system;
mod held;
mod integrity;
mod intents;
mod landed_files;
mod links;
mod log_folders;
mod lookup;
mod open;
mod outlooks;
mod overlays;
mod overview;
mod places;
mod proposals;
mod query;
mod read_only;
mod retrievals;
mod review;
mod rows;
mod scores;
mod selection;
mod shortlist;
mod stages;
mod staging;
mod stats;
mod suggestions;
#[cfg(test)]
mod tests;
mod text;
mod vectors;
mod verdicts;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, Params, Row, Transaction, TransactionBehavior};

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::{EventId, MemoryId};
use crate::domain::stage::Stage;
use crate::domain::time::Timestamp;
pub use connection::{is_denial, sibling};
pub use copies::Copy;
pub use events::UnreadHistory;
pub use file_system::network_file_system;
pub use held::HeldVectors;
pub use integrity::TEXT_INDEX;
pub use landed_files::LandedFile;
pub use lookup::ImportedMemory;
use open::FileId;
pub use outlooks::Assessed;
pub use places::PinnedPlace;
pub use query::Table;
pub use review::Suspect;
pub use scores::{Run, Score};
pub use selection::Selection;
pub use stages::BY_TIE;
pub use stats::{Counts, TagCount};
pub use text::{WORTH_COMPACTING, matches_among};
pub use vectors::PassageMatch;
pub use verdicts::{Check, EarlierCheck};

/// How long a writer waits its turn.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// A memory's row number in this store, which the indexes point at.
pub type Key = i64;

pub struct Store {
    connection: Connection,
    /// None for the empty stand-in that answers reads before the first write.
    path: Option<PathBuf>,
    /// Of the file that was opened, to tell it from one that has taken its name.
    file: Option<FileId>,
    /// Set if its file has to stay as it is.
    why_read_only: Option<Error>,
    /// Whether this is a copy in memory, which can take in the log and loses it again.
    is_in_memory: bool,
    /// Whether only that copy has been upgraded.
    is_older: bool,
    /// The checkout whose proposed events count. With none, only what counts everywhere does.
    viewer: Option<String>,
    held: Option<HeldVectors>,
}

/// One consistent view of the store, as a checkout sees it.
pub struct Reader<'a>(&'a Connection, Option<&'a str>, Option<&'a HeldVectors>);

/// A transaction that holds the write lock.
pub struct Writer<'a>(Reader<'a>);

impl<'a> Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.0
    }
}

impl Store {
    pub fn is_on_disk(&self) -> bool {
        self.path.is_some()
    }

    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn view_from(&mut self, checkout: Option<String>) {
        self.viewer = checkout;
    }

    pub fn hold_vectors_in(&mut self, held: &HeldVectors) {
        self.held = Some(held.clone());
    }

    /// Why it can only be read.
    pub fn why_read_only(&self) -> Option<&Error> {
        self.why_read_only.as_ref()
    }

    /// The same, if that is why its file is still of an older version.
    pub fn why_not_upgraded(&self) -> Option<&Error> {
        self.why_read_only().filter(|_| self.is_older)
    }

    /// Whether its name now leads to another file, or to none.
    pub fn is_replaced(&self) -> bool {
        self.path.as_deref().is_some_and(|path| FileId::of(path) != self.file)
    }

    pub fn read<T>(&self, work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, |reader| work(&reader))
    }

    /// Runs `work` as one durable transaction. Slow steps, such as embedding, belong before it.
    pub fn write<T>(&mut self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        if let Some(why) = &self.why_read_only {
            return Err(why.clone());
        }
        // A deferred transaction that reads and then writes fails at once, whatever the timeout.
        let value =
            self.transact(TransactionBehavior::Immediate, |reader| work(&Writer(reader)))?;
        if self.is_replaced() {
            return Err(Error::new(ErrorKind::Database, "the store was replaced during the write")
                .with_hint("try again: the change went to the old file"));
        }
        Ok(value)
    }

    /// Writes what can be lost without harm: it fails at once if the lock is taken, and does not
    /// wait for the disk.
    pub fn write_if_free<T>(&self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        if let Some(why) = self.why_read_only.as_ref().filter(|_| !self.is_in_memory) {
            return Err(why.clone());
        }
        self.connection.busy_timeout(Duration::ZERO)?;
        self.connection.pragma_update(None, "synchronous", "NORMAL")?;
        let outcome = self.transact(TransactionBehavior::Immediate, |reader| work(&Writer(reader)));
        self.connection.pragma_update(None, "synchronous", "FULL")?;
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        outcome
    }

    /// Clears forgotten text from the text index and the WAL. False if a reader was in the way.
    pub fn scrub(&mut self) -> Result<bool> {
        self.write(|writer| writer.compact_text_index())?;
        self.truncate_wal(true)
    }

    /// Empties the WAL, which keeps old copies of pages. False if a reader was in the way.
    pub fn truncate_wal(&self, may_wait: bool) -> Result<bool> {
        self.connection.busy_timeout(Duration::from_secs(if may_wait { 5 } else { 0 }))?;
        let blocked = self
            .connection
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(!blocked?)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(Reader) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            let transaction = Transaction::new_unchecked(&self.connection, behavior)?;
            let reader = Reader(&transaction, self.viewer.as_deref(), self.held.as_ref());
            reader.put_overlays_in_view()?;
            let value = work(reader)?;
            transaction.commit()?;
            Ok(value)
        };
        attempt().map_err(|error| self.named_in(error))
    }

    fn named_in(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => naming_file(error, path),
            None => error,
        }
    }
}

impl Reader<'_> {
    fn viewer(&self) -> Option<&str> {
        self.1
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        map: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, map)?.collect::<rusqlite::Result<_>>()?)
    }

    fn tuples<T>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.rows(sql, params, |row| row.try_into())
    }

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.column(sql, params)?.pop())
    }

    fn count(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.value::<u32>(sql, params)?.unwrap_or(0) as usize)
    }
}

impl Writer<'_> {
    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.0.0.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }
}

/// Numbers for `rarray(?)`.
fn array(numbers: &[i64]) -> rusqlite::vtab::array::Array {
    numbers.iter().map(|&number| number.into()).collect::<Vec<_>>().into()
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let hint = match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => {
                "another process is holding the store; try again when it is done"
            }
            Some(ErrorCode::DiskFull) => "free some disk space and try again",
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                "check that you may write to the file and its folder, or name another with --db"
            }
            Some(ErrorCode::SystemIoFailure) => "check the disk's space and health, and try again",
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                return damaged(&cause.to_string()).caused_by(cause);
            }
            _ => "if the store was edited by hand, `engmem rebuild` derives its tables again",
        };
        Self::new(ErrorKind::Database, cause.to_string()).with_hint(hint).caused_by(cause)
    }
}

fn damaged(cause: &str) -> Error {
    Error::new(ErrorKind::Damaged, cause).with_hint("the file was left as it is; `engmem doctor` says what is wrong, and `engmem restore` puts back a backup")
}

fn naming_file(error: Error, path: &Path) -> Error {
    match error.kind() {
        ErrorKind::Database | ErrorKind::Damaged => error.about(&path.display().to_string()),
        _ => error,
    }
}

macro_rules! stored_as_text {
    ($($name:ty),+) => {$(
        impl ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                Ok(self.to_string().into())
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                Self::try_from(value.as_str()?.to_owned()).map_err(|fault| FromSqlError::Other(fault.into()))
            }
        }
    )+};
}

stored_as_text!(Timestamp, MemoryId, EventId);

impl ToSql for Stage {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.as_str().into())
    }
}

impl FromSql for Stage {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(|_| FromSqlError::InvalidType)
    }
}
