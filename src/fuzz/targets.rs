//! The checks.

use std::fs;
use std::sync::LazyLock;

use super::seeds;
use crate::catalog::Address;
use crate::code::{Checkout, Tracker, highlight};
use crate::domain::event::Event;
use crate::domain::reference::{Part, Reference};
use crate::domain::remote::Remote;
use crate::domain::sketch::sketch;
use crate::domain::splice::{Splice, spliced};
use crate::domain::time::Timestamp;
use crate::domain::{calendar, secrets};
use crate::formats::manifest::Manifest;
use crate::formats::markdown::{Outline, Place, front_matter};
use crate::formats::{json, log, markdown};
pub use crate::judge::fuzz::documents;
use crate::prose::Document;
use crate::search::{Query, excerpt};
use crate::store::Store;
pub use crate::suggest::fuzz::suggestions;

fn now() -> Timestamp {
    Timestamp::from_unix_ms(0).unwrap()
}

pub fn references(text: &str) {
    if let Ok(Reference { part: Part::Lines(lines), .. }) = Reference::parse(text) {
        assert!(!lines.indices().is_empty());
    }
}

pub fn dates(text: &str) {
    let _ = Timestamp::parse_at(text, now());
    assert!(calendar::days_at_start(text).is_none_or(|(_, rest)| text.ends_with(rest)));
}

pub fn addresses(text: &str) {
    let _ = Address::parse(text);
    if let Some(link) = Remote::of(text).and_then(|it| it.link("a1", text, Some((1, 2)))) {
        assert!(link.starts_with("https://") && !link.contains([' ', '\n', '"', '<']));
    }
}

pub fn prose(text: &str) {
    for sentence in Document::parse(text).sentences() {
        assert!(text.get(sentence.bytes.clone()).is_some());
        assert!(sentence.code.iter().all(|code| sentence.text.get(code.clone()).is_some()));
    }
    assert_eq!(secrets::mask_file(".env", text).matches('\n').count(), text.matches('\n').count());
}

pub fn credentials(text: &str) {
    assert_eq!(secrets::mask_unchosen(text).matches('\n').count(), text.matches('\n').count());
    for line in text.lines() {
        assert!(sketch("a", line).chars().all(|c| c.is_ascii_hexdigit() || !c.is_alphabetic()));
    }
}

pub fn queries(text: &str) {
    thread_local!(static STORE: Store = Store::empty().unwrap());
    let Ok(query) = Query::parse(text) else { return };
    let mut phrases = query.terms.iter().map(|term| &term.text).chain(&query.compounds);
    STORE.with(|store| {
        store.read(|reader| phrases.try_for_each(|it| reader.holding(it).map(drop))).unwrap()
    });
    assert!(!excerpt(&text.repeat(4), &query, None).is_empty());
}

pub fn notes(text: &str) {
    for source in [
        ".serena/memories/a.md",
        "docs/adr/0002-two.md",
        "LESSONS-LEARNED.md",
        "m/MEMORY.md",
        "a.md",
        "adr/1-a.rst",
        "adr/1-a.adoc",
        "adr/1-a.org",
    ] {
        markdown::parse(
            Ok(text.into()),
            Place { source, top: "", has_claude_index: source.starts_with("m/") },
            None,
        );
    }
    json::parse(text.as_bytes(), "a.jsonl", None);
    json::parse(text.as_bytes(), "a.tour", None);
    if let Ok(edited) = front_matter::with_value(text, "confidence", "0.5") {
        assert!(edited.contains("confidence"));
    }
    let outline = Outline::of(text);
    for heading in &outline.headings {
        let added = crate::formats::rule::add(&outline, heading, "A rule.", "<!-- mark -->");
        assert!(added.iter().all(|(splice, _)| text.is_char_boundary(splice.bytes.start)));
    }
}

pub fn manifests(text: &str) {
    if let Ok(manifest) = Manifest::parse(text.as_bytes()) {
        manifest.check(chrono::NaiveDate::MAX);
    }
    let (old, new) = text.split_at(text.floor_char_boundary(text.len() / 2));
    assert_eq!(spliced(old, &[Splice::between(old, new)]), new);
}

pub fn log_files(text: &str) {
    static EVENTS: LazyLock<Vec<Event>> = LazyLock::new(|| {
        seeds::log_files().iter().map(|text| log::read(text.as_bytes()).unwrap()).collect()
    });
    let Ok(event) = log::read(text.as_bytes()) else { return };
    assert_eq!(log::read(log::write(&event).as_bytes()).unwrap(), event);
    let others = EVENTS.iter().filter(|other| other.memory == event.memory);
    let own: Vec<_> = [&event].into_iter().chain(others).cloned().collect();
    let record = Store::empty()
        .unwrap()
        .write(|writer| writer.apply(&own, now()).and_then(|()| writer.record(&event.memory)))
        .unwrap();
    let checkout = Checkout::discover(seeds::LOG.as_ref(), Some("../..".as_ref())).unwrap();
    let pins = record.iter().flat_map(|record| &record.citations).flat_map(|cited| &cited.pins);
    pins.for_each(|pin| drop(Tracker::new(&checkout).check(pin)));
}

/// The input is a file's old text and its new one, with a line of `=====` between them.
pub fn tracker(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let checkout = Checkout::discover(folder.path(), Some(folder.path())).unwrap();
    let (old, new) = text.split_once("=====\n").unwrap_or((text, ""));
    let path = ["a.rs", "a.py", "a.tsx", "a.cpp", "a.sh", "a.yml", "a.md"][text.len() % 7];
    assert!(highlight(path, text).iter().all(|(bytes, _)| text.get(bytes.clone()).is_some()));
    fs::write(folder.path().join(path), old).unwrap();
    let references = [
        format!("{path}:{}", 1 + old.len() % 6),
        format!("{path}:2-5"),
        format!("{path}#a"),
        path.into(),
    ];
    let pins: Vec<_> = references
        .iter()
        .filter_map(|reference| {
            Tracker::new(&checkout).pin(&Reference::parse(reference).ok()?).ok()
        })
        .collect();
    fs::write(folder.path().join(path), new).unwrap();
    for verdict in pins.iter().map(|pin| Tracker::new(&checkout).check(pin)) {
        assert_eq!(verdict.reason.is_none(), verdict.state.is_valid());
        assert!(old != new || verdict.state.is_valid());
    }
}
