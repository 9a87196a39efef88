//! Other models, the second engine, and changing from one model to another.

use std::path::PathBuf;
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::node::skip;
use crate::sandbox::{Sandbox, column, project};
use crate::toy_model::add_toy_model;

const DEFAULT: &str = "granite-embedding-small-english-r2";
pub const SMALL: &str = "all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "paraphrase-multilingual-MiniLM-L12-v2";

fn with_onnx_runtime(test: &str) -> Option<Sandbox> {
    let installed_by_ci = project("target/ci-tools/onnxruntime");
    let place = env::var_os("ENGMEM_ONNX_RUNTIME").map_or(installed_by_ci, PathBuf::from);
    (place.exists() || skip(test, "ONNX Runtime is not installed"))
        .then(|| Sandbox::with_model().with("ENGMEM_ONNX_RUNTIME", place.display()))
}

fn widths(repo: &Sandbox) -> Vec<String> {
    repo.rows("SELECT length(vector), count(DISTINCT memory_key) FROM passages GROUP BY 1")
}

#[test]
fn a_slip_in_a_manifest_is_named_with_its_line() {
    let repo = Sandbox::new();
    repo.write("../.config/engmem/models/mine.toml", "name = 'mine'\nwidth = 'wide'\n");
    repo.run(&["model", "list"]).exits(0).says("mine.toml: line 2: invalid type");
}

#[test]
fn a_corrected_manifest_is_another_model() {
    let repo = Sandbox::with_model();
    repo.store("Retry twice.", &[]);
    add_toy_model(&repo, "toy-8", 8, "builtin");
    repo.ok(&["model", "use", "toy-8"]);
    let file = "../.config/engmem/models/toy-8.toml";
    let change = |from, to| repo.write(file, repo.read(file).replace(from, to));
    for (from, to) in [
        ("'mean'", "'cls'"),
        ("tokens = 64", "tokens = 32"),
        ("width =", "passage_prefix = 'a '\nwidth ="),
    ] {
        change(from, to);
        repo.run(&["find", "retry"]).exits(0).says("manifest has changed").says("model use toy-8");
        assert_eq!(repo.json(&["model", "use", "toy-8"])["embedded"], 1);
    }
    change("pooling", "poolng");
    repo.run(&["find", "retry"]).exits(0).says("unknown field `poolng`");
    assert!(!repo.ok(&["model", "list"]).contains('*'));
}

#[test]
fn a_model_that_cannot_fill_its_window_is_refused() {
    let repo = Sandbox::with_model();
    let folder = repo.json(&["model", "fetch", SMALL])["folder"].as_str().unwrap().to_owned();
    let (file, default) =
        ("../.config/engmem/models/mine.toml", include_str!("../../models/all-MiniLM-L6-v2.toml"));
    repo.write(file, default);
    repo.run(&["model", "list"]).exits(0).says("already");
    let own = default.replacen(&format!("\"{SMALL}\""), "'mine'", 1);
    repo.write(file, own.replace("window_tokens = 128", "window_tokens = 2048"));
    let repo = repo.with("ENGMEM_CACHE_DIR", repo.home().join("cache").display());
    repo.ok(&["model", "fetch", "mine", "--from", &folder]);
    repo.run(&["model", "use", "mine"]).exits(3).says("window_tokens");

    let repo = repo.with("ENGMEM_MODEL", "mine");
    repo.run(&["store", &"Retry twice. ".repeat(400)]).exits(0).says("stored without vectors");
    assert_eq!(repo.find("retry", &[]).len(), 1);

    repo.shell("printf x | dd of=\"$(echo \"$HOME\"/cache/models/*/*.onnx)\" conv=notrunc")
        .exits(0);
    repo.run(&["model", "status"]).exits(1).says("damaged");
}

