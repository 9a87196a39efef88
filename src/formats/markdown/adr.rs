//! Architecture decision records, in the forms of Nygard, MADR and log4brains.

use super::document::{label, labelled, linked_notes};
use super::{Document, INDEX, Place, Reading, TEMPLATE, plain};
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::mention::prose_lines;
use crate::domain::vocabulary::{Kind, LinkType, Status};
use crate::formats::fields::date_in;
use crate::formats::{Note, Pointer, Row};

const FOLDERS: [&str; 6] =
    ["adr", "adrs", "decisions", "decision-records", "decision_records", "architecture-decisions"];

/// The number that a record's name begins with, as in `0004-dns`, `ADR-004` or `20200924-use-x`.
pub fn number(name: &str) -> Option<u32> {
    let lower = name.trim().to_lowercase();
    let rest = lower.strip_prefix("adr").unwrap_or(&lower).trim_start_matches(['-', '_', ' ', '#']);
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn is_its_file(document: &Document, place: Place) -> bool {
    let has_section = |start: &str| {
        document.headings.iter().any(|heading| heading.title.to_lowercase().starts_with(start))
    };
    let has_the_form = has_section("decision") && (has_section("context") || has_section("status"));
    is_its_name(place) || has_the_form && !place.stem().eq_ignore_ascii_case("readme")
}

pub fn is_its_name(place: Place) -> bool {
    let folder = place.source.rsplit('/').nth(1).unwrap_or_default().to_lowercase();
    FOLDERS.contains(&&*folder)
        || place.stem().to_lowercase().starts_with("adr") && number(place.stem()).is_some()
}

pub fn read(document: &Document, place: Place) -> Reading {
    let stem = place.stem().to_lowercase();
    let words: Vec<&str> = stem
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !matches!(*word, "" | "adr" | "madr" | "decision" | "record"))
        .collect();
    match words[..] {
        ["readme" | "index" | "toc" | "summary"]
            if number(&stem).is_none_or(|number| number == 0) =>
        {
            return Err(INDEX);
        }
        _ if words.contains(&"template") && number(&stem).is_none_or(|number| number == 0) => {
            return Err(TEMPLATE);
        }
        _ => plain::refuse_non_notes(document, place)?,
    }
    Ok(vec![Row::of(1, note(document, place))])
}

fn note(document: &Document, place: Place) -> Result<Note> {
    let mut fields = document.fields.clone();
    let mut note = plain::note(document, place, &mut fields)?;
    let section = |name: &str| {
        let heading = document
            .headings
            .iter()
            .find(|heading| heading.title.trim_end_matches(':').eq_ignore_ascii_case(name));
        heading.map(|heading| document.under(heading)).unwrap_or_default()
    };
    let first_line = |text: &str| {
        prose_lines(text)
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with("<!--"))
            .map(str::to_owned)
    };
    let head = format!("{}\n{}", document.preamble(), section("status"));
    let in_heading = |name: &str| {
        document
            .headings
            .iter()
            .find_map(|heading| labelled(&heading.title, &[name]))
            .map(str::to_owned)
    };
    let field = |name: &str| {
        in_column(&head, name)
            .or_else(|| label(&head, &[name]))
            .or_else(|| in_heading(name))
            .filter(|value| !value.trim().is_empty())
    };
    note.content.kind = Kind::Decision;
    // The front matter's date is often that of the last change.
    let own_date = first_line(section("date")).or_else(|| field("Date"));
    note.content
        .created_at
        .take_if(|_| own_date.as_ref().is_some_and(|text| date_in(text).is_ok()));
    note.date(own_date);
    // log4brains begins a file's name with its day.
    let day = place.stem().get(..8).filter(|day| day.bytes().all(|byte| byte.is_ascii_digit()));
    note.date(day.map(|day| format!("{}-{}-{}", &day[..4], &day[4..6], &day[6..])));
    note.tags.extend(tidy_tags(&Vec::from_iter(label(document.preamble(), &["Tags"])))?);

    let said = fields
        .text("status")?
        .or_else(|| field("Status"))
        .or_else(|| first_line(section("status")));
    // A later word is added below the first, or the first is struck out.
    let is_final = |line: &&str| {
        ["deprecated", "rejected"]
            .iter()
            .any(|word| line.trim_start_matches(['-', '*', ' ']).to_lowercase().starts_with(word))
    };
    let said = prose_lines(section("status"))
        .find(is_final)
        .map(str::to_owned)
        .or(said)
        .unwrap_or_default();
    let said: String = said.split("~~").step_by(2).collect();
    let mut relations = vec![said.clone()];
    relations.extend(
        said.find("upersede")
            .and_then(|at| said.get(at.checked_sub(1)?..))
            .filter(|_| !said.to_lowercase().contains("part"))
            .map(str::to_owned),
    );
    relations.extend(
        prose_lines(&head)
            .chain(prose_lines(section("links")))
            .map(|line| labelled(line, &["Status"]).unwrap_or(line).to_owned()),
    );
    for key in ["supersedes", "superseded_by", "amends"] {
        relations.extend(
            fields
                .list(key)?
                .into_iter()
                .map(|target| format!("{} {target}", key.replace('_', " "))),
        );
    }
    relations.iter().for_each(|line| relate(&mut note, line));
    note.links.retain(|link| !note.successors.contains(&link.name));
    let words = said
        .to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .take(2)
        .collect::<Vec<_>>()
        .join("-");
    let (status, word) = match words.split('-').next().unwrap_or_default() {
        _ if !note.successors.is_empty() => (Status::Superseded, ""),
        "superseded" | "superceded" | "replaced" => (Status::Superseded, ""),
        "" | "accepted" | "approved" | "adopted" | "active" | "decided" | "implemented"
        | "done" | "final" | "amended" | "amends" | "supersedes" => (Status::Active, ""),
        "partly" | "partially" => (Status::Active, &*words),
        "rejected" | "declined" | "withdrawn" => (Status::Rejected, ""),
        "deprecated" | "obsolete" | "retired" => (Status::Archived, ""),
        word @ ("proposed" | "pending" | "draft" | "open" | "deferred" | "wip") => {
            (Status::Draft, word)
        }
        "on" | "in" | "under" => (Status::Draft, &*words),
        word => {
            note.warnings.push(format!(
                "its status, \"{word}\", is not one that engmem knows, so it is a draft"
            ));
            (Status::Draft, word)
        }
    };
    note.tags.extend(tidy_tags(&Vec::from_iter(
        (!word.is_empty()).then(|| format!("status:{word:.50}")),
    ))?);
    (note.content.status, note.content.source_status) = (status, Some(status));
    Ok(note)
}

