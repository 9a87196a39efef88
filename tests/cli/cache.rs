//! What is kept for speed spares work, and never changes an answer.

use std::collections::BTreeSet;
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

const SEEDS: u64 = 3;
const STEPS: usize = 40;

const ANIMALS: [&str; 8] =
    ["quokka", "wombat", "ocelot", "tapir", "gannet", "marmot", "ibex", "dugong"];

/// Until a file is this old, its times are not trusted, and it is read anyway.
fn let_files_settle() {
    thread::sleep(Duration::from_millis(50));
}

fn module(animal: &str) -> String {
    let limit = animal.to_uppercase();
    format!(
        "import feeding_schedule\n\n{limit}_LIMIT = 4096\n\n\
         def feed_{animal}(ration):\n    portion = weigh_{animal}_portion(ration, {limit}_LIMIT)\n    \
         return feeding_schedule.serve(portion, '{animal}')\n\n\
         def house_{animal}(pen):\n    pen.reserve_for_{animal}(bedding='straw', heated=True)\n    return pen\n"
    )
}

/// Memories of each kind: on lines, on a symbol, on a file, on a folder, and on nothing.
fn zoo() -> Sandbox {
    let repo = Sandbox::new();
    let path = |number: usize| format!("zoo/pen{}/{}.py", number % 3, ANIMALS[number]);
    (0..ANIMALS.len()).for_each(|number| repo.write(&path(number), module(ANIMALS[number])));
    write_documents(&repo);
    repo.commit();
    for (number, animal) in ANIMALS.iter().enumerate() {
        let (path, limit) = (path(number), animal.to_uppercase());
        let (statement, place) = match number % 4 {
            0 => (format!("{limit}_LIMIT is 4096."), Some(format!("{path}:3"))),
            1 => (format!("`feed_{animal}` weighs first."), Some(format!("{path}#feed_{animal}"))),
            2 => (format!("{path} houses the {animal} on straw."), Some(path)),
            _ => (
                format!("`house_{animal}` uses `reserve_for_{animal}`; {limit}_LIMIT is 4096."),
                None,
            ),
        };
        let flags = place.iter().flat_map(|place| ["--cite", place]);
        repo.store(&statement, &flags.chain(["--no-auto-cite"]).collect::<Vec<_>>());
    }
    repo.store("These pens are heated.", &["--cite", "zoo/pen1"]);
    repo
}

fn change_something(repo: &Sandbox, step: usize, random: &mut fastrand::Rng) {
    let listed = repo.git(&["ls-files", "--cached", "--others", "--exclude-standard", "*.py"]);
    let files: Vec<_> = listed.lines().filter(|path| repo.dir.join(path).exists()).collect();
    let [one, other] = [(); 2].map(|()| random.choice(files.iter().copied()).unwrap_or("a.py"));
    let read = |path: &str| fs::read_to_string(repo.dir.join(path)).unwrap_or_default();
    let animal = ANIMALS[random.usize(..ANIMALS.len())];
    let new_path = format!("zoo/pen{}/new{step}.py", random.usize(..4));
    let try_to = |script: String| drop(repo.shell(&script));
    match random.usize(..16) {
        0 => repo.write(one, read(one).replace("4096", &random.u32(1000..9999).to_string())),
        1 => repo.write(one, read(one).replace("reserve_for", "booked_for_")),
        2 => repo.write(one, format!("import step{step}\n{}", read(one))),
        3 => {
            let (text, host) = (read(one), read(other));
            let (kept, moved) = text.split_at(text.find("def ").unwrap_or(0));
            repo.write(other, host + moved);
            repo.write(one, kept);
        }
        4 => repo.write(one, read(one).replace('\n', "\n# ")),
        5 => repo.write(&new_path, module(animal)),
        6 => repo.write(one, module(animal)),
        7 => try_to(format!("rm {one}")),
        8 => try_to(format!("mkdir -p $(dirname {new_path}); mv {one} {new_path}")),
        9 => try_to(format!("git mv {one} zoo/new{step}.py && echo pass > zoo/new{step}.py")),
        10 => try_to(format!("mv $(dirname {one}) zoo/yard{step}")),
        11 => repo.write("zoo/.gitignore", ["", "new*", "pen2/"][random.usize(..3)]),
        12 => try_to("git stash -q -u".into()),
        13 => repo.commit(),
        _ => {
            repo.commit();
            let branch = format!("branch{}", random.usize(..3));
            let start = "$(git rev-list --max-parents=0 HEAD)";
            try_to(format!("git switch -q {branch} || git switch -q -c {branch} {start}"));
        }
    }
}

