use engmem::{Result, Synced};

use crate::cli::{Context, Outcome};
use crate::text::counted;

/// Exchange memories with .engmem/log/, for you to commit
#[derive(clap::Args)]
pub struct Args {
    /// Change no file; exit 1 if the log lacks something that is meant for the team
    #[arg(long)]
    check: bool,
}

pub fn run(
    Args { check }: Args,
    Context { engmem, out, now, .. }: &mut Context,
) -> Result<Outcome> {
    let synced = engmem.sync(check, *now)?;
    let is_in_step = synced.written.is_empty() && synced.removed.is_empty();
    let is_sound = synced.damaged.is_empty() && !(check && synced.ignored);
    out.result(&synced, |out, Synced { received, written, removed, .. }| {
        let (events, files) = (counted(written.len(), "event"), counted(removed.len(), "file"));
        out.line(match (check, is_in_step) {
            (true, true) if !is_sound => {
                "Nothing is left to write, but the team will not get all of it.".into()
            }
            (true, true) => "The log has everything that is meant for the team.".into(),
            (true, false) => {
                format!("{events} unshared, {files} of forgotten memories still there")
            }
            (false, _) => format!(
                "{} taken in, {events} written, {files} removed",
                counted(*received, "event")
            ),
        });
    });
    out.warn(&synced.damaged.iter().map(ToString::to_string).collect::<Vec<_>>());
    out.warn(&synced.warnings);
    if synced.conflicts > 0 {
        out.hint(format!(
            "`engmem conflicts` shows {}",
            counted(synced.conflicts, "open conflict")
        ));
    }
    if check && !is_in_step {
        out.hint("run `engmem sync`, and commit .engmem/log");
    } else if synced.uncommitted > 0 && is_sound {
        out.hint(format!(
            "{} of the log to commit: git add .engmem/log",
            counted(synced.uncommitted, "file")
        ));
    }
    Ok(Outcome::passed_if(is_sound && (is_in_step || !check)))
}
