//! What is known about some code.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use super::inspect::Inspector;
use super::memory::Memory;
use super::place::{Bearing, Place, is_disturbed};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::domain::words;
use crate::engmem::Engmem;

/// How many statements that hold the words of a symbol are read for the symbol itself,
/// and how many that have grounds in a file for a sign there.
const MAX_NAMING: usize = 200;

/// A memory about the code that was asked about.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Relevant {
    /// The memory.
    #[serde(flatten)]
    pub memory: Memory,
    /// How closely its nearest citation bears on that code.
    pub bearing: Bearing,
}

/// A question about some code.
#[derive(Clone, Debug, Default)]
pub struct CodeQuery {
    /// Each a path, a pattern, `path:N`, `path:N-M` or `path#Symbol`.
    pub places: Vec<String>,
    /// Names of functions or types.
    pub symbols: Vec<String>,
    /// The most memories to return.
    pub limit: Option<usize>,
    /// Whether to note them as retrieved today.
    pub record: bool,
}

impl Engmem {
    /// The memories about these places, each a path, a pattern with `*`, `path:N`, `path:N-M` or
    /// `path#Symbol`, by where their cited code is now. Notes on lines come first, then on files,
    /// then on folders.
    pub fn for_paths(
        &mut self,
        places: &[String],
        record: bool,
        now: Timestamp,
    ) -> Result<Vec<Relevant>> {
        let query = CodeQuery { places: places.into(), record, ..CodeQuery::default() };
        self.about_code(&query, now).map(|(relevant, _)| relevant)
    }

    /// The memories about the places and then those about the symbols, and how many there are in all.
    #[doc(hidden)]
    pub fn about_code(
        &mut self,
        query: &CodeQuery,
        now: Timestamp,
    ) -> Result<(Vec<Relevant>, usize)> {
        let mut relevant =
            self.inspect(now, |inspector| inspector.about_code(&query.places, &query.symbols))?;
        let total = relevant.len();
        relevant.truncate(query.limit.unwrap_or(total));
        if query.record {
            self.observations.get_mut().retrieved(relevant.iter().map(|each| &each.memory), now);
        }
        Ok((relevant, total))
    }
}

impl Inspector<'_> {
    pub fn about_code(&self, places: &[String], symbols: &[String]) -> Result<Vec<Relevant>> {
        let places = self.places(places)?;
        let mut relevant = if places.is_empty() {
            Vec::new()
        } else {
            self.bearing_on(&places, self.may_cite(&places)?)?
        };
        for symbol in symbols {
            relevant.extend(self.about_symbol(symbol)?);
        }
        let mut seen = HashSet::new();
        relevant.retain(|each| seen.insert(each.memory.id.clone()));
        Ok(relevant)
    }

    /// Those of the candidates that are in force and bear on the places, nearest first.
    fn bearing_on(&self, places: &[Place], candidates: Vec<MemoryId>) -> Result<Vec<Relevant>> {
        let memories = self.in_force_among(candidates)?.into_iter();
        let mut ranked: Vec<_> =
            memories.filter_map(|memory| Some((self.nearness(&memory, places)?, memory))).collect();
        ranked.sort_by_key(|(nearest, memory)| {
            (*nearest, Reverse(memory.severity), memory.status == Status::Draft)
        });
        Ok(ranked.into_iter().map(|((bearing, _), memory)| Relevant { memory, bearing }).collect())
    }

    /// The memories about these files, going by indexes alone: code that has moved here is found
    /// if its longest line is unchanged, or if an earlier check found it. After them come those
    /// that cite none of the files, but have a sign in one.
    pub fn about_files(&self, paths: &[String]) -> Result<Vec<Relevant>> {
        let mut candidates = Vec::new();
        for path in paths {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            for place in folders.chain([".", path]) {
                candidates.extend(self.reader.last_seen_at(place)?);
            }
            let landmarks = self.tracker.landmarks_in(path);
            let alike = self.reader.pinned_with(landmarks.iter().map(String::as_str))?;
            candidates.extend(
                alike
                    .into_iter()
                    .filter(|place| is_disturbed(self.tracker, place))
                    .map(|place| place.memory),
            );
        }
        let places: Vec<Place> = paths.iter().map(|path| Place::whole(path)).collect();
        let mut relevant = self.bearing_on(&places, candidates)?;
        let mut grounded = Vec::new();
        for path in paths {
            grounded.extend(self.reader.grounded_in(path)?.into_iter().take(MAX_NAMING));
        }
        grounded.retain(|id| relevant.iter().all(|each| each.memory.id != *id));
        let has_sign_here = |memory: &Memory| {
            memory.signs.iter().flat_map(|sign| &sign.path).any(|path| paths.contains(path))
        };
        let doubted = self.in_force_among(grounded)?.into_iter().filter(has_sign_here);
        relevant.extend(doubted.map(|memory| Relevant { memory, bearing: Bearing::Name }));
        Ok(relevant)
    }

    /// The memories that cite a definition of this name, and then those that name it.
    fn about_symbol(&self, symbol: &str) -> Result<Vec<Relevant>> {
        let dotted = symbol.trim().trim_end_matches("()").replace("::", ".").replace('#', ".");
        let citing = self.reader.pinned_in_symbol(&dotted)?;
        let name = dotted.rsplit('.').next().unwrap_or_default();
        let mut naming = Vec::new();
        for key in self.reader.holding(&words::indexed(name))?.into_iter().rev().take(MAX_NAMING) {
            naming.extend(self.reader.id_of(key)?.filter(|id| !citing.contains(id)));
        }
        let mut naming = self.in_force_among(naming)?;
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        naming.retain(|memory| memory.statement.split(|c| !is_in_name(c)).any(|word| word == name));
        let citing =
            self.in_force_among(citing)?.into_iter().map(|memory| (memory, Bearing::Lines));
        let all = citing.chain(naming.into_iter().map(|memory| (memory, Bearing::Name)));
        Ok(all.map(|(memory, bearing)| Relevant { memory, bearing }).collect())
    }

    pub fn in_force_among(&self, ids: Vec<MemoryId>) -> Result<Vec<Memory>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.memories(&self.reader.select_all(&self.in_force(Some(ids))?)?)
    }
}
