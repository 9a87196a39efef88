//! Importing: repeatable, resumable, and never stopped by one bad note.
//!
//! An imported memory's id comes from its source and its key there, so a note that is already in
//! is recognised, and an import that was cut short simply runs again.

mod identity;
mod pins;
mod plan;
mod relations;
mod report;
mod sources;
mod survey;

use std::collections::HashSet;
use std::io::Read;
use std::path::PathBuf;

use crate::code::Objects;
use crate::code::Tracker;
use crate::domain::content::Content;
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::domain::progress::Task;
use crate::domain::stage::Reception;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Format, Status};
use crate::engmem::Engmem;
use crate::engmem::embeddings::without_vectors;
use crate::judge::Judge;
use crate::store::WORTH_COMPACTING;
pub use identity::settle as settle_identities;
use pins::Pinner;
use plan::{Planner, Tie};
pub use relations::resolve as resolve_relations;
pub use report::{ImportReport, ImportedNote, LeftOut, SkippedRow, Standing, Vanished};
pub use sources::{Gathered, Item};
pub use survey::Importable;

/// Notes between two commits. A search sees each batch at once, and a kill loses only the last.
const BATCH: usize = 250;

/// Something to import.
#[non_exhaustive]
pub enum ImportSource<'a> {
    /// A file, or a folder with all that is below it.
    Path(PathBuf),
    /// A file's content from a pipe or from memory.
    Stream {
        /// The content.
        reader: &'a mut dyn Read,
        /// Stands for the file's path in the ids. Without it, a note is known by its text.
        name: Option<String>,
    },
}

/// How to import.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The form of the files, in place of what each seems to be.
    pub format: Option<Format>,
    /// Keep the new memories on this machine.
    pub private: bool,
    /// Leave the paths and symbols that the notes mention uncited.
    pub no_auto_cite: bool,
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
}

impl Engmem {
    /// Imports other tools' notes, or what [`export`](Self::export) wrote. A path that does not exist
    /// is an error, and then nothing is imported. A note that cannot be read costs only itself. An
    /// error part of the way says how much went in, and running the import again finishes it.
    pub fn import(
        &mut self,
        sources: Vec<ImportSource<'_>>,
        options: &ImportOptions,
        now: Timestamp,
    ) -> Result<ImportReport> {
        let mut report = ImportReport::default();
        self.import_reporting(sources, options, &mut report, now).map(|()| report)
    }

    /// As [`Self::import`], but after an error too, `report` has what went in.
    #[doc(hidden)]
    pub fn import_reporting(
        &mut self,
        sources: Vec<ImportSource<'_>>,
        options: &ImportOptions,
        report: &mut ImportReport,
        now: Timestamp,
    ) -> Result<()> {
        let options = &ImportOptions {
            private: options.private || self.is_personal(),
            no_auto_cite: options.no_auto_cite || self.is_personal(),
            ..options.clone()
        };
        let mut gathered = Gathered::from(sources, &self.checkout, options)?;
        self.store.read(|reader| {
            identity::settle(&mut gathered, reader, &self.checkout)?;
            relations::resolve(&mut gathered, reader)
        })?;
        gathered.report.vanished = self.vanished(&gathered)?;
        if !options.dry_run {
            return self.take_and_check(gathered, options, report, now).map_err(|error| {
                match (report.imported, report.updated) {
                    (0, 0) => error,
                    (imported, updated) => error
                        .about(&format!("stopped with {imported} imported and {updated} updated")),
                }
            });
        }
        let mut scratch = self.scratch()?;
        self.store.read(|reader| {
            scratch.store.write(|writer| {
                gathered.items.iter().try_for_each(|item| {
                    let as_own =
                        |event: &Event| Event { reception: Reception::default(), ..event.clone() };
                    writer.apply(
                        &reader.history(&item.id)?.all_events().map(as_own).collect::<Vec<_>>(),
                        now,
                    )
                })
            })
        })?;
        scratch.take_and_check(gathered, options, report, now)
    }

    fn take_and_check(
        &mut self,
        gathered: Gathered,
        options: &ImportOptions,
        report: &mut ImportReport,
        now: Timestamp,
    ) -> Result<()> {
        let ids: HashSet<MemoryId> = gathered.items.iter().map(|item| item.id.clone()).collect();
        self.take_gathered(gathered, options, report, now)?;
        self.inspect(now, |inspector| {
            let live: Vec<MemoryId> =
                inspector.live()?.into_iter().filter(|id| ids.contains(id)).collect();
            inspector.each(&live, |_, memory| {
                let memory = memory?;
                *report.outlooks.entry(memory.outlook).or_default() += 1;
                report.standing.count(memory.corroboration_status);
                Ok(())
            })
        })
    }

