//! Opening a store: its settings, its version and its migrations.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use refinery::Runner;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::connection::{connect, connect_as_allowed, copy_in_memory, sibling};
use super::{BUSY_TIMEOUT, Reader, Store, Writer, damaged, naming_file};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::lock::hold_lock;

refinery::embed_migrations!("migrations");

/// The number of the last migration, which also sets it as `user_version`.
pub const SCHEMA_VERSION: u32 = 3;

/// "engP", as the `application_id` of a personal store and of its backups.
const PERSONAL: i32 = 0x656e_6750;

/// How long a search waits for a lock on one of many stores.
const A_MOMENT: Duration = Duration::from_millis(300);

/// A file's device and inode. Windows does not let an open database be replaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FileId(u64, u64);

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Some(Self(file.dev(), file.ino()))
        }
        #[cfg(not(unix))]
        file.is_file().then_some(Self(0, 0))
    }
}

impl Store {
    /// Opens the store at `path`, creating or upgrading it if need be. One that is up to date is
    /// opened without a write, so that a reader never waits for a writer.
    /// Before an upgrade, it is copied into the folder `backups`. If that cannot be done, it can
    /// still be read.
    pub fn open(path: &Path, backups: &Result<PathBuf>) -> Result<Self> {
        Self::open_at_version(path, backups, SCHEMA_VERSION, migrations::runner)
    }

    /// Opens a store that the user is not working in. An older one is upgraded only in memory.
    pub fn open_as_found(path: &Path) -> Result<Self> {
        let attempt = || {
            let store = Self::at(path, OpenFlags::SQLITE_OPEN_READ_WRITE, A_MOMENT)?;
            match version(&store.connection, path, SCHEMA_VERSION)? {
                0 => Err(damaged("it is empty")),
                SCHEMA_VERSION => Ok(store),
                _ => store.upgraded_in_memory(
                    Error::invalid("it is only searched"),
                    migrations::runner(),
                ),
            }
        };
        attempt().map_err(|error| naming_file(error, path))
    }

    pub(super) fn at(path: &Path, flags: OpenFlags, patience: Duration) -> Result<Self> {
        let (connection, why_read_only) = connect_as_allowed(path, flags, patience)?;
        Ok(Self {
            connection,
            path: Some(path.to_owned()),
            file: FileId::of(path),
            why_read_only,
            is_in_memory: false,
            is_older: false,
            viewer: None,
            held: None,
        })
    }

