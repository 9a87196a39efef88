//! Files and folders that have gone.

use std::collections::{BTreeSet, HashSet};

use super::{Had, Loss};
use crate::claims::mention::Mention;
use crate::claims::names::Search;
use crate::claims::past::Past;
use crate::claims::paths::{PathIndex, name_of, tail_of};
use crate::claims::present::Present;
use crate::claims::subjects::{Reach, Thing};
use crate::code::keys::parts;
use crate::code::{OldFile, Purpose, SourceFile, is_sideline};
use crate::domain::citation::is_within;
use crate::domain::vocabulary::{Outlook, SignKind};

/// Of the matches that were there then, the file that was last to go, and the path that matched.
fn last_to_go<'p>(
    past: &'p Past,
    mention: &Mention,
    matches: impl Iterator<Item = (usize, &'p str)>,
) -> Option<(&'p OldFile, &'p str)> {
    let matches: Vec<_> = matches.map(|(at, whole)| (&past.files[at], whole)).collect();
    let (_, place) = *matches
        .iter()
        .filter(|(file, _)| mention.saw(file))
        .min_by_key(|(file, whole)| (is_sideline(&file.path), whole.len()))?;
    matches
        .into_iter()
        .filter(|(_, whole)| *whole == place)
        .max_by_key(|(file, _)| file.snapshots.end)
}

fn gone(mention: &Mention, is_sure: bool, file: &OldFile, place: &str) -> Loss {
    Loss::new(mention, SignKind::Deleted, is_sure, format!("{place} was deleted"), place)
        .seen_in(file, Had::Place(place.to_owned()))
}

pub fn of_path<'p>(
    present: &Present,
    past: &'p Past,
    old: &PathIndex<'p>,
    mention: &Mention,
    path: &str,
    reach: Reach,
) -> Option<Loss> {
    let (places, tail) = (mention.places(path, reach), tail_of(path));
    let is_out_of_sight = || places.iter().any(|place| present.cannot_see(place));
    if let Some((file, place)) =
        places.iter().find_map(|place| last_to_go(past, mention, old.at(place)))
    {
        return (!is_out_of_sight()).then(|| gone(mention, true, file, place));
    }
    if reach == Reach::Beside {
        // A link without an ending may be a route of the project's site.
        let place = places.first().filter(|place| {
            mention.is_undated && name_of(place).contains('.') && !path.starts_with('/')
        })?;
        let text = format!("there is no {place}");
        return (!is_out_of_sight()).then(|| {
            Loss::new(mention, SignKind::Deleted, !place.ends_with(".html"), text, place)
        });
    }
    let (file, place) = last_to_go(past, mention, old.ending_in(tail))?;
    if present.index.ending_in(tail).next().is_some() || present.cannot_see(place) {
        return None;
    }
    // A plain `config.json` may as well be the reader's own.
    let is_telling =
        tail.contains('/') || is_distinctive(tail.rsplit_once('.').map_or(tail, |(stem, _)| stem));
    let is_near = !mention.home.is_empty() && is_within(place, &mention.home);
    Some(gone(mention, is_near || is_telling && !is_sideline(place), file, place))
}

/// A path that the code still spells out is one in its users' projects, and only the sample has gone.
pub fn doubt_those_in_use(present: &Present, doubts: &[Mention], losses: &mut [Loss]) {
    let in_prose =
        doubts.iter().filter(|it| matches!(it.subject.thing, Thing::Path(_, Reach::Anywhere)));
    let in_prose: HashSet<_> = in_prose.map(|it| (it.claim, it.subject.words.as_str())).collect();
    let is_open =
        |loss: &Loss| !loss.is_doubtful() && in_prose.contains(&(loss.claim, &loss.words));
    let paths: BTreeSet<_> =
        losses.iter().filter(|it| is_open(it)).map(|it| it.words.clone()).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    let search = Search::new(&paths, 0..paths.len());
    let in_code = |path: &str, bytes: &[u8]| {
        let is_program = !is_sideline(path)
            && !path.starts_with('.')
            && SourceFile::new(path, String::new()).syntax().purpose == Purpose::Code;
        let found = search.find(if is_program { bytes } else { &[] });
        found.filter(|it| it.is_quoted()).map(|it| paths[it.name]).collect()
    };
    let in_use: Vec<&str> = if search.is_empty() { Vec::new() } else { present.sweep(in_code) };
    for loss in losses.iter_mut().filter(|it| is_open(it) && in_use.contains(&&*it.words)) {
        loss.sign.outlook = Outlook::Doubtful;
    }
}

/// A skill, a package or a module goes by the name of its file or folder.
pub fn of_name<'p>(past: &'p Past, old: &PathIndex<'p>, mention: &Mention) -> Option<Loss> {
    let name = &mention.subject.words;
    let (file, place) = last_to_go(past, mention, old.ending_in(name))?;
    Some(gone(mention, is_distinctive(name) && !is_sideline(place), file, place))
}

fn is_distinctive(name: &str) -> bool {
    name.split(['-', '.']).flat_map(parts).nth(1).is_some()
}
