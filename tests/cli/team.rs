//! Three clones that use engmem and git at random. They must agree with a fresh one, leak nothing,
//! and erase nothing without the team's proof.

use std::collections::{BTreeMap, BTreeSet};

use crate::filters::set_up_seal;
use crate::sandbox::{Sandbox, column};
use crate::sync::log_text;

const SEEDS: u64 = 3;
const STEPS: usize = 70;

/// Stands in all text that must stay in its clone.
const MARK: &str = "zebra";

struct Member {
    repo: Sandbox,
    /// The remote that is the team's repository. The `origin` of one member is a fork.
    team: &'static str,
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

/// The team's repository.
struct Origin {
    repo: Sandbox,
    /// The names of all files that its default branch has ever held.
    accepted: String,
}

impl Origin {
    fn trunk(&self) -> String {
        self.repo.git(&["symbolic-ref", "--short", "HEAD"])
    }

    fn note_what_is_accepted(&mut self) {
        let names = ["log", "--first-parent", "--no-renames", "--format=", "--name-only"];
        self.accepted += &self.repo.git(&names);
    }

    fn has_accepted_forget_of(&self, id: &str) -> bool {
        self.accepted.contains(&format!("{}-forgotten-", &id["mem_".len()..][..12]))
    }
}

impl Member {
    fn join(origin: &Sandbox, name: &str, has_a_fork: bool) -> Self {
        let repo = origin.cloned(name, &[]);
        if has_a_fork {
            origin.git(&["clone", "-q", "--bare", ".", "../fork"]);
            repo.git(&["remote", "rename", "origin", "upstream"]);
            repo.git(&["remote", "add", "-f", "origin", "../fork"]);
            repo.git(&["remote", "set-head", "origin", "--auto"]);
        }
        Self {
            repo,
            team: if has_a_fork { "upstream" } else { "origin" },
            branch: None,
            created: BTreeSet::new(),
            forgotten: BTreeSet::new(),
            uncommitted: BTreeMap::new(),
        }
    }

    fn commit(&mut self) {
        self.repo.ok(&["sync"]);
        let log = log_text(&self.repo);
        self.uncommitted.retain(|words, _| !log.contains(words));
        self.repo.commit();
        // The index has each file as git would give it to a teammate.
        self.repo.shell(&format!("git grep --cached -i {MARK}")).exits(1);
    }

    /// Leaves any branch, and brings the default one level with the team's.
    fn return_to(&mut self, trunk: &str, rebases: bool) -> Option<String> {
        self.commit();
        let branch = self.branch.take();
        self.repo.git(&["switch", "-q", trunk]);
        let how = if rebases { "--rebase" } else { "--no-rebase" };
        self.repo.git(&["pull", "-q", "--no-edit", how]);
        self.repo.git(&["push", "-q"]);
        branch
    }

    fn change_memory(&mut self, words: String, random: &mut fastrand::Rng) {
        let repo = &self.repo;
        match (random.u8(..13), random.choice(view(repo).into_keys())) {
            (0, _) => {
                let flag = if random.bool() { "--private" } else { "--draft" };
                let id = repo.store(&format!("{MARK} {words}"), &[flag]);
                repo.ok(&["edit", &id, &format!("{MARK} again {words}")]);
            }
            (1, _) => {
                let flags: &[&str] = if random.bool() { &["--draft"] } else { &[] };
                let id = repo.store(&format!("{MARK} {words}"), flags);
                repo.ok(&["edit", &id, &words]);
                if !flags.is_empty() {
                    repo.ok(&["approve", "--yes", &id]);
                }
                self.created.insert(id);
            }
            (2, _) => {
                let cited = if random.bool() { "sealed.py:1" } else { "open.py:2" };
                let id = repo.store(&format!("`SEALED_HOST` {words}"), &["--cite", cited]);
                self.created.insert(id);
            }
            (3, _) => {
                repo.write("open.py", repo.read("open.py").replace("localhost", MARK));
                self.created.insert(repo.store(&format!("`OPEN_HOST` {words}"), &[]));
                repo.git(&["checkout", "-q", "open.py"]);
            }
            (4..=5, _) | (_, None) => drop(self.created.insert(repo.store(&words, &[]))),
            (6..=9, Some(id)) => {
                repo.ok(&["edit", &id, &words]);
                self.uncommitted.retain(|_, edited| *edited != id);
                self.uncommitted.insert(words, id);
            }
            (_, Some(id)) => {
                repo.ok(&["forget", "--yes", &id]);
                self.forgotten.insert(id);
            }
        }
    }

