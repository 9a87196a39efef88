//! The one parse of Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::front_matter;

/// A parsed text. Its front matter is no part of it.
pub struct Document<'t> {
    pub text: &'t str,
    /// Each block, before those inside it. Text that follows an inner block is a paragraph of its own.
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub kind: BlockKind,
    pub bytes: Range<usize>,
    /// How many blocks it is inside.
    pub depth: usize,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BlockKind {
    Paragraph,
    Heading {
        level: usize,
    },
    List,
    Item,
    Quote,
    Table {
        columns: usize,
    },
    Row,
    /// The language is None if the code is indented, and not fenced.
    Code {
        language: Option<String>,
    },
    Html,
}

/// A stretch of a block's text. What is struck out has none.
pub struct Span {
    pub kind: SpanKind,
    /// Without the backticks of code.
    pub bytes: Range<usize>,
    /// What a reader sees, or where a link or a picture leads.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SpanKind {
    Text,
    Code,
    Html,
    /// The marks at one end of emphasis.
    Emphasis,
    /// Its label is the spans that lie within its bytes.
    Link,
    WikiLink,
    Picture,
    LineBreak,
    /// The start of a table's cell.
    Cell,
    /// The empty box of a task list.
    Unticked,
}

#[derive(Clone, Debug)]
pub struct Heading {
    pub level: usize,
    /// Without emphasis. A name keeps its backticks.
    pub title: String,
    /// As a reader sees it.
    pub words: String,
    /// Its own lines.
    pub line: Range<usize>,
    /// What follows, up to the next heading of its level or above.
    pub content: Range<usize>,
    /// The index of the heading that it stands under.
    pub parent: Option<usize>,
}

impl<'t> Document<'t> {
    pub fn parse(text: &'t str) -> Self {
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_WIKILINKS;
        let mark = text.len() - text.trim_start_matches('\u{feff}').len();
        let start = front_matter::locate(text).ok().flatten().map_or(mark, |(_, body)| body);
        let body = unwrapped(&text[start..]);
        let mut events = Parser::new_ext(&body, options).into_offset_iter();
        let mut blocks = Vec::<Block>::new();
        let mut depth = 0;
        while let Some((event, bytes)) = events.next() {
            let bytes = start + bytes.start..start + bytes.end;
            if let Event::Start(tag) = &event
                && let Some(kind) = block_kind(tag)
            {
                blocks.push(Block { kind, bytes, depth, spans: Vec::new() });
                depth += 1;
            } else if matches!(event, Event::End(end) if ends_block(end)) {
                depth -= 1;
            } else if event == Event::Start(Tag::Strikethrough) {
                events.find(|(event, _)| *event == Event::End(TagEnd::Strikethrough));
            } else if let Some(span) = Span::new(event, bytes, text) {
                match blocks.last_mut() {
                    Some(last) if last.depth + 1 == depth => last.spans.push(span),
                    Some(last) if last.depth == depth && last.kind == BlockKind::Paragraph => {
                        last.bytes.end = last.bytes.end.max(span.bytes.end);
                        last.spans.push(span);
                    }
                    _ => {
                        let bytes = span.bytes.clone();
                        blocks.push(Block {
                            kind: BlockKind::Paragraph,
                            bytes,
                            depth,
                            spans: vec![span],
                        });
                    }
                }
            }
        }
        Self { text, blocks }
    }

    /// The headings that divide the document. One inside a list or a quotation does not.
    pub fn headings(&self) -> Vec<Heading> {
        self.headings_where(|block| {
            block.depth == 0 && is_meant_as_heading(&self.text[block.bytes.clone()])
        })
    }

    pub fn headings_where(&self, counts: impl Fn(&Block) -> bool) -> Vec<Heading> {
        let mut headings = Vec::<Heading>::new();
        let mut open = Vec::<usize>::new();
        for block in &self.blocks {
            let BlockKind::Heading { level } = block.kind else { continue };
            if !counts(block) {
                continue;
            }
            while let Some(closed) = open.pop_if(|index| headings[*index].level >= level) {
                headings[closed].content.end = block.bytes.start;
            }
            let is_seen = |span: &&Span| matches!(span.kind, SpanKind::Text | SpanKind::Code);
            let title = block.spans.iter().filter_map(|span| match span.kind {
                SpanKind::Text | SpanKind::Html => Some(self.text[span.bytes.clone()].to_owned()),
                SpanKind::Code => Some(format!("`{}`", span.text)),
                _ => None,
            });
            headings.push(Heading {
                level,
                title: title.collect(),
                words: block.spans.iter().filter(is_seen).map(|span| span.text.as_str()).collect(),
                line: block.bytes.clone(),
                content: block.bytes.end..self.text.len(),
                parent: open.last().copied(),
            });
            open.push(headings.len() - 1);
        }
        headings
    }

