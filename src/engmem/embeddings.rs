//! Vectors where they can be had, and a reason in words where they cannot.

use super::Engmem;
use super::options::{ModelChoice, Options};
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;
use crate::domain::progress::{Reporter, Task};
use crate::embed::{Manifest, Model, ModelCache, ModelSlot, Workload};
use crate::store::{Store, Writer};

/// Memories embedded between two commits: a few seconds of work, which is all that a kill can lose.
pub const BATCH: u32 = 128;

/// A backlog within both limits takes about as long as loading the model, so any command that has
/// loaded it clears it.
const SMALL_BACKLOG_MEMORIES: u32 = 8;
const SMALL_BACKLOG_BYTES: usize = 2000;

#[derive(Default)]
pub struct Embeddings {
    /// None if embeddings are turned off.
    pub slot: Option<ModelSlot>,
    /// Whether the user named no model, so that the store's own is used.
    follows_store: bool,
}

/// The model, or why there is none.
pub type Available<'a> = Result<&'a Model, String>;

/// Statements that were embedded before the write lock was taken.
pub struct Embedded {
    model: String,
    pub memories: Vec<(MemoryId, String, Vec<Passage>)>,
}

/// What a write of one new statement could get from the model.
pub struct Vectors {
    /// The statement first and then the backlog, if that is small; or why there are no vectors.
    embedded: Result<Embedded, String>,
    /// The cosine from which another statement is near. None if the model cannot read this one.
    near_from: Option<f64>,
}

impl Vectors {
    pub fn put(&self, writer: &Writer) -> Result<()> {
        self.embedded.iter().try_for_each(|embedded| embedded.put(writer))
    }

    /// The statement's first vector, with the cosine from which another is near.
    pub fn gist(&self) -> Option<(&[f32], f64)> {
        let (.., passages) = self.embedded.as_ref().ok()?.memories.first()?;
        Some((&passages.first()?.vector, self.near_from?))
    }

    pub fn warning(&self) -> Option<String> {
        self.embedded.as_ref().err().map(|reason| without_vectors(reason))
    }
}

impl Embeddings {
    /// Makes the vectors that are missing, and says how many memories got them, or why none could.
    pub fn catch_up(
        &mut self,
        store: &mut Store,
        reporter: &Reporter,
    ) -> Result<Result<usize, String>> {
        if store.read(|reader| reader.count_awaiting_vectors())? == 0 {
            return Ok(Ok(0));
        }
        match self.model_for(store, Workload::Sustained)? {
            Ok(model) => fill_backlog(model, store, reporter).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }
    pub fn new(options: &Options) -> Result<Self> {
        let manifest = match &options.model {
            ModelChoice::Off => return Ok(Self::default()),
            ModelChoice::Default => Manifest::named(None)?,
            ModelChoice::Named(name) => Manifest::named(Some(name))?,
        };
        let slot = ModelSlot::new(
            manifest,
            ModelCache::from_env().fetching(!options.never_download),
            options.resident,
            options.reporter.clone(),
        );
        Ok(Self { slot: Some(slot), follows_store: options.model == ModelChoice::Default })
    }

    /// The slot of the model that made the `stored` vectors, if that is the one to use.
    pub fn slot_for(&mut self, stored: Option<String>) -> Result<&mut ModelSlot, String> {
        let slot = self.slot.as_mut().ok_or("embeddings are turned off")?;
        let Some(stored) = stored.filter(|stored| *stored != slot.manifest.identity()) else {
            return Ok(slot);
        };
        let again = |name: &str| {
            format!(
                "the store's vectors were made by {stored}; `engmem model use {name}` makes them again"
            )
        };
        if !self.follows_store {
            return Err(again(&slot.manifest.name));
        }
        match Manifest::named(Some(Manifest::name_in(&stored))) {
            Ok(manifest) if manifest.identity() == stored => *slot = slot.for_another(manifest),
            Ok(changed) => {
                return Err(format!("the manifest has changed since {}", again(&changed.name)));
            }
            Err(unknown) => return Err(format!("{unknown}, but {}", again(&slot.manifest.name))),
        }
        Ok(slot)
    }

    /// The model, unless it is off, out of reach, or not the one that made `stored` vectors.
    pub fn model(&mut self, stored: Option<String>, workload: Workload) -> Available<'_> {
        self.slot_for(stored)?.get(workload).map_err(|error| in_words(&error))
    }

    /// The model and its vector of a query, or why there is none.
    pub fn meaning_of(
        &mut self,
        query: &str,
        stored: Option<String>,
    ) -> Result<(&Model, Vec<f32>), String> {
        let model = self.model(stored, Workload::Brief)?;
        let embed = || model.can_read(query)?.then(|| model.embed_query(query)).transpose();
        let vector = embed().map_err(|error| error.to_string())?;
        Ok((model, vector.ok_or("the model does not know this script")?))
    }

