//! What is kept only for speed, in a SQLite file beside the store.
//!
//! Nothing here fails or waits for a writer: what cannot be read is worked out again, and what
//! cannot be written is dropped. The file is never synced, so each value has a checksum.

use std::hash::{BuildHasher, Hash};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, fs};

use foldhash::fast::FixedState;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// Past this size, what was written longest ago goes.
const MAX_BYTES: i64 = 256 << 20;

/// Past this size, what is new is written before the request ends.
const MAX_UNSAVED_BYTES: usize = 8 << 20;

/// The last process to close the file locks it for a moment.
const CLOSING_TIME: Duration = Duration::from_millis(100);

const BUILD: &str = env!("ENGMEM_BUILD");

pub type Map<K, V> = std::collections::HashMap<K, V, FixedState>;

/// Names a value. No other build of engmem has the same keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(i64);

impl Key {
    /// For a subject that holds untrusted text, which could be crafted to collide under a cheap hash.
    pub fn of(subject: &impl Serialize) -> Option<Self> {
        let digest = Sha256::digest(serde_json::to_vec(&(BUILD, subject)).ok()?);
        digest.first_chunk().map(|bytes| Self(i64::from_le_bytes(*bytes)))
    }

    /// For a subject that is made of digests and of this machine's own names.
    pub fn quick(subject: impl Hash) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one((BUILD, subject)) as i64)
    }
}

/// `Cache::default()` has no file, and keeps values only until it is saved.
#[derive(Default)]
pub struct Cache {
    store: Option<PathBuf>,
    only_reads: bool,
    /// Whether it is written where there is no store yet.
    stands_alone: AtomicBool,
    state: Mutex<State>,
    /// What [`Self::last_clearing`] said before the work in hand began.
    clearing: Mutex<Vec<u8>>,
}

#[derive(Default)]
struct State {
    /// None until it is needed, and `Some(None)` if there is no file to read.
    reader: Option<Option<Connection>>,
    unsaved: Map<Key, Vec<u8>>,
    unsaved_bytes: usize,
}

impl Cache {
    pub fn beside(store: &Path) -> Self {
        let cache = Self { store: Some(store.to_owned()), ..Self::default() };
        *cache.clearing() = cache.last_clearing();
        cache
    }

    /// One that reads the same file, and keeps what is new only in memory.
    pub fn reading_only(&self) -> Self {
        Self { store: self.store.clone(), only_reads: true, ..Self::default() }
    }

