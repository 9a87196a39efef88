//! Markdown as a reader sees it: lines without their markup, and where their links lead.

use percent_encoding::percent_decode_str;

use crate::formats::markup::is_document;
use crate::prose::{BlockKind, Document, Span, SpanKind};

/// A line of prose, a heading, or a table's cell. Examples, comments, what is struck out and
/// choices that are not ticked have none.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Where in the text it begins.
    pub at: usize,
    pub text: String,
    /// The notes that it links to, each with where in `text` the link begins.
    pub links: Vec<(usize, String)>,
    /// The addresses of its pictures, each followed by its description.
    pub pictures: Vec<String>,
    /// For a cell: its row and column, from 0.
    pub cell: Option<(usize, usize)>,
}

#[derive(Default)]
struct Reader {
    lines: Vec<Line>,
    open: Option<Line>,
    cell: Option<(usize, usize)>,
    is_in_comment: bool,
}

pub fn lines(text: &str) -> Vec<Line> {
    let mut reader = Reader::default();
    let mut rows = 0;
    for block in Document::parse(text).blocks {
        match block.kind {
            BlockKind::Code { .. } => continue,
            BlockKind::Table { .. } => rows = 0,
            BlockKind::Row => rows += 1,
            _ => {}
        }
        let mut picture_end = 0;
        for Span { kind, bytes, text } in block.spans {
            let at = bytes.start;
            match kind {
                _ if at < picture_end => {
                    if let Some(description) = reader.line(at).pictures.last_mut() {
                        *description += &text;
                    }
                }
                SpanKind::Text | SpanKind::Code => reader.line(at).text += &text,
                SpanKind::Html => reader.html(&text, at),
                SpanKind::Link => reader.link(&text, false, at),
                SpanKind::WikiLink => reader.link(&text, true, at),
                SpanKind::Picture => {
                    reader.line(at).pictures.extend([decoded(&text), String::new()]);
                    picture_end = bytes.end;
                }
                SpanKind::Unticked => reader.line(at).text += UNTICKED,
                SpanKind::Cell => {
                    reader.close();
                    reader.cell = Some((rows - 1, reader.cell.map_or(0, |(_, column)| column + 1)));
                    reader.line(at);
                }
                SpanKind::LineBreak => reader.close(),
                SpanKind::Emphasis => {}
            }
        }
        reader.close();
        reader.cell = None;
    }
    reader.lines
}

/// Marks a line whose words are not meant, though its links still lead somewhere.
pub const UNTICKED: &str = "☐ ";

fn decoded(address: &str) -> String {
    percent_decode_str(address).decode_utf8_lossy().into_owned()
}

impl Reader {
    fn line(&mut self, at: usize) -> &mut Line {
        self.open.get_or_insert_with(|| Line { at, cell: self.cell, ..Line::default() })
    }

    fn close(&mut self) {
        let has_content = |line: &Line| {
            line.cell.is_some()
                || !line.text.trim().is_empty()
                || line.pictures.len() + line.links.len() > 0
        };
        self.lines.extend(self.open.take().filter(has_content));
    }

    fn link(&mut self, address: &str, is_wiki: bool, at: usize) {
        let name = decoded(address.split(['#', '?']).next().unwrap_or_default());
        let is_note = is_document(&name) && !name.contains("://")
            || is_wiki && !name.is_empty() && !name.starts_with(' ');
        let line = self.line(at);
        line.links.extend(is_note.then_some((line.text.len(), name)));
    }

    /// The parser leaves HTML as it is, a tag or a line at a time.
    fn html(&mut self, html: &str, at: usize) {
        let mut rest = html;
        loop {
            let end = if self.is_in_comment { "-->" } else { "<" };
            let (text, after) = rest.split_once(end).unwrap_or((rest, ""));
            if !self.is_in_comment && !text.trim().is_empty() {
                self.line(at).text += text.trim_end_matches('\n');
            }
            if text.len() == rest.len() {
                return;
            }
            self.is_in_comment = !self.is_in_comment && after.starts_with("!--");
            rest = after;
            if end == "<" && !self.is_in_comment {
                let (tag, after) = after.split_once('>').unwrap_or((after, ""));
                self.tag(tag, at);
                rest = after;
            }
        }
    }

    fn tag(&mut self, tag: &str, at: usize) {
        let attribute = |name: &str| tag.split_once(name)?.1.split(['"', '\'']).nth(1);
        match tag.split([' ', '\n']).next().unwrap_or_default().trim_end_matches('/') {
            "a" => attribute("href=").into_iter().for_each(|address| self.link(address, false, at)),
            "img" => self.line(at).pictures.extend(attribute("src=").map(decoded)),
            "/td" | "/th" => self.line(at).text += "|",
            "br" | "/p" | "/tr" | "/li" | "/div" if self.cell.is_none() => self.close(),
            _ => {}
        }
    }
}

/// The names that a text links to: `[a](name.md)` in any of its forms, `[[name]]`, `mem:name` and `@name.md`.
pub fn linked_notes(text: &str) -> Vec<String> {
    let is_name = |c: char| c.is_alphanumeric() || "_-/".contains(c);
    let in_line = |line: Line| {
        let serena =
            line.text.split("mem:").skip(1).filter_map(|rest| rest.split(|c| !is_name(c)).next());
        let serena: Vec<_> = serena.filter(|name| !name.is_empty()).map(str::to_owned).collect();
        let imports = line.text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
        let imports = imports.map(|name| name.trim_end_matches(['.', ',', ';', ')']));
        let imports: Vec<_> = imports.filter(|name| is_document(name)).map(str::to_owned).collect();
        line.links.into_iter().map(|(_, name)| name).chain(serena).chain(imports)
    };
    // A line out of a nested list is no code.
    lines(text.trim_start()).into_iter().flat_map(in_line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_count_in_every_form_and_not_in_code() {
        let text = "[a](a%20b.md \"Title\"), [b][ref], <a href=\"c.rst#x\">c</a>, [[d|shown]], `mem:e`, @f.md, @me.\n\
            `[no](no.md)` ![no](no.md) [no](https://example.com/no.md) <!-- [no](no.md) -->\n\n\
            ```\n[no](no.md)\n```\n\n[ref]: <b.md>\n";
        assert_eq!(linked_notes(text), ["a b.md", "b.md", "c.rst", "d", "e", "f.md"]);
    }
}
