//! Following the default branch: which events have landed, and which it has withdrawn.
//!
//! The store remembers each file that the branch's log has held. When the branch moves, that list
//! is compared with its files, and its new commits say how the missing ones went.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::pass::{BranchState, Depth, Pass};
use crate::code::{BranchSearch, DefaultBranch, Git, GitError, Objects};
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::stage::{Reception, Stage};
use crate::domain::time::Timestamp;
use crate::formats::log::{self, altered};
use crate::parallel;
use crate::store::{LandedFile, Reader, Writer};

/// Files that are in memory at once, and whose events are committed together.
const BATCH: usize = 2000;

/// A file whose place on the default branch has changed.
struct Move {
    path: String,
    /// None if the branch's history no longer has it.
    file: Option<LandedFile>,
    /// What it held when it was last seen.
    held: Option<EventId>,
    /// What it holds, if that lands now.
    lands: Option<Event>,
}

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
        let tips = |search: &BranchSearch| search.found.as_ref().map(|branch| branch.tips.clone());
        let (old_tips, new_tips) = (tips(&known.search), tips(&search));
        let mut moves = Vec::new();
        if let Some(branch) = search.found.as_ref().filter(|_| search.found != known.search.found) {
            let files = self.store.read(|reader| reader.landed_files(&self.repository))?;
            let old_tips = old_tips.as_deref().unwrap_or_default();
            let Some(found) = git.tolerate(moves_of(git, branch, old_tips, &files)) else {
                return Ok(());
            };
            moves = found;
        }
        let has_come_or_gone = before.is_some() && old_tips.is_some() != new_tips.is_some();
        let state = BranchState { search, stamp, commits_stamp: String::new() };
        self.intake.branches = Some(state.clone());
        let mut objects = Objects::new(git);
        for moves in moves.chunks_mut(BATCH) {
            if !self.take_moves(moves, &mut objects, &known.search)? {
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
            let is_presumption_over = new_tips.is_some() && repository.is_empty();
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
        objects: &mut Objects,
        before: &BranchSearch,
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
                    let is_news = matches!(stage, None | Some(Stage::Proposed));
                    landed.extend((is_news && event.is_tombstone()).then(|| event.clone()));
                }
                touched.extend(each.land(writer, now)?);
                writer.put_landed_file(&repository, &each.path, each.file.as_ref())?;
            }
            for each in moves.iter() {
                touched.extend(each.take_back(writer)?);
            }
            Ok(touched)
        })?;
        if is_written {
            self.intake.received += received;
            self.intake.unsigned.extend(unsigned);
            landed.iter().for_each(|event| self.intake.note_landing(event));
        }
        Ok(is_written)
    }

    /// Makes proposals of this clone's changes that have been committed on another branch.
    pub(super) fn notice_commits(&mut self) -> Result<()> {
        let (Ok(git), Some(state)) = (self.checkout.git(), self.intake.branches.clone()) else {
            return Ok(());
        };
        let Some(branch) = state.search.found.as_ref().filter(|_| !self.intake.is_behind) else {
            return Ok(());
        };
        if !self.store.read(|reader| reader.has_uncommitted())? {
            return Ok(());
        }
        let commits_stamp = git.stamp_of_commits();
        if commits_stamp == state.commits_stamp && self.depth == Depth::Quick {
            return Ok(());
        }
        let Some(commits) = git.tolerate(git.side_commits(branch, log::FOLDER, true)) else {
            return Ok(());
        };
        let changes = self.store.read(|reader| {
            let mut waiting = reader.uncommitted()?;
            // Oldest first: an event keeps the stage that its first commit gave it.
            let commits = commits.iter().rev();
            let changes = commits.map(|commit| committed(reader, &commit.paths, &mut waiting));
            changes.collect::<Result<Vec<_>>>().map(|changes| changes.concat())
        })?;
        let repository = self.repository.clone();
        let is_written = self.write(|writer| {
            let mut touched = Vec::new();
            for (path, id, stage) in &changes {
                if writer.stage_of(id)? == Some(Stage::Written) {
                    writer.drop_log_stamps(Some(log::folder_of(path)))?;
                    touched.extend(writer.set_stage(id, *stage)?);
                }
            }
            if writer.branch_state::<BranchState>(&repository)?.as_ref() == Some(&state) {
                writer.put_branch_state(
                    &repository,
                    &BranchState { commits_stamp, ..state.clone() },
                )?;
            }
            Ok(touched)
        })?;
        self.intake.is_behind |= !is_written && !changes.is_empty();
        Ok(())
    }
}

/// Whether another process has seen the branch move since `before`. What it saw then stands.
fn has_gone_on(reader: &Reader, repository: &str, before: &BranchSearch) -> Result<bool> {
    Ok(reader.branch_state::<BranchState>(repository)?.unwrap_or_default().search != *before)
}

