//! A document as claims: its sentences, its table rows, and the lines of its commands and trees.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use regex::Regex;

use crate::domain::words::is_one_of;
use crate::formats::markdown::{front_matter, headings, line_ends, parser};

/// In a comment, it silences the claim that holds it or comes next.
const IGNORE: &str = "engmem-ignore";
const IGNORE_SECTION: &str = "engmem-ignore-section";

const SHELLS: &str = "sh bash zsh fish shell console shell-session terminal powershell pwsh ps1 \
    cmd bat tree env dotenv";

/// An example in one of these shows a tree, or what a command prints.
const PLAIN_TEXT: &str = "text txt plain plaintext";

const TREE_MARKS: &str = "│├└─┬┣┗┃━|`+\\-";

/// The titles of sections that tell what was, or what may be.
static OTHER_TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)change ?log|release notes|history$|what's new|breaking changes|(recent|latest) (changes|updates)|\bnews$|migrat(ing|ion) (from|to|guide|notes)|upgrad(e|ing) (from|to|notes)|\b(deprecated|removed|retired|roadmap)\b|^\[?v?\d+\.\d+\.\d+",
    )
    .ok()
});

#[derive(Debug, Default)]
pub struct Claim {
    /// From 1.
    pub lines: Range<usize>,
    /// As it is written, on one line.
    pub text: String,
    /// The whole lines that it stands on.
    pub source: Vec<String>,
    pub pieces: Vec<Piece>,
    /// Where the `cd` commands above it in its example have led.
    pub folder: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Piece {
    Prose(String),
    /// A code span, or a line of an example.
    Code(String),
    /// Where a link or a picture leads.
    Link(String),
    /// An entry of a drawn tree of files, with the folders above it.
    Entry(Vec<String>),
}

impl Claim {
    /// What a reader reads, with its code in backticks.
    pub fn plain(&self) -> String {
        let plain = self.pieces.iter().map(|piece| match piece {
            Piece::Prose(text) => text.clone(),
            Piece::Code(code) => format!("`{code}`"),
            Piece::Link(_) | Piece::Entry(_) => String::new(),
        });
        plain.collect()
    }
}

struct Splitter<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
    /// Each with where it begins.
    claims: Vec<(usize, Claim)>,
    /// The sentence that is being read.
    open: Option<(Range<usize>, Vec<Piece>)>,
    silenced: Vec<Range<usize>>,
    /// The headings' own lines, each with what stands under it.
    sections: Vec<(Range<usize>, Range<usize>)>,
}

/// `text` is the file as Markdown, with the same lines as `written`. Both have LF line ends.
pub fn claims(written: &str, text: &str) -> Vec<Claim> {
    let body = front_matter::locate(text).ok().flatten().map_or(0, |(_, body)| body);
    let text = &("\n".repeat(text[..body].matches('\n').count()) + &text[body..]);
    let headings = headings(text);
    let is_other_time = |title: &str| OTHER_TIME.as_ref().is_some_and(|it| it.is_match(title));
    let passed_over = headings.iter().filter(|heading| is_other_time(&heading.title));
    let mut splitter = Splitter {
        text,
        line_ends: line_ends(text),
        claims: Vec::new(),
        open: None,
        silenced: passed_over.map(|heading| heading.line.start..heading.content.end).collect(),
        sections: headings.iter().map(|it| (it.line.clone(), it.content.clone())).collect(),
    };
    splitter.read();
    let Splitter { mut claims, silenced, .. } = splitter;
    claims.retain(|(start, _)| !silenced.iter().any(|range| range.contains(start)));
    let lines: Vec<_> = written.lines().collect();
    let with_source = |(_, claim): (usize, Claim)| Claim {
        source: lines
            .iter()
            .take(claim.lines.end - 1)
            .skip(claim.lines.start - 1)
            .map(|line| line.trim().to_owned())
            .collect(),
        ..claim
    };
    claims.into_iter().map(with_source).collect()
}