    fn use_git(&mut self, trunk: &str, name: String, random: &mut fastrand::Rng) {
        let repo = self.repo.clone();
        if self.branch.is_none() && random.u8(..3) > 0 {
            repo.git(&["switch", "-qc", &name]);
            return self.branch = Some(name);
        }
        match (self.return_to(trunk, random.bool()), random.u8(..6)) {
            (Some(branch), 0) => drop(repo.git(&["merge", "-q", "--no-ff", "--no-edit", &branch])),
            (Some(branch), 1) => {
                repo.git(&["merge", "-q", "--squash", &branch]);
                repo.commit();
            }
            (Some(branch), 2) => {
                repo.git(&["rebase", "-q", trunk, &branch]);
                repo.git(&["switch", "-q", trunk]);
                repo.git(&["merge", "-q", "--ff-only", &branch]);
            }
            (Some(branch), 3) => drop(repo.git(&["branch", "-qD", &branch])),
            (Some(branch), _) => drop(repo.git(&["push", "-q", self.team, &branch])),
            (None, _) => {
                let recent = ["rev-list", "--min-parents=1", "--no-merges", "-3", "HEAD", "--"];
                let commits = repo.git(&[&recent[..], &[".engmem"]].concat());
                if let Some(commit) = random.choice(commits.lines().collect::<Vec<_>>()) {
                    repo.git(&["revert", "--no-commit", commit]);
                    repo.commit();
                }
            }
        }
        repo.git(&["push", "-q"]);
    }

    /// A pull request that forgets a memory, and that nobody will merge.
    fn propose_to_forget(&mut self, trunk: &str, name: &str, random: &mut fastrand::Rng) {
        self.return_to(trunk, false);
        let Some(id) = random.choice(view(&self.repo).into_keys()) else { return };
        self.repo.git(&["switch", "-qc", name]);
        self.repo.ok(&["forget", "--yes", &id]);
        self.forgotten.insert(id);
        self.commit();
        self.repo.git(&["push", "-q", self.team, name]);
        self.repo.git(&["switch", "-q", trunk]);
    }

    /// Checks out somebody's pushed branch, or merges it for a trial, and comes back.
    fn try_a_branch(&mut self, trunk: &str, random: &mut fastrand::Rng) {
        self.return_to(trunk, false);
        let (repo, pushed) = (&self.repo, format!("refs/remotes/{}/work*", self.team));
        let branches = repo.git(&["for-each-ref", "--format=%(refname)", &pushed]);
        let Some(branch) = random.choice(branches.lines().collect::<Vec<_>>()) else { return };
        let before = repo.git(&["rev-parse", "HEAD"]);
        let is_merged = random.u8(..3) > 0;
        if is_merged {
            repo.git(&["merge", "-q", "--no-edit", branch]);
        } else {
            repo.git(&["switch", "-q", "--detach", branch]);
        }
        let destination = format!("HEAD:refs/heads/{trunk}");
        let with_fork = || drop(repo.git(&["push", "-qf", "origin", &destination]));
        (self.team != "origin").then(with_fork);
        view(repo);
        repo.git(&["switch", "-q", trunk]);
        repo.git(&["reset", "-q", "--hard", &before]);
        (self.team != "origin").then(with_fork);
    }

    #[track_caller]
    fn assert_sees_what_a_fresh_clone_does(&mut self, origin: &Origin, fresh: &str) {
        self.return_to(&origin.trunk(), false);
        let (mut own, mut theirs) = (view(&self.repo), view(&origin.repo.cloned(fresh, &[])));
        own.retain(|id, _| theirs.contains_key(id) || !self.created.contains(id));
        // What was erased on proof stays erased, even if the team's history no longer shows that proof.
        theirs.retain(|id, _| own.contains_key(id) || !origin.has_accepted_forget_of(id));
        for id in self.forgotten.iter().chain(self.uncommitted.values()) {
            for view in [&mut own, &mut theirs] {
                drop(view.remove(id));
            }
        }
        assert_eq!(own, theirs, "{fresh}");
    }