#[test]
fn another_model_never_mixes_with_or_drops_the_stored_vectors() {
    let repo = Sandbox::with_model();
    let first = repo.store("Invoices are rounded once.", &[]);
    repo.import(["Retry twice.", "Tabs, not spaces."].map(|text| json!({ "text": text })));
    for (name, width) in [("toy-384", 384), ("toy-768", 768)] {
        add_toy_model(&repo, name, width, "builtin");
        let (other, before) =
            (repo.with("ENGMEM_MODEL", name), repo.rows("SELECT hex(vector) FROM passages"));
        let found = other
            .run(&["find", "invoices", "--json"])
            .exits(0)
            .says("keywords only")
            .says(&format!("engmem model use {name}"))
            .json();
        assert_eq!(found["results"][0]["id"], first);
        other.run(&["model", "status"]).exits(1);
        other.ok(&["rebuild"]);
        other.ok(&["recompute"]);
        assert_eq!(repo.rows("SELECT hex(vector) FROM passages"), before);

        assert_eq!(repo.json(&["model", "use", name])["embedded"], 3);
        assert_eq!(widths(&repo), [format!("{width}|3")]);
        let found = repo.json(&["find", "Invoices are rounded once."]);
        assert!(
            found["warnings"] == json!([])
                && found["results"][0]["explanation"]["cosine"].as_f64() > Some(0.999),
            "{found}"
        );
        assert!(repo.ok(&["model", "list"]).contains(&format!("* {name}")));
    }
    repo.with("ENGMEM_MODEL", DEFAULT)
        .run(&["store", "Without a vector."])
        .exits(0)
        .says("made by toy-768@");
    assert_eq!(repo.json(&["model", "use", "toy-768"])["embedded"], 1);
}

#[test]
fn a_switch_that_is_killed_leaves_search_working_and_goes_on() {
    let repo = Sandbox::with_model();
    add_toy_model(&repo, "toy-100", 100, "builtin");
    assert_eq!(repo.json(&["model", "use", "toy-100"])["embedded"], 0);
    repo.import(
        (0..300).map(|n| json!({ "id": format!("n{n}"), "text": format!("Note number {n}.") })),
    );
    let mut switch = repo.command(&["model", "use", SMALL]).spawn().unwrap();
    let done = || repo.json(&["model", "status"])["switch"]["done"].as_u64().unwrap_or(0);
    while done() == 0 {
        assert!(switch.try_wait().unwrap().is_none());
        thread::yield_now();
    }
    switch.kill().and_then(|()| switch.wait()).unwrap();
    let done = done();
    assert_eq!(
        (widths(&repo), &repo.json(&["find", "note"])["warnings"]),
        (vec!["100|300".into()], &json!([]))
    );

    repo.ok(&["edit", "n0", "Credentials are renewed early."]);
    assert_eq!(repo.json(&["model", "use", SMALL])["embedded"], 300 - done + 1);
    assert_eq!(widths(&repo), ["384|300"]);
    assert_eq!(repo.json(&["find", "refresh tokens sooner"])["results"][0]["external_id"], "n0");
}

#[test]
fn a_missing_or_wrong_library_or_file_is_a_clear_error() {
    let repo = Sandbox::with_model();
    repo.with("ENGMEM_MODEL", SMALL).store("Retry twice.", &[]);
    repo.run(&["model", "use", "all-MiniLM-L6-v2-fp32"]).exits(3).says("pip install");
    repo.write("libonnxruntime.so", "not a library");
    let with_library =
        |place: &str| repo.with("ENGMEM_ENGINE", "fastembed").with("ENGMEM_ONNX_RUNTIME", place);
    for (place, cause) in [
        (".", "not an absolute path"),
        (repo.dir.to_str().unwrap(), "cannot be used as ONNX Runtime"),
    ] {
        with_library(place).run(&["find", "retry"]).exits(0).says("keywords only").says(cause);
    }
    repo.run(&["model", "use", "nonesuch"]).exits(2).says("describe it in");
    add_toy_model(&repo, "toy-8", 8, "builtin");
    let file = "../.config/engmem/models/toy-8.toml";
    repo.write(file, repo.read(file).replace("width = 8", "width = 16"));
    repo.run(&["model", "use", "toy-8"]).exits(3).says("8 wide");
    repo.write("../toy-8/weights", "other weights");
    repo.with("ENGMEM_CACHE_DIR", repo.home().display())
        .run(&["model", "fetch", "toy-8", "--from", "../toy-8"])
        .exits(2)
        .says("SHA-256");
    repo.write(file, "name = '../x'");
    repo.run(&["model", "list"]).exits(0).says("toy-8.toml");
    assert_eq!(widths(&repo), ["384|1"]);
}

