//! The files of a working tree. Only the folders that have changed since the last time are read.

use std::fs;

use serde::{Deserialize, Serialize};

use super::ignored::IgnoreRules;
use super::stamp::{stamp_at, stamp_of};
use super::{Checkout, is_git_internal};
use crate::cache::{Key, Map};

const MAX_LISTED_FILES: usize = 300_000;

/// The names in a folder that git does not ignore.
#[derive(Default, Serialize, Deserialize)]
struct Folder {
    stamp: Option<Key>,
    /// Of all the ignore files that apply in it.
    rules_stamp: Option<Key>,
    has_ignore_file: bool,
    /// Parted by slashes. One string is read much faster than many.
    files: String,
    folders: String,
}

impl Checkout {
    /// The regular files that git does not ignore, without those of repositories inside this one. Sorted.
    pub fn list_files(&self) -> Vec<String> {
        let key = Key::quick(("folders", &self.root));
        let mut known: Map<String, Folder> = self.cache().get(key).unwrap_or_default();
        let (rules, mut folders, mut has_news) = (self.ignore_rules(), Map::default(), false);
        let common = rules.common_files().map(|file| Some((stamp_at(&file)?, file)));
        let common = common.collect::<Option<Vec<_>>>().map(Key::quick);
        let (mut waiting, mut paths) = (vec![(String::new(), common)], Vec::new());
        while let Some((prefix, outer_rules)) = waiting.pop_if(|_| paths.len() < MAX_LISTED_FILES) {
            let place = self.root.join(&prefix);
            let stamp = place.metadata().ok().and_then(|entry| stamp_of(&entry));
            let old = known.remove(&prefix).filter(|old| stamp.is_some() && old.stamp == stamp);
            let ignore_file = place.join(".gitignore");
            let has_ignore_file =
                old.as_ref().map_or_else(|| ignore_file.exists(), |old| old.has_ignore_file);
            let rules_stamp = match has_ignore_file {
                true => outer_rules.zip(stamp_at(&ignore_file)).map(Key::quick),
                false => outer_rules,
            };
            let old = old.filter(|old| rules_stamp.is_some() && old.rules_stamp == rules_stamp);
            let folder = old.unwrap_or_else(|| {
                has_news |= stamp.and(rules_stamp).is_some();
                match self.names_in(&prefix, &rules) {
                    Some([files, folders]) => {
                        Folder { stamp, rules_stamp, has_ignore_file, files, folders }
                    }
                    None => Folder::default(),
                }
            });
            paths.extend(folder.files.split_terminator('/').map(|name| [&prefix, name].concat()));
            let inner = folder.folders.split_inclusive('/').rev();
            waiting.extend(inner.map(|name| ([&prefix, name].concat(), rules_stamp)));
            folders.insert(prefix, folder);
        }
        if has_news {
            self.cache().put(key, &folders);
        }
        paths.truncate(MAX_LISTED_FILES);
        // They are in long sorted runs, which this sort makes use of.
        paths.sort();
        paths
    }

    /// Its files and its folders. None if it cannot be read.
    fn names_in(&self, prefix: &str, rules: &IgnoreRules) -> Option<[String; 2]> {
        let entries = fs::read_dir(self.root.join(prefix)).ok()?;
        let mut entries = entries.collect::<Result<Vec<_>, _>>().ok()?;
        let mut names = [String::new(), String::new()];
        if !prefix.is_empty() && entries.iter().any(|entry| entry.file_name() == ".git") {
            return Some(names);
        }
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (kind, path) = (entry.file_type().ok()?, entry.path());
            if let Some(name) = entry.file_name().to_str()
                && (kind.is_file() || kind.is_dir())
                && !is_git_internal(name.as_ref())
                && !self.is_database(&path)
                && !rules.match_itself(&path, kind.is_dir())
            {
                names[usize::from(kind.is_dir())].extend([name, "/"]);
            }
        }
        Some(names)
    }
}
