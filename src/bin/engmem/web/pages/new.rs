use askama::Template;
use engmem::{Evidence, Kind, NewMemory, Result, Severity};

use crate::labels;
use crate::web::details::{DetailsForm, changed_details, places, untouched};
use crate::web::fields::{Fields, tags_in};
use crate::web::ledger::Notice;
use crate::web::visit::{Reply, Visit};

#[derive(Template)]
#[template(path = "new.html")]
struct Page {
    details: DetailsForm,
}

fn defaults() -> Fields {
    untouched([
        ("kind", Kind::Note.to_string()),
        ("severity", Severity::Medium.to_string()),
        ("evidence", Evidence::DirectStatement.to_string()),
    ])
}

pub fn show(_: &mut Visit) -> Result<Reply> {
    Reply::page("Add a memory", Page { details: DetailsForm { values: defaults() } })
}

pub fn add(visit: &mut Visit) -> Result<Reply> {
    Ok(store(visit).map_or_else(
        |error| {
            let page = Page { details: DetailsForm { values: visit.fields.clone() } };
            Reply::Refusal { error, body: page.to_string() }
        },
        Reply::Done,
    ))
}

fn store(Visit { engmem, now, fields, warnings }: &mut Visit) -> Result<Notice> {
    let mut new = NewMemory::new(fields.text("text"));
    new.details = changed_details(fields, *now)?;
    new.tags = tags_in(fields.text("tags"));
    new.citations = places(fields).map(String::from).collect();
    [new.draft, new.private] = ["draft", "private"].map(|name| !fields.text(name).is_empty());
    let (stored, receipt) = engmem.undoably(|engmem| engmem.store(&new, *now))?;
    warnings.extend(labels::remarks_on(&stored));
    Ok(Notice::of_write(labels::stored(&stored), &[stored.memory], receipt))
}
