//! The code that a link leads to by its line numbers now stands on other lines.

use crate::code::{Snapshot, SourceFile};
use crate::domain::citation::Span;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::starts;
use crate::judge::search::MAX_LINE_BYTES;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("lines-moved");

/// The first of the lines that is not blank.
pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    path: &str,
    lines: Span,
) -> Option<GroundLine> {
    let file = snapshot.file(&starts(assertion, path, true).pop()?)?;
    let line =
        lines.indices().take(file.line_count()).find(|it| !file.line(*it).trim().is_empty())?;
    let is_short = file.line(line).len() <= MAX_LINE_BYTES;
    Some(line_ground(&Source::new(snapshot, file).filter(|_| is_short)?, line, None))
}

pub fn holds(file: &SourceFile, home: &GroundLine) -> bool {
    let line = (home.line as usize).saturating_sub(1);
    file.masked().line(line).trim().starts_with(home.text.trim())
}

/// A file that has moved is the concern of the rule for paths.
pub fn check(judge: &Judge, old: Span, home: &GroundLine) -> Option<Sign> {
    let (tracker, commit) = (&judge.tracker, home.commit.as_ref()?);
    let then = tracker.tree.look_at(commit, &home.path);
    then.file().filter(|file| file.has_digest(home.file_digest.as_deref()))?;
    let (path, new) = tracker.lines_now(commit, &home.path, old)?;
    (path == home.path && new.first != old.first).then(|| {
        let text = format!("the code of {path}:{old} is now at {new}");
        let sign = RULE.sign(SignKind::Renamed, Outlook::Outdated, text);
        sign.at(&path, new.indices().start).about(&path).was(&old.to_string()).now(&new.to_string())
    })
}
