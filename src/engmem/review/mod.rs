//! What a person needs to review memories: a queue, the evidence, and decisions on what they saw.

mod conflicts;
mod decide;
mod due;
mod inbox;
mod overview;
mod seen;

pub use conflicts::{Conflict, Conflicts, Suggestion};
pub use decide::{Answer, Decided};
pub use due::Due;
pub use inbox::{Inbox, Pending};
pub use overview::Overview;
pub use seen::Seen;
