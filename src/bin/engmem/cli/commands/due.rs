use std::cmp::Reverse;

use engmem::Result;
use engmem::internal::{Cause, Choice, Due, Need, QueueRequest, Subject};
use serde_json::json;

use crate::cli::note::Note;
use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, render};
use crate::labels;
use crate::text::{columns, counted, preview};

/// List the memories and documents that need a person, by cause and most important first
#[derive(clap::Args, Default)]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let queue = context.engmem.queue(&QueueRequest::everything(), context.now)?;
    let all = queue.due();
    let due = &all[..args.limit.unwrap_or(usize::MAX).min(all.len())];
    let is_claim = |it: &&Due| matches!(it.subject, Subject::Claim(_));
    let (claims, memories): (Vec<_>, Vec<_>) = due.iter().partition(is_claim);
    let total_claims = all.iter().filter(is_claim).count();
    let whole = json!({
        "results": memories,
        "total": all.len() - total_claims,
        "claims": claims,
        "total_claims": total_claims,
        "causes": queue.causes,
    });
    context.out.result(&whole, |out, _| {
        let mut groups: Vec<(Option<&Cause>, Vec<&Due>)> = Vec::new();
        for each in due {
            let cause = queue.cause_of(each.item);
            let is_own =
                |other: Option<&Cause>| other.zip(cause).is_some_and(|(a, b)| a.key == b.key);
            match groups.iter_mut().find(|(other, _)| is_own(*other)) {
                Some((_, rows)) => rows.push(each),
                None => groups.push((cause, vec![each])),
            }
        }
        // Among those that wait for one reason, the causes that explain most come first.
        let reasons = groups.chunk_by_mut(|a, b| a.1[0].reason == b.1[0].reason);
        reasons.for_each(|groups| groups.sort_by_key(|(_, rows)| Reverse(rows.len())));
        for (cause, rows) in &groups {
            print(out, *cause, rows);
        }
    });
    let fixable = queue.items.iter().filter(|item| item.choices().contains(&Choice::Fix)).count();
    if all.is_empty() {
        render::explain_emptiness(context, "Nothing needs a person.");
    } else if !context.out.json {
        if fixable > 0 {
            context
                .out
                .hint(format!("`engmem review` has the fix filled in for {fixable} of them"));
        }
        if let Some(first) = queue.causes.first() {
            let explained: usize = queue.causes.iter().map(Cause::size).sum();
            let (causes, total) = (counted(queue.causes.len(), "cause"), all.len());
            context.out.hint(format!(
                "{explained} of {total} share {causes}; `engmem settle {}` turns to the first group",
                first.key
            ));
        }
    }
    mention_personal_drafts(context);
    Ok(Outcome::Success)
}

/// No repository's queue has them, so they would wait unseen.
pub fn mention_personal_drafts(Context { engmem, out, now, .. }: &mut Context) {
    if let count @ 1.. = engmem.personal_drafts(*now) {
        out.hint(format!("`engmem review --personal` has {}", counted(count, "personal draft")));
    }
}

fn print(out: &mut Output, cause: Option<&Cause>, rows: &[&Due]) {
    cause.inspect(|cause| render::cause(out, cause));
    let indent = if cause.is_some() { "  " } else { "" };
    let width = out.width.unwrap_or(148) - indent.len();
    for Due { subject, reason, item } in rows {
        let (name, outlook, text) = match subject {
            Subject::Memory(it) => (it.short_id.clone(), it.outlook, &it.statement),
            Subject::Claim(it) => (labels::claim(it), it.outlook, &it.text),
        };
        let word = render::outlook(out, outlook, "unaffected".len());
        let text = preview(text, width.saturating_sub(columns(&name) + 16).max(20));
        out.line(format!("{indent}{}  {word}  {text}", out.paint(BOLD, &name)));
        let why = match (subject, cause) {
            (Subject::Memory(memory), Some(cause)) => labels::sentence_of(cause, memory),
            (Subject::Memory(it), None) if it.has_signs_in_code() && *reason != Need::Proposal => {
                render::signs(out, it, 1);
                None
            }
            (Subject::Memory(memory), None) => Some(labels::why_due(*reason, memory)),
            (Subject::Claim(claim), _) => {
                for sign in claim.signs.iter().take(1).filter(|_| cause.is_none()) {
                    render::note(out, &Note::for_sign(sign, ""));
                }
                None
            }
        };
        for why in why.into_iter().chain(labels::advice(item)) {
            out.line(format!("{indent}  {}", out.paint(DIM, preview(&why, width - 2))));
        }
    }
    cause.inspect(|_| out.line(""));
}
