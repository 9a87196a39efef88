use std::collections::HashSet;

use engmem::internal::{Answer, Cause, Choice, Pending, QueueRequest};
use engmem::{Memory, Result};

use super::{due, settle};
use crate::cli::output::{DIM, DOUBTFUL, Output};
use crate::cli::{Context, Outcome, clock, input, render};
use crate::labels::{self, Offer, rival_sides};
use crate::text::counted;

/// Walk through what needs a person, one key for each
#[derive(clap::Args)]
pub struct Args {}

#[derive(Clone)]
enum Step {
    Take(Box<Answer>),
    /// Turn to the whole group of the memory that is shown.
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
    let queue = context.engmem.queue(&QueueRequest::default(), context.now)?;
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
            let cause =
                queue.cause_of(&item.memories[0].id).filter(|it| !settled.contains(&it.key));
            let answer = match ask(&mut context.out, &item.memories, cause, &title)? {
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
            match act(context, &item.memories, answer) {
                Err(error) => context.out.explain(&error),
                // A draft that has been edited still waits for approval.
                Ok(()) if choice == Choice::Edit => is_edited = true,
                Ok(()) => {
                    decided += 1;
                    continue 'queue;
                }
            }
        }
    }
    let left = context.engmem.queue(&QueueRequest::default(), clock::now()?)?.memories().len();
    context.out.remark(format!("\n{decided} decided; {} still due.", counted(left, "memory")));
    Ok(Outcome::Success)
}

fn as_it_is_now(context: &mut Context, listed: &Pending) -> Result<Option<Pending>> {
    let about = Some(listed.memories.iter().map(|memory| memory.id.clone()).collect());
    let request = QueueRequest { about, ..QueueRequest::default() };
    let items = context.engmem.queue(&request, clock::now()?)?.items;
    Ok(items.into_iter().find(|item| item.mark() == listed.mark()))
}

/// How many it decided on. None if the person went back.
fn decide_on_group(context: &mut Context, key: &str) -> Result<Option<usize>> {
    let Some((cause, memories)) = settle::group(context, key)? else {
        context.out.remark("No other memory has that cause any more.");
        return Ok(Some(0));
    };
    settle::list(&mut context.out, &cause, &memories);
    let offers = [Choice::StillTrue, Choice::Archive].map(Offer::of).map(|offer| {
        let label = format!("{}, all {}", offer.label.to_lowercase(), memories.len());
        (offer.key.to_owned(), label, Step::Take(Answer::new(offer.choice).into()))
    });
    let menu = [&offers[..], &[("n".into(), "one by one".into(), Step::Skip)]].concat();
    let Step::Take(answer) = choose(&mut context.out, &menu)? else { return Ok(None) };
    let seen: Vec<_> = memories.iter().map(Memory::seen).collect();
    let decided = context.engmem.decide(&seen, &answer, clock::now()?);
    let decided = decided.inspect_err(|error| context.out.explain(error)).ok();
    if let Some(decided) = &decided {
        settle::confirm(&mut context.out, answer.choice, decided);
    }
    Ok(decided.map(|decided| decided.memories.len()))
}

/// The sides of a conflict go by their numbers.
fn menu(memories: &[Memory], cause: Option<&Cause>) -> Vec<Entry> {
    let (keep, sides, choices): (_, Vec<&str>, _) = match memories {
        [memory] => {
            let rivals = rival_sides(memory).into_iter().map(|(edit, _)| edit.event.as_str());
            (Choice::KeepEdit, rivals.collect(), memory.choices())
        }
        _ => (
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
    let group = cause.map(|cause| {
        ("G".into(), format!("all {} with this cause", cause.memories.len()), Step::Group)
    });
    sides.chain(offers).chain(group).chain(ways_out).collect()
}

fn ask(out: &mut Output, memories: &[Memory], cause: Option<&Cause>, title: &str) -> Result<Step> {
    out.line(format!("\n{}", out.paint(DOUBTFUL, format!("── {title} ──"))));
    for memory in memories {
        render::memory_with_diffs(out, memory, memories);
        render::rival_edits(out, memory);
    }
    choose(out, &menu(memories, cause))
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
    memories: &[Memory],
    mut answer: Answer,
) -> Result<()> {
    let seen: Vec<_> = memories.iter().map(Memory::seen).collect();
    if answer.choice.is_ruling() {
        answer.note = Some(input::line("Why?")?);
    }
    let decided = match (answer.choice, memories) {
        (Choice::Edit | Choice::Supersede, [memory]) => {
            input::compose(&memory.statement, |text| {
                answer.text = text;
                engmem.decide(&seen, &answer, clock::now()?)
            })?
        }
        _ => engmem.decide(&seen, &answer, clock::now()?)?,
    };
    out.warn(&decided.warnings);
    for memory in &decided.memories {
        out.line(format!("→ {}", render::heading(out, memory)));
    }
    decided.undo.iter().for_each(|undo| out.hint(format!("`engmem undo {undo}` takes it back")));
    Ok(())
}
