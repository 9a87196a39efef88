//! The definition that a sentence is about has been marked as deprecated.

use super::Comparison;
use crate::code::SourceFile;
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::sign::{Rule, quoted};
use crate::judge::surroundings::{deprecation, speaks_of_deprecation};

const RULE: Rule = Rule("deprecated");

pub fn may_apply(file: &SourceFile) -> bool {
    speaks_of_deprecation(&file.text)
}

pub fn check(now: &Comparison) -> Option<Sign> {
    let line = now.fate.line()?;
    now.old
        .ground
        .setting
        .as_ref()
        .filter(|setting| !setting.is_deprecated && may_apply(now.file))?;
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
