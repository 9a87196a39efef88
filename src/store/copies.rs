//! Copies of a store, made and put back while others use it.
//!
//! SQLite does the copying. Opening the file in any other way would drop this process's locks on it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use serde_json::json;

use super::open::{SCHEMA_VERSION, version};
use super::{BUSY_TIMEOUT, Reader, Store, Writer, damaged, naming_file};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::{EventId, MemoryId};

/// A copy of a store, open for reading.
pub struct Copy(Store);

impl Copy {
    pub fn open(path: &Path) -> Result<Self> {
        let attempt = || {
            let store = Store::at(path, OpenFlags::SQLITE_OPEN_READ_ONLY, BUSY_TIMEOUT)?;
            match version(&store.connection, path, SCHEMA_VERSION)? {
                0 => Err(damaged("it is empty")),
                _ => Ok(Self(store)),
            }
        };
        attempt().map_err(|error| naming_file(error, path))
    }

    pub fn is_personal(&self) -> Result<bool> {
        self.0.is_personal()
    }

    /// Reads all of it.
    pub fn verify(&self) -> Result<()> {
        self.0.read(|reader| match reader.value::<String>("PRAGMA quick_check(1)", [])? {
            Some(fault) if fault != "ok" => Err(damaged(&fault)),
            _ => Ok(()),
        })
    }

    /// How many memories and events it has.
    pub fn size(&self) -> Result<(usize, usize)> {
        self.0.read(|reader| {
            Ok((reader.count_memories()?, reader.count("SELECT count(*) FROM events", [])?))
        })
    }

    pub fn memories(&self) -> Result<HashSet<MemoryId>> {
        self.0.read(|reader| reader.column("SELECT id FROM memories", [])).map(HashSet::from_iter)
    }

    /// Its memories, and those that it has forgotten or holds back.
    pub fn memories_with_events(&self) -> Result<HashSet<MemoryId>> {
        self.0.read(|reader| reader.memories_with_events()).map(HashSet::from_iter)
    }

    pub fn forgotten(&self) -> Result<HashSet<MemoryId>> {
        let sql = "SELECT memory_id FROM memory_events WHERE kind = 'forgotten'";
        self.0.read(|reader| reader.column(sql, [])).map(HashSet::from_iter)
    }

    /// The memory and kind of each event that counts here and that `other` lacks.
    pub fn events_beyond(&self, other: &Self) -> Result<Vec<(MemoryId, String)>> {
        let known = other.0.read(|reader| reader.column("SELECT id FROM events", []))?;
        let known = HashSet::<EventId>::from_iter(known);
        let sql = "SELECT id, memory_id, kind FROM memory_events ORDER BY memory_id, at";
        let events: Vec<(EventId, MemoryId, String)> =
            self.0.read(|reader| reader.tuples(sql, []))?;
        let beyond = events.into_iter().filter(|(id, ..)| !known.contains(id));
        Ok(beyond.map(|(_, memory, kind)| (memory, kind)).collect())
    }

    /// Whether it has the text of any of these events. An imported memory has the same id in other
    /// repositories, but no event does.
    pub fn holds_text_of(&self, events: &[EventId]) -> Result<bool> {
        let sql = "SELECT count(payload) FROM events WHERE id IN (SELECT value FROM json_each(?))";
        Ok(self.0.read(|reader| reader.count(sql, [json!(events).to_string()]))? > 0)
    }

    /// Some of its events: the earliest and the latest, of those for the team and of the others.
    pub fn sample_of_events(&self) -> Result<Vec<EventId>> {
        let sql = "SELECT id FROM events WHERE seq IN
                   (SELECT min(seq) FROM events GROUP BY shared UNION SELECT max(seq) FROM events GROUP BY shared)";
        self.0.read(|reader| reader.column(sql, []))
    }

    pub fn has_event(&self, id: &EventId) -> Result<bool> {
        Ok(self.0.read(|reader| reader.count("SELECT count(*) FROM events WHERE id = ?", [id]))?
            > 0)
    }

