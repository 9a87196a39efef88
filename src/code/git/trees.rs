//! The folders of commits: what stands at a path, and how two commits differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::TreeRefIter;
use gix_object::tree::{EntryMode, EntryRef, name_order};
use itertools::{EitherOrBoth, Itertools};

use super::error::GitResult;
use super::objects::{Objects, damaged};

/// Paths, each with git's id for its content.
pub type Blobs = BTreeMap<String, String>;

/// What a commit has at a path.
pub enum Object {
    /// Or a symlink, with the id of its content.
    File(String),
    Folder,
    Absent,
}

/// A file, a symlink, a folder or a submodule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub id: ObjectId,
    mode: EntryMode,
}

impl Node {
    fn of(entry: &EntryRef) -> Self {
        Self { id: entry.oid.to_owned(), mode: entry.mode }
    }

    /// The id of its content, if it is a regular file.
    pub fn regular(self) -> Option<ObjectId> {
        self.mode.is_blob().then_some(self.id)
    }
}

/// A file or a symlink that two commits have differently.
#[derive(Debug)]
pub struct Difference {
    pub path: String,
    pub old: Option<Node>,
    pub new: Option<Node>,
}

impl Objects {
    /// The top folder's path is empty.
    pub fn object_at(&self, commit: &str, path: &str) -> GitResult<Object> {
        let top = self.top_of(commit)?;
        Ok(match self.node_below(top, path)? {
            _ if path.is_empty() => Object::Folder,
            Some(node) if node.mode.is_commit() => {
                return Err(self.git.lacks(format!("{commit:.10}:{path}")));
            }
            Some(node) if node.mode.is_tree() => Object::Folder,
            Some(node) => Object::File(node.id.to_string()),
            None => Object::Absent,
        })
    }

    /// For a path in a submodule, that submodule.
    pub(super) fn node_below(&self, top: ObjectId, path: &str) -> GitResult<Option<Node>> {
        let mut found = None::<Node>;
        for name in path.split_terminator('/') {
            let folder = match found {
                Some(node) if node.mode.is_commit() => break,
                Some(node) if !node.mode.is_tree() => return Ok(None),
                node => node.map_or(top, |it| it.id),
            };
            let tree = self.tree(folder)?;
            let mut entries = TreeRefIter::from_bytes(&tree, top.kind());
            let entry = entries.find(|it| !it.as_ref().is_ok_and(|it| it.filename != name));
            let Some(entry) = entry.transpose().map_err(damaged)? else { return Ok(None) };
            found = Some(Node::of(&entry));
        }
        Ok(found)
    }

    /// The regular files at or below a path of a commit. The top folder's path is a dot.
    pub fn blobs_under(&self, commit: &str, folder: &str) -> GitResult<Blobs> {
        let files = self.differences_under(None, commit, folder)?.into_iter();
        Ok(files.filter_map(|it| Some((it.path, it.new?.regular()?.to_string()))).collect())
    }

    /// The sorted paths in which two commits differ. With no `old` one, all of the new one's.
    pub fn changed_between(&self, old: Option<&str>, new: &str) -> GitResult<Vec<String>> {
        let paths = self.differences(old, new, &|_| true)?.into_iter().map(|it| it.path);
        Ok(paths.sorted().collect())
    }

    /// Those at or below one path.
    pub fn differences_under(
        &self,
        old: Option<&str>,
        new: &str,
        place: &str,
    ) -> GitResult<Vec<Difference>> {
        let inside = format!("{}/", place.trim_end_matches('/'));
        self.differences(old, new, &|path| {
            place == "."
                || path == place
                || path.starts_with(&inside)
                || path.ends_with('/') && inside.starts_with(path)
        })
    }

    /// `is_wanted` is asked of each file that differs, and of each folder, which then ends in a slash.
    pub fn differences(
        &self,
        old: Option<&str>,
        new: &str,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> GitResult<Vec<Difference>> {
        let (old, new) = (old.map(|old| self.top_of(old)).transpose()?, self.top_of(new)?);
        let read = |id: Option<ObjectId>| id.map_or(Ok(Arc::default()), |id| self.tree(id));
        let mut found = Vec::new();
        let mut waiting = vec![(String::new(), old, Some(new))];
        while let Some((mut path, old_folder, new_folder)) = waiting.pop() {
            let (old_tree, new_tree, end) = (read(old_folder)?, read(new_folder)?, path.len());
            let entries = |tree| TreeRefIter::from_bytes(tree, new.kind()).entries();
            let (old_entries, new_entries) =
                (entries(&old_tree).map_err(damaged)?, entries(&new_tree).map_err(damaged)?);
            for pair in old_entries.iter().merge_join_by(&new_entries, |a, b| order(a, b)) {
                let entry = match pair {
                    EitherOrBoth::Both(a, b) if a.oid == b.oid && a.mode == b.mode => continue,
                    EitherOrBoth::Both(it, _) | EitherOrBoth::Left(it) => it,
                    EitherOrBoth::Right(it) => it,
                };
                path.truncate(end);
                path += &String::from_utf8_lossy(entry.filename);
                path.extend(entry.mode.is_tree().then_some('/'));
                let (old, new) = pair.left_and_right();
                let [old, new] =
                    [old, new].map(|it| it.filter(|it| !it.mode.is_commit()).map(Node::of));
                if old.or(new).is_none() || !is_wanted(&path) {
                    continue;
                } else if entry.mode.is_tree() {
                    waiting.push((path.clone(), old.map(|it| it.id), new.map(|it| it.id)));
                } else {
                    found.push(Difference { path: path.clone(), old, new });
                }
            }
        }
        Ok(found)
    }
}

fn order(one: &EntryRef, other: &EntryRef) -> Ordering {
    if one.oid == other.oid && one.filename == other.filename {
        return Ordering::Equal;
    }
    name_order(one.filename, one.mode.is_tree(), other.filename, other.mode.is_tree())
}
