//! A query on its way through a model, while the caller looks up its words.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use super::{Meaning, Model, failure};
use crate::domain::error::{Error, Result};

pub struct Reading {
    query: String,
    model: Arc<Model>,
    /// It gives None if the model cannot read the query.
    vector: Receiver<Result<Option<Vec<f32>>>>,
    is_done: Arc<AtomicBool>,
}

impl Reading {
    pub fn begin(model: &Arc<Model>, query: &str) -> Self {
        let ((sender, vector), is_done) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let (reader, text, done) = (model.clone(), query.to_owned(), is_done.clone());
        model.thread.spawn(move || {
            let read = || reader.can_read(&text)?.then(|| reader.embed_query(&text)).transpose();
            drop(sender.send(read()));
            done.store(true, Ordering::Relaxed);
        });
        Self { query: query.to_owned(), model: model.clone(), vector, is_done }
    }

    pub fn is_of(&self, query: &str) -> bool {
        self.query == query
    }

    pub fn is_done(&self) -> bool {
        self.is_done.load(Ordering::Relaxed)
    }

    pub fn meaning(self) -> Result<Meaning> {
        let vector = self.vector.recv().map_err(|_| failure("it stopped"))??.ok_or_else(|| {
            Error::invalid("the model does not know this script")
                .with_hint("`engmem model list` has one that does")
        })?;
        Ok(Meaning { model: self.model, vector })
    }
}
