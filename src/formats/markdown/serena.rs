//! Serena's memories, with citations and links in their front matter or inline.

use serde_json::Value;

use super::{Document, INDEX, Place, Reading, plain};
use crate::domain::citation::Span;
use crate::domain::content::check_field;
use crate::domain::error::{Error, Result};
use crate::domain::reference::{Part, Reference};
use crate::domain::vocabulary::LinkType;
use crate::formats::fields::{Fields, wrong_type};
use crate::formats::{Declared, Note, Pointer, Row};
use crate::prose::prose_lines;

pub const FOLDER: &str = ".serena/memories";

pub fn is_its_file(document: &Document) -> bool {
    ["citations", "links"].iter().any(|key| document.fields.0.contains_key(*key))
        || ["[cite:", "[link:"].iter().any(|mark| document.body.contains(mark))
}

pub fn read(document: &Document, place: Place) -> Reading {
    if matches!(place.file_name(), "README.md" | "CLAUDE.md") && !is_its_file(document) {
        return Err(INDEX);
    }
    plain::refuse_non_notes(document, place)?;
    Ok(vec![Row::of(1, note(document, place))])
}

fn note(document: &Document, place: Place) -> Result<Note> {
    let mut fields = document.fields.clone();
    let mut note = plain::note(document, place, &mut fields)?;
    note.declared = declared_in(document, &mut fields)?;
    note.stated.push("exempt");
    let links = match fields.0.remove("links") {
        Some(Value::Array(links)) => links,
        other => Vec::from_iter(other),
    };
    for link in links {
        let mut link = match link {
            Value::Object(link) => Fields::new(link),
            Value::String(name) => {
                Fields::new([("related".to_owned(), name.into())].into_iter().collect())
            }
            _ => continue,
        };
        if let Some(target) = link.any_text(&["target_id", "target"])? {
            add_link(
                &mut note,
                &link.any_text(&["link_type", "type"])?.unwrap_or("related".into()),
                target,
            );
            continue;
        }
        for word in link.0.clone().keys() {
            link.list(word)?.into_iter().for_each(|target| add_link(&mut note, word, target));
        }
    }
    for (word, target) in inline(&document.body, "[link:") {
        add_link(&mut note, word, target.to_owned());
    }
    for (kind, target) in inline(&document.body, "[cite:") {
        match kind {
            "file" | "function" => note.declared.push(Declared {
                reference: Reference::parse(target)?,
                words: vec![format!("({target})")],
            }),
            "memory" | "adr" => add_link(&mut note, "related", target.to_owned()),
            // Issues, pull requests and URLs are not code, and stay in the text.
            _ => {}
        }
    }
    Ok(note)
}

/// The `citations` of the front matter: each a reference, or a mapping with `path`, `line` and `snippet`.
pub fn declared_in(document: &Document, fields: &mut Fields) -> Result<Vec<Declared>> {
    let items = match fields.0.remove("citations") {
        Some(Value::Array(items)) => items,
        None | Some(Value::Null) => Vec::new(),
        Some(Value::String(only)) => vec![only.into()],
        Some(_) => return Err(wrong_type("citations", "a list")),
    };
    let as_written = |words: Vec<String>| {
        words.into_iter().filter(|words| document.yaml.contains(words)).collect()
    };
    let declared = |item: Value| match item {
        Value::String(text) => {
            Ok(Declared { reference: Reference::parse(&text)?, words: as_written(vec![text]) })
        }
        Value::Object(item) => {
            let mut item = Fields::new(item);
            let path = item.any_text(&["path", "file"])?.ok_or_else(|| {
                Error::invalid("a citation has no `path`")
                    .with_hint("add it, or remove the citation")
            })?;
            let (line, snippet, mut reference) = (
                item.any_text(&["line", "lines"])?.map(|line| {
                    item.text("end_line")
                        .ok()
                        .flatten()
                        .map_or(line.clone(), |end| format!("{line}-{end}"))
                }),
                item.text("snippet")?,
                Reference::parse(&path)?,
            );
            check_field("a snippet", snippet.as_deref().unwrap_or_default())?;
            if let Some(line) = &line {
                reference.part = Part::Lines(lines(line).ok_or_else(|| {
                    Error::invalid(format!("the citation of {path} has the line \"{line}\""))
                        .with_hint("give a number from 1, or a range such as 4-6")
                })?);
            }
            reference.snippet = snippet.clone();
            let words = [
                Some(path),
                line.map(|line| format!("line: {line}")),
                snippet,
                item.text("verified")?,
            ];
            Ok(Declared { reference, words: as_written(words.into_iter().flatten().collect()) })
        }
        _ => Err(wrong_type("citations", "a list of paths or mappings")),
    };
    items.into_iter().map(declared).collect()
}

fn lines(text: &str) -> Option<Span> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Span::try_from([first.trim().parse().ok()?, last.trim().parse().ok()?]).ok()
}

fn add_link(note: &mut Note, word: &str, name: String) {
    let link_type = word.to_lowercase().trim_end_matches("_to").parse().unwrap_or_else(|_| {
        note.warnings.push(format!("its link of type \"{word}\" was read as related"));
        LinkType::Related
    });
    note.links.insert(0, Pointer { link_type, name });
}

/// The type and target of each `[cite:TYPE](TARGET)` or `[link:TYPE](TARGET)`, outside code.
fn inline<'t>(text: &'t str, opening: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let prose = prose_lines(text).flat_map(|line| line.split('`').step_by(2));
    prose.flat_map(move |prose| prose.split(opening).skip(1)).filter_map(|rest| {
        let (kind, rest) = rest.split_once("](")?;
        Some((kind, rest.split_once(')')?.0.trim()))
    })
}
