//! Whether code is the same code. Only this can make a citation valid; likeness never can.

use std::ops::Range;

use crate::code::language::{Layout, Line, SourceFile, Token, indentation, squeezed_hash};
use crate::domain::citation::{MAX_CONTEXT_CHARS, Pin};
use crate::domain::secrets;

/// A header with this likeness to the old one is an edit of it, even at another depth.
const EDITED_HEADER: f32 = 0.5;

/// Further away than this many lines, a line like the old header is some other block's.
const HEADER_REACH: usize = 60;

/// A line that reopens what the pin's text began inside, then the text, then what followed it.
pub fn fragment(pin: &Pin) -> SourceFile {
    let opening = [&pin.open_bracket, &pin.open_quote]
        .map(|mark| mark.as_deref().unwrap_or_default().replace('\n', ""));
    let text = [&[opening.join(" ")][..], &pin.text, &pin.after].concat().join("\n") + "\n";
    SourceFile::new(&pin.path, text)
}

/// A pin's text, read as it was read in its file.
pub struct Pinned<'a> {
    pub pin: &'a Pin,
    pub fragment: SourceFile,
    /// The text's lines in the fragment.
    pub lines: Range<usize>,
    is_masked: bool,
}

impl<'a> Pinned<'a> {
    pub fn new(pin: &'a Pin) -> Self {
        let is_masked = pin.text.iter().any(|line| secrets::is_masked(line));
        Self { pin, fragment: fragment(pin), lines: 1..1 + pin.text.len(), is_masked }
    }

    /// The file as this pin must be compared with it.
    pub fn view<'f>(&self, file: &'f SourceFile) -> &'f SourceFile {
        if self.is_masked { file.masked() } else { file }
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
        let old = self.pin.block.as_deref()?;
        let file = if secrets::is_masked(old) { file.masked() } else { file };
        Some(file.block_header(lines).is_some_and(|new| squeezed_hash(new) == squeezed_hash(old)))
    }

    /// Whether the same code is now under another header: in another branch, loop or section. A
    /// header that was edited where it stood is the same one.
    pub fn has_changed_block(&self, file: &SourceFile, lines: &Range<usize>) -> bool {
        let file = if self.pin.block.as_deref().is_some_and(secrets::is_masked) {
            file.masked()
        } else {
            file
        };
        let present =
            file.block_header(lines).filter(|header| header.chars().count() <= MAX_CONTEXT_CHARS);
        let (Some(old), Some(new)) = (self.pin.block.as_deref(), present) else {
            return self.pin.block.is_some() != present.is_some();
        };
        if squeezed_hash(old) == squeezed_hash(new) {
            return false;
        }
        let depth = |file: &SourceFile, lines| {
            file.tokens(lines).first().map(|token| indentation(file.line(token.line)))
        };
        let is_alike = || match &Line::all([old, new])[..] {
            [old, new] => old.likeness(new) >= EDITED_HEADER,
            _ => false,
        };
        let stood_nearby =
            self.pin.before.iter().chain(&self.pin.after).any(|line| line.trim() == new);
        let nearby = lines.start.saturating_sub(HEADER_REACH)..lines.end + HEADER_REACH;
        let old_remains = file.lines(nearby).any(|line| line.trim() == old);
        stood_nearby
            || old_remains
            || !(depth(&self.fragment, &self.lines) == depth(file, lines) || is_alike())
    }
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
