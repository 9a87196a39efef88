//! Finding the default branch, and telling without git whether the answer can have changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::Git;
use super::error::GitResult;
use crate::domain::id::digest;
use crate::files::entries;

pub const SETTING: &str = "engmem.defaultBranch";

const HEADS: &str = "refs/heads/";
const REMOTES: &str = "refs/remotes/";

/// What a fork calls the repository that it was forked from.
const UPSTREAM: &str = "upstream";
const ORIGIN: &str = "origin";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DefaultBranch {
    pub name: String,
    /// The commit of its local copy, if there is one.
    pub local: Option<String>,
    /// The commits of all its copies, without those that another has gone beyond.
    pub tips: Vec<String>,
    /// The copy that says what the team has accepted, if this clone has it.
    #[serde(default)]
    pub team: Option<BranchCopy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchCopy {
    /// The whole name of its ref.
    pub name: String,
    pub commit: String,
}

impl BranchCopy {
    pub fn is_remote(&self) -> bool {
        self.name.starts_with(REMOTES)
    }
}

/// A branch as a person names it, such as `main` or `origin/main`.
pub fn short_name(reference: &str) -> &str {
    reference.trim_start_matches(HEADS).trim_start_matches(REMOTES)
}

/// What a search for the default branch came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchSearch {
    pub found: Option<DefaultBranch>,
    /// What the setting says, if it names no branch.
    pub unknown_setting: Option<String>,
    /// The refs that the answer rests on, whether or not they exist.
    pub watched: Vec<String>,
    /// Whether the repository has no commit and no remote yet.
    #[serde(default)]
    pub is_unborn: bool,
}

struct Ref {
    commit: String,
    /// Where a symbolic ref points, or what a branch pulls from.
    leads_to: Option<String>,
}

/// The branches and the remotes of a repository.
struct Refs {
    by_name: HashMap<String, Ref>,
    /// `origin` and `upstream` come first.
    remotes: Vec<String>,
}

impl Refs {
    /// The remote, and the branch there, that a name such as `origin/main` means.
    fn split<'n>(&self, name: &'n str) -> Option<(&str, &'n str)> {
        let branch_of = |remote: &str| short_name(name).strip_prefix(remote)?.strip_prefix('/');
        self.remotes.iter().find_map(|remote| Some((remote.as_str(), branch_of(remote)?)))
    }

    /// The remote and the branch that a ref leads to.
    fn target_of(&self, reference: &str) -> Option<(&str, &str)> {
        let target = self.by_name.get(reference)?.leads_to.as_deref()?;
        self.split(target).filter(|_| target.starts_with(REMOTES))
    }

    /// The remote's own default branch.
    fn head_of(&self, remote: &str) -> Option<&str> {
        Some(self.target_of(&format!("{REMOTES}{remote}/HEAD"))?.1)
    }

    /// The remote that has the team's copy of this branch: a fork's upstream, else the one that
    /// the branch pulls from, else the first.
    fn remote_of_team(&self, branch: &str) -> Option<&str> {
        let upstream = self.remotes.iter().map(String::as_str).find(|name| *name == UPSTREAM);
        let pulled = self.target_of(&format!("{HEADS}{branch}")).filter(|(_, it)| *it == branch);
        upstream.or(pulled.map(|(remote, _)| remote)).or(self.remotes.first().map(String::as_str))
    }

    /// A branch's own name, and the refs of its copies: the local one first, and the team's last.
    fn copies_of<'n>(&self, named: &'n str, is_setting: bool) -> (&'n str, Vec<String>) {
        let is_on_a_remote = self.by_name.contains_key(&format!("{REMOTES}{}", short_name(named)));
        let (remote, name) = match self.split(named).filter(|_| is_setting && is_on_a_remote) {
            Some((remote, name)) => (Some(remote), name),
            None => (self.remote_of_team(short_name(named)), short_name(named)),
        };
        let mut copies = vec![format!("{HEADS}{name}")];
        if let Some(remote) = remote {
            // An upstream may have renamed its default branch since the fork was made.
            let theirs = self.head_of(remote).filter(|_| !is_setting).unwrap_or(name);
            copies.extend([
                format!("{REMOTES}{ORIGIN}/{name}"),
                format!("{REMOTES}{remote}/{theirs}"),
            ]);
            copies.dedup();
        }
        (name, copies)
    }
}

