//! One text file, with everything that is worked out about it kept for the next citation.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use serde_json::json;

use super::facts::{Binding, Facts};
use super::outline::Outline;
use super::structure::Structure;
use super::symbols::{Parsed, parse};
use super::{Class, Essence, Feature, Lexed, Line, Purpose, Symbol, Syntax, Token, indentation};
use crate::domain::encoding::SourceText;
use crate::domain::id::digest;
use crate::domain::outlook::MARK_DIGITS;
use crate::domain::secrets::{self, released};
use crate::domain::sketch::sketch;
use crate::recent::Recent;

/// The bound on the parses that are kept. A parse is slower than all else, and far smaller.
const MAX_PARSED_BYTES: usize = 64 << 20;

/// By a language's names and a text's digest. They hold for any path, commit or request.
static PARSES: LazyLock<Recent<(&str, String), Arc<Parsed>>> =
    LazyLock::new(|| Recent::new(MAX_PARSED_BYTES, |parsed| parsed.bytes_held()));

#[derive(Debug)]
pub struct SourceFile {
    pub path: String,
    /// With LF line ends.
    pub text: String,
    stray_bytes: Vec<(usize, usize)>,
    syntax: OnceLock<&'static Syntax>,
    digest: OnceLock<String>,
    line_starts: OnceLock<Vec<usize>>,
    lexed: OnceLock<Lexed>,
    written_lines: OnceLock<Vec<Line>>,
    sketches: OnceLock<Vec<OnceLock<Line>>>,
    essence: OnceLock<Essence>,
    marks: OnceLock<Vec<OnceLock<String>>>,
    parsed: OnceLock<Arc<Parsed>>,
    structure: OnceLock<Structure>,
    outline: OnceLock<Outline>,
    masked: OnceLock<Option<Box<SourceFile>>>,
    masked_as_released: OnceLock<Option<Box<SourceFile>>>,
    masked_twice: OnceLock<Option<Box<SourceFile>>>,
}

impl SourceFile {
    pub fn new(path: &str, text: String) -> Self {
        Self::of(path, SourceText { text, stray_bytes: Vec::new() })
    }

    pub fn of(path: &str, SourceText { text, stray_bytes }: SourceText) -> Self {
        Self {
            path: path.to_owned(),
            text,
            stray_bytes,
            syntax: OnceLock::new(),
            digest: OnceLock::new(),
            line_starts: OnceLock::new(),
            lexed: OnceLock::new(),
            written_lines: OnceLock::new(),
            sketches: OnceLock::new(),
            essence: OnceLock::new(),
            marks: OnceLock::new(),
            parsed: OnceLock::new(),
            structure: OnceLock::new(),
            outline: OnceLock::new(),
            masked: OnceLock::new(),
            masked_as_released: OnceLock::new(),
            masked_twice: OnceLock::new(),
        }
    }

    /// About how much memory it takes by now.
    pub fn bytes_held(&self) -> usize {
        let parts = [
            (true, 1),
            (self.lexed.get().is_some(), 6),
            (self.essence.get().is_some(), 8),
            (self.written_lines.get().is_some(), 5),
            (self.sketches.get().is_some(), 5),
            (self.outline.get().is_some(), 2),
            (self.structure.get().is_some(), 3),
            (self.marks.get().is_some(), 1),
        ];
        let times: usize =
            parts.iter().map(|(is_there, times)| usize::from(*is_there) * times).sum();
        times * self.text.len()
            + self.masked.get().and_then(Option::as_ref).map_or(0, |it| it.bytes_held())
    }

