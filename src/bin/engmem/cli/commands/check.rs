use engmem::internal::{BaselineMode, CheckRequest, Checked, Fixed, Fixing, check};
use engmem::{Applicability, Options, Result};
use itertools::Itertools;

use crate::cli::fixing::{self, AfterFixing, FixArgs};
use crate::cli::output::Output;
use crate::cli::report::{Format, Report};
use crate::cli::{Context, Outcome};

const MAX_FILES_ADVISED: usize = 12;

/// Find the sentences in AGENTS.md and other documents that the code has made false
///
/// Exits 1 if one is outdated.
#[derive(clap::Args)]
pub struct Args {
    /// Documents, or folders of them, in place of all that describe the present
    #[arg(value_name = "FILE")]
    files: Vec<String>,

    /// Report only what the change since this revision made outdated
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Show doubtful claims too; they do not change the exit code
    #[arg(long)]
    doubtful: bool,

    #[command(flatten)]
    fix: FixArgs,

    /// Accept what is found now, in .engmem/baseline.jsonl, so that only new findings are reported
    #[arg(long, group = "baseline", conflicts_with = "fixing")]
    update_baseline: bool,

    /// Drop the baseline's entries that match nothing any more, and accept nothing new
    #[arg(long, group = "baseline", conflicts_with_all = ["since", "fixing"])]
    prune_baseline: bool,

    /// Report the findings that the baseline accepts too
    #[arg(long, group = "baseline")]
    no_baseline: bool,

    /// The form of the report; markdown suits a pull request comment, and github annotates lines
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

impl Args {
    pub fn fixing(&self) -> Result<Option<Fixing>> {
        self.fix.fixing(self.format)
    }

    fn request(&self) -> CheckRequest {
        let baseline = if self.update_baseline {
            BaselineMode::Update
        } else if self.prune_baseline {
            BaselineMode::Prune
        } else if self.no_baseline {
            BaselineMode::Ignore
        } else {
            BaselineMode::Apply
        };
        let (files, since) = (self.files.clone(), self.since.clone());
        let with_suspects = since.is_some() && self.format.is_markdown();
        CheckRequest {
            files,
            since,
            doubtful: self.doubtful,
            baseline,
            with_suspects,
            ..CheckRequest::default()
        }
    }

    /// The arguments that come to the same findings. Whoever reads a comment may lack the revision,
    /// and is given the documents instead.
    fn again(&self, checked: &Checked) -> Vec<String> {
        let flags = [(self.doubtful, "--doubtful"), (self.no_baseline, "--no-baseline")];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, it)| it.to_owned());
        let fixable =
            checked.claims.iter().filter(|it| !it.fixes(Applicability::Unsafe).is_empty());
        let (since, mut files) = match &self.since {
            Some(_) if self.format.is_markdown() => {
                (None, fixable.map(|claim| claim.path.clone()).dedup().collect())
            }
            since => (since.clone(), self.files.clone()),
        };
        if files.len() > MAX_FILES_ADVISED && self.format.is_markdown() {
            files.clear();
        }
        let separator = files.iter().any(|file| file.starts_with('-')).then(|| "--".to_owned());
        let since = since.into_iter().flat_map(|it| ["--since".to_owned(), it]);
        flags.chain(since).chain(separator).chain(files).collect()
    }
}

/// Opens no store.
pub fn run(args: &Args, options: &Options, json: bool) -> Result<Outcome> {
    let mut out = Output::new(json);
    let outcome = report(args, &mut out, &check(options, &args.request())?, None);
    out.finish().map(|()| outcome)
}

/// Uses the store if there is one, for the notes that were imported from the documents.
pub fn fix(args: &Args, fixing: Fixing, context: &mut Context) -> Result<Outcome> {
    let (checked, fixed) = context.engmem.fix_documents(&args.request(), fixing, context.now)?;
    if fixing.dry_run {
        context.out.json |= args.format.is_json();
        context.out.warn(Report::on_documents(&checked).all_warnings());
        let outcome = fixing::show_diff(&mut context.out, &fixed);
        return Ok(if checked.is_complete() { outcome } else { Outcome::Unreadable });
    }
    let outcome = report(args, &mut context.out, &checked, Some(&fixed));
    fixing::confirm(context, &fixed).map(|()| outcome)
}

fn report(args: &Args, out: &mut Output, checked: &Checked, fixed: Option<&Fixed>) -> Outcome {
    out.json |= args.format.is_json();
    let mut report = Report::on_documents(checked);
    report.arguments = args.again(checked);
    if args.format.is_markdown() {
        report.offer_patch(checked.patch(Applicability::Unsafe));
    }
    report.print(out, args.format, &AfterFixing { report: checked, fixed });
    if checked.files.is_empty() && checked.unread.is_empty() && checked.warnings.is_empty() {
        out.hint("no document here describes the present; `engmem check FILE` reads any");
    }
    let is_sound = checked.summary.outdated == 0;
    if checked.is_complete() { Outcome::passed_if(is_sound) } else { Outcome::Unreadable }
}
