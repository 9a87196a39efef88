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

mod cache;
mod catalog;
mod code;
mod domain;
mod embed;
mod engmem;
mod files;
mod formats;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod integrations;
mod judge;
mod lock;
mod parallel;
mod prose;
mod recent;
mod search;
mod sorted;
mod store;
mod suggest;

pub use domain::corroboration::Band;
pub use domain::decay::{DecayFactors, DecayInputs};
pub use domain::error::{Error, ErrorKind, Result};
pub use domain::event::{Actor, Link};
pub use domain::fix::Fix;
pub use domain::id::{EventId, MemoryId};
pub use domain::outlook::{Claim, Ground, Sign};
pub use domain::progress::{Progress, Task};
pub use domain::proposal::Replacement;
pub use domain::record::{RivalEdit, Validation};
pub use domain::splice::Splice;
pub use domain::time::Timestamp;
pub use domain::vocabulary::{
    Applicability, CitationState, Corroboration, Difference, Effect, Evidence, Format, Gate,
    HealthStatus, Kind, LinkType, Outlook, Remedy, Severity, SignKind, Soundness, Status,
};
pub use engmem::read::{
    AgentProposal, Bearing, Citation, Filter, Found, Happening, Health, HealthCheck, HealthSummary,
    Hit, Home, Listing, Memory, MemoryChange, NearMatch, Neighbour, Page, Provenance, Reach,
    Relevant, Search, Story, Verification,
};
pub use engmem::transfer::{
    DamagedFile, Exported, Gap, ImportOptions, ImportReport, ImportSource, ImportedNote, LeftOut,
    Outgoing, SkippedRow, Standing, Synced, Vanished,
};
pub use engmem::upkeep::{Backup, Diagnosis, Finding, Recomputed, Restored};
pub use engmem::write::{
    CitationChange, Details, Edited, Forgotten, MemoryEdit, NewCitation, NewMemory, Stored,
    UnresolvedMention, Vouching,
};
pub use engmem::{Engmem, ModelChoice, Options};
pub use search::Explanation;
pub use store::Table;

/// What only the `engmem` program needs. It may change in any version, and so may the methods that
/// are hidden from these pages.
#[doc(hidden)]
pub mod internal {
    pub use crate::catalog::{Prepared, Publication};
    pub use crate::code::{GitError, Shade, highlight};
    pub use crate::domain::encoding::{mended_json, text_of};
    pub use crate::domain::fix::applicable;
    pub use crate::domain::receipt::Receipt;
    pub use crate::domain::scope::Scope;
    pub use crate::domain::trajectory::Trajectory;
    pub use crate::domain::vocabulary::{
        ChangeOutcome, Choice, Client, Decision, Need, PatchState, Reading, Scheduler, Strategy,
    };
    pub use crate::embed::onnx_runtime::NO_TELEMETRY;
    pub use crate::embed::{Manifest, Model, ModelCache, Workload};
    pub use crate::engmem::agent::{
        Answered, Briefing, Card, Consultation, Consulted, Corrected, Correction, Ending,
        NewIntent, Reply, Session, ShellRun, Trajectories, TrajectoryQuery, inert_json,
    };
    pub use crate::engmem::check::{
        BaselineMode, BaselineReport, CheckRequest, Checked, CheckedClaim, CommonCause, Position,
        check,
    };
    pub use crate::engmem::curate::{Applied, Candidates, Planned, Promotion, ReadyLesson};
    pub use crate::engmem::editor::{Annotation, Editor};
    pub use crate::engmem::mend::{Fixed, Fixing, Leftovers};
    pub use crate::engmem::read::{Area, CodeQuery, Graph, GraphNode, MemoryInFull, Relation};
    pub use crate::engmem::recheck::{
        Agreed, Exhibit, HOW_TO_ANSWER, Question, Recheck, RecheckRequest,
    };
    pub use crate::engmem::review::{
        Amendment, Answer, Cause, Conflicts, Decided, Due, NextStep, Overview, Pending, Queue,
        QueueRequest, Seen, Subject, Summary,
    };
    pub use crate::engmem::transfer::{Collection, Importable, MAX_SUGGESTIONS};
    pub use crate::engmem::upkeep::{ModelInfo, ModelStatus, ScheduleStatus, SetupRequest, Stats};
    pub use crate::engmem::user::{Repo, RepoStatus};
    pub use crate::engmem::write::{Shared, TakenBack};
    pub use crate::files::RealPath;
    pub use crate::formats::manifest::check_manifest;
    pub use crate::formats::patch::{AddedRule, PatchEdit};
    pub use crate::integrations::checks::{Trigger, TriggerState};
    pub use crate::integrations::programs::{command_for, words_of_command};
    pub use crate::integrations::reader::{NESTED, Reader};
    pub use crate::integrations::schedule::SchedulePlan;
    pub use crate::integrations::setup::Setup;
    pub use crate::store::Run;
    pub use crate::suggest::Suggestion;
}
