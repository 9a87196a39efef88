//! What a person needs to review memories: a queue, the evidence, and decisions on what they saw.

mod decide;
mod dossier;
mod inbox;
mod overview;

pub use decide::{Answer, Decided, Seen};
pub use dossier::{DecayPoint, Dossier, Relation};
pub use inbox::{Inbox, Pending};
pub use overview::Overview;