    fn open_at_version(
        path: &Path,
        backups: &Result<PathBuf>,
        wanted: u32,
        migrations: impl Fn() -> Runner,
    ) -> Result<Self> {
        let lock_file = sibling(path, ".lock");
        // This note tells a store that has lost its content from a new one.
        let note = |text: &str| {
            fs::write(sibling(path, ".created"), text)
                .map_err(|cause| Error::io("write to", path.parent().unwrap_or(path), &cause))
        };
        let attempt = || {
            if !path.exists() {
                let _lock = hold_lock(&lock_file)?;
                if !path.exists() {
                    note("")?;
                }
            }
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
            let mut store = Self::at(path, flags, BUSY_TIMEOUT)?;
            let found = version(&store.connection, path, wanted)?;
            if found < wanted {
                let prepare = || {
                    store.why_read_only.clone().map_or(Ok(()), Err)?;
                    // refinery reads its history in one transaction and migrates in another.
                    let lock = hold_lock(&lock_file)?;
                    match version(&store.connection, path, wanted)? {
                        0 if sibling(path, ".created")
                            .metadata()
                            .is_ok_and(|note| note.len() > 0) =>
                        {
                            return Err(damaged("it has been emptied"));
                        }
                        old if (1..wanted).contains(&old) => store.copy_to(
                            &backups.clone()?.join(format!("before-upgrade-from-v{old}.db")),
                        )?,
                        _ => {}
                    }
                    Ok(lock)
                };
                let _lock = match prepare() {
                    Err(why) if found > 0 && why.kind() != ErrorKind::Damaged => {
                        return store.upgraded_in_memory(why, migrations());
                    }
                    lock => lock?,
                };
                switch_to_wal(&store.connection)?;
                migrate(&mut store.connection, migrations())?;
                note("This store has had tables.\n")?;
            } else if store.why_read_only.is_none()
                && store
                    .connection
                    .pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0))?
                    != "wal"
            {
                // A backup that was put in place by hand. One that is only being read may stay as it is.
                let _ = switch_to_wal(&store.connection);
            }
            Ok(store)
        };
        attempt().map_err(|error| naming_file(error, path))
    }

    fn upgraded_in_memory(self, why: Error, migrations: Runner) -> Result<Self> {
        let mut connection = copy_in_memory(&self.connection)?;
        migrate(&mut connection, migrations)?;
        let why = why
            .about("the store is of an older version, and can only be read")
            .with_hint("to change it, you must be able to write to it and to ENGMEM_DATA_DIR; a backup must be restored first");
        Ok(Self {
            connection,
            why_read_only: Some(why),
            is_in_memory: true,
            is_older: true,
            ..self
        })
    }

    pub fn is_personal(&self) -> Result<bool> {
        let id: i32 =
            self.connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
        Ok(id == PERSONAL)
    }

    pub fn mark_personal(&self) -> Result<()> {
        Ok(self.connection.pragma_update(None, "application_id", PERSONAL)?)
    }

    /// A store with nothing in it and no file.
    pub fn empty() -> Result<Self> {
        let mut connection = connect(None, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        migrate(&mut connection, migrations::runner())?;
        Ok(Self {
            connection,
            path: None,
            file: None,
            why_read_only: None,
            is_in_memory: true,
            is_older: false,
            viewer: None,
            held: None,
        })
    }

    /// Moves the store at `from` to `to`. False, with nothing done, if another process has it open.
    pub fn relocate(from: &Path, to: &Path, backups: &Result<PathBuf>) -> Result<bool> {
        let store = Self::open(from, backups)?;
        // Leaving WAL mode folds the WAL in, and succeeds only for the sole connection.
        let mode = store
            .connection
            .query_row("PRAGMA journal_mode = DELETE", [], |row| row.get::<_, String>(0));
        drop(store);
        if !mode.is_ok_and(|mode| mode == "delete") {
            return Ok(false);
        }
        let moved = fs::rename(from, to).is_ok();
        if moved {
            let _ = fs::rename(sibling(from, ".created"), sibling(to, ".created"));
        }
        Self::open(if moved { to } else { from }, backups)?;
        Ok(moved)
    }
}

/// The schema's version: 0 for a new file. Refuses a newer store, and another program's database.
pub(super) fn version(connection: &Connection, path: &Path, known: u32) -> Result<u32> {
    let (tables, ours, declared): (u32, u32, u32) = connection.query_row(
        "SELECT count(*) FILTER (WHERE name != 'refinery_schema_history'),
                count(*) FILTER (WHERE name IN ('refinery_schema_history', 'events', 'memories')),
                (SELECT user_version FROM pragma_user_version)
         FROM sqlite_schema WHERE type = 'table'",
        [],
        |row| row.try_into(),
    )?;
    let mut version = declared;
    if ours == 3 {
        // A dump and restore loses `user_version`, but not this table.
        let sql = "SELECT coalesce(max(version), 0) FROM refinery_schema_history";
        version = version.max(connection.query_row(sql, [], |row| row.get(0))?);
    }
    if version > known && ours > 0 {
        let path = path.display();
        let message = format!("{path} has schema version {version}, and this engmem knows {known}");
        return Err(Error::new(ErrorKind::NewerStore, message).with_hint("upgrade engmem"));
    }
    match (tables, ours) {
        (0, _) => Ok(0),
        (_, 3) => Ok(version),
        _ => Err(Error::invalid(format!("{} is not an engmem store", path.display()))
            .with_hint("name another file with --db")),
    }
}

