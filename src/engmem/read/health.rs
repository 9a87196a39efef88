//! Checking one memory against the code, or all of them.

use serde::Serialize;

use super::base::Base;
use super::log_changes::{self, MemoryChange};
use super::memory::{Citation, Memory};
use crate::code::Filters;
use crate::domain::corroboration::{Band, band};
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::outlook::{FILTERED, Sign};
use crate::domain::reference::Reference;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::trust::Trust;
use crate::domain::vocabulary::{Gate, HealthStatus, Outlook, SignKind, Status};
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;

const UNREAD_BASE: &str =
    "the base could not be read, so all that is stale counts as broken by this change";

/// What a check of one memory found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The memory.
    pub memory_id: MemoryId,
    /// Its id, shortened.
    pub short_id: String,
    /// Its id in the source that it was imported from.
    pub external_id: Option<String>,
    /// What it says.
    pub statement: String,
    /// Whether it stays on this machine.
    pub private: bool,
    /// Whether all that is said of it here is for the team, as in [`Memory::shared`].
    pub shared: bool,
    /// What became of its citations.
    pub status: HealthStatus,
    /// Whether the statement is still true, as far as the code shows.
    pub outlook: Outlook,
    /// What speaks against it. With `since`, only what the change did.
    pub signs: Vec<Sign>,
    /// Whether it is healthy or exempt.
    pub valid: bool,
    /// Its citations; 0 if it is exempt.
    pub total_citations: usize,
    /// The same, under the name that health reports have for it.
    pub citation_count: usize,
    /// Those that are valid.
    pub valid_count: usize,
    /// Valid citations over all citations, and 0.5 with none.
    pub confidence: f64,
    /// What the confidence amounts to.
    #[serde(flatten)]
    pub band: Band,
    /// Whether it is a volatile claim that has gone too long without a validation.
    pub expired: bool,
    /// The citations whose code has changed or gone.
    pub stale_citations: Vec<Citation>,
    /// The citations that could not be checked.
    pub unchecked_citations: Vec<Citation>,
    /// Why the memory could not be read.
    pub error_message: Option<String>,
}

impl From<&Memory> for Verification {
    fn from(memory: &Memory) -> Self {
        let counted = if memory.exempt { &[][..] } else { &memory.citations };
        let invalid = counted.iter().filter(|citation| !citation.valid).cloned();
        let (stale_citations, unchecked_citations): (Vec<_>, Vec<_>) =
            invalid.partition(|citation| citation.state.is_broken());
        let status = if memory.trust().is_stale {
            HealthStatus::Stale
        } else if memory.exempt {
            HealthStatus::Exempt
        } else if unchecked_citations.is_empty() {
            HealthStatus::Healthy
        } else {
            HealthStatus::Unchecked
        };
        Self {
            memory_id: memory.id.clone(),
            short_id: memory.short_id.clone(),
            external_id: memory.external_id.clone(),
            statement: memory.statement.clone(),
            private: memory.private,
            shared: memory.shared,
            outlook: memory.outlook,
            signs: memory.signs.clone(),
            valid: matches!(status, HealthStatus::Healthy | HealthStatus::Exempt),
            total_citations: counted.len(),
            citation_count: counted.len(),
            valid_count: counted.len() - stale_citations.len() - unchecked_citations.len(),
            confidence: memory.confidence,
            band: band(memory.confidence, counted.len(), status == HealthStatus::Unchecked),
            expired: memory.expired,
            stale_citations,
            unchecked_citations,
            status,
            error_message: None,
        }
    }
}

impl Verification {
    /// The outlook that its `signs` give.
    pub fn gravest_sign(&self) -> Option<Outlook> {
        self.signs.iter().map(|sign| sign.outlook).min()
    }

    /// Whether it fails a check. With `since`, only what the change did counts.
    pub fn fails(&self, gate: Option<Gate>) -> bool {
        self.trust().fails(gate)
    }

    /// Whether a report shows it: it fails, a person should look at it, or it was not checked in full.
    #[doc(hidden)]
    pub fn is_notable(&self, gate: Option<Gate>) -> bool {
        self.fails(gate)
            || self.trust().is_suspect()
            || matches!(self.status, HealthStatus::Error | HealthStatus::Unchecked)
    }

    fn trust(&self) -> Trust {
        let has_expired = self.signs.iter().any(|sign| sign.kind == SignKind::Expired);
        Trust {
            outlook: self.gravest_sign().unwrap_or(self.outlook.max(Outlook::Unknown)),
            is_stale: has_expired || !self.stale_citations.is_empty(),
        }
    }

