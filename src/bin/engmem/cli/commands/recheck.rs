use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use engmem::internal::{
    Answered, Consultation, Consulted, Exhibit, Question, Reader, Reading, Recheck, RecheckRequest,
    Reply, inert_json, text_of,
};
use engmem::{Error, Result};
use itertools::Itertools;
use serde_json::json;
use signal_hook::consts::TERM_SIGNALS;

use super::settle;
use crate::cli::args::parsed;
use crate::cli::note::Note;
use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, fixing, input, render};
use crate::labels;
use crate::text::{counted, preview};

/// A terminal shows so many changes for each item, and so many lines of each.
const EXHIBITS_SHOWN: usize = 2;
const LINES_SHOWN: usize = 14;

/// List the sentences that only a reader can judge, or have your agent read them
#[derive(clap::Args)]
pub struct Args {
    /// Keep to the change since this revision, uncommitted work included
    #[arg(long, value_name = "REV", conflicts_with_all = ["answer", "accept"])]
    since: Option<String>,

    /// List, or ask about, at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, conflicts_with_all = ["answer", "accept"])]
    limit: usize,

    /// Take an agent's answers from this JSON Lines file, or - for standard input; exit 1 if one is refused
    #[arg(long, value_name = "FILE", group = "job")]
    answer: Option<PathBuf>,

    /// The name of the agent that gave those answers
    #[arg(long, value_name = "NAME", default_value = "agent", requires = "answer")]
    by: String,

    /// Put the items to claude, codex, gemini, opencode, copilot or a command; by itself, to the one in your settings
    #[arg(long, value_name = "CLIENT", num_args = 0..=1, group = "job")]
    with: Option<Option<String>>,

    /// Stop that client after this long
    #[arg(long, value_name = "N", default_value_t = 10.0, requires = "with")]
    minutes: f64,

    /// Send it private memories and untracked documents too
    #[arg(long, requires = "with")]
    include_private: bool,

    /// Accept all of the agents' answers that have this verdict: still_true, or false to apply their corrections
    #[arg(long, value_name = "VERDICT", value_parser = parsed::<Reading>, group = "job")]
    accept: Option<Reading>,

    /// Do not ask first
    #[arg(short, long, requires = "job")]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let request = RecheckRequest {
        since: args.since.clone(),
        limit: Some(args.limit),
        ..RecheckRequest::default()
    };
    match &args {
        Args { answer: Some(file), by, .. } => answer(file, by, context),
        Args { accept: Some(verdict), yes, .. } => accept(*verdict, *yes, context),
        Args { with: Some(named), .. } => {
            let reader = context.engmem.reader(named.as_deref())?;
            let request =
                RecheckRequest { shared_only: !args.include_private, unread_only: true, ..request };
            consult(reader, &request, &args, context)
        }
        _ => list(&request, context),
    }
}

fn list(
    request: &RecheckRequest,
    Context { engmem, out, now, .. }: &mut Context,
) -> Result<Outcome> {
    let recheck = engmem.recheck(request, *now)?;
    out.result(&recheck, |out, recheck| recheck.items.iter().for_each(|item| print(out, item)));
    out.warn(&recheck.warnings);
    if recheck.total == 0 {
        out.remark("Nothing needs reading.");
    } else if !out.json {
        let (shown, total) = (recheck.items.len(), counted(recheck.total, "sentence"));
        out.remark(format!("{shown} of {total} to read; --json has all of their evidence."));
        out.hint("`engmem recheck --with claude` has your own agent read them, and so does codex, gemini, opencode or copilot");
    }
    Ok(Outcome::Success)
}

fn print(out: &mut Output, item: &Question) {
    let outlook = render::outlook(out, item.outlook, 0);
    out.line(format!(
        "{}  {outlook}  {}",
        out.paint(BOLD, item.place()),
        out.paint(DIM, &item.key)
    ));
    render::quote(out, 2, &item.text);
    for sign in &item.signs {
        render::note(out, &Note::for_sign(sign, ""));
    }
    if let Some(reader) = &item.undecided_by {
        out.styled(DIM, format!("  {reader} has looked, and could not tell"));
    }
    for Exhibit { path, line, moved_from, diff, code, commit, .. } in
        item.evidence.iter().take(EXHIBITS_SHOWN)
    {
        let place =
            line.map_or_else(|| format!("{path}, which has gone"), |line| format!("{path}:{line}"));
        let moved = moved_from.as_ref().map(|old| format!("moved from {old}"));
        let when =
            commit.clone().unwrap_or(if code.is_some() { "today" } else { "not committed" }.into());
        out.styled(
            DIM,
            format!("  {}", [Some(place), moved, Some(when)].into_iter().flatten().join(" · ")),
        );
        let unchanged =
            code.iter().flat_map(|code| code.lines()).map(|line| format!(" {line}")).join("\n");
        render::diff_lines(
            out,
            &format!("\n\n{}", diff.as_ref().unwrap_or(&unchanged)),
            LINES_SHOWN,
        );
    }
    out.line("");
}

fn answer(
    file: &Path,
    by: &str,
    Context { engmem, out, now, .. }: &mut Context,
) -> Result<Outcome> {
    let lines = match file.to_str() {
        Some("-") => input::standard_input()?,
        _ => {
            let bytes = std::fs::read(file).map_err(|cause| Error::io("read", file, &cause))?;
            text_of(&bytes)
                .map_err(|why| Error::invalid(format!("{}: {why}", file.display())))?
                .to_string()
        }
    };
    let answered = engmem.as_agent(by).answer(&Reply::all_in(&lines), *now)?;
    out.result(&answered, confirm);
    advise(out, &answered);
    Ok(Outcome::passed_if(answered.refused == 0))
}

