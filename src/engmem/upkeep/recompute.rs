//! The nightly job. Nothing depends on it but churn, and the scores that SQL sees.

use std::path::Path;

use serde::Serialize;

use crate::code::{Churn, Tracker};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::progress::Task;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::judge::Judge;
use crate::lock::try_lock;
use crate::store::{Score, Selection, sibling};

/// Memories scored between two commits. Other writers get their turn meanwhile.
const BATCH: usize = 2000;

/// What came of a recompute.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Recomputed {
    /// Whether another copy was running, so that this one did nothing.
    pub stepped_aside: bool,
    /// The memories that were scored.
    pub memories: usize,
    /// Their citations.
    pub citations: usize,
    /// The memories that have become outdated since the last run in this checkout.
    pub newly_outdated: Vec<MemoryId>,
    /// Those that have become doubtful.
    pub newly_doubtful: Vec<MemoryId>,
    /// Those that were outdated or doubtful then, and are neither now.
    pub cleared: Vec<MemoryId>,
    /// Those that have had cited code change since then.
    pub newly_stale: Vec<MemoryId>,
    /// The volatile claims that have expired since then.
    pub newly_expired: Vec<MemoryId>,
    /// Those that were stale or expired then, and are not now.
    pub recovered: Vec<MemoryId>,
    /// The memories that were given vectors.
    pub embedded: usize,
    /// The backup that it made, if it was the day's first run.
    pub backup: Option<String>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

impl Engmem {
    /// Checks every citation, reads churn from git, records every score, makes missing vectors,
    /// tidies the store and backs it up. However often it runs, and wherever it is cut short, the scores come out
    /// the same.
    pub fn recompute(&mut self, now: Timestamp) -> Result<Recomputed> {
        let mut report = Recomputed::default();
        // Personal memory has no nightly job of its own, and needs its backup as much.
        let of_personal = self.also_personal(|it| Ok(it.recompute(now)?.warnings));
        report.warnings.extend(of_personal.iter().map(|it| format!("personal memory: {it}")));
        if !self.store.exists() {
            return Ok(report);
        }
        let Some(_lock) = try_lock(&sibling(self.path(), ".recompute"))? else {
            return Ok(Recomputed { stepped_aside: true, ..report });
        };
        let (checkout, commit) = (self.checkout.name(), self.checkout.head());
        let live = Selection { statuses: Status::LIVE.into(), ..Selection::default() };
        let store = self.store.existing()?;
        let run = store.write(|writer| writer.begin_run(&checkout, commit.as_deref(), now))?;
        let (mut ids, oldest) = store
            .read(|reader| Ok((reader.select_all(&live)?, reader.oldest_vouching_for_code()?)))?;
        // Scores lie in this order. In any other, each batch would rewrite most of a large table's pages.
        ids.sort_unstable();
        let churn = oldest
            .map_or_else(|| Ok(Churn::default()), |since| Churn::read(self.checkout.git()?, since));
        if let Err(why) = &churn {
            report.warnings.push(format!(
                "git's history could not be read, so churn is as it was last recorded: {why}"
            ));
        }

        // One judge serves every batch, so that the repository is searched once.
        let mut judge = Judge::new(Tracker::new(&self.checkout));
        judge.forks = &self.log.forks;
        for (number, batch) in ids.chunks(BATCH).enumerate() {
            self.reporter.report(Task::Recompute, (number * BATCH) as u64, ids.len() as u64);
            let mut scores = Vec::new();
            store.read(|reader| {
                let inspector =
                    Inspector::new(reader, &judge, &self.config, &self.observations, now);
                Inspector { churn: churn.as_ref().ok(), ..inspector }.each(batch, |_, memory| {
                    match memory {
                        Ok(memory) => {
                            report.citations += memory.citations.len();
                            scores.push(score(memory));
                        }
                        Err(error) => {
                            report.warnings.push(format!("a memory was not scored: {error}"))
                        }
                    }
                    Ok(())
                })
            })?;
            report.memories += scores.len();
            store.write(|writer| {
                self.observations.take().record(writer, &checkout, commit.as_deref())?;
                scores.iter().try_for_each(|score| writer.put_score(run, &checkout, score))
            })?;
        }
        self.reporter.report(Task::Recompute, ids.len() as u64, ids.len() as u64);

        if self.embeddings.are_on() {
            match self.embeddings.catch_up(store, &self.reporter)? {
                Ok(embedded) => report.embedded = embedded,
                Err(reason) => {
                    report.warnings.push(format!("missing vectors were not made: {reason}"))
                }
            }
        }
        store.write(|writer| writer.note_full_check(&checkout, now))?;
        store.write(|writer| {
            let mut gone = writer.holding_checkouts()?;
            gone.retain(|checkout| !Path::new(checkout).exists());
            gone.iter().try_for_each(|checkout| writer.release(checkout))?;
            writer.compact_text_index()
        })?;
        for (id, news) in store.write(|writer| writer.finish_run(run, &checkout))? {
            match news.as_str() {
                "stale" => report.newly_stale.push(id),
                "expired" => report.newly_expired.push(id),
                "sound" => report.recovered.push(id),
                "outdated" => report.newly_outdated.push(id),
                "doubtful" => report.newly_doubtful.push(id),
                _ => report.cleared.push(id),
            }
        }
        store.truncate_wal(true)?;
        match self.back_up_nightly(now) {
            Ok(backup) => report.backup = backup.map(|backup| backup.path),
            Err(error) => report.warnings.push(format!("no backup was made: {error}")),
        }
        Ok(report)
    }
}

fn score(memory: Memory) -> Score {
    let condition = match (memory.has_broken_citation(), memory.expired) {
        (true, _) => "stale",
        (_, true) => "expired",
        _ => "sound",
    };
    Score {
        memory: memory.id,
        outlook: memory.outlook,
        corroboration: memory.corroboration_status,
        confidence: memory.confidence,
        condition,
        vouched_at: memory.vouched_at,
        factors: memory.decay_factors,
    }
}
