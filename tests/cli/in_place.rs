//! Markdown notes whose files stay the source.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::tracking::AUTH;

const FILE: &str = ".serena/memories/auth/buffer.md";
const NOTE: &str = "---\n# ours\nid: memory-001\ncitations:\n- path: auth.py  # keep\n  line: 5\n  snippet: buffer = 300\nlinks:\n  blocks: history\nextra: {a: 'b'}\n---\n\nText about gone.py.\n";

fn with_notes() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("auth.py", AUTH);
    repo.write(FILE, NOTE);
    repo.write(
        ".serena/memories/history.md",
        "---\nexempt: true\ncitations: [{path: gone.py}]\n---\nOld.\n",
    );
    repo.write(".serena/memories/plain.md", "No front matter.\n");
    repo.commit();
    repo
}

#[test]
fn a_workflow_that_verifies_all_reports_a_stale_note_with_or_without_history() {
    let repo = with_notes();
    for (index, (code, is_valid)) in [
        (format!("import os\n{AUTH}"), true),
        (AUTH.replace("300", "3000"), false),
        (AUTH.replace("buffer = 300", "# buffer = 300"), false),
        ("pass\n".into(), false),
    ]
    .into_iter()
    .enumerate()
    {
        repo.write("auth.py", &code);
        repo.commit();
        for checkout in [repo.clone(), repo.cloned(&format!("ci{index}"), &["--depth", "1"])] {
            let results = checkout
                .run(&["verify-all", "--json"])
                .exits(i32::from(!is_valid))
                .says(".serena/memories")
                .json();
            assert_eq!(
                (column(&results, "memory_id"), &results[0]["valid"]),
                (vec!["memory-001".into()], &json!(is_valid)),
                "{code}"
            );
            assert!(!checkout.db().exists());
        }
    }
}

#[test]
fn a_note_is_found_by_its_id_its_name_or_its_path() {
    let repo = with_notes();
    repo.store("Only in the store.", &[]);
    for id in ["memory-001", "auth/buffer", "buffer", FILE] {
        assert_eq!(repo.json(&["list-citations", id])["citations"][0]["snippet"], "buffer = 300");
        assert_eq!(
            column(&repo.json(&["graph", id])["nodes"], "memory_id"),
            ["memory-001", "history"]
        );
    }
    repo.run(&["verify", "nothing"]).exits(2).says("no note in .serena/memories");
    repo.run(&["health", "--dir", "nowhere"]).exits(2).says("nowhere");
    assert_eq!(repo.json(&["health"])["summary"]["total"], 1);

    repo.write(".serena/memories/broken.md", "---\ninvalid: yaml: [\n---\n");
    let run = repo.run(&["health", "--dir", ".serena/memories"]).exits(2);
    assert!(
        run.stdout.contains("broken: unknown: (it cannot be read)")
            && run.stdout.contains("1 unaffected, 2 unknown; 1 error"),
        "{run:?}"
    );
    assert!(repo.run(&["verify", "broken"]).exits(2).stdout.contains("not valid YAML"));
}

#[test]
fn a_write_touches_only_its_keys() {
    let repo = with_notes();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    repo.write(FILE, windows(NOTE));
    let add = |id, line, more: &[&str]| {
        repo.run(&[&["add-citation", id, "--file", "auth.py", "--line", line], more].concat())
    };
    add("memory-001", "10", &["--dry-run"]).exits(0);
    add("memory-001", "10", &["--snippet", "absent"]).exits(1);
    add("memory-001", "99", &[]).exits(2);
    assert_eq!(repo.read(FILE), windows(NOTE));

    add("memory-001", "10", &["--snippet", "clear"]).exits(0);
    add("memory-001", "10", &[]).exits(0);
    repo.write("auth.py", AUTH.replace("clear", "pop"));
    repo.run(&["update-confidence", "memory-001"]).exits(1);
    let now = "\"2026-01-01T00:00:00.000Z\"";
    let added = format!(
        "- path: auth.py\n  line: 10\n  snippet: \"user.sessions.clear()\"\n  verified: {now}\nlinks:"
    );
    let expected = NOTE
        .replace("links:", &added)
        .replace("'b'}\n", &format!("'b'}}\nconfidence: 0.5\nlast_verified: {now}\n"));
    assert_eq!(repo.read(FILE), windows(&expected));

    repo.write(
        FILE,
        NOTE.replace("300\n", "300\n  note: >\n    ours\n")
            .replace("extra:", "confidence: 0.1  # by hand\nextra:"),
    );
    repo.write("auth.py", format!("import os\n{AUTH}"));
    add("memory-001", "6", &[]).exits(0);
    repo.ok(&["update-confidence", "memory-001"]);
    assert!(repo.read(FILE).contains(&format!("citations:\n- path: auth.py\n  line: 6\n  snippet: \"buffer = 300\"\n  verified: {now}\n  note: >\n    ours\nlinks:")));
    assert!(repo.read(FILE).contains("confidence: 1.0  # by hand\n"));
    repo.write("auth.py", AUTH);

    for id in ["plain", "history"] {
        add(id, "5", &[]).exits(0);
    }
    assert!(repo.read(".serena/memories/plain.md").ends_with("\n---\nNo front matter.\n"));
    assert_eq!(
        column(&repo.json(&["list-citations", "history"])["citations"], "path"),
        ["gone.py", "auth.py"]
    );
}
