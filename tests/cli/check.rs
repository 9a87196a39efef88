//! `check`: claims in prose, against the commit that wrote them.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, column};

const AGENTS: &str = "# Working here

Run `npm run lint:fix` before committing. Then run `npm test`.

- Handlers live in `src/handlers/`, and [the guide](docs/guide.md) explains them.
- Call `reap_idle` to free sockets, as `useEffect` would in React.
- `IDLE_SECONDS` is 45.
- Set `APP_LOG_LEVEL` for more output. You need Node 18.
- Your own `~/notes.txt` and `local/secrets.json` are not ours.

```sh
make release
python tools/seed.py --wipe
```
";

fn commit_as(repo: &Sandbox, message: &str) {
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", message]);
}

fn sound() -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in [
        ("AGENTS.md", AGENTS),
        ("package.json", "{\"scripts\": {\"lint:fix\": \"eslint\", \"test\": \"jest\"}}\n"),
        (".nvmrc", "18\n"),
        ("Makefile", "release:\n\ttrue\n"),
        ("docs/guide.md", "Handlers answer requests.\n"),
        ("src/handlers/home.py", "def home():\n    return 'Welcome home'\n"),
        (
            "src/pool.py",
            "IDLE_SECONDS = 45\nlevel = os.environ['APP_LOG_LEVEL']\ndef reap_idle():\n    pass\n",
        ),
        ("tools/seed.py", "parser.add_argument(\"--wipe\")\nparser.add_argument(\"--count\")\n"),
    ] {
        repo.write(path, text);
    }
    repo.commit();
    repo
}

pub fn with_a_script_gone() -> Sandbox {
    let repo = sound();
    repo.write("package.json", "{\"scripts\": {\"test\": \"jest\"}}\n");
    commit_as(&repo, "Move to biome");
    repo
}

/// The line and the words of each sign.
fn signs(repo: &Sandbox, args: &[&str]) -> Vec<String> {
    let checked = repo.run(&[&["check", "--json"], args].concat()).json();
    let claims = checked["claims"].as_array().unwrap().iter();
    claims
        .flat_map(|claim| {
            column(&claim["signs"], "text")
                .into_iter()
                .map(|text| format!("{} {text}", claim["line"]))
        })
        .collect()
}

#[test]
fn it_reports_as_a_compiler_does_and_makes_no_store() {
    assert!(sound().ok(&["check"]).ends_with("in 2 files: 0 outdated\n"));
    let repo = with_a_script_gone();
    let commit = repo.git(&["log", "-1", "--format=%h", "--abbrev=7"]);
    let expected = format!(
        "AGENTS.md:3: outdated\n  |\n3 | Run `npm run lint:fix` before committing.\n  |              ^^^^^^^^\n  ✗ package.json  the script \"lint:fix\" left package.json ({} \"Move to biome\")\n",
        commit.trim()
    );
    let run = repo.cd("src").run(&["check"]).exits(1);
    assert!(run.stdout.starts_with(&expected), "{run:?}");
    assert!(repo.git(&["status", "--porcelain", "--ignored"]).is_empty() && !repo.db().exists());
}

#[test]
fn each_kind_of_thing_is_missed_when_it_goes() {
    let repo = sound();
    repo.git(&["mv", "src/handlers", "src/routes"]);
    repo.git(&["rm", "-q", "docs/guide.md"]);
    repo.write("src/pool.py", "IDLE_SECONDS = 120\n# reap_idle was here\n");
    repo.write(".nvmrc", "22\n");
    repo.write("Makefile", "publish:\n\ttrue\n");
    repo.write("tools/seed.py", "parser.add_argument(\"--count\")\n");
    repo.commit();
    assert_eq!(
        signs(&repo, &[]),
        [
            "5 src/handlers moved to src/routes",
            "5 docs/guide.md was deleted",
            "6 reap_idle is no longer anywhere in the code",
            "7 IDLE_SECONDS is now 120, not 45",
            "8 APP_LOG_LEVEL is no longer anywhere in the code",
            "8 node is now 22, not 18",
            "12 the target \"release\" left Makefile",
            "13 the flag --wipe left tools/seed.py"
        ]
    );
}

#[test]
fn a_file_is_followed_to_its_end_and_named_once() {
    let repo = sound();
    repo.write(
        "README.md",
        "See [docs/guide.md](docs/guide.md), or [guide.md](https://example.com/guide.md).\n",
    );
    repo.commit();
    repo.git(&["mv", "docs/guide.md", "docs/manual.md"]);
    repo.commit();
    repo.git(&["rm", "-q", "docs/manual.md"]);
    commit_as(&repo, "Drop the manual");
    assert_eq!(signs(&repo, &["README.md"]), ["1 docs/guide.md was deleted"]);
    assert!(repo.run(&["check", "README.md"]).stdout.contains("Drop the manual"));
}

