//! Three clones that use engmem and git at random, and must agree with a fresh one.

use std::collections::{BTreeMap, BTreeSet};

use crate::sandbox::{Sandbox, column};
use crate::sync::log_text;

const SEEDS: u64 = 3;
const STEPS: usize = 60;

/// Stands in all text that must stay in its clone.
const MARK: &str = "zebra";

struct Member {
    repo: Sandbox,
    branch: Option<String>,
    created: BTreeSet<String>,
    forgotten: BTreeSet<String>,
    /// The words of its edits that no commit has had, each with its memory.
    uncommitted: BTreeMap<String, String>,
}

/// By id, the statement and the rival wordings of each memory that is for the team.
fn view(repo: &Sandbox) -> BTreeMap<String, (String, BTreeSet<String>)> {
    let listed = repo.json(&["list", "--limit", "1000"]);
    let memories = listed["results"].as_array().unwrap().iter().map(|memory| {
        let text = |key: &str| memory[key].as_str().unwrap().to_owned();
        (
            text("id"),
            (text("statement"), BTreeSet::from_iter(column(&memory["rival_edits"], "value"))),
        )
    });
    memories.filter(|(_, (statement, _))| !statement.contains(MARK)).collect()
}

impl Member {
    fn commit(&mut self) {
        self.repo.ok(&["sync"]);
        let log = log_text(&self.repo);
        assert!(!log.contains(MARK));
        self.uncommitted.retain(|words, _| !log.contains(words));
        self.repo.commit();
    }

    /// Leaves any branch, and brings main level with the origin's.
    fn return_to_main(&mut self, rebases: bool) -> Option<String> {
        self.commit();
        let branch = self.branch.take();
        self.repo.git(&["switch", "-q", "main"]);
        self.repo.git(&[
            "pull",
            "-q",
            "--no-edit",
            if rebases { "--rebase" } else { "--no-rebase" },
        ]);
        self.repo.git(&["push", "-q"]);
        branch
    }

    fn change_memory(&mut self, words: String, random: &mut fastrand::Rng) {
        let repo = &self.repo;
        match (random.u8(..10), random.choice(view(repo).into_keys())) {
            (0, _) => {
                let flag = if random.bool() { "--private" } else { "--draft" };
                let id = repo.store(&format!("{MARK} {words}"), &[flag]);
                repo.ok(&["edit", &id, &format!("{MARK} again {words}")]);
            }
            (1, _) => {
                let id = repo.store(&format!("{MARK} {words}"), &["--draft"]);
                repo.ok(&["edit", &id, &words]);
                repo.ok(&["approve", "--yes", &id]);
                self.created.insert(id);
            }
            (2..=4, _) | (_, None) => drop(self.created.insert(repo.store(&words, &[]))),
            (5..=8, Some(id)) => {
                repo.ok(&["edit", &id, &words]);
                self.uncommitted.insert(words, id);
            }
            (_, Some(id)) => {
                repo.ok(&["forget", "--yes", &id]);
                self.forgotten.insert(id);
            }
        }
    }

    fn use_git(&mut self, name: String, random: &mut fastrand::Rng) {
        let repo = self.repo.clone();
        if self.branch.is_none() && random.u8(..3) > 0 {
            repo.git(&["switch", "-qc", &name]);
            return self.branch = Some(name);
        }
        match (self.return_to_main(random.bool()), random.u8(..5)) {
            (Some(branch), 0) => drop(repo.git(&["merge", "-q", "--no-ff", "--no-edit", &branch])),
            (Some(branch), 1) => {
                repo.git(&["merge", "-q", "--squash", &branch]);
                repo.commit();
            }
            (Some(branch), 2) => {
                repo.git(&["rebase", "-q", "main", &branch]);
                repo.git(&["switch", "-q", "main"]);
                repo.git(&["merge", "-q", "--ff-only", &branch]);
            }
            (Some(branch), 3) => drop(repo.git(&["branch", "-qD", &branch])),
            (Some(branch), _) => drop(repo.git(&["push", "-q", "origin", &branch])),
            (None, _) => {
                let commits = repo.git(&[
                    "rev-list",
                    "--min-parents=1",
                    "--no-merges",
                    "-3",
                    "HEAD",
                    "--",
                    ".engmem",
                ]);
                if let Some(commit) = random.choice(Vec::from_iter(commits.lines())) {
                    repo.git(&["revert", "--no-commit", commit]);
                    repo.commit();
                }
            }
        }
        repo.git(&["push", "-q"]);
    }

    /// Checks out somebody's pushed branch, reads, and comes back.
    fn look_at_a_branch(&mut self, random: &mut fastrand::Rng) {
        self.return_to_main(false);
        let branches =
            self.repo.git(&["for-each-ref", "--format=%(refname)", "refs/remotes/origin/work*"]);
        if let Some(branch) = random.choice(Vec::from_iter(branches.lines())) {
            self.repo.git(&["switch", "-q", "--detach", branch]);
            view(&self.repo);
            self.repo.git(&["switch", "-q", "main"]);
        }
    }

    #[track_caller]
    fn assert_sees_what_a_fresh_clone_does(&mut self, fresh: &str) {
        self.return_to_main(false);
        let (mut own, mut theirs) = (view(&self.repo), view(&self.repo.cloned(fresh, &[])));
        own.retain(|id, _| theirs.contains_key(id) || !self.created.contains(id));
        for id in self.forgotten.iter().chain(self.uncommitted.values()) {
            [&mut own, &mut theirs].into_iter().for_each(|view| drop(view.remove(id)));
        }
        assert_eq!(own, theirs, "{fresh}");
    }
}

#[test]
fn whoever_is_on_the_default_branch_sees_what_a_fresh_clone_sees() {
    let seeds = std::env::var("ENGMEM_TEAM_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, origin) = (fastrand::Rng::with_seed(seed), Sandbox::new());
        // A file of this memory stays whatever is reverted, so the whole log is never removed.
        origin.store("The first memory.", &[]);
        origin.ok(&["sync"]);
        origin.commit();
        origin.git(&["config", "core.bare", "true"]);
        let mut team = ["one", "two", "three"].map(|name| Member {
            repo: origin.cloned(name, &[]),
            branch: None,
            created: BTreeSet::new(),
            forgotten: BTreeSet::new(),
            uncommitted: BTreeMap::new(),
        });
        for step in 0..STEPS {
            let member = &mut team[random.usize(..3)];
            member.repo =
                member.repo.at(&format!("2026-01-01T01:{:02}:{:02}Z", step / 60, step % 60));
            match random.u8(..20) {
                0..=9 => member.change_memory(format!("words of step {step}."), &mut random),
                10 | 11 => member.commit(),
                12..=17 => member.use_git(format!("work{step}"), &mut random),
                18 => member.look_at_a_branch(&mut random),
                _ => member.assert_sees_what_a_fresh_clone_does(&format!("seed{seed}step{step}")),
            }
        }
        for (number, member) in team.iter_mut().enumerate() {
            member.assert_sees_what_a_fresh_clone_does(&format!("seed{seed}end{number}"));
            member.repo.assert_sound();
        }
    }
}
