//! What a run with nothing remembered costs when the documents, the history or the memories grow tenfold.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Prose, Repo, json, output, report, report_in, timed};

const RUNS: usize = 5;
const CLAIMS_A_DOCUMENT: usize = 10;
const EDITS_A_COMMIT: usize = 3;

/// The last commit deletes this file. The one before takes a name from every tenth of the others.
const DELETED: usize = 1;

#[derive(Clone, Copy)]
struct Size {
    files: usize,
    documents: usize,
    commits: usize,
    memories: usize,
}

const SMALL: Size = Size { files: 1000, documents: 100, commits: 200, memories: 500 };

fn path(file: usize) -> String {
    format!("src/area{}/part{}/file{file}.rs", file % 10, file % 97)
}

fn claim(file: usize, prose: &mut Prose) -> String {
    format!("Call `step_{file}` in `{}`, since {}", path(file), prose.sentence())
}

/// Commits as `git fast-import` reads them.
#[derive(Default)]
struct History(String);

impl History {
    fn begin_commit(&mut self, number: usize) {
        let time = 1_700_000_000 + 3600 * number;
        self.0 += &format!(
            "commit refs/heads/main\ncommitter Bench <bench@example.com> {time} +0000\ndata 6\nChange\n"
        );
    }

    fn write(&mut self, path: &str, text: &str) {
        self.0 += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
    }
}

/// The documents are written all through the history, and the memories at its end.
fn project(Size { files, documents, commits, memories }: Size) -> Repo {
    let (repo, mut prose, mut history) = (Repo::new(), Prose::new(4), History::default());
    let source =
        |file, prose: &mut Prose| format!("pub fn step_{file}() {{}}\n{}", prose.source_file());
    history.begin_commit(0);
    (0..files).for_each(|file| history.write(&path(file), &source(file, &mut prose)));
    for commit in 0..commits {
        history.begin_commit(1 + commit);
        for file in (0..EDITS_A_COMMIT).map(|each| (commit * EDITS_A_COMMIT + each) % files) {
            history.write(&path(file), &source(file, &mut prose));
        }
        for document in commit * documents / commits..(commit + 1) * documents / commits {
            let own =
                (0..CLAIMS_A_DOCUMENT).map(|each| (document * CLAIMS_A_DOCUMENT + each) % files);
            let text: String = own.map(|file| claim(file, &mut prose) + "\n\n").collect();
            history.write(&format!("docs/part{}/guide{document}.md", document % 20), &text);
        }
    }
    repo.write(".git/history", &history.0);
    let stream = Stdio::from(File::open(repo.path().join(".git/history")).unwrap());
    assert!(repo.git(&["fast-import", "--quiet"]).stdin(stream).status().unwrap().success());
    output(&mut repo.git(&["checkout", "-qf", "main"]));

    let row =
        |id: usize| format!("{}\n", json!({ "id": id, "text": claim(id % files, &mut prose) }));
    repo.write(".git/notes.jsonl", &(0..memories).map(row).collect::<String>());
    for step in [&["import", ".git/notes.jsonl"][..], &["sync"]] {
        json(repo.engmem(step).env("ENGMEM_MODEL", "none"));
    }
    repo.commit();
    (0..files).step_by(10).for_each(|file| repo.write(&path(file), &prose.source_file()));
    repo.commit();
    fs::remove_file(repo.path().join(path(DELETED))).unwrap();
    repo.commit();
    repo
}

/// As in a fresh clone. It must find something outdated.
fn cold(repo: &Repo, args: &[&str]) -> f64 {
    fs::remove_dir_all(repo.path().join(".git/engmem")).unwrap();
    let (milliseconds, printed) = timed(repo.engmem(args).env("ENGMEM_MODEL", "none"));
    let summary = serde_json::from_slice::<Value>(&printed).unwrap()["summary"].take();
    assert!(summary["outdated"].as_u64() > Some(0), "{args:?}: {summary}");
    milliseconds
}

fn beside_grep(repo: &Repo, args: &[&str]) -> f64 {
    let grep = |_| timed(&mut repo.git(&["grep", "-c", "-F", "nowhere_to_be_found"])).0;
    cold(repo, args) / (0..3).map(grep).fold(f64::INFINITY, f64::min)
}

pub fn run() -> bool {
    let (small, mut is_met) = (project(SMALL), true);
    let Size { files, documents, commits, memories } = SMALL;
    for (grown, size, commands) in [
        ("documents", Size { documents: 10 * documents, ..SMALL }, &["check"][..]),
        ("history", Size { commits: 10 * commits, ..SMALL }, &["check", "health"]),
        ("memories", Size { memories: 10 * memories, ..SMALL }, &["health"]),
    ] {
        let large = project(size);
        for command in commands {
            let pair = |_| (cold(&large, &[command]), cold(&small, &[command]));
            let pairs: Vec<_> = (0..RUNS).map(pair).collect();
            is_met &= report(&format!("{command}, ten times the {grown}"), "before", &pairs, 12.0);
        }
    }
    let large = project(Size {
        files: 10 * files,
        documents: 10 * documents,
        commits: 10 * commits,
        memories: 10 * memories,
    });
    for command in ["check", "health"] {
        let args = [command, "--since", "HEAD~"];
        let pair = |_| (beside_grep(&large, &args), beside_grep(&small, &args));
        let name = format!("{command} --since beside git grep, ten times all");
        is_met &=
            report_in("times", &name, "before", &(0..RUNS).map(pair).collect::<Vec<_>>(), 2.0);
    }
    is_met
}
