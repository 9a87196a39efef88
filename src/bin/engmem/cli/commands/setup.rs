use engmem::internal::{Client, Setup};
use engmem::{Error, Result};

use crate::cli::args::{one_of, parsed};
use crate::cli::output::{BOLD, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::counted;

/// Connect coding agents: the MCP server, the hooks and a few lines of guidance
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "CLIENT", value_parser = parsed::<Client>, help = one_of("In place of those that are in use", Client::WORDS))]
    clients: Vec<Client>,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    let mut clients = match args.clients {
        named if !named.is_empty() => named,
        _ if args.remove => engmem.clients_connected(),
        _ => engmem.clients_in_use(),
    };
    clients.sort();
    clients.dedup();
    if clients.is_empty() && !args.remove {
        return Err(Error::invalid("there is no sign of a coding client here")
            .with_hint(one_of("name one", Client::WORDS)));
    }
    let setup = if args.remove {
        engmem.disconnect(&clients, args.dry_run)
    } else {
        engmem.connect(&clients, args.dry_run)
    };
    out.result(&setup, show);
    setup.errors.iter().for_each(|error| out.explain(error));
    let names = clients.iter().map(|client| client.as_str()).collect::<Vec<_>>().join(", ");
    let files = counted(setup.changes.len(), "file");
    match (setup.changes.is_empty(), args.dry_run) {
        (true, _) if !setup.errors.is_empty() => {}
        (true, _) if args.remove => out.remark("Nothing to remove."),
        (true, _) => out.remark(format!("Nothing to change for {names}.")),
        (false, true) => out.remark(format!("Would change {files} for {names}.")),
        (false, false) => out.remark(format!("Changed {files} for {names}.")),
    }
    setup.next_steps.iter().filter(|_| !args.dry_run).for_each(|step| out.hint(step));
    Ok(if setup.errors.is_empty() { Outcome::Success } else { Outcome::Unreadable })
}

fn show(out: &mut Output, setup: &Setup) {
    for change in &setup.changes {
        out.line(out.paint(BOLD, format!("{} {}", change.action, change.path)));
        render::diff_lines(out, &change.diff, usize::MAX);
    }
}
