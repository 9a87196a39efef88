//! The form with a memory's fields and citations, and what a person has changed in it.

use askama::Template;
use engmem::internal::Amendment;
use engmem::{Details, Error, Evidence, Kind, Memory, Result, Severity, Timestamp};

use super::fields::Fields;

#[derive(Template)]
#[template(path = "details.html")]
pub struct DetailsForm {
    pub values: Fields,
}

/// What the form holds before anything is typed.
pub fn values_of(memory: &Memory) -> Fields {
    let (provenance, day) = (&memory.provenance, |at: Timestamp| at.day());
    let places: Vec<_> = memory.citations.iter().map(|citation| citation.place()).collect();
    let values = [
        ("kind", Some(memory.kind.to_string())),
        ("severity", Some(memory.severity.to_string())),
        ("tags", Some(memory.tags.join(", "))),
        ("cite", Some(places.join("\n"))),
        ("evidence", Some(provenance.evidence.to_string())),
        ("origin", provenance.origin.clone()),
        ("source", provenance.source.clone()),
        ("scope", provenance.scope.clone()),
        ("observed_at", provenance.observed_at.map(day)),
        ("valid_from", Some(day(memory.valid_from))),
        ("valid_until", memory.valid_until.map(day)),
        ("max_age_days", memory.max_age_days.map(|days| days.to_string())),
        ("exempt", memory.exempt.then(|| "on".to_owned())),
    ];
    // Code may shift while the form is open, so it says which citation each line stood for.
    let cited =
        memory.citations.iter().map(|it| ("cited", Some(format!("{} {}", it.id, it.place()))));
    let given = values.into_iter().chain(cited);
    let pairs = given.filter_map(|(name, value)| Some((name.to_owned(), value?)));
    Fields { pairs: pairs.collect(), ..Fields::default() }
}

pub fn places(form: &Fields) -> impl Iterator<Item = &str> {
    form.text("cite").lines().map(str::trim).filter(|place| !place.is_empty())
}

/// The fields of `form` that are no longer as they were `before`.
pub fn changed_details(form: &Fields, before: &Fields, now: Timestamp) -> Result<Details> {
    // A field of one line cannot hold a line end, so the browser has dropped any.
    let flat =
        |fields: &Fields, name| fields.text(name).replace(['\r', '\n'], "").trim().to_owned();
    let changed = |name| Some(flat(form, name)).filter(|new| *new != flat(before, name));
    let date = |name| {
        let parse =
            |text: String| (!text.is_empty()).then(|| Timestamp::parse_at(&text, now)).transpose();
        changed(name).map(parse).transpose()
    };
    let days = |text: String| {
        (!text.is_empty()).then(|| text.parse()).transpose().map_err(|_| {
            Error::invalid(format!("\"{text}\" is not a number of days"))
                .with_hint("give a whole number, or leave it empty")
        })
    };
    let mut details = Details::default();
    details.kind = changed("kind").map(|word| word.parse()).transpose()?;
    details.severity = changed("severity").map(|word| word.parse()).transpose()?;
    details.evidence = changed("evidence").map(|word| word.parse()).transpose()?;
    details.exempt = changed("exempt").map(|tick| !tick.is_empty());
    (details.origin, details.source) = (changed("origin"), changed("source"));
    details.scope = changed("scope");
    details.observed_at = date("observed_at")?.flatten();
    details.valid_from = date("valid_from")?.flatten();
    details.valid_until = date("valid_until")?;
    details.max_age_days = changed("max_age_days").map(days).transpose()?;
    Ok(details)
}

pub fn amendment(form: &Fields, memory: &Memory, now: Timestamp) -> Result<Amendment> {
    let cited: Vec<_> = form.all("cited").filter_map(|cited| cited.split_once(' ')).collect();
    let dropped = cited.iter().filter(|(_, old)| places(form).all(|place| place != *old));
    let added = places(form).filter(|place| cited.iter().all(|(_, old)| old != place));
    let mut amendment = Amendment {
        uncite: dropped.map(|(id, _)| (*id).to_owned()).collect(),
        share: !form.text("share").is_empty(),
        ..Amendment::default()
    };
    amendment.edit.details = changed_details(form, &values_of(memory), now)?;
    amendment.edit.tags = Some(vec![form.text("tags").to_owned()]);
    amendment.edit.add_citations = added.map(String::from).collect();
    Ok(amendment)
}
