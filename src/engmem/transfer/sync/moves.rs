//! How the default branch's log differs from what it was.
//!
//! The store remembers each file that the branch's log has held. When the branch moves, that list
//! is compared with its files, and its new commits say how the missing ones went.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::slice;

use crate::code::{Commit, DefaultBranch, Git, GitError, Objects};
use crate::domain::event::Event;
use crate::domain::id::EventId;
use crate::formats::log;
use crate::store::LandedFile;

/// A file whose place on the default branch has changed.
pub struct Move {
    pub path: String,
    /// None if it is as though the branch had never held it.
    pub file: Option<LandedFile>,
    /// What it held when it was last seen.
    pub held: Option<EventId>,
    /// What it holds, if that lands now.
    pub lands: Option<Event>,
}

/// What git says of the branch's log now, and of its commits since it was last seen.
#[derive(Default)]
struct News {
    /// The content of each file, by path.
    present: BTreeMap<String, String>,
    /// The same as each was first written.
    first_blobs: HashMap<String, String>,
    /// Each path that was removed, with whether that withdrew it.
    removals: HashMap<String, bool>,
    /// The paths that the team's copy holds, or that its new commits wrote.
    teams: HashSet<String>,
    /// Whether the team's copy is the same branch as last time.
    has_same_team: bool,
    has_remote_team: bool,
}

/// How the branch's log differs from `files`, which describe it as it was `earlier`.
pub fn moves_of(
    git: &Git,
    branch: &DefaultBranch,
    earlier: Option<&DefaultBranch>,
    files: &BTreeMap<String, LandedFile>,
) -> Result<Vec<Move>, GitError> {
    let present = git.blobs_on(branch, log::FOLDER)?;
    if present.is_empty() && files.is_empty() {
        return Ok(Vec::new());
    }
    let news = News::read(git, branch, earlier, present)?;
    let paths = files.keys().chain(news.present.keys());
    let paths: BTreeSet<&String> = paths.chain(news.removals.keys()).collect();
    let mut moves = Vec::new();
    for path in paths.into_iter().filter(|path| log::is_file(path)) {
        let old = files.get(path);
        let file = news.file_at(path, old);
        let is_unread = file.as_ref().is_some_and(|file| !file.is_read && file.blob.is_some());
        if file.as_ref() != old || is_unread {
            let held = old.and_then(|old| old.event.clone());
            moves.push(Move { path: path.clone(), file, held, lands: None });
        }
    }
    // A file that has moved to another path must be seen there before it is missed.
    moves.sort_by_key(|each| !news.present.contains_key(&each.path));
    Ok(moves)
}

impl News {
    fn read(
        git: &Git,
        branch: &DefaultBranch,
        earlier: Option<&DefaultBranch>,
        present: BTreeMap<String, String>,
    ) -> Result<Self, GitError> {
        let old_tips = earlier.map_or(&[][..], |earlier| &earlier.tips);
        let commits = git.folder_commits(&branch.name, &branch.tips, old_tips, log::FOLDER)?;
        let mut news = Self { present, ..Self::default() };
        for commit in &commits {
            news.take(commit, git)?;
        }
        // What a merged branch added and removed again was never on the default branch, and is withdrawn too.
        for commit in git.side_commits(&branch.tips, old_tips, log::FOLDER)? {
            for path in commit.deleted() {
                news.removals.entry(path.clone()).or_insert(true);
            }
        }
        let Some(team) = &branch.team else { return Ok(news) };
        let old_team = earlier.and_then(|it| it.team.as_ref()).filter(|old| old.name == team.name);
        (news.has_same_team, news.has_remote_team) = (old_team.is_some(), team.is_remote());
        let tip = slice::from_ref(&team.commit);
        let old_tip = old_team.map_or(&[][..], |old| slice::from_ref(&old.commit));
        let teams_commits = if (tip, old_tip) == (&branch.tips[..], old_tips) {
            news.teams.extend(news.present.keys().cloned());
            commits
        } else {
            news.teams
                .extend(Objects::new(git).blobs_under(&team.commit, log::FOLDER)?.into_keys());
            git.folder_commits(&branch.name, tip, old_tip, log::FOLDER)?
        };
        let changes = teams_commits.into_iter().flat_map(|commit| commit.changes);
        news.teams.extend(changes.filter(|it| it.blob.is_some()).map(|it| it.path));
        Ok(news)
    }

    fn take(&mut self, commit: &Commit, git: &Git) -> Result<(), GitError> {
        let leaves_a_log = || {
            let files = Objects::new(git).blobs_under(&commit.id, log::FOLDER)?;
            Ok::<_, GitError>(files.keys().any(|path| log::is_file(path)))
        };
        // What has become a symlink counts as removed.
        let removes = commit.changes.iter().any(|change| change.blob.is_none());
        let writes = commit.changes.iter().any(|change| change.blob.is_some());
        let withdraws = removes && (writes || leaves_a_log()?);
        for change in &commit.changes {
            if let Some(blob) = &change.blob {
                self.removals.remove(&change.path);
                self.first_blobs.entry(change.path.clone()).or_insert_with(|| blob.clone());
            } else {
                self.removals.insert(change.path.clone(), withdraws);
            }
        }
        Ok(())
    }

    /// The file as it now stands. `old` is as it was last seen.
    fn file_at(&self, path: &str, old: Option<&LandedFile>) -> Option<LandedFile> {
        let blob = self.present.get(path).cloned();
        let was_teams = self.has_same_team && old.is_some_and(|old| old.is_teams);
        let first_blob = old.map(|old| &old.first_blob).filter(|blob| !blob.is_empty());
        let first_blob = first_blob.or(self.first_blobs.get(path)).or(blob.as_ref()).cloned();
        let is_teams = first_blob.is_some() && (was_teams || self.teams.contains(path));
        if let Some(old) = old.filter(|old| old.blob == blob) {
            // A tombstone is read again once there is proof that lets it erase.
            let is_proven = is_teams && !old.is_teams && log::is_tombstone_at(path);
            return Some(LandedFile {
                is_teams,
                is_read: old.is_read && !is_proven,
                ..old.clone()
            });
        }
        let is_withdrawn = match self.removals.get(path) {
            _ if blob.is_some() => false,
            Some(withdraws) => *withdraws,
            // The team has rewritten its history without it.
            None if was_teams && self.has_remote_team => true,
            None => return None,
        };
        Some(LandedFile {
            event: old.map_or_else(|| log::event_at(path), |old| old.event.clone()),
            first_blob: first_blob.unwrap_or_default(),
            blob,
            is_withdrawn,
            is_teams,
            ..LandedFile::default()
        })
    }
}
