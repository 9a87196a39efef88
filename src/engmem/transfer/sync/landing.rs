//! Following the default branch: which events have landed, and which it has withdrawn.

use super::moves::{Move, moves_of};
use super::pass::{BranchState, Depth, Pass};
use crate::code::{BranchSearch, Objects};
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::domain::progress::Task;
use crate::domain::stage::{Reception, Stage};
use crate::domain::time::Timestamp;
use crate::formats::log::{self, altered};
use crate::parallel;
use crate::store::{Reader, Writer};

/// Files that are in memory at once, and whose events are committed together.
const BATCH: usize = 2000;

impl Pass<'_> {
    pub(super) fn follow_default_branch(&mut self, has_log: bool) -> Result<()> {
        let Ok(git) = self.checkout.git() else { return Ok(()) };
        let before: Option<BranchState> =
            self.store.read(|it| it.branch_state(&self.repository))?;
        self.intake.branches = before.clone();
        let known = before.clone().unwrap_or_default();
        let mut stamp = git.stamp_of(&known.search.watched);
        if stamp == known.stamp && self.depth == Depth::Quick {
            return Ok(());
        }
        let mut ask = || {
            let search = git.default_branch()?;
            if search.watched == known.search.watched {
                return Ok(search);
            }
            // A stamp must be older than the answer that it vouches for.
            stamp = git.stamp_of(&search.watched);
            git.default_branch()
        };
        let answer = ask();
        let Some(search) = (if has_log { git.tolerate(answer) } else { answer.ok() }) else {
            return Ok(());
        };
        let mut moves = Vec::new();
        if let Some(branch) = search.found.as_ref().filter(|_| search.found != known.search.found) {
            let files = self.store.read(|reader| reader.landed_files(&self.repository))?;
            let earlier = known.search.found.as_ref();
            let Some(found) = git.tolerate(moves_of(git, branch, earlier, &files)) else {
                return Ok(());
            };
            moves = found;
        }
        let has_branch = search.found.is_some();
        let has_come_or_gone = before.is_some() && known.search.found.is_some() != has_branch;
        let state = BranchState { search, stamp, commits_stamp: String::new() };
        self.intake.branches = Some(state.clone());
        let objects = Objects::new(git);
        let progress = self.reporter.counter(Task::TakeIn, moves.len());
        for moves in moves.chunks_mut(BATCH) {
            if !self.take_moves(moves, &objects, &known.search, &progress)? {
                self.intake.is_behind = true;
                return Ok(());
            }
        }
        let repository = self.repository.clone();
        let finish = |writer: &Writer| {
            if has_gone_on(writer, &repository, &known.search)? {
                return Ok(Vec::new());
            }
            writer.put_branch_state(&repository, &state)?;
            if !has_come_or_gone {
                return Ok(Vec::new());
            }
            writer.drop_log_stamps(None)?;
            let is_presumption_over = has_branch && repository.is_empty();
            let presumed = if is_presumption_over { writer.presumed_landed()? } else { Vec::new() };
            presumed
                .iter()
                .filter_map(|id| writer.set_stage(id, Stage::Proposed).transpose())
                .collect()
        };
        self.write(finish).map(drop)
    }

    /// False if a writer was in the way.
    fn take_moves(
        &mut self,
        moves: &mut [Move],
        objects: &Objects,
        before: &BranchSearch,
        progress: &dyn Fn(),
    ) -> Result<bool> {
        let unsigned = read_files(moves, objects)?;
        let (repository, now) = (self.repository.clone(), self.now);
        let (mut received, mut landed) = (0, Vec::new());
        let is_written = self.write(|writer| {
            let mut touched = Vec::new();
            if has_gone_on(writer, &repository, before)? {
                return Ok(touched);
            }
            for each in moves.iter_mut() {
                if let Some(event) = &each.lands {
                    let stage = writer.stage_of(&event.id)?;
                    received += usize::from(stage.is_none());
                    let has_erased = writer.event(&event.id)?.is_some_and(|known| known.erases());
                    landed.extend((!has_erased && event.erases()).then(|| event.clone()));
                }
                touched.extend(each.land(writer, now)?);
                writer.put_landed_file(&repository, &each.path, each.file.as_ref())?;
                progress();
            }
            for each in moves.iter() {
                touched.extend(each.take_back(writer)?);
            }
            Ok(touched)
        })?;
        if is_written {
            self.intake.received += received;
            self.intake.unsigned.extend(unsigned);
            for event in &landed {
                self.intake.note_landing(event);
            }
        }
        Ok(is_written)
    }
}

