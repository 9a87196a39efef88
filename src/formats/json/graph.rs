//! The knowledge graph of the reference MCP memory server: a memory for each entity.

use std::collections::HashMap;

use crate::domain::content::tidy_tags;
use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::LinkType;
use crate::formats::fields::Fields;
use crate::formats::{Identity, Incoming, Note, Pointer, Row};

/// The relations that have been read, by the entity that each leads from.
#[derive(Default)]
pub struct Relations(HashMap<String, Vec<(String, String)>>);

pub fn is_its_row(fields: &Fields) -> bool {
    ["entity_type", "relation_type"].iter().any(|name| fields.0.contains_key(*name))
        && !fields.0.contains_key("text")
}

fn required(fields: &mut Fields, name: &str) -> Result<String> {
    fields
        .text(name)?
        .ok_or_else(|| Error::invalid(format!("it has no `{name}`")).with_hint("add it"))
}

impl Relations {
    /// The note of an entity. A relation is kept for later.
    pub fn read(&mut self, fields: &mut Fields) -> Result<Option<Note>> {
        fields.0.remove("type");
        if let Some(verb) = fields.text("relation_type")? {
            let (from, to) = (required(fields, "from")?, required(fields, "to")?);
            self.0.entry(from).or_default().push((verb.replace('_', " "), to));
            return Ok(None);
        }
        let name = required(fields, "name")?;
        let observations =
            fields.list("observations")?.into_iter().map(|text| format!("\n- {text}"));
        let statement = format!("{name}\n{}", observations.collect::<String>());
        let mut note = Note::new(Identity::Key(name.clone()), statement.trim_end().to_owned());
        note.content.external_id = Some(name);
        note.tags = tidy_tags(&Vec::from_iter(
            fields.text("entity_type")?.map(|sort| format!("{sort:.50}")),
        ))?;
        Ok(Some(note))
    }

    /// Adds each relation to its entity, as a sentence and a link. Says which had none.
    pub fn join(mut self, rows: &mut [Row]) -> Option<String> {
        for row in rows {
            let Ok(Incoming::Note(note)) = &mut row.incoming else { continue };
            let from = note.content.external_id.clone().unwrap_or_default();
            for (verb, name) in self.0.remove(&from).unwrap_or_default() {
                note.content.statement += &format!("\n- {from} {verb} {name}");
                note.links.push(Pointer { link_type: LinkType::Related, name });
            }
            if let Err(error) = note.content.check() {
                row.incoming = Err(error);
            }
        }
        let first = self.0.keys().min()?;
        Some(format!(
            "relations from what is not among its entities, such as \"{first}\", were left out"
        ))
    }
}