#[test]
fn every_answer_is_that_of_a_store_that_has_kept_nothing() {
    let seeds = std::env::var("ENGMEM_CACHE_SEEDS").map_or(SEEDS, |it| it.parse().unwrap());
    let mut states = BTreeSet::new();
    for seed in 0..seeds {
        let (repo, mut random) = (zoo(), fastrand::Rng::with_seed(seed));
        let unused = fs::read(repo.db()).unwrap();
        for step in 0..STEPS {
            change_something(&repo, step, &mut random);
            if random.bool() {
                let_files_settle();
            }
            let fresh_db = format!(".git/fresh{step}.db");
            repo.write(&fresh_db, &unused);
            let fresh = repo.with("ENGMEM_DB", repo.dir.join(fresh_db).display());
            let about = format!("zoo/pen{}", random.usize(..4));
            let read: &[&str] = match random.usize(..6) {
                0 => &["for-path", &about],
                1 => &["list", "--status", "stale"],
                2 => &["list", "--outlook", "outdated,doubtful"],
                _ => &["list"],
            };
            let [kept, afresh] = [&repo, &fresh].map(|repo| {
                let memories = repo.json(read)["results"].as_array().unwrap().clone();
                let said =
                    |it: &Value| json!([it["id"], it["citations"], it["outlook"], it["signs"]]);
                states.extend(memories.iter().flat_map(|it| column(&it["citations"], "state")));
                memories.iter().map(said).collect::<Vec<_>>()
            });
            assert_eq!(kept.len(), afresh.len(), "seed {seed}, step {step}");
            for (kept, afresh) in kept.iter().zip(&afresh) {
                assert!(kept == afresh, "seed {seed}, step {step}:\n{kept}\n{afresh}");
            }
        }
    }
    assert!(["intact", "moved", "changed", "missing"].iter().all(|state| states.contains(*state)));
}

/// Sentences of each kind: on values, names, paths, counts, lists and headings.
fn write_documents(repo: &Sandbox) {
    let sentences = ANIMALS.iter().enumerate().map(|(number, animal)| {
        let (pen, limit) = (number % 3, animal.to_uppercase());
        match number % 4 {
            0 => format!("`{limit}_LIMIT` is 4096.\n\n"),
            1 => format!("Call `feed_{animal}` in `zoo/pen{pen}/{animal}.py`.\n\n"),
            2 => format!("The {animal} lives in `zoo/pen{pen}/{animal}.py`.\n\n"),
            _ => format!("Only `reserve_for_{animal}` books a pen.\n\n"),
        }
    });
    let sentences: Vec<_> = sentences.collect();
    let (first, rest) = sentences.split_at(4);
    let pens = "The keepers are: quokka, tapir and ibex.\n\nSee [the rules](docs/care.md#rules).\n";
    repo.write("AGENTS.md", first.concat() + pens);
    repo.write(
        "docs/care.md",
        format!("# Rules\n\n{}All of `zoo/pen1/*.py` is heated.\n", rest.concat()),
    );
}

