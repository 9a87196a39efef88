//! Importing: repeatable, resumable, and never stopped by one bad row.
//!
//! An imported memory's id comes from its source and its key there, so a row that is already in
//! is recognised, and an import that was cut short simply runs again.

mod plan;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Engmem;
use super::embeddings::{BATCH, Embedded, fill_backlog, without_vectors};
use crate::code::{Checkout, Tracker};
use crate::domain::content::check_field;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::progress::Task;
use crate::domain::time::Timestamp;
use crate::embed::Workload;
use crate::exchange::jsonl;
use plan::Planner;

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Without the model a row costs little, and the commit is what takes time.
const PLAIN_BATCH: usize = 1000;

/// Something to import.
#[non_exhaustive]
pub enum ImportSource<'a> {
    /// A JSON Lines file.
    File(PathBuf),
    /// JSON Lines from a pipe or from memory.
    Stream {
        /// The rows.
        reader: &'a mut dyn Read,
        /// Stands for the file's path in the ids. Without it, a row is known by its text.
        name: Option<String>,
    },
}

/// What came of an import.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// Rows that became new memories.
    pub imported: usize,
    /// Rows that changed a memory.
    pub updated: usize,
    /// Rows that were in already, or whose memories have been forgotten.
    pub unchanged: usize,
    /// Rows that could not be imported.
    pub skipped: usize,
    /// Each of those, and why.
    pub skipped_rows: Vec<SkippedRow>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// A row that could not be imported.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SkippedRow {
    /// The file.
    pub source: String,
    /// The line, from 1.
    pub line: usize,
    /// The cause.
    pub reason: String,
    /// The next step.
    pub hint: Option<String>,
}

impl Engmem {
    /// Imports JSON Lines: other tools' notes, or rows from [`export`](Self::export). A source
    /// that cannot be read at all is an error, and then nothing is imported.
    pub fn import(
        &mut self,
        sources: Vec<ImportSource<'_>>,
        now: Timestamp,
    ) -> Result<ImportReport> {
        let (mut report, mut rows) = (ImportReport::default(), Vec::new());
        let sources: Vec<_> =
            sources.into_iter().map(|source| source.read(&self.checkout)).collect::<Result<_>>()?;
        for (name, bytes) in &sources {
            let parsed = jsonl::parse(bytes);
            if parsed.rows.is_empty() {
                report.warnings.push(format!("{} is empty", shown(name.as_deref())));
            }
            if !parsed.ignored_fields.is_empty() {
                let fields = Vec::from_iter(parsed.ignored_fields.into_iter().take(20)).join(", ");
                report.warnings.push(format!(
                    "{}: these fields were left out: {fields}",
                    shown(name.as_deref())
                ));
            }
            rows.extend(parsed.rows.into_iter().map(|row| (name.as_deref(), row)));
        }
        let author = self.author(now);
        let mut planner = Planner::new(author, Tracker::new(&self.checkout), report);
        let batch_size = if self.embeddings.0.is_some() { BATCH as usize } else { PLAIN_BATCH };
        let (total, mut rows) = (rows.len() as u64, rows.into_iter());
        while rows.len() > 0 {
            self.reporter.report(Task::Import, total - rows.len() as u64, total);
            let batch = self
                .store
                .existing()?
                .read(|reader| planner.plan(reader, rows.by_ref().take(batch_size)))?;
            if batch.events.is_empty() {
                continue;
            }
            let store = self.store.created()?;
            let mut embedded = None;
            if !batch.statements.is_empty()
                && let Ok(model) = self.embeddings.model_for(store, Workload::Sustained)?
            {
                embedded = Some(Embedded::by(model, batch.statements)?);
            }
            store.write(|writer| {
                writer.apply(&batch.events, now)?;
                embedded.iter().try_for_each(|embedded| embedded.put(writer))
            })?;
        }
        self.reporter.report(Task::Import, total, total);

        let (mut report, store) = (planner.report, self.store.existing()?);
        if planner.forgotten > 0 {
            report.warnings.push(format!(
                "rows whose memories were forgotten here stay forgotten: {}",
                planner.forgotten
            ));
        }
        if planner.has_erased {
            store.write(|writer| writer.compact_text_index())?;
            store.truncate_wal()?;
        }
        if store.read(|reader| reader.count_awaiting_vectors())? > 0 {
            match self.embeddings.model_for(store, Workload::Sustained)? {
                Ok(model) => drop(fill_backlog(model, store, &self.reporter)?),
                Err(reason) => report.warnings.push(without_vectors(&reason)),
            }
        }
        Ok(report)
    }
}

impl ImportSource<'_> {
    /// The name that ids are derived from, and the content.
    fn read(self, checkout: &Checkout) -> Result<(Option<String>, Vec<u8>)> {
        match self {
            Self::Stream { reader, name } => {
                check_field("the source", name.as_deref().unwrap_or_default())?;
                let bytes = read_bounded(reader, Path::new(shown(name.as_deref())))?;
                Ok((name, bytes))
            }
            Self::File(typed) => {
                let path = checkout.working_dir().join(&typed);
                let refuse = |kind, why: &str| {
                    Error::new(kind, format!("cannot import {}: {why}", typed.display()))
                        .with_hint("name a JSON Lines file, or - for standard input")
                };
                let file = match File::open(&path) {
                    Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                        Err(refuse(ErrorKind::NotFound, "there is no such file"))
                    }
                    _ if path.is_dir() => Err(refuse(ErrorKind::Invalid, "it is a folder")),
                    opened => opened.map_err(|cause| Error::io("read", &typed, &cause)),
                }?;
                let outside =
                    || path.canonicalize().unwrap_or_else(|_| path.clone()).display().to_string();
                // A pipe such as /dev/fd/63 is another source each time, whatever its name.
                let name = path.is_file().then(|| checkout.within(&path).unwrap_or_else(outside));
                Ok((name, read_bounded(file, &typed)?))
            }
        }
    }
}

fn read_bounded(source: impl Read, name: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read", name, &cause))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Error::invalid(format!(
            "{} is larger than {} GiB",
            name.display(),
            MAX_FILE_BYTES >> 30
        ))
        .with_hint("split it, and import the parts"));
    }
    Ok(bytes)
}

fn shown(source: Option<&str>) -> &str {
    source.unwrap_or("standard input")
}
