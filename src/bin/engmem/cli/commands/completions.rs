use clap_complete::Shell;
use engmem::Result;
use serde_json::json;

use crate::cli::{Context, Outcome, help};

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, Context { out, grammar, .. }: &mut Context) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut help::grouped(grammar(), false),
        "engmem",
        &mut script,
    );
    let script = String::from_utf8_lossy(&script);
    out.result(&json!({ "shell": args.shell.to_string(), "script": script }), |out, _| {
        out.line(script.trim_end())
    });
    Ok(Outcome::Success)
}
