//! Checking the store and what it depends on, and repairing what can be derived again.

use serde::Serialize;

use crate::code::{BranchSearch, DEFAULT_BRANCH_SETTING, GitError, short_name};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Soundness;
use crate::embed::{Manifest, Workload};
use crate::engmem::Engmem;
use crate::engmem::embeddings::in_words;
use crate::engmem::transfer::LogCheckup;
use crate::integrations::programs;
use crate::integrations::setup;
use crate::store::{Reader, TEXT_INDEX};

/// A nightly job that has not finished for this long is not running.
const MISSED_DAYS: f64 = 7.0;

/// Clocks differ by less than this without anything being wrong.
const CLOCK_SLACK_DAYS: f64 = 1.0 / 24.0;

const FIX: &str = "`engmem doctor --fix` derives it again";
const RESTORE: &str = "`engmem restore` puts back the latest backup, and keeps this file";
const LOCAL_DISK: &str = "keep it on a local disk, with --db or ENGMEM_DB";

/// What the doctor found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether no check found a fault.
    pub sound: bool,
    /// Each check, in order.
    pub checks: Vec<Finding>,
}

/// How one check came out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What was checked.
    pub name: &'static str,
    /// The outcome.
    pub status: Soundness,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub cure: Option<String>,
}

/// A status, what was found, and its cure.
type Outcome = (Soundness, String, Option<String>);

fn fine(detail: impl Into<String>) -> Result<Outcome> {
    Ok((Soundness::Ok, detail.into(), None))
}

fn warning(detail: impl Into<String>, cure: impl Into<String>) -> Result<Outcome> {
    Ok((Soundness::Warning, detail.into(), Some(cure.into())))
}

fn fault(detail: impl Into<String>, cure: impl Into<String>) -> Result<Outcome> {
    Ok((Soundness::Fault, detail.into(), Some(cure.into())))
}

fn finding(name: &'static str, outcome: Result<Outcome>) -> Finding {
    let failed = |error: Error| {
        let cure = if error.kind() == ErrorKind::Damaged { Some(RESTORE) } else { error.hint() };
        (Soundness::Fault, error.to_string(), cure.map(String::from))
    };
    let (status, detail, cure) = outcome.unwrap_or_else(failed);
    Finding { name, status, detail, cure }
}

fn check_log(log: &LogCheckup) -> Result<Outcome> {
    let all = [&log.secrets[..], &log.faults, &log.doubts].concat().join("\n");
    match () {
        () if !log.secrets.is_empty() => {
            warning(all, "if it is a secret, replace it, and `engmem forget` the memory")
        }
        () if !all.is_empty() => warning(all, "`engmem sync --check` names them too"),
        () => fine(format!("files that can be read, with no gap and no secret: {}", log.files)),
    }
}

fn check_leaks(log: &LogCheckup) -> Result<Outcome> {
    const CURE: &str = "`engmem forget` each memory that says too much, and store it again; git's history keeps what was committed, so replace any secret";
    let ids: Vec<String> = log.leaks.reworded.iter().map(|id| format!("{id:.12}")).collect();
    let reworded = (!ids.is_empty()).then(|| {
        format!(
            "these were committed together with an earlier wording, which `engmem history` shows: {}",
            ids.join(" ")
        )
    });
    if log.leaks.found.is_empty() {
        let none = "the log has no code or note that git keeps from the team";
        return fine(reworded.map_or_else(|| none.into(), |more| format!("{none}\n{more}")));
    }
    warning(log.leaks.found.iter().cloned().chain(reworded).collect::<Vec<_>>().join("\n"), CURE)
}

impl Engmem {
    /// What the user should know whatever they are doing: settings that were passed over, a store on
    /// a network file system, a clock that has been set back, a store that is gone, and a failure
    /// of git in the calls so far.
    pub fn cautions(&mut self, now: Timestamp) -> Vec<String> {
        let mut cautions = self.config.warnings.clone();
        cautions.extend(self.checkout.git_warning());
        cautions.extend(self.on_network().map(|detail| format!("{detail}; {LOCAL_DISK}")));
        // A store that cannot be opened is reported by whatever needs it.
        cautions.extend(self.clock_set_back(now).ok().flatten());
        let store = self.store.opened();
        cautions.extend(store.and_then(|store| store.why_not_upgraded()).map(in_words));
        if !self.store.exists() && self.backups().is_ok_and(|backups| !backups.is_empty()) {
            cautions.push(
                "the store is gone, but it has backups; `engmem restore` puts back the latest"
                    .into(),
            );
        }
        cautions
    }

