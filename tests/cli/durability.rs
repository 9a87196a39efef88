//! Nothing that was acknowledged is lost: among many writers, or to a kill at any moment.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::mcp_client::Mcp;
use crate::sandbox::{Run, Sandbox};
use crate::toy_model::add_toy_model;

#[test]
fn twenty_four_writers_beside_readers_recompute_and_sync() {
    let (repo, is_over) = (Sandbox::new(), AtomicBool::new(false));
    repo.write("a.rs", "fn a() {}\n");
    repo.commit();
    let write = |writer: usize| {
        let mut server = writer.is_multiple_of(2).then(|| Mcp::start(&repo));
        let store = |note: usize| match (&mut server, format!("Note {note} of writer {writer}")) {
            (Some(server), text) => server.store(&text),
            (None, text) => repo.store(&text, &["--cite", "a.rs:1"]),
        };
        (0..10).map(store).collect::<Vec<_>>()
    };
    let repeat = |args: &[&str]| {
        while !is_over.load(Ordering::Relaxed) {
            let run = repo.run(args).exits(0);
            assert!(!run.stderr.contains("locked"), "{run:?}");
        }
    };
    let printed = thread::scope(|scope| {
        for args in [&["find", "note"][..], &["health"], &["recompute"], &["sync"]] {
            scope.spawn(|| repeat(args));
        }
        let writers: Vec<_> = (0..24).map(|writer| scope.spawn(move || write(writer))).collect();
        let printed: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_over.store(true, Ordering::Relaxed);
        printed
    });
    let printed = printed.into_iter().flat_map(|ids| ids.unwrap()).map(|id| id[..12].to_owned());
    let stored = repo.rows("SELECT substr(id, 1, 12) FROM memories");
    assert_eq!(
        (stored.len(), printed.collect::<HashSet<String>>()),
        (240, HashSet::from_iter(stored))
    );
    repo.assert_sound();
}

/// Kills a command at random moments within the time that it takes.
struct Killer {
    random: fastrand::Rng,
    span: Duration,
    kills: usize,
}

impl Killer {
    fn new() -> Self {
        Self { random: fastrand::Rng::with_seed(1), span: Duration::from_secs(1), kills: 0 }
    }

    /// A run that ends by itself must succeed, and is not counted. The store is checked either way.
    #[track_caller]
    fn run(&mut self, repo: &Sandbox, args: &[&str]) -> Run {
        let (mut child, start) = (repo.command(args).spawn().unwrap(), Instant::now());
        let moment = self.span.mul_f64(self.random.f64());
        while start.elapsed() < moment && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_micros(500));
        }
        let (_, took) = (child.kill(), start.elapsed());
        let run = Run::of(child.wait_with_output().unwrap());
        assert!(matches!(run.code, 0 | -1), "{run:?}");
        // Each kill widens the span a little, so that it follows the machine's speed.
        self.span = if run.code == 0 { took } else { self.span.mul_f64(1.1) };
        self.kills += usize::from(run.code != 0);
        repo.assert_sound();
        run
    }
}

fn rows(round: usize, count: usize) -> String {
    (0..count).map(|n| format!("{}\n", json!({ "id": format!("{round}-{n}"), "text": format!("Note {n} of round {round}") }))).collect()
}

#[test]
fn store_is_killed() {
    let (repo, mut killer) = (Sandbox::new(), Killer::new());
    let mut acknowledged = vec![repo.store("The first.", &[])];
    while killer.kills < 40 {
        let note = format!("Note {} after {} kills", acknowledged.len(), killer.kills);
        acknowledged.extend(killer.run(&repo, &["store", &note]).stdout.lines().map(String::from));
    }
    let stored = repo.rows("SELECT id FROM memories");
    assert!(acknowledged.iter().all(|id| stored.contains(id)));
}

#[test]
fn the_first_migration_is_killed() {
    let (repo, mut killer) = (Sandbox::new(), Killer::new());
    let folder = repo.db().parent().unwrap().to_owned();
    while killer.kills < 40 {
        let printed = killer.run(&repo, &["store", "The first."]).stdout;
        assert!(repo.ok(&["store", "The first."]).contains(&printed));
        fs::remove_dir_all(&folder).unwrap();
    }
}

#[test]
fn import_is_killed() {
    let mut killer = Killer::new();
    while killer.kills < 30 {
        let repo = Sandbox::new();
        repo.store("The first.", &[]);
        repo.write("notes.jsonl", rows(0, 100));
        let is_done = killer.run(&repo, &["import", "notes.jsonl"]).code == 0;
        assert!(repo.json(&["import", "notes.jsonl"])["imported"] == 0 || !is_done);
        assert_eq!(repo.sql("SELECT count(*) FROM memories"), 101);
    }
}

#[test]
fn sync_is_killed() {
    let (repo, mut killer) = (Sandbox::new(), Killer::new());
    let mut round = 0;
    while killer.kills < 30 {
        repo.pipe(&["import", "-"], rows(round, 4)).exits(0);
        killer.run(&repo, &["sync"]);
        round += 1;
    }
    assert_eq!(repo.json(&["sync"])["damaged"], json!([]));
    repo.commit();
    assert_eq!(repo.cloned("other", &[]).sql("SELECT count(*) FROM memories"), 4 * round);
}

#[test]
fn a_change_of_model_is_killed() {
    let (repo, mut killer) = (Sandbox::with_model(), Killer::new());
    let models = ["toy-16", "toy-32"];
    models
        .iter()
        .zip([16, 32])
        .for_each(|(name, width)| add_toy_model(&repo, name, width, "builtin"));
    repo.ok(&["model", "use", models[0]]);
    repo.pipe(&["import", "-"], rows(0, 200)).exits(0);
    while killer.kills < 30 {
        let is_first = repo.sql("SELECT identity LIKE 'toy-16%' FROM vector_model") == 1;
        killer.run(&repo, &["model", "use", models[usize::from(is_first)]]);
        assert_eq!(repo.json(&["find", "note"])["warnings"], json!([]));
    }
}

#[test]
fn a_patch_is_killed() {
    const RULES: &str = "# Rules\n\n- Be kind.\n";
    let (repo, mut killer) = (Sandbox::new(), Killer::new());
    repo.write("AGENTS.md", RULES);
    let lesson = repo.store("Pin versions.", &["--kind", "lesson"]);
    let state = || {
        (
            repo.read("AGENTS.md").contains("Pin"),
            repo.json(&["show", &lesson])["status"] == "archived",
        )
    };
    while killer.kills < 30 {
        let planned = repo.json(&[
            "promote",
            &lesson,
            "--force",
            "--into",
            "AGENTS.md",
            "--section",
            "Rules",
            "--text",
            "Pin versions.",
        ]);
        let id = planned["id"].as_str().unwrap();
        let is_done = killer.run(&repo, &["patch", "apply", "--approve", id]).code == 0;
        assert!(!is_done || state() == (true, true));
        if repo.json(&["patch", "show", id])["state"] != "planned" {
            repo.ok(&["undo", id]);
        }
        assert_eq!((repo.read("AGENTS.md"), state()), (RULES.into(), (false, false)));
    }
}