#[test]
fn documents_changes_and_rechecks_are_judged_as_by_a_store_that_has_kept_nothing() {
    let seeds = std::env::var("ENGMEM_CACHE_SEEDS").map_or(SEEDS, |it| it.parse().unwrap());
    let (mut rules, mut broken) = (BTreeSet::new(), 0);
    for seed in 0..seeds {
        let (repo, mut random) = (zoo(), fastrand::Rng::with_seed(seed));
        let unused = fs::read(repo.db()).unwrap();
        let failing = |health: &Value| -> BTreeSet<String> {
            let entries = health["entries"].as_array().unwrap().iter();
            let failing =
                entries.filter(|it| it["outlook"] == "outdated" || it["status"] == "stale");
            failing.map(|it| it["memory_id"].to_string()).collect()
        };
        let head = || repo.git(&["rev-parse", "HEAD"]).trim().to_owned();
        let mut base = (head(), BTreeSet::new());
        for step in 0..STEPS {
            match random.usize(..12) {
                _ if step == STEPS / 2 => {
                    drop(repo.shell("sed -i.old 's/# Rules/# Care/' docs/care.md; rm docs/*.old"))
                }
                1 => drop(repo.shell(&format!("printf '\\nStep {step} is done.\\n' >> AGENTS.md"))),
                2 => drop(repo.shell("git checkout -q .")),
                _ => change_something(&repo, step, &mut random),
            }
            let_files_settle();
            let fresh_db = format!(".git/fresh{step}.db");
            repo.write(&fresh_db, &unused);
            let fresh = repo.with("ENGMEM_DB", repo.dir.join(fresh_db).display());
            let (other, part): (&[&str], _) = match random.usize(..5) {
                0 => (&["check", "--doubtful"], "claims"),
                1 => (&["check", "--since", &base.0], "claims"),
                2 => (&["health", "--since", &base.0], "entries"),
                3 => (&["recheck", "--since", &base.0], "items"),
                _ => (&["recheck"], "items"),
            };
            let answer = |repo: &Sandbox, read: &[&str]| -> Value {
                serde_json::from_str(&repo.run(&[read, &["--json"]].concat()).stdout).unwrap()
            };
            for (read, part) in [(&["check"][..], "claims"), (other, part)] {
                let [kept, afresh] = [&repo, &fresh].map(|repo| answer(repo, read)[part].take());
                assert!(kept == afresh, "seed {seed}, step {step}, {read:?}:\n{kept}\n{afresh}");
                let signs =
                    kept.as_array().unwrap().iter().flat_map(|it| column(&it["signs"], "rule"));
                rules.extend(signs);
            }
            // Judging only what a change reaches misses nothing that judging everything finds.
            let now = failing(&answer(&repo, &["health"]));
            if repo.git(&["merge-base", "HEAD", &base.0]).trim() == base.0 {
                let reported = failing(&answer(&repo, &["health", "--since", &base.0]));
                assert!((&now - &base.1).is_subset(&reported), "seed {seed}, step {step}");
                broken += reported.len();
            }
            if repo.git(&["status", "--porcelain"]).is_empty() {
                base = (head(), now);
            }
        }
    }
    let wanted = ["value-changed", "name-gone", "path-gone", "heading-gone"];
    assert!(broken > 0 && wanted.iter().all(|rule| rules.contains(*rule)), "{rules:?}");
}

#[test]
fn check_keeps_what_it_found_without_a_store_and_works_where_it_cannot() {
    let repo = Sandbox::new();
    repo.write("pool.py", "def reap_idle():\n    pass\n");
    repo.write("AGENTS.md", "Call `reap_idle` often.\n");
    repo.commit();
    repo.write("pool.py", "");
    repo.commit();
    let_files_settle();
    let logs = || git_commands(&repo, "check").iter().filter(|it| *it == "log").count();
    assert!(logs() > 1);
    assert!(!repo.db().exists());
    repo.write("other.py", "def scratch():\n    return 1\n");
    assert_eq!(logs(), 1, "it asks only whether history has had a file of that name");

    fs::remove_dir_all(repo.db().parent().unwrap()).unwrap();
    repo.write(".git/engmem", "in the way");
    repo.run(&["check"]).exits(1).prints("reap_idle is no longer anywhere");
}

#[test]
fn a_change_is_not_held_against_the_memories_that_it_cannot_reach() {
    let repo = zoo();
    repo.git(&["rm", "-q", "zoo/pen0/quokka.py"]);
    repo.commit();
    repo.git(&["rm", "-q", "zoo/pen2/ocelot.py"]);
    let health = repo.run(&["health", "--since", "HEAD", "--json"]).exits(1).stdout.clone();
    let summary = &serde_json::from_str::<Value>(&health).unwrap()["summary"];
    assert_eq!([&summary["total"], &summary["outdated"], &summary["untouched"]], [9, 1, 8]);
}

/// The git commands that a check runs which fails.
fn git_commands(repo: &Sandbox, check: &str) -> Vec<String> {
    let log = repo.home().join("git.log");
    fs::write(&log, "").unwrap();
    repo.with("GIT_TRACE", log.display()).run(&[check]).exits(1);
    let command = |line: &str| Some(line.split_once("built-in: git ")?.1.split(' ').next()?.into());
    fs::read_to_string(log).unwrap().lines().filter_map(command).collect()
}

