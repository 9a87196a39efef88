//! What a person needs to review memories: a queue, the evidence, and decisions on what they saw.

mod decide;
mod due;
mod inbox;
mod overview;

pub use decide::{Answer, Decided, Seen};
pub use due::Due;
pub use inbox::{Inbox, Pending};
pub use overview::Overview;
