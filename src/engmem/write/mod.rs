//! Changing memories. Each operation is one transaction.

mod cite;
mod code_gate;
mod conflicts;
mod edit;
mod forget;
mod gate;
mod ground;
mod lifecycle;
mod link;
mod proposal;
mod restate;
mod rewrite;
mod share;
mod store;
mod supersede;
mod transaction;
mod undo;
mod validate;
mod withheld;

pub use cite::{CitationChange, NewCitation, citing};
pub(super) use code_gate::CodeGate;
pub use edit::{Edited, MemoryEdit, PreparedEdit, pins_to_keep};
pub use forget::Forgotten;
pub use gate::{Author, Gate};
pub(super) use ground::grounding;
pub use rewrite::{Rewrite, why_unwritable};
pub use share::Shared;
pub use store::{Details, NewMemory, Stored, UnresolvedMention};
pub use transaction::{Operation, Transaction};
pub use undo::TakenBack;
pub use validate::Vouching;
