//! One file for each command: its flags, its call to the library and its output.

mod completions;
mod edit;
mod export;
mod find;
mod forget;
mod import;
mod list;
mod list_citations;
mod path;
mod rebuild;
mod show;
mod sql;
mod stats;
mod store;
mod tags;
mod validate;

use engmem::Result;

use super::{Context, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    Store(store::Args),
    Find(find::Args),
    Validate(validate::Args),
    Show(show::Args),
    Import(import::Args),
    List(list::Args),
    Tags(tags::Args),
    Edit(edit::Args),
    Forget(forget::Args),
    ListCitations(list_citations::Args),
    Sql(sql::Args),
    Export(export::Args),
    Stats(stats::Args),
    Path(path::Args),
    Rebuild(rebuild::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Store(args) => store::run(args, context),
            Self::Find(args) => find::run(args, context),
            Self::Validate(args) => validate::run(args, context),
            Self::Show(args) => show::run(args, context),
            Self::Import(args) => import::run(args, context),
            Self::List(args) => list::run(args, context),
            Self::Tags(args) => tags::run(args, context),
            Self::Edit(args) => edit::run(args, context),
            Self::Forget(args) => forget::run(args, context),
            Self::ListCitations(args) => list_citations::run(args, context),
            Self::Sql(args) => sql::run(args, context),
            Self::Export(args) => export::run(args, context),
            Self::Stats(args) => stats::run(args, context),
            Self::Path(args) => path::run(args, context),
            Self::Rebuild(args) => rebuild::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}
