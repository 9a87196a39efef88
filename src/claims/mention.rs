//! One thing that one claim names, with where the claim stands.

use super::documents::Documents;
use super::paths::{folder_of, joined, upwards};
use super::subjects::{Reach, Subject, subjects};
use crate::code::OldFile;
use crate::parallel;

pub struct Mention {
    /// The claim's position among all.
    pub claim: usize,
    pub subject: Subject,
    /// The folder of its document.
    pub home: String,
    /// Where its example has gone with `cd`, as that is written.
    pub visited: Option<String>,
    /// The positions of the commits that wrote it: its own words, and the lines that they are in.
    pub snapshots: Vec<usize>,
    /// Whether history does not reach back to when it was written.
    pub is_undated: bool,
}

/// In the order of their claims.
pub fn all_in(documents: &Documents) -> Vec<Mention> {
    let found = parallel::map(&documents.claims, |(_, claim)| subjects(claim));
    let mentions = found.into_iter().enumerate().flat_map(|(position, subjects)| {
        let (path, claim) = documents.claim(position);
        subjects.into_iter().map(move |subject| Mention {
            claim: position,
            subject,
            home: folder_of(path).to_owned(),
            visited: claim.folder.clone(),
            snapshots: Vec::new(),
            is_undated: false,
        })
    });
    mentions.collect()
}

impl Mention {
    /// Whether this version of a file was there when it was written.
    pub fn saw(&self, file: &OldFile) -> bool {
        self.snapshots.iter().any(|snapshot| file.snapshots.contains(snapshot))
    }

    /// The folders that a reader might take it to start from, the likeliest first.
    pub fn folders(&self) -> Vec<String> {
        let visited =
            upwards(&self.home).filter_map(|folder| joined(folder, self.visited.as_ref()?));
        visited.chain(upwards(&self.home).map(String::from)).collect()
    }

    /// Where a path in it might lead, from the root.
    pub fn places(&self, path: &str, reach: Reach) -> Vec<String> {
        let folders = match reach {
            Reach::Beside => vec![self.home.clone()],
            Reach::Anywhere => self.folders(),
        };
        folders.iter().filter_map(|folder| joined(folder, path)).collect()
    }
}