    /// Some commits of the repository that it was made in. Each version of the schema knows more.
    pub fn known_commits(&self) -> Result<Vec<String>> {
        const SOURCES: [(&str, &str); 4] = [
            ("backup_commits", "SELECT id FROM backup_commits"),
            (
                "branch_states",
                "SELECT value FROM branch_states, json_tree(state) WHERE path GLOB '$.search.found*'",
            ),
            ("verdicts", "SELECT commit_id FROM verdicts"),
            ("pins", "SELECT commit_id FROM pins"),
        ];
        self.0.read(|reader| {
            let mut commits = Vec::new();
            for (table, select) in SOURCES {
                if reader.count("SELECT count(*) FROM sqlite_schema WHERE name = ?", [table])? > 0 {
                    let sql = format!(
                        "WITH known (id) AS ({select}) SELECT DISTINCT id FROM known
                         WHERE length(id) IN (40, 64) AND id NOT GLOB '*[^0-9a-f]*' LIMIT 50"
                    );
                    commits.extend(reader.column::<String>(&sql, [])?);
                }
            }
            Ok(commits)
        })
    }

    pub fn copy_to(&self, target: &Path) -> Result<()> {
        self.0.copy_to(target)
    }
}

impl Writer<'_> {
    pub fn note_backup_commit(&self, commit: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO backup_commits (id) VALUES (?)", [commit])
    }
}

impl Store {
    /// The file gets its name only when it is whole, on the disk, and has been read back.
    pub fn copy_to(&self, target: &Path) -> Result<()> {
        let failed = |cause: std::io::Error| {
            Error::io("write", target, &cause)
                .with_hint("check the folder's permissions, and the disk's space")
        };
        let folder = target.parent().unwrap_or(Path::new("."));
        let draft = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(".partial-").tempfile_in(folder));
        let draft = draft.map_err(failed)?.into_temp_path();
        // SQLite would take an overlay's view for the table that it is copying.
        Reader(&self.connection, None, None).put_overlays_in_view()?;
        self.connection.execute("VACUUM INTO ?", [draft.to_string_lossy()]).map_err(|cause| {
            match Error::from(cause) {
                error if error.kind() == ErrorKind::Damaged => {
                    naming_file(error, self.path.as_deref().unwrap_or(target))
                }
                error => naming_file(error, target),
            }
        })?;
        // The copy is faithful, so what is wrong with it is wrong with the store.
        Copy::open(&draft).and_then(|copy| copy.verify()).map_err(|error| {
            let cause = error.to_string().replace(&*draft.to_string_lossy(), "the copy");
            Error::new(error.kind(), format!("no backup was made: {cause}"))
                .with_hint("`engmem doctor` checks the store, and names the cure")
        })?;
        File::options()
            .write(true)
            .open(&draft)
            .and_then(|file| file.sync_all())
            .map_err(failed)?;
        draft.persist(target).map_err(|failure| failed(failure.error))?;
        // Not every system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Gives the store the content of `source`, in one transaction. What it held goes to `kept`
    /// under the same lock, so no write falls between the two.
    pub fn replace_with(&mut self, source: &Copy, kept: &Path) -> Result<()> {
        let (path, reader) = (
            self.path.clone().unwrap_or_default(),
            Copy::open(self.path.as_deref().unwrap_or(kept))?,
        );
        let attempt = |connection: &mut Connection| {
            let transfer = Backup::new(&source.0.connection, connection)?;
            let step = |pages| match transfer.step(pages)? {
                StepResult::More | StepResult::Done => Ok(()),
                _ => Err(Error::new(ErrorKind::Database, "database is locked")
                    .with_hint("try again when the other process is done")),
            };
            step(0)?;
            reader.copy_to(kept)?;
            step(-1)
        };
        attempt(&mut self.connection).map_err(|error| naming_file(error, &path))
    }
}
