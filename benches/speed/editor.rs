//! The language server and the page's search in a lived-in store: the one in the checkout that
//! `ENGMEM_BENCH_REPO` names, or else a made-up one. No file of the checkout is changed.

use std::collections::BTreeMap;
use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::harness::{json, median, report, timed};
use crate::{inbox, lived_in};
use engmem::internal::RealPath;

/// Those that the most memories rest on.
const FILES: usize = 12;

/// Five keys a second, and the pause after which the page searches.
const KEY_GAP: Duration = Duration::from_millis(200);
const PAUSE: Duration = Duration::from_millis(120);

const QUERY: &str = "git hooks bypass";

fn engmem(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_engmem"));
    command.args(args).arg("--json").current_dir(root);
    command
}

fn milliseconds(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn run() -> bool {
    let real = env::var_os("ENGMEM_BENCH_REPO").map(PathBuf::from);
    let made_up = real.is_none().then(|| lived_in::lived_in(1));
    let root = real.or(made_up.as_ref().map(|repo| repo.path().into())).unwrap();
    let root = root.real().unwrap();
    in_an_editor(&root) & on_the_page(&root)
}

/// Each with a line, from 0, that a memory rests on.
fn busiest_files(root: &Path) -> Vec<(String, u64)> {
    let mut lines = BTreeMap::<String, Vec<u64>>::new();
    let listed = json(&mut engmem(root, &["list", "--limit", "100000"]));
    for memory in listed["results"].as_array().unwrap() {
        let places =
            ["citations", "grounds"].iter().flat_map(|key| memory[key].as_array().unwrap());
        let places = places.filter_map(|it| Some((it["path"].as_str()?, it["line"].as_u64()?)));
        for (path, line) in places.rev().collect::<BTreeMap<_, _>>() {
            lines.entry(path.to_owned()).or_default().push(line - 1);
        }
    }
    let mut files: Vec<_> =
        lines.into_iter().filter(|(path, _)| root.join(path).is_file()).collect();
    files.sort_by_key(|(_, lines)| std::cmp::Reverse(lines.len()));
    files.into_iter().take(FILES).map(|(path, lines)| (path, lines[0])).collect()
}

struct Editor(Child, BufReader<ChildStdout>);

impl Editor {
    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.0.stdin.as_mut().unwrap()).unwrap();
    }

    fn wait_for(&mut self, pick: impl Fn(Message) -> Option<Value>) -> Value {
        std::iter::repeat_with(|| Message::read(&mut self.1).unwrap().unwrap())
            .find_map(pick)
            .unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.into(), params));
        self.wait_for(|message| match message {
            Message::Response(response) => Some(response.response_result.unwrap()),
            _ => None,
        })
    }

    /// The diagnostics of the version that this gives the document.
    fn tell(&mut self, method: &str, params: Value) -> Value {
        let document = params["textDocument"].clone();
        self.send(Notification::new(format!("textDocument/{method}"), params));
        self.wait_for(|message| match message {
            Message::Notification(Notification { params, .. }) => Some(params)
                .filter(|it| ["uri", "version"].iter().all(|key| it[key] == document[key])),
            _ => None,
        })
    }
}