#[test]
fn after_an_unrelated_edit_history_is_not_read_again() {
    let repo = zoo();
    repo.git(&["rm", "-qr", "zoo/pen0", "zoo/pen2"]);
    repo.commit();
    assert!(git_commands(&repo, "health").contains(&"log".into()));
    repo.write("untracked.py", "def scratch():\n    return 1\n");
    let reads_no_history = ["rev-parse", "config", "check-ignore", "check-attr"];
    let commands = git_commands(&repo, "health");
    assert!(commands.iter().all(|command| reads_no_history.contains(&&**command)), "{commands:?}");

    repo.commit();
    // One log shows what the new commit has touched.
    let logs = || git_commands(&repo, "health").iter().filter(|it| *it == "log").count();
    let with_the_cache = logs();
    fs::remove_file(repo.db().with_added_extension("cache")).unwrap();
    assert!(logs() > with_the_cache);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_and_is_hidden_from_git_is_noticed() {
    let repo = zoo();
    let (host, lost) = ("zoo/pen1/wombat.py", module("quokka"));
    let state =
        || repo.json(&["find", "QUOKKA_LIMIT"])["results"][0]["citations"][0]["state"].clone();
    repo.git(&["rm", "-q", "zoo/pen0/quokka.py"]);
    repo.write(host, "#".repeat(lost.len()));
    repo.commit();
    repo.git(&["update-index", "--assume-unchanged", host]);
    let_files_settle();
    assert_eq!(state(), "missing");

    let modified = repo.dir.join(host).metadata().unwrap().modified().unwrap();
    repo.write(host, lost);
    let file = fs::File::options().write(true).open(repo.dir.join(host)).unwrap();
    file.set_modified(modified).unwrap();
    let_files_settle();
    assert_eq!(state(), "moved");
}

#[test]
fn a_sign_names_the_last_commit_that_broke_it_whatever_else_is_committed() {
    let repo = zoo();
    for (value, subject) in
        [("17", "first"), ("17", "idle"), ("17", "idle"), ("4096", "undo"), ("99", "last")]
    {
        repo.write("zoo/pen0/quokka.py", module("quokka").replace("4096", value));
        repo.git(&["commit", "-qam", subject, "--allow-empty"]);
    }
    for _ in 0..3 {
        let _ = fs::remove_file(repo.db().with_added_extension("cache"));
        assert_eq!(
            repo.json(&["find", "QUOKKA_LIMIT"])["results"][0]["signs"][0]["subject"],
            "last"
        );
        repo.commit();
    }
}

#[test]
fn what_was_found_without_any_commit_is_not_kept_for_a_branch_that_has_them() {
    let repo = Sandbox::new();
    repo.write("a.bin", [0, 159, 146]);
    repo.commit();
    let id = repo.store("The table is binary.", &["--cite", "a.bin"]);
    repo.git(&["mv", "a.bin", "b.bin"]);
    repo.commit();
    let state = || repo.json(&["show", &id])["citations"][0]["state"].clone();
    repo.git(&["checkout", "-q", "--orphan", "pages"]);
    assert_eq!(state(), "missing");
    repo.git(&["checkout", "-q", "main"]);
    assert_eq!(state(), "moved");
    // Another file has had its name since, and has just been deleted.
    repo.write("a.bin", [0, 1, 2]);
    repo.commit();
    fs::remove_file(repo.dir.join("a.bin")).unwrap();
    assert_eq!(state(), "moved");
}

#[test]
fn a_name_is_gone_once_the_last_file_that_has_it_is_ignored_and_untracked() {
    let repo = zoo();
    repo.write("tools/use.py", "print(TAPIR_LIMIT)\n");
    repo.write("zoo/pen0/tapir.py", "import feeding_schedule\n");
    repo.commit();
    let is_gone = || {
        repo.ok(&["find", "TAPIR_LIMIT", "--json"]).contains("TAPIR_LIMIT is no longer anywhere")
    };
    assert!(!is_gone());
    repo.write(".gitignore", "tools/\n");
    assert!(!is_gone());
    repo.git(&["rm", "-qr", "--cached", "tools"]);
    assert!(is_gone());
}

#[test]
fn a_filter_picks_the_memories_that_are_shown_with_its_word() {
    let repo = zoo();
    let expiring = repo.store("Straw is cheap.", &["--max-age-days", "3"]);
    repo.ok(&[
        "contradict",
        &repo.store("Pens are cold.", &[]),
        &repo.store("Pens are warm.", &[]),
    ]);
    repo.git(&["rm", "-qr", "zoo/pen0"]);
    let repo = repo.at("2026-02-01");
    let all = repo.json(&["list"])["results"].as_array().unwrap().clone();
    for (flag, key) in [("--outlook", "outlook"), ("--status", "corroboration_status")] {
        for word in all.iter().map(|memory| memory[key].as_str().unwrap()) {
            let wanted: Value = all.iter().filter(|it| it[key] == word).cloned().collect();
            let picked = column(&repo.json(&["list", flag, word])["results"], "id");
            assert_eq!(picked, column(&wanted, "id"), "{word}");
        }
    }
    assert!(
        column(&repo.json(&["list", "--status", "stale"])["results"], "id").contains(&expiring)
    );
}

#[test]
fn forgetting_a_memory_leaves_nothing_of_it_in_the_cache() {
    let repo = zoo();
    let id = repo
        .store("OCELOT_LIMIT is 4096, by `zanzibar_rule`.", &["--cite", "zoo/pen2/ocelot.py:3"]);
    repo.write("zoo/pen2/ocelot.py", module("ocelot").replace("4096", "17"));
    repo.ok(&["show", &id]);
    repo.shell("cp -R . ../copy").exits(0);
    let (copy, sign) = (repo.cd("../copy"), "OCELOT_LIMIT is now 17");
    let cache = fs::read(copy.db().with_added_extension("cache")).unwrap();
    assert!(memchr::memmem::find(&cache, sign.as_bytes()).is_some());
    repo.ok(&["forget", &id, "--yes"]);
    assert!(!repo.files_hold(sign));
    copy.write(".git/exported.jsonl", repo.ok(&["export"]));
    copy.ok(&["import", ".git/exported.jsonl"]);
    assert!(!copy.files_hold(sign));
}

/// Each case is checked before its last step, when nothing is outdated yet, and after it.
#[test]
fn what_an_earlier_change_has_prepared_is_found_when_a_later_one_completes_it() {
    let lodash = r#"printf '{"dependencies": {\n"lodash": "1",\n"zod": "1"}}\n' > package.json"#;
    for (sentence, [first, second, last], rule) in [
        (
            "Idle sockets are reaped after 45 seconds.",
            ["echo IDLE_SECONDS = 45 > a.py", "rm a.py", "echo IDLE_SECONDS = 120 > a.py"],
            "value-changed",
        ),
        (
            "Call `reaper` for it.",
            [
                "echo 'def reaper(): pass' > a.py; echo 'y = reaper()' > b.py",
                "echo z = 1 > a.py",
                "echo y = 1 > b.py",
            ],
            "name-gone",
        ),
        (
            "We use Lodash for helpers.",
            [
                &format!("{lodash}; echo 'const l = require(\"lodash\")' > a.js"),
                "grep -v lodash package.json > p; mv p package.json",
                "echo 'let q = 1' > a.js",
            ],
            "name-gone",
        ),
        (
            "See `src/web/` for it.",
            ["mkdir -p src/web; echo x = 1 > src/web/a.py", "rm src/web/a.py", "rmdir src/web"],
            "path-gone",
        ),
    ] {
        let repo = Sandbox::new();
        // A brief text is reached by any change to its words.
        repo.write("AGENTS.md", sentence.to_owned() + &"\n\nBe kind to people.".repeat(7));
        repo.shell(first).exits(0);
        repo.commit();
        repo.store(sentence, &["--no-auto-cite"]);
        for step in ["true", second] {
            repo.shell(step).exits(0);
            let_files_settle();
            repo.run(&["check"]).exits(0);
        }
        repo.commit();
        let was_outdated = repo.run(&["health", "--json"]).json()["summary"]["outdated"] == 1;
        repo.shell(last).exits(0);
        let claims = repo.run(&["check", "--json"]).json()["claims"].take();
        assert_eq!(claims[0]["signs"][0]["rule"], rule, "{sentence}");
        let since = repo.run(&["health", "--since", "HEAD", "--json"]).json();
        assert!(was_outdated || since["summary"]["outdated"] == 1, "{sentence}: {since}");
    }
}