    fn on_network(&self) -> Option<String> {
        self.store.network().map(|kind| {
            format!("the store is on a network file system ({kind}), where SQLite can corrupt it")
        })
    }

    fn clock_set_back(&mut self, now: Timestamp) -> Result<Option<String>> {
        let last = if self.store.exists() {
            self.store.read(|reader| reader.last_arrival())?
        } else {
            None
        };
        Ok(last.filter(|last| last.days_since(now) > CLOCK_SLACK_DAYS).map(|last| {
            format!("the clock says {now}, but the last write was at {last}; ages count as 0, and validity goes by the clock")
        }))
    }

    /// Checks the store, the model, the nightly job and the clients. It changes nothing unless told
    /// to `fix`, and then only what can be derived from the events.
    pub fn doctor(&mut self, fix: bool, now: Timestamp) -> Diagnosis {
        let mut checks = self.check_store(now);
        let is_fixable = |check: &Finding| check.cure.as_deref() == Some(FIX);
        if fix && checks.iter().any(is_fixable) {
            let mut repair = || {
                self.store.write(|writer| writer.reset_text_index())?;
                self.rebuild()
            };
            let failure = repair().err().map(|error| finding("repair", Err(error)));
            let before = std::mem::replace(&mut checks, self.check_store(now));
            for (check, before) in checks
                .iter_mut()
                .zip(before)
                .filter(|(check, before)| check.status == Soundness::Ok && is_fixable(before))
            {
                (check.status, check.detail) = (Soundness::Fixed, before.detail);
            }
            checks.extend(failure);
        }
        let is_readable = checks.first().is_some_and(|file| file.status != Soundness::Fault);
        if is_readable {
            checks.push(finding("model", self.check_model()));
            checks.push(finding("schedule", self.check_schedule(now)));
            checks.push(finding("unfinished", self.check_unfinished(now)));
        }
        checks.push(finding(
            "disk",
            self.on_network().map_or_else(
                || fine("not known to be on a network"),
                |detail| fault(detail, LOCAL_DISK),
            ),
        ));
        checks.push(finding("git", self.check_git()));
        checks.push(finding("backups", self.check_backups()));
        checks.push(finding("clients", self.check_clients()));
        if is_readable {
            match self.check_log(now) {
                Ok(log) => checks.extend([
                    finding("branch", self.check_default_branch(&log)),
                    finding("log", check_log(&log)),
                    finding("leaks", check_leaks(&log)),
                ]),
                Err(error) => checks.push(finding("log", Err(error))),
            }
        }
        Diagnosis { sound: checks.iter().all(|check| check.status != Soundness::Fault), checks }
    }

