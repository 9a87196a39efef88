//! A repository's engineering memory: decisions, risks and lessons in one SQLite file, found by
//! meaning and tied to the code that they are about.
//!
//! Everything goes through [`Engmem`]. It never prints, and it takes the time as an argument.
//!
//! ```
//! use engmem::{Engmem, ModelChoice, NewMemory, Options, Search, Timestamp};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let mut options = Options::new(folder.path());
//! options.model = ModelChoice::Off; // keywords only, with nothing to download
//! let mut engmem = Engmem::open(options)?;
//!
//! let now = Timestamp::now();
//! let stored = engmem.store(&NewMemory::new("Uploads are retried three times."), now)?;
//! let found = engmem.find(&Search::new("retry an upload"), now)?;
//! assert_eq!(found.results[0].memory.id, stored.memory.id);
//! # Ok::<(), engmem::Error>(())
//! ```

#![warn(missing_docs)]

mod code;
mod curate;
mod domain;
mod embed;
mod engmem;
mod exchange;
mod parallel;
mod schedule;
mod search;
mod setup;
mod store;

pub use code::{Shade, highlight};
pub use curate::manifest::{ManifestCheck, ManifestFinding, check_manifest};
pub use curate::patch::{Patch, PatchEdit, PatchedFile};
pub use domain::corroboration::Band;
pub use domain::decay::{DecayFactors, DecayInputs};
pub use domain::encoding::text_of;
pub use domain::error::{Error, ErrorKind, Result};
pub use domain::event::{Actor, Link};
pub use domain::graph::Edge;
pub use domain::id::{EventId, MemoryId};
pub use domain::progress::{Progress, Task};
pub use domain::record::{RivalEdit, Validation};
pub use domain::scope::Scope;
pub use domain::time::Timestamp;
pub use domain::trajectory::{Effects, Trajectory};
pub use domain::vocabulary::{
    ChangeOutcome, Choice, Client, Decision, Difference, Fault, Format, Need, PatchState, Scheduler,
};
pub use domain::vocabulary::{
    CitationState, Corroboration, Evidence, HealthStatus, Kind, LinkType, Severity, Status,
    Strategy,
};
pub use engmem::*;
pub use schedule::{PlannedFile, SchedulePlan, ScheduledJob};
pub use search::Explanation;
pub use setup::{FileChange, Setup};
pub use store::{Counts, Run, Table, TagCount};
