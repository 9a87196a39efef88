//! What every front end does before a request, and what a server does between two.

use std::cell::OnceCell;
use std::path::Path;
use std::time::Instant;

use super::Engmem;
use super::config::Config;
use super::embeddings::{Embedded, embedding_lock};
use super::location::{StoreSlot, checkout_of};
use crate::code::Checkout;
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::embed::Workload;

/// Few enough that a call which arrives meanwhile hardly waits.
const MEMORIES_AT_A_TIME: u32 = 8;

impl Engmem {
    /// Takes in the log, and in a server first looks again at the checkout: its own, or the worktree
    /// around `folder`. What it finds amiss is in [`Self::warnings`].
    #[doc(hidden)]
    pub fn begin_request(&mut self, folder: Option<&Path>, now: Timestamp) -> Result<()> {
        if self.options.resident || folder.is_some() {
            self.visit(folder)?;
        }
        self.cautions = self.cautions(now);
        self.take_in(now);
        Ok(())
    }

    /// All that the user should hear of the request so far, beside its result.
    #[doc(hidden)]
    pub fn warnings(&self) -> Vec<String> {
        let git = self.checkout.git_warning().filter(|warning| !self.cautions.contains(warning));
        let observations = self.observations.borrow();
        let all = self.cautions.iter().chain(&self.log.warnings).chain(&observations.remarks);
        all.cloned().chain(git).chain(observations.warning()).collect()
    }

    /// Has reads stop checking at that moment, and warn of what they left. What they learned until
    /// then is kept for the next.
    #[doc(hidden)]
    pub fn finish_reads_by(&mut self, deadline: Instant) {
        self.deadline = Some(deadline);
    }

    /// Looks again for the checkout, its settings and its store, and keeps the model. With a
    /// `folder`, later calls are about the worktree around it, which must be of this repository.
    pub(super) fn visit(&mut self, folder: Option<&Path>) -> Result<()> {
        self.record_reads();
        let options = &self.options;
        let home = checkout_of(options);
        let mut checkout = match folder {
            None => home?,
            Some(folder) => {
                let home = home.unwrap_or_else(|_| self.checkout.clone());
                let refuse = |why: &str| {
                    Error::invalid(format!("root: {} {why}", folder.display()))
                        .with_hint(format!("leave it out, or name a worktree of {}", home.name()))
                };
                let other = Checkout::discover(&home.root().join(folder), None)
                    .map_err(|_| refuse("is not a folder"))?;
                Some(other)
                    .filter(|other| other.is_of_one_repository_with(&home))
                    .ok_or_else(|| refuse("is not in this repository"))?
            }
        };
        let store = StoreSlot::locate(
            &checkout,
            self.store.is_named.then(|| self.store.path()),
            options.data_dir.as_deref(),
        )?;
        store.introduce_to(&mut checkout);
        self.config = Config::read(&checkout)?;
        if store.path() != self.store.path() {
            self.store = store;
        }
        self.store.close_if_frozen();
        (self.checkout, self.actor) = (checkout, OnceCell::new());
        Ok(())
    }

    /// Gives vectors to a few memories that lack them, if the model is in use and nobody else is
    /// at it. True if there may be more to do.
    #[doc(hidden)]
    pub fn catch_up(&mut self) -> Result<bool> {
        if !self.embeddings.are_in_use() || !self.store.exists() {
            return Ok(false);
        }
        let store = self.store.existing()?;
        let backlog = store.read(|reader| reader.awaiting_vectors(MEMORIES_AT_A_TIME))?;
        if backlog.is_empty() {
            return Ok(false);
        }
        let (Ok(model), Ok(_lock)) =
            (self.embeddings.model_for(store, Workload::Sustained)?, embedding_lock(store))
        else {
            return Ok(false);
        };
        let embedded = Embedded::by(model, backlog)?;
        Ok(store.write_if_free(|writer| embedded.put(writer)).is_ok())
    }

    /// Closes the store until the next call, so that its files can be moved or replaced.
    #[doc(hidden)]
    pub fn rest(&mut self) {
        self.record_reads();
        self.store.close();
    }
}
