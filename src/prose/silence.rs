//! The comments by which an author keeps sentences from being checked.

use std::ops::Range;

use super::document::{BlockKind, Document, Heading, SpanKind};
use super::sentence::{Form, Sentence};

/// In a comment, it silences the block that holds it or comes next.
pub const IGNORE: &str = "engmem-ignore";
const IGNORE_SECTION: &str = "engmem-ignore-section";

/// One `engmem-ignore` or `engmem-ignore-section`.
pub struct Silencer {
    /// The bytes of that word.
    pub word: Range<usize>,
    /// It silences the sentences that begin within these bytes.
    pub covers: Range<usize>,
    /// False where an example only has the word, as one that shows how to write a comment does.
    pub is_comment: bool,
}

/// The silencers in a document's comments, and on the lines of its examples.
pub fn silencers(document: &Document, sentences: &[Sentence]) -> Vec<Silencer> {
    if !document.text.contains(IGNORE) {
        return Vec::new();
    }
    let words_in = |bytes: Range<usize>| {
        let found = document.text[bytes.clone()].match_indices(IGNORE);
        found.map(move |(at, _)| {
            let start = bytes.start + at;
            let is_for_section = document.text[start..].starts_with(IGNORE_SECTION);
            start..start + if is_for_section { IGNORE_SECTION.len() } else { IGNORE.len() }
        })
    };
    let headings = document.headings();
    let mut found = Vec::new();
    for (at, block) in document.blocks.iter().enumerate() {
        let comments = block.spans.iter().filter(|span| span.kind == SpanKind::Html);
        for word in comments.flat_map(|comment| words_in(comment.bytes.clone())) {
            let is_for_section = word.len() == IGNORE_SECTION.len();
            let covers = reach(document, &headings, at, is_for_section);
            found.push(Silencer { word, covers, is_comment: true });
        }
    }
    for line in
        sentences.iter().filter(|sentence| !matches!(sentence.form, Form::Prose | Form::Remark))
    {
        for word in words_in(line.bytes.clone()) {
            let is_comment = document.text[line.bytes.start..word.start].contains('#');
            found.push(Silencer { word, covers: line.bytes.clone(), is_comment });
        }
    }
    found.sort_by_key(|silencer| silencer.word.start);
    found
}

/// What a comment in the block at this position covers.
fn reach(
    document: &Document,
    headings: &[Heading],
    at: usize,
    is_for_section: bool,
) -> Range<usize> {
    let block = &document.blocks[at];
    let is_target = |kind: &BlockKind| !matches!(kind, BlockKind::List | BlockKind::Html);
    let target = document.blocks[at..].iter().find(|block| is_target(&block.kind));
    let heading = target.filter(|block| matches!(block.kind, BlockKind::Heading { .. }));
    if heading.is_none() && !is_for_section {
        return target.unwrap_or(block).bytes.clone();
    }
    let start = heading.unwrap_or(block).bytes.start;
    let own = headings.iter().rfind(|heading| heading.line.start <= start);
    own.map_or(0..document.text.len(), |own| own.line.start..own.content.end)
}

/// Each line of a document's examples that no comment silences, as a sentence.
pub fn example_lines(document: &Document) -> Vec<Sentence> {
    let silencers = silencers(document, &[]);
    let blocks = document.blocks.iter().filter(|it| matches!(it.kind, BlockKind::Code { .. }));
    let mut sentences = Vec::new();
    for span in blocks.flat_map(|block| &block.spans) {
        let mut start = span.bytes.start;
        for line in document.text[span.bytes.clone()].split_inclusive('\n') {
            let (at, words) = (start + line.len() - line.trim_start().len(), line.trim());
            start += line.len();
            if words.contains(char::is_alphanumeric)
                && !words.contains(IGNORE)
                && !silencers.iter().any(|it| it.covers.contains(&at))
            {
                let mut sentence = Sentence::default();
                sentence.form = Form::Remark;
                sentence.push(words, at..at + words.len());
                sentences.push(sentence);
            }
        }
    }
    sentences
}
