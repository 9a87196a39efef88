use engmem::internal::{Answer, Choice, Pending, QueueRequest};
use engmem::{Memory, Result};

use super::{due, validate};
use crate::cli::output::{DIM, DOUBTFUL};
use crate::cli::{Context, Outcome, clock, input, render};
use crate::labels::{Offer, rival_sides};
use crate::text::counted;

/// Walk through what needs a person, one key for each
#[derive(clap::Args)]
pub struct Args {}

#[derive(Clone)]
enum Step {
    Take(Answer),
    AcceptUnaffected,
    Skip,
    Quit,
}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    if !input::can_walk(&context.out) {
        return due::run(due::Args::default(), context);
    }
    let (queue, mut decided) =
        (context.engmem.queue(&QueueRequest::default(), context.now)?.items, 0);
    'queue: for (position, listed) in queue.iter().enumerate() {
        let mut is_edited = false;
        loop {
            // An earlier decision, or another process, may have dealt with it.
            let Some(item) = as_it_is_now(context, listed)? else {
                decided += usize::from(is_edited);
                continue 'queue;
            };
            let title = format!("{} of {}: {}", position + 1, queue.len(), item.reason);
            let answer = match ask(context, &item.memories, &title)? {
                Step::Quit => break 'queue,
                Step::Skip => continue 'queue,
                Step::Take(answer) => answer,
                Step::AcceptUnaffected => {
                    context.now = clock::now()?;
                    validate::accept_unaffected(None, context)?;
                    decided += queue[position..]
                        .iter()
                        .flat_map(|item| &item.memories)
                        .filter(|memory| memory.is_stale_but_unaffected())
                        .count();
                    continue 'queue;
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
    let ids = |item: &Pending| Vec::from_iter(item.memories.iter().map(|memory| memory.id.clone()));
    let request = QueueRequest { about: ids(listed).pop(), ..QueueRequest::default() };
    let items = context.engmem.queue(&request, clock::now()?)?.items;
    Ok(items.into_iter().find(|item| ids(item) == ids(listed)))
}

/// Each key, with its label and what it does. The sides of a conflict go by their numbers.
fn menu(memories: &[Memory]) -> Vec<(String, String, Step)> {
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
        (key.to_string(), format!("keep {id:.12}"), Step::Take(answer))
    });
    let offers = choices.into_iter().map(Offer::of).filter(|offer| !offer.key.is_empty());
    let offers = offers.map(|offer| {
        (offer.key.into(), offer.label.to_lowercase(), Step::Take(Answer::new(offer.choice)))
    });
    let all = memories
        .iter()
        .all(Memory::is_stale_but_unaffected)
        .then(|| ("U".into(), "accept all that are unaffected".into(), Step::AcceptUnaffected));
    let ways_out =
        [("n".into(), "skip".into(), Step::Skip), ("q".into(), "quit".into(), Step::Quit)];
    sides.chain(offers).chain(all).chain(ways_out).collect()
}

fn ask(Context { out, .. }: &mut Context, memories: &[Memory], title: &str) -> Result<Step> {
    let menu = menu(memories);
    out.line(format!("\n{}", out.paint(DOUBTFUL, format!("── {title} ──"))));
    for memory in memories {
        render::memory_with_diffs(out, memory, memories);
        render::rival_edits(out, memory);
    }
    let entries = Vec::from_iter(menu.iter().map(|(key, label, _)| format!("[{key}] {label}")));
    out.line(out.paint(DIM, entries.join("  ")));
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
    let seen = Vec::from_iter(memories.iter().map(Memory::seen));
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
    Ok(())
}
