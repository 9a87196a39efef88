//! What is known about some code.

use std::cmp::Reverse;

use serde::Serialize;

use super::filter::is_disturbed;
use super::inspect::Inspector;
use super::memory::{Citation, Memory};
use crate::domain::citation::{Span, is_within};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::reference::{Part, Reference};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::domain::words;
use crate::engmem::Engmem;

/// How many statements that hold the words of a symbol are read for the symbol itself.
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

/// How closely a citation bears on some code, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bearing {
    /// It cites lines of that code.
    Lines,
    /// It cites the file as a whole, or something inside the folder that was asked about.
    File,
    /// It cites a folder that the code is in.
    Folder,
}

pub struct Place {
    pub path: String,
    lines: Option<Span>,
}

impl Place {
    pub fn whole(path: &str) -> Self {
        Self { path: path.to_owned(), lines: None }
    }

    /// With a key that puts the nearer of two folders first.
    fn bearing_of(&self, citation: &Citation) -> Option<(Bearing, Reverse<usize>)> {
        let bearing = match citation.span() {
            Some(cited) if is_within(&citation.path, &self.path) => {
                self.lines.is_none_or(|asked| asked.overlaps(cited)).then_some(Bearing::Lines)?
            }
            None if is_within(&citation.path, &self.path) => Bearing::File,
            None if is_within(&self.path, &citation.path) => {
                return Some((Bearing::Folder, Reverse(citation.path.len())));
            }
            _ => return None,
        };
        Some((bearing, Reverse(0)))
    }
}

impl Engmem {
    /// The memories about these places, each a path, `path:N`, `path:N-M` or `path#Symbol`, by
    /// where their cited code is now. Notes on lines come first, then on files, then on folders.
    pub fn for_paths(
        &mut self,
        places: &[String],
        record: bool,
        now: Timestamp,
    ) -> Result<Vec<Relevant>> {
        let references = Reference::parse_all(places)?;
        let relevant = self.inspect(now, |inspector| {
            let places: Vec<Place> = references
                .iter()
                .map(|reference| inspector.place(reference))
                .collect::<Result<_>>()?;
            let paths: Vec<String> = places.iter().map(|place| place.path.clone()).collect();
            inspector.bearing_on(&places, inspector.may_cite(&paths)?)
        })?;
        if record {
            self.observations.get_mut().retrieved(relevant.iter().map(|each| &each.memory), now);
        }
        Ok(relevant)
    }
}

impl Inspector<'_> {
    /// Those of the candidates that are in force and bear on the places, nearest first.
    pub(crate) fn bearing_on(
        &self,
        places: &[Place],
        candidates: Vec<MemoryId>,
    ) -> Result<Vec<Relevant>> {
        let mut ranked = Vec::new();
        for memory in self.in_force_among(candidates)? {
            let bearings = memory
                .citations
                .iter()
                .flat_map(|citation| places.iter().filter_map(|place| place.bearing_of(citation)));
            ranked.extend(bearings.min().map(|nearest| (nearest, memory)));
        }
        ranked.sort_by_key(|(nearest, memory)| {
            (*nearest, Reverse(memory.severity), memory.status == Status::Draft)
        });
        Ok(ranked.into_iter().map(|((bearing, _), memory)| Relevant { memory, bearing }).collect())
    }

    /// The memories about these files, going by indexes alone: code that has moved here is found
    /// if its longest line is unchanged, or if an earlier check found it.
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
        self.bearing_on(&places, candidates)
    }

    /// The memories that cite a definition of this name, and then those that name it.
    pub fn about_symbol(&self, symbol: &str) -> Result<Vec<Memory>> {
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
        Ok([self.in_force_among(citing)?, naming].concat())
    }

    fn in_force_among(&self, ids: Vec<MemoryId>) -> Result<Vec<Memory>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.memories(&self.reader.select_all(&self.in_force(Some(ids))?)?)
    }

    pub(crate) fn place(&self, reference: &Reference) -> Result<Place> {
        let lines = match &reference.part {
            Part::Whole => None,
            Part::Lines(lines) => Some(*lines),
            Part::Symbol(_) => self.tracker.pin(reference)?.lines,
        };
        Ok(Place { path: self.tracker.checkout().relative(&reference.path)?, lines })
    }
}
