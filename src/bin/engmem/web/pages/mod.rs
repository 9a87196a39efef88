//! One file for each page: what it asks of the library, and the template that shows it.

pub mod agents;
pub mod cause;
pub mod curation;
pub mod decide;
pub mod health;
pub mod inbox;
pub mod memory;
pub mod new;
pub mod search;