impl Splitter<'_> {
    fn read(&mut self) {
        let (mut block, mut silences_next) = (0..0, false);
        let mut events = parser(self.text).into_offset_iter();
        while let Some((event, range)) = events.next() {
            if let Event::Start(
                Tag::Paragraph | Tag::Item | Tag::CodeBlock(_) | Tag::Table(_) | Tag::TableRow,
            ) = event
            {
                block = range.clone();
                self.silenced.extend(std::mem::take(&mut silences_next).then(|| range.clone()));
            }
            match event {
                Event::Text(text) => self.add_prose(&text, range),
                Event::Code(code) => self.add(range, Piece::Code(code.into_string())),
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => {
                    self.add(range.start..range.start, Piece::Prose(" ".into()))
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    self.add(range, Piece::Link(dest_url.into_string()))
                }
                Event::Start(Tag::Emphasis | Tag::Strong | Tag::TableCell) => {
                    self.add(range.start..range.start, Piece::Prose(String::new()))
                }
                Event::End(TagEnd::Emphasis | TagEnd::Strong) => {
                    self.open.iter_mut().for_each(|(span, _)| span.end = span.end.max(range.end))
                }
                Event::Start(Tag::Strikethrough) => {
                    events.find(|(event, _)| *event == Event::End(TagEnd::Strikethrough));
                }
                Event::Html(html) | Event::InlineHtml(html) if html.contains(IGNORE_SECTION) => {
                    self.silence_section(range.end)
                }
                Event::Html(html) => silences_next |= html.contains(IGNORE),
                Event::InlineHtml(html) => {
                    self.silenced.extend(html.contains(IGNORE).then(|| block.clone()))
                }
                Event::End(TagEnd::Link | TagEnd::Image) | Event::TaskListMarker(_) => {}
                Event::Start(Tag::Heading { .. }) => {
                    self.close();
                    block = range.clone();
                    if std::mem::take(&mut silences_next) {
                        self.silence_section(range.start);
                    }
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    self.close();
                    let inside = events.by_ref().map_while(|(event, range)| {
                        matches!(event, Event::Text(_)).then_some(range)
                    });
                    let inside: Vec<_> = inside.collect();
                    let language = match &kind {
                        CodeBlockKind::Fenced(info) => info.split([' ', ',']).next(),
                        CodeBlockKind::Indented => None,
                    };
                    self.read_example(&language.unwrap_or_default().to_lowercase(), inside);
                }
                _ => self.close(),
            }
        }
        self.close();
    }

    /// The section that begins just after `at`, or else the one around it.
    fn silence_section(&mut self, at: usize) {
        let mut sections = self.sections.iter();
        let next = sections.clone().find(|(line, _)| line.start >= at);
        let next = next.filter(|(line, _)| self.text[at..line.start].trim().is_empty());
        let section = next.or_else(|| sections.rfind(|(line, _)| line.start <= at));
        self.silenced.push(section.map_or(0..self.text.len(), |(line, rest)| line.start..rest.end));
    }

    fn add(&mut self, range: Range<usize>, piece: Piece) {
        let (span, pieces) = self.open.get_or_insert_with(|| (range.clone(), Vec::new()));
        span.end = span.end.max(range.end);
        match (pieces.last_mut(), piece) {
            (Some(Piece::Prose(text)), Piece::Prose(more)) => text.push_str(&more),
            (_, piece) => pieces.push(piece),
        }
    }

    fn add_prose(&mut self, text: &str, range: Range<usize>) {
        let mut start = 0;
        // An entity or an escape is not where its text is, and ends no sentence.
        let ends = text.match_indices(['.', '!', '?']).filter(|_| text.len() == range.len());
        for end in ends.map(|(at, _)| at + 1) {
            let after = self.text.get(range.start + end..).unwrap_or_default();
            let goes_on = !after.starts_with([' ', '\n'])
                || after.trim_start().starts_with(char::is_lowercase)
                || ["e.g.", "i.e.", "vs.", "etc."].iter().any(|short| text[..end].ends_with(short))
                || self.open.as_ref().is_some_and(|(span, _)| span.end > range.start + end);
            if !goes_on {
                self.add(
                    range.start + start..range.start + end,
                    Piece::Prose(text[start..end].into()),
                );
                self.close();
                start = end;
            }
        }
        self.add(range.start + start..range.end, Piece::Prose(text[start..].into()));
    }

    fn close(&mut self) {
        if let Some((span, pieces)) = self.open.take() {
            self.keep(span, pieces, None);
        }
    }

    fn keep(&mut self, span: Range<usize>, pieces: Vec<Piece>, folder: Option<String>) {
        let source = self.text.get(span.clone()).unwrap_or_default();
        let start = span.end - source.trim_start().len();
        let line_of = |offset: usize| self.line_ends.partition_point(|end| *end < offset) + 1;
        let lines = line_of(start)..line_of(start + source.trim().len()) + 1;
        let text =
            source.split_whitespace().filter(|word| *word != ">").collect::<Vec<_>>().join(" ");
        if !text.is_empty() {
            self.claims.push((start, Claim { lines, text, source: Vec::new(), pieces, folder }));
        }
    }

    fn read_example(&mut self, language: &str, stretches: Vec<Range<usize>>) {
        if !language.is_empty() && !is_one_of(SHELLS, language) && !is_one_of(PLAIN_TEXT, language)
        {
            return;
        }
        let mut lines = Vec::new();
        for stretch in stretches {
            let mut start = stretch.start;
            for line in self.text[stretch].split_inclusive('\n') {
                lines.extend((!line.contains(IGNORE)).then_some((start, line.trim_end())));
                start += line.len();
            }
        }
        let is_drawn =
            lines.iter().any(|(_, line)| line.contains(['├', '└', '┣']) || line.contains("|--"));
        let is_lone_folder =
            |line: &str| entry_in(line).is_some_and(|(_, name)| name.ends_with('/'));
        if is_drawn || lines.first().is_some_and(|(_, line)| is_lone_folder(line)) {
            self.read_tree(&lines)
        } else {
            self.read_commands(&lines, is_one_of(PLAIN_TEXT, language))
        }
    }

    fn read_tree(&mut self, lines: &[(usize, &str)]) {
        let mut above = Vec::<(usize, String)>::new();
        for &(start, line) in lines {
            let Some((column, name)) = entry_in(line) else { continue };
            above.retain(|(other, _)| *other < column);
            above.push((column, name.trim_end_matches('/').to_owned()));
            let names = above.iter().map(|(_, name)| name.clone()).collect();
            let at = start + line.find(name).unwrap_or(0);
            self.keep(at..start + line.len(), vec![Piece::Entry(names)], None);
        }
    }

    fn read_commands(&mut self, lines: &[(usize, &str)], is_output: bool) {
        // Where commands have a prompt, the other lines are their output.
        let has_prompts =
            is_output || lines.iter().any(|(_, line)| line.trim_start().starts_with("$ "));
        let (mut lines, mut folder) = (lines.iter(), None::<String>);
        while let Some(&(start, line)) = lines.next() {
            let (mut command, mut end) = (line.trim_start().to_owned(), start + line.len());
            while command.ends_with('\\')
                && let Some(&(start, more)) = lines.next()
            {
                command.pop();
                command.push_str(more);
                end = start + more.len();
            }
            // A first word with a colon labels output, or begins a commit's message.
            let is_command = |typed: &&str| {
                !typed.starts_with('#')
                    && !typed.split(' ').next().is_some_and(|word| word.ends_with(':'))
            };
            let typed = command.strip_prefix("$ ").or((!has_prompts).then_some(&command));
            let Some(typed) = typed.filter(is_command) else { continue };
            let typed = typed.split(" #").next().unwrap_or(typed);
            self.keep(start..end, vec![Piece::Code(typed.to_owned())], folder.clone());
            if let ["cd", into, ..] = typed.split([' ', ';']).collect::<Vec<_>>()[..] {
                folder = Some(folder.map_or(into.to_owned(), |from| format!("{from}/{into}")));
            }
        }
    }
}