/// The first value in a table's column of this name, if its header has more than a name and a value.
fn in_column(text: &str, name: &str) -> Option<String> {
    let mut rows = prose_lines(text).filter(|line| line.starts_with('|')).map(|row| {
        row.trim()
            .trim_matches('|')
            .split('|')
            .map(|cell| cell.trim_matches([' ', '*']))
            .collect::<Vec<_>>()
    });
    let header = rows.next().filter(|header| {
        header.iter().filter(|cell| ["status", "date"].contains(&&*cell.to_lowercase())).count()
            == 2
            || header.len() > 2
    })?;
    Some(
        (*rows.nth(1)?.get(header.iter().position(|cell| cell.eq_ignore_ascii_case(name))?)?)
            .to_owned(),
    )
}

/// Reads a line such as `Superseded by [title](file)` or `Amends ADR-010`.
fn relate(note: &mut Note, line: &str) {
    let plain = line
        .trim_start_matches(|c: char| !c.is_alphabetic())
        .replace(['*', ':'], "")
        .replace("uperced", "upersed");
    let after = |phrase: &str| {
        plain
            .get(..phrase.len())
            .filter(|start| start.eq_ignore_ascii_case(phrase))
            .map(|_| &plain[phrase.len()..])
    };
    let targets = |rest: &str| {
        let linked = linked_notes(rest);
        let named = rest
            .split([',', ';'])
            .flat_map(|part| part.split(" and "))
            .map(|part| part.trim().trim_start_matches('['));
        let named = named.filter(|part| number(part).is_some()).map(|part| {
            part.split([']', '('])
                .next()
                .unwrap_or(part)
                .trim()
                .trim_end_matches([')', '.'])
                .to_owned()
        });
        if linked.is_empty() { named.collect() } else { linked }
    };
    // "Supersedes ADR-3 in part" leaves the other standing.
    let is_partial = plain
        .to_lowercase()
        .split(|c: char| !c.is_alphabetic())
        .any(|word| matches!(word, "part" | "partly" | "partial" | "partially"));
    if let Some(rest) = after("superseded by").or(after("replaced by")).filter(|_| !is_partial) {
        note.successors.extend(targets(rest));
    }
    for (phrase, link_type) in [
        ("supersedes", if is_partial { LinkType::Refines } else { LinkType::Supersedes }),
        ("amends", LinkType::Refines),
    ] {
        for name in after(phrase).map(targets).unwrap_or_default() {
            note.links.insert(0, Pointer { link_type, name });
        }
    }
}
