//! Where in the repository memory is dense, stale or absent.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Engmem;
use crate::domain::citation::is_within;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;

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
}

impl Engmem {
    /// What stands directly in a folder, or one file alone, in the order of their names.
    pub fn coverage(&mut self, path: &str, now: Timestamp) -> Result<Vec<Area>> {
        let top = self.checkout.relative(path)?;
        let prefix = if top == "." { 0 } else { top.len() + 1 };
        let area_of = |path: &str| {
            let end = path
                .get(prefix..)
                .and_then(|rest| rest.find('/'))
                .map_or(path.len(), |at| prefix + at + 1);
            is_within(path, &top).then(|| path[..end].to_owned())
        };
        self.inspect(now, |inspector| {
            let (mut areas, mut cited) = (BTreeMap::<String, Area>::new(), BTreeSet::new());
            let ids = inspector.reader.select_all(
                &inspector.in_force(Some(inspector.may_cite(std::slice::from_ref(&top))?))?,
            )?;
            inspector.each(&ids, |_, memory| {
                let (memory, mut is_stale_in) = (memory?, BTreeMap::<String, bool>::new());
                for citation in memory.citations {
                    let is_folder = citation.path != top
                        && inspector.tracker.checkout().root().join(&citation.path).is_dir();
                    if let Some(area) =
                        area_of(&format!("{}{}", citation.path, if is_folder { "/" } else { "" }))
                    {
                        *is_stale_in.entry(area).or_default() |=
                            citation.state.is_broken() && !memory.exempt;
                    }
                    cited.insert(citation.path);
                }
                for (area, is_stale) in is_stale_in {
                    let area = areas.entry(area).or_default();
                    area.memories += 1;
                    area.stale += usize::from(is_stale);
                }
                Ok(())
            })?;
            for file in inspector.tracker.files() {
                if let Some(area) = area_of(file) {
                    let area = areas.entry(area).or_default();
                    area.files += 1;
                    area.cited_files += usize::from(cited.contains(file));
                }
            }
            Ok(areas.into_iter().map(|(path, area)| Area { path, ..area }).collect())
        })
    }
}
