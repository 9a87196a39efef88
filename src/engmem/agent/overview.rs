//! The briefing at the start of a session: a map of what is known.

use std::cmp::Reverse;

use super::briefing::{Briefing, Section};
use super::card::{cut, inert_json};
use super::offer::Offer;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Severity, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::parallel;
use crate::store::Selection;

/// The tag that puts a memory in every briefing.
const PINNED: &str = "pinned";

/// For each so many bytes of the budget, one memory is looked at for each section.
const BYTES_PER_MEMORY: usize = 300;

/// A store of more memories than a briefing could hold gives only this share of it to the others.
const OTHERS_SHARE: usize = 3;

const TOPICS: usize = 10;
const TOPIC_CHARS: usize = 40;

impl Engmem {
    /// Nobody asked for these memories, so they do not count as retrieved.
    pub(super) fn brief(&mut self, budget: usize, now: Timestamp) -> Result<Briefing> {
        let base = self.default_branch()?.and_then(|branch| branch.tips.into_iter().next());
        let personal =
            self.also_approved_personal(|it| it.inspect(now, |it| it.weightiest_personal(budget)));
        self.inspect(now, |inspector| inspector.briefing(base.as_deref(), &personal, budget))
    }
}

fn is_trusted(memory: &Memory) -> bool {
    memory.status == Status::Active && !memory.trust().is_suspect()
}

fn is_pinned(memory: &Memory) -> bool {
    memory.tags.iter().any(|tag| tag == PINNED)
}

impl Inspector<'_> {
    /// As many as fit their share of the budget, which the repository's own must have most of.
    fn weightiest_personal(&self, budget: usize) -> Result<Vec<Memory>> {
        let limit = budget.div_ceil(BYTES_PER_MEMORY * OTHERS_SHARE);
        let ids = self.reader.select_weightiest(&self.in_force(None)?, PINNED, limit)?;
        let mut memories = self.memories(&ids.into_iter().map(|(id, _)| id).collect::<Vec<_>>())?;
        let mut room = budget / OTHERS_SHARE;
        memories.retain(|memory| {
            let bytes = inert_json(&Offer::about(memory, &[]).full()).len();
            room.checked_sub(bytes).map(|left| room = left).is_some()
        });
        Ok(memories)
    }

    fn briefing(&self, base: Option<&str>, personal: &[Memory], budget: usize) -> Result<Briefing> {
        let (all, limit, checkout) = (
            self.in_force(None)?,
            budget.div_ceil(BYTES_PER_MEMORY).max(2),
            self.tracker.checkout(),
        );
        let total = self.reader.count_selected(&all)?;
        let is_large = total > limit;
        let (weightiest, changed) = parallel::join(
            || {
                let ids = self.reader.select_weightiest(&all, PINNED, limit)?;
                let others = if is_large { limit.div_ceil(OTHERS_SHARE) } else { limit };
                let weighty = ids.iter().take_while(|(_, is_weighty)| *is_weighty).count();
                let ids = ids.into_iter().map(|(id, _)| id).take(weighty + others);
                self.memories(&ids.collect::<Vec<_>>())
            },
            || checkout.ask_git(|git| git.changed_on_branch(base)).unwrap_or_default(),
        );
        let (mut foremost, mut others): (Vec<_>, Vec<_>) = weightiest?
            .into_iter()
            .partition(|it| is_trusted(it) && (is_pinned(it) || it.severity == Severity::High));
        foremost.sort_by_key(|memory| !is_pinned(memory));
        let mut on_branch = self.resting_on(&changed, limit)?;
        on_branch.retain(|memory| foremost.iter().all(|other| other.id != memory.id));
        on_branch.sort_by_key(|memory| (!memory.trust().is_suspect(), Reverse(memory.severity)));
        others.retain(|memory| on_branch.iter().all(|other| other.id != memory.id));
        // A note on some lines will come up when its file is opened, and the others have only this chance.
        others.sort_by_key(|it| (!is_trusted(it), it.citations.iter().any(|it| it.line.is_some())));
        if is_large && foremost.iter().chain(&others).any(is_trusted) {
            others.retain(is_trusted);
        }

        let is_first = foremost.is_empty() && on_branch.is_empty() && personal.is_empty();
        let others_label = if is_large {
            "Others, those that are most used or linked to first:"
        } else if is_first {
            ""
        } else {
            "Others:"
        };
        let sections = [
            Section::new("Pinned or severe:", foremost.iter().map(|it| Offer::about(it, &[]))),
            Section::new(
                "About the files that this branch has changed:",
                on_branch.iter().map(|it| Offer::about(it, &changed)),
            ),
            Section::new(
                "The user's personal notes:",
                personal.iter().map(|it| Offer::about(it, &[])),
            ),
            Section::new(
                others_label,
                others.iter().map(|memory| {
                    if is_large { Offer::aside(memory, &[]) } else { Offer::about(memory, &[]) }
                }),
            ),
        ];
        let map = if is_large { self.topics(&all)? } else { String::new() };
        let map = Some(map).filter(|map| 3 * map.len() <= budget).unwrap_or_default();
        let briefing = Briefing::of(
            &self.counts(&all, total)?,
            &sections,
            &map,
            total + personal.len(),
            budget,
        );
        Ok(Briefing { changed, ..briefing })
    }

    /// The weightiest memories that cite these files or have grounds in them.
    fn resting_on(&self, paths: &[String], limit: usize) -> Result<Vec<Memory>> {
        let ids: Vec<MemoryId> = self.reader.resting_on(paths)?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids = self.reader.select_weightiest(&self.in_force(Some(ids))?, PINNED, limit)?;
        self.memories(&ids.into_iter().map(|(id, _)| id).collect::<Vec<_>>())
    }

    fn counts(&self, all: &Selection, total: usize) -> Result<String> {
        if total == 0 || self.tracker.checkout().is_personal() {
            return Ok("The user keeps personal notes in engmem, for every repository.".into());
        }
        let (drafts, outdated) =
            self.reader.count_in_doubt(all, &self.tracker.checkout().name())?;
        let counts =
            [(total, "in all"), (drafts, "unreviewed"), (outdated, "outdated when last checked")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        Ok(format!(
            "This repository keeps decisions, risks and lessons in engmem ({}).",
            counts.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
        ))
    }

    /// Names are anyone's text, and so stand in JSON.
    fn topics(&self, all: &Selection) -> Result<String> {
        let line = |label: &str, mut counted: Vec<(String, u32)>| {
            counted.retain(|(name, count)| *count > 1 && name != PINNED);
            let named =
                |(name, count): &(String, u32)| format!("{} ({count})", cut(name, TOPIC_CHARS));
            let names: Vec<_> = counted.iter().take(TOPICS).map(named).collect();
            (!names.is_empty()).then(|| format!("{label}: {}\n", inert_json(&names)))
        };
        let lines = [
            line("Main topics", self.reader.topics(all)?),
            line("Most cited folders", self.reader.cited_folders(all)?),
        ];
        Ok(lines.into_iter().flatten().collect())
    }
}
