use std::path::PathBuf;

use engmem::Result;

use super::backup::content;
use crate::cli::{Context, Outcome};

/// Put a backup in the store's place, and keep what it replaces
#[derive(clap::Args)]
pub struct Args {
    /// The backup; by default the latest that is sound
    file: Option<PathBuf>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let restored = engmem.restore(args.file.as_deref(), *now)?;
    out.result(&restored, |out, restored| {
        out.plain(format!("Restored {}: {}", restored.from.path, content(&restored.from)));
        restored.kept.iter().for_each(|file| out.plain(format!("What it replaced is in {file}")));
    });
    out.warn(&restored.warnings);
    Ok(Outcome::Success)
}