    /// Has it written even if there is no store, provided that would be in this folder.
    pub fn stand_alone_in(&self, folder: &Path) {
        let is_inside = self.store.as_ref().is_some_and(|store| store.starts_with(folder));
        self.stands_alone.store(is_inside, Ordering::Relaxed);
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.bytes(key)?).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        if let Ok(bytes) = postcard::to_allocvec(value) {
            self.put_bytes(key, bytes);
        }
    }

    /// What `make` gives, or gave for the same stamp. Without a stamp nothing is kept.
    pub fn while_stamped<T: Serialize + DeserializeOwned>(
        &self,
        key: Key,
        stamp: Option<Key>,
        make: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let Some(stamp) = stamp else { return make() };
        let kept = self.get(key).filter(|(then, _): &(Key, T)| *then == stamp);
        kept.map(|(_, value)| value).or_else(|| make().inspect(|new| self.put(key, &(stamp, new))))
    }

    pub fn bytes(&self, key: Key) -> Option<Vec<u8>> {
        let mut state = self.state();
        if let Some(bytes) = state.unsaved.get(&key) {
            return Some(bytes.clone());
        }
        let reader = state.reader.get_or_insert_with(|| open_to_read(&self.file("")?));
        let reader = reader.as_ref()?;
        if reader.is_autocommit() {
            // One transaction spares a lock for each value.
            reader.execute_batch("BEGIN").ok()?;
        }
        let mut select =
            reader.prepare_cached("SELECT checksum, value FROM kept WHERE key = ?").ok()?;
        let row = select.query_row([key.0], |row| <(i64, Vec<u8>)>::try_from(row)).optional();
        let (stored, bytes) = row.ok()??;
        (stored == checksum(key, &bytes)).then_some(bytes)
    }

    pub fn put_bytes(&self, key: Key, bytes: Vec<u8>) {
        let mut state = self.state();
        state.unsaved_bytes += bytes.len();
        state.unsaved.insert(key, bytes);
        if state.unsaved_bytes > MAX_UNSAVED_BYTES {
            self.write(std::mem::take(&mut state), MAX_BYTES);
        }
    }

    /// Ends the read transaction. While one is open, what others write piles up in the file's WAL.
    pub fn pause(&self) {
        self.state()
            .reader
            .take_if(|it| it.as_ref().is_none_or(|it| it.execute_batch("END").is_err()));
    }

    /// Writes what is new, and closes the file.
    pub fn save(&self) {
        self.write(std::mem::take(&mut self.state()), MAX_BYTES);
        *self.clearing() = self.last_clearing();
    }

    /// Values quote memories and their code, so this is part of forgetting one. Other processes may
    /// have read that memory already, and a token in a file tells them to drop what they made of it.
    pub fn clear(&self) {
        *self.state() = State::default();
        self.file("-cleared").and_then(|file| {
            let _ = fs::remove_file(&file);
            fs::File::create_new(file).ok()?.write_all(Uuid::new_v4().as_bytes()).ok()
        });
        self.remove_files();
    }

    fn last_clearing(&self) -> Vec<u8> {
        let file = self.file("-cleared").filter(|file| file.is_file());
        file.and_then(|file| fs::read(file).ok()).unwrap_or_default()
    }

    fn clearing(&self) -> MutexGuard<'_, Vec<u8>> {
        self.clearing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, State { reader, unsaved, .. }: State, max_bytes: i64) {
        drop(reader);
        let was_cleared = || *self.clearing() != self.last_clearing();
        let is_due = !self.only_reads && !unsaved.is_empty() && !was_cleared();
        let Some((store, file)) = self.store.as_ref().filter(|_| is_due).zip(self.file("")) else {
            return;
        };
        let permissions = store.metadata().map(|store| store.permissions());
        if permissions.is_err() && !self.stands_alone.load(Ordering::Relaxed) {
            return;
        }
        let write = || {
            let _ = store.parent().map(fs::create_dir);
            let connection = open(&file, OpenFlags::SQLITE_OPEN_CREATE)?;
            let _ = permissions.as_ref().map(|it| fs::set_permissions(&file, it.clone()));
            insert(connection, &unsaved, max_bytes)
        };
        let code = write().err().and_then(|error| error.sqlite_error_code());
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            self.remove_files();
            let _ = write();
        }
        if was_cleared() {
            self.remove_files();
        }
    }

    fn remove_files(&self) {
        for file in ["", "-wal", "-shm"].into_iter().filter_map(|suffix| self.file(suffix)) {
            let _ = fs::remove_file(file);
        }
    }

    fn file(&self, suffix: &str) -> Option<PathBuf> {
        self.store.as_ref().map(|store| store.with_added_extension(format!("cache{suffix}")))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cache").field(&self.file("")).finish()
    }
}

fn open(file: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(CLOSING_TIME)?;
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    Ok(connection)
}

/// Where nothing may be written beside the file, it is read as it is. The checksums catch a change meanwhile.
fn open_to_read(file: &Path) -> Option<Connection> {
    let as_it_is = || open(&as_unchanging(file), OpenFlags::SQLITE_OPEN_URI).ok();
    match open(file, OpenFlags::empty()) {
        Ok(connection) => Some(connection),
        Err(_) => file.is_file().then(as_it_is)?,
    }
}

/// The name under which SQLite opens a file without locks, and without its write-ahead log.
pub fn as_unchanging(file: &Path) -> PathBuf {
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    format!("file:{path}?immutable=1").into()
}

