//! A CodeTour: a memory for each step, which cites the step's lines.

use std::collections::HashMap;

use serde_json::Value;

use crate::domain::citation::Span;
use crate::domain::content::tidy;
use crate::domain::encoding::text_of;
use crate::domain::error::{Error, Result};
use crate::domain::reference::{Part, Reference};
use crate::domain::vocabulary::Format;
use crate::formats::{Declared, Identity, Note, Parsed, Row};

pub fn parse(bytes: &[u8]) -> Parsed {
    let rows = steps(bytes).unwrap_or_else(|error| vec![Row::of(1, Err(error))]);
    Parsed { left_out: rows.is_empty().then_some("empty"), ..Parsed::new(Format::CodeTour, rows) }
}

fn steps(bytes: &[u8]) -> Result<Vec<Row>> {
    let invalid = |cause: String| {
        Error::invalid(format!("it is not a tour: {cause}")).with_hint("correct it in CodeTour")
    };
    let text = text_of(bytes)?;
    let tour: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| invalid(cause.to_string()))?;
    let steps = tour["steps"].as_array().ok_or_else(|| invalid("it has no `steps`".into()))?;
    let mut seen = HashMap::<&str, usize>::new();
    let mut rows = Vec::new();
    // The tour's own description is read like a step's.
    for (position, step) in (1..).zip(steps).chain([(1, &tour)]) {
        let Some(description) = step["description"].as_str().filter(|it| !it.trim().is_empty())
        else {
            continue;
        };
        // Not its position, so that a new step in the middle leaves the others as they are.
        let name = ["title", "file", "directory"]
            .iter()
            .find_map(|key| step[key].as_str())
            .unwrap_or("step");
        let count = seen.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let key = if *count > 1 { format!("{name}-{count}") } else { name.to_owned() };
        let mut titles: Vec<_> =
            [&tour, step].iter().filter_map(|it| it["title"].as_str()).collect();
        titles.dedup();
        let mut note = Note::new(
            Identity::Key(key.clone()),
            tidy(&format!("{}\n\n{description}", titles.join(": "))),
        );
        note.content.external_id = Some(key);
        let opening =
            description.split(['\n', '\r', '"', '\\']).find(|part| !part.trim().is_empty());
        note.anchor = opening.filter(|words| text.contains(words)).map(str::to_owned);
        rows.push(Row::of(position, place(step, &text).map(|declared| Note { declared, ..note })));
    }
    Ok(rows)
}

fn place(step: &Value, text: &str) -> Result<Vec<Declared>> {
    let Some(path) = step["file"].as_str().or(step["directory"].as_str()) else {
        return Ok(Vec::new());
    };
    let line = |value: &Value| value["line"].as_u64().and_then(|line| line.try_into().ok());
    let selected = line(&step["selection"]["start"]).zip(line(&step["selection"]["end"]));
    let lines = selected.or(line(step).map(|line| (line, line)));
    let mut reference = Reference::parse(path)?;
    if let Some(span) = lines.and_then(|(first, last)| Span::try_from([first, last]).ok()) {
        reference.part = Part::Lines(span);
    }
    let words =
        lines.map(|(first, _)| format!("\"line\": {first}")).into_iter().chain([path.to_owned()]);
    Ok(vec![Declared { reference, words: words.filter(|words| text.contains(words)).collect() }])
}
