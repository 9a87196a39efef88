use std::path::PathBuf;

use engmem::{Error, Result};

use crate::cli::{Context, Outcome, render};
use crate::text::counted;

/// Write out every memory with its history, in a form that import takes back
#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines on standard output, or a folder with a Markdown file for each memory
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,

    /// The folder for Markdown
    #[arg(value_name = "FOLDER", conflicts_with = "out")]
    folder: Option<PathBuf>,

    /// The same as FOLDER
    #[arg(short, long, value_name = "FOLDER")]
    out: Option<PathBuf>,

    /// Leave out drafts and private memories
    #[arg(long)]
    shared_only: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Jsonl,
    Markdown,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let Context { engmem, out, .. } = context;
    let exported = match (args.format, args.folder.or(args.out)) {
        (Format::Jsonl, None) => {
            let mut array = Vec::new();
            let exported = engmem.export(args.shared_only, |row| {
                if out.json {
                    array.push(row)
                } else {
                    out.line(row.to_string())
                }
                Ok(())
            })?;
            out.result(&array, |_, _| {});
            exported
        }
        (Format::Markdown, Some(folder)) => {
            let exported = engmem.export_markdown(&folder, args.shared_only)?;
            out.result(&exported, |out, exported| {
                out.plain(format!("{} in {}", counted(exported.rows, "memory"), folder.display()));
            });
            exported
        }
        (Format::Jsonl, Some(_)) => {
            return Err(Error::invalid("JSON Lines go to standard output")
                .with_hint("redirect that to a file, or add --format markdown"));
        }
        (Format::Markdown, None) => {
            return Err(Error::invalid("Markdown needs a folder")
                .with_hint("name one, as in `engmem export --format markdown notes`"));
        }
    };
    if exported.unshared > 0 {
        let count = counted(exported.unshared, "private or draft memory");
        out.remark(format!("The export includes {count}; --shared-only leaves such memories out."));
    }
    if exported.ignored > 0 {
        let count = counted(exported.ignored, "file");
        out.remark(format!(
            "The folder's .gitignore now covers {count} with what is not for the team."
        ));
    }
    if exported.rows == 0 {
        render::explain_emptiness(context, "There is nothing to export.");
    }
    Ok(Outcome::Success)
}
