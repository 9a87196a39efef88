//! Memories in and out: import, export, the shared log, suggestions, and notes that are read in place.

mod export;
mod import;
mod in_place;
mod publish;
mod suggest;
mod sync;

pub use export::Exported;
pub use import::{
    Gathered, ImportOptions, ImportReport, ImportSource, Importable, ImportedNote, Item, LeftOut,
    SkippedRow, Standing, Vanished, settle_identities,
};
pub use in_place::Collection;
pub use suggest::MAX_SUGGESTIONS;
pub(super) use sync::LogState;
pub use sync::{DamagedFile, Gap, LogCheckup, Outgoing, Synced};
