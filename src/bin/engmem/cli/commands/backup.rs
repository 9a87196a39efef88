use std::path::PathBuf;

use engmem::{Backup, Result};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::{Context, Outcome};
use crate::text::counted;

/// Copy the store, safely while others write to it
#[derive(clap::Args)]
pub struct Args {
    /// A new file, or a folder; by default, this store's folder of backups
    to: Option<PathBuf>,

    /// List this store's backups, the newest first
    #[arg(long, conflicts_with = "to")]
    list: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    if args.list {
        let backups = engmem.backups()?;
        out.result(&json!({ "backups": backups }), |out, _| {
            for backup in &backups {
                out.plain(format!("{}  {}", backup.path, content(backup)))
            }
        });
        if backups.is_empty() {
            out.remark("There is no backup yet. `engmem backup` and the nightly job make them.");
            out.hint("backups go by the store's path; those from before a move are under `engmem` in your data folder");
        }
    } else {
        let backup = engmem.backup(args.to.as_deref(), *now)?;
        out.result(&backup, |out, backup| out.plain(&backup.path));
        out.remark(format!("Read back: {}.", content(&backup)));
    }
    Ok(Outcome::Success)
}

pub fn content(backup: &Backup) -> String {
    match backup.error {
        Some(_) => "cannot be read".into(),
        None => format!("{}, {}", counted(backup.memories, "memory"), DecimalBytes(backup.bytes)),
    }
}
