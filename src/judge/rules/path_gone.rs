//! A file or a folder that a sentence names was deleted, or has moved.

use itertools::Itertools;

use super::name_gone::{as_module, is_present};
use crate::code::keys::{last_part, parts};
use crate::code::paths::{ending_in, folder_of, name_of, tail_of};
use crate::code::{Entry, Purpose, Question, Snapshot, SourceFile, is_sideline, path_likeness};
use crate::domain::citation::is_within;
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::domain::words::is_one_of;
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::citing::Cited;
use crate::judge::home::{definitions, places, starts};
use crate::judge::mention::{Kind, Mention};
use crate::judge::sign::{Rule, outdated_if};
use crate::judge::versions::is_manifest;
use crate::prose::Form;

pub const RULE: Rule = Rule("path-gone");

/// How many of a folder's files are followed.
const FILES_FOLLOWED: usize = 5;

/// Like the manifests, these are in the projects of a manual's readers too.
const COMMON_FILES: &str = "docker-compose.yml docker-compose.yaml compose.yml compose.yaml Makefile .env \
    .gitignore .ignore pytest.ini tox.ini conftest.py tsconfig.json main.py index.js index.ts config.json config.toml config.yaml config.yml";

/// Two names that are so alike differ by a slip.
const LEAST_LIKENESS: f64 = 0.85;

pub fn home(
    snapshot: Snapshot,
    assertion: &Assertion,
    path: &str,
    is_link: bool,
) -> Option<GroundLine> {
    let mut path = path;
    let find = |path: &str| places(assertion, path, is_link, |tail| snapshot.ending_in(tail));
    let mut places = find(path);
    // The top of a drawn tree is often the project's name, or a label.
    if let Form::TreeEntry { .. } = assertion.sentence.form
        && places.namesakes.is_empty()
        && let Some((top, rest)) = path.split_once('/')
    {
        places = find(rest);
        if !snapshot.ending_in(top).is_empty() {
            places.namesakes.clear();
        }
        path = rest;
    }
    let is_exact = places.exact.is_some();
    let rank = |place: &String| (!is_near(assertion, place), is_sideline(place), place.len());
    let nearest = places.namesakes.into_iter().min_by_key(rank);
    let place = places.exact.or(nearest).filter(|place| snapshot.tracks(place))?;
    // A plain `config.json` may as well be the reader's own.
    let tail = tail_of(path).trim_end_matches('/');
    let stem = tail.rsplit_once('.').map_or(tail, |(stem, _)| stem);
    let is_telling = tail.contains('/') || stem.split(['-', '.']).flat_map(parts).nth(1).is_some();
    let is_everybodys = !is_link
        && (is_manifest(tail) && !tail.contains('/') || is_one_of(COMMON_FILES, tail))
        && !assertion.is_for_contributors();
    // What one run has left in a dated folder is no home for what each run makes.
    let is_dated =
        !is_exact && folder_of(&place).split('-').any(|it| it.len() == 4 && it.starts_with("20"));
    let is_loose = is_dated
        || is_everybodys
        || !(is_exact
            || is_near(assertion, &place)
            || is_telling && is_sideline(&place) == is_sideline(tail));
    Some(GroundLine {
        path: place,
        commit: snapshot.commit().map(String::from),
        is_loose,
        ..GroundLine::default()
    })
}

/// Whether a place is below the folder of a sentence's document, unless that is the root.
fn is_near(assertion: &Assertion, place: &str) -> bool {
    !assertion.folder.is_empty() && is_within(place, &assertion.folder)
}

pub fn presumed_home(assertion: &Assertion, link: &str) -> Option<GroundLine> {
    // A link without an ending may be a route of the project's site.
    let path = starts(assertion, link, true)
        .pop()
        .filter(|it| name_of(it).contains('.') && !link.starts_with('/'))?;
    Some(GroundLine { is_loose: path.ends_with(".html"), path, ..GroundLine::default() })
}