/// The stage that one commit gives to each of the `waiting` events that it has. A memory that
/// begins or ends in this clone counts everywhere, with what was committed beside that.
fn committed(
    reader: &Reader,
    paths: &[String],
    waiting: &mut BTreeSet<EventId>,
) -> Result<Vec<(String, EventId, Stage)>> {
    let named = paths.iter().filter_map(|path| Some((path, log::event_at(path)?)));
    let mut events = Vec::new();
    for (path, id) in named.filter(|(_, id)| waiting.remove(id)) {
        events.extend(reader.event(&id)?.map(|event| (path, event)));
    }
    let roots = events.iter().filter(|(_, event)| event.parents.is_empty());
    let roots = BTreeSet::from_iter(roots.map(|(_, event)| &event.memory));
    let stage = |event: &Event| {
        if roots.contains(&event.memory) { Stage::Committed } else { Stage::Proposed }
    };
    Ok(events
        .iter()
        .map(|(path, event)| ((*path).clone(), event.id.clone(), stage(event)))
        .collect())
}

/// How the branch's log differs from `files`, which describe it at `old_tips`.
fn moves_of(
    git: &Git,
    branch: &DefaultBranch,
    old_tips: &[String],
    files: &BTreeMap<String, LandedFile>,
) -> Result<Vec<Move>, GitError> {
    let present = git.blobs_on(branch, log::FOLDER)?;
    if present.is_empty() && files.is_empty() {
        return Ok(Vec::new());
    }
    // Each path that was removed, with whether that withdrew it.
    let (mut first_blobs, mut removals) = (HashMap::new(), HashMap::new());
    for commit in git.folder_commits(branch, old_tips, log::FOLDER)? {
        let withdraws = !commit.removed.is_empty()
            && (!commit.written.is_empty()
                || git.blobs_under(&commit.id, log::FOLDER)?.keys().any(|path| log::is_file(path)));
        removals.extend(commit.removed.into_iter().map(|path| (path, withdraws)));
        for (path, blob) in commit.written {
            removals.remove(&path);
            first_blobs.entry(path).or_insert(blob);
        }
    }
    let paths = BTreeSet::from_iter(files.keys().chain(present.keys()).chain(first_blobs.keys()));
    let moved = paths.into_iter().filter(|path| log::is_file(path)).filter_map(|path| {
        let (old, blob) = (files.get(path), present.get(path).cloned());
        let first_blob = old.map(|old| &old.first_blob).or(first_blobs.get(path)).or(blob.as_ref());
        let event = old.map_or_else(|| log::event_at(path), |old| old.event.clone());
        let fresh = LandedFile { event, first_blob: first_blob?.clone(), ..LandedFile::default() };
        let file = match (old, removals.get(path)) {
            (Some(old), _) if old.blob == blob && (old.is_read || blob.is_none()) => return None,
            _ if blob.is_some() => Some(LandedFile { blob, ..fresh }),
            (_, Some(&is_withdrawn)) => Some(LandedFile { is_withdrawn, ..fresh }),
            (_, None) => None,
        };
        let held = old.and_then(|old| old.event.clone());
        Some(Move { path: path.clone(), file, held, lands: None })
    });
    // A file that has moved to another path must be seen there before it is missed.
    let (arrived, gone): (Vec<_>, Vec<_>) =
        moved.partition(|each| present.contains_key(&each.path));
    Ok(arrived.into_iter().chain(gone).collect())
}

/// Reads what lands: the files that are there, and tombstones even if they were removed again.
/// Returns the paths of those that have no checksum.
fn read_files(moves: &mut [Move], objects: &mut Objects) -> Result<Vec<String>> {
    let mut contents = Vec::new();
    for Move { path, file, .. } in moves.iter() {
        let wanted = file.iter().filter(|file| file.blob.is_some() || log::is_tombstone_at(path));
        let mut blobs = Vec::from_iter(
            wanted.flat_map(|file| [&file.first_blob].into_iter().chain(&file.blob)),
        );
        blobs.dedup();
        let read = blobs.into_iter().map(|blob| objects.blob(blob, log::MAX_FILE_BYTES));
        let mut versions = read.collect::<Result<Vec<_>, _>>()?;
        // A partial clone may have the present content alone, or nothing yet.
        if matches!(versions.last(), Some(None)) {
            versions.clear();
        }
        contents.push(Vec::from_iter(versions.into_iter().flatten()));
    }
    let parsed = parallel::map(&contents, |versions| {
        Vec::from_iter(versions.iter().map(|it| log::parse(it)))
    });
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
        each.lands =
            first.filter(|first| file.blob.is_some() || first.event.is_tombstone()).map(|first| {
                Event { reception: Reception::from_log(Stage::Landed), ..first.event.clone() }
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
            if writer.event(&event.id)?.is_some_and(|known| known.differs_from(event)) {
                file.fault = Some(in_columns(&altered()));
            }
            touched.extend(writer.set_stage(&event.id, Stage::Landed)?);
        }
        Ok(touched)
    }

    /// Withdraws the event of a removed file. One that rewritten history has lost never landed.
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
