use std::cmp::Reverse;

use askama::Template;
use engmem::internal::{Area, Overview};
use engmem::{Outlook, Result};

use crate::text::counted;
use crate::web::charts::Plot;
use crate::web::fields::{PAGE_SIZE, Pager, address};
use crate::web::ledger::Notice;
use crate::web::visit::{Reply, Visit};

const OUTLOOKS: [(Outlook, &str); 4] = [
    (Outlook::Outdated, "Something that it states is no longer so."),
    (Outlook::Doubtful, "A change may matter, or it is contradicted or expired."),
    (Outlook::Unaffected, "Nothing that bears on it has changed."),
    (Outlook::Unknown, "Nothing in it could be checked."),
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
    /// The widths of the bars, in percent of the most that any tile has.
    sound: usize,
    doubtful: usize,
    outdated: usize,
    churn: usize,
    folder_link: Option<String>,
    search_link: String,
    signs_link: String,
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
            "Scored {}: {} newly outdated, {} newly doubtful.",
            counted(report.memories, "memory"),
            report.newly_outdated.len(),
            report.newly_doubtful.len()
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
    let in_question = |area: &Area| area.outdated + area.doubtful;
    let most_memories = most(&|area| area.listed.max(in_question(area)));
    let most_commits = most(&commits);
    let mut sorted = Vec::from_iter(areas);
    sorted.sort_by_key(|area| {
        (!area.path.ends_with('/'), Reverse(commits(area)), Reverse(area.memories))
    });
    sorted.into_iter().map(move |area| {
        let churn = (100 * commits(area)).div_ceil(most_commits);
        let is_in_trouble = in_question(area) * 4 >= area.listed.max(1);
        let (class, verdict) = match area.memories {
            _ if is_in_trouble && area.outdated > 0 => ("outdated", "going out of date"),
            _ if is_in_trouble => ("doubtful", "going out of date"),
            0 if area.listed > 0 => ("absent", "only by a folder above"),
            0 if churn >= 25 && commits(area) > 1 => ("blind", "busy, no memory"),
            0 => ("absent", "no memory"),
            _ if area.memories >= area.files => ("dense", "dense"),
            _ => ("sparse", "sparse"),
        };
        Tile {
            area,
            name: last_part(&area.path),
            class,
            verdict,
            sound: 100 * area.listed.saturating_sub(in_question(area)) / most_memories,
            doubtful: (100 * area.doubtful).div_ceil(most_memories),
            outdated: (100 * area.outdated).div_ceil(most_memories),
            churn,
            folder_link: area
                .path
                .strip_suffix('/')
                .map(|folder| address("/health", &[("folder", folder)])),
            search_link: address("/search", &[("path", &area.path)]),
            signs_link: address("/search", &[("signs_in", &area.path)]),
        }
    })
}

impl Page<'_> {
    fn count(&self, outlook: &Outlook) -> usize {
        self.overview.counts.get(outlook).copied().unwrap_or(0)
    }
}
