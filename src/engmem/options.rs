//! What a caller chooses when opening engmem.

use std::path::PathBuf;
use std::sync::Arc;

use crate::domain::progress::{Progress, Reporter};

/// Where to look, and with which model.
///
/// The model's cache and download follow the environment: `ENGMEM_CACHE_DIR`, the `HF_*` variables
/// and the proxy variables.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Where the search for the checkout begins, and what relative paths start from.
    pub working_dir: PathBuf,
    /// The checkout, if it is not the one around `working_dir`.
    pub repo_root: Option<PathBuf>,
    /// The database file, if it is not the checkout's own.
    pub db: Option<PathBuf>,
    /// Where backups and patches are kept, if not in the user's data folder.
    pub data_dir: Option<PathBuf>,
    /// The embedding model.
    pub model: ModelChoice,
    /// For a server: the model is tuned for many calls, and no call waits for its download.
    pub resident: bool,
    /// Go without the model if it is not here yet.
    pub never_download: bool,
    /// Open the user's personal memory, in place of the checkout's store.
    pub personal: bool,
    /// Put the store on the user's list, which a search of everywhere goes through.
    pub lists_store: bool,
    pub(super) reporter: Reporter,
}

/// Which embedding model to use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelChoice {
    /// The store's own, or for a new store the default, which is downloaded on first use.
    #[default]
    Default,
    /// A supported model, by name.
    Named(String),
    /// None: memories are found by their words alone.
    Off,
}

impl Options {
    /// The defaults, for the checkout around `working_dir`.
    pub fn new(working_dir: impl Into<PathBuf>) -> Self {
        Self {
            working_dir: working_dir.into(),
            repo_root: None,
            db: None,
            data_dir: None,
            model: ModelChoice::Default,
            resident: false,
            never_download: false,
            personal: false,
            lists_store: false,
            reporter: Reporter::default(),
        }
    }

    pub(super) fn data_dir(&self) -> Option<PathBuf> {
        self.data_dir.as_ref().map(|folder| self.working_dir.join(folder))
    }

    /// Has `listener` told how downloads, imports and other long work are going.
    pub fn on_progress(&mut self, listener: impl Fn(Progress) + Send + Sync + 'static) {
        self.reporter = Reporter(Some(Arc::new(listener)));
    }
}
