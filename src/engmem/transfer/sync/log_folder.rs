//! Writing into `.engmem/log/`, so that git will commit its files as they are and nothing else.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::code::{Git, GitError, PathRules, remove_drafts, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::stage::Stage;
use crate::engmem::Engmem;
use crate::files::entries;
use crate::formats::log;
use crate::lock::hold_lock;
use crate::store::sibling;

const ATTRIBUTES_FILE: &str = ".gitattributes";

const GENERATED: &str = "\
# engmem writes these files, so a pull request folds them.
*.json linguist-generated
.gitattributes !filter !diff
";

const UNFILTERED: &str = "\
# engmem reads these files from git's history, so git must store them as they are.
* !filter !working-tree-encoding !ident !diff !merge
";

impl Engmem {
    /// None if there is no log.
    pub(super) fn log_folder(&self) -> Result<Option<PathBuf>> {
        let folder = self.checkout.root().join(log::FOLDER);
        if folder.ancestors().take(2).any(|step| step.is_symlink())
            && folder.symlink_metadata().is_ok()
        {
            return Err(behind_a_symlink(log::FOLDER));
        }
        Ok(Some(folder).filter(|folder| folder.is_dir()))
    }

    pub(crate) fn has_log(&self) -> bool {
        self.checkout.root().join(log::FOLDER).is_dir()
    }

    pub(super) fn log_file(&self, event: &Event) -> Result<PathBuf> {
        self.plain_file(&log::path_of(event))
    }

    fn plain_file(&self, path: &str) -> Result<PathBuf> {
        let real = self.checkout.writable(path)?;
        if real != self.checkout.root().join(path) {
            return Err(behind_a_symlink(path));
        }
        Ok(real)
    }

    /// Writes these events, and clears away what a killed writer left. Returns what the user must
    /// know of the log's attributes.
    pub(super) fn write_to_log(&mut self, events: &[Event]) -> Result<Option<String>> {
        let folder = self.log_folder()?;
        if events.is_empty() && folder.is_none() {
            return Ok(None);
        }
        // The store hears of it first, so that no file can be committed unnoticed.
        let new: Vec<_> = events.iter().filter(|it| it.reception.stage == Stage::Local).collect();
        if !new.is_empty() {
            self.store.write(|writer| {
                // An event that was undone during this sync counts again, since its file is being written.
                let set = |event: &&Event| writer.set_stage(&event.id, Stage::Written).transpose();
                writer.derive_each(new.iter().filter_map(set).collect::<Result<_>>()?)
            })?;
        }
        // A draft that is found under this lock has no writer any more.
        let _lock = hold_lock(&sibling(self.path(), ".log"))?;
        for inner in folder.iter().flat_map(|top| folders_in(top)) {
            remove_drafts(&inner)?;
        }
        if !events.is_empty() {
            self.add_attributes(GENERATED, "linguist-generated")?;
        }
        let warning = self.exempt_log_from_attributes()?;
        for event in events {
            replace_file(&self.log_file(event)?, log::write(event))?;
        }
        Ok(warning)
    }

    /// Adds lines to the log's own attributes, unless those have a say on `topic`. True if it did.
    fn add_attributes(&self, lines: &str, topic: &str) -> Result<bool> {
        let file = self.plain_file(&format!("{}/{ATTRIBUTES_FILE}", log::FOLDER))?;
        let old = if file.exists() { fs::read(&file) } else { Ok(Vec::new()) };
        let old = old.map_err(|cause| Error::io("read", &file, &cause))?;
        let is_new = !String::from_utf8_lossy(&old).contains(topic);
        if is_new {
            let gap = if old.is_empty() { "" } else { "\n" };
            replace_file(&file, [&old, gap.as_bytes(), lines.as_bytes()].concat())?;
        }
        Ok(is_new)
    }

    /// A team's attributes for a kind of file, such as LFS for all JSON, are not meant for the log.
    fn exempt_log_from_attributes(&self) -> Result<Option<String>> {
        if self.checkout.ask_git(converts_the_log_by_chance) != Some(true) {
            return Ok(None);
        }
        let path = format!("{}/{ATTRIBUTES_FILE}", log::FOLDER);
        if self.add_attributes(UNFILTERED, "working-tree-encoding")? {
            // Git looks at a file again only if its times have changed.
            let folders = folders_in(&self.checkout.root().join(log::FOLDER));
            for old in folders.iter().flat_map(|folder| entries_in(folder, fs::FileType::is_file)) {
                let opened = File::options().write(true).open(old);
                let _ = opened.and_then(|old| old.set_modified(SystemTime::now()));
            }
        }
        if self.checkout.ask_git(converts_the_log_by_chance) == Some(true) {
            return Err(Error::invalid(format!("git would filter the log, whatever {path} says"))
                .with_hint(format!(
                    "`git check-attr -a {path}.json` shows how; see .git/info/attributes"
                )));
        }
        Ok(Some(format!(
            "git's attributes would have changed the log's files; commit {path} with them"
        )))
    }
}

/// Whether git would store the log's files otherwise than they are written. A filter that is set for
/// the log's place, and not for a kind of file, is meant: it may be what keeps the log encrypted.
fn converts_the_log_by_chance(git: &Git) -> Result<bool, GitError> {
    let rules = PathRules::new(git);
    let own = rules.conversion(&format!("{}/00/0.json", log::FOLDER))?;
    let Some(filter) = own.filter else { return Ok(own.is_rewritten) };
    let has_it =
        |path: &str| Ok::<_, GitError>(rules.conversion(path)?.filter.as_ref() == Some(&filter));
    Ok(filter == "lfs" || has_it("0.json")? && !has_it(&format!("{}/00/0", log::FOLDER))?)
}

fn behind_a_symlink(path: &str) -> Error {
    Error::invalid(format!("{path} is behind a symlink")).with_hint("make it a plain folder")
}

/// The log's folder and those in it.
pub(super) fn folders_in(top: &Path) -> Vec<PathBuf> {
    let mut folders = entries_in(top, fs::FileType::is_dir);
    folders.push(top.to_owned());
    folders
}

fn entries_in(folder: &Path, is_wanted: fn(&fs::FileType) -> bool) -> Vec<PathBuf> {
    let wanted =
        entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| is_wanted(&kind)));
    wanted.map(|entry| entry.path()).collect()
}
