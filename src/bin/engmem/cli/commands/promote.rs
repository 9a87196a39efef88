use engmem::internal::{Candidates, Promotion};
use engmem::{Error, Result};

use super::patch;
use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, input, render};
use crate::text::{counted, preview, printable};

/// List the lessons that are ready to become rules, or plan the patch that promotes one
#[derive(clap::Args)]
pub struct Args {
    /// The lesson
    #[arg(requires = "into")]
    id: Option<String>,

    /// The instruction file that gets the rule
    #[arg(long, value_name = "FILE", requires = "id")]
    into: Option<String>,

    /// The heading to put it under
    #[arg(long, value_name = "HEADING", requires = "id")]
    section: Option<String>,

    /// The rule; without it, a draft opens in your editor
    #[arg(long, value_name = "RULE", requires = "id", allow_hyphen_values = true)]
    text: Option<String>,

    /// Expand this existing rule, and add none
    #[arg(long, value_name = "TEXT", requires = "id", allow_hyphen_values = true)]
    replace: Option<String>,

    /// Promote it although it has neither 3 uses nor 60 days
    #[arg(long, requires = "id")]
    force: bool,

    /// List at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let Some((id, into)) = args.id.zip(args.into) else {
        let found = engmem.promotion_candidates(args.limit, *now)?;
        out.result(&found, list);
        out.warn(&found.warnings);
        out.remark(format!(
            "{} ready of {}; {} held back, as they may no longer be true.",
            found.total,
            counted(found.lessons, "lesson"),
            found.held_back
        ));
        return Ok(Outcome::Success);
    };
    let lesson = engmem.promotable(&id, args.force, *now)?;
    let promote = |text: String| {
        let promotion = Promotion {
            lesson: id,
            into,
            section: args.section,
            text,
            replace: args.replace,
            force: args.force,
        };
        engmem.promote(&promotion, *now)
    };
    let has_editor = ["VISUAL", "EDITOR"].iter().any(|name| std::env::var_os(name).is_some());
    let promoted = match args.text {
        Some(text) => promote(text),
        None if input::is_interactive() || has_editor => input::compose(&lesson.statement, promote),
        None => Err(Error::invalid("there is no rule to add").with_hint("give it with --text")),
    }?;
    out.result(&promoted, |out, promoted| {
        patch::show(out, &promoted.planned);
        for other in &promoted.similar {
            out.plain(format!(
                "similar: {}:{}: {}",
                other.path,
                other.line,
                preview(&other.text, 160)
            ));
        }
    });
    patch::remark_on(out, &promoted.planned);
    Ok(Outcome::Success)
}

fn list(out: &mut Output, found: &Candidates) {
    for each in &found.candidates {
        let force = if each.needs_force { "; needs --force" } else { "" };
        out.line(format!(
            "{}  {}",
            out.paint(BOLD, &each.label),
            out.paint(DIM, format!("{}{force}", each.reasons.join(", ")))
        ));
        render::quote(out, 2, &preview(&each.memory.statement, 400));
        let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
        out.line(match &each.target {
            Some(target) => printable(&format!(
                "  engmem promote {} --into {} --section {}",
                quoted(&each.label),
                quoted(&target.file),
                quoted(&target.section)
            )),
            None => out.paint(DIM, "  no section to suggest"),
        });
        out.line("");
    }
}
