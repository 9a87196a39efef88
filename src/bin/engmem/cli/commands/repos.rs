use engmem::Result;
use engmem::internal::RepoStatus;
use serde_json::json;

use crate::cli::output::{BAD, BOLD, DIM, Output};
use crate::cli::{Context, Outcome};
use crate::text::{counted, printable};

/// List the stores that `find --everywhere` searches, or drop one
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Leave a store out of those searches; the store itself stays as it is
    Drop {
        /// Its name, its checkout or its file
        #[arg(required_unless_present = "gone")]
        name: Option<String>,

        /// Drop all that no longer exist
        #[arg(long, conflicts_with = "name")]
        gone: bool,
    },
    /// Search a dropped store again
    Add {
        /// Its name, its checkout or its file
        name: String,
    },
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    let (verb, repos) = match args.action {
        Some(Action::Drop { name, .. }) => ("Dropped", engmem.drop_repos(name.as_deref())?),
        Some(Action::Add { name }) => ("Added", vec![engmem.restore_repo(&name)?]),
        None => {
            let repos = engmem.repos()?;
            out.result(&json!({ "repos": repos }), |out, _| list(out, &repos));
            if repos.is_empty() {
                out.remark("There are no stores yet. Each is listed once you have used it.");
            }
            return Ok(Outcome::Success);
        }
    };
    out.result(&json!({ "repos": repos }), |out, _| {
        for it in &repos {
            out.plain(format!("{verb} {}", it.checkout.display()));
        }
    });
    if repos.is_empty() {
        out.remark("No store is gone.");
    }
    Ok(Outcome::Success)
}

fn list(out: &mut Output, repos: &[RepoStatus]) {
    let width = repos.iter().map(|it| it.repo.name.chars().count()).max().unwrap_or(0);
    for RepoStatus { repo, memories, error, .. } in repos {
        let state = match (memories, error) {
            (Some(count), _) => counted(*count, "memory"),
            (_, Some(_)) => "unreadable".into(),
            _ => "dropped".into(),
        };
        let (name, place) =
            (printable(&repo.name), printable(&repo.checkout.display().to_string()));
        let (name, place) = (out.paint(BOLD, format!("{name:width$}")), out.paint(DIM, place));
        out.line(format!("{name}  {state:>15}  {place}"));
        if let Some(it) = error {
            out.line(format!("  {}", out.paint(BAD, printable(&it.to_string()))));
        }
    }
}
