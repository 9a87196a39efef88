//! Taking in the log's new files, cheaply enough to do before every command.
//!
//! A folder whose times are as they were when it was last read has no new file, and a file whose
//! name is that of a known event need not be opened. `sync` takes neither shortcut.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::Duration;

use super::DamagedFile;
use crate::code::NoteFile;
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::formats::log;
use crate::parallel;
use crate::store::Writer;

/// A folder that changed this recently could change again without its time doing so.
const SETTLING: Duration = Duration::from_secs(2);

const MAX_DAMAGED_NAMED: usize = 5;

#[derive(Default)]
pub struct Intake {
    pub received: usize,
    pub damaged: Vec<DamagedFile>,
    /// Whether a writer was in the way.
    is_behind: bool,
    /// The events that the files which were opened hold, or by their names should hold.
    pub present: HashSet<EventId>,
    /// Those files, other than tombstones, with their memories.
    pub with_text: Vec<(String, MemoryId)>,
}

impl Engmem {
    /// Takes in what is new in `.engmem/log/`, creating the store if there is a log. It never waits
    /// for a writer. The warnings name what could not be taken in.
    pub fn take_in(&mut self, now: Timestamp) -> &[String] {
        if self.store.is_a_backup() {
            return &[];
        }
        self.log_warnings = match self.read_log(false, now) {
            Err(error) => vec![format!("{} was not read: {error}", log::FOLDER)],
            Ok(Intake { damaged, is_behind, .. }) => {
                let more = damaged.len().checked_sub(MAX_DAMAGED_NAMED).filter(|more| *more > 0);
                let more =
                    more.map(|more| format!("so were {more} more files; `engmem sync` names them"));
                let behind = is_behind.then(|| {
                    format!(
                        "the store is behind {}, since another process is writing to it",
                        log::FOLDER
                    )
                });
                damaged
                    .iter()
                    .take(MAX_DAMAGED_NAMED)
                    .map(ToString::to_string)
                    .chain(more)
                    .chain(behind)
                    .collect()
            }
        };
        &self.log_warnings
    }

    pub(super) fn read_log(&mut self, thoroughly: bool, now: Timestamp) -> Result<Intake> {
        let mut intake = Intake::default();
        let Some(top) = self.log_folder()? else { return Ok(intake) };
        let (checkout, store) = (self.checkout.name(), self.store.created()?);
        let (stamps, mut has_erased) = (store.read(|reader| reader.log_stamps(&checkout))?, false);
        let entries = fs::read_dir(&top).map_err(|cause| Error::io("read", &top, &cause))?;
        let folders = entries.flatten().filter_map(|entry| {
            Some((
                format!("{}/{}", log::FOLDER, entry.file_name().to_str()?),
                entry.metadata().ok()?,
            ))
        });
        let mut folders: Vec<_> = folders
            .filter(|(_, metadata)| !metadata.is_file())
            .chain(top.metadata().map(|metadata| (log::FOLDER.to_owned(), metadata)))
            .collect();
        folders.sort_by(|a, b| a.0.cmp(&b.0));
        for (folder, metadata) in folders {
            let stamp = stamp(&metadata);
            if !thoroughly && stamps.get(&folder) == Some(&stamp) {
                continue;
            }
            let damaged_before = intake.damaged.len();
            let mut files = intake.files_in(self.checkout.root(), &folder, &metadata);
            let news = store.read(|reader| {
                files.retain(|file| {
                    thoroughly
                        || !named(file).is_some_and(|id| reader.has_event(&id).unwrap_or(false))
                });
                let mut news = intake.events_in(&files);
                news.retain(|event| !reader.has_event(&event.id).unwrap_or(false));
                Ok(news)
            })?;
            let is_settled =
                metadata.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age >= SETTLING));
            // A damaged file is mended in place, which its folder's times do not show.
            let is_done = is_settled
                && intake.damaged.len() == damaged_before
                && stamps.get(&folder) != Some(&stamp);
            let write = |writer: &Writer| {
                writer.apply(&news, now)?;
                if is_done { writer.put_log_stamp(&checkout, &folder, &stamp) } else { Ok(()) }
            };
            let written = match (news.is_empty(), thoroughly) {
                (true, _) => is_done && store.write_if_free(write).is_ok(),
                (false, true) => store.write(write).map(|()| true)?,
                (false, false) => store.write_if_free(write).is_ok(),
            };
            intake.received += if written { news.len() } else { 0 };
            has_erased |= written && news.iter().any(Event::is_tombstone);
            if !written && !news.is_empty() {
                intake.is_behind = true;
                break;
            }
        }
        if has_erased && store.write_if_free(|writer| writer.compact_text_index()).is_ok() {
            store.truncate_wal(thoroughly)?;
        }
        Ok(intake)
    }
}

fn named(file: &NoteFile) -> Option<EventId> {
    log::event_named(file.source.rsplit('/').next()?)
}

fn stamp(folder: &Metadata) -> String {
    // Unlike the time of the last change to its content, this one cannot be set back by a copy.
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (folder.ino(), folder.ctime(), folder.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = folder.created().ok();
    format!("{:?} {changed:?}", folder.modified().ok())
}

impl Intake {
    fn set_aside(&mut self, path: &str, error: &Error) {
        self.damaged.push(DamagedFile {
            path: path.to_owned(),
            reason: error.to_string(),
            hint: error.hint().map(str::to_owned),
        });
    }

    fn files_in(&mut self, root: &Path, folder: &str, metadata: &Metadata) -> Vec<NoteFile> {
        let not_plain =
            || Error::invalid("it is not a plain file or folder").with_hint("delete it");
        let entries = match fs::read_dir(root.join(folder)) {
            Ok(entries) if metadata.is_dir() => entries,
            other => {
                self.set_aside(
                    folder,
                    &other.err().map_or_else(not_plain, |cause| {
                        Error::invalid(format!("it cannot be read: {cause}"))
                    }),
                );
                return Vec::new();
            }
        };
        let file = |entry: fs::DirEntry| {
            let name = entry
                .file_name()
                .into_string()
                .ok()
                .filter(|name| name.ends_with(".json") && !name.starts_with('.'))?;
            let file = entry
                .file_type()
                .ok()
                .filter(|kind| kind.is_file())
                .map(|_| entry.path())
                .ok_or_else(not_plain);
            Some(NoteFile { source: format!("{folder}/{name}"), file, is_ignored: false })
        };
        let mut files: Vec<NoteFile> = entries.flatten().filter_map(file).collect();
        files.sort_by(|a, b| a.source.cmp(&b.source));
        files
    }

    fn events_in(&mut self, files: &[NoteFile]) -> Vec<Event> {
        let read = parallel::map(files, |file| log::read(&file.read(log::MAX_FILE_BYTES)?));
        let mut events = Vec::new();
        for (file, event) in files.iter().zip(read) {
            self.present
                .extend(event.as_ref().map(|event| event.id.clone()).ok().or_else(|| named(file)));
            match event {
                Ok(event) => {
                    self.with_text.extend(
                        (!event.is_tombstone())
                            .then(|| (file.source.clone(), event.memory.clone())),
                    );
                    events.push(event);
                }
                Err(error) => self.set_aside(&file.source, &error),
            }
        }
        events
    }
}
