use std::io::{self, IsTerminal};

use console::{Key, Term};
use engmem::{Due, Error, Memory, MemoryEdit, NewMemory, Result, Status, Vouching};

use super::due;
use crate::cli::output::{DIM, DOUBTFUL};
use crate::cli::text::counted;
use crate::cli::{Context, Outcome, clock, input, render};

/// Walk through what needs a person, one key for each
#[derive(clap::Args)]
pub struct Args {}

#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Approve,
    Validate,
    Repin,
    Keep,
    KeepBoth,
    Edit,
    Supersede,
    Archive,
    Reject,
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
            let choice = ask(
                context,
                &due,
                &format!("{} of {}: {}", position + 1, queue.len(), due.reason),
            )?;
            match choice {
                Choice::Quit => break 'queue,
                Choice::Skip => continue 'queue,
                _ => context.now = clock::now()?,
            }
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

fn ask(Context { out, .. }: &mut Context, Due { memory, .. }: &Due, title: &str) -> Result<Choice> {
    let (is_draft, is_stale, is_opposed) = (
        memory.status == Status::Draft,
        memory.has_broken_citation(),
        !memory.contradicted_by.is_empty(),
    );
    let menu = [
        ('a', "approve", Choice::Approve, is_draft),
        ('v', "validate", Choice::Validate, !is_draft && !is_stale),
        ('r', "re-pin", Choice::Repin, is_stale),
        ('k', "keep this one", Choice::Keep, is_opposed && !is_draft),
        ('b', "keep both", Choice::KeepBoth, is_opposed),
        ('e', "edit", Choice::Edit, true),
        ('s', "supersede", Choice::Supersede, !is_draft),
        ('x', "archive", Choice::Archive, !is_draft),
        ('x', "reject", Choice::Reject, is_draft),
        ('n', "skip", Choice::Skip, true),
        ('q', "quit", Choice::Quit, true),
    ];
    let menu: Vec<_> = menu.into_iter().filter(|(.., applies)| *applies).collect();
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
            Key::CtrlC | Key::Escape | Key::Char('\u{4}') => Some(Choice::Quit),
            Key::Char(' ') => Some(Choice::Skip),
            Key::Char(pressed) => {
                menu.iter().find(|(key, ..)| *key == pressed).map(|(_, _, choice, _)| *choice)
            }
            _ => None,
        };
        if let Some(choice) = chosen {
            return Ok(choice);
        }
    }
}

fn act(Context { engmem, out, now }: &mut Context, memory: &Memory, choice: Choice) -> Result<()> {
    let (id, now) = (memory.id.as_str(), *now);
    let after = match choice {
        Choice::Approve => engmem.approve(std::slice::from_ref(memory), now)?,
        Choice::Validate | Choice::Repin => {
            let mut vouching = Vouching::default();
            vouching.repin = choice == Choice::Repin;
            vouching.expected_revision = Some(memory.revision.clone());
            engmem.validate(&[id], &vouching, now)?
        }
        Choice::Keep | Choice::KeepBoth => {
            let other = memory
                .contradicted_by
                .first()
                .ok_or_else(|| Error::invalid("nothing contradicts it"))?;
            engmem.resolve(
                id,
                other.id.as_str(),
                (choice == Choice::Keep).then_some(id),
                &input::line("Why?")?,
                now,
            )?
        }
        Choice::Edit => input::compose(&memory.statement, |statement| {
            let mut edit = MemoryEdit::default();
            // The diff was in view, so new words are about the new code.
            edit.repin = statement != memory.statement && memory.can_be_repinned();
            edit.statement = Some(statement);
            edit.expected_revision = Some(memory.revision.clone());
            Ok(vec![engmem.edit(id, &edit, now)?.memory])
        })?,
        Choice::Supersede => input::compose(&memory.statement, |statement| {
            let successor = engmem.store(&NewMemory::in_place_of(memory, statement), now)?.memory;
            Ok(vec![engmem.show(id, now)?, successor])
        })?,
        Choice::Archive => engmem.archive(&[id], None, now)?,
        Choice::Reject => engmem.reject(&[id], None, now)?,
        Choice::Skip | Choice::Quit => Vec::new(),
    };
    after.iter().for_each(|memory| out.line(format!("→ {}", render::heading(out, memory))));
    Ok(())
}