#[test]
fn the_two_engines_rank_alike_and_the_second_runs_a_model_of_ones_own() {
    let Some(repo) = with_onnx_runtime("the two engines") else { return };
    let repo = repo.with("ENGMEM_MODEL", SMALL);
    let manual = fs::read_to_string(project("docs/memories.md")).unwrap();
    let notes: Vec<_> = manual
        .split("\n\n")
        .enumerate()
        .take(40)
        .map(|(id, text)| json!({ "id": id, "text": &text[..text.floor_char_boundary(200)] }))
        .collect();
    let second = repo.with("ENGMEM_ENGINE", "fastembed").with("ENGMEM_DB", "../second.db");
    for repo in [&repo, &second] {
        assert_eq!(repo.import(notes.clone())["warnings"], json!([]));
    }
    for query in ["where is the database kept", "passwords in notes", "what does exit code 2 mean"]
    {
        let [ours, theirs] = [&repo, &second]
            .map(|repo| repo.json(&["find", query, "--limit", "30"])["results"].take());
        let score = |hits: &Value, id: &String| {
            hits.as_array().unwrap().iter().find(|hit| hit["external_id"] == *id).unwrap()["score"]
                .as_f64()
                .unwrap()
        };
        for id in &column(&ours, "external_id")[..5] {
            assert!(
                (score(&ours, id) - score(&theirs, id)).abs() < 0.05,
                "{query}: {ours} {theirs}"
            );
        }
    }
    let repo = repo.with("ENGMEM_MODEL", "");
    add_toy_model(&repo, "toy-onnx", 768, "fastembed");
    repo.ok(&["model", "use", "toy-onnx"]);
    assert_eq!(widths(&repo), [format!("768|{}", notes.len())]);
    assert_eq!(repo.json(&["find", "secrets"])["warnings"], json!([]));
    // ONNX Runtime queues its telemetry, with an id of the device, in the home folder.
    assert_eq!(repo.shell("find \"$HOME\" -name deviceid").exits(0).stdout, "");
}

/// Stores the reference text with a model, and compares its vector with the reference's.
fn assert_like_the_reference(repo: &Sandbox, model: &str, least: f64) {
    let reference: Value =
        serde_json::from_str(include_str!("../fixtures/reference-vectors.json")).unwrap();
    repo.with("ENGMEM_MODEL", model).store(reference["text"].as_str().unwrap(), &[]);
    let stored = repo.sql("SELECT hex(vector) FROM passages");
    let [ours, theirs] = [&stored, &reference["vectors"][model]]
        .map(|it| hex::decode(it.as_str().unwrap()).unwrap());
    let dot = |a: &[u8], b: &[u8]| -> f64 {
        a.iter().zip(b).map(|(a, b)| f64::from(a.cast_signed()) * f64::from(b.cast_signed())).sum()
    };
    let cosine = dot(&ours, &theirs) / (dot(&ours, &ours) * dot(&theirs, &theirs)).sqrt();
    assert!(cosine > least, "{model}: {cosine}");
}

#[test]
fn the_built_in_engine_makes_the_vectors_of_the_reference() {
    assert_like_the_reference(&Sandbox::with_model(), DEFAULT, 0.997);
    // Its file is itself rounded.
    assert_like_the_reference(&Sandbox::with_model(), SMALL, 0.99);
}

#[test]
fn the_multilingual_model_finds_german_and_japanese_by_meaning() {
    if env::var_os("CI").is_none() {
        skip("the multilingual model", "it is a download of 480 MB, which CI=1 allows");
        return;
    }
    let repo = Sandbox::with_model();
    assert_like_the_reference(&repo, MULTILINGUAL, 0.997);
    let german = repo.store("Ungenutzte Verbindungen werden nach 45 Sekunden geschlossen.", &[]);
    let japanese = repo.store("金曜日には本番環境へデプロイしないでください。", &[]);
    for (query, wanted) in [
        ("Wann wird ein Socket im Leerlauf beendet?", &german),
        ("when are idle connections closed", &german),
        ("週末の前にリリースしてもいい？", &japanese),
        ("can I release on Friday", &japanese),
    ] {
        assert_eq!(repo.find(query, &[]).first(), Some(wanted), "{query}");
    }
}