    /// The entry without the digests of secrets, and without the text of files that git filters.
    pub(crate) fn for_a_report(mut self, filters: &Filters) -> Self {
        let is_filtered = |path: &str| filters.apply_to(path);
        self.signs = self.signs.into_iter().map(|sign| sign.for_a_report(is_filtered)).collect();
        for citation in self.stale_citations.iter_mut().chain(&mut self.unchecked_citations) {
            let pinned = Reference::parse_quietly(&citation.pinned_place);
            if is_filtered(&citation.path) || pinned.is_some_and(|it| is_filtered(&it.path)) {
                (citation.snippet, citation.diff, citation.symbol) = (None, None, None);
                if citation.state.is_broken() {
                    citation.mismatch_reason = Some(format!("it is in a file {FILTERED}"));
                }
            }
            let texts = [&mut citation.snippet, &mut citation.mismatch_reason, &mut citation.diff];
            for text in texts.into_iter().flatten() {
                *text = secrets::without_digests(text);
            }
        }
        self
    }

    pub(crate) fn unreadable(id: &MemoryId, why: String) -> Self {
        Self {
            memory_id: id.clone(),
            short_id: id.to_string(),
            external_id: None,
            statement: String::new(),
            private: false,
            shared: true,
            outlook: Outlook::Unknown,
            signs: Vec::new(),
            status: HealthStatus::Error,
            valid: false,
            total_citations: 0,
            citation_count: 0,
            valid_count: 0,
            confidence: 0.0,
            band: band(0.0, 0, false),
            expired: false,
            stale_citations: Vec::new(),
            unchecked_citations: Vec::new(),
            error_message: Some(why),
        }
    }
}

/// What a health check should cover.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HealthCheck {
    /// Report only what was broken since the checkout left this revision.
    pub since: Option<String>,
    /// Also list the memories that have no links.
    pub include_graph: bool,
    /// Leave out what is not for the team, such as private memories and drafts.
    pub shared_only: bool,
}

/// The state of every active or draft memory in this checkout.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// When it was checked.
    pub checked_at: Timestamp,
    /// The commit that `since` came to.
    pub since: Option<String>,
    /// With `since`, what the change does to the team's memory, the weightiest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<MemoryChange>>,
    /// The counts.
    pub summary: HealthSummary,
    /// Worst first. With `since`, only those that were broken since.
    pub entries: Vec<Verification>,
    /// The memories that have no links, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orphans: Option<Vec<MemoryId>>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

impl Health {
    /// Puts the entries for files that could not be read first, and counts them.
    pub(crate) fn add_unreadable(&mut self, entries: Vec<Verification>) {
        for entry in &entries {
            self.summary.count(entry, false);
        }
        self.entries.splice(0..0, entries);
    }
}

/// How many memories came out each way.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct HealthSummary {
    /// All that are active or drafts.
    pub total: usize,
    /// Those of them that cite code.
    pub with_citations: usize,
    /// With `since`: left as they were by the change. They are not judged, and are in no count below.
    pub untouched: usize,
    /// Every citation is valid, or there are none.
    pub healthy: usize,
    /// Cited code has changed or gone, or a volatile claim has expired.
    pub stale: usize,
    /// With `since`: stale for an earlier reason, and not counted in `stale`.
    pub already_stale: usize,
    /// A citation could not be checked, and none is stale.
    pub unchecked: usize,
    /// Exempt from checks.
    pub exempt: usize,
    /// Could not be read.
    pub errors: usize,
    /// Outdated, whatever their citations. With `since`, made so by the change.
    pub outdated: usize,
    /// Doubtful, likewise.
    pub doubtful: usize,
    /// Unaffected, whatever their citations.
    pub unaffected: usize,
    /// Nothing in them could be checked.
    pub unknown: usize,
    /// Those with a sign or a broken citation that no reader has answered for. A recheck finds more.
    pub to_recheck: usize,
}

impl HealthSummary {
    /// `is_old_news` is whether `since` has left the entry no broken citation.
    fn count(&mut self, entry: &Verification, is_old_news: bool) {
        self.total += 1;
        self.with_citations += usize::from(entry.total_citations > 0);
        *match entry.status {
            HealthStatus::Error => &mut self.errors,
            HealthStatus::Stale if is_old_news => &mut self.already_stale,
            HealthStatus::Stale => &mut self.stale,
            HealthStatus::Unchecked => &mut self.unchecked,
            HealthStatus::Healthy => &mut self.healthy,
            HealthStatus::Exempt => &mut self.exempt,
        } += 1;
        match (entry.gravest_sign(), entry.outlook) {
            (Some(Outlook::Outdated), _) => self.outdated += 1,
            (Some(_), _) => self.doubtful += 1,
            (_, Outlook::Unaffected) => self.unaffected += 1,
            (_, Outlook::Unknown) if entry.status != HealthStatus::Error => self.unknown += 1,
            _ => {}
        }
    }