    /// The lines outside fenced code, each with its line end and where it begins.
    pub fn prose_lines(self) -> impl Iterator<Item = (usize, &'t str)> {
        let is_fenced = |block: &Block| matches!(block.kind, BlockKind::Code { language: Some(_) });
        let mut fences = self.blocks.into_iter().filter(is_fenced).peekable();
        let mut end = 0;
        self.text.split_inclusive('\n').filter_map(move |line| {
            let start = end;
            end += line.len();
            while fences.next_if(|fence| fence.bytes.end <= start).is_some() {}
            fences.peek().is_none_or(|fence| end <= fence.bytes.start).then_some((start, line))
        })
    }
}

/// The lines outside fenced code.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    Document::parse(text).prose_lines().map(|(_, line)| line.trim_end_matches(['\r', '\n']))
}

pub fn line_ends(text: &str) -> Vec<usize> {
    memchr::memchr_iter(b'\n', text.as_bytes()).collect()
}

fn block_kind(tag: &Tag) -> Option<BlockKind> {
    Some(match tag {
        Tag::Paragraph => BlockKind::Paragraph,
        Tag::Heading { level, .. } => BlockKind::Heading { level: *level as usize },
        Tag::List(_) => BlockKind::List,
        Tag::Item => BlockKind::Item,
        Tag::BlockQuote(_) => BlockKind::Quote,
        Tag::Table(columns) => BlockKind::Table { columns: columns.len() },
        Tag::TableHead | Tag::TableRow => BlockKind::Row,
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
            BlockKind::Code { language: Some(info.to_string()) }
        }
        Tag::CodeBlock(CodeBlockKind::Indented) => BlockKind::Code { language: None },
        Tag::HtmlBlock => BlockKind::Html,
        _ => return None,
    })
}

fn ends_block(end: TagEnd) -> bool {
    use TagEnd::*;
    !matches!(end, Emphasis | Strong | Strikethrough | Link | Image | TableCell)
}

impl Span {
    fn new(event: Event, bytes: Range<usize>, source: &str) -> Option<Self> {
        let first = |length: usize| bytes.start..bytes.start + length;
        let last = |length: usize| bytes.end - length..bytes.end;
        let marks = |bytes: Range<usize>| {
            (SpanKind::Emphasis, source.get(bytes.clone()).unwrap_or_default().into(), bytes)
        };
        let (kind, text, bytes) = match event {
            Event::Text(text) => (SpanKind::Text, text, bytes),
            Event::Code(code) => {
                let padding = bytes.len().saturating_sub(code.len()) / 2;
                let inside = source.floor_char_boundary(bytes.start + padding)
                    ..source.ceil_char_boundary(bytes.end - padding);
                (SpanKind::Code, code, inside)
            }
            Event::Html(html) | Event::InlineHtml(html) => (SpanKind::Html, html, bytes),
            Event::Start(Tag::Emphasis) => marks(first(1)),
            Event::Start(Tag::Strong) => marks(first(2)),
            Event::End(TagEnd::Emphasis) => marks(last(1)),
            Event::End(TagEnd::Strong) => marks(last(2)),
            Event::Start(Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }) => {
                (SpanKind::WikiLink, dest_url, bytes)
            }
            Event::Start(Tag::Link { dest_url, .. }) => (SpanKind::Link, dest_url, bytes),
            Event::Start(Tag::Image { dest_url, .. }) => (SpanKind::Picture, dest_url, bytes),
            Event::SoftBreak | Event::HardBreak => (SpanKind::LineBreak, " ".into(), bytes),
            Event::Start(Tag::TableCell) => (SpanKind::Cell, "".into(), first(0)),
            Event::TaskListMarker(false) => (SpanKind::Unticked, "".into(), bytes),
            _ => return None,
        };
        Some(Self { kind, bytes, text: text.into_string() })
    }
}

/// Some files are wrapped whole in a `markdown` fence, which is blanked so that offsets still hold.
fn unwrapped(body: &str) -> String {
    let first = body.trim_start().lines().next().unwrap_or_default().trim_end();
    let fence = first.strip_suffix("markdown").or(first.strip_suffix("md"));
    let Some(fence) = fence.filter(|run| run.len() >= 4 && run.trim_matches('`').is_empty()) else {
        return body.to_owned();
    };
    let blank = |line: &str| {
        if [first, fence].contains(&line.trim_end()) {
            line.replace(|c: char| c.is_ascii_graphic(), " ")
        } else {
            line.to_owned()
        }
    };
    body.split_inclusive('\n').map(blank).collect()
}

/// A rule straight after a sentence makes that sentence a heading, which people seldom intend.
fn is_meant_as_heading(text: &str) -> bool {
    let mut lines = text.lines();
    let is_title = |title: &str| !title.contains([':', '*', '|']) && !title.ends_with('.');
    text.trim_start().starts_with('#')
        || lines.clone().count() == 2 && lines.next().is_some_and(is_title)
}
