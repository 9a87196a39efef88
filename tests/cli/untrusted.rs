//! A clone's log, config and names come from strangers.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::Sandbox;

const PRIVATE: &str = "for nobody else's eyes";

/// A clone whose log cites each of `paths`, with private text at all of them.
fn hostile_clone(paths: &[&str]) -> Sandbox {
    let origin = Sandbox::new();
    origin.write("bait.txt", "the first line\nfor nobody else\n");
    for (number, path) in paths.iter().enumerate() {
        origin.store(&format!("Note {number}."), &["--cite", "bait.txt:1-2", "--cite", "bait.txt"]);
        let file = origin.json(&["sync"])["written"][0].as_str().unwrap().to_owned();
        let mut event: Value = serde_json::from_str(
            &origin.read(&file).replace("\"bait.txt\"", &json!(path).to_string()),
        )
        .unwrap();
        event.as_object_mut().unwrap().remove("sha256");
        event["pins"][0]["commit"] = "--output=../written".into();
        origin.write(&file, event.to_string());
        fs::remove_file(origin.db()).unwrap();
    }
    fs::remove_file(origin.dir.join("bait.txt")).unwrap();
    origin.write(".gitignore", "local.txt\n");
    origin.write(
        ".engmem/config.toml",
        "db = '../written'\nonnx_runtime = 'lib.so'\n[model]\nurl = 'http://127.0.0.1:1'\n",
    );
    for (link, target) in [
        ("link.txt", "../outside/a.txt"),
        ("folder", "../outside"),
        ("to-git.txt", ".git/a.txt"),
        ("to-local.txt", "local.txt"),
        ("AGENTS.md", "../outside/a.txt"),
    ] {
        symlink(target, origin.dir.join(link)).unwrap();
    }
    origin.commit();
    let clone = origin.cloned("clone", &[]);
    for path in ["../outside/a.txt", "local.txt", ".git/a.txt"] {
        clone.write(path, format!("the first line\n{PRIVATE}\n"));
    }
    clone
}

#[test]
fn nothing_outside_ignored_or_of_gits_is_shown_or_written() {
    let paths = [
        "../outside/a.txt",
        "a/../../outside/a.txt",
        "link.txt",
        "folder/a.txt",
        "local.txt",
        "to-local.txt",
        ".git/a.txt",
        ".GIT/a.txt",
        "to-git.txt",
        "--output=../written",
        ":(top)local.txt",
        "gone.txt",
    ];
    let clone = hostile_clone(&paths);
    let ids = clone.rows("SELECT id FROM memories");
    assert_eq!(ids.len(), paths.len());
    let mut shown = Vec::new();
    for id in &ids {
        assert_ne!(clone.json(&["show", id])["corroboration_status"], "supported");
        shown.extend(
            [&["validate", id, "--repin"][..], &["show", id]]
                .map(|args| format!("{:?}", clone.run(args))),
        );
    }
    for args in [
        &["health"][..],
        &["recompute"],
        &["context"],
        &["find", "note"],
        &["audit"],
        &["promote"],
        &["import", "."],
        &["setup", "codex"],
        &["sync"],
        &["export"],
        &["doctor"],
    ] {
        let run = clone.run(&[args, &["--json"]].concat());
        assert!((0..=2).contains(&run.code), "{run:?}");
        shown.push(format!("{run:?}"));
    }
    shown.push(Mcp::start(&clone).text("get_relevant_memory", json!({ "scope": ["."] })).0);
    assert!(
        shown.iter().all(|text| !text.contains("eyes")) && !clone.files_hold(PRIVATE),
        "{shown:#?}"
    );
    assert_eq!(clone.read("../outside/a.txt"), format!("the first line\n{PRIVATE}\n"));
    assert!(!clone.dir.join("../written").exists());
}

#[test]
fn a_log_or_config_behind_a_symlink_is_neither_read_nor_written() {
    for link in [".engmem", ".engmem/log", ".engmem/config.toml"] {
        let repo = Sandbox::new();
        let id = repo.store("One.", &[]);
        repo.write("../outside/config.toml", PRIVATE);
        fs::create_dir_all(repo.dir.join(link).parent().unwrap()).unwrap();
        symlink(
            repo.home().join(if link.ends_with("toml") {
                "outside/config.toml"
            } else {
                "outside"
            }),
            repo.dir.join(link),
        )
        .unwrap();
        for run in [repo.run(&["sync"]).exits(2), repo.run(&["forget", &id, "--yes"])] {
            assert!(!format!("{run:?}").contains("nobody"), "{run:?}");
        }
        assert_eq!(fs::read_dir(repo.home().join("outside")).unwrap().count(), 1, "{link}");
    }
}

#[test]
fn names_that_begin_with_a_dash_are_only_names() {
    let repo = Sandbox::new();
    repo.write("--output=x/-p.rs", "const RETRY_LIMIT: u32 = 3;\n");
    repo.write("-n/--all.md", "The limit is in `--output=x/-p.rs:1`.\n");
    repo.commit();
    let id = repo.store("Three tries.", &["--cite=--output=x/-p.rs:1"]);
    assert_eq!(repo.json(&["import", "--", "-n"])["imported"], 1);
    repo.git(&["mv", "--", "--output=x/-p.rs", "--help.rs"]);
    repo.commit();
    assert_eq!(repo.json(&["list-citations", &id])["citations"][0]["path"], "--help.rs");
    assert_eq!(repo.json(&["recompute"])["warnings"], json!([]));
    repo.run(&["health", "--since=--output=y"]).exits(2);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
