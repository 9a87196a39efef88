//! Stores a memory about this very file in a scratch store, and finds it again in other words.
//!
//! `cargo run --example library` runs it. The first run downloads the model.

#![allow(clippy::print_stdout, reason = "an example shows what it did")]

use engmem::{Engmem, Kind, NewMemory, Options, Search, Timestamp};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let mut options = Options::new(env!("CARGO_MANIFEST_DIR"));
    options.db = Some(scratch.path().join("memory.db"));
    let (mut engmem, now) = (Engmem::open(options)?, Timestamp::now());

    let mut lesson = NewMemory::new("The example uses a temporary database, to leave yours alone.");
    lesson.details.kind = Some(Kind::Lesson);
    lesson.citations.push("examples/library.rs#main".into());
    engmem.store(&lesson, now)?;

    for hit in engmem.find(&Search::new("will the demo touch my data"), now)?.results {
        println!("{}: {}", hit.memory.corroboration_status, hit.passage);
        hit.memory.citations.iter().for_each(|citation| println!("  {}", citation.place()));
    }
    Ok(())
}
