//! The review page's inbox. It counts and groups all that waits, so its cost may follow that, but
//! not the size of the store.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::harness::{Prose, Repo, json, report};

const DRAFTS: usize = 500;
const MEMORIES_A_FILE: usize = 100;

/// Of a file's memories, one in so many cites it.
const CITING: usize = 10;

struct Inbox {
    repo: Repo,
    server: Child,
    address: String,
}

pub fn run() -> bool {
    let mut prose = Prose::new(6);
    let [large, small] = [100_000, 10_000].map(|count| Inbox::new(&mut prose, count));
    let pairs = || (0..15).map(|_| (large.time(), small.time())).collect::<Vec<_>>();
    large.let_wait(1000);
    small.let_wait(1000);
    let by_size = report("1,000 waiting among 100,000", "among 10,000", &pairs(), 2.0);
    large.let_wait(10_000);
    report("10,000 waiting", "1,000", &pairs(), 12.0) && by_size
}

fn path(file: usize) -> String {
    format!("src/file{file}.rs")
}

impl Inbox {
    fn new(prose: &mut Prose, count: usize) -> Self {
        let repo = Repo::new();
        (0..count / MEMORIES_A_FILE).for_each(|file| repo.write(&path(file), &prose.source_file()));
        repo.commit();
        let row = |id: usize| {
            let (file, line) = (id / MEMORIES_A_FILE, id % MEMORIES_A_FILE + 1);
            let place = format!("{}:{line}-{}", path(file), line + 8);
            let cited = Vec::from_iter(id.is_multiple_of(CITING).then_some(place));
            let status = if id % (count / DRAFTS) == 1 { "draft" } else { "active" };
            let row =
                json!({ "id": id, "text": prose.note(), "citations": cited, "status": status });
            format!("{row}\n")
        };
        repo.write(".git/notes.jsonl", &(0..count).map(row).collect::<String>());
        json(repo.engmem(&["import", ".git/notes.jsonl"]).env("ENGMEM_MODEL", "none"));
        assert_eq!(json(&mut repo.engmem(&["stats"]))["by_status"]["draft"], DRAFTS);
        let (server, address) = serve(repo.engmem(&["ui", "--no-open"]));
        Self { repo, server, address }
    }

    /// Edits cited files until the drafts and the stale memories are so many.
    fn let_wait(&self, count: usize) {
        let stale = count - DRAFTS;
        for file in (0..stale * CITING / MEMORIES_A_FILE).map(path) {
            let code = fs::read_to_string(self.repo.path().join(&file)).unwrap();
            self.repo.write(&file, &code.replace("Result<()>", "Result<u8>"));
        }
        assert_eq!(json(&mut self.repo.engmem(&["health"]))["summary"]["stale"], stale);
    }

    fn time(&self) -> f64 {
        let (agent, start) =
            (ureq::Agent::config_builder().proxy(None).build().new_agent(), Instant::now());
        let page = agent.get(&self.address).call().unwrap().body_mut().read_to_string().unwrap();
        assert_eq!(page.matches("<article").count(), 20);
        start.elapsed().as_secs_f64() * 1000.0
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

pub fn serve(mut ui: Command) -> (Child, String) {
    let mut server = ui.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    (server, line.split('"').nth(3).unwrap().to_owned())
}