fn insert(
    mut connection: Connection,
    values: &Map<Key, Vec<u8>>,
    max_bytes: i64,
) -> rusqlite::Result<()> {
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;
         CREATE TABLE IF NOT EXISTS kept (key INTEGER NOT NULL UNIQUE, checksum INTEGER NOT NULL, value BLOB NOT NULL)",
    )?;
    connection.busy_timeout(Duration::ZERO)?;
    let transaction = connection.transaction()?;
    for (key, bytes) in values {
        let mut insert = transaction.prepare_cached("REPLACE INTO kept VALUES (?, ?, ?)")?;
        insert.execute((key.0, checksum(*key, bytes), bytes))?;
    }
    let size = "SELECT (page_count - freelist_count) * page_size
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let evict = "DELETE FROM kept WHERE rowid IN
                 (SELECT rowid FROM kept ORDER BY rowid LIMIT (SELECT count(*) / 4 + 1 FROM kept))";
    while transaction.query_one(size, [], |row| row.get::<_, i64>(0))? > max_bytes
        && transaction.execute(evict, [])? > 0
    {}
    transaction.commit()
}

fn checksum(key: Key, bytes: &[u8]) -> i64 {
    Key::quick((key, bytes)).0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::RealPath;

    fn beside_a_store() -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let store = folder.path().real().unwrap().join("memory.db");
        fs::write(&store, "").unwrap();
        (folder, Cache::beside(&store))
    }

    #[test]
    fn the_oldest_values_go_when_it_is_full() {
        let (_folder, cache) = beside_a_store();
        for number in 0..100 {
            cache.put_bytes(Key::quick(number), vec![number; 50_000]);
            cache.write(std::mem::take(&mut cache.state()), 1 << 20);
        }
        assert!(cache.file("").unwrap().metadata().unwrap().len() < 1_200_000);
        assert_eq!(cache.bytes(Key::quick(0_u8)), None);
        assert_eq!(cache.bytes(Key::quick(99_u8)), Some(vec![99; 50_000]));
    }

    #[test]
    fn a_damaged_value_is_not_used_and_a_damaged_file_is_replaced() {
        let ((_folder, cache), key) = (beside_a_store(), Key::quick("key"));
        let file = cache.file("").unwrap();
        cache.put(key, &"intact");
        cache.save();
        let mut bytes = fs::read(&file).unwrap();
        let at = memchr::memmem::find(&bytes, b"intact").unwrap();
        bytes[at] = b'X';
        fs::write(&file, bytes).unwrap();
        assert_eq!(cache.get::<String>(key), None);
        cache.save();

        fs::write(&file, "no database at all, and long enough to have a header".repeat(9)).unwrap();
        cache.put(key, &"again");
        cache.save();
        assert_eq!(cache.get::<String>(key).as_deref(), Some("again"));
    }

    #[test]
    fn what_was_worked_out_before_another_process_cleared_it_is_dropped() {
        let ((_folder, cache), key) = (beside_a_store(), Key::quick("key"));
        cache.put(key, &"forgotten");
        Cache::beside(cache.store.as_ref().unwrap()).clear();
        cache.save();
        assert!(!cache.file("").unwrap().exists());
        cache.put(key, &"later");
        cache.save();
        assert_eq!(cache.get::<String>(key).as_deref(), Some("later"));
    }

    #[test]
    fn a_writer_keeps_nobody_from_reading_and_only_loses_others_their_news() {
        let ((_folder, cache), [old, new]) = (beside_a_store(), ["old", "new"].map(Key::quick));
        cache.put(old, &1);
        cache.save();
        let writer = Connection::open(cache.file("").unwrap()).unwrap();
        writer.execute_batch("BEGIN EXCLUSIVE; DELETE FROM kept").unwrap();
        cache.put(new, &2);
        cache.save();
        assert_eq!([old, new].map(|key| cache.get::<i32>(key)), [Some(1), None]);
    }
}
