//! Bringing the store up to date with the branches and the log, before every command.

use super::fork;
use super::pass::{DamagedFile, Depth, Intake, Pass};
use crate::code::{DefaultBranch, Tree};
use crate::domain::error::{Error, Result};
use crate::domain::fork::Fork;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::formats::log;
use crate::store::{Reader, WORTH_COMPACTING, Writer};

const MAX_NAMED: usize = 5;

/// No clock or time zone is wrong by more than this without somebody noticing.
const CLOCK_SLACK_DAYS: i64 = 1;

/// How the last look at the log and at the branches came out.
#[derive(Default)]
pub struct LogState {
    /// Why the store may lack some of what the log has.
    pub warnings: Vec<String>,
    /// Why the log was not read at all.
    failure: Option<Error>,
    /// Whether a writer kept some of it out.
    is_behind: bool,
    /// The files whose events are not in the store.
    unread: Vec<DamagedFile>,
    pub forks: Vec<Fork>,
    /// Whether there is no default branch to land on, so that the log counts only in its checkout.
    pub is_adrift: bool,
}

impl Engmem {
    /// Takes in what is new on the default branch and in `.engmem/log/`, creating the store if there
    /// is a log. It never waits for a writer. The warnings name what could not be taken in.
    pub fn take_in(&mut self, now: Timestamp) -> &[String] {
        if self.store.is_a_backup() {
            return &[];
        }
        self.log = self.look_at_log(now).unwrap_or_else(|error| LogState {
            warnings: vec![format!("{} was not read: {error}", log::FOLDER)],
            failure: Some(error),
            ..LogState::default()
        });
        let _ = self.close_what_others_settled(now);
        &self.log.warnings
    }

    /// For a check that passes or fails, and so must know every memory. If a writer is in the way,
    /// `work` gets a copy of the store. It is also given the files that could not be read.
    pub(crate) fn with_whole_log<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&mut Self, &[DamagedFile]) -> Result<T>,
    ) -> Result<T> {
        let is_behind = self.log.is_behind;
        if is_behind {
            self.store.existing()?.go_on_in_memory()?;
            self.take_in(now);
        }
        let outcome = match self.log.failure.clone() {
            Some(failure) => Err(failure.about(&format!("{} was not read", log::FOLDER))),
            None => work(self, &self.log.unread.clone()),
        };
        if is_behind {
            self.store.close();
            self.log.is_behind = true;
        }
        outcome
    }

    fn look_at_log(&mut self, now: Timestamp) -> Result<LogState> {
        let mut intake = self.read_log(Depth::Quick, now)?;
        if intake.is_behind && self.store.existing()?.why_read_only().is_some() {
            self.store.existing()?.go_on_in_memory()?;
            intake = self.read_log(Depth::Quick, now)?;
        }
        let mut state = LogState { is_behind: intake.is_behind, ..LogState::default() };
        let damaged = intake.damaged.iter().map(ToString::to_string).collect();
        state.warnings = first_few(damaged, "were set aside");
        state.warnings.extend(first_few(intake.unsigned_in_words(), "have no checksum"));
        if self.store.opened().is_some() {
            self.store.read(|reader| {
                if intake.met_the_future {
                    state.warnings.extend(events_from_the_future(reader)?);
                }
                for file in &intake.damaged {
                    let stage = log::event_at(&file.path).map(|id| reader.stage_of(&id));
                    state
                        .unread
                        .extend(stage.transpose()?.flatten().is_none().then(|| file.clone()));
                }
                match intake.default_branch() {
                    Some(branch) => state.forks = fork::find(&self.checkout, branch, reader)?,
                    None => state.is_adrift = intake.branches.is_some(),
                }
                Ok(())
            })?;
        }
        state.warnings.extend(self.copies_of_forgotten(&intake.erased));
        state.warnings.extend(intake.is_behind.then(|| {
            format!("the store is behind {}, since another process is writing to it", log::FOLDER)
        }));
        Ok(state)
    }

    /// For an empty store: takes in the log, and then goes by what counts everywhere. A file that
    /// cannot be read is an error.
    pub(crate) fn read_whole_log(&mut self, now: Timestamp) -> Result<()> {
        let intake = self.read_log(Depth::Thorough, now)?;
        self.store.view_from(None);
        match intake.damaged.first() {
            Some(file) => Err(Error::invalid(file.to_string())),
            None => Ok(()),
        }
    }

    pub(super) fn read_log(&mut self, depth: Depth, now: Timestamp) -> Result<Intake> {
        // Until its holdings are known to be right, this checkout may be on any branch.
        self.store.view_from(None);
        let top = self.log_folder()?;
        let skipped = self.files_outside_sparse_checkout();
        let store = match (top.is_some() || !skipped.is_empty(), self.store.exists()) {
            (false, false) => None,
            // A store that cannot be opened is reported by whatever needs it.
            (false, true) => self.store.existing().ok().map(drop),
            (true, _) if depth == Depth::Thorough => Some(self.store.created().map(drop)?),
            (true, _) => Some(self.store.created_or_in_memory().map(drop)?),
        };
        let (repository, mut intake) = (self.repository(), Intake::default());
        if store.is_some() {
            let (checkout, store) = (&self.checkout, self.store.existing()?);
            let mut pass =
                Pass { checkout, store, reporter: &self.reporter, repository, depth, now, intake };
            let is_in_step = pass.run(top.as_deref())?;
            pass.note_skipped(&skipped)?;
            intake = pass.intake;
            if !is_in_step {
                return Ok(intake);
            }
        }
        self.store.view_from(Some(self.checkout.name()));
        Ok(intake)
    }

    fn files_outside_sparse_checkout(&self) -> Vec<String> {
        let tree = Tree::new(&self.checkout, None);
        tree.out_of_sight.skipped().filter(|path| log::is_file(path)).map(String::from).collect()
    }

    fn repository(&self) -> String {
        let git = self.checkout.git().ok().filter(|git| !self.path().starts_with(&git.common_dir));
        git.map_or_else(String::new, |git| git.common_dir.display().to_string())
    }

    /// As it was when the log was last taken in.
    pub(crate) fn default_branch(&mut self) -> Result<Option<DefaultBranch>> {
        let repository = self.repository();
        let state = self.store.read(|reader| reader.branch_state(&repository))?;
        Ok(Intake { branches: state, ..Intake::default() }.default_branch().cloned())
    }

    /// A warning for each backup or patch that still holds the text of these forgotten memories.
    pub(super) fn copies_of_forgotten(&mut self, memories: &[MemoryId]) -> Vec<String> {
        if memories.is_empty() {
            return Vec::new();
        }
        let what = "the text of a memory that the team has forgotten";
        match self.copies_holding(memories) {
            Ok(files) => files
                .iter()
                .map(|file| format!("{file} still holds {what}; delete it if that matters"))
                .collect(),
            Err(error) => vec![format!("backups may still hold {what}: {error}")],
        }
    }
}

