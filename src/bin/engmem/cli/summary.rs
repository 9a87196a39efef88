//! `engmem` by itself: how the repository stands, and the next step.

use std::io::Write;

use engmem::Result;
use engmem::internal::{NextStep, Summary};
use itertools::Itertools;

use super::output::{DIM, Output};
use super::{Context, Outcome, help};
use crate::labels;
use crate::text::counted;

pub fn run(Context { engmem, out, now, grammar }: &mut Context) -> Result<Outcome> {
    let Some(summary) = engmem.summary(*now)? else {
        let _ =
            write!(anstream::stderr(), "{}", help::grouped(grammar(), false).render_help().ansi());
        return Ok(Outcome::Unreadable);
    };
    out.result(&summary, print);
    Ok(Outcome::Success)
}

fn print(out: &mut Output, summary: &Summary) {
    let Summary { memories, due, claims, items, fixable, leftovers, next } = summary;
    let reasons = due.iter().map(|(need, count)| format!("{} {count}", labels::heading(need)));
    let reasons = reasons.map(|words| words.to_lowercase()).join(", ");
    out.line(match claims {
        0 => "Documents  no outdated claim".to_owned(),
        _ => format!("Documents  {}", counted(*claims, "outdated claim")),
    });
    out.line(match memories {
        0 => "Memories   none yet".to_owned(),
        _ if due.is_empty() => format!("Memories   {memories}, and none needs a person"),
        _ => format!("Memories   {memories}; {reasons}"),
    });
    if leftovers.unshared > 0 {
        out.line(format!(
            "Team       lacks the changes to {}",
            counted(leftovers.unshared, "memory")
        ));
    }
    let items = counted(*items, "item");
    out.line(match next {
        NextStep::Review if *fixable > 0 => {
            format!(
                "Next       `engmem review` goes through {items}, {fixable} with the fix filled in"
            )
        }
        NextStep::Review => format!("Next       `engmem review` goes through {items}"),
        NextStep::Sync => "Next       `engmem sync` writes them to the log".into(),
        NextStep::Commit => "Next       `git add .engmem/log`, and commit it".into(),
        NextStep::Init => "Next       `engmem init` sets things up, a step at a time".into(),
        NextStep::Nothing => "Next       nothing; `engmem store` keeps what you learn".into(),
    });
    out.styled(DIM, "`engmem --help` lists the main commands.");
}
