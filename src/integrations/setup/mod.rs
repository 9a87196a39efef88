//! Editing coding clients' settings, without disturbing anything else in them.

mod clients;
mod command;
mod entry;
mod guidance;
mod instructions;
mod json;
mod site;
mod toml;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::programs::is_on_path;
use crate::code::{read_exactly, remove_file, replace_file};
use crate::domain::diff;
use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Client;
use entry::Entry;
pub use site::Site;

/// What connecting or disconnecting did, or would do.
#[derive(Clone, Debug, Serialize)]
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
pub struct FileChange {
    /// Relative to the checkout, or for a file of the user's, absolute.
    pub path: String,
    /// `create`, `edit` or `remove`.
    pub action: &'static str,
    /// A unified diff, with secrets masked.
    pub diff: String,
}

pub fn in_use(site: &Site) -> Vec<Client> {
    let places = [Some(site.root().to_owned()), etcetera::home_dir().ok()];
    let is_in_use = |client: &Client| {
        let (program, signs) = clients::signs(*client);
        let has_sign = |place: &PathBuf| signs.iter().any(|sign| place.join(sign).exists());
        is_on_path(program) || places.iter().flatten().any(has_sign)
    };
    Client::all().filter(is_in_use).collect()
}

/// The files that hold one of a client's entries, guidance aside.
fn files_with_entries(client: Client, site: &Site) -> Vec<PathBuf> {
    let is_there = |(path, entry): &(PathBuf, Entry)| {
        // One that cannot be parsed may have an entry too.
        path.extension().is_none_or(|extension| extension != "md")
            && site.text(path).is_some_and(|text| {
                entry.edit(&text, false).map_or(text.contains("engmem"), |without| without != text)
            })
    };
    clients::entries(client, site).into_iter().filter(is_there).map(|(path, _)| path).collect()
}

/// The files that a client loads from a folder as its instructions, the usual one first.
pub fn instructions_of(client: Client, site: &Site) -> Vec<String> {
    let mut names = instructions::read_by(client, site);
    names.extend((client != Client::Gemini).then(|| instructions::AGENTS.to_owned()));
    names
}

pub fn connected(site: &Site) -> Vec<Client> {
    let files: Vec<_> = Client::all().map(|it| (it, files_with_entries(it, site))).collect();
    // Copilot CLI and VS Code share a file, which shows neither while the other has more.
    let is_part_of = |own: &[PathBuf], other: &[PathBuf]| {
        own.len() < other.len() && own.iter().all(|path| other.contains(path))
    };
    let is_shown =
        |own: &[PathBuf]| !own.is_empty() && !files.iter().any(|(_, other)| is_part_of(own, other));
    files.iter().filter(|(_, own)| is_shown(own)).map(|(client, _)| *client).collect()
}

/// The files that clients share, such as AGENTS.md, stay as they are while one that is not
/// `leaving` needs them.
fn still_needed(leaving: &[Client], site: &Site) -> Vec<PathBuf> {
    let paths = |client: Client| clients::entries(client, site).into_iter().map(|(path, _)| path);
    let theirs: Vec<_> = leaving.iter().copied().flat_map(paths).collect();
    let stays = |client: &Client| {
        files_with_entries(*client, site).iter().any(|path| !theirs.contains(path))
    };
    Client::all().filter(stays).flat_map(paths).filter_map(|path| site.file(&path).ok()).collect()
}

pub fn run(site: &Site, clients: &[Client], connect: bool, dry_run: bool) -> Setup {
    let mut setup = Setup {
        clients: clients.to_vec(),
        changes: Vec::new(),
        errors: Vec::new(),
        next_steps: Vec::new(),
    };
    let still_needed = if connect { Vec::new() } else { still_needed(clients, site) };
    // By real path, since CLAUDE.md is often a symlink to AGENTS.md.
    let mut files: BTreeMap<PathBuf, Vec<Entry>> = BTreeMap::new();
    for &client in clients {
        let mut entries = clients::entries(client, site);
        if !connect && let Site::Checkout(_) = site {
            // The team's files may have changed since the guidance was placed.
            let elsewhere = instructions::read_by(client, site).into_iter();
            let elsewhere = elsewhere.filter(|name| site.text(name).is_some());
            entries.extend(elsewhere.map(|name| (name.into(), Entry::Guidance(String::new()))));
        }
        for (path, entry) in entries {
            match site.file(&path) {
                Ok(file) if still_needed.contains(&file) => {}
                Ok(file) => files.entry(file).or_default().push(entry),
                Err(error) => setup.errors.push(error),
            }
        }
    }
    if connect && let Site::Checkout(checkout) = site {
        let ignored =
            files.keys().map(|file| site.shown(file)).filter(|path| checkout.ignores(path));
        setup.next_steps.extend(ignored.map(|path| {
            format!("Git ignores {path}, so your teammates will not get it until you run `git add -f {path}`.")
        }));
    }
    for (file, entries) in files {
        match change(site, &file, &entries, connect, dry_run) {
            Ok(change) => setup.changes.extend(change),
            Err(error) => setup.errors.push(error),
        }
    }
    if connect && !setup.changes.is_empty() {
        setup.next_steps.extend(clients.iter().flat_map(|client| next_steps(*client, site)));
    }
    if connect && !is_on_path("engmem") {
        setup.next_steps.push("Install engmem on the PATH: the clients start it by name.".into());
    }
    setup
}

fn next_steps(client: Client, site: &Site) -> impl Iterator<Item = String> {
    let read = instructions::read_by(client, site);
    let unread = instructions::file_for(client, site)
        .filter(|file| matches!(site, Site::Checkout(_)) && !read.contains(file));
    let unread = unread.zip(read.first()).map(|(file, usual)| {
        format!("The guidance is in {file}, which {client} does not read: a new {usual} would hide {file} from other clients.")
    });
    clients::next_step(client, site).map(String::from).into_iter().chain(unread)
}

fn change(
    site: &Site,
    file: &Path,
    entries: &[Entry],
    connect: bool,
    dry_run: bool,
) -> Result<Option<FileChange>> {
    let (path, present) = (site.shown(file), read_exactly(file)?);
    let old = present.as_deref().unwrap_or_default();
    let new = entries.iter().try_fold(old.to_owned(), |text, entry| entry.edit(&text, connect));
    let new = new.map_err(|why| {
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
        "remove" => remove_file(file, site.root())?,
        _ => replace_file(file, &new)?,
    }
    Ok(Some(FileChange { diff: diff::of_file(&path, old, &new), path, action }))
}
