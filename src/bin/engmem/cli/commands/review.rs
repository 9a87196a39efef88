use std::collections::HashSet;

use engmem::Result;
use engmem::internal::{Answer, Cause, Choice, Pending, QueueRequest};

use super::due;
use super::settle::{self, Group};
use crate::cli::output::{DIM, DOUBTFUL, Output};
use crate::cli::report::terminal;
use crate::cli::{Context, Outcome, clock, fixing, input, render};
use crate::labels::{self, Offer, rival_sides};

/// Walk through what needs a person, one key for each
#[derive(clap::Args)]
pub struct Args {}

#[derive(Clone)]
enum Step {
    Take(Box<Answer>),
    /// Turn to the whole group of the item that is shown.
    Group,
    Skip,
    Quit,
}

/// A key, its label and what it does.
type Entry = (String, String, Step);

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    if !input::can_walk(&context.out) {
        return due::run(due::Args::default(), context);
    }
    due::mention_personal_drafts(context);
    let queue = context.engmem.queue(&QueueRequest::everything(), context.now)?;
    let (items, mut decided, mut settled) = (&queue.items, 0, HashSet::new());
    'queue: for (position, listed) in items.iter().enumerate() {
        let mut is_edited = false;
        loop {
            // An earlier decision, or another process, may have dealt with it.
            let Some(item) = as_it_is_now(context, listed)? else {
                decided += usize::from(is_edited);
                continue 'queue;
            };
            let title =
                format!("{} of {}: {}", position + 1, items.len(), labels::heading(&item.reason));
            let cause = queue.cause_of(&item).filter(|it| !settled.contains(&it.key));
            let answer = match ask(&mut context.out, &item, cause, &title)? {
                Step::Quit => break 'queue,
                Step::Skip => continue 'queue,
                Step::Take(answer) => *answer,
                Step::Group => {
                    let key = cause.map_or("", |cause| &cause.key);
                    if let Some(count) = decide_on_group(context, key)? {
                        decided += count;
                        settled.insert(key.to_owned());
                    }
                    continue;
                }
            };
            let choice = answer.choice;
            match act(context, &item, answer) {
                Err(error) => context.out.explain(&error),
                // New words may leave a draft to approve, or another sign to answer.
                Ok(()) if matches!(choice, Choice::Edit | Choice::Fix) => is_edited = true,
                Ok(()) => {
                    decided += 1;
                    continue 'queue;
                }
            }
        }
    }
    let left = context.engmem.queue(&QueueRequest::everything(), clock::now()?)?;
    let claims = left.items.iter().filter_map(Pending::claim).count();
    let left = Some(labels::tally(left.due().len() - claims, claims)).filter(|it| !it.is_empty());
    let left = left.as_deref().unwrap_or("nothing is");
    context.out.remark(format!("\n{decided} decided; {left} still due."));
    fixing::hand_over(context, true)?;
    Ok(Outcome::Success)
}

fn as_it_is_now(context: &mut Context, listed: &Pending) -> Result<Option<Pending>> {
    let request = QueueRequest { about: Some(listed.ids()), ..QueueRequest::everything() };
    let items = context.engmem.queue(&request, clock::now()?)?.items;
    Ok(items.into_iter().find(|item| item.mark() == listed.mark()))
}

/// How many it decided on. None if the person went back.
fn decide_on_group(context: &mut Context, key: &str) -> Result<Option<usize>> {
    let Some(group) = Group::find(context, key)? else {
        context.out.remark("Nothing else has that cause any more.");
        return Ok(Some(0));
    };
    group.list(&mut context.out);
    let offers = [Choice::Fix, Choice::StillTrue, Choice::Archive].map(Offer::of).into_iter();
    let offers = offers.filter_map(|offer| {
        let label = format!("{}: {}", offer.label.to_lowercase(), group.taking(offer.choice)?);
        Some((offer.key.to_owned(), label, Step::Take(Answer::new(offer.choice).into())))
    });
    let menu: Vec<_> = offers.chain([("n".into(), "one by one".into(), Step::Skip)]).collect();
    let Step::Take(answer) = choose(&mut context.out, &menu)? else { return Ok(None) };
    let decided = context.engmem.decide(&group.seen(), &answer, clock::now()?);
    let Ok(decided) = decided.inspect_err(|error| context.out.explain(error)) else {
        return Ok(None);
    };
    context.out.warn(&decided.warnings);
    settle::confirm(&mut context.out, answer.choice, &decided);
    Ok(Some(group.items.iter().filter(|item| item.takes(answer.choice)).count()))
}

