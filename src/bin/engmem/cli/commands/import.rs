use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use engmem::internal::Importable;
use engmem::{Format, ImportOptions, ImportReport, ImportSource, Result};
use serde_json::json;

use crate::cli::args::{one_of, parsed};
use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome};
use crate::text::{counted, preview};

/// Beyond this many, skipped or vanished notes are only counted; `--json` has them all.
pub const MAX_NAMED: usize = 50;
const MAX_LEFT_OUT_NAMED: usize = 8;

/// Bring in existing notes, or with no path, list those that the repository has
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of documents or JSON Lines; - reads standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[arg(long, value_parser = parsed::<Format>, help = one_of("In place of what each file seems to be", Format::WORDS))]
    format: Option<Format>,

    /// Show what would come in, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Never share the new memories with the team
    #[arg(long)]
    private: bool,

    /// Do not cite the paths and `symbols` that the notes mention
    #[arg(long)]
    no_auto_cite: bool,

    /// A name for standard input, so that a row with a known id updates its memory
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    if args.paths.is_empty() {
        let (found, warnings) = engmem.survey()?;
        out.warn(warnings.into_iter().take(MAX_NAMED));
        out.result(&json!({ "found": found }), |out, _| {
            for each in &found {
                show_found(out, each);
            }
        });
        if found.is_empty() {
            out.remark("No notes of a known kind were found here.");
            out.hint("`engmem import PATH` takes any documents or JSON Lines");
        }
        return Ok(Outcome::Success);
    }
    let mut stdin = io::stdin();
    let mut stream = Some(ImportSource::Stream { reader: &mut stdin, name: args.source });
    let source = |path: PathBuf| {
        if path.as_os_str() == "-" { stream.take() } else { Some(ImportSource::Path(path)) }
    };
    let mut options = ImportOptions::default();
    (options.format, options.dry_run) = (args.format, args.dry_run);
    (options.private, options.no_auto_cite) = (args.private, args.no_auto_cite);
    let (sources, mut report) =
        (args.paths.into_iter().filter_map(source).collect(), ImportReport::default());
    if let Err(error) = engmem.import_reporting(sources, &options, &mut report, *now) {
        if report.imported + report.updated == 0 || report.dry_run {
            return Err(error);
        }
        remark_on(out, &report);
        let mut partial = json!(report);
        partial["error"] = json!(error);
        out.result(&partial, |out, _| show(out, &report));
        out.explain(&error);
        out.hint("what went in stays; the same import again brings in the rest");
        return Ok(Outcome::Failed);
    }
    remark_on(out, &report);
    out.result(&report, show);
    if report.outlooks.keys().any(|outlook| outlook.is_adverse()) && !report.dry_run {
        out.hint("`engmem due` shows what has changed under the outdated and doubtful ones");
    }
    Ok(Outcome::passed_if(report.skipped == 0))
}

pub fn command_for(Importable { path, .. }: &Importable) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.clone() };
    format!("engmem import {}", shlex::try_quote(&path).unwrap_or_default())
}

fn show_found(out: &mut Output, found: &Importable) {
    let done =
        if found.imported > 0 { format!(", {} imported", found.imported) } else { String::new() };
    let command = command_for(found);
    let about = format!("# {}: {}{done}", found.format, counted(found.notes, "note"));
    out.line(format!("{}  {}", out.paint(BOLD, command), out.paint(DIM, about)));
}

pub fn remark_on(out: &mut Output, report: &ImportReport) {
    let skipped = report.skipped_rows.iter().map(|row| {
        let hint = row.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        format!("{}: line {} skipped: {}{hint}", row.source, row.line, row.reason)
    });
    let vanished = report.vanished.iter().map(|gone| {
        format!(
            "{}: {} is no longer there; {:.12} stays as it is",
            gone.source,
            gone.external_id.as_deref().unwrap_or("a note"),
            gone.id
        )
    });
    for lines in [skipped.collect::<Vec<_>>(), vanished.collect()] {
        lines.iter().take(MAX_NAMED).for_each(|line| out.remark(line));
        if lines.len() > MAX_NAMED {
            out.remark(format!("… and {} more; --json lists them all.", lines.len() - MAX_NAMED));
        }
    }
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for file in &report.left_out {
        by_reason.entry(&file.reason).or_default().extend(file.source.rsplit('/').next());
    }
    for (reason, names) in by_reason {
        let more = names.len().saturating_sub(MAX_LEFT_OUT_NAMED);
        let more =
            if more > 0 { format!(" and {more} more, which --json lists") } else { String::new() };
        let names = names[..names.len().min(MAX_LEFT_OUT_NAMED)].join(", ");
        out.remark(format!("Left out, as {reason}: {names}{more}."));
    }
    out.warn(&report.warnings);
}

pub fn show(out: &mut Output, report: &ImportReport) {
    for note in &report.preview {
        let details = format!(
            "{} · {} · {}",
            note.created_at.day(),
            note.status,
            counted(note.citations.len(), "citation")
        );
        let (verb, name) = (
            if note.new { "new   " } else { "update" },
            note.external_id.as_ref().unwrap_or(&note.source),
        );
        out.line(format!(
            "{verb}  {}  {}  {}",
            out.paint(BOLD, name),
            preview(&note.title, 60),
            out.paint(DIM, details)
        ));
    }
    let ImportReport { imported, updated, unchanged, skipped, outlooks, .. } = report;
    let dry = if report.dry_run { " (a dry run: nothing was changed)" } else { "" };
    out.plain(format!(
        "{imported} imported, {updated} updated, {unchanged} unchanged, {skipped} skipped{dry}"
    ));
    if !outlooks.is_empty() {
        let counts = outlooks.iter().map(|(outlook, count)| format!("{count} {outlook}"));
        out.line(counts.collect::<Vec<_>>().join(", "));
    }
    if report.pinned_today > 0 {
        out.remark(format!(
            "Git has no history for {} of the {}, so each such pin is today's, and earlier drift does not show.",
            report.pinned_today,
            counted(report.citations, "new citation")
        ));
    }
}