    /// Whether any memory has this outlook or a worse one.
    pub fn has_any(&self, outlook: Outlook) -> bool {
        self.outdated > 0 || outlook > Outlook::Outdated && self.doubtful > 0
    }
}

impl Engmem {
    /// Checks one memory.
    pub fn verify(&mut self, id: &str, now: Timestamp) -> Result<Verification> {
        let verification = Verification::from(&self.show(id, now)?);
        Ok(verification.for_a_report(&Filters::new(&self.checkout)))
    }

    /// Checks every active or draft memory.
    pub fn health(&mut self, check: &HealthCheck, now: Timestamp) -> Result<Health> {
        self.with_whole_log(now, |engmem, unread| {
            let mut health = engmem.check_every_memory(check, now)?;
            let entries = unread.iter().map(|file| {
                Verification::unreadable(&MemoryId::of_note(&file.path), file.to_string())
            });
            health.add_unreadable(entries.collect());
            Ok(health)
        })
    }

    fn check_every_memory(&mut self, check: &HealthCheck, now: Timestamp) -> Result<Health> {
        self.inspect(now, |inspector| {
            let base = check
                .since
                .as_deref()
                .map(|revision| Base::new(inspector, revision))
                .transpose()?;
            let mut entries = Vec::new();
            let mut summary = HealthSummary::default();
            let answers = Answers::read(inspector.reader)?;
            let mut ids = inspector.live()?;
            if let Some(base) = &base {
                let others;
                (ids, others) = base.touched(inspector, ids)?;
                for other in others.iter().filter(|it| it.is_shared || !check.shared_only) {
                    summary.total += 1;
                    summary.untouched += 1;
                    summary.with_citations += usize::from(other.has_citations);
                }
            }
            inspector.each(&ids, |id, memory| {
                let unreadable = |error: Error| Verification::unreadable(id, error.to_string());
                let is_active = memory.as_ref().is_ok_and(|it| it.status == Status::Active);
                let mut entry =
                    memory.map_or_else(unreadable, |memory| Verification::from(&memory));
                if check.shared_only && !entry.shared {
                    return Ok(());
                }
                if let Some(base) = base.as_ref().filter(|_| entry.status == HealthStatus::Stale) {
                    base.keep_newly_broken(&inspector.record(id)?, &mut entry.stale_citations);
                }
                if let Some(base) = base.as_ref().filter(|_| !entry.signs.is_empty()) {
                    base.keep_new_signs(inspector, id, &mut entry.signs)?;
                }
                let is_old_news = base.is_some() && entry.stale_citations.is_empty();
                summary.count(&entry, is_old_news);
                let (signs, tree) = (&entry.signs, &inspector.tracker.tree);
                summary.to_recheck += usize::from(
                    is_active
                        && (signs.iter().any(Sign::is_about_code)
                            || !entry.stale_citations.is_empty())
                        && answers.with_signs(id.as_str(), None, signs, tree).is_none(),
                );
                if !is_old_news || !entry.signs.is_empty() || entry.status == HealthStatus::Error {
                    entries.push(entry.for_a_report(&inspector.tracker.tree.filters));
                }
                Ok(())
            })?;
            if base.is_none() {
                inspector.observations.borrow_mut().checked_everything(now);
            }
            // Among the memories without a sign, the stale ones come first.
            let rank = |it: &Verification| {
                (it.status != HealthStatus::Error, it.outlook.min(Outlook::Unknown), it.status)
            };
            entries.sort_by(|a, b| {
                let by_count = b.stale_citations.len().cmp(&a.stale_citations.len());
                rank(a).cmp(&rank(b)).then(a.confidence.total_cmp(&b.confidence)).then(by_count)
            });
            let mut orphans =
                check.include_graph.then(|| inspector.reader.orphans()).transpose()?;
            if let Some(orphans) = orphans.as_mut().filter(|_| check.shared_only) {
                orphans.retain(|id| inspector.record(id).is_ok_and(|it| it.is_wholly_shared));
            }
            let checkout = inspector.tracker.checkout();
            let (changes, unread) =
                match base.as_ref().map(|it| log_changes::since(checkout, &it.commit)) {
                    Some(Ok((changes, unread))) => (Some(changes), unread),
                    Some(Err(why)) => (
                        None,
                        vec![format!("what the change does to the log could not be read: {why}")],
                    ),
                    None => (None, Vec::new()),
                };
            let unread_base = base
                .as_ref()
                .and_then(|base| base.judge.tracker.gap())
                .map(|why| format!("{UNREAD_BASE}: {why}"));
            Ok(Health {
                warnings: unread_base
                    .into_iter()
                    .chain(unread)
                    .chain(checkout.git_warning())
                    .collect(),
                checked_at: now,
                since: base.map(|base| base.commit),
                changes,
                summary,
                entries,
                orphans,
            })
        })
    }
}