/// The sides of a conflict go by their numbers.
fn menu(item: &Pending, cause: Option<&Cause>) -> Vec<Entry> {
    let (keep, sides, choices): (_, Vec<&str>, _) = match &item.memories[..] {
        [] => (Choice::Keep, Vec::new(), item.choices()),
        [memory] => {
            let rivals = rival_sides(memory).into_iter().map(|(edit, _)| edit.event.as_str());
            (Choice::KeepEdit, rivals.collect(), item.choices())
        }
        memories => (
            Choice::Keep,
            memories.iter().map(|side| side.id.as_str()).collect(),
            vec![Choice::KeepBoth],
        ),
    };
    let sides = (1..=9).zip(sides).map(|(key, id)| {
        let mut answer = Answer::new(keep);
        answer.text = id.to_owned();
        (key.to_string(), format!("keep {id:.12}"), Step::Take(answer.into()))
    });
    let offers = choices.into_iter().map(Offer::of).filter(|offer| !offer.key.is_empty());
    let offers = offers.map(|offer| {
        (offer.key.into(), offer.label.to_lowercase(), Step::Take(Answer::new(offer.choice).into()))
    });
    let ways_out =
        [("n".into(), "skip".into(), Step::Skip), ("q".into(), "quit".into(), Step::Quit)];
    let group = cause
        .map(|cause| ("G".into(), format!("all {} with this cause", cause.size()), Step::Group));
    sides.chain(offers).chain(group).chain(ways_out).collect()
}

fn ask(out: &mut Output, item: &Pending, cause: Option<&Cause>, title: &str) -> Result<Step> {
    out.line(format!("\n{}", out.paint(DOUBTFUL, format!("── {title} ──"))));
    for memory in &item.memories {
        render::memory_with_diffs(out, memory, &item.memories);
        render::rival_edits(out, memory);
        if let Some(diff) = memory.correction_diff().filter(|_| memory.takes(Choice::Fix)) {
            out.line("  With its fixes:");
            render::correction(out, Some(diff));
        }
    }
    for claim in item.further_claims() {
        terminal::claim(out, claim);
    }
    labels::advice(item).inspect(|advice| out.styled(DIM, format!("  {advice}")));
    choose(out, &menu(item, cause))
}

fn choose(out: &mut Output, menu: &[Entry]) -> Result<Step> {
    let entries: Vec<_> = menu.iter().map(|(key, label, _)| format!("[{key}] {label}")).collect();
    out.styled(DIM, entries.join("  "));
    out.finish()?;
    let step_of = |pressed: char| menu.iter().find(|(key, ..)| key.starts_with(pressed));
    let pressed = input::key(|pressed| step_of(pressed).is_some());
    Ok(step_of(pressed).map_or(Step::Quit, |(.., step)| step.clone()))
}

fn act(
    Context { engmem, out, .. }: &mut Context,
    item: &Pending,
    mut answer: Answer,
) -> Result<()> {
    let seen = item.seen();
    if answer.choice.is_ruling() {
        answer.note = Some(input::line("Why?")?);
    }
    let decided = match (answer.choice, item.correction()) {
        (Choice::Edit | Choice::Supersede, Some(words)) => input::compose(&words, |text| {
            answer.text = text;
            engmem.decide(&seen, &answer, clock::now()?)
        })?,
        _ => engmem.decide(&seen, &answer, clock::now()?)?,
    };
    out.warn(&decided.warnings);
    for memory in &decided.memories {
        out.line(format!("→ {}", render::heading(out, memory)));
    }
    if !decided.files.is_empty() {
        out.plain(format!("→ wrote {}", labels::files(&decided.files)));
    }
    fixing::offer_undo(out, decided.undo.as_ref());
    Ok(())
}