/// Whether another process has seen the branch move since `before`. What it saw then stands.
fn has_gone_on(reader: &Reader, repository: &str, before: &BranchSearch) -> Result<bool> {
    Ok(reader.branch_state::<BranchState>(repository)?.unwrap_or_default().search != *before)
}

/// Reads what lands: the files that are there, and the team's tombstones even if they were removed
/// again. Returns the paths of those that have no checksum.
fn read_files(moves: &mut [Move], objects: &Objects) -> Result<Vec<String>> {
    let read = |Move { path, file, .. }: &Move| {
        let wanted = file.iter().filter(|file| {
            !file.is_read && (file.blob.is_some() || file.is_teams && log::is_tombstone_at(path))
        });
        let mut blobs: Vec<_> =
            wanted.flat_map(|file| [&file.first_blob].into_iter().chain(&file.blob)).collect();
        blobs.dedup();
        let read = blobs.into_iter().map(|blob| objects.blob(blob, log::MAX_FILE_BYTES));
        let mut versions = read.collect::<Result<Vec<_>, _>>()?;
        // A partial clone may have the present content alone, or nothing yet.
        if matches!(versions.last(), Some(None)) {
            versions.clear();
        }
        Ok(versions.iter().flatten().map(|it| log::parse(it)).collect::<Vec<_>>())
    };
    let parsed = parallel::map(moves, read).into_iter().collect::<Result<Vec<_>>>()?;
    let mut unsigned = Vec::new();
    for (each, versions) in moves.iter_mut().zip(parsed) {
        let (Some(file), Some(present)) = (&mut each.file, versions.last()) else { continue };
        // What landed first is what every clone has taken in.
        let first = versions.iter().flatten().next();
        let fault = match (present, first) {
            (Err(error), _) => Some(error.clone()),
            (Ok(present), Some(first)) if first.event != present.event => Some(altered()),
            (Ok(present), _) => {
                unsigned.extend((!present.has_checksum).then(|| each.path.clone()));
                None
            }
        };
        (file.is_read, file.fault) =
            (true, fault.as_ref().filter(|_| file.blob.is_some()).map(in_columns));
        let event = first.map(|first| &first.event);
        each.lands = event.filter(|it| file.blob.is_some() || it.is_tombstone()).map(|event| {
            let is_unconfirmed = event.is_tombstone() && !file.is_teams;
            let stage = if is_unconfirmed { Stage::Unconfirmed } else { Stage::Landed };
            Event { reception: Reception::from_log(stage), ..event.clone() }
        });
        file.event = each.lands.as_ref().map(|event| event.id.clone()).or(file.event.take());
    }
    Ok(unsigned)
}

fn in_columns(fault: &Error) -> (String, Option<String>) {
    (fault.to_string(), fault.hint().map(String::from))
}

impl Move {
    fn land(&mut self, writer: &Writer, now: Timestamp) -> Result<Vec<MemoryId>> {
        let (Some(event), Some(file)) = (&self.lands, &mut self.file) else {
            return Ok(Vec::new());
        };
        let mut touched = writer.receive(event, now)?;
        if touched.is_empty() {
            let known = writer.event(&event.id)?;
            if known.as_ref().is_some_and(|known| known.differs_from(event)) {
                file.fault = Some(in_columns(&altered()));
            }
            // This clone's own `forget` needs no proof.
            let is_own = known.is_some_and(|known| !known.reception.is_foreign);
            let stage = if is_own { Stage::Landed } else { event.reception.stage };
            touched.extend(writer.set_stage(&event.id, stage)?);
        }
        Ok(touched)
    }

    /// Withdraws the event of a removed file. One that only a local copy of the branch has lost never landed.
    fn take_back(&self, writer: &Writer) -> Result<Option<MemoryId>> {
        let (id, is_withdrawn) = match &self.file {
            Some(file) if file.is_withdrawn => (&file.event, true),
            Some(_) => return Ok(None),
            None => (&self.held, false),
        };
        let Some(event) = id.as_ref().map(|id| writer.event(id)).transpose()?.flatten() else {
            return Ok(None);
        };
        if writer.is_on_default_branch(&event.id)? {
            return Ok(None);
        }
        writer.drop_log_stamps(Some(log::folder_of(&self.path)))?;
        let stage = match (is_withdrawn, event.reception.is_foreign) {
            (true, _) => Stage::Withdrawn,
            (false, true) => Stage::Proposed,
            (false, false) => Stage::Written,
        };
        writer.set_stage(&event.id, stage)
    }
}
