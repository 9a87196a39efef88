//! Source text as tokens, so that two layouts of the same code compare equal and nothing else does.
//!
//! It has to work on any language and on a fragment, which a parser would not. Where it misreads
//! a language it errs towards seeing a change.

use std::ops::Range;

use super::syntax::{Feature, Layout, Quote, Syntax};

/// Splitting one of these changes the code. Other punctuation is one token a character.
const OPERATORS: [&str; 27] = [
    "===", "!==", "...", "++", "--", "&&", "||", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=",
    "%=", "&=", "|=", "^=", "->", "<-", "=>", "::", ":=", "**", "??", "..",
];

/// After one of these a bracket groups and a slash begins a pattern: it is not an operand.
const KEYWORDS: [&str; 16] = [
    "return", "yield", "in", "is", "and", "or", "not", "if", "else", "for", "let", "match", "case",
    "when", "assert", "mut",
];

/// A line that begins with one of these goes on with the statement before it.
const CONTINUATIONS: [&str; 13] =
    [".", "?", ":", "&", "|", "{", "}", ")", "]", "else", "catch", "finally", "end"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Code,
    /// One line's part of a string, white space and all.
    String,
    Comment,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub bytes: Range<usize>,
    /// From 0.
    pub line: usize,
    pub class: Class,
    /// A trailing comma that means nothing.
    pub is_optional: bool,
    /// It follows a line end that the language counts.
    pub begins_statement: bool,
    /// It touches the token before it, in a language where that counts.
    pub is_glued: bool,
}

#[derive(Debug, Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    /// Comments and strings that span lines: the lines that begin inside each, and its opening mark.
    regions: Vec<(Range<usize>, String)>,
    /// For each line up to the last token's, the position of the first token on or after it.
    firsts: Vec<u32>,
}

impl Lexed {
    pub fn new(text: &str, syntax: &Syntax) -> Self {
        let mut lexer = Lexer {
            text,
            syntax,
            at: 0,
            line: 0,
            lexed: Self::default(),
            groups: Vec::new(),
            last_code: None,
            heredoc: None,
            line_ended: true,
        };
        while lexer.at < text.len() {
            lexer.step();
        }
        let mut lexed = lexer.lexed;
        for (position, token) in (0..).zip(&lexed.tokens) {
            lexed.firsts.resize(lexed.firsts.len().max(token.line + 1), position);
        }
        lexed.tokens.shrink_to_fit();
        lexed
    }

    /// The positions of the tokens on these lines.
    pub fn on(&self, lines: &Range<usize>) -> Range<usize> {
        let from = |line: usize| self.firsts.get(line).map_or(self.tokens.len(), |at| *at as usize);
        from(lines.start)..from(lines.end)
    }

    /// The opening mark of the comment or string that this line begins inside.
    pub fn region_at(&self, line: usize) -> Option<&str> {
        let next = self.regions.partition_point(|(lines, _)| lines.end <= line);
        self.regions
            .get(next)
            .filter(|(lines, _)| lines.contains(&line))
            .map(|(_, mark)| mark.as_str())
    }

    /// The innermost bracket that is open at the start of a line, as text that reopens it.
    pub fn bracket_at(&self, text: &str, line: usize) -> Option<String> {
        let earlier = self.tokens[..self.on(&(line..line)).start]
            .iter()
            .rev()
            .filter(|token| token.class == Class::Code);
        let mut earlier = earlier.map(|token| &text[token.bytes.clone()]);
        let mut depth = 0;
        let bracket = earlier.find(|token| {
            depth += bracket_step(token);
            depth > 0
        })?;
        Some(if earlier.next().is_some_and(is_operand) {
            format!("f{bracket}")
        } else {
            bracket.to_owned()
        })
    }
}

impl Token {
    /// 1 for an opening bracket, -1 for a closing one.
    pub fn bracket_step(&self, text: &str) -> i32 {
        if self.class == Class::Code { bracket_step(&text[self.bytes.clone()]) } else { 0 }
    }
}

