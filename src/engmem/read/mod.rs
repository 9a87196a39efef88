//! The one read model, and the questions that it answers. Nothing here changes a memory.

mod browse;
mod by_code;
mod coverage;
mod examine;
mod filter;
mod find;
mod gist;
mod graph;
mod health;
mod history;
mod in_full;
mod inspect;
mod log_changes;
mod memory;
mod near;
mod place;
mod unasked;

pub use browse::{Listing, Page};
pub use by_code::{CodeQuery, Relevant};
pub use coverage::{Area, Tally};
pub use examine::{Earlier, Examined};
pub use filter::Filter;
pub use find::{Found, Hit, Search};
pub use gist::Trust;
pub use graph::{Graph, GraphNode};
pub use health::{Health, HealthCheck, HealthSummary, Verification};
pub use history::{Happening, Story};
pub use in_full::{MemoryInFull, Relation};
pub use inspect::{Inspector, Observations, gone};
pub use log_changes::MemoryChange;
pub use memory::{AgentProposal, Citation, Memory, Neighbour, Provenance};
pub use near::{NearMatch, near};
pub use place::Bearing;
pub use unasked::Reminder;
