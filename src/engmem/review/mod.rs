//! What a person needs to review memories: a queue, the evidence, and decisions on what they saw.

mod cause;
mod conflicts;
mod decide;
mod overview;
mod queue;
mod seen;

pub use cause::Cause;
pub use conflicts::Conflicts;
pub use decide::{Amendment, Answer, Decided};
pub use overview::Overview;
pub use queue::{Pending, Queue, QueueRequest};
pub use seen::Seen;