/// The name on a line of a tree, and its column.
fn entry_in(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"._@#".contains(c));
    let lead = &line[..line.len() - rest.len()];
    let is_drawing =
        |c: char| c.is_whitespace() || TREE_MARKS.contains(c) || !c.is_ascii() || c == '/';
    let name = rest.split_whitespace().next().filter(|name| !name.starts_with('#'))?;
    lead.chars().all(is_drawing).then(|| (lead.chars().count(), name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(markdown: &str) -> Vec<String> {
        claims(markdown, markdown)
            .iter()
            .map(|claim| format!("{} {}", claim.lines.start, claim.text))
            .collect()
    }

    #[test]
    fn sentences_rows_and_commands_are_claims() {
        let markdown = "---\nglobs: *.ts\n---\n- Run `a. B` first, e.g. Daily. Then **stop**.\n  Or go on.\n\n\
            | Name | Use |\n|---|---|\n| `x` | One |\n\n```console\n$ make a \\\n  b\ndone\n```\n\n```py\nx = 1\n```\n";
        assert_eq!(
            texts(markdown),
            [
                "4 Run `a. B` first, e.g. Daily.",
                "4 Then **stop**.",
                "5 Or go on.",
                "7 Name | Use",
                "9 `x` | One",
                "12 $ make a \\ b"
            ]
        );
    }

    #[test]
    fn a_drawn_tree_gives_whole_paths() {
        let found = claims("", "```\nsrc/\n├── a/      # A\n│   └── b.rs\n└── c.rs\n```\n");
        let paths = found.iter().flat_map(|claim| &claim.pieces).map(|piece| match piece {
            Piece::Entry(names) => names.join("/"),
            other => panic!("{other:?}"),
        });
        assert_eq!(paths.collect::<Vec<_>>(), ["src", "src/a", "src/a/b.rs", "src/c.rs"]);
    }

    #[test]
    fn comments_and_changelogs_silence() {
        let markdown = "One. Two. <!-- engmem-ignore -->\n\n<!-- engmem-ignore -->\n- Three\n- Four\n\n\
            ## Changelog\nFive\n## A\nSix\n\n<!-- engmem-ignore-section -->\nSeven\n### B\nEight\n## C\n~~Nine~~\n";
        assert_eq!(texts(markdown), ["5 Four", "16 C"]);
    }
}
