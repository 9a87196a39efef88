use engmem::Result;
use engmem::internal::{Client, Setup, SetupRequest};

use crate::cli::args::{one_of, parsed};
use crate::cli::output::{BOLD, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::counted;

/// Connect coding agents: the MCP server, the hooks and a few lines of guidance
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "CLIENT", value_parser = parsed::<Client>, help = one_of("In place of those that are in use", Client::WORDS))]
    clients: Vec<Client>,

    /// Connect every repository at once, in your own settings and not in this checkout
    #[arg(long)]
    user: bool,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    let Args { clients, user, dry_run, remove } = args;
    let setup = engmem.set_up(&SetupRequest { clients, for_user: user, remove, dry_run })?;
    out.result(&setup, show);
    setup.errors.iter().for_each(|error| out.explain(error));
    let names = names(&setup);
    let files = counted(setup.changes.len(), "file");
    match (setup.changes.is_empty(), dry_run) {
        (true, _) if !setup.errors.is_empty() => {}
        (true, _) if remove => out.remark("Nothing to remove."),
        (true, _) => out.remark(format!("Nothing to change for {names}.")),
        (false, true) => out.remark(format!("Would change {files} for {names}.")),
        (false, false) => out.remark(format!("Changed {files} for {names}.")),
    }
    setup.next_steps.iter().filter(|_| !dry_run).for_each(|step| out.hint(step));
    Ok(if setup.errors.is_empty() { Outcome::Success } else { Outcome::Unreadable })
}

pub fn names(setup: &Setup) -> String {
    setup.clients.iter().map(|client| client.as_str()).collect::<Vec<_>>().join(", ")
}

fn show(out: &mut Output, setup: &Setup) {
    for change in &setup.changes {
        out.styled(BOLD, format!("{} {}", change.action, change.path));
        render::diff_lines(out, &change.diff, usize::MAX);
    }
}