fn switch_to_wal(connection: &Connection) -> Result<()> {
    // This pragma can report "busy" without consulting the busy timeout.
    const PAUSE: Duration = Duration::from_millis(10);
    let mut waited = Duration::ZERO;
    loop {
        match connection.query_row("PRAGMA journal_mode = WAL", [], |row| row.get::<_, String>(0)) {
            Ok(mode) if mode == "wal" => return Ok(()),
            Ok(_) => {
                return Err(Error::new(
                    ErrorKind::Database,
                    "its file system cannot hold a write-ahead log",
                )
                .with_hint("keep the store on a local disk, with --db or ENGMEM_DB"));
            }
            Err(cause)
                if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && waited < BUSY_TIMEOUT =>
            {
                std::thread::sleep(PAUSE);
                waited += PAUSE;
            }
            Err(cause) => return Err(cause.into()),
        }
    }
}

fn migrate(connection: &mut Connection, migrations: Runner) -> Result<()> {
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    // Ungrouped, a migration and its history row commit apart, and a kill can fall between them.
    migrations.set_grouped(true).run(connection).map_err(|cause| {
        Error::new(ErrorKind::Database, format!("cannot migrate: {cause}"))
            .with_hint("the store was left as it was; check the disk's space and permissions")
            .caused_by(cause)
    })?;
    let transaction = connection.transaction()?;
    Writer(Reader(&transaction, None, None)).apply_newly_known()?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_version_is_the_last_migration() {
        let store = Store::empty().unwrap();
        let declared: u32 =
            store.connection.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
        assert_eq!(declared, SCHEMA_VERSION);
        assert_eq!(migrations::runner().get_migrations().len() as u32, SCHEMA_VERSION);
    }

    #[test]
    fn an_upgrade_is_backed_up_first_and_one_that_fails_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (path, backups) = (folder.path().join("memory.db"), Ok(folder.path().join("backups")));
        let next = SCHEMA_VERSION + 1;
        let upgrade = |sql: &str, backups: &Result<PathBuf>| {
            let mut all = migrations::runner().get_migrations().clone();
            all.push(
                refinery::Migration::unapplied(
                    &format!("V{next}__next"),
                    &format!("CREATE TABLE next (a); {sql}"),
                )
                .unwrap(),
            );
            Store::open_at_version(&path, backups, next, || Runner::new(&all))
        };
        Store::open(&path, &backups).unwrap();
        assert!(upgrade("NOT SQL", &backups).is_err());
        let mut read_only = upgrade("", &Err(Error::invalid("nowhere to keep a backup"))).unwrap();
        assert_eq!(
            read_only.read(|reader| reader.count("SELECT count(*) FROM next", [])).unwrap(),
            0
        );
        assert!(read_only.write(|_| Ok(())).unwrap_err().to_string().contains("nowhere to keep"));
        Store::open(&path, &backups).unwrap();
        upgrade("", &backups).unwrap();
        assert_eq!(Store::open(&path, &backups).err().unwrap().kind(), ErrorKind::NewerStore);
        Store::open(
            &folder.path().join(format!("backups/before-upgrade-from-v{SCHEMA_VERSION}.db")),
            &backups,
        )
        .unwrap();
        assert_eq!(
            fs::read_dir(folder.path().join("backups"))
                .unwrap()
                .flatten()
                .filter(|file| file.path().extension().unwrap() == "db")
                .count(),
            1
        );
    }

    #[test]
    fn a_commit_asks_the_drive_to_empty_its_cache() {
        let store = Store::empty().unwrap();
        assert!(
            store
                .connection
                .pragma_query_value(None, "fullfsync", |row| row.get::<_, bool>(0))
                .unwrap()
        );
    }

    #[test]
    fn sqlite_has_the_fix_for_the_wal_reset_bug() {
        assert!(rusqlite::version_number() >= 3_051_003);
    }
}
