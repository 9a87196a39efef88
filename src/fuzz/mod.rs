//! No input makes a parser or the tracker panic, or break what it promises.

mod mutate;

use std::fs;

use crate::code::{Checkout, Tracker, highlight};
use crate::domain::reference::{Part, Reference};
use crate::domain::sketch::sketch;
use crate::domain::time::Timestamp;
use crate::domain::{mention, secrets};
use crate::formats::markdown::{Outline, Place, front_matter};
use crate::formats::{json, log, markdown};
use crate::search::{Query, excerpt};
use crate::store::Store;
use mutate::fuzz;

const PROSE: &str = "See `Pool::acquire()` in src/pool.rs:14-18, e.g. ../a.py#L3 or https://a.example/b.rs. It was removed from `lib/x.ts`.\n\n```sh\nAPI_KEY=abc cat a.rs\n```\n";

#[test]
fn references() {
    fuzz(
        &["src/a.rs:12-20", "a b/c.py#L1-L2", "C:\\x\\a.rs:3:7", "a.rs#Pool::acquire", "./docs/"],
        |text| {
            if let Ok(Reference { part: Part::Lines(lines), .. }) = Reference::parse(text) {
                assert!(!lines.indices().is_empty());
            }
            let _ = Timestamp::parse_at(text, Timestamp::from_unix_ms(0).unwrap());
        },
    );
}

#[test]
fn prose() {
    fuzz(&[PROSE], |text| {
        for (words, _) in mention::mentions(text) {
            assert!(text.contains(&words));
            mention::is_said_to_be_gone(text, &words);
        }
        mention::without_examples(text);
        assert_eq!(
            secrets::mask_file(".env", text).matches('\n').count(),
            text.matches('\n').count()
        );
    });
}

#[test]
fn credentials() {
    let seed = "mysql -pA1 && curl -u a:b@c://d:e@f/?token=g&h=i\nh:5432:d:u:p login('a', \"b\")\n\
        <password>a</password> KEY: &str = b\"c\" the password for a is `b` eyJa.b.c sl.a\n\
        -----BEGIN CERTIFICATE-----\na\n-----END PRIVATE KEY-----\n";
    fuzz(&[seed], |text| {
        assert_eq!(secrets::mask_unchosen(text).matches('\n').count(), text.matches('\n').count());
        assert!(!secrets::released::objects_to(&secrets::released::defuse(text)));
        for line in text.lines() {
            assert!(sketch("a", line).chars().all(|c| c.is_ascii_hexdigit() || !c.is_alphabetic()));
        }
    });
}

#[test]
fn notes() {
    let seeds = [
        "---\nid: a\ntags: [a, b]\ncitations:\n  - path: a.rs\n    line: 3\n    snippet: x\nlinks:\n  - related: b\nexempt: true\n---\n# One\n\n[cite:file](a.rs:3) - why [link:related](b) [[c]]\n",
        "# 2. Two\n\nDate: 2026-01-02\n\n## Status\n\nSuperseded by [3. Three](0003-three.md)\n\n* Status: accepted\n* Amends ADR-1\n\n## Decision\n\nWe do.\n",
        "# Lessons\n\n## Lessons\n\n### LES-042: Title\n\n| Field | Value |\n|---|---|\n| **Added** | 2026-02-17 |\n| **Severity** | `high` |\n\n**Problem:** a\n\n## Archived (Merged)\n\n### LES-001: Old → Merged to `a.md` on 2026-01-01\n\n## 1. Free\n\nText.\n",
        "---\nname: a\ndescription: b: c\ntype: feedback\n---\n# Memory\n\n- [A](a.md) — b\n\n## Own\n\nText.\n",
        "{\"id\": 1, \"text\": \"a\", \"tags\": \"a, b\", \"created_at\": 1700000000, \"citations\": [\"a.rs:1\"]}\n{\"information\": \"b\", \"metadata\": \"{\\\"tags\\\": [\\\"c\\\"]}\"}\n",
        "====\nOné\n====\n\n:Date: 4. März 2024\n\nStatus\n------\n\nErsetzt durch :doc:`2 <2-b>`, ``a``::\n\n  b\n\n.. note:: c\n\n   .. code:: sh\n\n      d\n\n- e\n\n    f\n",
        "| Status | Datum |\n|-|-|\n| 採用 [a](a.md) | <b>25/03/2024</b> |\n\nDate: 1 · Status: Accepted, später. Supersedes [é](b.md) — ADR-2 ![](status-é-draft)\n",
        "{\"type\": \"entity\", \"name\": \"a\", \"entityType\": \"b\", \"observations\": [\"c\"]}\n",
    ];
    fuzz(&seeds, |text| {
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
    });
}

