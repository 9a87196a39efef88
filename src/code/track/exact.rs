//! Whether code is the same code. Only this can make a citation valid; likeness never can.

use std::borrow::Cow;
use std::ops::Range;

use crate::code::language::{Layout, Line, SourceFile, Token, indentation};
use crate::domain::citation::Pin;
use crate::domain::secrets::{self, released};
use crate::domain::sketch::{Header, MAX_CONTEXT_CHARS, Surroundings, sketch};

/// A header with this likeness to the old one is an edit of it, even at another depth.
const EDITED_HEADER: f32 = 0.5;

/// Further away than this many lines, a line like the old header is some other block's.
const HEADER_REACH: usize = 60;

/// A line that reopens what the pin's text began inside, then the text, then sketches of what
/// followed it. Their punctuation says whether a last comma means anything.
pub fn fragment(pin: &Pin) -> SourceFile {
    fragment_in(pin, &pin.surroundings())
}

fn fragment_in(pin: &Pin, surroundings: &Surroundings) -> SourceFile {
    let opening = [&pin.open_bracket, &pin.open_quote]
        .map(|mark| mark.as_deref().unwrap_or_default().replace('\n', ""));
    let lines = [&[opening.join(" ")][..], &pin.text, &surroundings.below].concat();
    SourceFile::new(&pin.path, lines.join("\n") + "\n")
}

/// The file in each form that the pin's text may have been taken from. A masked text was masked by
/// today's rules, by those of version 1, or by one and then the other.
pub fn views<'f>(pin: &Pin, file: &'f SourceFile) -> impl Iterator<Item = &'f SourceFile> {
    let forms: &[fn(&SourceFile) -> &SourceFile] = if has_masks(pin) {
        &[SourceFile::masked, SourceFile::masked_as_released, SourceFile::masked_twice]
    } else {
        &[|file| file]
    };
    forms.iter().map(move |form| form(file))
}

/// Whether `file` has the pin's lines in a row, to the letter.
pub fn has_text(file: &SourceFile, pin: &Pin) -> bool {
    let pinned = Pinned::new(pin);
    views(pin, file).any(|view| !pinned.spellings(view).is_empty())
}

fn has_masks(pin: &Pin) -> bool {
    pin.text.iter().any(|line| secrets::is_masked(line))
}

/// A line as today's rules would keep it for a header, and then as those of version 1 did.
fn as_header(file: &SourceFile, line: &str) -> impl Iterator<Item = Header> {
    let released = move || Header::new(&file.path, &released::mask_file(&file.path, line));
    std::iter::once(Header::new(&file.path, line)).chain(std::iter::once_with(released))
}

/// A pin's text, read as it was read in its file.
pub struct Pinned<'a> {
    pub pin: &'a Pin,
    pub surroundings: Cow<'a, Surroundings>,
    pub fragment: SourceFile,
    /// The text's lines in the fragment.
    pub lines: Range<usize>,
}

impl<'a> Pinned<'a> {
    pub fn new(pin: &'a Pin) -> Self {
        let surroundings = pin.surroundings();
        let fragment = fragment_in(pin, &surroundings);
        Self { pin, surroundings, fragment, lines: 1..1 + pin.text.len() }
    }

