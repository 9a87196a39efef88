use std::cmp::Reverse;

use askama::Template;
use engmem::internal::{Area, Overview};
use engmem::{Corroboration, Result};

use crate::text::counted;
use crate::web::charts::Plot;
use crate::web::fields::{PAGE_SIZE, Pager, address};
use crate::web::ledger::Notice;
use crate::web::visit::{Reply, Visit};

const STATUSES: [(Corroboration, &str); 5] = [
    (Corroboration::Supported, "The cited lines are unchanged."),
    (Corroboration::PathOnly, "The cited files exist."),
    (Corroboration::Unverified, "There was nothing to check."),
    (Corroboration::Stale, "The code changed, or the claim expired."),
    (Corroboration::Contradicted, "Another memory says otherwise."),
];

#[derive(Template)]
#[template(path = "health.html")]
struct Page<'a> {
    overview: &'a Overview,
    trend: Option<Plot>,
    /// Each folder above the one shown, and that one: its name and its address.
    trail: Vec<(&'a str, String)>,
    tiles: Vec<Tile<'a>>,
    here: String,
    is_store_empty: bool,
    pager: Pager,
}

struct Tile<'a> {
    area: &'a Area,
    name: &'a str,
    class: &'static str,
    verdict: &'static str,
    /// In percent of the most that any tile has.
    sound: usize,
    stale: usize,
    churn: usize,
    folder_link: Option<String>,
    search_link: String,
}

pub fn show(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Reply> {
    let folder = fields.text("folder").trim_end_matches('/');
    let overview = engmem.overview(if folder.is_empty() { "." } else { folder }, *now)?;
    let ends = folder
        .match_indices('/')
        .map(|(end, _)| end)
        .chain((!folder.is_empty()).then_some(folder.len()));
    let page = Page {
        overview: &overview,
        trend: Plot::of_runs(&overview.runs),
        trail: ends
            .map(|end| {
                (last_part(&folder[..end]), address("/health", &[("folder", &folder[..end])]))
            })
            .collect(),
        tiles: tiles(&overview.areas).skip(fields.offset()).take(PAGE_SIZE).collect(),
        here: fields.here(),
        is_store_empty: engmem.stats()?.counts.memories == 0,
        pager: fields.pager(overview.areas.len()),
    };
    Reply::page("Health", page)
}

pub fn recompute(Visit { engmem, now, warnings, .. }: &mut Visit) -> Result<Reply> {
    if engmem.stats()?.counts.memories == 0 {
        return Ok(Reply::Done(Notice::idle("There are no memories yet, so nothing was scored.")));
    }
    let report = engmem.recompute(*now)?;
    warnings.extend(report.warnings);
    Ok(Reply::Done(if report.stepped_aside {
        Notice::idle("Another recompute is running already.")
    } else {
        Notice::new(format!(
            "Scored {}: {} newly stale, {} recovered.",
            counted(report.memories, "memory"),
            report.newly_stale.len(),
            report.recovered.len()
        ))
    }))
}

/// A folder's keeps its slash.
fn last_part(path: &str) -> &str {
    &path[path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1)..]
}

/// Folders before files, and the busiest first.
fn tiles(areas: &[Area]) -> impl Iterator<Item = Tile<'_>> {
    let commits = |area: &Area| area.commits.unwrap_or(0);
    let most = |of: &dyn Fn(&Area) -> usize| areas.iter().map(of).max().unwrap_or(0).max(1);
    let (most_memories, most_commits) = (most(&|area| area.listed), most(&commits));
    let mut sorted = Vec::from_iter(areas);
    sorted.sort_by_key(|area| {
        (!area.path.ends_with('/'), Reverse(commits(area)), Reverse(area.memories))
    });
    sorted.into_iter().map(move |area| {
        let churn = (100 * commits(area)).div_ceil(most_commits);
        let (sound, stale) = (
            100 * (area.listed - area.listed_stale) / most_memories,
            (100 * area.listed_stale).div_ceil(most_memories),
        );
        let (class, verdict) = match area.memories {
            0 if area.listed > 0 => ("absent", "only by a folder above"),
            0 if churn >= 25 && commits(area) > 1 => ("blind", "busy, no memory"),
            0 => ("absent", "no memory"),
            _ if area.listed_stale * 4 >= area.listed => ("stale", "going stale"),
            _ if area.memories >= area.files => ("dense", "dense"),
            _ => ("sparse", "sparse"),
        };
        Tile {
            area,
            name: last_part(&area.path),
            class,
            verdict,
            sound,
            stale,
            churn,
            folder_link: area
                .path
                .strip_suffix('/')
                .map(|folder| address("/health", &[("folder", folder)])),
            search_link: address("/search", &[("path", &area.path)]),
        }
    })
}

impl Page<'_> {
    fn count(&self, status: &Corroboration) -> usize {
        self.overview.counts.get(status).copied().unwrap_or(0)
    }
}
