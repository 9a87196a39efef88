use clap::ValueEnum;
use engmem::internal::{
    BaselineMode, CheckRequest, Fixing, MAX_SUGGESTIONS, SetupRequest, Trigger, TriggerState,
};
use engmem::{Applicability, ImportOptions, ImportSource, Result};
use serde_json::{Map, Value, json};

use super::{import, schedule, setup, suggest, sync};
use crate::cli::output::{BOLD, Output};
use crate::cli::report::{Report, terminal};
use crate::cli::{Context, Outcome, clock, fixing, input};
use crate::text::counted;

const MAX_CLAIMS_SHOWN: usize = 10;

/// See what has rotted, bring in notes and connect agents, a step at a time
#[derive(clap::Args)]
pub struct Args {
    /// Apply the safe fixes to the documents, without asking
    #[arg(long)]
    fix: bool,

    /// Accept the outdated claims in a baseline, without asking
    #[arg(long)]
    baseline: bool,

    /// Install git's pre-commit hook, without asking
    #[arg(long)]
    pre_commit: bool,

    /// Write the GitHub workflow, without asking
    #[arg(long)]
    workflow: bool,

    /// Import the notes that the repository has, without asking
    #[arg(long)]
    import: bool,

    /// Connect the coding agents that are in use, without asking
    #[arg(long)]
    setup: bool,

    /// Write the team's memories to .engmem/log, without asking
    #[arg(long)]
    share: bool,

    /// Install the nightly job, without asking
    #[arg(long)]
    schedule: bool,

