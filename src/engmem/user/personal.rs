//! Personal memory: one more store, in the user's data folder, whose checkout has no code and no git.

use std::mem::swap;

use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::engmem::Engmem;
use crate::engmem::options::{ModelChoice, Options};
use crate::store::Selection;

impl Engmem {
    /// Whether this is the user's personal memory.
    #[doc(hidden)]
    pub fn is_personal(&self) -> bool {
        self.checkout.is_personal()
    }

    fn open_personal(&self) -> Result<Self> {
        Self::open(Options { personal: true, model: ModelChoice::Off, ..self.options.clone() })
    }

    /// Without a model. None if there is no personal store, or if this is it.
    pub(crate) fn personal(&self) -> Option<Self> {
        // A user without a data folder has no personal memory.
        self.open_personal().ok().filter(|personal| !self.is_personal() && personal.has_store())
    }

    fn lend_model<T>(&mut self, other: &mut Self, work: impl FnOnce(&mut Self) -> T) -> T {
        swap(&mut self.embeddings, &mut other.embeddings);
        let outcome = work(other);
        swap(&mut self.embeddings, &mut other.embeddings);
        outcome
    }

    /// Does `work` on the personal store.
    #[doc(hidden)]
    pub fn personally<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.is_personal() {
            return work(self);
        }
        self.lend_model(&mut self.open_personal()?, work)
    }

    /// What the personal store adds to an answer. If it fails, the request gets a warning.
    pub(crate) fn also_personal<T: Default>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> T {
        let Some(mut personal) = self.personal() else { return T::default() };
        self.lend_model(&mut personal, work).unwrap_or_else(|error| {
            self.observations.get_mut().remarks.push(format!("personal memory: {error}"));
            T::default()
        })
    }

    /// For what agents are told unasked. Otherwise an agent that one repository has misled could
    /// brief the agents in all the others, by a draft or by contradicting a note with one.
    pub(crate) fn hide_personal_drafts(&mut self) {
        self.config.search.hide_drafts |= self.is_personal();
    }

    /// As [`Self::also_personal`], for what agents are told unasked.
    pub(crate) fn also_approved_personal<T: Default>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> T {
        self.also_personal(|personal| {
            personal.hide_personal_drafts();
            work(personal)
        })
    }

    /// Whether `name` means nothing in this store, not even a memory that is gone.
    pub(crate) fn is_foreign_id(&mut self, name: &str) -> Result<bool> {
        self.store.read(|reader| reader.has_heard_of(name).map(|known| !known))
    }

    /// Whether `name` means a personal memory, and nothing in this store.
    #[doc(hidden)]
    pub fn means_a_personal_memory(&mut self, name: &str) -> bool {
        self.personal().is_some()
            && self.is_foreign_id(name).unwrap_or(false)
            && self.also_personal(|personal| {
                personal.is_foreign_id(name).map(|is_foreign| !is_foreign)
            })
    }

    /// How many personal drafts wait for approval, unless this is the personal store.
    #[doc(hidden)]
    pub fn personal_drafts(&mut self, now: Timestamp) -> usize {
        let drafts = Selection { statuses: vec![Status::Draft], ..Selection::live(now) };
        self.also_personal(|it| it.store.read(|reader| reader.count_selected(&drafts)))
    }
}
