use std::io::{self, IsTerminal};

use console::{Key, Term};
use engmem::internal::{Answer, Choice, Due};
use engmem::{Memory, Result};

use super::due;
use crate::cli::output::{DIM, DOUBTFUL};
use crate::cli::{Context, Outcome, clock, input, render};
use crate::text::counted;

/// Walk through what needs a person, one key for each
#[derive(clap::Args)]
pub struct Args {}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Take(Choice),
    Skip,
    Quit,
}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    if context.out.json || !input::is_interactive() || !io::stdout().is_terminal() {
        return due::run(due::Args::default(), context);
    }
    let (queue, mut decided) = (context.engmem.due(context.now)?, 0);
    'queue: for (position, item) in queue.iter().enumerate() {
        let mut is_edited = false;
        loop {
            context.now = clock::now()?;
            // An earlier decision, or another process, may have dealt with it.
            let Some(due) = context.engmem.due_for(&item.memory.id, context.now)? else {
                decided += usize::from(is_edited);
                continue 'queue;
            };
            let step = ask(
                context,
                &due,
                &format!("{} of {}: {}", position + 1, queue.len(), due.reason),
            )?;
            let choice = match step {
                Step::Quit => break 'queue,
                Step::Skip => continue 'queue,
                Step::Take(choice) => choice,
            };
            context.now = clock::now()?;
            match act(context, &due.memory, choice) {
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
    let left = context.engmem.due(clock::now()?)?.len();
    context.out.remark(format!("\n{decided} decided; {} still due.", counted(left, "memory")));
    Ok(Outcome::Success)
}

fn ask(Context { out, .. }: &mut Context, Due { memory, .. }: &Due, title: &str) -> Result<Step> {
    let is_opposed = !memory.contradicted_by.is_empty();
    let rulings = [Choice::Keep, Choice::KeepBoth].into_iter().filter(|_| is_opposed);
    let entry = |choice| {
        let (key, label) = match choice {
            Choice::Keep => ('k', "keep this one"),
            Choice::KeepBoth => ('b', "keep both"),
            Choice::Approve => ('a', "approve"),
            Choice::Validate => ('v', "validate"),
            Choice::Repin => ('r', "re-pin"),
            Choice::Uncite => ('g', "drop what is gone"),
            Choice::Edit => ('e', "edit"),
            Choice::Supersede => ('s', "supersede"),
            Choice::Archive => ('x', "archive"),
            Choice::Reject => ('x', "reject"),
            _ => return None,
        };
        Some((key, label, Step::Take(choice)))
    };
    let ways_out = [('n', "skip", Step::Skip), ('q', "quit", Step::Quit)];
    let menu: Vec<_> = rulings.chain(memory.choices()).filter_map(entry).chain(ways_out).collect();
    out.line(format!("\n{}", out.paint(DOUBTFUL, format!("── {title} ──"))));
    render::memory_with_diffs(out, memory);
    render::rival_edits(out, memory);
    out.line(
        out.paint(
            DIM,
            menu.iter()
                .map(|(key, label, ..)| format!("[{key}] {label}"))
                .collect::<Vec<_>>()
                .join("  "),
        ),
    );
    out.finish()?;
    loop {
        let chosen = match Term::stderr().read_key_raw().unwrap_or(Key::CtrlC) {
            Key::CtrlC | Key::Escape | Key::Char('\u{4}') => Some(Step::Quit),
            Key::Char(' ') => Some(Step::Skip),
            Key::Char(pressed) => {
                menu.iter().find(|(key, ..)| *key == pressed).map(|(.., step)| *step)
            }
            _ => None,
        };
        if let Some(step) = chosen {
            return Ok(step);
        }
    }
}

fn act(
    Context { engmem, out, now, .. }: &mut Context,
    memory: &Memory,
    choice: Choice,
) -> Result<()> {
    let (mut seen, mut answer) = (vec![memory.seen()], Answer::new(choice));
    if let (Choice::Keep | Choice::KeepBoth, Some(other)) = (choice, memory.contradicted_by.first())
    {
        seen.push(engmem.show(other.id.as_str(), *now)?.seen());
        answer.note = Some(input::line("Why?")?);
    }
    let mut decide = |text: String| {
        answer.text = text;
        engmem.decide(&seen, &answer, *now)
    };
    let decided = match choice {
        Choice::Edit | Choice::Supersede => input::compose(&memory.statement, decide)?,
        _ => decide(String::new())?,
    };
    out.warn(&decided.warnings);
    decided
        .memories
        .iter()
        .for_each(|memory| out.line(format!("→ {}", render::heading(out, memory))));
    Ok(())
}
