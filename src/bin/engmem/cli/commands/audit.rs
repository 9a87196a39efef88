use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use engmem::Result;
use engmem::internal::{Decision, check_manifest};

use crate::cli::output::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Output};
use crate::cli::{Context, Outcome, args};
use crate::text::{counted, preview};

/// Propose what to retain, revalidate, quarantine or remove, or check a manifest
#[derive(clap::Args)]
pub struct Args {
    /// Check this manifest, which needs no store
    #[arg(long, value_name = "MANIFEST", requires = "as_of", conflicts_with_all = ["dir", "out"])]
    pub input: Option<PathBuf>,

    /// The day to judge for, as YYYY-MM-DD
    #[arg(long, value_name = "DATE")]
    pub as_of: Option<String>,

    /// Audit the native memory files in this folder, and not the store
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,

    /// Write manifests there, for `engmem patch plan`
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,

    #[command(flatten)]
    audience: args::SharedOnlyArgs,
}

pub fn totals(counts: &BTreeMap<Decision, usize>) -> String {
    let order = [Decision::Retain, Decision::Quarantine, Decision::Revalidate, Decision::Remove];
    order.map(|decision| format!("{} {decision}", counts.get(&decision).unwrap_or(&0))).join(", ")
}

/// The lines are those of memory-hygiene's validator, which scripts read.
pub fn check(file: &Path, as_of: &str, json: bool) -> Result<Outcome> {
    let (check, mut out) = (check_manifest(file, as_of)?, Output::new(json));
    out.result(&check, |out, check| {
        if check.valid {
            out.line(format!(
                "memory-hygiene: valid as of {as_of}: {} records: {}",
                check.records,
                totals(&check.decisions)
            ));
        }
    });
    let count = (!check.valid).then(|| format!("{} finding(s)", check.findings.len()));
    check
        .findings
        .iter()
        .map(ToString::to_string)
        .chain(count)
        .for_each(|line| out.remark(format!("memory-hygiene: {line}")));
    out.finish().map(|()| Outcome::passed_if(check.valid))
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let as_of =
        args.as_of.as_deref().map(args::date).transpose().map_err(engmem::Error::invalid)?;
    let audit = engmem.audit(
        args.dir.as_deref(),
        args.out.as_deref(),
        args.audience.shared_only,
        as_of.unwrap_or(*now),
    )?;
    out.result(&audit, |out, audit| {
        for record in &audit.records {
            let style = match record.decision {
                Decision::Retain => GOOD,
                Decision::Remove => BAD,
                _ => DOUBTFUL,
            };
            let name = if audit.folder.is_some() {
                record.origin.clone()
            } else {
                format!("{:.12}", record.id)
            };
            out.line(format!(
                "{}  {}  {}",
                out.paint(style, format!("{:10}", record.decision)),
                out.paint(BOLD, name),
                preview(&record.claim, 60)
            ));
            out.line(format!("{:12}{}", "", out.paint(DIM, &record.reason)));
        }
        out.line(format!("{}: {}", counted(audit.records.len(), "record"), totals(&audit.summary)));
        audit.manifests.iter().for_each(|file| out.plain(format!("wrote {file}")));
    });
    out.warn(&audit.warnings);
    let is_clean = audit.records.iter().all(|record| record.decision == Decision::Retain);
    if !is_clean {
        out.hint(if args.out.is_some() {
            "edit the decisions if you like, then run `engmem patch plan` on the manifests"
        } else {
            "--out FOLDER writes manifests for `engmem patch plan`"
        });
    }
    Ok(Outcome::passed_if(is_clean))
}
