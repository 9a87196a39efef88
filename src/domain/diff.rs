//! Unified diffs, for people to read.

use std::fmt::Write;

use imara_diff::{Algorithm, Diff, InternedInput};

const CONTEXT: usize = 3;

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
    // Each row is a sign, a line, and how many old and new lines come before it.
    let (mut rows, mut from, mut to) = (Vec::new(), 0, 0);
    while from < old.lines.len() || to < new.lines.len() {
        let (sign, line) = match () {
            () if from < old.lines.len() && diff.is_removed(from as u32) => ('-', old.lines[from]),
            () if to < new.lines.len() && diff.is_added(to as u32) => ('+', new.lines[to]),
            () => (' ', *new.lines.get(to)?),
        };
        rows.push((sign, line, from, to));
        (from, to) = (from + usize::from(sign != '+'), to + usize::from(sign != '-'));
    }
    let is_shown = |index: usize| {
        rows[index.saturating_sub(CONTEXT)..]
            .iter()
            .take(index.min(CONTEXT) + 1 + CONTEXT)
            .any(|row| row.0 != ' ')
    };
    let shown: Vec<usize> = (0..rows.len()).filter(|&index| is_shown(index)).collect();
    let mut text = format!("--- a/{}\n+++ b/{}\n", old.path, new.path);
    for hunk in shown.chunk_by(|a, b| a + 1 == *b) {
        let hunk = &rows[hunk[0]..hunk[0] + hunk.len()];
        let range = |before: usize, other: char| {
            let count = hunk.iter().filter(|row| row.0 != other).count();
            format!("{},{count}", before + count.min(1))
        };
        let (from, to) = (range(old.skipped + hunk[0].2, '+'), range(new.skipped + hunk[0].3, '-'));
        let _ = writeln!(text, "@@ -{from} +{to} @@");
        text.extend(hunk.iter().map(|(sign, line, ..)| format!("{sign}{line}\n")));
    }
    (!shown.is_empty()).then_some(text)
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
