//! Vectors where they can be had, and a reason in words where they cannot.

use std::collections::HashMap;
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::Engmem;
use super::options::{ModelChoice, Options};
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;
use crate::domain::progress::{Reporter, Task};
use crate::embed::{Manifest, Meaning, Model, ModelCache, ModelSlot, Reading, Workload};
use crate::lock::try_lock;
use crate::store::{Store, Writer, sibling};

/// Memories embedded between two commits: a few seconds of work, which is all that a kill can lose.
pub const BATCH: u32 = 128;

/// A write spends about as long on the backlog as on its own statement.
const BYTES_FOR_A_WRITE: usize = 2000;

/// What a run of the model costs beside its text, in bytes of text.
const BYTES_FOR_A_RUN: usize = 40;

#[derive(Default)]
pub struct Embeddings {
    /// The model that the user named, or else the default; then those that stores have asked for.
    /// Empty if embeddings are turned off.
    slots: Vec<ModelSlot>,
    /// Whether the user named no model, so that the store's own is used.
    follows_store: bool,
}

/// The model, or why there is none.
pub type Available<'a> = Result<&'a Arc<Model>, String>;

/// Statements that were embedded before the write lock was taken.
pub struct Embedded {
    model: String,
    pub memories: Vec<(MemoryId, String, Vec<Passage>)>,
}

/// What a write of one new statement could get from the model.
pub struct Vectors {
    /// The statement first and then the backlog, if that is small; or why there are no vectors.
    embedded: Result<Embedded, String>,
    /// The statement's first vector. None if the model cannot read it.
    pub gist: Option<Meaning>,
}

impl Vectors {
    pub fn put(&self, writer: &Writer) -> Result<()> {
        self.embedded.iter().try_for_each(|embedded| embedded.put(writer))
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
        Ok(Self { slots: vec![slot], follows_store: options.model == ModelChoice::Default })
    }

    pub fn are_on(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Whether some model is loaded or on its way.
    pub fn are_in_use(&self) -> bool {
        self.slots.iter().any(ModelSlot::is_in_use)
    }

    /// The slot of the model that made the `stored` vectors, or with none, of the chosen one.
    pub fn slot_of(&mut self, stored: Option<&str>) -> Result<&mut ModelSlot, String> {
        let chosen = self.slots.first().ok_or("embeddings are turned off")?;
        let is_it = |slot: &ModelSlot| stored.is_none_or(|it| it == slot.manifest.identity());
        if let Some(known) = self.slots.iter().position(is_it) {
            return Ok(&mut self.slots[known]);
        }
        let stored = stored.unwrap_or_default();
        match Manifest::named(Some(Manifest::name_in(stored))) {
            Ok(it) if it.identity() == stored => Ok(self.slots.push_mut(chosen.for_another(it))),
            Ok(_) => {
                Err(format!("the stored vectors were made by {stored}, whose manifest has changed"))
            }
            Err(unknown) => Err(format!("the stored vectors were made by {stored}, and {unknown}")),
        }
    }

    /// The same for this store's vectors, unless the user has named another model.
    pub fn slot_for(&mut self, stored: Option<String>) -> Result<&mut ModelSlot, String> {
        let (Some(chosen), Some(stored)) = (self.slots.first(), &stored) else {
            return self.slot_of(None);
        };
        let (chosen, is_chosen) =
            (chosen.manifest.name.clone(), chosen.manifest.identity() == *stored);
        let with_cure =
            |why: String, name: &str| format!("{why}; `engmem model use {name}` makes them again");
        if !self.follows_store && !is_chosen {
            return Err(with_cure(format!("the stored vectors were made by {stored}"), &chosen));
        }
        self.slot_of(Some(stored)).map_err(|why| {
            let own = Manifest::named(Some(Manifest::name_in(stored)));
            with_cure(why, &own.map_or(chosen, |own| own.name))
        })
    }

    /// Sets this store's model to work on a query, or says why that cannot be.
    pub fn read(&mut self, query: &str, stored: Option<String>) -> Result<Reading, String> {
        self.slot_for(stored)?.read(query).map_err(|error| in_words(&error))
    }

    /// The store's model, unless it is off, out of reach, or not the one that the user named.
    pub fn model_for(&mut self, store: &Store, workload: Workload) -> Result<Available<'_>> {
        let slot = self.slot_for(store.read(|reader| reader.vector_model())?);
        Ok(slot.and_then(|slot| slot.get(workload).map_err(|error| in_words(&error))))
    }

    pub fn vectors(&mut self, store: &Store, id: &MemoryId, statement: &str) -> Result<Vectors> {
        let model = match self.model_for(store, Workload::Brief)? {
            Ok(model) => model,
            Err(reason) => return Ok(Vectors { embedded: Err(reason), gist: None }),
        };
        let mut statements = vec![(id.clone(), statement.to_owned())];
        statements.extend(Allowance::of(BYTES_FOR_A_WRITE).backlog(store)?);
        let embedded = Embedded::by(model, statements).map_err(|error| in_words(&error));
        let first = embedded.as_ref().ok().and_then(|it| it.memories.first()?.2.first());
        let gist = first.map(|it| Meaning { model: model.clone(), vector: it.vector.clone() });
        let is_readable = gist.is_some() && model.can_read(statement)?;
        Ok(Vectors { embedded, gist: gist.filter(|_| is_readable) })
    }
}