impl Git {
    pub fn default_branch(&self) -> GitResult<BranchSearch> {
        let config = self.program("config").args(["--get-regexp"]);
        let config = config.args([r"^(engmem\.defaultbranch|remote\..*\.url)$"]).look_up()?;
        let config = config.unwrap_or_default();
        let entries = config.lines().filter_map(|line| line.split_once(' '));
        let setting = entries.clone().rfind(|(key, _)| key.eq_ignore_ascii_case(SETTING));
        let setting = setting.map(|(_, name)| name);
        let remote = |(key, _): (&str, &str)| {
            Some(key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned())
        };
        let refs = self.refs(entries.filter_map(remote).collect())?;

        let watched = refs.remotes.iter().map(|remote| format!("{REMOTES}{remote}/HEAD")).collect();
        let mut search = BranchSearch { watched, ..BranchSearch::default() };
        let heads = refs.remotes.iter().filter_map(|remote| refs.head_of(remote));
        for named in setting.into_iter().chain(heads).chain(["main", "master"]) {
            let (name, copies) = refs.copies_of(named, Some(named) == setting);
            search.watched.extend_from_slice(&copies);
            if copies.iter().any(|copy| refs.by_name.contains_key(copy)) {
                let mut branch = self.with_tips(name, &copies, &refs)?;
                let is_named =
                    |team: &BranchCopy| setting.map(short_name) == Some(short_name(&team.name));
                if let Some(team) = branch.team.take() {
                    branch.team = if is_named(&team) {
                        Some(team)
                    } else {
                        self.surely_teams(team, name, &refs)?
                    };
                }
                search.found = Some(branch);
                return Ok(search);
            }
            search.unknown_setting = setting.map(String::from);
        }
        search.is_unborn =
            refs.by_name.is_empty() && refs.remotes.is_empty() && self.head()?.is_none();
        if search.is_unborn {
            search.watched.push(self.position()?);
        }
        Ok(search)
    }

    fn refs(&self, mut remotes: Vec<String>) -> GitResult<Refs> {
        let format = "--format=%(refname) %(objectname) %(symref)%(upstream)";
        let listed = self.program("for-each-ref").args([format, HEADS, REMOTES]).text()?;
        let entry = |line: &str| {
            let mut words = line.split_whitespace().map(String::from);
            Some((words.next()?, Ref { commit: words.next()?, leads_to: words.next() }))
        };
        let by_name: HashMap<String, Ref> = listed.lines().filter_map(entry).collect();
        // A CI job may fetch into these without setting up a remote.
        if by_name.keys().any(|name| name.starts_with(&format!("{REMOTES}{ORIGIN}/"))) {
            remotes.push(ORIGIN.into());
        }
        remotes.sort_by_key(|name| (name != ORIGIN, name != UPSTREAM, name.clone()));
        remotes.dedup();
        Ok(Refs { by_name, remotes })
    }

    fn with_tips(&self, name: &str, copies: &[String], refs: &Refs) -> GitResult<DefaultBranch> {
        let copy = |name: &String| {
            Some(BranchCopy { name: name.clone(), commit: refs.by_name.get(name)?.commit.clone() })
        };
        let mut tips = Vec::new();
        for BranchCopy { commit, .. } in copies.iter().filter_map(copy) {
            if !tips.contains(&commit) {
                tips.push(commit);
            }
        }
        if tips.len() > 1 {
            let latest = self.program("merge-base").args(["--independent"]).args(&tips).text()?;
            tips.retain(|tip| latest.contains(tip));
        }
        let local = copies.first().and_then(copy).map(|local| local.commit);
        Ok(DefaultBranch { name: name.to_owned(), local, tips, team: copies.last().and_then(copy) })
    }

    /// If the branch pulls from a remote of some other name, either that or `origin` may be one
    /// person's fork. Only what both hold is then surely the team's.
    fn surely_teams(
        &self,
        copy: BranchCopy,
        branch: &str,
        refs: &Refs,
    ) -> GitResult<Option<BranchCopy>> {
        let name = format!("{REMOTES}{ORIGIN}/{branch}");
        let is_other = refs.split(&copy.name).is_some_and(|(it, _)| it != ORIGIN && it != UPSTREAM);
        let Some(origins) = refs.by_name.get(&name).filter(|_| is_other && copy.is_remote()) else {
            return Ok(Some(copy));
        };
        Ok(self
            .fork_point(&origins.commit, &copy.commit)?
            .map(|commit| BranchCopy { name, commit }))
    }

    /// The commits that a ref has pointed at lately, as far as its reflog says.
    pub fn former_tips(&self, reference: &str) -> GitResult<Vec<String>> {
        let reflog = self.program("rev-list").args(["--walk-reflogs", "--ignore-missing", "-200"]);
        Ok(reflog.args([reference, "--"]).text()?.lines().map(String::from).collect())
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
        let names =
            env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_CONFIG"));
        let settings = names.map(|setting| format!("{setting:?}"));
        let parts = files.map(|file| outline(&file)).chain(commits).chain(settings);
        digest(&[&parts.collect::<Vec<_>>().join("\0")])
    }

    /// Changes with every commit that is made in any worktree.
    pub fn stamp_of_commits(&self) -> String {
        let linked = entries(&self.common_dir.join("worktrees"));
        let git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let state = |git_dir: PathBuf| {
            let head = content(&git_dir.join("HEAD"));
            let branch = Vec::from_iter(head.strip_prefix("ref: ").map(String::from));
            let logs =
                ["logs/HEAD", "reftable/tables.list"].map(|file| outline(&git_dir.join(file)));
            format!("{head} {} {logs:?}", self.stamp_of(&branch))
        };
        digest(&[&git_dirs.map(state).collect::<Vec<_>>().join("\0")])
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

fn content(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default().trim().to_owned()
}

fn outline(file: &Path) -> String {
    format!("{:?}", file.metadata().ok().map(|it| (it.len(), it.modified().ok())))
}
