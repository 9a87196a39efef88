//! Turning the paths and symbols that a statement mentions into pins, without ever guessing.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::assertion::{Assertion, assertions};
use super::home::{definitions, files_with, places};
use super::mention::{Citable, Kind, Mention};
use crate::code::{Entry, Snapshot, SourceFile, is_evidence};
use crate::domain::citation::{Pin, Span, Verdict};
use crate::domain::reference::{Part, Reference};

/// More mentions than this make a document, of which a person should say what it is about.
const MAX_PINS: usize = 50;

/// A citation's best pin, and what has become of it.
#[derive(Serialize)]
pub struct Cited<'a> {
    pub pin: &'a Pin,
    pub verdict: &'a Verdict,
}

/// A mention that names something in the repository.
pub struct Mentioned {
    /// As it stands in the statement.
    pub text: String,
    /// The pin, or why there is none.
    pub outcome: Result<Pin, String>,
}

/// Whether a pin says no more than the statement's own words: that a file, a definition or a heading exists.
/// Such words are judged as they would be in a document.
pub fn is_implied(pin: &Pin, statement: &str) -> bool {
    pin.mention.as_ref().is_some_and(|words| {
        let is_named = pin.by_name && !(words.contains('#') && is_evidence(&pin.path));
        statement.contains(words) && (pin.lines.is_none() || is_named)
    })
}

/// What the statement mentions that `cited` does not cover. A mention of nothing in the repository
/// is passed over, and so is one for which `written` gives no code.
pub fn pin_mentions<'a>(
    statement: &str,
    folder: &str,
    cited: &[Pin],
    written: impl Fn(&Assertion, &Mention) -> Option<Snapshot<'a>>,
) -> Vec<Mentioned> {
    let assertions = assertions(statement, folder);
    let mut all = Vec::new();
    for assertion in &assertions {
        all.extend(assertion.citables().map(|(mention, citable)| (assertion, mention, citable)));
    }
    // Files come first, since they say where a symbol is.
    all.sort_by_key(|(.., citable)| matches!(citable, Citable::Symbol(_)));
    let mut seen = HashSet::new();
    all.retain(|(_, it, citable)| seen.insert((&it.text, matches!(citable, Citable::Path(_)))));

    let mut found = Vec::<Mentioned>::new();
    for (assertion, mention, citable) in all {
        let Some(snapshot) = written(assertion, mention).filter(|_| found.len() < MAX_PINS) else {
            continue;
        };
        let outcome = match citable {
            Citable::Path(reference) => pin_path(snapshot, assertion, mention, reference),
            Citable::Symbol(name) => pin_symbol(snapshot, name, &found),
        };
        let text = mention.text.clone();
        let with_words = |pin: Pin| Pin { mention: Some(text.clone()), ..pin };
        let outcome = outcome.map(|outcome| outcome.map(with_words));
        found.extend(outcome.map(|outcome| Mentioned { text, outcome }));
    }
    let pins = found.iter().flat_map(|each| &each.outcome);
    let with_lines: HashSet<_> =
        pins.filter(|it| it.lines.is_some()).map(|it| it.path.clone()).collect();
    let mut kept = cited.to_vec();
    found.retain(|each| {
        let Ok(pin) = &each.outcome else { return true };
        let covers = |other: &Pin| match (pin.lines, other.lines) {
            (Some(own), Some(lines)) => own == lines || pin.by_name && own.overlaps(lines),
            (own, _) => own.is_none(),
        };
        let is_covered = pin.lines.is_none() && with_lines.contains(&pin.path)
            || kept.iter().any(|other| other.path == pin.path && covers(other));
        kept.extend((!is_covered).then(|| pin.clone()));
        !is_covered
    });
    found
}

fn pin_path(
    snapshot: Snapshot,
    assertion: &Assertion,
    mention: &Mention,
    Reference { path, part, .. }: &Reference,
) -> Option<Result<Pin, String>> {
    let is_link = matches!(mention.kind, Kind::Path { is_link: true, .. });
    let path = snapshot.checkout().within(path.as_ref()).unwrap_or(path.clone());
    let places = places(assertion, &path, is_link, |tail| snapshot.ending_in(tail));
    // A bare name is ambiguous even if one of its bearers is at the top; a path is not.
    let exact = places.exact.filter(|_| is_link || path.contains('/'));
    let mut paths = exact.clone().map_or(places.namesakes, |exact| vec![exact]);
    // A folder goes by its whole path, and a file with its ending.
    paths.retain(|place| match snapshot.look(place) {
        Entry::Folder => exact.is_some() && mention.text.len() <= path.len() + 1,
        Entry::Absent | Entry::Barred(_) => false,
        _ => place.ends_with(path.rsplit('/').next().unwrap_or_default()),
    });
    match &paths[..] {
        [] => None,
        [only] => Some(snapshot.pin(only, part, None).map_err(|error| error.to_string())),
        several => Some(Err(among(several))),
    }
}

fn pin_symbol(snapshot: Snapshot, name: &str, found: &[Mentioned]) -> Option<Result<Pin, String>> {
    let member = name.rsplit(['.', ':']).next()?;
    let definitions_in = |file: Arc<SourceFile>| {
        let all = definitions(&file, name);
        all.iter().map(|it| (file.path.clone(), Span::of(&it.lines))).collect::<Vec<_>>()
    };
    let paths: HashSet<_> = found.iter().flat_map(|it| &it.outcome).map(|pin| &pin.path).collect();
    let mentioned = paths.into_iter().filter_map(|path| snapshot.file(path));
    let mut places: Vec<_> = mentioned.flat_map(definitions_in).collect();
    if places.is_empty() {
        places.extend(files_with(snapshot, member, true).flat_map(definitions_in));
    }
    places.sort_by_key(|(path, lines)| (path.clone(), lines.first));
    match &places[..] {
        [] => None,
        [(path, _)] => {
            let pin = snapshot.pin(path, &Part::Symbol(name.to_owned()), None);
            Some(pin.map_err(|error| error.to_string()))
        }
        several => {
            let places: Vec<_> =
                several.iter().map(|(path, lines)| format!("{path}:{lines}")).collect();
            Some(Err(among(&places)))
        }
    }
}

fn among(places: &[String]) -> String {
    let more = if places.len() > 3 { ", …" } else { "" };
    let first = &places[..places.len().min(3)];
    format!("it could be any of {}: {}{more}", places.len(), first.join(", "))
}
