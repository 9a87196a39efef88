//! Hovers, lenses and diagnostics. Stored text in them is only ever text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use engmem::internal::Annotation;
use engmem::{Memory, Outlook, Sign};
use serde_json::{Value, json};

use super::client::inert;
use super::document::Document;
use crate::escape::escaped_with_code;
use crate::labels;
use crate::text::{counted, printable, title, without_marks};

const MAX_IN_A_HOVER: usize = 5;
const MAX_SIGNS_IN_A_HOVER: usize = 3;

impl Document {
    pub fn all_annotations(&self) -> &[Annotation] {
        self.annotations.as_deref().unwrap_or_default()
    }

    /// Those with a sign on these lines come first.
    pub fn annotations_on(&self, wanted: &Range<usize>) -> Vec<&Annotation> {
        let [first, last] = self.clamped(wanted);
        // A sign can lie past the end of a file that has just been shortened.
        let end = self.text.lines().count().saturating_sub(1);
        let overlaps = |lines: &Range<usize>| lines.start.min(end) <= last && first < lines.end;
        let has_sign =
            |it: &Annotation| it.signs_in(&self.path).any(|(_, line)| overlaps(&(line..line + 1)));
        let all = self.all_annotations().iter();
        let mut found: Vec<_> =
            all.filter(|it| it.lines.iter().any(overlaps) || has_sign(it)).collect();
        found.sort_by_key(|it| !has_sign(it));
        found
    }

    fn diagnostic(&self, sign: &Sign, lines: &Range<usize>, message: &str) -> Value {
        json!({
            "range": self.range(lines),
            "severity": if sign.outlook == Outlook::Outdated { 2 } else { 3 },
            "source": "engmem",
            "code": sign.kind,
            "message": inert(&format!("{}{}{message}", sign.text, labels::culprit(sign))),
        })
    }

    pub fn claim_diagnostic(&self, sign: &Sign, lines: &Range<usize>) -> Value {
        self.diagnostic(sign, lines, &format!(", so this is {}", sign.outlook))
    }

    pub fn diagnostics(&self) -> Vec<Value> {
        let mut all = Vec::new();
        for annotation in self.all_annotations() {
            let memory = &annotation.memory;
            let name = labels::name(memory);
            all.extend(annotation.signs_in(&self.path).map(|(sign, line)| {
                let sentence = labels::sentence(sign, &memory.statement);
                let sentence = sentence.map(|it| format!(", {it}")).unwrap_or_default();
                let message = format!("{sentence}, so {name} is {}", memory.outlook);
                self.diagnostic(sign, &(line..line + 1), &message)
            }));
        }
        for (claim, lines) in self.standing_claims() {
            all.extend(claim.signs.iter().map(|sign| self.claim_diagnostic(sign, &lines)));
        }
        all
    }

    pub fn hover(&self, line: usize, in_markdown: bool) -> Value {
        let lines = line..line + 1;
        let text = |text: &str| {
            let text = printable(text);
            if in_markdown { escaped_with_code(&text) } else { text }
        };
        let found = self.annotations_on(&lines);
        let describe = |Annotation { memory, passage, .. }: &&Annotation| {
            let bold = if in_markdown { "**" } else { "" };
            let heading = labels::in_a_line(memory).join(" · ");
            let mut parts = vec![format!("{bold}{heading}{bold} · {}", memory.short_id)];
            parts.extend(
                (*passage != memory.statement).then(|| text(&title(&memory.statement, 100))),
            );
            parts.push(text(&without_marks(passage)));
            let mut signs = Vec::from_iter(&memory.signs);
            signs.sort_by_key(|sign| sign.path.as_ref() != Some(&self.path));
            let signs = signs.into_iter().take(MAX_SIGNS_IN_A_HOVER);
            parts.extend(signs.map(|sign| text(&sign_in_words(sign, memory))));
            parts.join("\n\n")
        };
        let mut parts: Vec<_> = found.iter().take(MAX_IN_A_HOVER).map(describe).collect();
        let more = found.len() - parts.len();
        parts.extend((more > 0).then(|| format!("And {}.", counted(more, "more memory"))));
        if parts.is_empty() {
            return Value::Null;
        }
        let kind = if in_markdown { "markdown" } else { "plaintext" };
        let contents = json!({ "kind": kind, "value": parts.join("\n\n---\n\n") });
        json!({ "contents": contents, "range": self.range(&lines) })
    }

    /// One for each line on which memories begin.
    pub fn lenses(&self, root: &Path) -> Value {
        let mut by_line = BTreeMap::<usize, Vec<&Memory>>::new();
        for Annotation { memory, lines, .. } in self.all_annotations() {
            lines.first().inspect(|lines| by_line.entry(lines.start).or_default().push(memory));
        }
        let lens = |(line, memories): (usize, Vec<&Memory>)| {
            let text = match &memories[..] {
                [one] => {
                    format!("{}: {}", labels::in_a_line(one).join(" · "), title(&one.statement, 80))
                }
                all => match all.iter().filter(|it| it.outlook == Outlook::Outdated).count() {
                    0 => counted(all.len(), "memory"),
                    outdated => format!("{}, {outdated} outdated", counted(all.len(), "memory")),
                },
            };
            let ids: Vec<_> = memories.iter().map(|memory| &memory.id).collect();
            let arguments = json!([{ "root": root, "ids": ids }]);
            let command =
                json!({ "title": text, "command": "engmem.show", "arguments": arguments });
            json!({ "range": self.range(&(line..line + 1)), "command": command })
        };
        by_line.into_iter().map(lens).collect()
    }
}

pub fn sign_in_words(sign: &Sign, memory: &Memory) -> String {
    let mark = if sign.outlook == Outlook::Outdated { '✗' } else { '?' };
    format!("{mark} {}{}", labels::sign(sign, &memory.statement), labels::culprit(sign))
}
