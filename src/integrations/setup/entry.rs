//! Something of engmem's in a client's file, and how it gets in and out.

use serde_json::Value;

use super::{guidance, json, toml};
use crate::formats::rule::OWN_FILE_MARK;

pub enum Entry {
    /// The member `engmem` of a JSON object.
    Server {
        under: &'static str,
        value: Value,
    },
    /// One item in the list of each event, under `hooks`.
    Hooks {
        events: Vec<(&'static str, Value)>,
        versioned: bool,
    },
    TomlServer,
    TomlHooks(Vec<(&'static str, Value)>),
    /// A marked block of these lines in a Markdown file.
    Guidance(String),
    /// A whole file.
    OwnFile(String),
    /// What an earlier run may have put where it does harm.
    Unwanted(Box<Entry>),
}

impl Entry {
    /// The file's text with this entry, or without it. Empty text stands for no file.
    pub fn edit(&self, text: &str, wanted: bool) -> Result<String, String> {
        if text.is_empty() && !wanted {
            return Ok(String::new());
        }
        let body = text.trim_start_matches('\u{feff}');
        let edited = match self {
            Self::Server { under, value } => {
                json::with_server(body, under, wanted.then_some(value))?
            }
            Self::Hooks { events, versioned } => {
                json::with_hooks(body, events, *versioned, wanted)?
            }
            Self::TomlServer => toml::with_server(body, wanted)?,
            Self::TomlHooks(events) => toml::with_hooks(body, events, wanted)?,
            Self::Guidance(lines) => guidance::with_guidance(body, wanted.then_some(lines))?,
            Self::Unwanted(entry) => return entry.edit(text, false),
            Self::OwnFile(content) if body.is_empty() || body.contains(OWN_FILE_MARK) => {
                if wanted {
                    content.clone()
                } else {
                    String::new()
                }
            }
            Self::OwnFile(_) if wanted => return Err("engmem did not write it".into()),
            Self::OwnFile(_) => body.to_owned(),
        };
        let [before, after] = [body, &edited].map(|text| text.replace("\r\n", "\n"));
        Ok(match () {
            () if before == after => text.to_owned(),
            () if edited.is_empty() => edited,
            () if body.contains("\r\n") => {
                format!("{}{}", &text[..text.len() - body.len()], after.replace('\n', "\r\n"))
            }
            () => format!("{}{edited}", &text[..text.len() - body.len()]),
        })
    }
}
