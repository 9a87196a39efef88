//! The review page's inbox with 100,000 memories, beside 10,000. Of each, a tenth are drafts and a
//! twentieth are stale.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::harness::{Prose, Repo, json, report};

pub fn run() -> bool {
    let mut prose = Prose::new(6);
    let mut servers = [100_000, 10_000].map(|count| {
        let repo = with_work_waiting(&mut prose, count);
        let (server, address) = serve(repo.engmem(&["ui", "--no-open"]));
        (repo, server, address)
    });
    let time = |address: &str| {
        let start = Instant::now();
        let page = ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent()
            .get(address)
            .call()
            .unwrap()
            .body_mut()
            .read_to_string()
            .unwrap();
        assert_eq!(page.matches("<article").count(), 20);
        start.elapsed().as_secs_f64() * 1000.0
    };
    let pairs: Vec<_> = (0..15).map(|_| (time(&servers[0].2), time(&servers[1].2))).collect();
    for (_, server, _) in &mut servers {
        server.kill().and_then(|()| server.wait()).unwrap();
    }
    report("inbox among 100,000", "among 10,000", &pairs, 4.0)
}

fn with_work_waiting(prose: &mut Prose, count: usize) -> Repo {
    let (repo, path) = (Repo::new(), |file: usize| format!("src/file{file}.rs"));
    let files: Vec<_> = (0..count / 100).map(|_| prose.source_file()).collect();
    files.iter().enumerate().for_each(|(file, code)| repo.write(&path(file), code));
    repo.commit();
    let row = |id: usize| {
        let (file, line) = (id / 100, id % 100 + 1);
        let cited = Vec::from_iter(
            id.is_multiple_of(10).then(|| format!("{}:{line}-{}", path(file), line + 8)),
        );
        let status = if id % 10 == 1 { "draft" } else { "active" };
        format!(
            "{}\n",
            json!({ "id": id, "text": prose.note(), "citations": cited, "status": status })
        )
    };
    repo.write(".git/notes.jsonl", &(0..count).map(row).collect::<String>());
    json(repo.engmem(&["import", ".git/notes.jsonl"]).env("ENGMEM_MODEL", "none"));
    for (file, code) in files.iter().enumerate().step_by(2) {
        repo.write(&path(file), &code.replace("Result<()>", "Result<u8>"));
    }
    assert_eq!(json(&mut repo.engmem(&["health"]))["summary"]["stale"], count / 20);
    assert_eq!(json(&mut repo.engmem(&["stats"]))["by_status"]["draft"], count / 10);
    repo
}

pub fn serve(mut ui: Command) -> (Child, String) {
    let mut server = ui.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    (server, line.split('"').nth(3).unwrap().to_owned())
}
