//! What a person needs to review memories and documents: a queue, the evidence, and decisions on what they saw.

mod cause;
mod claims;
mod conflicts;
mod decide;
mod item;
mod overview;
mod queue;
mod seen;
mod summary;

pub use cause::Cause;
pub use claims::DocumentsDue;
pub use conflicts::Conflicts;
pub use decide::{Amendment, Answer, Decided};
pub use item::Pending;
pub use overview::Overview;
pub use queue::{Due, Queue, QueueRequest, Subject};
pub use seen::Seen;
pub use summary::{NextStep, Summary};