#[test]
fn log_files() {
    let log = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/checkout/.engmem/log");
    let mut files = Vec::from_iter(
        fs::read_dir(log)
            .unwrap()
            .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap())
            .map(|file| file.unwrap().path()),
    );
    files.sort();
    // Without its checksum, an altered file gets as far as the store.
    let texts = Vec::from_iter(
        files.iter().map(|file| fs::read_to_string(file).unwrap().replace("sha256", "unused")),
    );
    let (events, now) = (
        Vec::from_iter(texts.iter().map(|text| log::read(text.as_bytes()).unwrap())),
        Timestamp::from_unix_ms(0).unwrap(),
    );
    let checkout = Checkout::discover(log.as_ref(), Some("../..".as_ref())).unwrap();
    fuzz(&Vec::from_iter(texts.iter().map(String::as_str)), |text| {
        let Ok(event) = log::read(text.as_bytes()) else { return };
        assert_eq!(log::read(log::write(&event).as_bytes()).unwrap(), event);
        let own = Vec::from_iter(
            [&event]
                .into_iter()
                .chain(events.iter().filter(|other| other.memory == event.memory))
                .cloned(),
        );
        let record = Store::empty()
            .unwrap()
            .write(|writer| writer.apply(&own, now).and_then(|()| writer.record(&event.memory)))
            .unwrap();
        record
            .iter()
            .flat_map(|record| &record.citations)
            .flat_map(|cited| &cited.pins)
            .for_each(|pin| drop(Tracker::new(&checkout).check(pin)));
    });
}

#[test]
fn queries() {
    let store = Store::empty().unwrap();
    fuzz(
        &[PROSE, "NOT a AND \"b c\" NEAR(d) e* ^f labels:g C++ 数据库 parseHTTPRequest"],
        |text| {
            let Ok(query) = Query::parse(text) else { return };
            let phrases = Vec::from_iter(
                query.terms.iter().map(|term| term.text.clone()).chain(query.compounds.clone()),
            );
            store
                .read(|reader| {
                    phrases.iter().try_for_each(|phrase| reader.holding(phrase).map(drop))
                })
                .unwrap();
            assert!(!excerpt(&text.repeat(4), &query, None).is_empty());
        },
    );
}

#[test]
fn tracker() {
    // The old text and the new, with a line between them that mutations may also break.
    let seeds = [
        "impl A {\n    /// One.\n    fn a(&self, b: (u8,)) -> &str {\n        let c = r#\"x\"#;\n        f(c, 'y')\n    }\n}\n",
        "class A:\n    def a(self):\n        \"\"\"One.\"\"\"\n        if b:\n            return (c,)\n\nd = {'e': 1}\n",
        "function a(b) {\n  const c = `x${b}`;\n  return /y[/]/.test(c) ? <p>z</p> : 0;\n}\n#if 0\ncat <<EOF\nw\nEOF\n",
    ]
    .map(|code| format!("{code}=====\n{code}"));
    let folder = tempfile::tempdir().unwrap();
    let checkout = Checkout::discover(folder.path(), Some(folder.path())).unwrap();
    fuzz(&seeds.each_ref().map(String::as_str), |text| {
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
        let pins = Vec::from_iter(references.iter().filter_map(|reference| {
            Tracker::new(&checkout).pin(&Reference::parse(reference).ok()?).ok()
        }));
        fs::write(folder.path().join(path), new).unwrap();
        for verdict in pins.iter().map(|pin| Tracker::new(&checkout).check(pin)) {
            assert_eq!(verdict.reason.is_none(), verdict.state.is_valid());
            assert!(old != new || verdict.state.is_valid());
        }
        fs::remove_file(folder.path().join(path)).unwrap();
    });
}
