//! Reading the checkout's own log, cheaply enough to do before every command.
//!
//! A folder whose times are as they were when it was last read holds the same files, and of the
//! others' files only those that were written since need be opened. `sync` takes neither shortcut.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::Path;

use super::pass::{Depth, LogFile, Pass};
use super::stamp::Stamp;
use crate::code::NoteFile;
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::EventId;
use crate::domain::progress::Task;
use crate::domain::stage::{Reception, Stage};
use crate::formats::log::{self, altered};
use crate::parallel;
use crate::store::{BY_TIE, Reader, Writer};

/// So many events are committed together, so that a large log does not keep the lock for long.
const BATCH: usize = 2000;

/// What reading one folder has found that the store does not know.
#[derive(Default)]
struct News {
    folder: String,
    events: Vec<Event>,
    stages: Vec<(EventId, Stage)>,
    /// The proposals that it holds, if those are not what they were.
    held: Option<BTreeSet<EventId>>,
    stamp: Option<Stamp>,
}

impl News {
    fn matters(&self) -> bool {
        !self.events.is_empty() || !self.stages.is_empty() || self.held.is_some()
    }
}

impl Pass<'_> {
    /// Takes in the files below `top`, and notes which proposals this checkout holds. False if a
    /// writer was in the way of that.
    pub(super) fn read_folders(&mut self, top: Option<&Path>) -> Result<bool> {
        let name = self.checkout.name();
        let (stamps, mut holdings) =
            self.store.read(|reader| Ok((reader.log_stamps(&name)?, reader.holdings(&name)?)))?;
        let mut pending = Vec::<News>::new();
        let mut changed = Vec::new();
        for (folder, metadata) in top.map(folders_in).transpose()?.unwrap_or_default() {
            let held = holdings.remove(&folder).unwrap_or_default();
            let last = stamps.get(&folder).map(|text| Stamp::parse(text)).unwrap_or_default();
            if last != Stamp::of(&metadata) || self.depth != Depth::Quick {
                changed.push((folder, metadata, last, held));
            }
        }
        let progress = self.reporter.counter(Task::TakeIn, changed.len());
        for (folder, metadata, last, held) in changed {
            progress();
            let damaged_before = self.intake.damaged.len();
            let mut news = self.read_folder(folder, &metadata, last, &held)?;
            news.held.take_if(|now| *now == held);
            let stamp = last.after_reading(&metadata, self.intake.damaged.len() == damaged_before);
            news.stamp = (stamp != last).then_some(stamp);
            pending.extend((news.matters() || news.stamp.is_some()).then_some(news));
            let is_full = pending.iter().map(|news| news.events.len()).sum::<usize>() >= BATCH;
            if is_full && !self.take(std::mem::take(&mut pending))? {
                return Ok(false);
            }
        }
        let tied = self.tied_here()?;
        if holdings.remove(BY_TIE).unwrap_or_default() != tied {
            pending.push(News { folder: BY_TIE.into(), held: Some(tied), ..News::default() });
        }
        let gone = |folder| News { folder, held: Some(BTreeSet::new()), ..News::default() };
        pending.extend(holdings.into_keys().map(gone));
        self.take(pending)
    }

    fn tied_here(&self) -> Result<BTreeSet<EventId>> {
        if !self.store.read(|reader| reader.has_tied_events())? {
            return Ok(BTreeSet::new());
        }
        let branch = self.intake.default_branch();
        match self.checkout.ask_git(|git| git.tie(branch)) {
            Some(tie) => self.store.read(|reader| reader.tied_to(&tie)),
            None => Ok(BTreeSet::new()),
        }
    }

    fn take(&mut self, pending: Vec<News>) -> Result<bool> {
        let (checkout, now) = (self.checkout.name(), self.now);
        let write = |writer: &Writer| {
            let mut touched = Vec::new();
            for News { folder, events, stages, held, stamp } in &pending {
                for event in events {
                    touched.extend(writer.receive(event, now)?);
                }
                for (id, stage) in stages {
                    touched.extend(writer.set_stage(id, *stage)?);
                }
                if let Some(held) = held {
                    touched.extend(writer.hold(&checkout, folder, held)?);
                }
                stamp
                    .iter()
                    .try_for_each(|it| writer.put_log_stamp(&checkout, folder, &it.text()))?;
            }
            Ok(touched)
        };
        if !pending.is_empty() && !self.write(write)? {
            return Ok(!pending.iter().any(News::matters));
        }
        for event in pending.iter().flat_map(|news| &news.events) {
            self.intake.received += 1;
            self.intake.note_landing(event);
        }
        Ok(true)
    }

    fn read_folder(
        &mut self,
        folder: String,
        metadata: &Metadata,
        last: Stamp,
        held: &BTreeSet<EventId>,
    ) -> Result<News> {
        let files = files_in(self.checkout.root(), &folder, metadata).unwrap_or_else(|error| {
            self.intake.set_aside(&folder, &error);
            Vec::new()
        });
        let has_no_branches = self.checkout.git().is_err()
            || self.intake.branches.as_ref().is_some_and(|state| state.search.is_unborn);
        let news = News { folder, held: Some(BTreeSet::new()), ..News::default() };
        let mut reading = Reading { has_no_branches, news };
        let Self { store, intake, depth, .. } = self;
        store.read(|reader| {
            let mut opened = Vec::new();
            for (file, own) in files {
                let is_as_it_was = own.is_some_and(|own| last.covers(metadata, &own));
                match log::event_at(&file.source).filter(|_| *depth == Depth::Quick) {
                    Some(id) if is_as_it_was => {
                        reading
                            .news
                            .held
                            .iter_mut()
                            .for_each(|now| now.extend(held.get(&id).cloned()));
                    }
                    Some(id) => opened.push((file, reader.event(&id)?)),
                    None => opened.push((file, None)),
                }
            }
            // A file that has the very bytes of a known event need not be parsed.
            let are_known = parallel::map(&opened, |(file, known)| {
                let bytes = known.as_ref().and_then(|_| file.read(log::MAX_FILE_BYTES).ok());
                known.iter().zip(bytes).any(|(known, bytes)| bytes == log::write(known).as_bytes())
            });
            let mut unknown = Vec::new();
            for ((file, known), is_known) in opened.into_iter().zip(are_known) {
                match known.filter(|_| is_known) {
                    Some(known) => reading.note_known(known.id, known.reception.stage),
                    None => unknown.push(file),
                }
            }
            let parsed = parallel::map(&unknown, |file| {
                let entry = log::parse(&file.read(log::MAX_FILE_BYTES)?)?;
                let secret = (*depth == Depth::Searching).then(|| entry.event.secret_anywhere());
                Ok((entry, secret.flatten()))
            });
            for (NoteFile { source: path, .. }, parsed) in unknown.into_iter().zip(parsed) {
                let outcome: Result<_> =
                    parsed.and_then(|(log::Entry { event, has_checksum }, secret)| {
                        let (memory, parents) = (event.memory.clone(), event.parents.clone());
                        let (id, is_tombstone) = (event.id.clone(), event.is_tombstone());
                        reading.take(event, reader)?;
                        intake.unsigned.extend((!has_checksum).then(|| path.clone()));
                        Ok((
                            id,
                            LogFile { path: path.clone(), memory, parents, is_tombstone, secret },
                        ))
                    });
                match outcome {
                    Ok((id, file)) => drop(intake.files.insert(id, Some(file))),
                    Err(error) if !error.is_bad_input() => return Err(error),
                    Err(error) => {
                        intake.set_aside(&path, &error);
                        intake.files.extend(log::event_at(&path).map(|id| (id, None)));
                    }
                }
            }
            Ok(reading.news)
        })
    }
}

