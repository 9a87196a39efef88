//! A link leads to a heading that its document no longer has.

use crate::code::{Snapshot, SourceFile, Symbol, is_evidence};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::ground::{Source, line_ground};
use crate::judge::home::starts;
use crate::judge::sign::Rule;
use crate::judge::surroundings::{has_mark, neighbours};

const RULE: Rule = Rule("heading-gone");

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    path: &str,
    anchor: &str,
) -> Option<GroundLine> {
    let paths = if path.is_empty() {
        Vec::from_iter(assertion.document.clone())
    } else {
        starts(assertion, path, false)
    };
    let file =
        paths.iter().filter(|path| !is_evidence(path)).find_map(|path| snapshot.file(path))?;
    let line = heading(&file, anchor)?.lines.start;
    Some(line_ground(&Source::new(snapshot, file)?, line, None))
}

pub fn heading<'f>(file: &'f SourceFile, anchor: &str) -> Option<&'f Symbol> {
    file.symbols().iter().find(|heading| heading.is_titled(anchor))
}

/// An anchor can also be set by hand, as `id="setup"` and `{#setup}` do.
pub fn is_in(file: &SourceFile, anchor: &str) -> bool {
    let is_set = |before: &&str| file.text.contains(&format!("{before}{anchor}"));
    heading(file, anchor).is_some() || ["=\"", "='", "{#", "{ #"].iter().any(is_set)
}

/// A document that has gone is the concern of the rule for paths.
pub fn check(judge: &Judge, anchor: &str, home: &GroundLine) -> Option<Sign> {
    let file = judge.tracker.tree.file(&home.path).filter(|file| !is_in(file, anchor))?;
    let old = home.text.trim_start_matches('#').trim();
    let sign = match successors(&file, home).first() {
        Some(new) => {
            let text = format!("the heading \"{old}\" is now \"{}\"", new.name);
            RULE.sign(SignKind::Renamed, Outlook::Outdated, text)
                .at(&file.path, new.lines.start)
                .now(&new.name)
        }
        None => {
            let text = format!("the heading \"{old}\" left {}", file.path);
            RULE.sign(SignKind::NameGone, Outlook::Outdated, text).at(&file.path, None)
        }
    };
    Some(sign.was(old))
}

/// A heading was renamed if another stands between its old neighbours.
pub fn successors<'f>(file: &'f SourceFile, home: &GroundLine) -> Vec<&'f Symbol> {
    let was_near =
        |line: usize| home.setting.iter().any(|it| has_mark(&it.neighbours, file.mark(line)));
    let is_in_place = |heading: &&Symbol| {
        let line = heading.lines.start;
        let near = neighbours(file, &(line..line + 1), 1);
        !was_near(line) && !near.is_empty() && near.into_iter().all(was_near)
    };
    file.masked().symbols().iter().filter(is_in_place).collect()
}
