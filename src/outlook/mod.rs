//! Whether a statement is still true: its grounds when it is written, and the signs against it later.

mod assessment;
mod assessor;
mod blame;
mod cited;
mod comparison;
mod edit;
mod fate;
mod fork;
mod grounding;
mod judging;
mod setting;
mod terms;
mod wording;

pub use assessment::Case;
pub use assessor::Assessor;
pub use cited::Cited;
pub use grounding::{Claim, Written, has_ground};
pub use terms::{Kind as TermKind, Terms, is_compound};
