//! Putting a recheck's items to the user's own coding agent, a few at a time.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::answer::{Answered, Reply};
use super::card::inert_json;
use crate::code::{Tree, is_evidence, is_handwritten};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::progress::Task;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::recheck::{HOW_TO_ANSWER, Question};
use crate::engmem::user::UserSettings;
use crate::integrations::reader::{Limits, Outcome, Prepared, Reader};
use crate::parallel;

const ITEMS_AT_A_TIME: usize = 5;

/// The folder of the copy. A client takes no settings from below the folder that it runs in.
const CODE: &str = "code/";

const TASK: &str = "\
These sentences were written about a repository, whose code has changed since. Each item has evidence: \
lines of a diff, or of today's code. The folder code/ holds a copy of today's code, to read and search where \
the evidence does not settle it. Change nothing.";

const FORM: &str = r#"End with one JSON object, with an answer for each item: {"answers":[{"key":"…","verdict":"…","path":"…","quote":"…","correction":"…"}]}"#;

/// Whom to ask, and for how long.
pub struct Consultation<'a> {
    /// The client or the command.
    pub reader: Reader,
    /// For all items together.
    pub time: Duration,
    /// Once this is set, the reader is ended.
    pub stop: &'a AtomicBool,
}

/// What came of asking.
#[derive(Debug, Default, Serialize)]
pub struct Consulted {
    /// The answers, which are kept whatever went wrong afterwards.
    #[serde(flatten)]
    pub answered: Answered,
    /// How many items got none.
    pub unanswered: usize,
    /// Why it ended early.
    pub failure: Option<Error>,
}

impl Engmem {
    /// The reader with this name, or with none, the one that the user's own settings name.
    #[doc(hidden)]
    pub fn reader(&self, named: Option<&str>) -> Result<Reader> {
        match named {
            Some(words) => Reader::named(words, self.checkout.working_dir()),
            // No file of a repository's may become the program, as a relative path could.
            None => {
                UserSettings::reader().and_then(|(words, folder)| Reader::named(&words, &folder))
            }
        }
    }

    /// Runs the reader on a masked copy of the code, and records its answers.
    #[doc(hidden)]
    pub fn consult(
        &mut self,
        items: &[Question],
        how: &Consultation,
        now: Timestamp,
    ) -> Result<Consulted> {
        let folder = tempfile::Builder::new().prefix("engmem-recheck-").tempdir();
        let folder =
            folder.map_err(|cause| Error::io("make", "a temporary folder".as_ref(), &cause))?;
        copy_code(&Tree::new(&self.checkout, None), items, &folder.path().join(CODE))?;
        let now_or_never = Instant::now().checked_add(how.time);
        let deadline = now_or_never.ok_or_else(|| Error::invalid("that time limit is too long"))?;
        let limits = Limits { deadline, stop: how.stop };
        let prepared = how.reader.prepare(folder.path(), &limits)?;
        let (name, total) = (how.reader.name(), items.len() as u64);
        let mut consulted = Consulted::default();
        for (done, batch) in (0..).step_by(ITEMS_AT_A_TIME).zip(items.chunks(ITEMS_AT_A_TIME)) {
            self.reporter.report(Task::Recheck, done, total);
            match ask(&prepared, &name, batch, &limits) {
                Ok(replies) => consulted.answered.add(self.as_agent(&name).answer(&replies, now)?),
                Err(failure) => {
                    consulted.failure = Some(failure);
                    break;
                }
            }
        }
        self.reporter.report(Task::Recheck, total, total);
        consulted.unanswered =
            items.len() - consulted.answered.accepted - consulted.answered.refused;
        Ok(consulted)
    }
}

/// The code that git tracks in the clear, and the files that the evidence shows, without their secrets.
fn copy_code(tree: &Tree, items: &[Question], to: &Path) -> Result<()> {
    let is_shown = |path: &str| items.iter().flat_map(|it| &it.evidence).any(|it| it.path == path);
    let copy = |path: &String| {
        if !is_evidence(path)
            || tree.filters.apply_to(path)
            || !tree.tracks(path) && !is_shown(path)
        {
            return Ok(());
        }
        let Some(file) = tree.listed_file(path).filter(|file| is_handwritten(&file.text)) else {
            return Ok(());
        };
        let (target, text) = (to.join(path), secrets::without_digests(&file.masked().text));
        let written = target
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&target, text));
        written.map_err(|cause| Error::io("write", &target, &cause))
    };
    parallel::map(tree.listing(), copy).into_iter().collect()
}

/// At most one reply for each item, and at least one in all.
fn ask(
    prepared: &Prepared,
    name: &str,
    items: &[Question],
    limits: &Limits,
) -> Result<Vec<Result<Reply>>> {
    // Some clients put a file in the place of `@path`.
    let lines =
        items.iter().map(|item| inert_json(&item.in_brief()).replace('@', "\\u0040")).join("\n");
    let failure = |why: String| Error::new(ErrorKind::Io, format!("{name} {why}"));
    let printed =
        match prepared.ask(&format!("{TASK}\n{HOW_TO_ANSWER}\n\n{lines}\n\n{FORM}\n"), limits)? {
            Outcome::Finished(printed) => printed,
            Outcome::Stopped => return Err(failure("was stopped".into())),
            Outcome::OutOfTime => {
                return Err(failure("was still at work when the time ran out".into())
                    .with_hint("run it again for the rest, or allow more with --minutes"));
            }
        };
    let rows = rows_in(&printed);
    let reply = |item: &Question| {
        let mut row = rows.iter().rfind(|row| row["key"] == item.key)?.clone();
        let path = row["path"].as_str().unwrap_or_default();
        let is_own = |path: &str| item.evidence.iter().any(|it| it.path == path);
        let inside = path
            .split_once(CODE)
            .filter(|(lead, _)| lead.is_empty() || lead.contains("engmem-recheck-"));
        row["path"] = inside.filter(|_| !is_own(path)).map_or(path, |(_, inside)| inside).into();
        Some(Reply::from_json(&row))
    };
    let replies: Vec<_> = items.iter().filter_map(reply).collect();
    if replies.is_empty() {
        let said = printed.split_whitespace().join(" ");
        return Err(failure(format!("answered none of the items, and said: “{said:.200}”"))
            .with_hint("it must print a JSON object for each, with key, verdict, path and quote"));
    }
    Ok(replies)
}

/// The objects with a verdict, wherever they stand among a model's other words.
fn rows_in(text: &str) -> Vec<Value> {
    let (mut rows, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let row = values.next().and_then(Result::ok).filter(|row| row.get("verdict").is_some());
        rest = &rest[start + if row.is_some() { values.byte_offset() } else { 1 }..];
        rows.extend(row);
    }
    rows
}

#[test]
fn answers_are_found_among_other_words() {
    let text = "Let me {look}.\n```json\n{\"answers\":[{\"key\":\"a\",\"verdict\":\"false\",\"quote\":\"{\"}]}\n```\n{\"key\":\"b\",\"verdict\":false}";
    assert_eq!(rows_in(text).iter().map(|row| row["key"].clone()).collect::<Vec<_>>(), ["a", "b"]);
}
