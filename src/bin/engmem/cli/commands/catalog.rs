use engmem::Result;
use engmem::internal::Publication;

use crate::cli::output::Output;
use crate::cli::{Context, Outcome};

/// Prepare a company's catalog on PostgreSQL, or publish to it
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create or upgrade the tables in the database that ENGMEM_CATALOG names
    Init,
    /// Send the memories that have landed on the default branch, as they stand at this commit
    Publish {
        /// The repository's name in the catalog; by default its remote's, as in github.com/acme/shop
        #[arg(long)]
        name: Option<String>,

        /// Replace even a later commit in the catalog, as after the default branch was reset
        #[arg(long)]
        force: bool,
    },
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    match args.action {
        Action::Init => out.result(&engmem.prepare_catalog()?, |out, prepared| {
            let state = if prepared.changed { "is ready" } else { "was ready already" };
            out.plain(format!("The catalog {state}, for vectors of {}.", prepared.model));
        }),
        Action::Publish { name, force } => {
            out.result(&engmem.publish(name.as_deref(), force, *now)?, print)
        }
    }
    Ok(Outcome::Success)
}

fn print(out: &mut Output, done: &Publication) {
    let Publication { repository, commit, added, updated, removed, unchanged, .. } = done;
    out.line(match &done.behind {
        Some(later) => format!("Nothing was published: {later:.7} is later than {commit:.7}."),
        None => format!(
            "{repository} at {commit:.7}: {added} added, {updated} updated, {removed} removed, {unchanged} unchanged"
        ),
    });
    if done.behind.is_some() {
        out.hint("if that commit has been taken off the default branch, add --force");
    }
}
