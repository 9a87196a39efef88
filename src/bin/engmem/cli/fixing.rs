//! The flags that apply fixes, and what is said once something has been mended.

use engmem::internal::{Fixed, Fixing, Receipt};
use engmem::{Applicability, Error, Result};
use serde::Serialize;

use super::output::{BAD, BOLD, DIM, GOOD, Output};
use super::report::Format;
use super::{Context, Outcome, clock, input};
use crate::labels;
use crate::text::counted;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("fixing").multiple(true))]
pub struct FixArgs {
    /// Apply the safe fixes, which follow a move or a rename, and report what is left
    #[arg(long, group = "fixing")]
    fix: bool,

    /// With --fix or --diff, also change values, versions, counts and lists
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,

    /// Print the fixes as a patch, and change nothing; exit 1 if there are any
    #[arg(long, group = "fixing")]
    diff: bool,
}

/// A report, with what was fixed before it was made.
#[derive(Serialize)]
pub struct AfterFixing<'a, T> {
    #[serde(flatten)]
    pub report: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<&'a Fixed>,
}

impl FixArgs {
    /// None if no fix is asked for.
    pub fn fixing(&self, format: Format) -> Result<Option<Fixing>> {
        // Those formats are for others to read, and a diff quotes private memories too.
        if self.diff && !matches!(format, Format::Text | Format::Json) {
            return Err(Error::invalid("--diff prints a patch or JSON, and no report")
                .with_hint("leave out --diff or the format"));
        }
        let least = if self.unsafe_fixes { Applicability::Unsafe } else { Applicability::Safe };
        Ok((self.fix || self.diff).then_some(Fixing { least, dry_run: self.diff }))
    }
}

/// What was fixed, as in `3 fixes to AGENTS.md, and 2 memories`.
pub fn extent(fixed: &Fixed) -> String {
    let memories = Some(fixed.memories.len()).filter(|count| *count > 0);
    let files = Some(labels::files(&fixed.files)).filter(|names| !names.is_empty());
    let places: Vec<_> =
        files.into_iter().chain(memories.map(|it| counted(it, "memory"))).collect();
    format!("{} to {}", counted(fixed.count, "fix"), places.join(" and "))
}

/// The answer to `--diff`. Standard output has a patch that `git apply` takes, if there are files in it.
pub fn show_diff(out: &mut Output, fixed: &Fixed) -> Outcome {
    out.result(&serde_json::json!({ "fixed": fixed }), |out, _| {
        for line in fixed.diff.split_inclusive('\n') {
            if out.width.is_some() { diff_line(out, "", line) } else { out.verbatim(line) }
        }
        // The margin has `git apply` pass over them.
        for line in fixed.memories_diff.lines() {
            diff_line(out, "│ ", line);
        }
    });
    name_what_was_left(out, fixed);
    out.remark(match fixed.count {
        0 => "There is nothing to fix.".to_owned(),
        _ => format!("Would apply {}.", extent(fixed)),
    });
    Outcome::passed_if(fixed.count == 0 && fixed.left.is_empty())
}

fn diff_line(out: &mut Output, margin: &str, line: &str) {
    let style = match line.split_at_checked(1) {
        _ if line.starts_with("--- a/") || line.starts_with("+++ b/") => BOLD,
        Some(("+", _)) => GOOD,
        Some(("-", _)) => BAD,
        _ => DIM,
    };
    out.line(format!("{margin}{}", out.paint(style, line.trim_end_matches(['\r', '\n']))));
}

fn name_what_was_left(out: &mut Output, fixed: &Fixed) {
    out.warn(fixed.left.iter().map(|error| match error.hint() {
        Some(hint) => format!("not fixed: {error}; {hint}"),
        None => format!("not fixed: {error}"),
    }));
}

/// Follows the report of what `--fix` has left.
pub fn confirm(context: &mut Context, fixed: &Fixed) -> Result<()> {
    name_what_was_left(&mut context.out, fixed);
    if fixed.files.is_empty() && fixed.memories.is_empty() {
        return Ok(());
    }
    context.out.remark(format!("Applied {}.", extent(fixed)));
    offer_undo(&mut context.out, fixed.undo.as_ref());
    hand_over(context, false)
}

pub fn offer_undo(out: &mut Output, receipt: Option<&Receipt>) {
    if let Some(receipt) = receipt {
        out.hint(format!("`engmem undo {receipt}` takes it back"));
    }
}

/// Says what the team does not have yet. With `may_ask`, it offers to write the log.
pub fn hand_over(Context { engmem, out, .. }: &mut Context, may_ask: bool) -> Result<()> {
    let mut left = engmem.leftovers(clock::now()?)?;
    if left.unshared > 0 {
        let changes = format!("the changes to {}", counted(left.unshared, "memory"));
        out.finish()?;
        let question = format!("Write {changes} to the team's log? That cannot be undone.");
        if may_ask && input::agree(&question).is_ok() {
            let synced = engmem.sync(false, clock::now()?)?;
            out.warn(synced.damaged.iter().map(ToString::to_string).chain(synced.warnings));
            left = engmem.leftovers(clock::now()?)?;
        } else {
            out.hint(format!("`engmem sync` writes {changes} to the team's log"));
        }
    }
    if !left.uncommitted.is_empty() {
        out.remark(format!("Left to commit: {}.", labels::files(&left.uncommitted)));
    }
    Ok(())
}