/// Types over a line that a memory rests on, which is the hard case, and hovers after each key.
fn in_an_editor(root: &Path) -> bool {
    let mut server =
        engmem(root, &["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let output = BufReader::new(server.stdout.take().unwrap());
    let mut editor = Editor(server, output);
    editor.ask("initialize", json!({ "rootUri": Uri::from_file_path(root).unwrap() }));
    let (mut openings, mut hovers, mut keys, mut slowest) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut warned, status) =
        (0, || timed(Command::new("git").args(["status", "--porcelain"]).current_dir(root)).0);
    for (path, line) in busiest_files(root) {
        let (uri, start) = (Uri::from_file_path(root.join(&path)).unwrap(), Instant::now());
        let text = fs::read_to_string(root.join(&path)).unwrap();
        let item = json!({ "uri": uri, "languageId": "any", "version": 0, "text": text });
        let before = editor.tell("didOpen", json!({ "textDocument": item }));
        let opening = milliseconds(start);
        openings.push(opening);
        thread::sleep(Duration::from_secs(2));
        let (mut own, typed) = (Vec::new(), "let x = 12;");
        for version in 1..=typed.len() {
            let at = |character: u32| json!({ "line": line, "character": character });
            let change =
                json!({ "range": { "start": at(0), "end": at(9999) }, "text": &typed[..version] });
            let (document, start) = (json!({ "uri": uri, "version": version }), Instant::now());
            let after = editor
                .tell("didChange", json!({ "textDocument": document, "contentChanges": [change] }));
            let (key, start) = (milliseconds(start), Instant::now());
            editor.ask(
                "textDocument/hover",
                json!({ "textDocument": { "uri": uri }, "position": at(0) }),
            );
            let (hover, status) = (milliseconds(start), status());
            warned += usize::from(after["diagnostics"] != before["diagnostics"]);
            hovers.push((hover, status));
            own.push((key, status));
        }
        keys.extend(&own);
        let time = |pairs: &[(f64, f64)]| median(pairs.iter().map(|pair| pair.0));
        if slowest.is_empty() || time(&own) > time(&slowest) {
            slowest = own.iter().map(|(key, _)| (*key, opening)).collect();
        }
        editor.send(Notification::new(
            "textDocument/didClose".into(),
            json!({ "textDocument": { "uri": uri } }),
        ));
    }
    editor.0.wait().unwrap();
    assert!(warned > 0, "no keystroke changed a diagnostic");
    let (all, opening) = (keys.len(), median(openings.into_iter()));
    println!(
        "opening a file: {opening:.1} ms; {warned} of {all} keystrokes changed the diagnostics"
    );
    report("hover", "git status", &hovers, 0.5)
        & report("diagnostics after a keystroke", "git status", &keys, 1.0)
        & report("the same in the slowest file", "opening that file", &slowest, 1.0)
}

/// As the page's script does it: each key abandons the search before it.
fn on_the_page(root: &Path) -> bool {
    let (mut server, address) = inbox::serve(engmem(root, &["ui", "--no-open"]));
    let (host, token) = address.trim_start_matches("http://").split_once("/?").unwrap();
    let begin = |query: &str, filter: &str| {
        let (mut stream, query) = (TcpStream::connect(host).unwrap(), query.replace(' ', "+"));
        let head = format!(
            "GET /search?{token}&q={query}&{filter} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).map(|()| stream).unwrap()
    };
    let search = |filter: &str| {
        let (start, mut page) = (Instant::now(), String::new());
        begin(QUERY, filter).read_to_string(&mut page).unwrap();
        assert!(page.starts_with("HTTP/1.1 200") && !page.contains("role=\"alert\""), "{page}");
        milliseconds(start)
    };
    let folder = busiest_files(root)[0].0.split('/').next().unwrap().to_owned();
    let in_folder = format!("status=stale&path={folder}");
    let mut is_met = true;
    for filter in [
        "kind=note",
        "status=stale",
        "outlook=outdated",
        &in_folder,
        "status=stale&as_of=2100-01-01",
    ] {
        search(filter);
        let pair = |_| {
            let warm = search(filter);
            for typed in 1..QUERY.len() {
                thread::sleep(PAUSE);
                let _abandoned = begin(&QUERY[..typed], filter);
                thread::sleep(KEY_GAP - PAUSE);
            }
            thread::sleep(PAUSE);
            (search(filter), warm)
        };
        let name = format!("results after the last key and the pause, with {filter}");
        is_met &= report(&name, "a warm search", &(0..5).map(pair).collect::<Vec<_>>(), 2.0);
    }
    server.kill().and_then(|()| server.wait()).unwrap();
    is_met
}
