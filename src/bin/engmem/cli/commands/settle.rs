use engmem::internal::{Answer, Cause, Choice, Decided, Pending, QueueRequest, Seen};
use engmem::{Error, ErrorKind, Result};
use serde_json::json;

use crate::cli::output::{BOLD, DIM, GOOD, Output};
use crate::cli::{Context, Outcome, fixing, input, render};
use crate::labels;
use crate::text::{columns, preview};

/// Decide on all the memories and claims that share one cause
#[derive(clap::Args)]
pub struct Args {
    /// The cause, as `engmem due` names it; without a decision, its group is only listed
    cause: String,

    /// Apply their fixes, safe or not
    #[arg(long, group = "decision")]
    fix: bool,

    /// Vouch for them: a memory accepts its code as it is now, and a claim goes into the baseline
    #[arg(long, group = "decision")]
    still_true: bool,

    /// Archive the memories
    #[arg(long, group = "decision")]
    archive: bool,

    /// Why
    #[arg(long, value_name = "TEXT", requires = "decision")]
    note: Option<String>,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

/// A cause and its items.
pub struct Group {
    pub cause: Cause,
    pub items: Vec<Pending>,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let group = Group::find(context, args.cause.trim())?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("no group has the cause \"{}\"", args.cause))
            .with_hint("`engmem due` lists the causes that are left")
    })?;
    let Context { engmem, out, now, .. } = context;
    let decisions = [
        (args.fix, Choice::Fix, "--fix", "Fix"),
        (args.still_true, Choice::StillTrue, "--still-true", "Vouch for"),
        (args.archive, Choice::Archive, "--archive", "Archive"),
    ];
    let Some(&(_, choice, _, verb)) = decisions.iter().find(|(is_given, ..)| *is_given) else {
        let memories: Vec<_> = group.items.iter().flat_map(|item| &item.memories).collect();
        let claims: Vec<_> = group.items.iter().filter_map(Pending::claim).collect();
        let whole = json!({ "cause": group.cause, "memories": memories, "claims": claims });
        out.result(&whole, |out, _| group.list(out));
        let flags = decisions.iter().filter(|(_, choice, ..)| group.taking(*choice).is_some());
        let flags: Vec<_> = flags.map(|(.., flag, _)| *flag).collect();
        out.hint(format!("add {} to decide on them all", flags.join(" or ")));
        return Ok(Outcome::Success);
    };
    if !args.yes {
        if !input::can_walk(out) {
            return Err(Error::invalid("settle needs a terminal to ask in")
                .with_hint("add --yes if you are sure"));
        }
        group.list(out);
        out.finish()?;
        group.taking(choice).map_or(Ok(()), |all| input::agree(&format!("{verb} {all}?")))?;
    }
    let mut answer = Answer::new(choice);
    answer.note = args.note;
    let decided = engmem.decide(&group.seen(), &answer, *now)?;
    out.result(&decided, |out, decided| confirm(out, choice, decided));
    out.warn(&decided.warnings);
    fixing::hand_over(context, !args.yes)?;
    Ok(Outcome::Success)
}

impl Group {
    /// The cause with this key and its items, as they are now.
    pub fn find(context: &mut Context, key: &str) -> Result<Option<Self>> {
        let request = QueueRequest { cause: Some(key.to_owned()), ..QueueRequest::everything() };
        let queue = context.engmem.queue(&request, context.now)?;
        let cause = queue.causes.into_iter().find(|cause| cause.key == key);
        Ok(cause.map(|cause| Self { cause, items: queue.items }))
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.items.iter().flat_map(Pending::seen).collect()
    }

    /// How many of them a choice applies to, in words. None if it applies to none.
    pub fn taking(&self, choice: Choice) -> Option<String> {
        let items = self.items.iter().filter(|item| item.takes(choice));
        let claims = items.clone().filter_map(Pending::claim).count();
        Some(labels::tally(items.count() - claims, claims)).filter(|words| !words.is_empty())
    }

    /// A decision on the group answers each item's other signs too, so they are shown.
    pub fn list(&self, out: &mut Output) {
        render::cause(out, &self.cause);
        for item in &self.items {
            let (name, text) = labels::item(item);
            let room = out.width.map_or(120, |width| width.saturating_sub(columns(&name) + 6));
            out.line(format!("  {}  {}", out.paint(BOLD, &name), preview(text, room.max(20))));
            for line in labels::beside_cause(&self.cause, item) {
                out.line(format!("    {}", out.paint(DIM, line)));
            }
            for fix in item.fixes() {
                out.line(format!("    {}", out.paint(GOOD, labels::fix(fix))));
            }
        }
    }
}

pub fn confirm(out: &mut Output, choice: Choice, decided: &Decided) {
    out.plain(labels::outcome(choice, decided));
    fixing::offer_undo(out, decided.undo.as_ref());
}
