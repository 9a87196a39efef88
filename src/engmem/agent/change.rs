//! Controlled change: an agent says what it will touch, and is then held to it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::Agent;
use crate::code::Baseline;
use crate::domain::content::tidy_note;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::reference::{Part, Reference};
use crate::domain::scope::Scope;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::trajectory::{Effects, Trajectory};
use crate::domain::vocabulary::ChangeOutcome;
use crate::engmem::read::{Inspector, Memory};
use crate::engmem::write::Transaction;

const MAX_TTL_SECONDS: u32 = 7 * 86_400;
const MAX_SCOPE_ENTRIES: usize = 500;

/// A file whose lines cannot be compared counts as more than a line.
const UNKNOWN_LINES: usize = 2;

/// An intent to change some files.
#[derive(Clone, Debug)]
pub struct NewIntent {
    /// What the change is for.
    pub intent: String,
    /// The files that it will touch.
    pub scope: Scope,
    /// How long until it counts as abandoned.
    pub ttl_seconds: u32,
    /// Go ahead even if another intent has some of those files.
    pub despite_overlap: bool,
}

impl NewIntent {
    /// One that lasts four hours.
    pub fn new(intent: impl Into<String>, scope: Scope) -> Self {
        Self { intent: intent.into(), scope, ttl_seconds: 4 * 3600, despite_overlap: false }
    }
}

/// An intent that has been opened.
#[derive(Clone, Debug)]
pub struct Started {
    /// The intent.
    pub trajectory: Trajectory,
    /// False if another intent is in the way.
    pub edit_allowed: bool,
    /// The open intents in this checkout that have some of its files, each with those entries.
    pub overlaps: Vec<(Trajectory, Vec<String>)>,
}

/// What an intent came to.
#[derive(Clone, Debug)]
pub struct Finished {
    /// The intent, with its effects.
    pub trajectory: Trajectory,
    /// True if it is still open, because the change is not trivial and has no note or reason.
    pub needs_note: bool,
    /// The memories whose cited code the change has edited or removed.
    pub made_stale: Vec<Memory>,
    /// The memories that it has put in question, the gravest first.
    pub affected: Vec<Memory>,
}

/// What was so before the change, and is not to be blamed on it.
#[derive(Serialize, Deserialize)]
struct Before {
    tree: Baseline,
    stale: BTreeSet<MemoryId>,
    /// Each sign, as its memory and the key of its cause.
    #[serde(default)]
    signs: BTreeSet<(MemoryId, String)>,
}

impl Before {
    fn new(tree: Baseline, memories: &[Memory]) -> Self {
        let mut before = Self { tree, stale: BTreeSet::new(), signs: BTreeSet::new() };
        for memory in memories {
            before.stale.extend(memory.has_broken_citation().then(|| memory.id.clone()));
            before.signs.extend(memory.signs.iter().map(|it| (memory.id.clone(), it.cause_key())));
        }
        before
    }

    /// The memories that the change has made stale, and those that it has put in question.
    fn blame(&self, memories: Vec<Memory>, effects: &Effects) -> (Vec<Memory>, Vec<Memory>) {
        let is_own = |path: &String| {
            !effects.changed_files.is_empty() && !effects.external_changes.contains(path)
        };
        let mut made_stale = Vec::new();
        let mut affected = Vec::new();
        for memory in memories {
            let is_newly_stale = memory.has_broken_citation()
                && !self.stale.contains(&memory.id)
                && memory.citations.iter().any(|it| it.state.is_broken() && is_own(&it.path));
            let has_new_sign = memory.signs.iter().any(|sign| {
                sign.path.iter().any(is_own)
                    && !self.signs.contains(&(memory.id.clone(), sign.cause_key()))
            });
            if has_new_sign || is_newly_stale && memory.is_affected() {
                affected.push(memory.clone());
            }
            made_stale.extend(is_newly_stale.then_some(memory));
        }
        affected.sort_by_key(|memory| memory.outlook);
        (made_stale, affected)
    }
}

