//! Where in the repository memory is dense, stale or absent.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::gist::Trust;
use super::memory::{Citation, Memory};
use super::place::Place;
use crate::code::Tracker;
use crate::domain::citation::is_within;
use crate::domain::error::{Error, Result};
use crate::domain::scope::{is_pattern, stem};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;

/// A file or a folder, and how much is known about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Area {
    /// Its path. A folder's ends with a slash.
    pub path: String,
    /// The files that it holds.
    pub files: usize,
    /// Those of them that a memory cites.
    pub cited_files: usize,
    /// The memories that cite something in it.
    pub memories: usize,
    /// Those whose citation there is changed or missing.
    pub stale: usize,
    /// How many memories a filter for its path lists. Those that cite a folder above it are too.
    #[serde(skip)]
    pub listed: usize,
    /// How many of those are stale, here or elsewhere.
    #[serde(skip)]
    pub listed_stale: usize,
    /// The recent commits to it, where they were counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits: Option<usize>,
}

impl Engmem {
    /// What stands directly in a folder, or one file alone, in the order of their names.
    #[doc(hidden)]
    pub fn coverage(&mut self, path: &str, now: Timestamp) -> Result<Vec<Area>> {
        let top = self.checkout.relative(path)?;
        if is_pattern(&top) && !self.checkout.root().join(&top).exists() {
            return Err(Error::invalid(format!(
                "{path} is a pattern, and coverage is counted by folder"
            ))
            .with_hint(format!("ask about {}", stem(&top))));
        }
        self.inspect(now, |inspector| {
            let mut tally = Tally::new(&top, inspector.tracker);
            let citing = inspector.may_cite(&[Place::whole(&top)])?;
            inspector.each(
                &inspector.reader.select_all(&inspector.in_force(Some(citing))?)?,
                |_, memory| memory.map(|memory| tally.add(memory)),
            )?;
            Ok(tally.areas())
        })
    }
}

/// Counts memories by what they cite directly in one folder.
pub struct Tally<'a> {
    top: &'a str,
    tracker: &'a Tracker<'a>,
    areas: BTreeMap<String, Area>,
    cited: BTreeSet<String>,
    /// For each memory that cites the folder itself or one above it, whether it is stale.
    above: Vec<bool>,
}

impl<'a> Tally<'a> {
    pub fn new(top: &'a str, tracker: &'a Tracker<'a>) -> Self {
        Self { top, tracker, areas: BTreeMap::new(), cited: BTreeSet::new(), above: Vec::new() }
    }

    fn area_of(&self, path: &str) -> Option<String> {
        let prefix = if self.top == "." { 0 } else { self.top.len() + 1 };
        let end = path
            .get(prefix..)
            .and_then(|rest| rest.find('/'))
            .map_or(path.len(), |at| prefix + at + 1);
        is_within(path, self.top).then(|| path[..end].to_owned())
    }

    pub fn add(&mut self, memory: Memory) {
        let mut is_stale_in = BTreeMap::<String, bool>::new();
        let is_stale_anywhere = Trust::from(&memory).is_stale;
        let is_above = |it: &Citation| it.line.is_none() && is_within(self.top, &it.path);
        let bears_on_all = memory.citations.iter().any(is_above);
        self.above.extend(bears_on_all.then_some(is_stale_anywhere));
        for Citation { path, state, .. } in memory.citations {
            let is_stale = state.is_broken() && !memory.exempt;
            let is_folder = path != self.top && self.tracker.checkout().root().join(&path).is_dir();
            if let Some(area) = self.area_of(&format!("{path}{}", if is_folder { "/" } else { "" }))
            {
                *is_stale_in.entry(area).or_default() |= is_stale;
            }
            self.cited.insert(path);
        }
        for (area, is_stale) in is_stale_in {
            let area = self.areas.entry(area).or_default();
            area.memories += 1;
            area.stale += usize::from(is_stale);
            area.listed += usize::from(!bears_on_all);
            area.listed_stale += usize::from(!bears_on_all && is_stale_anywhere);
        }
    }

    pub fn areas(mut self) -> Vec<Area> {
        for file in self.tracker.files() {
            if let Some(area) = self.area_of(file) {
                let area = self.areas.entry(area).or_default();
                area.files += 1;
                area.cited_files += usize::from(self.cited.contains(file));
            }
        }
        let stale_above = self.above.iter().filter(|is_stale| **is_stale).count();
        let whole = |(path, area): (String, Area)| Area {
            path,
            listed: area.listed + self.above.len(),
            listed_stale: area.listed_stale + stale_above,
            ..area
        };
        self.areas.into_iter().map(whole).collect()
    }
}
