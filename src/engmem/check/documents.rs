//! Reading the documents that were chosen.

use serde::Serialize;

use super::original::markdown_of;
use crate::code::{Entry, Tree};
use crate::judge::{Assertion, assertions_in};
use crate::parallel;

pub struct Document {
    pub path: String,
    /// It has the same lines as the file.
    pub markdown: String,
    pub assertions: Vec<Assertion>,
}

#[derive(Debug, Serialize)]
pub struct UnreadFile {
    pub path: String,
    pub reason: String,
    /// Whether the check fails for want of it: it was asked for, or claims rest on it.
    pub fails: bool,
}

/// `are_named` says whether someone asked for these very files.
pub fn read(
    tree: &Tree,
    paths: &[String],
    are_named: bool,
    unread: &mut Vec<UnreadFile>,
) -> Vec<Document> {
    let read = |path: &String| match tree.look(path) {
        Entry::Text(file) => {
            let markdown = markdown_of(path, &file.text).map_err(|error| error.to_string())?;
            let assertions = assertions_in(&markdown, path);
            Ok(Document { path: path.clone(), markdown, assertions })
        }
        Entry::Opaque(why) | Entry::Barred(why) => Err(why),
        Entry::Absent if tree.checkout.root().join(path).is_symlink() => {
            Err("it is a symlink that leads nowhere".to_owned())
        }
        Entry::Folder | Entry::Absent => Err("it is not there any more".to_owned()),
    };
    let mut documents = Vec::new();
    for (path, read) in paths.iter().zip(parallel::map(paths, read)) {
        match read {
            Ok(document) => documents.push(document),
            Err(reason) => unread.push(UnreadFile { path: path.clone(), reason, fails: are_named }),
        }
    }
    documents
}
