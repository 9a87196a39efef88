//! What belongs to the user and not to a repository: settings, personal memory, and the list of stores.

mod personal;
mod repos;
mod settings;

pub use repos::{Repo, RepoStatus};
pub use settings::{UserSettings, catalog_address};