fn bracket_step(token: &str) -> i32 {
    match token {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn is_operand(token: &str) -> bool {
    token.ends_with([')', ']', '>', '!', '"', '\''])
        && !token.ends_with("=>")
        && !token.ends_with("->")
        || token.starts_with(is_word) && !KEYWORDS.contains(&token)
}

/// An open bracket.
struct Group {
    /// Whether a single trailing comma would make a tuple of it.
    may_be_tuple: bool,
    commas: usize,
    holds_statements: bool,
}

struct Lexer<'a> {
    text: &'a str,
    syntax: &'a Syntax,
    at: usize,
    line: usize,
    lexed: Lexed,
    groups: Vec<Group>,
    /// The position of the last token that is no comment.
    last_code: Option<usize>,
    /// The opening mark and the closing word of a here-document that starts on the next line.
    heredoc: Option<(&'a str, &'a str)>,
    line_ended: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn previous(&self) -> &'a str {
        self.last_code.map_or("", |last| &self.text[self.lexed.tokens[last].bytes.clone()])
    }

    fn follows_space(&self) -> bool {
        self.text[..self.at].chars().next_back().is_none_or(char::is_whitespace)
    }

    fn step(&mut self) {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else { return };
        if first == '\n' {
            self.end_line();
        } else if first.is_whitespace() {
            self.at += first.len_utf8();
        } else if rest.starts_with("\\\n") && self.syntax.layout.counts_line_ends() {
            (self.at, self.line) = (self.at + 2, self.line + 1);
        } else if let Some((mark, length)) = self.raw_string() {
            self.region(Class::String, mark, length);
        } else if is_word(first) {
            self.code(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        } else if let Some((mark, length)) = self.comment() {
            self.region(Class::Comment, mark, length);
        } else if let Some((quote, length)) = self.string() {
            // A string that is a statement is documentation, which is reindented with its code.
            let is_doc = quote.mark.len() == 3
                && self.syntax.layout == Layout::Offside
                && self.begins_statement();
            let mark = if is_doc || quote.mark.len() < 3 {
                quote.mark.to_owned()
            } else {
                format!("={}", quote.mark)
            };
            self.region(if is_doc { Class::Comment } else { Class::String }, &mark, length);
        } else if let Some(length) = self.char_literal().or_else(|| self.regex_literal()) {
            self.region(Class::String, "", length);
        } else {
            self.heredoc = self.heredoc.or_else(|| self.heredoc_mark());
            let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
            self.code(operator.map_or(first.len_utf8(), |operator| operator.len()));
        }
    }

    fn end_line(&mut self) {
        if let Some((mark, word)) = self.heredoc.take() {
            let closes = |line: &&str| {
                line.trim_start()
                    .strip_prefix(word)
                    .is_some_and(|after| !after.starts_with(is_word))
            };
            let length: usize = self
                .rest()
                .split('\n')
                .take_while(|line| !closes(line))
                .map(|line| line.len() + 1)
                .sum();
            self.region(Class::String, mark, length - 1);
        } else {
            (self.at, self.line, self.line_ended) = (self.at + 1, self.line + 1, true);
        }
    }

    fn begins_statement(&self) -> bool {
        self.line_ended
            && match self.syntax.layout {
                Layout::Offside => self.groups.is_empty(),
                Layout::Free => {
                    self.syntax.has(Feature::BareReturns) && self.previous() == "return"
                }
                Layout::Lines => {
                    self.groups.last().is_none_or(|group| group.holds_statements)
                        && (is_operand(self.previous()) || self.previous() == "return")
                        && !CONTINUATIONS.iter().any(|start| {
                            let after = self.rest().strip_prefix(start);
                            after.is_some_and(|after| {
                                !(start.ends_with(is_word) && after.starts_with(is_word))
                            })
                        })
                }
                layout => layout.counts_line_ends(),
            }
    }

    /// Whether it matters that the next token touches the last one.
    fn spacing_counts(&self) -> bool {
        let two_back = || {
            self.last_code
                .and_then(|last| self.lexed.tokens.get(last.checked_sub(1)?))
                .map(|token| &self.text[token.bytes.clone()])
        };
        let (next, previous) = (self.rest(), self.previous());
        let is_loose = |feature: &Feature| match feature {
            Feature::LooseAround(marks) => {
                next.starts_with(|c| marks.contains(c)) || previous.ends_with(|c| marks.contains(c))
            }
            _ => false,
        };
        if self.syntax.has(Feature::Preprocessor) {
            // `#define F (x)` takes no argument.
            next.starts_with('(') && two_back() == Some("define")
        } else if self.syntax.has(Feature::Selectors) {
            !next.starts_with(['{', '}', ';', ',', '>', ')', '!', '/'])
                && !previous.ends_with(['{', '}', ';', ',', '>', '(', ':', '/'])
        } else {
            self.syntax.layout.counts_spaces() && !self.syntax.features.iter().any(is_loose)
        }
    }

    fn push(&mut self, class: Class, length: usize) {
        let is_code = class != Class::Comment;
        let token = Token {
            bytes: self.at..self.at + length,
            line: self.line,
            class,
            is_optional: false,
            begins_statement: is_code && self.begins_statement(),
            is_glued: is_code && self.spacing_counts() && !self.follows_space(),
        };
        if is_code {
            (self.last_code, self.line_ended) = (Some(self.lexed.tokens.len()), false);
        }
        self.lexed.tokens.push(token);
        self.at += length;
    }

    fn code(&mut self, length: usize) {
        let (token, previous) = (&self.rest()[..length], self.previous());
        let has_tuples = self.syntax.has(Feature::OneTuples);
        let mut closed = None;
        let ends_where_clause =
            token == "{" && self.syntax.has(Feature::WhereClauses) && self.line_ended;
        if (ends_where_clause || matches!(token, ")" | "]" | "}" | ">"))
            && previous == ","
            && !self.syntax.layout.counts_spaces()
        {
            let makes_tuple = token != ">"
                && self.groups.last().is_some_and(|group| group.may_be_tuple && group.commas == 1);
            closed = self.last_code.filter(|_| !makes_tuple);
        }
        let may_be_tuple = match token {
            "(" => has_tuples && !is_operand(previous),
            "[" => has_tuples && self.syntax.layout == Layout::Offside && is_operand(previous),
            _ => false,
        };
        self.push(Class::Code, length);
        match (bracket_step(token), self.groups.last_mut()) {
            (1, _) => {
                self.groups.push(Group { may_be_tuple, commas: 0, holds_statements: token == "{" })
            }
            (-1, _) => drop(self.groups.pop()),
            (_, Some(group)) if token == "," => group.commas += 1,
            _ => {}
        }
        if let Some(comma) = closed {
            // In `[a,,]` and `[,]` the comma makes a hole.
            let before = comma
                .checked_sub(1)
                .map_or("", |before| &self.text[self.lexed.tokens[before].bytes.clone()]);
            self.lexed.tokens[comma].is_optional = !matches!(before, "," | "[");
        }
    }

    /// Takes a comment, word by word, or a string, line by line.
    fn region(&mut self, class: Class, mark: &str, length: usize) {
        let (first_line, end) = (self.line, self.at + length);
        for (index, line) in self.text[self.at..end].split('\n').enumerate() {
            if index > 0 {
                (self.at, self.line) = (self.at + 1, self.line + 1);
            }
            let line_end = self.at + line.len();
            if class == Class::String {
                self.push(class, line.len());
            }
            while let Some(first) = self.text[self.at..line_end].chars().next() {
                let rest = &self.text[self.at..line_end];
                match first {
                    _ if first.is_whitespace() => self.at += first.len_utf8(),
                    _ if is_word(first) => {
                        self.push(class, rest.find(|c| !is_word(c)).unwrap_or(rest.len()))
                    }
                    _ => self.push(class, first.len_utf8()),
                }
            }
        }
        if self.line > first_line {
            self.lexed.regions.push((first_line + 1..self.line + 1, mark.to_owned()));
        }
    }

    /// The opening mark and the length of a comment that starts here. One that is never closed
    /// runs to the end, as it does in a fragment.
    fn comment(&self) -> Option<(&'a str, usize)> {
        let rest = self.rest();
        let stands_apart = |mark: &str| {
            self.follows_space()
                && rest[mark.len()..].starts_with(|c: char| c.is_whitespace() || c == '*')
        };
        // As in the text of `<code>src/*.js</code>`.
        let is_glob = rest.starts_with("/*.") && !self.follows_space();
        let opens = |mark: &str| {
            !is_glob
                && rest.starts_with(mark)
                && (!self.syntax.has(Feature::Guesswork) || stands_apart(mark))
        };
        if let Some((open, close)) = self.syntax.block_comments.iter().find(|(open, _)| opens(open))
        {
            let nests = self.syntax.has(Feature::NestedComments);
            let (mut depth, mut length) = (1, open.len());
            while depth > 0 {
                let Some(closing) = rest[length..].find(close) else {
                    return Some((open, rest.len()));
                };
                depth +=
                    if nests { rest[length..length + closing].matches(open).count() } else { 0 };
                (depth, length) = (depth - 1, length + closing + close.len());
            }
            return Some((open, length));
        }
        if self.syntax.has(Feature::Preprocessor)
            && rest.starts_with('#')
            && is_false_condition(self.rest_of_line())
        {
            return Some(("#if 0", disabled_length(rest)));
        }
        let may_begin = !self.syntax.layout.counts_spaces() || self.follows_space();
        self.syntax
            .line_comments
            .iter()
            .any(|mark| may_begin && rest.starts_with(mark))
            .then(|| ("", self.rest_of_line().len()))
    }

    /// None for a quote mark that opens no string, such as an apostrophe.
    fn string(&self) -> Option<(Quote, usize)> {
        let rest = self.rest().as_bytes();
        let quote =
            *self.syntax.quotes.iter().find(|quote| rest.starts_with(quote.mark.as_bytes()))?;
        let (mut length, mut placeholders) = (quote.mark.len(), 0);
        let has_placeholders = quote.mark == "`" && quote.has_escapes;
        while let Some(&byte) = rest.get(length) {
            match byte {
                b'\\' if quote.has_escapes => length += 1,
                b'\n' if !quote.spans_lines => return None,
                b'{' if has_placeholders && (placeholders > 0 || rest[length - 1] == b'$') => {
                    placeholders += 1
                }
                b'}' if placeholders > 0 => placeholders -= 1,
                _ if placeholders == 0 && rest[length..].starts_with(quote.mark.as_bytes()) => {
                    return Some((quote, length + quote.mark.len()));
                }
                _ => {}
            }
            length += 1;
        }
        quote.spans_lines.then_some((quote, rest.len()))
    }

    fn raw_string(&self) -> Option<(&'a str, usize)> {
        let rest = self.rest();
        let delimiters = |feature: &Feature| match feature {
            Feature::HashedStrings => {
                let hashes = rest.strip_prefix("br").or_else(|| rest.strip_prefix('r'))?;
                let quote = hashes.trim_start_matches('#');
                Some((
                    rest.len() - quote.strip_prefix('"')?.len(),
                    format!("\"{}", &hashes[..hashes.len() - quote.len()]),
                ))
            }
            Feature::TaggedStrings => {
                let tag = rest.strip_prefix("R\"")?;
                let tag = &tag[..tag.bytes().take(17).position(|byte| byte == b'(')?];
                Some((tag.len() + 3, format!("){tag}\"")))
            }
            Feature::VerbatimStrings => rest.starts_with("@\"").then(|| (2, "\"".into())),
            Feature::BracketStrings => rest.starts_with("[[").then(|| (2, "]]".into())),
            Feature::WordLists => match rest.as_bytes() {
                [b'%', b'w' | b'W' | b'i' | b'I' | b'q' | b'Q', open, ..] => {
                    Some((3, [")", "]", "}"][memchr::memchr(*open, b"([{")?].into()))
                }
                _ => None,
            },
            _ => None,
        };
        let (opening, close): (usize, String) = self.syntax.features.iter().find_map(delimiters)?;
        Some((
            &rest[..opening],
            rest[opening..].find(&close).map_or(rest.len(), |end| opening + end + close.len()),
        ))
    }

    fn char_literal(&self) -> Option<usize> {
        let inside =
            self.rest().strip_prefix('\'').filter(|_| self.syntax.has(Feature::CharLiterals))?;
        let length = match inside.chars().next()? {
            '\\' => 2 + inside.bytes().skip(2).take(10).position(|byte| byte == b'\'')?,
            only => only.len_utf8(),
        };
        inside[length..].starts_with('\'').then_some(length + 2)
    }

    fn regex_literal(&self) -> Option<usize> {
        let previous = self.previous();
        let is_division_or_tag =
            || (is_operand(previous) && previous != "!") || matches!(previous, "<" | "}");
        if !self.syntax.has(Feature::RegexLiterals)
            || !self.rest().starts_with('/')
            || is_division_or_tag()
        {
            return None;
        }
        let (mut in_class, mut is_escaped) = (false, false);
        let closing =
            self.rest().bytes().skip(1).take_while(|&byte| byte != b'\n').position(|byte| {
                let is_plain = !std::mem::take(&mut is_escaped);
                match byte {
                    b'\\' if is_plain => is_escaped = true,
                    b'[' | b']' if is_plain => in_class = byte == b'[',
                    _ => {}
                }
                byte == b'/' && is_plain && !in_class
            });
        closing.map(|closing| closing + 2)
    }

    fn heredoc_mark(&self) -> Option<(&'a str, &'a str)> {
        let rest = self.rest();
        let after = rest.strip_prefix("<<").filter(|_| self.syntax.has(Feature::Heredocs))?;
        let named = after.trim_start_matches(['<', '-', '~', '\'', '"', '\\']);
        let named = if self.syntax.layout == Layout::Commands {
            named.trim_start_matches([' ', '\'', '"'])
        } else {
            named
        };
        let word = &named[..named.find(|c| !is_word(c)).unwrap_or(named.len())];
        let is_marker = word.starts_with(|c: char| c.is_ascii_uppercase())
            && !word.contains(char::is_lowercase);
        is_marker.then(|| (&rest[..rest.len() - named.len() + word.len()], word))
    }
}

fn is_false_condition(line: &str) -> bool {
    let mut words = line.trim_start_matches('#').split_whitespace();
    words.next() == Some("if") && matches!(words.next(), Some("0" | "false"))
}

/// From `#if 0` up to its own `#else` or `#endif`.
fn disabled_length(text: &str) -> usize {
    let mut depth = 0;
    let is_disabled = |line: &&str| {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default().trim_start();
        depth += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        depth > 1 || (depth == 1 && !directive.starts_with("el"))
    };
    text.split('\n')
        .take_while(is_disabled)
        .map(|line| line.len() + 1)
        .sum::<usize>()
        .saturating_sub(1)
        .max(1)
}
