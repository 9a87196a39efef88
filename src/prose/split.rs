//! A document as sentences. A table's row is one, and so is a command or a line of a drawn tree.

use std::ops::Range;

use super::document::{Block, BlockKind, Document, Span, SpanKind};
use super::sentence::{Link, Sentence};
use super::stance;
use super::{example, front_matter};

const ABBREVIATIONS: [&str; 5] = ["e.g.", "i.e.", "vs.", "etc.", "cf."];

impl Document<'_> {
    pub fn sentences(&self) -> Vec<Sentence> {
        let mut sentences = front_matter::scopes(self.text);
        for block in &self.blocks {
            match &block.kind {
                BlockKind::Code { language } => {
                    sentences.extend(example::lines(block, language.as_deref(), self.text))
                }
                BlockKind::Html => {}
                _ => sentences.extend(split(block, self.text)),
            }
        }
        sentences.retain(|sentence| !sentence.text.trim().is_empty() || !sentence.links.is_empty());
        for sentence in &mut sentences {
            let written = &self.text[sentence.bytes.clone()];
            let start = sentence.bytes.end - written.trim_start().len();
            sentence.bytes = start..start + written.trim().len();
        }
        stance::assign(self, &mut sentences);
        sentences
    }
}

fn split(block: &Block, source: &str) -> Vec<Sentence> {
    let mut done = Vec::new();
    let mut open = Sentence::default();
    // No sentence ends inside a link.
    let mut link_end = 0;
    for Span { kind, bytes, text } in &block.spans {
        match kind {
            SpanKind::Text if text.len() == bytes.len() => {
                let mut start = 0;
                for (at, stop) in text.match_indices(['.', '!', '?', '。', '！', '？']) {
                    let end = bytes.start + at + stop.len();
                    if end >= link_end && ends_sentence(&source[..end], &source[end..]) {
                        open.push(&text[start..at + stop.len()], bytes.start + start..end);
                        done.push(std::mem::take(&mut open));
                        start = at + stop.len();
                    }
                }
                if start < text.len() {
                    open.push(&text[start..], bytes.start + start..bytes.end);
                }
            }
            SpanKind::Code => {
                open.code.push(open.text.len()..open.text.len() + text.len());
                open.push(text, bytes.clone());
                let before =
                    source[..bytes.start].strip_suffix(' ').unwrap_or(&source[..bytes.start]);
                let marks = bytes.start - before.trim_end_matches('`').len();
                let end = source.floor_char_boundary(bytes.end + marks);
                open.cover(&(bytes.start - marks..end));
            }
            SpanKind::Link | SpanKind::WikiLink | SpanKind::Picture => {
                let own = source[bytes.clone()].rfind(text).map(|at| bytes.start + at);
                let place = own.map_or(bytes.clone(), |start| start..start + text.len());
                open.links.push(Link { target: text.clone(), bytes: place, at: open.text.len() });
                open.push("", bytes.clone());
                link_end = link_end.max(bytes.end);
            }
            SpanKind::Emphasis if is_part_of_name(source, bytes) => open.push(text, bytes.clone()),
            // The stop of "**Stop.** Go on" comes before the marks that end it.
            SpanKind::Emphasis => match done.last_mut().filter(|it| it.bytes.end == bytes.start) {
                Some(last) => last.cover(bytes),
                None => open.cover(bytes),
            },
            SpanKind::Cell | SpanKind::LineBreak if open.text.is_empty() => {}
            SpanKind::Cell => open.text.push_str(" | "),
            SpanKind::LineBreak => open.text.push(' '),
            SpanKind::Html if text.starts_with("<!--") => {}
            SpanKind::Unticked => {}
            SpanKind::Text | SpanKind::Html => open.push(text, bytes.clone()),
        }
    }
    done.push(open);
    done
}

/// Whether marks that Markdown takes for emphasis belong to `__init__.py` or `src/*.rs`.
fn is_part_of_name(source: &str, marks: &Range<usize>) -> bool {
    let before = source[..marks.start].rsplit(char::is_whitespace).next().unwrap_or_default();
    let after = source[marks.end..].split(char::is_whitespace).next().unwrap_or_default();
    match &source[marks.clone()] {
        "__" => before.contains("__") || after.contains("__"),
        _ => before.ends_with('/') && (after.starts_with(['.', '/']) || !before.contains('*')),
    }
}

/// Whether a sentence ends between the two halves of a text.
fn ends_sentence(before: &str, after: &str) -> bool {
    let after = after.trim_start_matches(['*', '_']);
    has_stop(before, after.starts_with(char::is_whitespace))
        && !(after.starts_with(char::is_whitespace)
            && after.trim_start().starts_with(char::is_lowercase))
        && !ABBREVIATIONS.iter().any(|short| before.ends_with(short))
}

fn has_stop(said: &str, has_gap: bool) -> bool {
    said.ends_with(['。', '！', '？']) || has_gap && said.ends_with(['.', '!', '?'])
}

/// Whether a text that is not parsed can be cut here, after a stop or a line end. A cut in the wrong
/// place does no harm. The passages of stored vectors were cut by this.
pub fn is_break(text: &str, at: usize) -> bool {
    let said = text[..at].trim_end();
    let gap = &text[said.len()..at];
    let said = said.trim_end_matches(['"', '\'', ')', '*']);
    at < text.len() && (gap.contains('\n') || has_stop(said, !gap.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(markdown: &str) -> Vec<&str> {
        let sentences = Document::parse(markdown).sentences();
        sentences.into_iter().map(|sentence| &markdown[sentence.bytes]).collect()
    }

    #[test]
    fn sentences_rows_and_commands_keep_their_bytes() {
        let markdown = "---\nglobs: *.ts\nname: a.ts\n---\n- Run `a. B` first, e.g. Daily. **Stop.** Or\n  go on\n\n\
            | Name | Use |\n|---|---|\n| `x` | One |\n\n```console\n$ make a \\\n  b\ndone\n```\n\n\
            ```py\nx = 1\n```\n\n先停。再走。 [A. B](c.md) ~~Not this.~~\n";
        let expected = [
            "*.ts",
            "Run `a. B` first, e.g. Daily.",
            "**Stop.**",
            "Or\n  go on",
            "Name | Use",
            "`x` | One",
            "make a \\\n  b",
            "先停。",
            "再走。",
            "[A. B](c.md)",
        ];
        assert_eq!(written(markdown), expected);
        let crlf = markdown.replace('\n', "\r\n");
        assert_eq!(written(&crlf), expected.map(|sentence| sentence.replace('\n', "\r\n")));
    }

    #[test]
    fn a_stretch_of_the_text_is_found_behind_its_markup() {
        let markdown =
            "> See **pkg/__init__.py**, &amp;\n> max\\_idle or `` `a` `` in src/*.rs and lib/*.rs.";
        let sentence = &Document::parse(markdown).sentences()[0];
        assert_eq!(
            sentence.text,
            "See pkg/__init__.py, & max_idle or `a` in src/*.rs and lib/*.rs."
        );
        for (read, written) in
            [("__init__.py", "__init__.py"), ("max_idle", "max\\_idle"), ("`a`", "`a`")]
        {
            let start = sentence.text.find(read).unwrap();
            assert_eq!(&markdown[sentence.bytes_of(&(start..start + read.len()))], written);
        }
    }
}
