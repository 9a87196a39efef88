//! Notes are text or are refused in one way; source code is compared by its bytes.

use crate::sandbox::{Sandbox, column};

#[test]
fn a_note_that_cannot_be_read_gets_one_message_from_every_command() {
    let text = "# Café\n\nUse the pool.\n";
    let unmarked_utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [unmarked_utf16, latin1] {
        let repo = Sandbox::new();
        for file in ["notes/cafe.md", "LESSONS.md", "rows.jsonl"] {
            repo.write(file, &bytes);
        }
        for command in [
            "import notes",
            "import - --format markdown < notes/cafe.md",
            "store - < notes/cafe.md",
            "audit --dir notes",
            "health --dir notes",
            "verify notes/cafe.md",
            "list-citations notes/cafe.md",
            "promote",
            "import",
            "import rows.jsonl",
        ] {
            let said = repo.shell(&format!("engmem {command} 2>&1")).stdout;
            let has = |words: &str| said.matches(words).count() == 1;
            assert!(
                has("not UTF-8 text, or UTF-16 with a byte-order mark") && has("save it as UTF-8"),
                "{command}: {said}"
            );
            assert!(!said.contains("Use the pool"), "{command}: {said}");
        }
    }
}

fn source(above: &str, letter: &[u8]) -> Vec<u8> {
    [above.as_bytes(), b"def greet():\n    return 'caf", letter, b" au lait'\n"].concat()
}

fn state(repo: &Sandbox, id: &str) -> String {
    column(&repo.json(&["list-citations", id])["citations"], "state").concat()
}

#[test]
fn source_code_is_compared_by_its_bytes() {
    for (pinned, other) in [(&b"\xe9"[..], "é".as_bytes()), ("é".as_bytes(), b"\xe9")] {
        let repo = Sandbox::new();
        repo.write("a.py", source("", pinned));
        let id = repo.store("It greets in French.", &["--cite", "a.py:2"]);
        for (above, letter, wanted) in [
            ("", pinned, "intact"),
            ("import os\n", pinned, "moved"),
            ("", b"\xe8", "changed"),
            ("import os\n", other, "changed"),
            ("", other, "changed"),
        ] {
            repo.write("a.py", source(above, letter));
            assert_eq!(state(&repo, &id), wanted, "{pinned:?} to {letter:?}");
        }
        repo.ok(&["validate", &id, "--repin"]);
        assert_eq!(state(&repo, &id), "intact");
    }
}

#[test]
fn a_pin_of_format_version_1_holds_while_its_bytes_do() {
    // As version 1 exported a citation of line 2.
    let repo = Sandbox::new();
    repo.pipe(&["import", "-"], include_str!("../fixtures/v1-latin1.jsonl")).exits(0);
    let id = repo.rows("SELECT id FROM all_memories").concat();
    for (above, letter, wanted) in
        [("", b"\xe9", "intact"), ("import os\n", b"\xe9", "moved"), ("", b"\xe8", "changed")]
    {
        repo.write("a.py", source(above, letter));
        assert_eq!(state(&repo, &id), wanted);
    }
}
