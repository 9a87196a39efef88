use std::path::Path;

use askama::Template;
use engmem::{
    Citation, Corroboration, Error, Filter, Kind, Listing, Memory, Result, Search, Sign, Status,
    Timestamp,
};

use crate::text::{counted, preview, without_marks};
use crate::web::card::Labels;
use crate::web::fields::{Fields, PAGE_SIZE, Pager, tags_in};
use crate::web::visit::{Reply, Visit};
use crate::web::wording;

const SHOWN_CITATIONS: usize = 4;
const SHOWN_SIGNS: usize = 2;

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    fields: &'a Fields,
    /// A filter that is half typed is no reason to lose the form.
    results: Result<Results, Error>,
    is_filtered: bool,
    is_store_empty: bool,
    now: Timestamp,
}

struct Results {
    rows: Vec<Row>,
    /// Known for a listing, and not for a search.
    total: Option<usize>,
    warnings: Vec<String>,
    pager: Pager,
}

struct Row {
    memory: Memory,
    passage: String,
    is_weak: bool,
}

pub fn show(visit: &mut Visit) -> Result<Reply> {
    let results = match results(visit) {
        Err(error) if !error.is_bad_input() => return Err(error),
        results => results.map_err(wording::for_the_page),
    };
    let Visit { engmem, fields, now, .. } = visit;
    let is_filtered =
        Filter::FIELDS.iter().chain(&["signs_in"]).any(|it| !fields.text(it).is_empty());
    let has_none = results.as_ref().is_ok_and(|it| it.rows.is_empty());
    let is_store_empty = has_none && engmem.stats()?.counts.memories == 0;
    Reply::page("Search", Page { fields, results, is_filtered, is_store_empty, now: *now })
}

/// A day that is picked from a calendar stands for the whole of it, as far as it has come. The
/// script says which day it is where the person is.
fn end_of(day: &str, fields: &Fields, now: Timestamp) -> String {
    match day.parse::<Timestamp>() {
        _ if day == now.day() || day == fields.text("today") => now.to_string(),
        Ok(start) if start.day() == day => format!("{day}T23:59:59.999Z"),
        _ => day.to_owned(),
    }
}

/// Whether it is an id as engmem prints one, with or without its prefix.
fn is_an_id(query: &str) -> bool {
    query.starts_with("mem_") || query.len() >= 8 && query.bytes().all(|it| it.is_ascii_hexdigit())
}

fn results(Visit { engmem, now, fields, .. }: &mut Visit) -> Result<Results> {
    let given = |field| {
        Ok(match field {
            "tag" => fields.all(field).flat_map(tags_in).collect(),
            "as_of" | "known_at" => fields.all(field).map(|it| end_of(it, fields, *now)).collect(),
            _ => fields.all(field).map(String::from).collect(),
        })
    };
    let mut filter = Filter::from_fields(given, *now)?;
    filter.signs_in = fields.all("signs_in").map(String::from).next();
    let offset = fields.offset();
    if fields.text("q").is_empty() {
        let mut listing = Listing::default();
        (listing.filter, listing.offset, listing.limit) = (filter, offset, PAGE_SIZE);
        let page = engmem.list(&listing, *now)?;
        return Ok(Results {
            rows: page.results.into_iter().map(Row::of).collect(),
            total: Some(page.total),
            warnings: Vec::new(),
            pager: fields.pager(page.total),
        });
    }
    if let Some(id) = Some(fields.text("q").trim()).filter(|query| is_an_id(query))
        && let Ok(memory) = engmem.show(id, *now)
    {
        let (rows, pager) = (vec![Row::of(memory)], fields.pager(1));
        return Ok(Results { rows, total: None, warnings: Vec::new(), pager });
    }
    let mut search = Search::new(fields.text("q"));
    // What turns up while a query is half typed has not been put to use.
    (search.filter, search.limit, search.record) = (filter, PAGE_SIZE + 1, false);
    search.offset = Some(offset);
    let found = engmem.find(&search, *now)?;
    let pager = fields.pager(offset + found.results.len());
    let hits = found.results.into_iter().take(PAGE_SIZE);
    let rows = hits
        .map(|hit| Row {
            memory: hit.memory,
            passage: without_marks(&hit.passage),
            is_weak: hit.weak,
        })
        .collect();
    Ok(Results { rows, total: None, warnings: found.warnings, pager })
}

impl Page<'_> {
    fn labels<'m>(&self, memory: &'m Memory) -> Labels<'m> {
        Labels { memory, now: self.now }
    }

    /// The statuses to choose from. That of the citations is among them only if a link has asked for it.
    fn statuses(&self) -> Vec<&'static str> {
        let asked = Corroboration::WORDS.iter().filter(|word| **word == self.fields.text("status"));
        Status::WORDS.iter().chain(asked).copied().collect()
    }

    /// The first few, led by those that put it in this list: one at the path, and one that is broken.
    fn citations<'m>(&self, memory: &'m Memory) -> Vec<&'m Citation> {
        let asked = self.fields.text("path").split([':', '#', '*']).next().unwrap_or_default();
        let asked = Path::new(asked.trim().trim_start_matches("./"));
        let is_here = |it: &Citation| {
            it.path == "." || Path::new(&it.path).starts_with(asked) || asked.starts_with(&it.path)
        };
        let mut shown = Vec::from_iter(&memory.citations);
        shown.sort_by_key(|it| (!is_here(it), it.valid));
        if let [_, rest @ ..] = &mut shown[..] {
            rest.sort_by_key(|it| it.valid);
        }
        shown.truncate(SHOWN_CITATIONS);
        shown
    }
}

impl Row {
    fn of(memory: Memory) -> Self {
        Self { passage: preview(&without_marks(&memory.statement), 320), memory, is_weak: false }
    }

    fn leading_signs(&self) -> &[Sign] {
        self.memory.signs.get(..SHOWN_SIGNS).unwrap_or(&self.memory.signs)
    }

    /// The first line of a document.
    fn title(&self) -> Option<String> {
        let (first, _) = self.memory.statement.split_once("\n\n")?;
        (!first.contains('\n') && first.len() < 160).then(|| without_marks(first))
    }

    fn excerpt(&self) -> String {
        self.passage.strip_prefix(&self.title().unwrap_or_default()).unwrap_or(&self.passage).into()
    }
}
