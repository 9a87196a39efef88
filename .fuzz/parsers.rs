//! Gives every target to libFuzzer. An input's first line names its target, and the rest is the text.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use engmem::fuzz::Target;
use libfuzzer_sys::{Corpus, fuzz_target};

#[allow(dead_code, reason = "only the parsing is used")]
#[path = "../src/bin/engmem/hook/event.rs"]
mod event;
#[path = "../src/bin/engmem/hook/shell.rs"]
mod shell;

static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let mut targets = engmem::fuzz::all();
    targets.push(("hook", event::fuzz::SEEDS.map(String::from).into(), event::fuzz::check));
    targets
});

fn sow() -> std::io::Result<()> {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/parsers");
    fs::create_dir_all(corpus)?;
    for (name, seeds, _) in TARGETS.iter() {
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(format!("{corpus}/{name}-{number}"), format!("{name}\n{seed}"))?;
        }
    }
    Ok(())
}

fuzz_target!(init: sow().expect("the corpus cannot be written"), |input: &[u8]| -> Corpus {
    let input = String::from_utf8_lossy(input);
    let (name, text) = input.split_once('\n').unwrap_or_default();
    let Some((.., check)) = TARGETS.iter().find(|target| target.0 == name) else {
        return Corpus::Reject;
    };
    check(text);
    Corpus::Keep
});