/// Where a path that never led anywhere was meant to lead, if a slip is likely.
pub fn intended_home(
    judge: &Judge,
    assertion: &Assertion,
    path: &str,
    is_link: bool,
) -> Option<GroundLine> {
    // A site's build can put a page anywhere, so even a link is only in doubt.
    let is_slip = |place: &String| {
        near_match(judge, place).is_some_and(|near| is_link || folder_of(&near) == folder_of(place))
    };
    let is_plain = (is_link || path.contains('/')) && !path.contains([' ', ',']);
    let path = starts(assertion, path, is_link).into_iter().filter(|_| is_plain).find(is_slip)?;
    Some(GroundLine { path, is_loose: true, ..GroundLine::default() })
}

/// The one file beside a place whose name is nearly the same, or else the one file of that name.
fn near_match(judge: &Judge, place: &str) -> Option<String> {
    let (folder, name) = (folder_of(place), name_of(place));
    let ask = |question| judge.tracker.ask(question).paths();
    let is_near = |other: &String| {
        let letters = |name: &str| name.to_lowercase().replace(char::is_numeric, "0");
        folder_of(other) == folder
            && strsim::normalized_damerau_levenshtein(&letters(name), &letters(name_of(other)))
                >= LEAST_LIKENESS
            && (letters(name) != letters(name_of(other))
                || name.eq_ignore_ascii_case(name_of(other)))
    };
    let namesake = || ask(Question::Namesakes(place.into())).exactly_one().ok();
    let neighbour = || ask(Question::Inside(folder.into())).filter(is_near).exactly_one().ok();
    name.contains('.').then(|| neighbour().or_else(namesake))?
}

/// Homes for the paths that name a cited file, where none was recorded.
pub fn cited_places(
    assertions: &[Assertion],
    citations: &[Cited],
    known: &[GroundLine],
) -> Vec<GroundLine> {
    let mut homes = Vec::new();
    for mention in assertions.iter().flat_map(|assertion| &assertion.mentions) {
        let Kind::Path { reference, .. } = &mention.kind else { continue };
        let states = vec![mention.text.clone()];
        let tail = tail_of(&reference.path).trim_end_matches('/');
        let mut pins = citations.iter().map(|cited| cited.pin);
        let pin = pins.find(|pin| ending_in(&pin.path, tail) == Some(&pin.path));
        // A person who has cited the file leaves no doubt which one is meant.
        let is_chosen = pin.is_some_and(|pin| pin.mention.is_none());
        let is_home =
            |it: &GroundLine| it.is_place() && it.states == states && !(it.is_loose && is_chosen);
        if let Some(pin) = pin.filter(|_| !known.iter().chain(&homes).any(is_home)) {
            let (path, commit) = (pin.path.clone(), pin.commit.clone());
            homes.push(GroundLine { path, commit, states, is_home: true, ..GroundLine::default() });
        }
    }
    homes
}

