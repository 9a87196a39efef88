use std::path::PathBuf;

use engmem::internal::{Applied, PatchEdit, Planned};
use engmem::{Error, Result};
use serde_json::json;

use super::audit::totals;
use crate::cli::output::{BAD, BOLD, DIM, GOOD, Output};
use crate::cli::{Context, Outcome, input, render};
use crate::text::{ago, counted, printable};

/// Turn manifests into an exact patch, and apply it on one approval
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Derive the edits, and change no target
    Plan {
        /// Manifests, as `engmem audit --out` writes them
        #[arg(required = true, value_name = "MANIFEST")]
        manifests: Vec<PathBuf>,

        /// The folder of notes; one outside the checkout is touched only if it is named here
        #[arg(long, value_name = "FOLDER")]
        dir: Option<PathBuf>,
    },
    /// Show a patch, ask once, back up, write and read back
    Apply {
        /// Its digest or its file; by default the one that --approve names, or else the latest
        patch: Option<String>,

        /// Approve it without being asked
        #[arg(long, value_name = "DIGEST")]
        approve: Option<String>,
    },
    /// Turn a planned patch down
    Reject {
        /// Its digest or its file; by default the latest
        patch: Option<String>,
    },
    /// Show a patch
    Show {
        /// Its digest or its file; by default the latest
        patch: Option<String>,
    },
    /// List the patches, and how far each has got
    List,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    match args.action {
        Action::Plan { manifests, dir } => {
            let planned = engmem.plan_patch(&manifests, dir.as_deref(), *now)?;
            out.result(&planned, show);
            remark_on(out, &planned);
        }
        Action::Reject { patch } => {
            let rejected = engmem.reject_patch(patch.as_deref(), *now)?;
            out.result(&rejected, |out, it| out.line(format!("Patch {} is rejected.", it.id)));
            out.hint(format!("`engmem undo {}` has it wait again", rejected.id));
        }
        Action::Show { patch } => {
            let planned = engmem.patch(patch.as_deref())?;
            out.result(&engmem.held_against_targets(planned), show);
        }
        Action::List => {
            let patches = engmem.patches()?;
            out.result(&json!({ "patches": patches }), |out, _| {
                for each in &patches {
                    out.line(format!(
                        "{}  {:11}  {}, {}",
                        out.paint(BOLD, &each.id),
                        each.state,
                        counted(each.patch.edits.len(), "edit"),
                        ago(each.at, *now)
                    ));
                    why_void(out, each);
                }
            });
            if patches.is_empty() {
                out.remark("No patch has been planned. `engmem audit --out` and `engmem promote` begin one.");
            }
        }
        Action::Apply { patch, approve } => {
            let planned = engmem.patch(patch.as_deref().or(approve.as_deref()))?;
            if !out.json {
                show(out, &planned);
                out.finish()?;
            }
            let approval = approve.map_or_else(|| ask(&planned, out.json), Ok)?;
            let applied = engmem.apply_patch(&planned, &approval, *now)?;
            out.result(&applied, report);
            applied.error.iter().for_each(|error| out.explain(error));
            out.hint(format!("`engmem undo {}` takes it back", applied.id));
            return Ok(if applied.error.is_some() { Outcome::Failed } else { Outcome::Success });
        }
    }
    Ok(Outcome::Success)
}

fn ask(planned: &Planned, is_unseen: bool) -> Result<String> {
    if is_unseen || !input::is_interactive() {
        return Err(Error::invalid("applying a patch needs a terminal to ask in")
            .with_hint(format!("if you have read it, add --approve {}", planned.id)));
    }
    input::agree(&format!("Apply {}?", counted(planned.patch.edits.len(), "edit")))
        .map(|()| planned.patch.digest.clone())
}

pub fn show(out: &mut Output, planned: &Planned) {
    if planned.patch.edits.is_empty() {
        return out.line("Verified no-op: every target is already as the manifests have it.");
    }
    for edit in &planned.patch.edits {
        out.line(format!("{}  {}", out.paint(BOLD, &edit.target), printable(&edit.effect)));
        out.styled(DIM, format!("  for {}; {}", edit.record_id, edit.way_back));
    }
    for file in &planned.patch.files {
        out.line(format!("\n{}", out.paint(BOLD, &file.path)));
        render::diff_lines(out, &file.diff, usize::MAX);
    }
    out.line(format!(
        "\nPatch {}: {}, {}",
        out.paint(BOLD, &planned.id),
        counted(planned.patch.edits.len(), "edit"),
        planned.state
    ));
    out.styled(DIM, format!("digest {}", planned.patch.digest));
    why_void(out, planned);
}

fn why_void(out: &mut Output, planned: &Planned) {
    if let Some(reason) = &planned.void_reason {
        out.plain(format!("  {reason}; plan it again"));
    }
}

pub fn remark_on(out: &mut Output, planned: &Planned) {
    out.warn(&planned.warnings);
    if !planned.patch.edits.is_empty() {
        out.hint(format!(
            "nothing has been changed; `engmem patch apply {}` does that",
            planned.id
        ));
    }
}

fn report(out: &mut Output, applied: &Applied) {
    out.line("");
    let mut list = |edits: &[PatchEdit], style, word: &str| {
        for edit in edits {
            out.line(format!(
                "{}  {}",
                out.paint(style, word),
                printable(&format!("{}: {}", edit.target, edit.effect))
            ))
        }
    };
    list(&applied.applied, GOOD, "applied");
    list(&applied.not_applied, BAD, "not applied");
    out.plain(format!("Backup: {}", applied.backup));
    applied
        .audit
        .iter()
        .for_each(|counts| out.line(format!("Read back. The audit now: {}", totals(counts))));
}
