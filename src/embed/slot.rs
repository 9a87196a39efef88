//! A model that is loaded only when a vector is needed, on a thread of its own.

use std::thread::{self, JoinHandle};

use super::{Manifest, Model, ModelCache, Workload, failure};
use crate::domain::error::Result;
use crate::domain::progress::Reporter;

pub struct ModelSlot {
    pub manifest: Manifest,
    pub cache: ModelCache,
    reporter: Reporter,
    loading: Option<JoinHandle<Result<Model>>>,
    loaded: Option<Result<Model>>,
}

impl ModelSlot {
    pub fn new(manifest: Manifest, cache: ModelCache, reporter: Reporter) -> Self {
        Self { manifest, cache, reporter, loading: None, loaded: None }
    }

    /// Starts to load the model if its files are here, so that other work can go on meanwhile.
    pub fn warm_up(&mut self, workload: Workload) {
        if self.loading.is_none() && self.loaded.is_none() && self.cache.has(&self.manifest) {
            let (cache, manifest, reporter) =
                (self.cache.clone(), self.manifest.clone(), self.reporter.clone());
            self.loading = thread::Builder::new()
                .spawn(move || cache.load(&manifest, workload, &reporter))
                .ok();
        }
    }

    /// Waits for the model, downloading it if need be.
    pub fn get(&mut self, workload: Workload) -> Result<&Model> {
        let loaded = self.loaded.get_or_insert_with(|| match self.loading.take() {
            Some(loading) => {
                loading.join().unwrap_or_else(|_| Err(failure("its files are unreadable")))
            }
            None => self.cache.load(&self.manifest, workload, &self.reporter),
        });
        loaded.as_ref().map_err(Clone::clone)
    }
}
