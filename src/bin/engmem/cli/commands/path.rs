use engmem::Result;
use serde_json::json;

use crate::cli::{Context, Outcome};

/// Print the database's path
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    let path = engmem.path().to_string_lossy();
    let whole = json!({ "path": path, "exists": engmem.path().exists(), "repo_root": engmem.repo_root().to_string_lossy() });
    out.result(&whole, |out, _| out.line(&path));
    Ok(Outcome::Success)
}