    pub fn syntax(&self) -> &'static Syntax {
        self.syntax.get_or_init(|| Syntax::of(&self.path))
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| match &self.stray_bytes[..] {
            [] => digest(&[&self.text]),
            strays => digest(&[&self.text, &json!(strays).to_string()]),
        })
    }

    /// For a digest that is known from an earlier reading of the same content.
    pub fn take_digest(&self, digest: String) {
        self.digest.get_or_init(|| digest);
    }

    /// Whether this is the file that a pin was made in. Format version 1 left stray bytes out of a digest.
    pub fn has_digest(&self, pinned: Option<&str>) -> bool {
        pinned.is_some_and(|pinned| {
            pinned == self.digest()
                || !self.stray_bytes.is_empty() && pinned == digest(&[&self.text])
        })
    }

    /// Tells lines apart that read the same and have other bytes. None if no other bytes read so.
    pub fn encoding_of(&self, lines: &Range<usize>) -> Option<String> {
        let mut is_stray = Vec::new();
        for (number, line) in lines.clone().zip(self.lines(lines.clone())) {
            let doubtful = line.match_indices(|c| ('\u{80}'..='\u{ff}').contains(&c));
            is_stray.extend(
                doubtful.map(|(at, _)| self.stray_bytes.binary_search(&(number, at)).is_ok()),
            );
        }
        if is_stray.contains(&true) {
            Some(digest(&[&json!(is_stray).to_string()]))
        } else {
            (!is_stray.is_empty()).then(|| "utf-8".into())
        }
    }

    /// The file as it may be stored or shown. It has the same lines.
    pub fn masked(&self) -> &Self {
        let mask = || self.if_altered(secrets::mask_file(&self.path, &self.text));
        self.masked.get_or_init(mask).as_deref().unwrap_or(self)
    }

    /// The file as version 1 masked it. It is for comparing with old pins, and never for showing.
    pub fn masked_as_released(&self) -> &Self {
        let mask = || self.if_altered(released::mask_file(&self.path, &self.text));
        self.masked_as_released.get_or_init(mask).as_deref().unwrap_or(self)
    }

    /// The same, and then by today's rules, as an old pin is when it is shared.
    pub fn masked_twice(&self) -> &Self {
        let once = self.masked_as_released();
        let mask = || self.if_altered(secrets::mask_code(&once.text));
        self.masked_twice.get_or_init(mask).as_deref().unwrap_or(once)
    }

    fn if_altered(&self, text: Cow<str>) -> Option<Box<Self>> {
        match text {
            Cow::Borrowed(_) => None,
            Cow::Owned(text) => Some(Box::new(Self::new(&self.path, text))),
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_ends = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1);
            std::iter::once(0).chain(after_ends).filter(|&start| start < self.text.len()).collect()
        })
    }

    /// Returns the line that a byte is on.
    pub fn line_at(&self, byte: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= byte).saturating_sub(1)
    }

    /// Returns whether a byte is in no comment, if that can be told without lexing the file.
    pub fn is_plainly_code(&self, byte: usize) -> bool {
        let (syntax, before) = (self.syntax(), &self.text[..byte]);
        let line = &before[before.rfind('\n').map_or(0, |end| end + 1)..];
        !syntax.has(Feature::Guesswork)
            && !syntax.has(Feature::Preprocessor)
            && syntax.line_comments.iter().all(|mark| !line.contains(mark))
            && syntax.block_comments.iter().all(|(opening, _)| !before.contains(opening))
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    /// From 0. Empty past the end.
    pub fn line(&self, number: usize) -> &str {
        let starts = self.line_starts();
        let Some(&start) = starts.get(number) else { return "" };
        let line = &self.text[start..starts.get(number + 1).map_or(self.text.len(), |end| *end)];
        line.strip_suffix('\n').unwrap_or(line)
    }

    pub fn lines(&self, numbers: Range<usize>) -> impl DoubleEndedIterator<Item = &str> {
        (numbers.start..numbers.end.min(self.line_count())).map(|number| self.line(number))
    }

    /// The lines that are not blank.
    pub fn written_lines(&self) -> &[Line] {
        self.written_lines.get_or_init(|| Line::all(self.text.split('\n')))
    }

    /// The sketch of the written line at this position. Each is made when it is first asked for.
    pub fn sketch(&self, position: usize) -> Option<&Line> {
        let written = self.written_lines();
        let slots = self.sketches.get_or_init(|| vec![OnceLock::new(); written.len()]);
        let number = written.get(position)?.number;
        Some(
            slots[position].get_or_init(|| Line::of_sketch(&sketch(&self.path, self.line(number)))),
        )
    }

    /// The sketches of the written lines above this position, nearest first.
    pub fn sketches_above(&self, position: usize) -> impl Iterator<Item = &Line> {
        (0..position).rev().map_while(|position| self.sketch(position))
    }

    /// The sketches of the written lines from this position on.
    pub fn sketches_from(&self, position: usize) -> impl Iterator<Item = &Line> {
        (position..).map_while(|position| self.sketch(position))
    }

    /// A digest of a line, which is the same for two layouts of it, and for two values of a secret in it.
    pub fn mark(&self, line: usize) -> &str {
        let make = || {
            let masked = secrets::mask_file(&self.path, self.code_on(line));
            let code = secrets::mask_random(&secrets::without_digests(&masked));
            let plain = code.replace(|c: char| c.is_whitespace() || "\"'`,;{}".contains(c), "");
            digest(&[&plain])[..MARK_DIGITS].to_owned()
        };
        let slots = self.marks.get_or_init(|| vec![OnceLock::new(); self.line_count() + 1]);
        slots[line.min(self.line_count())].get_or_init(make)
    }

    pub fn lexed(&self) -> &Lexed {
        self.lexed.get_or_init(|| Lexed::new(&self.text, self.syntax()))
    }

    pub fn outline(&self) -> &Outline {
        let line = |line| (self.code_on(line), indentation(self.line(line)));
        self.outline.get_or_init(|| Outline::new((0..self.line_count()).map(line)))
    }

    /// Returns a line's code, without its comments. In prose, that is all of it.
    pub fn code_on(&self, line: usize) -> &str {
        let tokens = self.tokens(&(line..line + 1));
        let mut code = tokens.iter().filter(|token| token.class != Class::Comment);
        let Some(first) = code.next() else { return "" };
        &self.text[first.bytes.start..code.next_back().unwrap_or(first).bytes.end]
    }

    pub fn essence(&self) -> &Essence {
        self.essence.get_or_init(|| Essence::new(&self.text, &self.lexed().tokens, self.syntax()))
    }

    pub fn tokens(&self, lines: &Range<usize>) -> &[Token] {
        &self.lexed().tokens[self.lexed().on(lines)]
    }

    pub fn spelling(&self, token: &Token) -> &str {
        &self.text[token.bytes.clone()]
    }

    fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| {
            let key = (self.syntax().names, self.digest().to_owned());
            let make = || Arc::new(parse(self.syntax(), &self.text));
            PARSES.get(&key).unwrap_or_else(|| PARSES.get_or_insert(key, make()))
        })
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.parsed().symbols
    }

    fn structure(&self) -> &Structure {
        self.structure.get_or_init(|| {
            let facts = match self.syntax().purpose {
                Purpose::Prose => Facts::default(),
                purpose => self.parsed().facts.clone().unwrap_or_else(|| {
                    Facts::from_tokens(&self.lexed().tokens, &self.text, purpose)
                }),
            };
            Structure::new(&self.text, self.syntax(), self.lexed(), facts)
        })
    }

    /// Returns the bindings whose keys are on this line, from left to right.
    pub fn bindings_on(&self, line: usize) -> &[Binding] {
        self.structure().bindings_on(line)
    }

    /// Returns the first lines of the conditions that decide whether this line runs, innermost first.
    pub fn conditions(&self, line: usize) -> Vec<usize> {
        self.structure().conditions(line)
    }

    /// Returns the first line of each item of the list, map, enum or table that this line opens, or
    /// else is directly in. Empty for a list on one line, and for a very long one.
    pub fn list_items(&self, line: usize) -> Vec<usize> {
        self.structure().list_items(line)
    }

    /// The definitions that `name` could mean. A class is not made ambiguous by its constructor.
    pub fn definitions(&self, name: &str) -> Vec<&Symbol> {
        let (purpose, symbols) = (self.syntax().purpose, self.symbols());
        // A key at the top has no longer name that would tell it from those inside others.
        let is_whole_key =
            purpose == Purpose::Settings && symbols.iter().any(|key| key.name == name);
        let is_meant = |symbol: &&Symbol| match purpose {
            Purpose::Prose => symbol.is_titled(name),
            _ if is_whole_key => symbol.name == name,
            _ => symbol.answers_to(name),
        };
        let mut matches: Vec<&Symbol> = symbols.iter().filter(is_meant).collect();
        if let Some(outer) = matches.first().map(|first| format!("{}.", first.name)) {
            matches.retain(|symbol| !symbol.name.starts_with(&outer));
        }
        matches
    }

    /// The innermost definition that holds these lines, give or take the comments above it.
    pub fn symbol_around(&self, lines: &Range<usize>) -> Option<&Symbol> {
        let is_code = |token: &&Token| token.class != Class::Comment;
        let tokens = self.tokens(lines);
        let first = tokens.iter().find(is_code).map_or(lines.start, |token| token.line);
        let last = tokens.iter().rfind(is_code).map_or(first, |token| token.line);
        self.symbols()
            .iter()
            .rfind(|symbol| symbol.lines.contains(&first) && symbol.lines.contains(&last))
    }

    /// The line that opens the block that these lines begin in, or their section.
    pub fn block_header(&self, lines: &Range<usize>) -> Option<&str> {
        let counts = |token: &&Token| {
            token.class == Class::Code
                && (token.begins_statement || !self.syntax().layout.counts_line_ends())
        };
        let first = self.tokens(lines).iter().find(counts)?.line;
        let (depth, has_sections) =
            (indentation(self.line(first)), self.syntax().has(Feature::Sections));
        let mut above =
            self.tokens(&(0..first)).iter().rev().filter(counts).map(|token| token.line);
        let mut last = None;
        let opens = |line: &usize| {
            last.replace(*line) != Some(*line)
                && (indentation(self.line(*line)) < depth
                    || (has_sections && self.line(*line).starts_with('[')))
        };
        above.find(opens).map(|line| self.line(line).trim())
    }

    /// Whether any of these lines is inside a merge conflict that has not been resolved.
    pub fn is_conflicted(&self, lines: &Range<usize>) -> bool {
        if !self.text.contains("<<<<<<< ") {
            return false;
        }
        let mut opened = None;
        self.lines(0..self.line_count()).enumerate().any(|(number, line)| {
            if line.starts_with("<<<<<<< ") {
                opened = Some(number);
            }
            line.starts_with(">>>>>>> ")
                && opened.take().is_some_and(|first| first < lines.end && lines.start <= number)
        })
    }
}
