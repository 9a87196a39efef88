//! Taking a reader's answers, unless today's code does not bear them out.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::Agent;
use crate::code::Tree;
use crate::domain::advice::{Advice, name_of_sentence, on_one_line};
use crate::domain::content::{check_field, tidy};
use crate::domain::encoding::mended_json;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::proposal::MAX_NOTE_CHARS;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Reading;
use crate::engmem::answers::line_of_quote;
use crate::engmem::recheck::{Key, Question, RecheckRequest};

/// A shorter quote is in any file, and a longer one points at nothing.
const QUOTE_CHARS: std::ops::RangeInclusive<usize> = 4..=1000;

/// A reader's answer to one item.
#[derive(Clone, Debug)]
pub struct Reply {
    key: Key,
    verdict: Reading,
    path: String,
    quote: String,
    correction: Option<String>,
}

/// What came of some answers.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Answered {
    /// How many were taken.
    pub accepted: usize,
    /// How many were not.
    pub refused: usize,
    /// How many of those that were taken have each verdict.
    pub verdicts: BTreeMap<Reading, usize>,
    /// Why each of the others was refused.
    pub refusals: Vec<Refusal>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// Its place among the answers, from 1.
    pub row: usize,
    pub error: Error,
}

impl Answered {
    pub(super) fn add(&mut self, later: Self) {
        let rows = self.accepted + self.refused;
        (self.accepted, self.refused) =
            (self.accepted + later.accepted, self.refused + later.refused);
        for (verdict, count) in later.verdicts {
            *self.verdicts.entry(verdict).or_default() += count;
        }
        self.refusals
            .extend(later.refusals.into_iter().map(|it| Refusal { row: rows + it.row, ..it }));
    }
}

impl Reply {
    /// Each line of JSON Lines that is not blank.
    pub fn all_in(lines: &str) -> Vec<Result<Self>> {
        let parse = |line: &str| match serde_json::from_str(&mended_json(line)) {
            Ok(row) => Self::from_json(&row),
            Err(cause) => Err(Error::invalid(format!("it is not JSON: {cause}"))
                .with_hint("write each answer as one object on a line of its own")),
        };
        lines.lines().filter(|line| !line.trim().is_empty()).map(parse).collect()
    }

    /// From an object with `key`, `verdict`, `path`, `quote` and perhaps `correction`.
    pub fn from_json(row: &Value) -> Result<Self> {
        let text = |name: &str| row[name].as_str().map(tidy).filter(|text| !text.is_empty());
        let required = |name: &str| {
            text(name).ok_or_else(|| {
                Error::invalid(format!("it has no {name}")).with_hint(
                    "an answer has key and verdict, and unless that is cannot_tell, path and quote",
                )
            })
        };
        let key = required("key")?.parse()?;
        let verdict = match row["verdict"] {
            Value::Bool(false) => Reading::False,
            _ => required("verdict")?.parse()?,
        };
        let [path, quote] = match verdict {
            Reading::CannotTell => Default::default(),
            _ => [required("path")?, required("quote")?],
        };
        let correction = text("correction").filter(|_| verdict == Reading::False);
        Ok(Self { key, verdict, path, quote, correction })
    }

    pub(super) fn is_to(&self, question: &Question) -> bool {
        self.key.to_string() == question.key
    }

