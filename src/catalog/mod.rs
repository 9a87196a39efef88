//! A company's catalog on PostgreSQL with pgvector: what every repository has published.

mod address;
mod entry;
mod failure;
mod narrowing;
mod publish;
mod schema;
mod search;

pub use address::Address;
pub use entry::{CitedCode, Entry, Published};
pub use narrowing::Narrowing;
pub use publish::{Edition, Publication};
pub use schema::Prepared;
pub use search::Question;
