use std::path::PathBuf;

use engmem::Result;
use engmem::internal::{ModelInfo, ModelStatus};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome};
use crate::text::{counted, printable};

/// List, fetch and choose embedding models
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the models, with this store's marked
    List,
    /// Show this store's model, and whether it can be used
    Status,
    /// Embed every memory with another model; if it is interrupted, run it again to go on
    Use {
        /// The model
        name: String,
    },
    /// Get a model's files now, and check them
    Fetch {
        /// The model; by default this store's
        name: Option<String>,

        /// Take the files from this folder, and not from the network
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    match args.action {
        Action::List => {
            let (found, status) = (engmem.models(), engmem.model_status()?);
            let stored = status.vectors_made_by.as_deref().and_then(|it| it.split('@').next());
            let in_use = stored.or(status.model.as_ref().map(|model| model.name.as_str()));
            out.result(&found, |out, found| {
                for model in &found.models {
                    let mark = if Some(model.name.as_str()) == in_use { '*' } else { ' ' };
                    out.line(format!(
                        "{mark} {}  {}",
                        out.paint(BOLD, &model.name),
                        printable(&model.description)
                    ));
                    out.styled(DIM, format!("  {}", particulars(model)));
                }
            });
            out.warn(&found.warnings);
            found
                .own_folder
                .iter()
                .for_each(|folder| out.hint(format!("a manifest in {folder} adds your own")));
        }
        Action::Status => {
            let status = engmem.model_status()?;
            out.result(&status, print_status);
            out.warn(&status.warnings);
            return Ok(Outcome::passed_if(status.warnings.is_empty()));
        }
        Action::Use { name } => {
            let embedded = engmem.use_model(&name)?;
            out.result(&json!({ "name": name, "embedded": embedded }), |out, _| {
                out.plain(format!(
                    "The store uses {name}; {} embedded.",
                    counted(embedded, "memory")
                ));
            });
        }
        Action::Fetch { name, from } => {
            out.result(&engmem.fetch_model(name.as_deref(), from.as_deref())?, |out, model| {
                out.plain(format!(
                    "{} is in {}",
                    model.name,
                    model.folder.as_deref().unwrap_or_default()
                ));
            });
        }
    }
    Ok(Outcome::Success)
}

fn particulars(model: &ModelInfo) -> String {
    let presence = if model.downloaded { "downloaded" } else { "not downloaded" };
    format!(
        "{} wide, {} engine, {}, {presence}",
        model.width,
        model.engine,
        DecimalBytes(model.bytes)
    )
}

fn print_status(out: &mut Output, status: &ModelStatus) {
    let model =
        status.model.as_ref().map(|model| format!("{} ({})", model.name, particulars(model)));
    let switch = status.switch.as_ref().map(|it| {
        format!("{} of {} done; `engmem model use {}` goes on", it.done, it.total, it.to)
    });
    for (label, value) in [
        ("model", model.or(Some("turned off".into()))),
        ("vectors made by", status.vectors_made_by.clone()),
        ("without vectors", Some(counted(status.awaiting_vectors, "memory"))),
        ("switching", switch),
        ("ONNX Runtime", status.onnx_runtime.clone().or(Some("not installed".into()))),
    ] {
        if let Some(value) = &value {
            out.line(format!("{} {}", out.paint(DIM, format!("{label:<16}")), printable(value)))
        }
    }
}