impl Agent<'_> {
    /// Opens an intent, and notes the state of the working tree.
    pub fn start_change(&mut self, new: &NewIntent, now: Timestamp) -> Result<Started> {
        let intent = tidy_note(Some(&new.intent))?.ok_or_else(|| {
            Error::invalid("intent: it is empty")
                .with_hint("say in a sentence what the change is for")
        })?;
        if !(1..=MAX_TTL_SECONDS).contains(&new.ttl_seconds) {
            return Err(Error::invalid(format!(
                "ttl_seconds: it must be from 1 to {MAX_TTL_SECONDS}"
            ))
            .with_hint("leave it out for four hours"));
        }
        let scope = Scope {
            allowed: self.stored_forms(&new.scope.allowed)?,
            forbidden: self.stored_forms(&new.scope.forbidden)?,
        };
        if scope.allowed.is_empty() {
            return Err(Error::invalid("scope: it names no file")
                .with_hint("list the files or folders that will change"));
        }
        let exposed = self.0.inspect(now, |inspector| inspector.exposed_to(&scope, &[]))?;
        let before = Before::new(Baseline::take(&self.0.checkout)?, &exposed);
        let mut trajectory = Trajectory {
            id: format!("int_{}", &Uuid::new_v4().simple().to_string()[..12]),
            intent,
            scope,
            client: self.name(),
            checkout: self.0.checkout.name(),
            outcome: ChangeOutcome::Open,
            started_at: now,
            expires_at: now.plus_seconds(new.ttl_seconds),
            finished_at: None,
            effects: Effects::default(),
            notes: Vec::new(),
            reason: None,
        };
        self.0.own_intents.push(trajectory.id.clone());
        // Under the write lock, so that of two agents that start at once, one is told.
        self.0.store.created()?.write(|writer| {
            let mut overlaps = Vec::new();
            for other in writer.intents_since(&trajectory.checkout, now, now)? {
                let shared = trajectory.scope.shared_with(&other.scope);
                if other.outcome == ChangeOutcome::Open && !shared.is_empty() {
                    overlaps.push((other, shared));
                }
            }
            let edit_allowed = overlaps.is_empty() || new.despite_overlap;
            if !edit_allowed {
                trajectory.outcome = ChangeOutcome::Blocked;
            }
            writer.put_intent(&trajectory, Some(json!(before)), now)?;
            Ok(Started { trajectory, edit_allowed, overlaps })
        })
    }

    /// Counts a proposal as the note of `intent`, or else of this agent's open intent.
    pub(super) fn credit_note(
        &mut self,
        note: &MemoryId,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<()> {
        let intent = intent.map(|id| self.enter(id, now)).transpose()?;
        let own = self.0.own_intents.clone();
        self.0.operation(now).commit(|tx| credit(tx, note, intent, &own))
    }

    fn stored_forms(&self, entries: &[String]) -> Result<Vec<String>> {
        if entries.len() > MAX_SCOPE_ENTRIES {
            return Err(Error::invalid(format!(
                "scope: it has more than {MAX_SCOPE_ENTRIES} entries"
            ))
            .with_hint("name folders instead"));
        }
        let stored = |entry: &str| {
            // A scope is made of files, so `path:12` stands for its file.
            let with_part = Reference::parse_quietly(entry).filter(|it| {
                it.part != Part::Whole && !self.0.checkout.root().join(entry).exists()
            });
            let path = self.0.checkout.relative(with_part.as_ref().map_or(entry, |it| &it.path));
            // Git knows a file by its real path, and not through a symlink.
            let real = |path: String| {
                self.0
                    .checkout
                    .writable(&path)
                    .ok()
                    .and_then(|real| self.0.checkout.within(&real))
                    .unwrap_or(path)
            };
            path.map(|path| secrets::mask(&real(path)).into_owned())
                .map_err(|error| error.about("scope"))
        };
        entries
            .iter()
            .map(|entry| entry.trim())
            .filter(|entry| !entry.is_empty())
            .map(stored)
            .collect()
    }

    /// The intent, which must not have ended. Later calls are about the checkout that it is in.
    pub fn enter(&mut self, id: &str, now: Timestamp) -> Result<Trajectory> {
        let trajectory = self.0.trajectory(id, now).map_err(|error| error.about("intent_id"))?;
        refuse_if_ended(&trajectory, now)?;
        if !Path::new(&trajectory.checkout).exists() {
            return Err(Error::invalid(format!(
                "intent_id: its worktree, {}, is gone",
                trajectory.checkout
            ))
            .with_hint("nothing more is needed: it holds up no other checkout, and will expire"));
        }
        if trajectory.checkout != self.0.checkout.name() {
            self.0.visit(Some(Path::new(&trajectory.checkout)))?;
        }
        Ok(trajectory)
    }

    /// Compares what has changed with the declared scope, and closes the intent. `reason` says why
    /// there is nothing worth a note.
    pub fn finish_change(
        &mut self,
        id: &str,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Finished> {
        let reason = tidy_note(reason)?;
        let started = self.enter(id, now)?;
        let (before, others) = self.0.store.read(|reader| {
            Ok((
                reader.baseline::<Before>(&started.id)?,
                reader.intents_since(&started.checkout, started.started_at, now)?,
            ))
        })?;
        let before = before.ok_or_else(|| expired(&started))?;
        let others = others
            .iter()
            .filter(|other| other.id != started.id && other.outcome != ChangeOutcome::Blocked);
        let claims: Vec<_> = others.map(|other| (other, other.scope.matcher())).collect();
        // An intent that has finished has said exactly which files were its own.
        let is_anothers = |path: &String| {
            claims.iter().any(|(other, covers)| {
                covers(path)
                    && (other.finished_at.is_none() || other.effects.changed_files.contains(path))
            })
        };
        let (mut effects, covers) = (Effects::default(), started.scope.matcher());
        for (path, lines) in before.tree.changes(&self.0.checkout)? {
            // One that was told to keep out is not charged with the work that it made way for.
            if (!covers(&path) || started.outcome == ChangeOutcome::Blocked) && is_anothers(&path) {
                effects.external_changes.push(path);
                continue;
            }
            effects.out_of_scope.extend((!covers(&path)).then(|| path.clone()));
            effects.changed_lines += lines.unwrap_or(UNKNOWN_LINES);
            effects.changed_files.push(path);
        }
        let exposed =
            self.0.inspect(now, |it| it.exposed_to(&started.scope, &effects.out_of_scope))?;
        let (made_stale, affected) = before.blame(exposed, &effects);
        effects.affected = affected.iter().map(|memory| memory.id.clone()).collect();
        effects.made_stale = made_stale.iter().map(|memory| memory.id.clone()).collect();
        let needs_note = !effects.is_trivial() && started.notes.is_empty() && reason.is_none();
        let mut trajectory = Trajectory { effects, reason, ..started.clone() };
        if !needs_note {
            trajectory.outcome =
                trajectory.effects.outcome(trajectory.outcome == ChangeOutcome::Blocked);
            trajectory.finished_at = Some(now);
            self.0.store.write(|writer| {
                writer
                    .trajectory(&trajectory.id, now)?
                    .iter()
                    .try_for_each(|it| refuse_if_ended(it, now))?;
                writer.put_intent(&trajectory, None, now)
            })?;
        }
        Ok(Finished { trajectory, needs_note, made_stale, affected })
    }
}

/// Counts a note towards an intent: by default the newest of this process's `own` whose scope it
/// is about. Two agents in one checkout often have the same name.
pub(super) fn credit(
    tx: &Transaction,
    note: &MemoryId,
    intent: Option<Trajectory>,
    own: &[String],
) -> Result<()> {
    let (checkout, now) = (tx.inspector.tracker.checkout().name(), tx.author.now);
    let mut open = tx.intents_since(&checkout, now, now)?;
    let record = tx.inspector.record(note)?;
    open.retain(|each| each.finished_at.is_none() && own.contains(&each.id));
    let is_about = |each: &Trajectory| {
        let covers = each.scope.matcher();
        record.pins().any(|pin| covers(&pin.path))
    };
    let likeliest =
        open.into_iter().min_by_key(|each| (each.outcome != ChangeOutcome::Open, !is_about(each)));
    intent.or(likeliest).iter().try_for_each(|intent| tx.note_for_intent(&intent.id, note))
}

fn refuse_if_ended(trajectory: &Trajectory, now: Timestamp) -> Result<()> {
    match trajectory.finished_at {
        Some(_) => Err(Error::invalid(format!(
            "intent_id: {} is finished, as {}",
            trajectory.id, trajectory.outcome
        ))
        .with_hint("start another change")),
        None if trajectory.expires_at <= now => Err(expired(trajectory)),
        None => Ok(()),
    }
}

fn expired(trajectory: &Trajectory) -> Error {
    Error::invalid(format!("intent_id: {} expired at {}", trajectory.id, trajectory.expires_at))
        .with_hint("notes can still be recorded without it; for more edits, start another change")
}

impl Inspector<'_> {
    /// The memories in force that rest on a file in the scope or among `others`, or that cite a
    /// file which is no longer as it was.
    fn exposed_to(&self, scope: &Scope, others: &[String]) -> Result<Vec<Memory>> {
        let covers = scope.matcher();
        let mut ids = self.reader.resting_on_any(|path| covers(path))?;
        ids.extend(self.reader.resting_on(others)?);
        ids.extend(self.disturbed_among(&self.reader.pinned_places()?));
        self.in_force_among(ids)
    }
}