#[test]
fn a_store_keeps_its_model_and_the_doctor_names_the_better_one() {
    let repo = Sandbox::with_model();
    repo.with("ENGMEM_MODEL", SMALL).store("Retry twice.", &[]);
    repo.store("Tabs, not spaces.", &[]);
    // What the released versions call this model. Another name would lose their stores' vectors.
    assert_eq!(repo.sql("SELECT identity FROM vector_model"), "all-MiniLM-L6-v2@96045479da20");
    assert_eq!(repo.json(&["find", "retry"])["warnings"], json!([]));
    let advice = format!("engmem model use {DEFAULT}");
    repo.run(&["doctor"]).exits(0).prints(&advice);
    repo.ok(&["model", "use", DEFAULT]);
    assert!(!repo.ok(&["doctor"]).contains(&advice));
    repo.run(&["find", "повторить дважды"]).exits(0).says("does not know this script");
    assert_eq!(repo.json(&["find", "what is λ"])["warnings"], json!([]));
}

#[test]
fn a_prepared_file_that_is_lost_or_damaged_is_made_again_without_the_hub() {
    let repo = Sandbox::with_model();
    let repo = repo.with("ENGMEM_CACHE_DIR", repo.home().join("cache").display());
    add_toy_model(&repo, "toy-8", 8, "builtin");
    repo.ok(&["model", "use", "toy-8"]);
    repo.store("Retry twice.", &[]);
    let change =
        |how: &str| repo.shell(&format!("cd \"$HOME\"/cache/models/toy-8*; {how}")).exits(0);
    for harm in ["rm prepared-*", "echo >> $(echo prepared-*)"] {
        change(harm);
        assert_eq!(repo.json(&["find", "retry"])["warnings"], json!([]), "{harm}");
    }
    change("printf xyz | dd of=$(echo prepared-*) bs=1 seek=900 conv=notrunc");
    repo.run(&["model", "status"]).exits(1).says("damaged");
    repo.ok(&["model", "fetch"]);
    repo.ok(&["model", "status"]);
    // As in a folder that cannot be written to.
    change("p=$(echo prepared-*); rm $p; mkdir $p.partial");
    assert_eq!(repo.json(&["find", "retry"])["warnings"], json!([]));
}

#[test]
fn a_large_backlog_does_not_hold_up_a_search_which_says_what_is_ready() {
    let repo = Sandbox::with_model();
    add_toy_model(&repo, "toy-8", 8, "builtin");
    repo.ok(&["model", "use", "toy-8"]);
    let note = |n| json!({ "text": format!("Note {n}: {}", "sockets idle ".repeat(20)) });
    repo.with("ENGMEM_MODEL", "none").import((0..150).map(note));
    let found = repo.run(&["find", "sockets", "--json"]).exits(0).says(" of 150 memories").json();
    assert_eq!(found["results"].as_array().unwrap().len(), 10);
    // Nor does it repeat the work of a process that is embedding them.
    let lock = fs::File::open(repo.db().with_extension("db.embedding")).unwrap();
    lock.lock().unwrap();
    repo.run(&["find", "sockets"]).exits(0).says(" of 150 memories");
    lock.unlock().unwrap();
    assert_eq!(repo.json(&["find", "sockets"])["warnings"], json!([]));
}

#[test]
fn a_server_that_holds_the_vectors_ranks_as_a_new_process_does_after_any_write() {
    let repo = Sandbox::with_model();
    add_toy_model(&repo, "toy-32", 32, "builtin");
    repo.ok(&["model", "use", "toy-32"]);
    let notes = ["Retry twice.", "Quiz the jury.", "Tabs, not spaces.", "Round once."];
    repo.import(notes.map(|text| json!({ "id": text, "text": text })));
    let mut server = Mcp::start(&repo);
    // No memory has these words, so only the vectors can find them.
    let mut assert_alike = || {
        for query in ["retrytwice", "quizjury", "zigzagbuzz", "tabsnotspaces", "zigzagbuzz"] {
            let served = server.call("find", json!({ "query": query, "limit": 10 }));
            assert_eq!(column(&served["results"], "id"), repo.find(query, &[]), "{query}");
        }
    };
    assert_alike();
    repo.ok(&["edit", "Round once.", "Zig zag buzz."]);
    assert_alike();
    repo.ok(&["forget", "Retry twice.", "--yes"]);
    repo.store("Tabs and spaces.", &[]);
    assert_alike();
}