pub fn meaning_of(reading: Result<Reading, String>) -> Result<Meaning, String> {
    reading?.meaning().map_err(|error| in_words(&error))
}

/// A meaning, or why there is none, by the identity of the model.
type ByModel = HashMap<String, Result<Meaning, String>>;

/// One query's meaning by the model of each place that is searched. Each model reads it once.
pub struct QueryMeanings<'a> {
    query: &'a str,
    state: Mutex<(&'a mut Embeddings, ByModel)>,
    /// Why this store has none, which need not be said again of each other place.
    own_failure: Option<String>,
}

impl<'a> QueryMeanings<'a> {
    /// `own` is what this store's model has made of it, if that was asked.
    pub fn new(
        query: &'a str,
        embeddings: &'a mut Embeddings,
        own: Option<&Result<Meaning, String>>,
    ) -> Self {
        let known =
            own.into_iter().flatten().map(|it| (it.model.manifest.identity(), Ok(it.clone())));
        let own_failure = own.and_then(|own| own.as_ref().err().cloned());
        Self { query, state: Mutex::new((embeddings, known.collect())), own_failure }
    }

    /// By the model that made the `stored` vectors. If there is none, a warning says why.
    pub fn by(&self, stored: Option<&str>, warnings: &mut Vec<String>) -> Option<Meaning> {
        let (embeddings, known) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let meaning = embeddings.slot_of(stored).and_then(|slot| {
            let entry = known.entry(slot.manifest.identity());
            entry
                .or_insert_with(|| {
                    meaning_of(slot.read(self.query).map_err(|error| in_words(&error)))
                })
                .clone()
        });
        let failure = meaning.as_ref().err().filter(|why| self.own_failure.as_ref() != Some(why));
        warnings.extend(failure.map(|why| by_keywords_only(why)));
        meaning.ok()
    }
}

pub fn by_keywords_only(reason: &str) -> String {
    format!("searched by keywords only: {reason}")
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

    /// Lets a server's loaded model start on a query before the request for it has begun.
    #[doc(hidden)]
    pub fn expect_query(&mut self, query: &str) {
        if let Some(slot) = self.embeddings.slots.iter_mut().find(|slot| slot.is_in_use()) {
            slot.read_ahead(query.trim());
        }
    }

    /// Gives vectors to those memories that lack them and that the allowance pays for.
    pub(super) fn embed_in_passing(&mut self, allowance: &Allowance) -> Result<()> {
        let model =
            |store: &Store| self.embeddings.model_for(store, Workload::Brief).ok()?.ok().cloned();
        allowance.spend(self.store.existing()?, model)
    }
}

/// How many bytes of text a request may embed for memories that lack vectors, while someone waits.
pub struct Allowance(AtomicUsize);

impl Allowance {
    pub fn of(bytes: usize) -> Self {
        Self(bytes.into())
    }

    /// The newest memories that await vectors and that it can pay for.
    fn backlog(&self, store: &Store) -> Result<Vec<(MemoryId, String)>> {
        let most = (self.0.load(Ordering::Relaxed) / BYTES_FOR_A_RUN).min(2 * BATCH as usize);
        let mut backlog = store.read(|reader| reader.awaiting_vectors(most as u32))?;
        backlog.retain(|(_, text)| {
            let pay = |left: usize| left.checked_sub(text.len() + BYTES_FOR_A_RUN);
            self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, pay).is_ok()
        });
        Ok(backlog)
    }

    /// If the model fails, or another process is embedding or writing, the memories go on waiting.
    pub fn spend(
        &self,
        store: &mut Store,
        model: impl FnOnce(&Store) -> Option<Arc<Model>>,
    ) -> Result<()> {
        let backlog = self.backlog(store)?;
        if !backlog.is_empty()
            && store.write_if_free(|_| Ok(())).is_ok()
            && let Ok(_lock) = embedding_lock(store)
            && let Some(model) = model(store)
            && let Ok(embedded) = Embedded::by(&model, backlog)
        {
            let _ = store.write_if_free(|writer| embedded.put(writer));
        }
        Ok(())
    }
}

/// It only keeps two processes from doing the same work, so a folder that cannot take it is no error.
pub fn embedding_lock(store: &Store) -> Result<Option<File>, AlreadyEmbedding> {
    match store.file().map(|file| try_lock(&sibling(file, ".embedding"))) {
        Some(Ok(None)) => Err(AlreadyEmbedding),
        lock => Ok(lock.and_then(Result::ok).flatten()),
    }
}

pub struct AlreadyEmbedding;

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

/// Gives vectors to every memory that awaits them, and says how many did.
pub fn fill_backlog(model: &Model, store: &mut Store, reporter: &Reporter) -> Result<usize> {
    let total = store.read(|reader| reader.count_awaiting_vectors())?;
    let (mut done, _lock) = (0, embedding_lock(store));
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
