//! Finding the default branch, and telling without git whether the answer can have changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::Git;
use super::error::GitResult;
use crate::domain::id::digest;

pub const SETTING: &str = "engmem.defaultBranch";

const ORIGIN_HEAD: &str = "refs/remotes/origin/HEAD";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DefaultBranch {
    pub name: String,
    /// The commit of its local copy, if there is one.
    pub local: Option<String>,
    /// The commits of its local and its remote copy, without one that the other has gone beyond.
    pub tips: Vec<String>,
    /// Where the two parted, if there are two.
    pub fork_point: Option<String>,
}

/// What a search for the default branch came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchSearch {
    pub found: Option<DefaultBranch>,
    /// What the setting says, if it names no branch.
    pub unknown_setting: Option<String>,
    /// The refs that the answer rests on, whether or not they exist.
    pub watched: Vec<String>,
}

struct Ref {
    commit: String,
    /// Where a symbolic ref points, or what a branch pulls from.
    leads_to: Option<String>,
}

impl Git {
    pub fn default_branch(&self) -> GitResult<BranchSearch> {
        let (refs, setting) =
            (self.refs()?, self.program("config").args(["--get", SETTING]).look_up()?);
        let origins = refs.get(ORIGIN_HEAD).and_then(|head| head.leads_to.clone());
        let mut search =
            BranchSearch { watched: vec![ORIGIN_HEAD.into()], ..BranchSearch::default() };
        for named in setting.iter().chain(&origins).map(String::as_str).chain(["main", "master"]) {
            let (name, copies) = copies_of(named, &refs);
            let [local, remote] =
                copies.each_ref().map(|copy| refs.get(copy).map(|it| it.commit.clone()));
            search.watched.extend(copies);
            if local.is_some() || remote.is_some() {
                search.found = Some(self.with_tips(name, local, remote)?);
                break;
            }
            search.unknown_setting = setting.clone();
        }
        Ok(search)
    }

    fn refs(&self) -> GitResult<HashMap<String, Ref>> {
        let format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
        let listed =
            self.program("for-each-ref").args([format, "refs/heads", "refs/remotes"]).text()?;
        let entry = |line: &str| {
            let mut words = line.split_whitespace().map(String::from);
            Some((words.next()?, Ref { commit: words.next()?, leads_to: words.next() }))
        };
        Ok(listed.lines().filter_map(entry).collect())
    }

    fn with_tips(
        &self,
        name: &str,
        local: Option<String>,
        remote: Option<String>,
    ) -> GitResult<DefaultBranch> {
        let mut tips = Vec::from_iter(local.iter().chain(&remote).cloned());
        tips.dedup();
        let fork_point = match &tips[..] {
            [one, other] => self.fork_point(one, other)?,
            _ => None,
        };
        tips.retain(|tip| Some(tip) != fork_point.as_ref());
        let fork_point = fork_point.filter(|_| tips.len() > 1);
        Ok(DefaultBranch { name: name.to_owned(), local, tips, fork_point })
    }

    /// Changes whenever one of these refs, or git's settings, may have.
    pub fn stamp_of(&self, refs: &[String]) -> String {
        let variable = |name| env::var_os(name).map(PathBuf::from);
        let own = ["config", "packed-refs", "reftable/tables.list", "shallow"];
        let users = [
            variable("GIT_CONFIG_GLOBAL"),
            variable("HOME").map(|home| home.join(".gitconfig")),
            variable("XDG_CONFIG_HOME")
                .or_else(|| Some(variable("HOME")?.join(".config")))
                .map(|folder| folder.join("git/config")),
        ];
        let files = own
            .map(|file| self.common_dir.join(file))
            .into_iter()
            .chain(users.into_iter().flatten());
        let commits = refs.iter().map(|name| content(&self.common_dir.join(name)));
        digest(&[&Vec::from_iter(files.map(|file| outline(&file)).chain(commits)).join("\0")])
    }

    /// Changes with every commit that is made in any worktree.
    pub fn stamp_of_commits(&self) -> String {
        let linked =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let state = |git_dir: PathBuf| {
            let head = content(&git_dir.join("HEAD"));
            let branch = Vec::from_iter(head.strip_prefix("ref: ").map(String::from));
            let logs =
                ["logs/HEAD", "reftable/tables.list"].map(|file| outline(&git_dir.join(file)));
            format!("{head} {} {logs:?}", self.stamp_of(&branch))
        };
        digest(&[&Vec::from_iter(git_dirs.map(state)).join("\0")])
    }

    /// What names the checked-out line of work. On the default branch that is the commit, since
    /// what was read from its files is out of date once it has caught up.
    pub fn tie(&self, default: Option<&DefaultBranch>) -> GitResult<String> {
        let position = self.position()?;
        let is_here =
            |branch: &&DefaultBranch| position.strip_prefix("refs/heads/") == Some(&branch.name);
        Ok(default.filter(is_here).and_then(|branch| branch.local.clone()).unwrap_or(position))
    }

    /// The checked-out branch as a ref's name, or else the checked-out commit.
    fn position(&self) -> GitResult<String> {
        let head = content(&self.git_dir.join("HEAD"));
        match head.strip_prefix("ref: ") {
            // Where refs are kept in tables, the file is only a stand-in.
            Some("refs/heads/.invalid") => {
                let branch = self.program("symbolic-ref").args(["--quiet", "HEAD"]).look_up()?;
                branch.map_or_else(|| Ok(self.head()?.unwrap_or_default()), Ok)
            }
            branch => Ok(branch.unwrap_or(&head).to_owned()),
        }
    }
}

/// A branch's own name, and the refs of its local and its remote copy. `named` may name either.
fn copies_of<'n>(named: &'n str, refs: &HashMap<String, Ref>) -> (&'n str, [String; 2]) {
    let named = named.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/");
    let as_remote = format!("refs/remotes/{named}");
    if let Some((_, name)) = named.split_once('/').filter(|_| refs.contains_key(&as_remote)) {
        return (name, [format!("refs/heads/{name}"), as_remote]);
    }
    let (local, on_origin) =
        (format!("refs/heads/{named}"), format!("refs/remotes/origin/{named}"));
    let upstream = refs.get(&local).and_then(|branch| branch.leads_to.clone());
    let is_copy = |upstream: &String| {
        upstream.ends_with(&format!("/{named}")) && !refs.contains_key(&on_origin)
    };
    let remote = upstream.filter(is_copy).unwrap_or(on_origin);
    (named, [local, remote])
}

fn content(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default().trim().to_owned()
}

fn outline(file: &Path) -> String {
    format!("{:?}", file.metadata().ok().map(|it| (it.len(), it.modified().ok())))
}
