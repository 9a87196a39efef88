//! When the machine fails: a clear error or a stated fallback, and never an empty answer.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::json;

use crate::doctor::with_status;
use crate::mcp_client::Mcp;
use crate::sandbox::Sandbox;

fn with_notes() -> Sandbox {
    let repo = Sandbox::new();
    repo.import((0..300).map(|n| json!({ "text": format!("Retry note {n}.") })));
    repo
}

#[test]
fn a_damaged_store_is_named_left_alone_and_can_be_restored() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes[..100].fill(0),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.clear(),
        |bytes| bytes[8192..].fill(0x55),
    ];
    for damage in damages {
        let repo = with_notes();
        repo.ok(&["backup"]);
        let (db, mut bytes) = (repo.db(), fs::read(repo.db()).unwrap());
        damage(&mut bytes);
        fs::write(&db, &bytes).unwrap();
        for args in [
            &["find", "retry"][..],
            &["health"],
            &["list"],
            &["store", "More."],
            &["backup"],
            &["recompute"],
        ] {
            assert_eq!(repo.run(args).exits(3).says("memory.db").says("engmem restore").stdout, "");
        }
        assert_eq!(
            with_status(&repo.run(&["doctor", "--fix", "--json"]).exits(1).json(), "fault"),
            ["file"]
        );
        let mut server = Mcp::start(&repo);
        server.refuses("find", json!({ "query": "retry" }), "engmem restore");
        assert!(fs::read(&db).unwrap() == bytes);

        assert!(fs::read(repo.json(&["restore"])["kept"].as_str().unwrap()).unwrap() == bytes);
        assert!(server.call("find", json!({ "query": "retry" }))["results"][0].is_object());
        repo.assert_sound();
    }
}

#[test]
fn a_full_disk_fails_the_write_and_loses_nothing() {
    let repo = with_notes();
    let before = repo.ok(&["export"]);
    repo.write("long.txt", "Many words. ".repeat(20_000));
    // A limit on the size of files gives the same failed write as a full disk does.
    let on_full_disk =
        |command: &str| repo.shell(&format!("trap '' XFSZ; ulimit -f 100; {command}"));
    for command in
        ["engmem store - < long.txt", "engmem import long.txt", "engmem backup", "engmem rebuild"]
    {
        assert_eq!(on_full_disk(command).exits(3).says("space").stdout, "", "{command}");
    }
    assert!(on_full_disk("engmem find retry").exits(0).stdout.contains("Retry note"));
    if Path::new("/dev/full").exists() {
        repo.shell("engmem export > /dev/full").exits(3).says("No space");
    }
    assert_eq!(
        (repo.ok(&["export"]), &repo.json(&["backup", "--list"])["backups"]),
        (before, &json!([]))
    );
    repo.assert_sound();
}

#[test]
fn a_read_only_folder_is_a_clear_error() {
    let repo = with_notes();
    let is_root = repo.dir.metadata().unwrap().uid() == 0;
    let user =
        repo.with("WRAPPER", if is_root { "setpriv --bounding-set -dac_override" } else { "" });
    repo.shell("chmod -R a-w .git").exits(0);
    for command in ["engmem store More.", "engmem store More. --db .git/new/memory.db"] {
        assert_eq!(user.shell(command).exits(3).says("may write to").stdout, "", "{command}");
    }
    repo.shell("chmod -R u+w .git").exits(0);
    repo.assert_sound();
}

#[test]
fn a_truncated_model_falls_back_to_keywords_until_it_is_fetched_again() {
    let repo = Sandbox::with_model();
    let id = repo.store("Retry twice.", &[]);
    let whole = repo.json(&["model", "fetch"])["folder"].as_str().unwrap().to_owned();
    let repo = repo
        .with("ENGMEM_CACHE_DIR", repo.home().join("cache").display())
        .with("HF_HUB_OFFLINE", "1")
        .with("HF_HUB_CACHE", repo.home().display());
    let folder =
        repo.json(&["model", "fetch", "--from", &whole])["folder"].as_str().unwrap().to_owned();
    fs::File::options()
        .write(true)
        .open(Path::new(&folder).join("model.safetensors"))
        .unwrap()
        .set_len(1000)
        .unwrap();
    assert_eq!(
        repo.run(&["find", "retry", "--json"]).exits(0).says("keywords only").json()["results"][0]
            ["id"],
        id
    );
    assert_eq!(with_status(&repo.run(&["doctor", "--json"]).exits(1).json(), "fault"), ["model"]);
    repo.ok(&["model", "fetch", "--from", &whole]);
    repo.ok(&["doctor"]);
}

#[test]
fn a_clock_that_is_set_back_is_noticed_and_hides_nothing() {
    let repo = Sandbox::new();
    let id = repo.store("Retry twice.", &[]);
    let earlier = repo.at("2020-01-01");
    let found =
        earlier.run(&["find", "retry", "--json"]).exits(0).says("the clock says 2020").json();
    assert_eq!(
        (&found["results"][0]["id"], &found["results"][0]["decay"]),
        (&json!(id), &json!(0.0))
    );
    earlier.ok(&["edit", &id, "Retry once."]);
    assert_eq!(repo.json(&["show", &id])["statement"], "Retry once.");
    repo.assert_sound();
}
