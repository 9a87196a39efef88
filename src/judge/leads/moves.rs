//! Which of a change's new files are old ones in another place.

use std::collections::HashMap;

use itertools::Itertools;

use crate::code::paths::name_of;
use crate::code::{Snapshot, Tracker, path_likeness};

/// History is asked about so many files. It takes long over years, and most moves keep a file's name.
const MAX_FOLLOWED: usize = 20;

/// By each new path, the old one. `paths` are those that differ from `then`.
pub fn moves_among(tracker: &Tracker, then: Snapshot, paths: &[&str]) -> HashMap<String, String> {
    let listing = tracker.tree.listing();
    let is_here = |path: &str| listing.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
    let gone: Vec<_> = paths.iter().filter(|path| then.had_other(path) && !is_here(path)).collect();
    let added = paths.iter().filter(|path| !then.had_other(path) && is_here(path));
    let by_name = added.into_group_map_by(|path| name_of(path));
    let new_path = |old: &str| {
        if gone.len() <= MAX_FOLLOWED {
            return tracker.name_now(then.commit()?, old).filter(|new| is_here(new));
        }
        let namesakes = by_name.get(name_of(old))?.iter();
        let nearest =
            namesakes.max_by(|a, b| path_likeness(a, old).total_cmp(&path_likeness(b, old)));
        nearest.map(|new| (**new).to_owned())
    };
    let moves = gone.iter().filter_map(|old| Some((new_path(old)?, (**old).to_owned())));
    moves.filter(|(new, _)| !then.had_other(new)).collect()
}
