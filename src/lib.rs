//! A repository's engineering memory: decisions, risks and lessons in one SQLite file, found by
//! meaning and tied to the code that they are about.
//!
//! Everything goes through [`Engmem`]. It never prints, and it takes the time as an argument.
//!
//! What these pages document stays as it is in later versions. Structs gain fields and enums gain
//! variants, so begin from a constructor or `default()`, and match with a wildcard.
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
#[cfg(test)]
mod fuzz;
mod parallel;
mod schedule;
mod search;
mod setup;
mod store;

pub use domain::corroboration::Band;
pub use domain::decay::{DecayFactors, DecayInputs};
pub use domain::error::{Error, ErrorKind, Result};
pub use domain::event::{Actor, Link};
pub use domain::id::{EventId, MemoryId};
pub use domain::progress::{Progress, Task};
pub use domain::record::{RivalEdit, Validation};
pub use domain::time::Timestamp;
pub use domain::vocabulary::{
    CitationState, Corroboration, Difference, Evidence, Format, HealthStatus, Kind, LinkType,
    Severity, Soundness, Status,
};
pub use engmem::{
    Backup, Bearing, Citation, CitationChange, DamagedFile, Details, Diagnosis, Edited, Engmem,
    Exported, Filter, Finding, Forgotten, Found, Happening, Health, HealthCheck, HealthSummary,
    Hit, ImportOptions, ImportReport, ImportSource, ImportedNote, LeftOut, Listing, Memory,
    MemoryEdit, ModelChoice, NearMatch, Neighbour, NewCitation, NewMemory, Options, Page,
    Provenance, Recomputed, Relevant, Restored, Search, SkippedRow, Standing, Stored, Story,
    Synced, UnresolvedMention, Vanished, Verification, Vouching,
};
pub use search::Explanation;
pub use store::Table;

/// What only the `engmem` program needs. It may change in any version, and so may the methods that
/// are hidden from these pages.
#[doc(hidden)]
pub mod internal {
    pub use crate::code::{Shade, highlight};
    pub use crate::curate::manifest::{ManifestCheck, ManifestFinding, check_manifest};
    pub use crate::curate::patch::{Patch, PatchEdit, PatchedFile};
    pub use crate::domain::encoding::text_of;
    pub use crate::domain::graph::Edge;
    pub use crate::domain::scope::Scope;
    pub use crate::domain::trajectory::{Effects, Trajectory};
    pub use crate::domain::vocabulary::{
        ChangeOutcome, Choice, Client, Decision, Fault, Need, PatchState, Scheduler, Strategy,
    };
    pub use crate::embed::onnx_runtime::NO_TELEMETRY;
    pub use crate::engmem::{
        Agent, Answer, Applied, Area, Audit, Audited, Briefing, Candidate, Candidates, Card,
        CardSide, Collection, Conflict, Conflicts, DecayPoint, Decided, Dossier, Due, Finish,
        Finished, Graph, GraphNode, Importable, Inbox, ModelInfo, ModelStatus, Models, NewIntent,
        Overview, Pending, Planned, Promoted, Promotion, Proposal, Rebuilt, Relation, Ripe,
        ScheduleStatus, Seen, Session, SimilarRule, Started, Stats, SuggestedTarget, Suggestion,
        Switch, Trajectories, TrajectoryQuery, Undone, inert_json,
    };
    pub use crate::schedule::{PlannedFile, SchedulePlan, ScheduledJob};
    pub use crate::setup::{FileChange, Setup};
    pub use crate::store::{Counts, Run, TagCount};
}
