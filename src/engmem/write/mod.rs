//! Changing memories. Each operation is one transaction.

mod cite;
mod conflicts;
mod edit;
mod forget;
mod gate;
mod ground;
mod lifecycle;
mod link;
mod proposal;
mod store;
mod supersede;
mod transaction;
mod undo;
mod validate;
mod withheld;

pub use cite::{CitationChange, NewCitation, citing};
pub use edit::{Edited, MemoryEdit, pins_to_keep};
pub use forget::Forgotten;
pub use gate::{Author, Gate};
pub(super) use ground::grounding;
pub use store::{Details, NewMemory, Stored, UnresolvedMention};
pub use transaction::{Operation, Transaction};
pub use undo::TakenBack;
pub use validate::Vouching;