    fn check_store(&mut self, now: Timestamp) -> Vec<Finding> {
        if !self.store.exists() {
            return vec![finding(
                "file",
                fine(format!("there is no store yet at {}", self.path().display())),
            )];
        }
        let path = self.path().display().to_string();
        let all = |reader: &Reader| {
            let (in_index, elsewhere): (Vec<_>, Vec<_>) =
                reader.damage()?.into_iter().partition(|fault| {
                    fault.contains(TEXT_INDEX) && fault.to_lowercase().contains("fts5")
                });
            let missing =
                reader.missing_from_schema()?.into_iter().map(|name| format!("it has lost {name}"));
            if let Some(first) = elsewhere.into_iter().chain(missing).next() {
                return Ok(vec![finding(
                    "file",
                    fault(format!("{path} is damaged: {first}"), RESTORE),
                )]);
            }
            let (text, tables): (Vec<_>, Vec<_>) = reader
                .tables_unlike_events(now)?
                .into_iter()
                .partition(|table| *table == TEXT_INDEX);
            let derived = |is_sound: bool, sound: &str, unsound: String| {
                if is_sound { fine(sound) } else { fault(unsound, FIX) }
            };
            Ok(vec![
                finding("file", fine(format!("{path} passes SQLite's integrity check"))),
                finding(
                    "tables",
                    derived(
                        tables.is_empty(),
                        "they agree with the events",
                        format!("these do not agree with the events: {}", tables.join(", ")),
                    ),
                ),
                finding(
                    "text index",
                    derived(
                        text.is_empty() && in_index.is_empty(),
                        "it agrees with the memories",
                        "it does not agree with the memories".into(),
                    ),
                ),
                finding(
                    "vector index",
                    derived(
                        reader.is_vector_index_sound()?,
                        "it agrees with the memories",
                        "it does not agree with the memories".into(),
                    ),
                ),
            ])
        };
        self.store
            .existing()
            .and_then(|store| store.read(all))
            .unwrap_or_else(|error| vec![finding("file", Err(error))])
    }

    fn check_model(&mut self) -> Result<Outcome> {
        let status = self.model_status()?;
        let Some(model) = status.model else { return fine("turned off") };
        if let Some(why) = status.warnings.first() {
            let (detail, cure) =
                why.rsplit_once("; ").unwrap_or((why, "see `engmem model status`"));
            return fault(detail, cure);
        }
        if !model.downloaded {
            return warning(
                format!("{} has not been downloaded", model.name),
                "`engmem model fetch` gets it now",
            );
        }
        let loaded = self.embeddings.model_for(self.store.existing()?, Workload::Brief)?;
        if let Err(why) = loaded.and_then(|it| it.try_out().map_err(|error| in_words(&error))) {
            return fault(why, "choose another with `engmem model use`");
        }
        match (status.switch, status.awaiting_vectors) {
            (Some(switch), _) => warning(
                format!("the change to {} is not finished", switch.to),
                format!("`engmem model use {}` goes on", switch.to),
            ),
            (_, 0) => fine(match Manifest::better_than(&model.name) {
                Some(better) => format!(
                    "{} runs; `engmem model use {better}` finds the right note more often",
                    model.name
                ),
                None => format!("{} runs", model.name),
            }),
            (_, count) => warning(
                format!("memories without vectors: {count}"),
                "`engmem recompute` makes them",
            ),
        }
    }

    fn check_schedule(&mut self, now: Timestamp) -> Result<Outcome> {
        let status = match self.schedule_status() {
            Ok(status) => status,
            Err(error) => {
                return warning(
                    format!("it could not be looked up: {error}"),
                    "see `engmem schedule status`",
                );
            }
        };
        let look = "`engmem schedule install` writes it again; the scheduler's log may say why";
        match status.last_run {
            _ if !status.installed => fine("no nightly job was asked for"),
            None => warning(
                "the nightly job has not run yet",
                "if that is still so tomorrow, see the scheduler's log",
            ),
            Some(at) if now.days_since(at) > MISSED_DAYS => {
                fault(format!("the nightly job last finished on {}", at.day()), look)
            }
            Some(at) => fine(format!("the nightly job last finished on {}", at.day())),
        }
    }

    fn check_unfinished(&mut self, now: Timestamp) -> Result<Outcome> {
        let counts = self.store.read(|reader| reader.counts())?;
        if let Some((detail, cure)) =
            self.unfinished_patches().first().and_then(|text| text.split_once("; "))
        {
            return warning(detail, cure);
        }
        match (counts.held_events, counts.unknown_events, self.clock_set_back(now)?) {
            (held @ 1.., ..) => warning(
                format!("events that wait for an earlier one: {held}"),
                "pull, and run `engmem sync`",
            ),
            (_, unknown @ 1.., _) => warning(
                format!("events that only a newer engmem understands: {unknown}"),
                "upgrade engmem, and run `engmem rebuild`",
            ),
            (.., Some(clock)) => warning(clock, "set the clock right"),
            _ => fine("no patch or event is left half way"),
        }
    }

