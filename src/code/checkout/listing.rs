//! The files of a working tree. Only the folders that have changed since the last time are read.

use std::fs;

use serde::{Deserialize, Serialize};

use super::ignored::IgnoreRules;
use super::stamp::{stamp_at, stamp_of};
use super::{Checkout, is_git_internal};
use crate::cache::{Key, Map};
use crate::code::git::Git;
use crate::files::RealPath;

const MAX_LISTED_FILES: usize = 300_000;

/// Git is asked about so many folders at once, since waiting for it costs more than reading them.
const BATCH: usize = 64;

/// The names in a folder that no ignore rule covers.
#[derive(Default, Serialize, Deserialize)]
struct Folder {
    stamp: Option<Key>,
    /// Of all the ignore rules that apply in it.
    rules_stamp: Option<Key>,
    has_ignore_file: bool,
    is_read: bool,
    /// Whether a rule covers any of its other names.
    has_ignored: bool,
    /// Parted by slashes. One string is read much faster than many.
    files: String,
    folders: String,
}

impl Checkout {
    /// The regular files that git tracks or does not ignore, without those of repositories inside
    /// this one. Sorted.
    pub fn list_files(&self) -> Vec<String> {
        let key = Key::quick(("folders", &self.root));
        let mut known: Map<String, Folder> = self.cache().get(key).unwrap_or_default();
        let rules = IgnoreRules::new(self);
        let mut folders = Map::default();
        let mut has_news = false;
        let mut waiting = vec![(String::new(), self.stamp_of_common_rules())];
        let mut paths = Vec::new();
        let mut rules_in_effect = Vec::new();
        while !waiting.is_empty() && paths.len() < MAX_LISTED_FILES {
            let mut batch = Vec::new();
            for (prefix, outer_rules) in waiting.split_off(waiting.len().saturating_sub(BATCH)) {
                let folder = self.folder_as_known(&prefix, known.remove(&prefix), outer_rules);
                batch.push((prefix, folder));
            }
            let unread = batch.iter_mut().filter(|(_, folder)| !folder.is_read);
            has_news |= self.read_folders(unread.collect(), &rules);
            for (prefix, folder) in batch {
                let files = folder.files.split_terminator('/');
                paths.extend(files.map(|name| [&prefix, name].concat()));
                let inner = folder.folders.split_inclusive('/');
                waiting.extend(inner.map(|name| ([&prefix, name].concat(), folder.rules_stamp)));
                if folder.has_ignored {
                    rules_in_effect.push(folder.rules_stamp.map(|rules| (prefix.clone(), rules)));
                }
                folders.insert(prefix, folder);
            }
        }
        if has_news && self.git_warning().is_none() {
            self.cache().put(key, &folders);
        }
        if !rules_in_effect.is_empty() {
            let rules: Option<Vec<_>> = rules_in_effect.into_iter().collect();
            paths.extend(self.tracked_though_ignored(rules.map(Key::quick)));
        }
        paths.truncate(MAX_LISTED_FILES);
        // They are in sorted runs, which this sort makes use of.
        paths.sort();
        paths.dedup();
        paths
    }

    /// What was read of it, if that still holds, or else only its stamps.
    fn folder_as_known(&self, prefix: &str, old: Option<Folder>, outer: Option<Key>) -> Folder {
        let place = self.root.join(prefix);
        let stamp = place.metadata().ok().and_then(|entry| stamp_of(&entry));
        let old = old.filter(|old| stamp.is_some() && old.stamp == stamp);
        let ignore_file = place.join(".gitignore");
        let has_ignore_file =
            old.as_ref().map_or_else(|| ignore_file.exists(), |old| old.has_ignore_file);
        let rules_stamp =
            if has_ignore_file { outer.zip(stamp_at(&ignore_file)).map(Key::quick) } else { outer };
        old.filter(|old| rules_stamp.is_some() && old.rules_stamp == rules_stamp)
            .unwrap_or_else(|| Folder { stamp, rules_stamp, has_ignore_file, ..Folder::default() })
    }

    /// Changes with the ignore rules that apply in every folder. None if that cannot be relied on.
    fn stamp_of_common_rules(&self) -> Option<Key> {
        if self.git().is_err() {
            return Some(Key::quick(()));
        }
        let (settings, files) = self.ask_git(Git::ignore_sources)?;
        let stamps: Option<Vec<Key>> = files.iter().map(|file| stamp_at(file)).collect();
        Some(Key::quick((settings, stamps?)))
    }

    /// Those that are regular files on disk. `rules` is a stamp of the ignore rules.
    fn tracked_though_ignored(&self, rules: Option<Key>) -> Vec<String> {
        let Ok(git) = self.git() else { return Vec::new() };
        // `git status` rewrites the index all day long, but leaves its size while its paths stay.
        let index_bytes = git.index_file().metadata().ok().map(|index| index.len());
        let stamp = rules.map(|rules| Key::quick((rules, index_bytes)));
        let key = Key::quick(("tracked though ignored", &self.root));
        let paths =
            self.cache().while_stamped(key, stamp, || self.ask_git(Git::tracked_though_ignored));
        let is_plain = |path: &String| {
            let file = self.root.join(path);
            file.real().is_ok_and(|real| real == file && real.is_file()) && !self.is_database(&file)
        };
        paths.into_iter().flatten().filter(is_plain).collect()
    }

    /// Fills in their names. True if any of that is worth keeping.
    fn read_folders(&self, mut folders: Vec<&mut (String, Folder)>, rules: &IgnoreRules) -> bool {
        let (mut paths, mut places) = (Vec::new(), Vec::new());
        for (at, (prefix, folder)) in folders.iter_mut().map(|it| &mut **it).enumerate() {
            let Some(names) = self.names_in(prefix) else { continue };
            folder.is_read = true;
            for (name, is_folder) in names {
                paths.push([prefix.as_str(), &name].concat());
                places.push((at, name, is_folder));
            }
        }
        for ((at, name, is_folder), is_ignored) in places.into_iter().zip(rules.cover_each(&paths))
        {
            let folder = &mut folders[at].1;
            let names = if is_folder { &mut folder.folders } else { &mut folder.files };
            if is_ignored {
                folder.has_ignored = true;
            } else {
                names.extend([&name, "/"]);
            }
        }
        folders.iter().any(|(_, it)| it.is_read && it.stamp.and(it.rules_stamp).is_some())
    }

    /// Each with whether it is a folder's, in order. None if they cannot be read.
    fn names_in(&self, prefix: &str) -> Option<Vec<(String, bool)>> {
        let entries = fs::read_dir(self.root.join(prefix)).ok()?;
        let entries = entries.collect::<Result<Vec<_>, _>>().ok()?;
        let mut names = Vec::new();
        if !prefix.is_empty() && entries.iter().any(|entry| entry.file_name() == ".git") {
            return Some(names);
        }
        for entry in entries {
            let kind = entry.file_type().ok()?;
            if let Ok(name) = entry.file_name().into_string()
                && (kind.is_file() || kind.is_dir())
                && !is_git_internal(name.as_ref())
                && !self.is_database(&entry.path())
            {
                names.push((name, kind.is_dir()));
            }
        }
        names.sort_unstable();
        Some(names)
    }
}
