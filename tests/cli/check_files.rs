//! Which documents `check` reads, and what it says of the others.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

fn with_documents(paths: &[&str]) -> Sandbox {
    let repo = Sandbox::new();
    for path in paths {
        repo.write(path, "Words.\n");
    }
    repo.commit();
    repo
}

fn read(repo: &Sandbox, args: &[&str]) -> Value {
    repo.json(&[&["check"], args].concat())["files"].clone()
}

#[test]
fn it_reads_what_describes_the_present_and_says_so() {
    let present = [".claude/skills/ship/SKILL.md", "README.md", "docs/a.mdx", "docs/b.rst"];
    let others = ["CHANGELOG.md", "docs/plans/cache.md", "vendor/x/README.md"];
    let repo = with_documents(&[&present[..], &others].concat());
    repo.write("docs/cache.md", "# Cache\n\nStatus: done\n");
    repo.commit();
    repo.write("scratch.md", "Not tracked.\n");
    let checked = repo.json(&["check"]);
    assert_eq!(checked["files"], json!(present));
    assert_eq!(column(&checked["left_out"], "reason"), ["record", "record", "record", "foreign"]);
    let said = "Read README.md, docs/ (2), .claude/skills/ship/SKILL.md; left out 4 documents";
    assert!(repo.ok(&["check"]).starts_with(said));
    assert_eq!(read(&repo, &["docs/plans"]), json!(["docs/plans/cache.md"]));
}

#[test]
fn the_settings_include_and_exclude() {
    let repo = with_documents(&["README.md", "docs/fr/a.md", "docs/plans/b.md", "notes/c.txt"]);
    repo.write(
        ".engmem/config.toml",
        "[check]\ninclude = ['docs/', '**/*.txt', 'dosc']\nexclude = ['./docs/fr/**']\n",
    );
    assert_eq!(read(&repo, &[]), json!(["README.md", "docs/plans/b.md", "notes/c.txt"]));
    assert_eq!(read(&repo, &["docs"]), json!(["docs/plans/b.md"]));
    assert_eq!(read(&repo, &["docs/fr/a.md"]), json!(["docs/fr/a.md"]));
    repo.run(&["check"]).exits(0).says("`dosc` in check.include matches no document");
    repo.write(".engmem/config.toml", "[check]\ninclude = 'docs'\n");
    repo.run(&["check"]).exits(2).says(".engmem/config.toml");
}

#[test]
fn imports_are_followed_from_the_importing_file() {
    let repo = with_documents(&["docs/plans/style.txt", "docs/plans/old.md", "package.json"]);
    repo.write(".gitignore", "mine.md\n");
    repo.write("mine.md", "Private.\n");
    repo.write("CLAUDE.md", "@docs/plans/now.md @package.json @mine.md @../out.md\n");
    repo.write("docs/plans/now.md", "See @style.txt and @../../CLAUDE.md, not `@old.md`.\n");
    repo.commit();
    assert_eq!(read(&repo, &[]), json!(["CLAUDE.md", "docs/plans/now.md", "docs/plans/style.txt"]));
}

#[cfg(unix)]
#[test]
fn a_symlink_is_followed_once_and_only_within_the_checkout() {
    let repo = with_documents(&[".ai/rules", "CHANGELOG.md", "docs/a.md"]);
    repo.write("../outside.md", "Not ours.\n");
    for (target, link) in [
        (".ai/rules", "AGENTS.md"),
        (".ai/rules", "CLAUDE.md"),
        ("../CHANGELOG.md", "docs/log.md"),
        ("../outside.md", "GEMINI.md"),
        ("nowhere.md", "README.md"),
    ] {
        std::os::unix::fs::symlink(target, repo.dir.join(link)).unwrap();
    }
    repo.commit();
    let checked = repo.json(&["check"]);
    assert_eq!(checked["files"], json!([".ai/rules", "docs/a.md"]));
    assert_eq!(column(&checked["unread"], "path"), ["GEMINI.md", "README.md"]);
}

#[test]
fn mdx_has_claims_in_its_components_and_none_in_its_comments_or_scripts() {
    let repo = with_documents(&["tools/sync.sh"]);
    let text = "import Sync from '../tools/sync.sh'\n\n{/* Run `tools/sync.sh`. */}\n\n\
        Run `tools/sync.sh`. {/* engmem-ignore */}\n\n<Note>\n    Run `tools/sync.sh` daily.\n</Note>\n";
    repo.write("docs/guide.mdx", text);
    repo.commit();
    repo.git(&["rm", "-qr", "tools"]);
    repo.commit();
    let checked = repo.run(&["check", "--json"]).exits(1).json();
    assert_eq!(column(&checked["claims"], "text"), ["Run `tools/sync.sh` daily."]);
    let mention = &checked["claims"][0]["signs"][0]["claim"]["mention"];
    assert_eq!(mention["start"], text.rfind("tools/").unwrap());
    assert_eq!(checked["unused_ignores"], json!([]));
}
