//! Cited code and diffs, as coloured lines.

use std::ops::Range;

use askama::Template;
use engmem::internal::{Shade, highlight};
use engmem::{Citation, Splice};

/// A listing shows no more. The memory's own page shows all.
const MAX_LISTED_LINES: usize = 200;

#[derive(Template)]
#[template(path = "code.html")]
pub struct Code {
    lines: Vec<Line>,
    left_out: usize,
}

struct Line {
    number: Option<usize>,
    /// `+`, `-`, a space, or `@` for a gap.
    sign: char,
    pieces: Vec<Piece>,
}

struct Piece {
    class: &'static str,
    is_edit: bool,
    text: String,
}

/// A line before it is coloured.
type Row<'a> = (Option<usize>, char, &'a str);

impl Code {
    /// The diff since the pin, or else the cited lines. None for a whole file or folder.
    pub fn of(citation: &Citation, is_listed: bool) -> Option<Self> {
        let limit = if is_listed { MAX_LISTED_LINES } else { usize::MAX };
        if let Some(diff) = &citation.diff {
            return Some(Self::new(&citation.path, &diff_rows(diff), limit));
        }
        let snippet = citation.snippet.as_deref()?;
        // A quote, or code that has been reformatted, does not stand line for line.
        let span = citation.line.zip(citation.end_line).filter(|(first, last)| {
            citation.valid && (last - first) as usize + 1 == snippet.split('\n').count()
        });
        let rows = snippet
            .split('\n')
            .enumerate()
            .map(|(index, text)| (span.map(|(first, _)| first as usize + index), ' ', text));
        Some(Self::new(&citation.path, &rows.collect::<Vec<_>>(), limit))
    }

    /// One line, which stands at `path:line`.
    pub fn of_line(place: &str, text: &str) -> Self {
        let (path, line) = place.rsplit_once(':').unwrap_or((place, ""));
        Self::new(path, &[(line.parse().ok(), ' ', text)], 1)
    }

    pub fn of_diff(path: &str, diff: &str) -> Self {
        Self::new(path, &diff_rows(diff), usize::MAX)
    }

    fn new(path: &str, all: &[Row], limit: usize) -> Self {
        let rows = without_margin(&all[..all.len().min(limit)]);
        // Each side is lexed as one text, since a string or a comment may span lines.
        let [mut old, mut new] = ['+', '-'].map(|other| {
            shades_by_line(path, rows.iter().filter(|row| row.1 != other).map(|row| row.2))
                .into_iter()
        });
        let edits = edits(&rows);
        let line = |(&(number, sign, text), edit): (&Row, Range<usize>)| {
            let shades = match sign {
                '-' => old.next(),
                '+' => new.next(),
                _ => old.next().and(new.next()),
            };
            Line { number, sign, pieces: pieces(text, &shades.unwrap_or_default(), &edit) }
        };
        Self { lines: rows.iter().zip(edits).map(line).collect(), left_out: all.len() - rows.len() }
    }
}

impl Line {
    fn class(&self) -> &'static str {
        match self.sign {
            '+' => "added",
            '-' => "removed",
            '@' => "gap",
            _ => "",
        }
    }
}

fn diff_rows(diff: &str) -> Vec<Row<'_>> {
    let (mut rows, mut number) = (Vec::new(), 0);
    for line in diff.lines().skip(2) {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        match sign {
            "@" => {
                number =
                    text.split(['+', ',']).nth(2).and_then(|start| start.parse().ok()).unwrap_or(0);
                rows.extend((!rows.is_empty()).then_some((None, '@', "")));
            }
            "\\" => {}
            "-" => rows.push((None, '-', text)),
            _ => {
                rows.push((Some(number), if sign == "+" { '+' } else { ' ' }, text));
                number += 1;
            }
        }
    }
    rows
}

