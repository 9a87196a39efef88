//! The form with a memory's fields and citations, and what a person has changed in it.
//!
//! Beside each field NAME goes `was.NAME`, which is what the field held when the person began. Only
//! the difference is saved, so the form never undoes what another writer has done meanwhile.

use askama::Template;
use engmem::internal::Amendment;
use engmem::{Details, Error, Evidence, Kind, Memory, Result, Severity, Timestamp};
use itertools::Itertools;

use super::fields::{Fields, tag_as_typed, tags_in};

#[derive(Template)]
#[template(path = "details.html")]
pub struct DetailsForm {
    pub values: Fields,
}

const NAMES: [&str; 13] = [
    "cite",
    "kind",
    "severity",
    "tags",
    "scope",
    "evidence",
    "source",
    "origin",
    "observed_at",
    "valid_from",
    "valid_until",
    "max_age_days",
    "exempt",
];

impl DetailsForm {
    fn before(&self, name: &str) -> String {
        self.values.text(&was(name)).to_owned()
    }
}

fn was(name: &str) -> String {
    format!("was.{name}")
}

/// A form that holds these values, and in which nothing has been typed.
pub fn untouched<'a>(values: impl IntoIterator<Item = (&'a str, String)>) -> Fields {
    let both = |(name, value): (&str, String)| [(was(name), value.clone()), (name.into(), value)];
    Fields { pairs: values.into_iter().flat_map(both).collect(), ..Fields::default() }
}

pub fn values_of(memory: &Memory) -> Fields {
    let (provenance, day) = (&memory.provenance, |at: Timestamp| at.day());
    let values = [
        ("kind", Some(memory.kind.to_string())),
        ("severity", Some(memory.severity.to_string())),
        ("tags", Some(memory.tags.iter().map(|tag| tag_as_typed(tag)).join(", "))),
        ("cite", Some(memory.citations.iter().map(|citation| citation.place()).join("\n"))),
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
    let cited = memory.citations.iter().map(|it| format!("{} {}", it.id, it.place())).join("\n");
    untouched(values.into_iter().filter_map(|(name, value)| Some((name, value?))))
        .with(&was("cite"), cited)
}

pub fn places(form: &Fields) -> impl Iterator<Item = &str> {
    form.text("cite").lines().map(str::trim).filter(|place| !place.is_empty())
}

pub fn changed_details(form: &Fields, now: Timestamp) -> Result<Details> {
    // A field of one line cannot hold a line end, so the browser has dropped any.
    let flat = |name: &str| form.text(name).replace(['\r', '\n'], "").trim().to_owned();
    let changed = |name| Some(flat(name)).filter(|new| *new != flat(&was(name)));
    let date = |name, label| {
        let parse =
            |text: String| (!text.is_empty()).then(|| Timestamp::parse_at(&text, now)).transpose();
        changed(name).map(parse).transpose().map_err(|error| error.about(label))
    };
    let days = |text: String| {
        (!text.is_empty()).then(|| text.parse()).transpose().map_err(|_| {
            Error::invalid(format!("Expires after days: \"{text}\" is not a number of days"))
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
    let observed_at = date("observed_at", "Observed on")?;
    let valid_from = date("valid_from", "Holds from")?;
    (details.observed_at, details.valid_from) = (observed_at.flatten(), valid_from.flatten());
    details.clears_observed_at = observed_at == Some(None);
    details.clears_valid_from = valid_from == Some(None);
    details.valid_until = date("valid_until", "Holds until")?;
    details.max_age_days = changed("max_age_days").map(days).transpose()?;
    Ok(details)
}

pub fn amendment(form: &Fields, now: Timestamp) -> Result<Amendment> {
    let cited: Vec<_> = form.text("was.cite").lines().filter_map(|it| it.split_once(' ')).collect();
    let dropped = cited.iter().filter(|(_, old)| places(form).all(|place| place != *old));
    let added = places(form).filter(|place| cited.iter().all(|(_, old)| old != place));
    let mut amendment = Amendment {
        uncite: dropped.map(|(id, _)| (*id).to_owned()).collect(),
        share: !form.text("share").is_empty(),
        ..Amendment::default()
    };
    let [old, new] = ["was.tags", "tags"].map(|name| tags_in(form.text(name)));
    amendment.edit.add_tags = new.iter().filter(|tag| !old.contains(tag)).cloned().collect();
    amendment.edit.remove_tags = old.into_iter().filter(|tag| !new.contains(tag)).collect();
    amendment.edit.details = changed_details(form, now)?;
    amendment.edit.add_citations = added.map(String::from).collect();
    Ok(amendment)
}
