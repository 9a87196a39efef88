//! Getting the model, from a stand-in hub on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, thread};

use serde_json::json;

use crate::model_choice::SMALL;
use crate::sandbox::{Run, Sandbox};

#[derive(Clone, Copy)]
pub enum Manner {
    Honest,
    Corrupting,
    Silent,
}

/// A repository with an empty model cache, and the requests that its hub gets.
pub fn with_hub(manner: Manner) -> (Sandbox, Arc<Mutex<Vec<String>>>) {
    let repo = Sandbox::with_model().with("ENGMEM_MODEL", SMALL);
    assert_eq!(
        repo.json(&["store", "Fills the shared cache.", "--db", "../scratch.db"])["warnings"],
        json!([])
    );
    let files = model_folder(&repo);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&requests);
    thread::spawn(move || {
        let mut unanswered = Vec::new();
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            log.lock().unwrap().push(head.join("\n"));
            let name = head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
            let mut body = fs::read(files.join(name)).unwrap();
            match manner {
                Manner::Honest => {}
                Manner::Corrupting => body[1000] ^= 1,
                Manner::Silent => {
                    unanswered.push(stream);
                    continue;
                }
            }
            let _ = write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&body);
        }
    });
    let repo = repo
        .with("ENGMEM_CACHE_DIR", repo.home().join("cache").display())
        .with("HF_ENDPOINT", endpoint);
    let repo =
        repo.with("HF_HUB_CACHE", repo.home().join("hub").display()).with("HF_HUB_OFFLINE", "0");
    (
        repo.with("NO_PROXY", "127.0.0.1")
            .with("no_proxy", "127.0.0.1")
            .with("HF_TOKEN", "made-up"),
        requests,
    )
}

fn model_folder(repo: &Sandbox) -> PathBuf {
    repo.json(&["stats"])["model"]["folder"].as_str().unwrap().into()
}

#[test]
fn racing_processes_download_the_model_once_and_a_damaged_file_again() {
    let (repo, requests) = with_hub(Manner::Honest);
    thread::scope(|scope| {
        for note in ["One.", "Two.", "Three."] {
            scope.spawn(|| assert_eq!(repo.json(&["store", note])["warnings"], json!([])));
        }
    });
    assert_eq!(requests.lock().unwrap().len(), 2);
    assert!(requests.lock().unwrap()[0].contains("Bearer made-up"));

    let tokenizer = model_folder(&repo).join("tokenizer.json");
    fs::write(&tokenizer, vec![b'?'; fs::read(&tokenizer).unwrap().len()]).unwrap();
    repo.shell("rm \"$HOME\"/cache/models/*/prepared-*").exits(0);
    assert_eq!(repo.json(&["find", "one"])["warnings"], json!([]));
    assert_eq!(requests.lock().unwrap().len(), 3);
}

#[test]
fn a_wrong_file_is_never_installed() {
    let (repo, _) = with_hub(Manner::Corrupting);
    repo.run(&["store", "One."]).exits(0).says("expected SHA-256");
    assert!(
        !fs::read_dir(model_folder(&repo)).unwrap().any(|file| file
            .unwrap()
            .metadata()
            .unwrap()
            .len()
            > 1)
    );
}

#[test]
fn a_silent_hub_times_out_and_is_left_alone_for_a_while() {
    let (repo, requests) = with_hub(Manner::Silent);
    let repo = repo.with("HF_HUB_DOWNLOAD_TIMEOUT", "2");
    let id = repo.run(&["store", "Retry twice."]).exits(0).says("could not be downloaded").stdout;
    let found = repo.run(&["find", "retry", "--json"]).exits(0).says("keywords only").json();
    assert_eq!(found["results"][0]["id"], id.trim());
    assert_eq!(requests.lock().unwrap().len(), 1);
}

#[test]
fn commands_that_need_no_vector_never_ask_for_the_model() {
    let (repo, requests) = with_hub(Manner::Honest);
    let id = repo
        .with("HF_HUB_OFFLINE", "1")
        .run(&["store", "One."])
        .exits(0)
        .says("HF_HUB_OFFLINE")
        .stdout;
    let id = id.trim();
    for args in [
        &["show", id][..],
        &["list"],
        &["validate", id],
        &["edit", id, "--add-tags", "a"],
        &["list-citations", id],
        &["tags"],
        &["stats"],
        &["path"],
        &["export"],
        &["sql", "SELECT 1"],
        &["forget", id, "--yes"],
        &["rebuild"],
    ] {
        repo.ok(args);
    }
    assert_eq!(requests.lock().unwrap().len(), 0);
}

/// A proxy on loopback that passes the first byte of each request to the test, and hangs up.
fn proxy(scheme: &str) -> (String, mpsc::Receiver<u8>) {
    let (listener, (heard, first_bytes)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = format!("{scheme}://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut first = [0];
            let _ = stream.read_exact(&mut first).map(|()| heard.send(first[0]));
        }
    });
    (address, first_bytes)
}

#[test]
fn the_schemes_proxy_comes_before_a_socks_one_and_neither_is_passed_by() {
    let (repo, direct) = with_hub(Manner::Honest);
    let ((socks, to_socks), (http, to_http)) = (proxy("socks5h"), proxy("http"));
    let download = |variables: &[(&str, &str)]| {
        let names = ["no_proxy", "http_proxy", "https_proxy", "all_proxy"];
        let cache = tempfile::tempdir().unwrap();
        let mut command = repo.command(&["store", "One."]);
        for name in names {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command.env("ENGMEM_DB", cache.path().join("own.db"));
        command.env("ENGMEM_CACHE_DIR", cache.path()).envs(variables.iter().copied());
        let run = Run::of(command.output().unwrap()).exits(0);
        (run, [&to_socks, &to_http].map(|heard| heard.try_iter().last()))
    };
    let (socks_version, connect) = (Some(5), Some(b'C'));
    assert_eq!(download(&[("ALL_PROXY", &socks)]).1, [socks_version, None]);
    assert_eq!(download(&[("ALL_PROXY", &socks), ("HTTP_PROXY", &http)]).1, [None, connect]);
    let secure = format!("https{}", http.trim_start_matches("http"));
    let both = [("ALL_PROXY", &*socks), ("HTTPS_PROXY", &http), ("HF_ENDPOINT", &secure)];
    assert_eq!(download(&both).1, [None, connect]);
    download(&[("ALL_PROXY", "gopher://127.0.0.1")]).0.says("is not the address of a proxy");
    assert!(direct.lock().unwrap().is_empty());
    assert_eq!(download(&[("ALL_PROXY", &socks), ("NO_PROXY", "127.0.0.1")]).1, [None, None]);
    assert_eq!(direct.lock().unwrap().len(), 2);
}
