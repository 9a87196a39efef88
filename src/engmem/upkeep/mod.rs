//! Looking after the store, its model and what runs it.

mod backup;
mod doctor;
mod kinship;
mod models;
mod nightly;
mod rebuild;
mod recompute;
mod restore;
mod setup;
mod stats;

pub use backup::Backup;
pub use doctor::{Diagnosis, Finding};
pub use models::{ModelInfo, ModelStatus};
pub use nightly::ScheduleStatus;
pub use recompute::Recomputed;
pub use restore::Restored;
pub use setup::SetupRequest;
pub use stats::Stats;