    /// The file as this pin must be compared with it.
    pub fn view<'f>(&self, file: &'f SourceFile) -> &'f SourceFile {
        if !has_masks(self.pin) {
            return file;
        }
        views(self.pin, file)
            .find(|view| !self.occurrences(view).is_empty())
            .unwrap_or(file.masked())
    }

    /// Whether these lines are the pinned ones to the letter.
    pub fn is_spelled_at(&self, file: &SourceFile, lines: &Range<usize>) -> bool {
        file.lines(lines.clone()).eq(self.pin.text.iter().map(String::as_str))
    }

    /// Every run that is the pinned lines to the letter, though it may now be a comment or a string.
    pub fn spellings(&self, file: &SourceFile) -> Vec<Range<usize>> {
        let runs = (0..file.line_count()).map(|first| first..first + self.pin.text.len());
        runs.filter(|lines| self.is_spelled_at(file, lines)).collect()
    }

    /// Every run of whole lines that is the same code, however it is laid out.
    pub fn occurrences(&self, file: &SourceFile) -> Vec<Range<usize>> {
        let (mut found, lexed) = (self.spellings(file), file.lexed());
        found.retain(|lines| lexed.region_at(lines.start) == self.pin.open_quote.as_deref());
        let wanted = self.fragment.tokens(&self.lines);
        if let (Some(first), Some(last)) = (wanted.first(), wanted.last())
            && file.syntax().layout != Layout::Exact
        {
            let (blank_above, blank_below) =
                (first.line - self.lines.start, self.lines.end - 1 - last.line);
            let is_blank =
                |line: &usize| *line < file.line_count() && file.line(*line).trim().is_empty();
            for (start, token) in lexed.tokens.iter().enumerate() {
                let begins_line = start == 0 || lexed.tokens[start - 1].line < token.line;
                if let Some(end) = begins_line
                    .then(|| self.last_line_of_match(wanted, file, &lexed.tokens[start..]))
                    .flatten()
                {
                    let above =
                        (0..token.line).rev().take(blank_above).take_while(is_blank).count();
                    let below = (end + 1..).take(blank_below).take_while(is_blank).count();
                    found.push(token.line - above..end + 1 + below);
                }
            }
        }
        found.sort_by_key(|lines| (lines.start, lines.end));
        found.dedup();
        found
    }

    fn last_line_of_match(
        &self,
        wanted: &[Token],
        file: &SourceFile,
        present: &[Token],
    ) -> Option<usize> {
        let (mut matched, mut taken) = (0, 0);
        while let Some(old) = wanted.get(matched) {
            let is_same = |new: &Token| {
                (old.class, old.is_glued) == (new.class, new.is_glued)
                    && (matched == 0 || old.begins_statement == new.begins_statement)
                    && self.fragment.spelling(old) == file.spelling(new)
            };
            match present.get(taken) {
                Some(new) if is_same(new) => (matched, taken) = (matched + 1, taken + 1),
                _ if old.is_optional && matched > 0 => matched += 1,
                Some(new) if new.is_optional && taken > 0 => taken += 1,
                _ => return None,
            }
        }
        let last = present[..taken].last()?.line;
        // With more on the line, `buffer = 300` would be found in `buffer = 300 * 10`.
        let ends_line = present[taken..]
            .iter()
            .take_while(|token| token.line == last)
            .all(|token| token.is_optional);
        let counts_indentation = file.syntax().layout.counts_indentation();
        let goes_on = |line: &str| line.trim_end().ends_with('\\');
        let ends_alike = wanted
            .last()
            .is_some_and(|old| goes_on(self.fragment.line(old.line)) == goes_on(file.line(last)));
        (ends_line
            && ends_alike
            && (!counts_indentation
                || depths(&self.fragment, wanted) == depths(file, &present[..taken])))
        .then_some(last)
    }

    /// Whether the lines are under the header that the pinned ones were under. None if there was none.
    pub fn is_in_its_block(&self, file: &SourceFile, lines: &Range<usize>) -> Option<bool> {
        let old = self.surroundings.header.as_ref()?;
        Some(
            file.block_header(lines).is_some_and(|new| Header::new(&file.path, new).key == old.key),
        )
    }

    /// Whether the same code is now under another header: in another branch, loop or section. A
    /// header that was edited where it stood is the same one.
    pub fn has_changed_block(&self, file: &SourceFile, lines: &Range<usize>) -> bool {
        let (old, present) = (self.surroundings.header.as_ref(), header_of(file, lines));
        let (Some(old), Some(new)) = (old, present) else {
            return old.is_some() != present.is_some();
        };
        if as_header(file, new).any(|new| new.key == old.key) {
            return false;
        }
        let depth = |file: &SourceFile, lines| {
            file.tokens(lines).first().map(|token| indentation(file.line(token.line)))
        };
        let new = sketch(&file.path, new);
        let is_alike =
            || Line::of_sketch(&old.sketch).likeness(&Line::of_sketch(&new)) >= EDITED_HEADER;
        // The old header is among the neighbours, and a small edit may leave its sketch as it was.
        let stood_nearby =
            new != old.sketch && self.surroundings.neighbours().any(|line| line.trim() == new);
        let nearby = lines.start.saturating_sub(HEADER_REACH)..lines.end + HEADER_REACH;
        let old_remains =
            file.lines(nearby).any(|line| as_header(file, line.trim()).any(|it| it == *old));
        stood_nearby
            || old_remains
            || !(depth(&self.fragment, &self.lines) == depth(file, lines) || is_alike())
    }
}

/// The header of the block that these lines begin in, unless it is too long to keep.
pub fn header_of<'f>(file: &'f SourceFile, lines: &Range<usize>) -> Option<&'f str> {
    file.block_header(lines).filter(|header| header.chars().count() <= MAX_CONTEXT_CHARS)
}

/// How deep each statement is, among the depths that these statements have.
fn depths(file: &SourceFile, tokens: &[Token]) -> Vec<usize> {
    let statements =
        tokens.iter().enumerate().filter(|(index, token)| *index == 0 || token.begins_statement);
    let widths: Vec<usize> =
        statements.map(|(_, token)| indentation(file.line(token.line))).collect();
    let mut levels = widths.clone();
    levels.sort_unstable();
    levels.dedup();
    widths.iter().map(|width| levels.partition_point(|level| level < width)).collect()
}