#[test]
fn the_past_examples_and_silenced_claims_raise_no_alarm() {
    let repo = sound();
    repo.write("CHANGELOG.md", "Added `reap_idle`.\n");
    repo.write(
        "src/CLAUDE.md",
        "Use `close_all`, not `reap_idle`.\n\n`reap_idle` will be removed.\n\nCall `reap_idle`. <!-- engmem-ignore -->\n\n## Release notes\n\nCall `reap_idle`.\n",
    );
    repo.commit();
    repo.write("src/pool.py", "def close_all():\n    pass\n");
    assert!(signs(&repo, &["src/CLAUDE.md"]).is_empty());
    let doubtful = repo.json(&["check", "src/CLAUDE.md", "--doubtful"]);
    assert_eq!(column(&doubtful["claims"], "outlook"), ["doubtful"]);
    repo.run(&["check", "CHANGELOG.md"]).exits(0).says("about the past");
}

#[test]
fn a_path_that_the_program_still_looks_for_is_its_users() {
    let repo = sound();
    repo.write(
        "README.md",
        "Put your plan in `input/plan.txt`.\n\n```text\nRead docs/guide.md\n```\n",
    );
    repo.write("AGENTS.md", "Make your own `input/hook`.\n");
    repo.write("input/hook.example.cmd", "true\n");
    repo.write("input/plan.txt", "A sample.\n");
    repo.write("src/main.py", "open('input/plan.txt')\n");
    repo.commit();
    repo.git(&["rm", "-qr", "input", "docs"]);
    assert!(signs(&repo, &[]).is_empty());
    repo.write("src/main.py", "pass\n");
    assert_eq!(signs(&repo, &["README.md"]), ["1 input/plan.txt was deleted"]);
}

#[test]
fn the_usual_files_are_found_in_any_folder_and_markup() {
    let repo = sound();
    let documents = [
        ".cursor/rules/a.mdc",
        ".github/copilot-instructions.md",
        "CONTRIBUTING.adoc",
        "web/README.rst",
    ];
    for path in documents.iter().chain(&["vendor/x/README.md", "docs/plans/other.md"]) {
        repo.write(path, "Call ``reap_idle`` at night.\r\n");
    }
    repo.git(&["rm", "-q", "AGENTS.md"]);
    repo.commit();
    repo.write("src/pool.py", "pass\n");
    assert_eq!(column(&repo.run(&["check", "--json"]).json()["claims"], "path"), documents);
    repo.run(&["check", "nonesuch.md"]).exits(2).says("there is no file");
    repo.write("README.md", b"\0\x01\x02");
    repo.run(&["check"]).exits(1).says("README.md was not checked");
    repo.run(&["check", "README.md"]).exits(2).says("README.md was not checked");
}

#[test]
fn since_reports_only_what_a_change_broke() {
    let repo = with_a_script_gone();
    repo.git(&["switch", "-qc", "work"]);
    repo.write("Makefile", "publish:\n\ttrue\n");
    repo.commit();
    assert_eq!(signs(&repo, &["--since", "main"]), ["12 the target \"release\" left Makefile"]);
    repo.run(&["check", "--since", "nonesuch"]).exits(2);
}

#[test]
fn without_history_it_checks_what_it_can_and_says_so() {
    let repo = with_a_script_gone();
    let url = format!("file://{}", repo.dir.display());
    repo.git(&["clone", "-q", "--depth=1", &url, "../shallow"]);
    fs::remove_dir_all(repo.dir.join(".git")).unwrap();
    for (repo, why) in [(repo.cd("../shallow"), "shallow clone"), (repo, "not a git repository")] {
        assert_eq!(signs(&repo, &[]), ["3 package.json has no script \"lint:fix\""]);
        repo.run(&["check"]).exits(1).says(why);
    }
}

#[test]
fn each_format_has_the_place_and_keeps_text_as_text() {
    let repo = sound();
    repo.write("README.md", "Call `reap_idle` \u{1b}[31m 100% @team.\n");
    repo.commit();
    repo.write("src/pool.py", "pass\n");
    let report = |format| repo.run(&["check", "README.md", "--format", format]).exits(1);
    assert!(report("github").stdout.starts_with("::warning file=README.md,line=1,"));
    assert!(report("markdown").stdout.contains("`README.md:1`: outdated"));
    assert!(["text", "github", "markdown"].iter().all(|it| !report(it).stdout.contains('\u{1b}')));
    let sarif = report("sarif").json();
    for rule in sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let required = ["shortDescription", "fullDescription", "help"];
        assert!(required.iter().all(|key| rule[key]["text"].is_string()), "{rule}");
    }
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        [&sarif["version"], &place["artifactLocation"]["uri"], &place["region"]["startLine"]],
        [&json!("2.1.0"), &json!("README.md"), &json!(1)]
    );
}

