//! A first `check` and `suggest` among 10,000 files, beside what git takes to read the files or the history.

use crate::harness::{Prose, Repo, json, output, report, timed};

const FILES: usize = 10_000;
const COMMITS: usize = 300;
const FILES_A_COMMIT: usize = 6;
const RUNS: usize = 7;

pub fn run() -> bool {
    let (repo, mut prose) = (Repo::new(), Prose::new(9));
    let path = |file: usize| format!("src/area{}/part{}/file{file}.rs", file % 10, file % 97);
    (0..FILES).for_each(|file| repo.write(&path(file), &prose.source_file()));
    repo.commit();
    // Each commit writes a claim, and every tenth takes away what an earlier claim names.
    let mut claims = String::new();
    for commit in 0..COMMITS {
        for file in (0..FILES_A_COMMIT).map(|each| commit * FILES_A_COMMIT + each) {
            repo.write(&path(file), &format!("pub fn step_{file}() {{}}\n{}", prose.source_file()));
        }
        let own = commit * FILES_A_COMMIT;
        claims += &format!(
            "- Call `step_{own}` in `{}`, and `other_{own}` of a library. {}\n",
            path(own),
            prose.sentence()
        );
        repo.write("AGENTS.md", &claims);
        if commit % 10 == 9 {
            repo.write(&path(own - 5 * FILES_A_COMMIT), &prose.source_file());
        }
        output(&mut repo.git(&["add", "-A"]));
        let message =
            format!("Fix step {commit}\n\nIt crashed because of a race. {}", prose.sentence());
        output(&mut repo.git(&["-c", "gc.auto=0", "commit", "-qm", &message]));
    }
    output(&mut repo.git(&["gc", "-q"]));

    let check = |_| {
        let _ = std::fs::remove_dir_all(repo.path().join(".git/engmem"));
        let started = std::time::Instant::now();
        let printed = repo.engmem(&["check"]).output().unwrap().stdout;
        let ours = started.elapsed().as_secs_f64() * 1000.0;
        assert_eq!(
            serde_json::from_slice::<serde_json::Value>(&printed).unwrap()["summary"]["outdated"],
            COMMITS / 10
        );
        (ours, timed(&mut repo.git(&["grep", "-c", "-F", "step_7"])).0)
    };
    let checks = report("check", "git grep", &(0..RUNS).map(check).collect::<Vec<_>>(), 30.0);
    assert!(json(&mut repo.engmem(&["suggest"]))["suggestions"][0].is_object());
    let suggest =
        |_| (timed(&mut repo.engmem(&["suggest"])).0, timed(&mut repo.git(&["log", "--stat"])).0);
    report("suggest", "git log --stat", &(0..RUNS).map(suggest).collect::<Vec<_>>(), 3.0) && checks
}
