//! [`Engmem`], the library's public face, grouped by subject.

pub mod agent;
mod answers;
pub mod check;
mod config;
pub mod curate;
pub mod editor;
mod embeddings;
mod location;
pub mod mend;
mod options;
pub mod read;
pub mod recheck;
mod request;
pub mod review;
pub mod transfer;
pub mod upkeep;
pub mod user;
pub mod write;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::code::{Catalogues, Checkout};
use crate::domain::error::Result;
use crate::domain::event::Actor;
use crate::domain::progress::Reporter;
use crate::domain::receipt::Receipt;
use crate::store::Writer;
use config::Config;
use embeddings::Embeddings;
use location::StoreSlot;
pub use options::{ModelChoice, Options};
use read::Observations;
use transfer::LogState;

/// One repository's memory, seen from one checkout.
///
/// A method that takes an `id` accepts a whole id, any unique prefix of one, or an external id.
pub struct Engmem {
    embeddings: Embeddings,
    checkout: Checkout,
    /// Kept from one read to the next, which spares a server their loading.
    catalogues: Catalogues,
    config: Config,
    store: StoreSlot,
    reporter: Reporter,
    options: Options,
    /// The coding agent that is acting, if one is.
    client: Option<String>,
    /// The intents that were opened through this value.
    own_intents: Vec<String>,
    /// How the last look at the log came out.
    log: LogState,
    /// As they were when the request began.
    cautions: Vec<String>,
    /// Memories that have not been checked by then are shown as unchecked.
    deadline: Option<Instant>,
    last_receipt: Option<Receipt>,
    /// The files that were changed through this value.
    rewritten: BTreeSet<String>,
    /// The documents that had findings when all were last checked.
    documents_due: review::DocumentsDue,
    actor: OnceCell<Actor>,
    observations: RefCell<Observations>,
}

impl Engmem {
    /// Finds the checkout and its store. Nothing is created until the first write, and the model
    /// is not loaded until a vector is needed. Call [`Self::take_in`] next, for what the team has shared.
    pub fn open(options: Options) -> Result<Self> {
        let mut checkout = location::checkout_of(&options)?;
        let store =
            StoreSlot::locate(&checkout, options.db.as_deref(), options.data_dir.as_deref())?;
        store.introduce_to(&mut checkout);
        Ok(Self {
            config: Config::read(&checkout)?,
            checkout,
            catalogues: Catalogues::default(),
            store,
            embeddings: Embeddings::new(&options)?,
            reporter: options.reporter.clone(),
            client: None,
            own_intents: Vec::new(),
            log: LogState::default(),
            cautions: Vec::new(),
            deadline: None,
            last_receipt: None,
            rewritten: BTreeSet::new(),
            documents_due: review::DocumentsDue::default(),
            options,
            actor: OnceCell::new(),
            observations: RefCell::default(),
        })
    }

    /// The same store again, for another thread. Either's look at the documents serves both.
    #[doc(hidden)]
    pub fn open_again(&self) -> Result<Self> {
        let mut other = Self::open(self.options.clone())?;
        other.documents_due = self.documents_due.clone();
        Ok(other)
    }

    /// The database file, whether or not it exists yet.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    /// Whether the store has been created. Reading never creates it.
    #[doc(hidden)]
    pub fn has_store(&self) -> bool {
        self.store.exists()
    }

    /// The top folder of the checkout, which cited paths are relative to.
    pub fn repo_root(&self) -> &Path {
        self.checkout.root()
    }

    /// The checkouts that this one is a submodule of, the nearest first.
    #[doc(hidden)]
    pub fn superprojects(&self) -> Vec<PathBuf> {
        let around = |inner: &Checkout| {
            let outer = Checkout::discover(inner.root().parent()?, None).ok()?;
            let modules = outer.git().ok()?.common_dir.clone();
            let own = &inner.git().ok()?.common_dir;
            (own.starts_with(&modules) && *own != modules).then_some(outer)
        };
        let outer = std::iter::successors(around(&self.checkout), around);
        outer.map(|checkout| checkout.root().to_owned()).collect()
    }

    /// Records what reads have observed, such as retrievals, if no writer is in the way. Call it
    /// once the answer is delivered; dropping the `Engmem` does it too.
    #[doc(hidden)]
    pub fn record_reads(&mut self) {
        // A read never waits or fails for the sake of its bookkeeping.
        let _ = self.record_observations(false);
        self.checkout.cache().save();
        self.note_use();
    }

    fn record_observations(&mut self, may_wait: bool) -> Result<()> {
        let observations = self.observations.take();
        if observations.is_empty() || self.store.opened().is_none() {
            return Ok(());
        }
        let checkout = self.checkout.name();
        let commit = observations.has_checks().then(|| self.checkout.head()).flatten();
        let record = |writer: &Writer| observations.record(writer, &checkout, commit.as_deref());
        let store = self.store.existing()?;
        if may_wait { store.write(record) } else { store.write_if_free(record) }
    }

    /// Closes the store as dropping does, but leaves the model for the system to free, which saves
    /// a process that is about to exit a few milliseconds.
    #[doc(hidden)]
    pub fn close_before_exit(mut self) {
        std::mem::forget(std::mem::take(&mut self.embeddings));
    }

    /// The same checkout with an empty store in memory, and no model.
    fn scratch(&self) -> Result<Self> {
        let mut scratch = Self::open(Options { model: ModelChoice::Off, ..self.options.clone() })?;
        (scratch.checkout, scratch.store) = (self.checkout.clone(), self.store.scratch()?);
        Ok(scratch)
    }

    fn actor(&self) -> Actor {
        let user = self.actor.get_or_init(|| self.checkout.user());
        Actor { client: self.client.clone(), ..user.clone() }
    }
}

impl Drop for Engmem {
    fn drop(&mut self) {
        self.record_reads();
    }
}
