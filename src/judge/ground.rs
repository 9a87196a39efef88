//! Recording one line as a ground, with what will be needed to know it again.

use std::sync::Arc;

use super::assertion::Assertion;
use super::surroundings::setting_of;
use crate::code::{Class, Snapshot, SourceFile};
use crate::domain::outlook::GroundLine;
use crate::domain::secrets;

/// A file as the author saw it.
pub struct Source {
    pub file: Arc<SourceFile>,
    pub commit: Option<String>,
    pub citation: Option<String>,
    /// For a fragment, what turns its line numbers into those of the file.
    pub shift: Option<isize>,
}

impl Source {
    /// None for a file that git does not track, or that it filters.
    pub fn new(snapshot: Snapshot, file: Arc<SourceFile>) -> Option<Self> {
        let commit = snapshot.commit().map(String::from);
        snapshot.shares(&file.path).then_some(Self { file, commit, citation: None, shift: None })
    }
}

/// A line as a ground, which states nothing yet.
pub fn line_ground(source: &Source, line: usize, assertion: Option<&Assertion>) -> GroundLine {
    let Source { file, commit, citation, shift } = source;
    let lines = line..line + 1;
    let is_whole = shift.is_none();
    let bracket = file.lexed().bracket_at(&file.text, line);
    let opening: Vec<_> =
        bracket.as_deref().into_iter().chain(file.lexed().region_at(line)).collect();
    GroundLine {
        path: file.path.clone(),
        line: (line.saturating_add_signed(shift.unwrap_or(0)) + 1) as u32,
        text: ground_text(file, line),
        citation: citation.clone(),
        commit: commit.clone(),
        file_digest: is_whole.then(|| file.digest().to_owned()),
        symbol: file.symbol_around(&lines).filter(|_| is_whole).map(|it| it.name.clone()),
        opening: opening.join(" ").replace('\n', ""),
        twins: file.essence().find(file.essence().on(&lines)).count().saturating_sub(1) as u32,
        setting: is_whole.then(|| setting_of(file, line, assertion)),
        ..GroundLine::default()
    }
}

/// A line as a ground keeps it: masked, and without the comment at its end.
fn ground_text(file: &SourceFile, line: usize) -> String {
    let masked = file.masked();
    let tokens = masked.tokens(&(line..line + 1));
    let last_code = tokens.iter().rfind(|token| token.class != Class::Comment);
    let comment = last_code.and_then(|last| masked.text[last.bytes.end..].split('\n').next());
    let whole = masked.line(line);
    secrets::mask_unchosen(&whole[..whole.len() - comment.map_or(0, str::len)])
}

/// Whether some line of `file` is this ground's, to the letter.
pub fn has_ground(file: &SourceFile, ground: &GroundLine) -> bool {
    let text = ground.text.trim();
    let before_masks = secrets::before_masks(text);
    let mut lines = (0..file.line_count()).filter(|&line| file.line(line).contains(before_masks));
    lines.any(|line| ground_text(file, line).trim() == text)
}
