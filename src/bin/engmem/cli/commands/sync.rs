use engmem::{Outgoing, Result, Synced};

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome};
use crate::text::{counted, preview};

/// Beyond this many, memories are only counted; `--json` has them all.
const MAX_NAMED: usize = 20;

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
    let (is_in_step, is_sound) = (is_in_step(&synced), is_sound(&synced, check));
    out.result(&synced, |out, Synced { received, written, removed, .. }| {
        list(out, if check { "Not shared yet" } else { "Shared" }, &synced.shared);
        list(out, "Kept back", &synced.kept_back);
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
        let staying = [(synced.private, "private memory"), (synced.drafts, "draft")];
        let staying = staying.into_iter().filter(|(count, _)| *count > 0);
        let staying: Vec<_> = staying.map(|(count, noun)| counted(count, noun)).collect();
        if !staying.is_empty() {
            out.line(format!("Staying on this machine: {}", staying.join(" and ")));
        }
    });
    remark_on(out, &synced, check);
    Ok(Outcome::passed_if(is_sound && (is_in_step || !check)))
}

fn is_in_step(synced: &Synced) -> bool {
    synced.written.is_empty() && synced.removed.is_empty()
}

fn is_sound(synced: &Synced, check: bool) -> bool {
    synced.damaged.is_empty() && !(check && (synced.ignored || !synced.gaps.is_empty()))
}

pub fn remark_on(out: &mut Output, synced: &Synced, check: bool) {
    out.warn(&synced.damaged);
    out.warn(&synced.gaps);
    out.warn(&synced.warnings);
    if synced.conflicts > 0 {
        out.hint(format!(
            "`engmem conflicts` shows {}",
            counted(synced.conflicts, "open conflict")
        ));
    }
    if check && !is_in_step(synced) {
        out.hint("run `engmem sync`, and commit .engmem/log");
    } else if synced.uncommitted > 0 && is_sound(synced, check) {
        out.hint(format!(
            "{} of the log to commit: git add .engmem/log",
            counted(synced.uncommitted, "file")
        ));
    }
}

fn list(out: &mut Output, heading: &str, memories: &[Outgoing]) {
    if memories.is_empty() {
        return;
    }
    out.line(format!("{heading}:"));
    for memory in memories.iter().take(MAX_NAMED) {
        let mut kinds: Vec<_> = memory.kinds.iter().map(String::as_str).collect();
        // Most changes come with new grounds, so those are named only if they are all there is.
        kinds.retain(|kind| *kind != "grounded" || memory.kinds.len() == 1);
        kinds.dedup();
        let words = memory.statement.as_deref().map(|words| format!("  {}", preview(words, 60)));
        let (id, kinds) = (out.paint(BOLD, &memory.short_id), out.paint(DIM, kinds.join(", ")));
        out.line(format!("  {id}  {kinds}{}", words.unwrap_or_default()));
        memory.reason.iter().for_each(|why| out.line(format!("    {}", out.paint(DIM, why))));
    }
    if let more @ 1.. = memories.len().saturating_sub(MAX_NAMED) {
        out.line(format!("  … and {more} more"));
    }
}