    /// Reads notes into a store in memory, and returns those that could not be read.
    pub(crate) fn load(
        &mut self,
        gathered: Gathered,
        options: &ImportOptions,
        now: Timestamp,
    ) -> Result<Vec<SkippedRow>> {
        let mut report = ImportReport::default();
        self.take_gathered(gathered, options, &mut report, now).map(|()| report.skipped_rows)
    }

    fn take_gathered(
        &mut self,
        gathered: Gathered,
        options: &ImportOptions,
        report: &mut ImportReport,
        now: Timestamp,
    ) -> Result<()> {
        let tie = if gathered.tops_in_checkout.is_empty() { None } else { self.tie()? };
        let (author, judge) = (self.author(now), Judge::new(Tracker::new(&self.checkout)));
        let pinner = Pinner::new(&judge, &gathered, options);
        *report = ImportReport { dry_run: options.dry_run, ..gathered.report };
        let mut planner = Planner::new(author, &pinner, tie, options.dry_run);
        let (total, mut items) = (gathered.items.len() as u64, gathered.items.into_iter());
        while items.len() > 0 {
            self.reporter.report(Task::Import, total - items.len() as u64, total);
            let batch = self
                .store
                .read(|reader| planner.plan(reader, items.by_ref().take(BATCH).collect()))?;
            if !batch.events.is_empty() {
                self.store.created()?.write(|writer| {
                    writer.apply(&batch.events, now)?;
                    batch
                        .groundless
                        .iter()
                        .try_for_each(|id| writer.keep_inferred_grounds(id, None, &Vec::new()))
                })?;
            }
            planner.report_on_batch(report);
        }
        self.reporter.report(Task::Import, total, total);

        let (has_erased, store) = (planner.has_erased, self.store.existing()?);
        planner.finish(report);
        report.warnings.extend(pinner.warning());
        if has_erased {
            self.checkout.cache().clear();
            store.scrub()?;
        } else if report.imported >= WORTH_COMPACTING && store.is_on_disk() {
            store.write(|writer| writer.compact_text_index())?;
        }
        // Vectors come last, so that a search meanwhile has every note, and says how many lack them.
        if store.is_on_disk()
            && let Err(reason) = self.embeddings.catch_up(store, &self.reporter)?
        {
            report.warnings.push(without_vectors(&reason));
        }
        Ok(())
    }

    /// None if the checked-out commit is the default branch's latest.
    fn tie(&mut self) -> Result<Option<Tie>> {
        let Some(default) = self.default_branch()? else { return Ok(None) };
        let head = self.checkout.head().filter(|head| default.tips != std::slice::from_ref(head));
        Ok(head.and_then(|head| {
            self.checkout.ask_git(|git| {
                let objects = Objects::new(git);
                let changes =
                    default.tips.iter().map(|tip| objects.changed_between(Some(&head), tip));
                let files = changes.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
                Ok(Tie { branch: git.tie(Some(&default))?, files })
            })
        }))
    }

    /// The live memories that once came from these paths, and are no longer there.
    fn vanished(&mut self, gathered: &Gathered) -> Result<Vec<Vanished>> {
        let present: HashSet<&MemoryId> = gathered.items.iter().map(|item| &item.id).collect();
        // A file that could not be read may well hold its notes still.
        let unread: HashSet<&str> =
            gathered.report.skipped_rows.iter().map(|row| row.source.as_str()).collect();
        self.store.read(|reader| {
            let mut vanished = Vec::new();
            for top in &gathered.tops {
                for (id, source) in reader.with_source_under(top)? {
                    if present.contains(&id) || unread.contains(&*source) {
                        continue;
                    }
                    let content = reader.record(&id)?.map(|record| record.content);
                    let is_imported = |content: &Content| {
                        content.source_digest.is_some() && Status::LIVE.contains(&content.status)
                    };
                    let was_looked_for = gathered.looked_at.contains(&source)
                        || !self.checkout.root().join(&source).exists();
                    vanished.extend(
                        content.filter(is_imported).filter(|_| was_looked_for).map(|content| {
                            Vanished { id, source, external_id: content.external_id }
                        }),
                    );
                }
            }
            Ok(vanished)
        })
    }
}
