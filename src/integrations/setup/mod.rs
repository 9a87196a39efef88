//! Editing coding clients' settings in a checkout, without disturbing anything else in them.

mod clients;
mod guidance;
mod json;
mod toml;

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use serde::Serialize;

use crate::code::{Checkout, read_exactly, remove_file, replace_file};
use crate::domain::diff;
use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Client;
use clients::{Entry, profile};

/// What connecting or disconnecting did, or would do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setup {
    /// The clients concerned.
    pub clients: Vec<Client>,
    /// The files that change.
    pub changes: Vec<FileChange>,
    /// Why some files were left alone.
    pub errors: Vec<Error>,
    /// What is left for the user to do.
    pub next_steps: Vec<String>,
}

/// A change to one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileChange {
    /// Relative to the checkout.
    pub path: String,
    /// `create`, `edit` or `remove`.
    pub action: &'static str,
    /// A unified diff, with secrets masked.
    pub diff: String,
}

fn all() -> impl Iterator<Item = Client> {
    Client::WORDS.iter().filter_map(|word| word.parse().ok())
}

pub fn is_on_path(program: &str) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    let names = ["", ".exe", ".cmd"].map(|ending| format!("{program}{ending}"));
    env::split_paths(&folders).any(|folder| names.iter().any(|name| folder.join(name).is_file()))
}

pub fn in_use(checkout: &Checkout) -> Vec<Client> {
    let places = [Some(checkout.root().to_owned()), etcetera::home_dir().ok()];
    let is_in_use = |client: &Client| {
        let profile = profile(*client, checkout);
        is_on_path(profile.program)
            || places
                .iter()
                .flatten()
                .any(|place| profile.signs.iter().any(|sign| place.join(sign).exists()))
    };
    all().filter(is_in_use).collect()
}

pub fn connected(checkout: &Checkout) -> Vec<Client> {
    let has_entry = |(path, entry): &(&str, Entry)| {
        let text = checkout.writable(path).and_then(|file| read_exactly(&file)).ok().flatten();
        // One that cannot be parsed may have an entry too.
        !matches!(entry, Entry::Guidance)
            && text.is_some_and(|text| {
                entry.edit(&text, false).map_or(text.contains("engmem"), |without| without != text)
            })
    };
    all().filter(|client| profile(*client, checkout).entries.iter().any(has_entry)).collect()
}

pub fn run(checkout: &Checkout, clients: &[Client], connect: bool, dry_run: bool) -> Setup {
    let mut setup = Setup {
        clients: clients.to_vec(),
        changes: Vec::new(),
        errors: Vec::new(),
        next_steps: Vec::new(),
    };
    // Several clients read AGENTS.md, and its lines stay for as long as one of them does.
    let staying =
        connected(checkout).into_iter().filter(|client| !connect && !clients.contains(client));
    let staying = staying.flat_map(|client| profile(client, checkout).entries);
    let still_needed: Vec<PathBuf> =
        staying.filter_map(|(path, _)| checkout.writable(path).ok()).collect();
    // By real path, since CLAUDE.md is often a symlink to AGENTS.md.
    let mut files: BTreeMap<PathBuf, Vec<Entry>> = BTreeMap::new();
    for (path, entry) in clients.iter().flat_map(|client| profile(*client, checkout).entries) {
        match checkout.writable(path) {
            Ok(file) if still_needed.contains(&file) => {}
            Ok(file) => files.entry(file).or_default().push(entry),
            Err(error) => setup.errors.push(error),
        }
    }
    for (file, entries) in files {
        let path = checkout.within(&file).unwrap_or_default();
        let change = || -> Result<Option<FileChange>> {
            let present = read_exactly(&file)?;
            let old = present.as_deref().unwrap_or_default();
            let new = entries
                .iter()
                .try_fold(old.to_owned(), |text, entry| entry.edit(&text, connect))
                .map_err(|why| {
                    Error::invalid(format!("{path} was left alone: {why}"))
                        .with_hint("correct the file, and run this again")
                })?;
            let action = match () {
                () if new == old => return Ok(None),
                () if present.is_none() => "create",
                () if new.is_empty() => "remove",
                () => "edit",
            };
            match action {
                _ if dry_run => {}
                "remove" => remove_file(&file, checkout.root())?,
                _ => replace_file(&file, &new)?,
            }
            Ok(Some(FileChange {
                diff: diff::of_file(&path, old, &new),
                path: path.clone(),
                action,
            }))
        };
        match change() {
            Ok(change) => setup.changes.extend(change),
            Err(error) => setup.errors.push(error),
        }
    }
    if connect && !setup.changes.is_empty() {
        setup
            .next_steps
            .extend(clients.iter().map(|client| profile(*client, checkout).next_step.to_owned()));
    }
    if connect && !is_on_path("engmem") {
        setup.next_steps.push("Put engmem on the PATH: the clients start it by name.".into());
    }
    setup
}

impl Entry {
    /// The file's text with this entry, or without it. Empty text stands for no file.
    fn edit(&self, text: &str, wanted: bool) -> Result<String, String> {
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
            Self::Guidance => guidance::with_guidance(body, wanted)?,
            Self::OwnFile(content) if body.is_empty() || body.contains(guidance::OWN_FILE_MARK) => {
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
