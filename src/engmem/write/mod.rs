//! Changing memories. Each operation is one transaction.

mod cite;
mod conflicts;
mod edit;
mod forget;
mod ground;
mod lifecycle;
mod link;
mod store;
mod supersede;
mod transaction;
mod validate;

pub use cite::{CitationChange, NewCitation, citing};
pub use edit::{Edited, MemoryEdit, pins_to_keep};
pub use forget::Forgotten;
pub(super) use ground::grounding;
pub use lifecycle::whole_state;
pub use store::{Details, NewMemory, Stored, UnresolvedMention};
pub use transaction::{Author, Operation, Transaction};
pub use validate::Vouching;
