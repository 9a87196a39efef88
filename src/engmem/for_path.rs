//! What is known about some code.

use std::cmp::Reverse;

use serde::Serialize;

use super::inspect::Inspector;
use super::{Citation, Engmem, Filter, Memory};
use crate::domain::citation::{Span, is_within};
use crate::domain::error::Result;
use crate::domain::reference::{Part, Reference};
use crate::domain::time::Timestamp;
use crate::store::Selection;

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

struct Place {
    path: String,
    lines: Option<Span>,
}

impl Place {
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
            let selection = Selection {
                only: Some(inspector.may_cite(&paths)?),
                ..inspector.select(&Filter::default())?.selection
            };
            let mut ranked = Vec::new();
            for memory in inspector.memories(&inspector.reader.select_all(&selection)?)? {
                let bearings = memory.citations.iter().flat_map(|citation| {
                    places.iter().filter_map(|place| place.bearing_of(citation))
                });
                ranked.extend(bearings.min().map(|nearest| (nearest, memory)));
            }
            ranked.sort_by_key(|(nearest, memory)| (*nearest, Reverse(memory.severity)));
            Ok(ranked
                .into_iter()
                .map(|((bearing, _), memory)| Relevant { memory, bearing })
                .collect::<Vec<_>>())
        })?;
        if record {
            self.observations.get_mut().retrieved(relevant.iter().map(|each| &each.memory), now);
        }
        Ok(relevant)
    }
}

impl Inspector<'_> {
    fn place(&self, reference: &Reference) -> Result<Place> {
        let lines = match &reference.part {
            Part::Whole => None,
            Part::Lines(lines) => Some(*lines),
            Part::Symbol(_) => self.tracker.pin(reference)?.lines,
        };
        Ok(Place { path: self.tracker.checkout().relative(&reference.path)?, lines })
    }
}
