//! A company's catalog on PostgreSQL with pgvector: what every repository has published.

mod address;
mod connection;
mod entry;
mod failure;
mod narrowing;
mod publish;
mod schema;
mod search;
mod tls;
mod transaction;
mod user_files;

pub use address::Address;
pub use entry::{CitedCode, Entry, Published};
pub use narrowing::Narrowing;
pub use publish::{Edition, Publication};
pub use schema::Prepared;
pub use search::Question;