#[test]
fn since_head_passes_a_first_commit_and_stops_one_that_breaks_a_claim() {
    let repo = Sandbox::new();
    repo.write("seed.sh", "echo seed\n");
    repo.write("AGENTS.md", "Run `./seed.sh`, and read [the plan](plan.md).\n");
    repo.run(&["check", "--since", "HEAD"]).exits(0);
    repo.commit();
    repo.git(&["rm", "-q", "seed.sh"]);
    assert_eq!(signs(&repo, &["--since", "HEAD"]), ["1 seed.sh was deleted"]);
}

#[test]
fn mending_one_word_of_a_sentence_hides_nothing_about_the_others() {
    let repo = Sandbox::new();
    repo.write("pool.py", "IDLE_SECONDS = 45\nRETRY_LIMIT = 3\n");
    repo.write("AGENTS.md", "IDLE_SECONDS is 45, and RETRY_LIMIT is 3.\n");
    repo.commit();
    repo.write("pool.py", "IDLE_SECONDS = 120\nRETRY_LIMIT = 9\n");
    repo.commit();
    repo.write("AGENTS.md", "IDLE_SECONDS is 120,\nand RETRY_LIMIT is 3.\n");
    assert_eq!(signs(&repo, &[]), ["1 RETRY_LIMIT is now 9, not 3"]);
    repo.commit();
    assert_eq!(signs(&repo, &[]), ["1 RETRY_LIMIT is now 9, not 3"]);
}

#[test]
fn a_sign_has_the_bytes_of_the_file_as_it_was_saved() {
    let repo = Sandbox::new();
    let documents = [
        ("AGENTS.md", "\u{feff}# Größe\r\n\r\nWait. `IDLE_SECONDS`\r\nis **45**.\r\n"),
        ("README.rst", "Pool\n====\n\nWait. ``IDLE_SECONDS`` is 45.\n"),
    ];
    repo.write("pool.py", "IDLE_SECONDS = 45\n");
    for (path, text) in documents {
        repo.write(path, text);
    }
    repo.commit();
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    for (path, text) in documents {
        let checked: serde_json::Value =
            serde_json::from_str(&repo.run(&["check", path, "--json"]).exits(1).stdout).unwrap();
        let sign = &checked["claims"][0]["signs"][0];
        let start = text.find("45").unwrap();
        assert_eq!(
            sign["claim"]["mention"],
            serde_json::json!({ "start": start, "end": start + 2 })
        );
        assert_eq!([&sign["rule"], &sign["old"], &sign["new"]], ["value-changed", "45", "120"]);
    }
}

#[test]
fn a_folder_that_breaks_many_claims_is_one_cause() {
    let repo = Sandbox::new();
    let mut text = String::from("Run `./seed.sh` on `src/old/a.py`.\n\n");
    for name in ["a", "b", "c"] {
        repo.write(&format!("src/old/{name}.py"), format!("def drain_{name}():\n    pass\n"));
        repo.write(&format!("src/web/{name}.py"), format!("PAGE = '{}'\n", name.repeat(40)));
        text += &format!("- Call `drain_{name}`.\n- Edit `src/web/{name}.py`.\n");
    }
    repo.write("seed.sh", "true\n");
    repo.write("AGENTS.md", text);
    repo.commit();
    repo.git(&["rm", "-qr", "src/old", "seed.sh"]);
    repo.git(&["mv", "src/web", "src/pages"]);
    repo.commit();
    let checked = repo.run(&["check", "--json"]).json();
    assert_eq!(checked["claims"].as_array().unwrap().len(), 7);
    assert_eq!(checked["causes"][0]["claims"], json!([0, 1, 3, 5]));
    for format in ["text", "markdown"] {
        let report = repo.run(&["check", "--format", format]).exits(1).stdout;
        for words in ["src/old was deleted", "src/web moved to src/pages", "seed.sh was deleted"] {
            assert_eq!(report.matches(words).count(), 1, "{words} in {report}");
        }
        assert!(
            report.contains("4 claims: outdated") && report.contains("AGENTS.md:8"),
            "{report}"
        );
    }
}