    /// The question that it answers, among those that would be asked now.
    fn question<'q>(&self, asked: &'q [Question]) -> Result<&'q Question> {
        let name = format!("{}-{}-", self.key.subject, self.key.sentence);
        asked.iter().find(|it| self.is_to(it)).ok_or_else(|| {
            let why = if asked.iter().any(|it| it.key.starts_with(&name)) {
                "its code has changed since it was asked"
            } else {
                "no item has that key: its sentence or its code may have changed since it was asked"
            };
            Error::stale(why).with_hint("list the items again")
        })
    }

    fn verified(
        &self,
        question: &Question,
        tree: &Tree,
        reader: String,
        at: Timestamp,
    ) -> Result<Advice> {
        let (path, quote) = match self.verdict {
            Reading::CannotTell => Default::default(),
            _ => self.verified_quote(question, tree)?,
        };
        self.correction.iter().try_for_each(|words| check_correction(words, question))?;
        Ok(Advice {
            subject: question.subject().to_owned(),
            sentence: name_of_sentence(&question.text),
            verdict: self.verdict,
            reader,
            path,
            quote,
            correction: self.correction.clone().filter(|_| question.memory.is_none()),
            commit: tree.commit().map(String::from),
            seen: question.marks(),
            is_overruled: false,
            at,
        })
    }

    fn verified_quote(&self, question: &Question, tree: &Tree) -> Result<(String, String)> {
        let refuse = |why: String| {
            Error::invalid(why)
                .with_hint("copy a line or two of today's code exactly, with its file's path")
        };
        let from_the_top = tree.checkout.root().join(&self.path);
        let path = tree.checkout.relative(&from_the_top.to_string_lossy()).ok();
        let file = path.filter(|it| !tree.filters.apply_to(it)).and_then(|it| tree.file(&it));
        let file =
            file.ok_or_else(|| refuse(format!("{:.200} is no file that may be read", self.path)))?;
        if question.path.as_ref() == Some(&file.path) {
            return Err(refuse("a document is no evidence for itself".into()));
        }
        // A reader may copy the marks of a diff along with its lines.
        let unmarked = self.quote.lines().map(|it| it.strip_prefix('+').unwrap_or(it)).join("\n");
        let quotes = [&self.quote, &unmarked].map(|it| secrets::before_masks(it).trim());
        if !QUOTE_CHARS.contains(&quotes[0].chars().count()) {
            let (least, most) = QUOTE_CHARS.into_inner();
            return Err(refuse(format!("a quote has {least} to {most} characters")));
        }
        let quote = quotes.into_iter().find(|quote| line_of_quote(&file, quote).is_some());
        let quote =
            quote.ok_or_else(|| refuse(format!("{} does not have that quote", file.path)))?;
        Ok((file.path.clone(), quote.to_owned()))
    }
}

/// A person reads a correction before accepting it, so it may hide nothing from them.
fn check_correction(words: &str, question: &Question) -> Result<()> {
    check_field("the correction", words)?;
    let is_unseen = |c: char| {
        c.is_control() && !c.is_whitespace()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
    };
    let why = if words.chars().count() > MAX_NOTE_CHARS.max(2 * question.text.chars().count()) {
        "is too long"
    } else if words.contains(is_unseen) || words.contains("<!--") && !question.text.contains("<!--")
    {
        "has words or characters that a reader would not see"
    } else if secrets::is_masked(words) {
        "has a stand-in for a secret"
    } else if on_one_line(words) == on_one_line(&question.text) {
        "is the same as the text"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("the correction {why}"))
        .with_hint("give the text as it should now be, changing as little as you can"))
}

impl Agent<'_> {
    /// Records its answers. Each that is refused leaves the others alone.
    pub fn answer(&mut self, replies: &[Result<Reply>], now: Timestamp) -> Result<Answered> {
        let asked = self.asked_again(replies, now)?;
        let checkout = self.0.checkout.clone();
        let (tree, mut answered) = (Tree::new(&checkout, None), Answered::default());
        for (row, reply) in (1..).zip(replies) {
            match reply.clone().and_then(|reply| self.take(&reply, &asked, &tree, now)) {
                Ok(verdict) => {
                    answered.accepted += 1;
                    *answered.verdicts.entry(verdict).or_default() += 1;
                }
                Err(error) if error.is_bad_input() || error.kind() == ErrorKind::Stale => {
                    answered.refused += 1;
                    answered.refusals.push(Refusal { row, error });
                }
                Err(error) => return Err(error),
            }
        }
        Ok(answered)
    }

    /// What would be asked now about the memories and documents that some replies name.
    fn asked_again(&mut self, replies: &[Result<Reply>], now: Timestamp) -> Result<Vec<Question>> {
        let mut asked = Vec::new();
        for (since, own) in replies.iter().flatten().into_group_map_by(|it| it.key.since.clone()) {
            let subjects: HashSet<_> = own.iter().map(|it| it.key.subject.clone()).collect();
            let request = RecheckRequest { since, ..RecheckRequest::default() };
            match self.0.questions(&request, Some(&subjects), now) {
                Ok(recheck) => asked.extend(recheck.items),
                // The key names no commit of this clone.
                Err(error) if error.is_bad_input() && request.since.is_some() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(asked)
    }

    /// A memory that is called false gets a proposal, which its readers see and a person decides on.
    fn take(
        &mut self,
        reply: &Reply,
        asked: &[Question],
        tree: &Tree,
        now: Timestamp,
    ) -> Result<Reading> {
        let question = reply.question(asked)?;
        let advice = reply.verified(question, tree, self.name(), now)?;
        if let (Some(id), Reading::False) = (&question.memory, advice.verdict) {
            let correction = reply.correction.as_deref();
            self.refute(id.as_str(), &question.text, correction, &advice.in_words(), now)?;
        }
        self.0.store.created()?.write(|writer| writer.put_answer(&advice))?;
        Ok(advice.verdict)
    }
}
