//! The definition that a sentence is about has been marked as deprecated.

use super::Comparison;
use crate::code::SourceFile;
use crate::code::keys::last_part;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::home::lines_with;
use crate::judge::sign::{Rule, quoted};
use crate::judge::surroundings::{deprecation, speaks_of_deprecation};

const RULE: Rule = Rule("deprecated");

/// How far from a name its mark may stand.
const REACH: usize = 30;

/// Whether a file has a mark near a name. That is quicker to tell than where its definition is.
pub fn may_apply(file: &SourceFile, name: &str) -> bool {
    let is_marked = |line: usize| {
        file.lines(line.saturating_sub(REACH)..line + REACH).any(speaks_of_deprecation)
    };
    speaks_of_deprecation(&file.text)
        && lines_with(file, last_part(name)).into_iter().any(is_marked)
}

pub fn check(now: &Comparison) -> Option<Sign> {
    let line = now.fate.line()?;
    now.old
        .ground
        .setting
        .as_ref()
        .filter(|setting| !setting.is_deprecated && speaks_of_deprecation(&now.file.text))?;
    let mark = deprecation(now.file, line)?;
    let symbol = now.file.symbol_around(&(line..line + 1));
    let name = symbol.map_or_else(|| quoted(now.shown(line)), |symbol| symbol.name.clone());
    let text = format!("{name} is now marked as deprecated");
    Some(
        RULE.sign(SignKind::Deprecated, Outlook::Doubtful, text)
            .at(&now.file.path, mark)
            .about(&name),
    )
}
