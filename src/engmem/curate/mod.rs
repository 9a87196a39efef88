//! Auditing memory, applying one approved patch, and promoting lessons to rules.

mod audit;
mod patch;
mod promote;

pub use patch::{Applied, Planned};
pub use promote::{Candidates, Promotion, ReadyLesson};
