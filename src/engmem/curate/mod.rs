//! Auditing memory, applying one approved patch, and promoting lessons to rules.

mod audit;
mod patch;
mod promote;

pub use audit::{Audit, Audited};
pub use patch::{Applied, Planned, Undone};
pub use promote::{Candidates, Promoted, Promotion, ReadyLesson, SimilarRule, SuggestedTarget};
