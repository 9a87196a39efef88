//! Other models, the second engine, and changing from one model to another.

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::node::skip;
use crate::sandbox::{Sandbox, column, project};

const DEFAULT: &str = "all-MiniLM-L6-v2";

/// An ONNX model that looks each token up among 64 random vectors.
fn toy_weights(width: usize) -> Vec<u8> {
    fn number(value: usize) -> Vec<u8> {
        if value < 128 {
            vec![value as u8]
        } else {
            [vec![value as u8 | 128], number(value >> 7)].concat()
        }
    }
    let int = |field: usize, value: usize| [number(field << 3), number(value)].concat();
    let part = |field: usize, bytes: &[u8]| {
        [number(field << 3 | 2), number(bytes.len()), bytes.into()].concat()
    };
    let text = |field, text: &str| part(field, text.as_bytes());
    let node = |op, [a, b, out]: [&str; 3]| {
        part(1, &[text(1, a), text(1, b), text(2, out), text(4, op)].concat())
    };
    let value = |field, name, kind, axes: &[&str]| {
        let shape: Vec<_> = axes.iter().flat_map(|axis| part(1, &text(2, axis))).collect();
        part(
            field,
            &[text(1, name), part(2, &part(1, &[int(1, kind), part(2, &shape)].concat()))].concat(),
        )
    };
    let (float, long, mut random) = (1, 7, fastrand::Rng::with_seed(1));
    let table: Vec<_> = (0..64 * width).flat_map(|_| (random.f32() - 0.5).to_le_bytes()).collect();
    let graph = [
        node("Mod", ["input_ids", "rows", "row"]),
        node("Gather", ["table", "row", "last_hidden_state"]),
        text(2, "toy"),
        part(5, &[int(2, long), text(8, "rows"), part(9, &64_i64.to_le_bytes())].concat()),
        part(
            5,
            &[int(1, 64), int(1, width), int(2, float), text(8, "table"), part(9, &table)].concat(),
        ),
        value(11, "input_ids", long, &["texts", "tokens"]),
        value(11, "attention_mask", long, &["texts", "tokens"]),
        value(12, "last_hidden_state", float, &["texts", "tokens", "width"]),
    ];
    [int(1, 8), part(7, &graph.concat()), part(8, &int(2, 13))].concat()
}

/// Describes a toy model in the user's own folder, and installs it from another.
pub fn add_toy_model(repo: &Sandbox, name: &str, width: usize, engine: &str) {
    let default = repo.json(&["model", "fetch", DEFAULT])["folder"].as_str().unwrap().to_owned();
    let tokenizer = fs::read(Path::new(&default).join("tokenizer.json")).unwrap();
    let mut manifest = format!(
        "name = '{name}'\nengine = '{engine}'\nwidth = {width}\npooling = 'mean'\nwindow_tokens = 64\n\
         unknown_token = '[UNK]'\nrelevance_floor = 0.1\nweak_below = 0.5\nnear_match_from = 0.9\n"
    );
    for (table, path, bytes) in
        [("weights", "toy.onnx", toy_weights(width)), ("tokenizer", "tokenizer.json", tokenizer)]
    {
        manifest += &format!(
            "[{table}]\npath = '{path}'\nbytes = {}\nsha256 = '{}'\n",
            bytes.len(),
            hex::encode(Sha256::digest(&bytes))
        );
        repo.write(&format!("../{name}/{path}"), bytes);
    }
    repo.write(&format!("../.config/engmem/models/{name}.toml"), manifest);
    repo.ok(&["model", "fetch", name, "--from", &format!("../{name}")]);
}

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
    let folder = repo.json(&["model", "fetch"])["folder"].as_str().unwrap().to_owned();
    let (file, default) =
        ("../.config/engmem/models/mine.toml", include_str!("../../models/all-MiniLM-L6-v2.toml"));
    repo.write(file, default);
    repo.run(&["model", "list"]).exits(0).says("already");
    let own = default.replacen(&format!("\"{DEFAULT}\""), "'mine'", 1);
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
        (0..700).map(|n| json!({ "id": format!("n{n}"), "text": format!("Note number {n}.") })),
    );
    let mut switch = repo.command(&["model", "use", DEFAULT]).spawn().unwrap();
    let done = || repo.json(&["model", "status"])["switch"]["done"].as_u64().unwrap_or(0);
    while done() == 0 {
        assert!(switch.try_wait().unwrap().is_none());
        thread::yield_now();
    }
    switch.kill().and_then(|()| switch.wait()).unwrap();
    let done = done();
    assert_eq!(
        (widths(&repo), &repo.json(&["find", "note"])["warnings"]),
        (vec!["100|700".into()], &json!([]))
    );

    repo.ok(&["edit", "n0", "Credentials are renewed early."]);
    assert_eq!(repo.json(&["model", "use", DEFAULT])["embedded"], 700 - done + 1);
    assert_eq!(widths(&repo), ["384|700"]);
    assert_eq!(repo.json(&["find", "refresh tokens sooner"])["results"][0]["external_id"], "n0");
}

#[test]
fn a_missing_or_wrong_library_or_file_is_a_clear_error() {
    let repo = Sandbox::with_model();
    repo.store("Retry twice.", &[]);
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
    repo.write("../toy-8/toy.onnx", "other weights");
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
    let pages = ["docs/memories.md", "docs/reference.md"];
    let manual = pages.map(|page| fs::read_to_string(project(page)).unwrap()).join("\n");
    let notes: Vec<_> = manual
        .split("\n\n")
        .enumerate()
        .map(|(id, text)| json!({ "id": id, "text": text }))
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
        for id in &column(&ours, "external_id")[..10] {
            assert!(
                (score(&ours, id) - score(&theirs, id)).abs() < 0.05,
                "{query}: {ours} {theirs}"
            );
        }
    }
    add_toy_model(&repo, "toy-onnx", 768, "fastembed");
    repo.ok(&["model", "use", "toy-onnx"]);
    assert_eq!(widths(&repo), [format!("768|{}", notes.len())]);
    assert_eq!(repo.json(&["find", "secrets"])["warnings"], json!([]));
    // ONNX Runtime queues its telemetry, with an id of the device, in the home folder.
    assert_eq!(repo.shell("find \"$HOME\" -name deviceid").exits(0).stdout, "");
}
