//! Cursor's rules: Markdown with a description, and the files that it applies to.

use super::document::{Document, titled};
use super::{Place, Reading, plain};
use crate::domain::error::Result;
use crate::formats::markup::ends_in;
use crate::formats::{Note, Row};

pub const FOLDER: &str = ".cursor/rules";

pub fn is_its_file(place: Place) -> bool {
    ends_in(place.source, &["mdc"]) || place.is_under(FOLDER)
}

pub fn read(document: &Document, place: Place) -> Reading {
    plain::refuse_non_notes(document, place)?;
    Ok(vec![Row::of(1, note(document, place))])
}

fn note(document: &Document, place: Place) -> Result<Note> {
    let mut fields = document.fields.clone();
    let (description, globs) = (fields.text("description")?, fields.list("globs")?);
    let mut note = plain::note(document, place, &mut fields)?;
    let text = &mut note.content.statement;
    match (description, document.title()) {
        (Some(description), None) => *text = titled(&description, text),
        (Some(description), Some(_)) if !text.contains(&description) => {
            let (title, rest) = text.split_once('\n').unwrap_or((text, ""));
            *text = titled(&format!("{title}\n\n{description}"), rest);
        }
        _ => {}
    }
    if !globs.is_empty() {
        *text += &format!("\n\nApplies to `{}`.", globs.join(","));
    }
    Ok(note)
}
