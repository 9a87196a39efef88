//! `recheck`: the sentences that only a reader can judge.

mod accept;
mod evidence;
mod key;
mod list;
mod meaning;
mod memories;
mod question;
mod request;

pub use accept::Agreed;
pub use evidence::Exhibit;
pub use key::Key;
pub use question::{HOW_TO_ANSWER, Question};
pub use request::{Recheck, RecheckRequest};