    /// Leave these steps out
    #[arg(long, value_name = "STEP", value_enum, value_delimiter = ',')]
    skip: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Step {
    Check,
    PreCommit,
    Workflow,
    Import,
    Suggest,
    Setup,
    Share,
    Schedule,
}

/// Whether a step may change something.
#[derive(Clone, Copy)]
struct Consent {
    is_given: bool,
    can_ask: bool,
}

impl Consent {
    /// Where nobody can be asked, it names the command that would do it.
    fn to(self, out: &mut Output, question: &str, command: &str) -> Result<bool> {
        out.finish()?;
        let agreed = self.is_given || self.can_ask && input::agree(question).is_ok();
        if !agreed {
            say(out, format!("Not done; `{command}` does it."));
        }
        Ok(agreed)
    }
}

fn say(out: &mut Output, text: impl AsRef<str>) {
    if !out.json {
        out.line(crate::text::printable(text.as_ref()));
    }
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    type Run<'a> = &'a dyn Fn(&mut Context, Consent) -> Result<Value>;
    let check = |context: &mut Context, consent| {
        check(context, Consent { is_given: args.fix, ..consent }, consent)
    };
    let steps: [(Step, &str, bool, Run); 8] = [
        (Step::Check, "Claims that the code has left behind", args.baseline, &check),
        (Step::PreCommit, "A check before each commit", args.pre_commit, &install_hook),
        (Step::Workflow, "A check on each pull request", args.workflow, &write_workflow),
        (Step::Import, "Notes that are here already", args.import, &import_notes),
        (Step::Suggest, "First memories from commits and comments", false, &offer_suggestions),
        (Step::Setup, "Coding agents", args.setup, &connect),
        (Step::Share, "Sharing with the team", args.share, &share),
        (Step::Schedule, "The nightly job", args.schedule, &schedule_job),
    ];
    let (can_ask, mut report, mut has_failed) = (input::can_walk(&context.out), Map::new(), false);
    for (step, title, is_given, run) in
        steps.into_iter().filter(|(step, ..)| !args.skip.contains(step))
    {
        let out = &mut context.out;
        if !out.json {
            out.line(format!(
                "{}{}",
                if report.is_empty() { "" } else { "\n" },
                out.paint(BOLD, title)
            ));
        }
        context.now = clock::now()?;
        // One step's failure is no reason to go without the others.
        let outcome = run(context, Consent { is_given, can_ask }).unwrap_or_else(|error| {
            context.out.explain(&error);
            json!({ "error": error })
        });
        has_failed |= outcome.get("error").is_some();
        report.extend(step.to_possible_value().map(|name| (name.get_name().to_owned(), outcome)));
    }
    context.out.result(&report, |out, _| {
        out.line("\n`engmem store \"…\"` keeps what you learn, and `engmem find` brings it back.")
    });
    Ok(if has_failed { Outcome::Failed } else { Outcome::Success })
}

fn check(context: &mut Context, to_fix: Consent, consent: Consent) -> Result<Value> {
    let Context { engmem, out, now, .. } = context;
    let request = CheckRequest::default();
    let checked = engmem.check(&request)?;
    let report = Report::on_documents(&checked);
    if !out.json {
        terminal::print(out, &report, MAX_CLAIMS_SHOWN);
    }
    out.warn(report.all_warnings());
    let mut outcome = json!(checked);
    let mut left = checked.summary.outdated;
    let safe = checked.claims.iter().flat_map(|claim| claim.fixes(Applicability::Safe)).count();
    if safe > 0 {
        say(out, format!("{} would follow what was moved or renamed.", counted(safe, "safe fix")));
        if to_fix.to(out, "Apply them?", "engmem check --fix")? {
            let fixing = Fixing { least: Applicability::Safe, dry_run: false };
            let (rest, fixed) = engmem.fix_documents(&request, fixing, *now)?;
            out.warn(&fixed.left);
            if fixed.count > 0 {
                say(out, format!("Applied {}, for you to commit.", fixing::extent(&fixed)));
            }
            (left, outcome["fixed"]) = (rest.summary.outdated, json!(fixed));
        }
    }
    if left > 0 {
        say(out, format!("`engmem review` goes through {}.", counted(left, "outdated claim")));
        say(out, "A baseline accepts these for now, so that only new findings fail a check.");
        if consent.to(out, "Write one?", "engmem check --update-baseline")? {
            let request = CheckRequest { baseline: BaselineMode::Update, ..request };
            let updated = engmem.check(&request)?;
            out.warn(&updated.warnings);
            if let Some(baseline) = &updated.baseline {
                let added = counted(baseline.added, "finding");
                say(out, format!("Accepted {added} in {}, for you to commit.", baseline.path));
            }
            outcome["baseline"] = json!(updated.baseline);
        }
    }
    Ok(outcome)
}

fn install_hook(context: &mut Context, consent: Consent) -> Result<Value> {
    let purpose = "stop a commit that makes a document outdated";
    offer(context, consent, Trigger::Commit, purpose, "engmem init --pre-commit")
}

fn write_workflow(context: &mut Context, consent: Consent) -> Result<Value> {
    let purpose = "report what each pull request makes untrue";
    offer(context, consent, Trigger::PullRequest, purpose, "engmem init --workflow")
}

fn offer(
    Context { engmem, out, .. }: &mut Context,
    consent: Consent,
    trigger: Trigger,
    purpose: &str,
    command: &str,
) -> Result<Value> {
    let mut state = engmem.set_up_check(trigger, consent.is_given)?;
    if let TriggerState::Available { path, .. } = &state
        && !consent.is_given
    {
        say(out, format!("{path} would {purpose}."));
        if !consent.to(out, "Write it?", command)? {
            return Ok(json!({ "done": false, "found": state }));
        }
        state = engmem.set_up_check(trigger, true)?;
    }
    match &state {
        TriggerState::Installed { path } => say(out, format!("{path} runs engmem already.")),
        TriggerState::Unavailable { reason } => {
            for line in reason.lines() {
                say(out, line);
            }
        }
        TriggerState::Available { path, next_step } => {
            say(out, format!("Wrote {path}."));
            if let Some(step) = next_step {
                out.hint(step);
            }
        }
    }
    Ok(json!({ "done": matches!(state, TriggerState::Available { .. }), "found": state }))
}

fn import_notes(Context { engmem, out, now, .. }: &mut Context, consent: Consent) -> Result<Value> {
    let ((found, warnings), mut reports) = (engmem.survey()?, Vec::new());
    out.warn(warnings.iter().take(import::MAX_NAMED));
    if found.is_empty() {
        say(out, "There are none of a known kind; `engmem import PATH` takes any documents.");
    }
    for each in &found {
        let about = format!("{} ({}): {}", each.path, each.format, counted(each.notes, "note"));
        if each.imported == each.notes {
            say(out, format!("{about}, all imported."));
            continue;
        }
        say(out, format!("{about}, {} new.", each.notes - each.imported));
        if consent.to(out, "Import them?", &import::command_for(each))? {
            let source = ImportSource::Path(engmem.repo_root().join(&each.path));
            let report = engmem.import(vec![source], &ImportOptions::default(), *now)?;
            import::remark_on(out, &report);
            if !out.json {
                import::show(out, &report);
            }
            reports.push(report);
        }
    }
    Ok(json!({ "done": !reports.is_empty(), "found": found, "reports": reports }))
}

fn offer_suggestions(context: &mut Context, consent: Consent) -> Result<Value> {
    let suggested = context.engmem.suggest(MAX_SUGGESTIONS)?;
    let (out, count) = (&mut context.out, suggested.suggestions.len());
    out.warn(&suggested.warnings);
    say(out, format!("{}.", counted(count, "suggestion")));
    if count > 0 && consent.to(out, "Go through them, one key for each?", "engmem suggest")? {
        suggest::walk(&suggested.suggestions, context)?;
    }
    Ok(json!(suggested))
}

fn connect(Context { engmem, out, .. }: &mut Context, consent: Consent) -> Result<Value> {
    let request =
        |dry_run| SetupRequest { clients: Vec::new(), for_user: false, remove: false, dry_run };
    let plan = match engmem.set_up(&request(true)) {
        Err(none) if none.is_bad_input() => {
            say(out, "There is no sign of one here; `engmem setup CLIENT` connects any.");
            return Ok(json!({ "done": false }));
        }
        plan => plan?,
    };
    let paths =
        plan.changes.iter().map(|change| change.path.as_str()).collect::<Vec<_>>().join(", ");
    say(
        out,
        if plan.changes.is_empty() {
            format!("Nothing to change for {}.", setup::names(&plan))
        } else {
            format!("Connecting {} changes {paths}.", setup::names(&plan))
        },
    );
    let done = !plan.changes.is_empty() && consent.to(out, "Connect?", "engmem setup")?;
    let setup = if done { engmem.set_up(&request(false))? } else { plan };
    if done {
        say(out, format!("Changed {}.", counted(setup.changes.len(), "file")));
        setup.next_steps.iter().for_each(|step| out.hint(step));
    }
    match setup.errors.first() {
        Some(error) if done || consent.is_given => Err(error.clone()),
        _ => {
            out.warn(&setup.errors);
            Ok(json!({ "done": done, "clients": setup.clients }))
        }
    }
}

fn share(Context { engmem, out, now, .. }: &mut Context, consent: Consent) -> Result<Value> {
    let waiting = engmem.sync(true, *now)?.shared.len();
    if waiting == 0 {
        say(out, "Nothing waits to be shared; `engmem sync` writes new memories to .engmem/log.");
        return Ok(json!({ "done": false }));
    }
    say(out, format!("{} can go to .engmem/log, for you to commit.", counted(waiting, "memory")));
    let done = consent.to(out, "Write them there?", "engmem sync")?;
    if done {
        let synced = engmem.sync(false, *now)?;
        say(out, format!("{} written.", counted(synced.written.len(), "file")));
        sync::remark_on(out, &synced, false);
    }
    Ok(json!({ "done": done }))
}

fn schedule_job(Context { engmem, out, .. }: &mut Context, consent: Consent) -> Result<Value> {
    if engmem.schedule_status()?.installed {
        say(out, "It is installed.");
        return Ok(json!({ "done": false }));
    }
    say(out, "It checks every memory against the code, and makes a backup.");
    let done = consent.to(out, "Install it on this machine?", "engmem schedule install")?;
    if done {
        engmem.schedule(&schedule::own_path()?, None, false)?;
        say(out, "recompute will run every night.");
    }
    Ok(json!({ "done": done }))
}