/// `followed` is where the tracker found the file, if it is cited.
pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    mention: &Mention,
    home: &GroundLine,
    followed: Option<&str>,
) -> Option<Sign> {
    let (tracker, place) = (&judge.tracker, home.path.as_str());
    let module = as_module(&mention.text).filter(|module| ending_in(place, module).is_some());
    let (path, is_link) = match &mention.kind {
        Kind::Path { reference, is_link } if module.is_none() => {
            let path = reference.path.as_str();
            let has_label = matches!(assertion.sentence.form, Form::TreeEntry { .. })
                && ending_in(place, tail_of(path)).is_none();
            (path.split_once('/').filter(|_| has_label).map_or(path, |(_, rest)| rest), *is_link)
        }
        _ if is_present(judge, mention) => return None,
        _ => (module.as_deref().unwrap_or(&mention.text), false),
    };
    let today = places(assertion, path, is_link, |tail| {
        tracker.ask(Question::EndingIn(tail.into())).paths().collect()
    });
    let was_exact = starts(assertion, path, is_link).iter().any(|start| place.starts_with(start));
    // A name in prose may mean a file anywhere, but a shell looks in one folder.
    let is_bare = !path.trim_start_matches('/').trim_end_matches('/').contains('/')
        && !matches!(assertion.sentence.form, Form::Command { .. });
    // A package's own notes mean its own `config.rs`, and not the one that another has always had.
    let may_be_meant = |other: &String| {
        let is_new = |commit: &String| tracker.tree.history.lacks(commit, other);
        !is_near(assertion, place) || is_near(assertion, other) || home.commit.iter().all(is_new)
    };
    let has_namesake = (is_bare || !was_exact) && today.namesakes.iter().any(may_be_meant);
    // A folder may become a file with an ending, but `keys.go` that stood beside `keys` is no heir.
    let stood_beside = |other: &String| {
        other.strip_prefix(place).is_some_and(|ending| ending.starts_with('.'))
            && !is_link
            && module.is_none()
            && home.commit.as_ref().is_some_and(|then| !tracker.tree.history.lacks(then, other))
    };
    let is_there = today.exact.is_some_and(|it| !stood_beside(&it));
    if is_there || has_namesake || !matches!(tracker.tree.look(place), Entry::Absent) {
        return None;
    }
    let is_sure = is_link
        || !matches!(assertion.sentence.form, Form::Prose | Form::Remark)
        || !is_spelled_in_code(judge, path);
    // `shop.run` may be a function, which once had a file of its own.
    let may_be_function = || {
        let name = last_part(&mention.text);
        let defines_it = |file: &SourceFile| !definitions(file, name).is_empty();
        tracker.find_file(Mention::name(name).clue(), defines_it).unwrap_or(true)
    };
    let is_sure = is_sure && !(module.is_some() && may_be_function());
    // Of two copies, git takes either for the renamed one.
    let followed = followed.filter(|new| *new != place).map(String::from);
    let new = followed
        .into_iter()
        .chain(new_place(judge, home))
        .max_by(|a, b| path_likeness(a, place).total_cmp(&path_likeness(b, place)));
    let sign = match (new, &home.commit) {
        (Some(new), _) => RULE
            .sign(SignKind::Renamed, outdated_if(is_sure), format!("{place} moved to {new}"))
            .at(&new, None)
            .now(&new),
        // What git ignores may well be there for others.
        (None, _) if !tracker.ask(Question::Ignored(place.into())).found.is_empty() => return None,
        (None, Some(_)) => RULE
            .sign(SignKind::Deleted, outdated_if(is_sure), format!("{place} was deleted"))
            .at(place, None),
        (None, None) => {
            let near = near_match(judge, place);
            let hint =
                near.as_ref().map(|near| format!(", but there is {near}")).unwrap_or_default();
            let text = format!("there is no {place}{hint}");
            Sign {
                new: near,
                ..RULE.sign(SignKind::Deleted, Outlook::Outdated, text).at(place, None)
            }
        }
    };
    Some(sign.was(place))
}

/// A path that the program still spells out is one in its users' projects, and only the sample has gone.
fn is_spelled_in_code(judge: &Judge, path: &str) -> bool {
    let path = if path.starts_with('.') { path.trim_end_matches('/') } else { path };
    let spells_it = |file: &SourceFile| {
        !is_sideline(&file.path)
            && !file.path.starts_with('.')
            && file.syntax().purpose == Purpose::Code
            && ['"', '\'', '`'].iter().any(|quote| {
                let string = format!("{quote}{path}{quote}");
                let mut lines =
                    file.text.lines().enumerate().filter(|(_, text)| text.contains(&string));
                lines.any(|(line, _)| file.code_on(line).contains(&string))
            })
    };
    judge.tracker.find_file(Mention::name(path).exact_clue(), spells_it).is_some_and(|found| found)
}

/// Where it went. A folder went where most of its files did, or kept its name.
fn new_place(judge: &Judge, home: &GroundLine) -> Option<String> {
    let (tracker, commit) = (&judge.tracker, home.commit.as_ref()?);
    let files = match tracker.tree.look_at(commit, &home.path) {
        Entry::Folder => tracker.tree.history.files_in(commit, &home.path),
        _ => vec![home.path.clone()],
    };
    let place_of = |file: &String| {
        let name = tracker.name_now(commit, file)?;
        let place = name.strip_suffix(file.strip_prefix(&home.path)?)?;
        tracker.is_untouched(place, false, None).then(|| place.to_owned())
    };
    let followed = files.iter().step_by(files.len() / FILES_FOLLOWED + 1);
    let places: Vec<_> = followed.map(place_of).collect();
    let is_new_place = |place: &&String| {
        let count = places.iter().flatten().filter(|other| other == place).count();
        2 * count > places.len() || name_of(place) == name_of(&home.path)
    };
    places.iter().flatten().find(is_new_place).cloned()
}