impl Pass<'_> {
    /// False if the store does not know which proposals the checkout holds.
    fn run(&mut self, top: Option<&std::path::Path>) -> Result<bool> {
        self.follow_default_branch(top.is_some())?;
        self.notice_commits()?;
        let is_in_step = self.read_folders(top)?;
        self.intake.is_behind |= !is_in_step;
        self.mark_the_future()?;
        let damaged = &mut self.intake.damaged;
        for (path, reason, hint) in
            self.store.read(|reader| reader.landed_faults(&self.repository))?
        {
            if damaged.iter().all(|file| file.path != path) {
                damaged.push(DamagedFile { path, reason, hint });
            }
        }
        if !self.intake.erased.is_empty() {
            self.checkout.cache().clear();
        }
        let compact = |writer: &Writer| writer.compact_text_index();
        let is_due = !self.intake.erased.is_empty() || self.intake.received >= WORTH_COMPACTING;
        if is_due && self.store.write_if_free(compact).is_ok() {
            self.store.truncate_wal(self.depth == Depth::Thorough)?;
        }
        Ok(is_in_step)
    }

    /// What has landed is read from git. The other files that a sparse checkout leaves out cannot be had.
    fn note_skipped(&mut self, paths: &[String]) -> Result<()> {
        let outside = Error::invalid("it is outside this sparse checkout")
            .with_hint("run `git sparse-checkout add .engmem`");
        let intake = &mut self.intake;
        self.store.read(|reader| {
            for (path, id) in paths.iter().filter_map(|path| Some((path, log::event_at(path)?))) {
                if !intake.is_behind && reader.stage_of(&id)?.is_none() {
                    intake.set_aside(path, &outside);
                }
            }
            Ok(())
        })
    }

    /// Marks the events that are dated in the future, and unmarks those whose time has come.
    fn mark_the_future(&mut self) -> Result<()> {
        let now = self.now;
        let horizon = now.plus_days(CLOCK_SLACK_DAYS).unwrap_or(now);
        let crossing = self.store.read(|reader| reader.crossing(horizon))?;
        let mark = |writer: &Writer| {
            let marked = crossing
                .iter()
                .map(|(id, is_ahead)| writer.mark_ahead(id, is_ahead.then_some(now)));
            marked.filter_map(Result::transpose).collect()
        };
        if !crossing.is_empty() {
            self.write(mark)?;
            self.intake.met_the_future = crossing.iter().any(|(_, is_ahead)| *is_ahead);
        }
        Ok(())
    }
}

impl Intake {
    pub(super) fn unsigned_in_words(&self) -> Vec<String> {
        let mut paths = Vec::from_iter(&self.unsigned);
        paths.retain(|path| self.damaged.iter().all(|file| file.path != **path));
        paths.sort();
        paths.dedup();
        let in_words = |path| {
            format!(
                "{path} has no sha256, so it may have been altered; `git log` on it shows by whom"
            )
        };
        paths.into_iter().map(in_words).collect()
    }
}

pub(super) fn events_from_the_future(reader: &Reader) -> Result<Vec<String>> {
    let events = reader.events_ahead()?;
    let in_words = |(memory, kind, at): &(MemoryId, String, Timestamp)| {
        format!(
            "{memory:.12} was {kind} on {}, which lies in the future, so that date counts for nothing",
            at.day()
        )
    };
    let mut warnings: Vec<_> = events.iter().take(MAX_NAMED).map(in_words).collect();
    let more = events.len().saturating_sub(MAX_NAMED);
    warnings.extend((more > 0).then(|| format!("{more} more events are dated in the future")));
    Ok(warnings)
}

fn first_few(mut warnings: Vec<String>, predicate: &str) -> Vec<String> {
    let more = warnings.len().saturating_sub(MAX_NAMED);
    warnings.truncate(MAX_NAMED);
    warnings.extend(
        (more > 0).then(|| format!("{more} more files {predicate}; `engmem sync` names them")),
    );
    warnings
}
