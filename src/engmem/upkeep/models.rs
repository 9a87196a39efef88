//! Choosing the embedding model, and changing a store from one to another.

use std::path::Path;

use serde::Serialize;

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::progress::Task;
use crate::embed::{EngineName, Manifest, Model, ModelCache, Workload, onnx_runtime};
use crate::engmem::Engmem;
use crate::engmem::embeddings::{BATCH, Embedded, fill_backlog, in_words};
use crate::lock::try_lock;
use crate::store::sibling;

/// An embedding model that engmem can use.
#[derive(Clone, Debug, Serialize)]
pub struct ModelInfo {
    /// Its name.
    pub name: String,
    /// What it is good for.
    pub description: String,
    /// `builtin`, or `fastembed`, which needs ONNX Runtime.
    pub engine: String,
    /// How many numbers a vector has.
    pub width: usize,
    /// The size of its files.
    pub bytes: u64,
    /// The folder for them.
    pub folder: Option<String>,
    /// Whether they are there.
    pub downloaded: bool,
}

/// The models to choose from.
#[derive(Clone, Debug, Serialize)]
pub struct Models {
    /// The default first, and the user's own last.
    pub models: Vec<ModelInfo>,
    /// The folder for the user's own manifests.
    pub own_folder: Option<String>,
    /// The manifests there that cannot be used.
    pub warnings: Vec<String>,
}

/// How a store stands for searching by meaning.
#[derive(Clone, Debug, Serialize)]
pub struct ModelStatus {
    /// The model that searches use. None if embeddings are turned off.
    pub model: Option<ModelInfo>,
    /// The name and a digest of the model that made the store's vectors.
    pub vectors_made_by: Option<String>,
    /// Memories that can be found only by their words, until they get vectors.
    pub awaiting_vectors: usize,
    /// A change of model that has not been finished.
    pub switch: Option<Switch>,
    /// The ONNX Runtime library, if one was found.
    pub onnx_runtime: Option<String>,
    /// Why searches go by keywords alone, although embeddings are not turned off.
    pub warnings: Vec<String>,
}

/// How far a change of model has got.
#[derive(Clone, Debug, Serialize)]
pub struct Switch {
    /// The new model's name.
    pub to: String,
    /// The memories that have its vectors.
    pub done: usize,
    /// All memories.
    pub total: usize,
}

impl ModelInfo {
    fn of(manifest: &Manifest) -> Self {
        let cache = ModelCache::from_env();
        Self {
            name: manifest.name.clone(),
            description: manifest.description.clone(),
            engine: if manifest.engine == EngineName::Builtin { "builtin" } else { "fastembed" }
                .into(),
            width: manifest.width,
            bytes: manifest.bytes(),
            folder: cache.folder(manifest).map(|folder| folder.display().to_string()),
            downloaded: cache.has(manifest),
        }
    }
}

impl Engmem {
    /// The models that come with engmem, and those that the user has described.
    #[doc(hidden)]
    pub fn models(&self) -> Models {
        let (mut models, mut warnings) = (Vec::new(), Vec::new());
        for manifest in Manifest::all() {
            match manifest {
                Ok(manifest) => models.push(ModelInfo::of(&manifest)),
                Err(fault) => warnings.push(fault.to_string()),
            }
        }
        Models {
            models,
            own_folder: Manifest::own_folder().map(|folder| folder.display().to_string()),
            warnings,
        }
    }

    /// It does not load the model.
    #[doc(hidden)]
    pub fn model_status(&mut self) -> Result<ModelStatus> {
        let (stored, awaiting_vectors, switch) = self.store.read(|reader| {
            let switch = match reader.next_vector_model()? {
                Some(next) => Some(Switch {
                    to: Manifest::name_in(&next).into(),
                    done: reader.count_staged()?,
                    total: reader.count_memories()?,
                }),
                None => None,
            };
            Ok((reader.vector_model()?, reader.count_awaiting_vectors()?, switch))
        })?;
        let mismatch = self.embeddings.slot_for(stored.clone()).err();
        let used = stored.as_deref().filter(|_| mismatch.is_none());
        let (slot, library) =
            (self.embeddings.slot_of(used).ok().map(|it| &*it), onnx_runtime::library());
        let manifest = slot.map(|slot| &slot.manifest);
        let no_engine = manifest
            .filter(|it| it.engine == EngineName::Fastembed)
            .and_then(|_| onnx_runtime::environment().err());
        let damaged = slot
            .filter(|slot| slot.cache.are_files_sound(&slot.manifest) == Some(false))
            .map(|slot| {
                format!(
                    "the files of {} are damaged; `engmem model fetch` gets them again",
                    slot.manifest.name
                )
            });
        Ok(ModelStatus {
            model: manifest.map(ModelInfo::of),
            vectors_made_by: stored,
            awaiting_vectors,
            switch,
            onnx_runtime: library.ok().map(|file| file.display().to_string()),
            warnings: mismatch
                .filter(|_| manifest.is_some())
                .into_iter()
                .chain(no_engine.as_ref().map(in_words))
                .chain(damaged)
                .collect(),
        })
    }

    /// Gets a model's files, by default those of the store's own, from the hub or `from` a folder.
    #[doc(hidden)]
    pub fn fetch_model(&mut self, name: Option<&str>, from: Option<&Path>) -> Result<ModelInfo> {
        let own =
            if name.is_none() { self.model_status()?.model.map(|model| model.name) } else { None };
        let manifest = Manifest::named(name.or(own.as_deref()))?;
        let from = from.map(|folder| self.checkout.working_dir().join(folder));
        ModelCache::from_env().fetch(
            &manifest,
            from.as_deref(),
            Workload::Sustained,
            &self.reporter,
        )?;
        Ok(ModelInfo::of(&manifest))
    }

    /// Makes `name` the store's model, and says how many memories were embedded. Searches use the
    /// old vectors until all the new ones are there. If it is cut short, calling it again goes on.
    #[doc(hidden)]
    pub fn use_model(&mut self, name: &str) -> Result<usize> {
        let model = ModelCache::from_env().load(
            &Manifest::named(Some(name))?,
            Workload::Sustained,
            &self.reporter,
        )?;
        model.try_out()?;
        self.store.created()?;
        let _lock = try_lock(&sibling(self.path(), ".switch"))?.ok_or_else(|| {
            Error::new(ErrorKind::Io, "another process is changing the model")
                .with_hint("`engmem model status` shows how far it has got")
        })?;
        let identity = model.manifest.identity();
        let is_switch = self.store.write(|writer| writer.aim_at_model(&identity))?;
        let staged = if is_switch { self.stage_all(&model)? } else { 0 };
        Ok(staged + fill_backlog(&model, self.store.existing()?, &self.reporter)?)
    }

    fn stage_all(&mut self, model: &Model) -> Result<usize> {
        let store = self.store.existing()?;
        let (before, total) =
            store.read(|reader| Ok((reader.count_staged()?, reader.count_memories()?)))?;
        let (mut done, mut after) = (0, 0);
        while let (Some(last), statements) = store.read(|reader| reader.unstaged(after, BATCH))? {
            self.reporter.report(Task::Embed, (before + done) as u64, total as u64);
            let batch = Embedded::by(model, statements)?;
            store.write(|writer| {
                batch.memories.iter().try_for_each(|(id, statement, passages)| {
                    writer.stage_vectors(id, statement, passages)
                })
            })?;
            (done, after) = (done + batch.memories.len(), last);
        }
        store.write(|writer| writer.adopt_staged_vectors())?;
        Ok(done)
    }
}