    /// The memories whose words are in the store, whether or not they count.
    fn unerased(&self) -> BTreeSet<String> {
        let store =
            rusqlite::Connection::open(self.repo.dir.join(".git/engmem/memory.db")).unwrap();
        let query =
            "SELECT memory_id FROM events WHERE json_extract(payload, '$.statement') NOT NULL";
        let mut statement = store.prepare(query).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

struct Team {
    origin: Origin,
    members: [Member; 3],
}

impl Team {
    fn new() -> Self {
        let origin = Sandbox::new();
        set_up_seal(&origin);
        origin.write(".gitattributes", "sealed.py filter=seal\n");
        origin.write("sealed.py", format!("SEALED_HOST = '{MARK}.example'\n"));
        origin.write("open.py", "OPEN_HOST = 'localhost'\nconnect(SEALED_HOST, OPEN_HOST)\n");
        // A file of this memory stays whatever is reverted, so the whole log is never removed.
        origin.store("The first memory.", &[]);
        origin.ok(&["sync"]);
        origin.commit();
        origin.git(&["config", "core.bare", "true"]);
        let members =
            ["one", "two", "three"].map(|name| Member::join(&origin, name, name == "two"));
        for member in &members {
            drop(view(&member.repo));
        }
        Self { origin: Origin { repo: origin, accepted: String::new() }, members }
    }

    fn gather(&mut self) {
        let trunk = self.origin.trunk();
        for member in &mut self.members {
            member.return_to(&trunk, false);
        }
        self.origin.note_what_is_accepted();
    }

    /// Takes the last commit off the team's default branch. Each clone follows by a reset.
    fn force_push(&mut self) {
        self.gather();
        let trunk = self.origin.trunk();
        let touching = ["rev-list", "--first-parent", "--min-parents=1", "-1", "HEAD", "--"];
        let last = self.origin.repo.git(&[&touching[..], &[".engmem"]].concat());
        if last.is_empty() {
            return;
        }
        self.origin.repo.git(&["update-ref", "HEAD", &format!("{last}~")]);
        for member in &mut self.members {
            member.repo.git(&["fetch", "-q", member.team]);
            member.repo.git(&["reset", "-q", "--hard", &format!("{}/{trunk}", member.team)]);
            if member.team != "origin" {
                member.repo.git(&["push", "-qf", "origin", &trunk]);
            }
        }
    }

    /// Each clone's `origin/HEAD` is left to dangle for a while.
    fn rename_default_branch(&mut self, name: &str, random: &mut fastrand::Rng) {
        self.gather();
        let old = self.origin.trunk();
        self.origin.repo.git(&["branch", "-m", &old, name]);
        for member in &mut self.members {
            let repo = member.repo.clone();
            repo.git(&["branch", "-m", &old, name]);
            repo.git(&["fetch", "-q", "--prune", member.team]);
            repo.git(&["branch", "-qu", &format!("{}/{name}", member.team)]);
            if member.team != "origin" {
                repo.git(&["push", "-qf", "origin", name]);
                repo.git(&["push", "-qf", "origin", &format!("{name}:main")]);
            }
            member.try_a_branch(name, random);
            repo.git(&["remote", "set-head", member.team, "--auto"]);
        }
    }

    fn step(&mut self, seed: u64, step: usize, random: &mut fastrand::Rng) {
        let (trunk, name) = (self.origin.trunk(), format!("work{step}"));
        let member = &mut self.members[random.usize(..3)];
        member.repo = member.repo.at(&format!("2026-01-01T01:{:02}:{:02}Z", step / 60, step % 60));
        match random.u8(..40) {
            0..=16 => member.change_memory(format!("words of step {step}."), random),
            17..=19 => member.commit(),
            20..=29 => member.use_git(&trunk, name, random),
            30 | 31 => member.propose_to_forget(&trunk, &name, random),
            32..=35 => member.try_a_branch(&trunk, random),
            36 => self.force_push(),
            37 => self.rename_default_branch(&format!("trunk{step}"), random),
            _ => member.assert_sees_what_a_fresh_clone_does(
                &self.origin,
                &format!("seed{seed}step{step}"),
            ),
        }
    }
}

#[test]
fn clones_agree_leak_nothing_and_erase_only_on_the_teams_proof() {
    let seeds = std::env::var("ENGMEM_TEAM_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (mut random, mut team) = (fastrand::Rng::with_seed(seed), Team::new());
        for step in 0..STEPS {
            let before = team.members.each_ref().map(Member::unerased);
            team.step(seed, step, &mut random);
            team.origin.note_what_is_accepted();
            for (member, before) in team.members.iter().zip(before) {
                for id in &(&before - &member.unerased()) - &member.forgotten {
                    assert!(team.origin.has_accepted_forget_of(&id), "seed {seed}, step {step}");
                }
            }
        }
        for (number, member) in team.members.iter_mut().enumerate() {
            member.assert_sees_what_a_fresh_clone_does(
                &team.origin,
                &format!("seed{seed}end{number}"),
            );
            member.repo.assert_sound();
        }
    }
}
