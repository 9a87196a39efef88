use std::io;
use std::path::PathBuf;

use engmem::{ImportSource, Result};

use crate::cli::{Context, Outcome};

/// Beyond this many, skipped rows are only counted; `--json` has them all.
const MAX_SKIPS_SHOWN: usize = 50;

/// Bring in notes from JSON Lines, or take back an export
#[derive(clap::Args)]
pub struct Args {
    /// Files with one object a line, each with at least "text"; - reads standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,

    /// A name for standard input, so that a row with a known id updates its memory
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    let mut stdin = io::stdin();
    let mut stream = Some(ImportSource::Stream { reader: &mut stdin, name: args.source });
    let source = |path: PathBuf| {
        if path.as_os_str() == "-" { stream.take() } else { Some(ImportSource::File(path)) }
    };
    let report = engmem.import(args.paths.into_iter().filter_map(source).collect(), *now)?;
    for row in report.skipped_rows.iter().take(MAX_SKIPS_SHOWN) {
        let hint = row.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        out.remark(format!("{}: line {} skipped: {}{hint}", row.source, row.line, row.reason));
    }
    if report.skipped > MAX_SKIPS_SHOWN {
        out.remark(format!(
            "… and {} more; --json lists them all.",
            report.skipped - MAX_SKIPS_SHOWN
        ));
    }
    out.warn(&report.warnings);
    out.result(&report, |out, report| {
        let (imported, updated, unchanged, skipped) =
            (report.imported, report.updated, report.unchanged, report.skipped);
        out.line(format!(
            "{imported} imported, {updated} updated, {unchanged} unchanged, {skipped} skipped"
        ));
    });
    Ok(Outcome::passed_if(report.skipped == 0))
}
