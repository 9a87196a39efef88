//! How a file differs from an earlier version, in stretches that are short enough to read.

use std::ops::Range;
use std::sync::Arc;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::language::SourceFile;

/// Changes with no more lines than this between them are one stretch.
const GAP: usize = 2;

/// A longer change is cut into pieces, or it would have some words of any sentence.
const MAX_LINES: usize = 16;

/// Some lines of the earlier version, and those that stand in their place. Both count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

/// Two versions of a file. One that is not there is empty, and has the other's path.
#[derive(Debug)]
pub struct Difference {
    pub old: Arc<SourceFile>,
    pub new: Arc<SourceFile>,
    /// Those whose code differs, and not just its comments or its layout.
    pub stretches: Vec<Stretch>,
}

impl Difference {
    pub fn new(old: Arc<SourceFile>, new: Arc<SourceFile>) -> Self {
        let mut input = InternedInput::default();
        input.update_before(old.text.lines());
        input.update_after(new.text.lines());
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_lines(&input);
        let mut joined = Vec::<Stretch>::new();
        for hunk in diff.hunks() {
            let [before, after] =
                [hunk.before, hunk.after].map(|lines| lines.start as usize..lines.end as usize);
            match joined.last_mut().filter(|last| before.start <= last.before.end + GAP) {
                Some(last) => (last.before.end, last.after.end) = (before.end, after.end),
                None => joined.push(Stretch { before, after }),
            }
        }
        joined.retain(|it| code_in(&old, &it.before) != code_in(&new, &it.after));
        let stretches = joined.iter().flat_map(pieces).collect();
        Self { old, new, stretches }
    }

    pub fn is_added(&self) -> bool {
        self.old.text.is_empty()
    }

    /// Whether the file was added, deleted or moved.
    pub fn changes_paths(&self) -> bool {
        self.is_added() || self.new.text.is_empty() || self.old.path != self.new.path
    }
}

/// The code of some lines, without any white space that its language ignores.
fn code_in(file: &SourceFile, lines: &Range<usize>) -> String {
    let mut code = String::new();
    for line in lines.clone().filter(|line| !file.code_on(*line).is_empty()) {
        if file.syntax().layout.counts_line_ends() {
            code += &super::indentation(file.line(line)).to_string();
        }
        code.extend(file.code_on(line).split_whitespace());
    }
    code
}

fn pieces(Stretch { before, after }: &Stretch) -> impl Iterator<Item = Stretch> {
    let count = before.len().max(after.len()).div_ceil(MAX_LINES);
    let piece = move |lines: &Range<usize>, at: usize| {
        lines.start + lines.len() * at / count..lines.start + lines.len() * (at + 1) / count
    };
    (0..count).map(move |at| Stretch { before: piece(before, at), after: piece(after, at) })
}