fn without_margin<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    let written = rows.iter().filter(|row| !row.2.trim().is_empty());
    let margin = written
        .map(|row| row.2.len() - row.2.trim_start_matches([' ', '\t']).len())
        .min()
        .unwrap_or(0);
    rows.iter()
        .map(|&(number, sign, text)| (number, sign, text.get(margin..).unwrap_or_default()))
        .collect()
}

type Shades = Vec<(Range<usize>, Shade)>;

fn shades_by_line<'a>(path: &str, lines: impl Iterator<Item = &'a str>) -> Vec<Shades> {
    let lines: Vec<_> = lines.collect();
    let (mut shades, mut start) = (highlight(path, &lines.join("\n")).into_iter().peekable(), 0);
    let own = |line: &&str| {
        let end = start + line.len();
        let own = std::iter::from_fn(|| shades.next_if(|(bytes, _)| bytes.start <= end));
        let own = own
            .map(|(bytes, shade)| (bytes.start - start..bytes.end.min(end) - start, shade))
            .collect();
        start = end + 1;
        own
    };
    lines.iter().map(own).collect()
}

/// For each row, the part that differs from its counterpart, where lines were replaced one for one.
fn edits(rows: &[Row]) -> Vec<Range<usize>> {
    let mut edits = Vec::new();
    for run in rows.chunk_by(|a, b| matches!((a.1, b.1), ('-', '-' | '+') | ('+', '+'))) {
        let (old, new) = run.split_at(run.partition_point(|row| row.1 == '-'));
        if old.len() == new.len() {
            edits.extend(
                old.iter()
                    .zip(new)
                    .chain(new.iter().zip(old))
                    .map(|(own, other)| difference(own.2, other.2)),
            );
        } else {
            edits.extend(run.iter().map(|_| 0..0));
        }
    }
    edits
}

/// The words of `text` between what it shares with `other` at each end.
fn difference(text: &str, other: &str) -> Range<usize> {
    let Range { start, end } = Splice::between(text, other).bytes;
    let after = text[end..].trim_start_matches(char::is_alphanumeric);
    text[..start].trim_end_matches(char::is_alphanumeric).len()..text.len() - after.len()
}

fn pieces(text: &str, shades: &Shades, edit: &Range<usize>) -> Vec<Piece> {
    let mut cuts: Vec<_> = shades
        .iter()
        .flat_map(|(bytes, _)| [bytes.start, bytes.end])
        .chain([0, edit.start, edit.end, text.len()])
        .collect();
    cuts.sort_unstable();
    cuts.dedup();
    let piece = |cut: &[usize]| {
        let shade = shades
            .get(shades.partition_point(|(bytes, _)| bytes.end <= cut[0]))
            .filter(|(bytes, _)| bytes.start <= cut[0]);
        let class = match shade.map(|(_, shade)| shade) {
            Some(Shade::Keyword) => "keyword",
            Some(Shade::Function) => "function",
            Some(Shade::Type) => "type",
            Some(Shade::Number) => "number",
            Some(Shade::String) => "string",
            Some(Shade::Comment) => "comment",
            _ => "",
        };
        Piece { class, is_edit: edit.contains(&cut[0]), text: text[cut[0]..cut[1]].to_owned() }
    };
    cuts.windows(2).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_keeps_its_text_and_marks_the_word_that_changed() {
        let diff =
            "--- a/a.py\n+++ b/a.py\n@@ -4,2 +7,2 @@\n   s = 'é'\n-  wait(300)\n+  wait(30)\n";
        let shown = |line: &Line| {
            let piece = |piece: &Piece| {
                if piece.is_edit {
                    format!("[{}:{}]", piece.class, piece.text)
                } else {
                    piece.text.clone()
                }
            };
            format!(
                "{:?}{}{}",
                line.number,
                line.sign,
                line.pieces.iter().map(piece).collect::<String>()
            )
        };
        assert_eq!(
            Code::of_diff("a.py", diff).lines.iter().map(shown).collect::<Vec<_>>(),
            ["Some(7) s = 'é'", "None-wait([number:300])", "Some(8)+wait([number:30])"]
        );
    }
}
