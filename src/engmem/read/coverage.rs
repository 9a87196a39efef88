//! Where in the repository memory is dense, out of date or absent.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::memory::{Citation, Memory};
use super::place::Place;
use crate::code::Tracker;
use crate::domain::citation::is_within;
use crate::domain::error::{Error, Result};
use crate::domain::scope::{is_pattern, stem};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Outlook;
use crate::engmem::Engmem;

/// A file or a folder, and how much is known about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
    /// The memories that a sign in it makes outdated, whether or not they cite it.
    pub outdated: usize,
    /// The memories that a sign in it makes doubtful.
    pub doubtful: usize,
    /// How many memories a filter for its path lists. Those that cite a folder above it are too.
    #[serde(skip)]
    pub listed: usize,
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
            let mut ids = inspector.may_cite(&[Place::whole(&top)])?;
            ids.extend(inspector.reader.resting_on_any(|path| is_within(path, &top))?);
            let ids = inspector.reader.select_all(&inspector.in_force(Some(ids))?)?;
            inspector.each(&ids, |_, memory| memory.map(|memory| tally.add(&memory)))?;
            Ok(tally.areas())
        })
    }
}

/// The paths of the signs that give a memory its outlook.
fn paths_at_fault(memory: &Memory) -> impl Iterator<Item = &str> {
    let gravest = memory.signs.iter().filter(|sign| sign.outlook == memory.outlook);
    gravest.filter_map(|sign| sign.path.as_deref())
}

/// Whether the area with this path counts the memory as outdated or doubtful.
pub fn is_at_fault(area: &str, memory: &Memory) -> bool {
    paths_at_fault(memory).any(|path| path == area || area.ends_with('/') && path.starts_with(area))
}

/// The counts for what stands directly in one folder.
pub struct Tally<'a> {
    top: &'a str,
    tracker: &'a Tracker<'a>,
    areas: BTreeMap<String, Area>,
    cited: BTreeSet<String>,
    /// How many memories cite the folder itself or one above it.
    above: usize,
}

impl<'a> Tally<'a> {
    pub fn new(top: &'a str, tracker: &'a Tracker<'a>) -> Self {
        Self { top, tracker, areas: BTreeMap::new(), cited: BTreeSet::new(), above: 0 }
    }

    fn area_of(&self, path: &str) -> Option<String> {
        let prefix = if self.top == "." { 0 } else { self.top.len() + 1 };
        let end = path
            .get(prefix..)
            .and_then(|rest| rest.find('/'))
            .map_or(path.len(), |at| prefix + at + 1);
        is_within(path, self.top).then(|| path[..end].to_owned())
    }

    pub fn add(&mut self, memory: &Memory) {
        let is_above = |it: &Citation| it.line.is_none() && is_within(self.top, &it.path);
        let bears_on_all = memory.citations.iter().any(is_above);
        self.above += usize::from(bears_on_all);
        let mut is_stale_in = BTreeMap::<String, bool>::new();
        for Citation { path, state, .. } in &memory.citations {
            let is_folder = path != self.top && self.tracker.checkout().root().join(path).is_dir();
            let slash = if is_folder { "/" } else { "" };
            if let Some(area) = self.area_of(&format!("{path}{slash}")) {
                *is_stale_in.entry(area).or_default() |= state.is_broken() && !memory.exempt;
            }
            self.cited.insert(path.clone());
        }
        for (area, is_stale) in is_stale_in {
            let area = self.areas.entry(area).or_default();
            area.memories += 1;
            area.stale += usize::from(is_stale);
            area.listed += usize::from(!bears_on_all);
        }
        let at_fault: BTreeSet<_> =
            paths_at_fault(memory).filter_map(|path| self.area_of(path)).collect();
        for area in at_fault {
            let area = self.areas.entry(area).or_default();
            area.outdated += usize::from(memory.outlook == Outlook::Outdated);
            area.doubtful += usize::from(memory.outlook == Outlook::Doubtful);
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
        let whole =
            |(path, area): (String, Area)| Area { path, listed: area.listed + self.above, ..area };
        self.areas.into_iter().map(whole).collect()
    }
}
