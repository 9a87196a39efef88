//! Unified diffs, for people to read.

use std::fmt::{self, Write};

use imara_diff::{
    Algorithm, Diff, InternedInput, Interner, Token, UnifiedDiffConfig, UnifiedDiffPrinter,
};

/// Some lines of a file.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub path: &'a str,
    /// How many of the file's lines come before these.
    pub skipped: usize,
    pub lines: &'a [&'a str],
}

/// None if the two are the same.
pub fn unified(old: Side, new: Side) -> Option<String> {
    let mut input = InternedInput::default();
    input.update_before(old.lines.iter().copied());
    input.update_after(new.lines.iter().copied());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let printer = Printer { lines: &input.interner, skipped: [old.skipped, new.skipped] };
    let hunks = diff.unified_diff(&printer, UnifiedDiffConfig::default(), &input).to_string();
    (!hunks.is_empty()).then(|| format!("--- a/{}\n+++ b/{}\n{hunks}", old.path, new.path))
}

/// The library's own numbers lines from the start of what it was given, and an empty range wrongly.
struct Printer<'a> {
    lines: &'a Interner<&'a str>,
    skipped: [usize; 2],
}

impl UnifiedDiffPrinter for Printer<'_> {
    fn display_header(
        &self,
        mut f: impl Write,
        from: u32,
        to: u32,
        old: u32,
        new: u32,
    ) -> fmt::Result {
        let first = |side: usize, before: u32, count: u32| {
            self.skipped[side] + (before + count.min(1)) as usize
        };
        writeln!(f, "@@ -{},{old} +{},{new} @@", first(0, from, old), first(1, to, new))
    }

    fn display_context_token(&self, mut f: impl Write, token: Token) -> fmt::Result {
        writeln!(f, " {}", self.lines[token])
    }

    fn display_hunk(&self, mut f: impl Write, old: &[Token], new: &[Token]) -> fmt::Result {
        old.iter().try_for_each(|&token| writeln!(f, "-{}", self.lines[token]))?;
        new.iter().try_for_each(|&token| writeln!(f, "+{}", self.lines[token]))
    }
}

/// From one whole text of a file to another, with secrets masked.
pub fn of_file(path: &str, old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| super::secrets::mask_file(path, text));
    // `git apply` needs each carriage return, and to be told of a last line that has no end.
    let [old, new] = [old, new].map(|text| {
        let is_open = !text.is_empty() && !text.ends_with('\n');
        let mut lines: Vec<_> = text.split_terminator('\n').map(String::from).collect();
        if let Some(last) = lines.last_mut().filter(|_| is_open) {
            last.push_str("\n\\ No newline at end of file");
        }
        lines
    });
    let [old, new] = [&old, &new].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    let side = |lines| Side { path, skipped: 0, lines };
    unified(side(&old), side(&new)).unwrap_or_default()
}

/// How many lines were touched. One that was replaced counts once.
pub fn changed_lines(old: &[u32], new: &[u32]) -> usize {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let diff = Diff::compute(Algorithm::Histogram, &input);
    diff.hunks().map(|hunk| hunk.before.len().max(hunk.after.len())).sum()
}