    pub fn model_for(&mut self, store: &Store, workload: Workload) -> Result<Available<'_>> {
        Ok(self.model(store.read(|reader| reader.vector_model())?, workload))
    }

    pub fn vectors(&mut self, store: &Store, id: &MemoryId, statement: &str) -> Result<Vectors> {
        let model = match self.model_for(store, Workload::Brief)? {
            Ok(model) => model,
            Err(reason) => return Ok(Vectors { embedded: Err(reason), near_from: None }),
        };
        let mut statements = vec![(id.clone(), statement.to_owned())];
        statements.extend(backlog_within(store, SMALL_BACKLOG_MEMORIES, SMALL_BACKLOG_BYTES)?);
        let embedded = Embedded::by(model, statements).map_err(|error| in_words(&error));
        let is_readable = embedded.is_ok() && model.can_read(statement)?;
        Ok(Vectors { embedded, near_from: is_readable.then_some(model.manifest.near_match_from) })
    }
}

impl Engmem {
    /// Starts to load the store's model, so that other work can go on meanwhile.
    pub(super) fn warm_up(&mut self) -> Result<()> {
        let stored = if self.store.exists() {
            self.store.read(|reader| reader.vector_model())?
        } else {
            None
        };
        if let Ok(slot) = self.embeddings.slot_for(stored) {
            slot.warm_up(Workload::Brief);
        }
        Ok(())
    }

    /// Gives vectors to as many of the memories that lack them as keep within both limits.
    pub(super) fn embed_some_backlog(&mut self, memories: u32, mut bytes: usize) -> Result<()> {
        let mut backlog = self.store.read(|reader| reader.awaiting_vectors(memories))?;
        backlog
            .retain(|(_, text)| bytes.checked_sub(text.len()).map(|left| bytes = left).is_some());
        self.embed_in_passing(backlog)
    }

    /// If the model fails or a writer is in the way, the memories go on waiting.
    pub(super) fn embed_in_passing(&mut self, backlog: Vec<(MemoryId, String)>) -> Result<()> {
        let store = self.store.existing()?;
        if !backlog.is_empty()
            && store.write_if_free(|_| Ok(())).is_ok()
            && let Ok(model) = self.embeddings.model_for(store, Workload::Brief)?
            && let Ok(embedded) = Embedded::by(model, backlog)
        {
            let _ = store.write_if_free(|writer| embedded.put(writer));
        }
        Ok(())
    }
}

pub fn in_words(error: &Error) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"))
}

pub fn without_vectors(reason: &str) -> String {
    format!("stored without vectors, so found by keywords only for now: {reason}")
}

impl Embedded {
    pub fn by(model: &Model, statements: Vec<(MemoryId, String)>) -> Result<Self> {
        let texts: Vec<&str> = statements.iter().map(|(_, statement)| statement.as_str()).collect();
        let passages = model.embed_statements(&texts)?;
        let memories = statements
            .into_iter()
            .zip(passages)
            .map(|((id, text), passages)| (id, text, passages))
            .collect();
        Ok(Self { model: model.manifest.identity(), memories })
    }

    pub fn put(&self, writer: &Writer) -> Result<()> {
        self.memories.iter().try_for_each(|(id, statement, passages)| {
            writer.put_vectors(id, statement, passages, &self.model)
        })
    }
}

/// The memories that await vectors, if there are no more than so many; otherwise none.
pub fn backlog_within(
    store: &Store,
    memories: u32,
    bytes: usize,
) -> Result<Vec<(MemoryId, String)>> {
    let backlog = store.read(|reader| match reader.count_awaiting_vectors()? {
        count if count == 0 || count > memories as usize => Ok(Vec::new()),
        _ => reader.awaiting_vectors(memories),
    })?;
    let size: usize = backlog.iter().map(|(_, statement)| statement.len()).sum();
    Ok(if size <= bytes { backlog } else { Vec::new() })
}

/// Gives vectors to every memory that awaits them, and says how many did.
pub fn fill_backlog(model: &Model, store: &mut Store, reporter: &Reporter) -> Result<usize> {
    let total = store.read(|reader| reader.count_awaiting_vectors())?;
    let mut done = 0;
    while done < total {
        reporter.report(Task::Embed, done as u64, total as u64);
        let batch = Embedded::by(model, store.read(|reader| reader.awaiting_vectors(BATCH))?)?;
        if batch.memories.is_empty() {
            break;
        }
        store.write(|writer| batch.put(writer))?;
        done += batch.memories.len();
    }
    reporter.report(Task::Embed, total as u64, total as u64);
    Ok(done)
}