fn confirm(out: &mut Output, answered: &Answered) {
    let each =
        answered.verdicts.iter().map(|(verdict, count)| format!("{count} {verdict}")).join(", ");
    let each = if each.is_empty() { each } else { format!(" ({each})") };
    out.line(format!(
        "Took {}{each}, and refused {}.",
        counted(answered.accepted, "answer"),
        answered.refused
    ));
}

fn advise(out: &mut Output, answered: &Answered) {
    for refusal in &answered.refusals {
        out.explain(&refusal.error.clone().about(&format!("answer {}", refusal.row)));
    }
    if answered.verdicts.contains_key(&Reading::False) {
        out.hint("`engmem review` has each false one, with its correction filled in");
    }
    if answered.verdicts.contains_key(&Reading::StillTrue) {
        out.hint(
            "`engmem recheck --accept still_true` vouches for the memories that were called true",
        );
    }
}

fn consult(
    reader: Reader,
    request: &RecheckRequest,
    args: &Args,
    context: &mut Context,
) -> Result<Outcome> {
    let Context { engmem, out, now, .. } = context;
    let time = Duration::try_from_secs_f64(60.0 * args.minutes)
        .map_err(|_| Error::invalid("--minutes must be a positive number"))?;
    let recheck = engmem.recheck(request, *now)?;
    out.warn(&recheck.warnings);
    if recheck.withheld > 0 {
        out.remark(format!(
            "Left out {}; --include-private sends those too.",
            counted(recheck.withheld, "private item")
        ));
    }
    if recheck.items.is_empty() {
        out.result(&Consulted::default(), |_, _| {});
        let waiting = counted(recheck.total, "sentence");
        out.remark(format!("With {waiting} to read, nothing was sent."));
        return Ok(Outcome::Success);
    }
    out.remark(notice(&reader, &recheck, args.minutes));
    if !args.yes && input::is_interactive() {
        input::agree("Send them?")?;
    }
    // The reader is in a process group of its own, which no signal for this one reaches.
    let stop = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    let signals = TERM_SIGNALS.iter().chain(&[signal_hook::consts::SIGHUP]);
    #[cfg(not(unix))]
    let signals = TERM_SIGNALS.iter();
    for signal in signals {
        signal_hook::flag::register(*signal, stop.clone())
            .map_err(|cause| Error::io("catch", "Ctrl+C".as_ref(), &cause))?;
    }
    let consulted =
        engmem.consult(&recheck.items, &Consultation { reader, time, stop: &stop }, *now)?;
    out.result(&consulted, |out, it| confirm(out, &it.answered));
    consulted.failure.as_ref().inspect(|failure| out.explain(failure));
    if let left @ 1.. = recheck.total - consulted.answered.accepted {
        out.remark(format!("{} to read.", counted(left, "more sentence")));
    }
    advise(out, &consulted.answered);
    Ok(match consulted.failure {
        Some(failure) if failure.is_bad_input() => Outcome::Unreadable,
        Some(_) => Outcome::Failed,
        None => Outcome::passed_if(consulted.answered.refused + consulted.unanswered == 0),
    })
}

/// What will be sent to whom.
fn notice(reader: &Reader, recheck: &Recheck, minutes: f64) -> String {
    let bytes: usize = recheck.items.iter().map(|item| inert_json(&item.in_brief()).len()).sum();
    let (whom, reach) = match reader {
        Reader::Client(client) => (
            format!("your {client}, which passes them to its model at your cost"),
            "It may only read",
        ),
        Reader::Command(words) => (format!("`{}`", words.join(" ")), "It runs with your rights"),
    };
    format!(
        "Sending {} of {} with their evidence, {} KB in all, to {whom}. {reach}, and gets a copy of the tracked code with its secrets masked. It is stopped after {minutes} minutes.",
        recheck.items.len(),
        counted(recheck.total, "sentence"),
        bytes.div_ceil(1000),
    )
}

fn accept(verdict: Reading, yes: bool, context: &mut Context) -> Result<Outcome> {
    let Context { engmem, out, now, .. } = context;
    let decisions = engmem.agreeing_with(verdict, *now)?;
    let items: Vec<_> = decisions.iter().flat_map(|decision| &decision.items).collect();
    if items.is_empty() {
        out.remark(format!("No answer of {verdict} waits to be accepted."));
    } else if !yes && !input::can_walk(out) {
        return Err(Error::invalid("--accept needs a terminal to ask in")
            .with_hint("add --yes if you are sure"));
    } else if !yes {
        for item in &items {
            let (name, text) = labels::item(item);
            out.line(format!("{}  {}", out.paint(BOLD, name), preview(text, 120)));
            item.memories.iter().for_each(|memory| render::pending(out, memory));
            render::correction(
                out,
                item.claim().filter(|it| it.is_refuted()).and_then(|it| it.correction_diff()),
            );
        }
        out.finish()?;
        input::agree(&format!("Accept the agents' word on {}?", counted(items.len(), "item")))?;
    }
    let mut all = Vec::new();
    for decision in &decisions {
        let seen: Vec<_> = decision.items.iter().flat_map(|item| item.seen()).collect();
        let decided = engmem.decide(&seen, &decision.answer, *now)?;
        if !out.json {
            settle::confirm(out, decision.answer.choice, &decided);
        }
        out.warn(&decided.warnings);
        all.push(decided);
    }
    out.result(&json!({ "accepted": items.len(), "decisions": all }), |_, _| {});
    fixing::hand_over(context, !yes).map(|()| Outcome::Success)
}