    fn check_git(&self) -> Result<Outcome> {
        const WITHOUT: &str = "until git works here, engmem follows code without its history";
        match self.checkout.git().and_then(|git| git.works().map(|()| git)) {
            Ok(git) if git.is_partial() => warning(
                GitError::Incomplete.to_string(),
                "`import` and `health --since` read old files; give them a clone without --filter",
            ),
            Ok(_) => fine("it can read this repository"),
            Err(error @ GitError::NotARepository) => fine(error.to_string()),
            Err(error @ GitError::Io(_)) => warning(error.to_string(), WITHOUT),
            Err(error) => fault(error.to_string(), WITHOUT),
        }
    }

    fn check_default_branch(&self, log: &LogCheckup) -> Result<Outcome> {
        const WITHOUT: &str = "what a checkout's log holds counts in that checkout alone";
        let cure = format!("name it with `git config {DEFAULT_BRANCH_SETTING} NAME`, or fetch it");
        match &log.branches {
            None if self.checkout.git().is_err() => {
                fine("there is none outside git, so all that the log holds counts")
            }
            None => {
                fine("git does not say, so what is new in the log counts only in this checkout")
            }
            Some(BranchSearch { unknown_setting: Some(name), found, .. }) => {
                let instead =
                    found.as_ref().map_or(WITHOUT.into(), |it| format!("{} is used", it.name));
                warning(
                    format!(
                        "{DEFAULT_BRANCH_SETTING} names {name}, which is no branch here, so {instead}"
                    ),
                    cure,
                )
            }
            Some(BranchSearch { found: Some(branch), .. }) => match &branch.team {
                Some(team) => fine(format!(
                    "events land on {}, and a teammate's `forget` erases once {} holds it",
                    branch.name,
                    short_name(&team.name)
                )),
                None if log.files == 0 => fine(format!("events land on {}", branch.name)),
                None => warning(
                    format!(
                        "events land on {}, but the team's copy of it is not here, so a teammate's `forget` hides and does not erase",
                        branch.name
                    ),
                    "fetch it; if it was renamed, run `git remote set-head origin --auto`",
                ),
            },
            Some(_) if log.files == 0 => fine(format!("there is none yet, so {WITHOUT}")),
            Some(_) => warning(format!("there is none, so {WITHOUT}"), cure),
        }
    }

    fn check_backups(&self) -> Result<Outcome> {
        let backups = match self.backups() {
            Ok(backups) => backups,
            Err(error) => {
                return warning(
                    error.to_string(),
                    "set ENGMEM_DATA_DIR to a folder that you may write to",
                );
            }
        };
        // If the store cannot be read, its own check says so.
        if let Ok(Some((file, count))) = self.backup_with_lost_memories(&backups) {
            return warning(
                format!("memories that {file} has and the store lacks: {count}"),
                "give that file to `engmem restore`, or delete it if they are not wanted",
            );
        }
        match (backups.iter().find_map(|backup| backup.error.as_ref()), backups.first()) {
            (Some(error), _) => {
                warning(error.to_string(), "delete that file, and run `engmem backup`")
            }
            (_, Some(latest)) => fine(format!("the latest is {}", latest.path)),
            _ => fine("none yet; `engmem backup` and the nightly job make them"),
        }
    }

    fn check_clients(&self) -> Result<Outcome> {
        let site = setup::Site::Checkout(&self.checkout);
        let clients = setup::connected(&site);
        let (plan, names) = (
            setup::run(&site, &clients, true, true),
            clients.iter().map(|client| client.as_str()).collect::<Vec<_>>().join(" "),
        );
        match (plan.errors.into_iter().next(), plan.changes.first()) {
            _ if clients.is_empty() => fine("none is connected; `engmem setup` connects one"),
            (Some(error), _) => Err(error),
            (_, Some(change)) => warning(
                format!("{} is not as setup writes it", change.path),
                format!("`engmem setup {names}` brings it up to date"),
            ),
            _ if !programs::is_on_path("engmem") => warning(
                "the clients start engmem by name, and it is not on this PATH",
                "add its folder to the PATH",
            ),
            _ => fine(format!("connected: {names}")),
        }
    }
}
