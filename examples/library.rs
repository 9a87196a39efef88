//! Stores a memory in a scratch project, makes it false by a change to the code, and mends it.
//!
//! `cargo run --example library` runs it. The first run downloads the model.

#![allow(clippy::print_stdout, reason = "an example shows what it did")]

use std::fs;

use engmem::{Engmem, Memory, MemoryEdit, NewMemory, Options, Search, Timestamp};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    let code = project.path().join("pool.py");
    fs::write(&code, "IDLE_SECONDS = 45\n")?;
    let (mut engmem, now) = (Engmem::open(Options::new(project.path()))?, Timestamp::now());

    let mut note = NewMemory::new("IDLE_SECONDS is 45, to stay under the load balancer's minute.");
    note.citations.push("pool.py:1".into());
    print(&engmem.store(&note, now)?.memory);

    fs::write(&code, "IDLE_SECONDS = 50\n")?;
    let found = engmem.find(&Search::new("why are quiet connections closed so soon"), now)?;
    let memory = &found.results.first().ok_or("the memory was not found")?.memory;
    print(memory);

    let fix = memory.signs.iter().find_map(|sign| sign.fix.as_ref()).ok_or("it has no fix")?;
    let mut statement = memory.statement.clone();
    for splice in fix.edits.iter().rev() {
        statement.replace_range(splice.bytes.clone(), &splice.text);
    }
    let mut edit = MemoryEdit::default();
    (edit.statement, edit.repin) = (Some(statement), true);
    print(&engmem.edit(&memory.short_id, &edit, now)?.memory);
    Ok(())
}

fn print(memory: &Memory) {
    println!("{}: {}", memory.outlook, memory.statement);
    for sign in &memory.signs {
        println!("  {}", sign.text);
    }
}
