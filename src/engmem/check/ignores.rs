//! Finding the `engmem-ignore` comments that silence nothing any more.

use serde::{Deserialize, Serialize};

use super::documents::Document;
use crate::domain::vocabulary::Outlook;
use crate::judge::{Assertion, Judge, Written, assertions_in};
use crate::prose;
use crate::prose::silence::{IGNORE, Silencer, silencers};

/// A comment without which no more would be reported, not even a doubt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnusedIgnore {
    pub path: String,
    /// From 1.
    pub line: usize,
}

pub fn unused(judge: &Judge, document: &Document, written: Written) -> Vec<UnusedIgnore> {
    let Document { path, markdown, .. } = document;
    if !markdown.contains(IGNORE) {
        return Vec::new();
    }
    let parsed = prose::Document::parse(markdown);
    let silencers = silencers(&parsed, &parsed.sentences());
    // With blanks for those words, every sentence keeps its bytes, and so its history.
    let mut unsilenced = markdown.clone();
    for Silencer { word, .. } in &silencers {
        unsilenced.replace_range(word.clone(), &" ".repeat(word.len()));
    }
    let covers =
        |silencer: &Silencer, it: &Assertion| silencer.covers.contains(&it.sentence.bytes.start);
    let mut silenced = assertions_in(&unsilenced, path);
    silenced.retain(|it| silencers.iter().any(|silencer| covers(silencer, it)));
    let (signs, _) = judge.check(&silenced, written, Outlook::Doubtful);
    let is_needed = |silencer: &Silencer| {
        let mut covered = silenced.iter().zip(&signs).filter(|(it, _)| covers(silencer, it));
        covered.any(|(it, signs)| !signs.is_empty() || written.is_unknown(it))
    };
    let unused = silencers.iter().filter(|it| it.is_comment && !is_needed(it));
    let line_of = |it: &Silencer| markdown[..it.word.start].matches('\n').count() + 1;
    unused.map(|it| UnusedIgnore { path: path.clone(), line: line_of(it) }).collect()
}