/// The files of one folder, set against the store.
struct Reading {
    /// Outside git, and before its first commit, what the checkout holds has landed.
    has_no_branches: bool,
    news: News,
}

impl Reading {
    fn take(&mut self, event: Event, reader: &Reader) -> Result<()> {
        match reader.event(&event.id)? {
            Some(known) if !known.differs_from(&event) => {
                self.note_known(event.id, known.reception.stage)
            }
            Some(known) if !known.reception.is_replaceable() => return Err(altered()),
            _ => {
                let stage = match reader.was_withdrawn(&event.id)? {
                    true => Stage::Withdrawn,
                    false if self.has_no_branches => Stage::Landed,
                    false => Stage::Proposed,
                };
                self.note_known(event.id.clone(), stage);
                self.news.events.push(Event { reception: Reception::from_log(stage), ..event });
            }
        }
        Ok(())
    }

    fn note_known(&mut self, id: EventId, stage: Stage) {
        match stage {
            Stage::Landed | Stage::Withdrawn => {}
            _ if self.has_no_branches => self.news.stages.push((id, Stage::Landed)),
            Stage::Local => self.news.stages.push((id, Stage::Written)),
            Stage::Proposed => drop(self.news.held.get_or_insert_default().insert(id)),
            Stage::Written | Stage::Committed | Stage::Unconfirmed => {}
        }
    }
}

/// The log's folder and those in it, in order.
fn folders_in(top: &Path) -> Result<Vec<(String, Metadata)>> {
    let entries = fs::read_dir(top).map_err(|cause| Error::io("read", top, &cause))?;
    let folders = entries.flatten().filter_map(|entry| {
        Some((format!("{}/{}", log::FOLDER, entry.file_name().to_str()?), entry.metadata().ok()?))
    });
    let mut folders: Vec<_> = folders
        .filter(|(_, metadata)| !metadata.is_file())
        .chain(top.metadata().map(|metadata| (log::FOLDER.to_owned(), metadata)))
        .collect();
    folders.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(folders)
}

fn files_in(
    root: &Path,
    folder: &str,
    metadata: &Metadata,
) -> Result<Vec<(NoteFile, Option<Metadata>)>> {
    let not_plain = || Error::invalid("it is not a plain file or folder").with_hint("delete it");
    if !metadata.is_dir() {
        return Err(not_plain());
    }
    let entries = fs::read_dir(root.join(folder))
        .map_err(|cause| Error::invalid(format!("it cannot be read: {cause}")))?;
    let file = |entry: fs::DirEntry| {
        let source = format!("{folder}/{}", entry.file_name().to_str()?);
        let metadata = entry.metadata().ok().filter(Metadata::is_file);
        let file = metadata.as_ref().map(|_| entry.path()).ok_or_else(not_plain);
        log::is_file(&source).then_some((NoteFile { source, file, is_concealed: false }, metadata))
    };
    let mut files: Vec<_> = entries.flatten().filter_map(file).collect();
    files.sort_by(|a, b| a.0.source.cmp(&b.0.source));
    Ok(files)
}
