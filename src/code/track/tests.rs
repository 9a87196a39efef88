//! What the tracker says of edits, without git: the pin alone must be enough.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Tracker;
use crate::code::Checkout;
use crate::domain::citation::{Pin, Verdict, place};
use crate::domain::reference::Reference;
use crate::domain::secrets::released;

type Files<'a> = &'a [(&'a str, &'a str)];

fn with_tracker<T>(files: Files, look: impl FnOnce(Tracker) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    look(Tracker::new(&Checkout::discover(folder.path(), Some(folder.path())).unwrap()))
}

fn pin_in(files: Files, reference: &str) -> Pin {
    with_tracker(files, |tracker| tracker.pin(&Reference::parse(reference).unwrap()).unwrap())
}

fn check_in(files: Files, pin: &Pin) -> Verdict {
    with_tracker(files, |tracker| tracker.check(pin))
}

/// Pins `reference` in the old files, and checks it in the new ones.
fn verdict(old: Files, reference: &str, new: Files) -> Verdict {
    check_in(new, &pin_in(old, reference))
}

fn outcome(old: Files, reference: &str, new: Files) -> String {
    let verdict = verdict(old, reference, new);
    format!("{} {}", verdict.state, place(&verdict.path, verdict.lines))
}

/// For an edit to one file.
fn is_valid_after(reference: &str, old: &str, new: &str) -> bool {
    let path = Reference::parse(reference).unwrap().path;
    verdict(&[(&path, old)], reference, &[(&path, new)]).state.is_valid()
}

#[test]
fn reformatting_is_no_change() {
    for (reference, old, new) in [
        ("a.rs:1", "let x = f(a, b);\n", "let x=f(\n\ta,\n\tb,\n);\n"),
        ("a.java:1-2", "if (a) {\n  b(); }\n", "if (a)\n{\n    b();\n}\n"),
        ("a.py:1", "call(a)\n", "call(\n    a,\n)\n"),
        ("a.py:1", "x = (a, b)\n", "x = (a, b,)\n"),
        ("a.py:3", "call(\n    first,\n    second\n)\n", "call(\n    first,\n    second,\n)\n"),
        ("a.py:1-2", "total = a + \\\n    b\n", "total = a + b\n"),
        ("a.py:2-3", "def f():\n    if a:\n        b()\n", "def f():\n  if a:\n    b()\n"),
        (
            "a.py#f",
            "def f():\n    \"\"\"One.\n    Two.\"\"\"\n    go()\n",
            "class C:\n    def f():\n        \"\"\"One.\n        Two.\"\"\"\n        go()\n",
        ),
        ("a.yml:2-3", "a:\n    b:\n        c: 1\n", "a:\n  b:\n    c:   1\n"),
        ("a.md:1-2", "Never retry a\npayment twice.\n", "Never retry\na payment twice.\n"),
        ("a.rs#f", "fn f<T>(a: T) where T: X {}\n", "fn f<T>(a: T)\nwhere\n    T: X,\n{}\n"),
        ("a.jsx:1", "const T = 30;\n", "const A = () => <code>src/*.js</code>;\nconst T = 30;\n"),
        ("a.py:2", "if ok:\n    pay(x)\n", "if ok and ready:\n    pay(x)\n"),
        ("a.rb:1", "x = [a,b]\n", "x = [ a, b ]\n"),
        ("a.kt:1", "val n = xs.map(f).sum()\n", "val n = xs\n  .map(f)\n  .sum()\n"),
        ("a.yml:1", "on: [ push, tag ]\n", "on: [push, tag]\n"),
        ("a.css:2", "a {\n  top:0 ;\n}\n", "a {\n  top: 0;\n}\n"),
        (
            "a.rs:2",
            "fn old() {\n  go(1, 2);\n  stop();\n}\n",
            "fn new(a: u8) {\n  go(1, 2);\n  stop();\n}\n",
        ),
    ] {
        assert!(is_valid_after(reference, old, new), "{old} -> {new}");
    }
}

#[test]
fn what_only_looks_like_reformatting_is_a_change() {
    for (reference, old, new) in [
        ("a.rs:1", "let s = \"a b\";\n", "let s = \"a  b\";\n"),
        ("a.rs:1", "let c = ' ';\n", "let c = '\t';\n"),
        ("a.rs:2", "let s = r#\"\n  \"x\" y\n\"#;\n", "let s = r#\"\n  \"x\"  y\n\"#;\n"),
        ("a.rs:1", "let t = (a);\n", "let t = (a,);\n"),
        ("a.py:1", "t = (a,)\n", "t = (a)\n"),
        ("a.py:1", "t = grid[a]\n", "t = grid[a,]\n"),
        ("a.py:1", "limit = 300\n", "limit = 300,\n"),
        ("a.py:1", "limit = 300\n", "limit = 300 * 10\n"),
        ("a.py:1-3", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py:3", "if a:\n    b()\n    commit(db)\n", "if a:\n    b()\ncommit(db)\n"),
        ("a.py:2", "q = \"\"\"\n  select\n\"\"\"\n", "q = \"\"\"\n    select\n\"\"\"\n"),
        ("a.yml:1-3", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
        ("a.c:1", "#define F(x) (x+1)\n", "#define F (x) (x+1)\n"),
        ("a.css:1", "a.b { top: 0 }\n", "a .b { top: 0 }\n"),
        (
            "a.js:2",
            "function timeout() {\n  return 30;\n}\n",
            "function timeout() {\n  return 3000;\n}\nfunction legacy() {\n  return 30;\n}\n",
        ),
        ("a.yml:2", "prod:\n  timeout: 30\n", "prod:\n  timeout: 60\ndev:\n  timeout: 30\n"),
        (
            "a.yml:4",
            "prod:\n  port: 1\ndev:\n  debug: true\n",
            "prod:\n  port: 1\n  debug: true\ndev:\n",
        ),
        (
            "a.toml:2",
            "[prod]\ntimeout = 30\n[dev]\ntimeout = 60\n",
            "[prod]\ntimeout = 60\n[dev]\ntimeout = 30\n",
        ),
        (
            "a.rs:3",
            "match a {\n  Fast => {\n    wait(30)\n  }\n  Slow => {\n    wait(60)\n  }\n}\n",
            "match a {\n  Fast => {\n    wait(60)\n  }\n  Slow => {\n    wait(30)\n  }\n}\n",
        ),
        (
            "a.py:3",
            "if ok:\n    log()\n    pay(x)\nelse:\n    warn()\n",
            "if ok:\n    log()\nelse:\n    warn()\n    pay(x)\n",
        ),
        (
            "a.py#Admin.delete",
            "class Admin:\n    x = 1\n    def delete(self):\n        return True\n",
            "class Admin:\n    x = 1\nclass Guest:\n    def delete(self):\n        return True\n",
        ),
        ("a.rs#A", "#[derive(Clone)]\nstruct A;\n", "#[derive(Debug)]\nstruct A;\n"),
        ("a.c:1", "x = a + ++b;\n", "x = a++ + b;\n"),
        ("a.c:1-2", "a(); // then\nb();\n", "a(); // then b();\n"),
        ("a.js:1", "s.split(/a b/);\n", "s.split(/ab/);\n"),
        ("a.js:1", "s.split(/a, b/);\n", "s.split(/a,b/);\n"),
        ("a.js:1", "let a = [x,];\n", "let a = [x,,];\n"),
        ("a.js:1", "return value;\n", "return\nvalue;\n"),
        ("a.sh:1", "rm -rf /tmp/x\n", "rm -rf / tmp/x\n"),
        ("a.unknown:1", "set x (1+2)\n", "set x (1 + 2)\n"),
        ("a.unknown:2", "when x\n  go now\n", "when x\ngo now\n"),
        ("a.kt:1", "val n = gross - fee\n", "val n = gross\n  - fee\n"),
        ("a.rb:1", "KEYS = %w[read-only x]\n", "KEYS = %w[read - only x]\n"),
        ("a.sh:1", "deploy prod \\\n  --check\n", "deploy prod\n  --check\n"),
        (
            "a.rs:2",
            "fn f() {\n  wipe(disk);\n}\n",
            "fn f() {\n  if sure {\n    wipe(disk);\n  }\n}\n",
        ),
        ("a.ini:2", "[live]\nverify = on\n[test]\nx = 1\n", "[live]\n[test]\nverify = on\nx = 1\n"),
        (
            "a.md:2",
            "# Always\nLock the door.\n# Never\nRun.\n",
            "# Always\n# Never\nLock the door.\nRun.\n",
        ),
        (
            "A.cs:5",
            "class A\n{\n  void Drop()\n  {\n    Audit(user, key);\n    Run();\n  }\n  void Peek()\n  {\n  }\n}\n",
            "class A\n{\n  void Drop()\n  {\n    Run();\n  }\n  void Peek()\n  {\n    Audit(user, key);\n  }\n}\n",
        ),
        (
            "Dockerfile:2",
            "FROM one\nENV MODE=strict\nFROM two\nRUN x\n",
            "FROM one\nFROM two\nRUN x\nENV MODE=strict\n",
        ),
        ("Makefile:1-2", "all:\n\tcc a.c\n", "all:\ncc a.c\n"),
    ] {
        assert!(!is_valid_after(reference, old, new), "{old} -> {new}");
    }
}

#[test]
fn code_that_became_a_comment_or_a_string_has_changed() {
    let line = "retry_limit = compute(300);\n";
    for (path, open, close, reason) in [
        ("a.java", "/*", "*/", "commented out"),
        ("a.rs", "/* /* */", "*/", "commented out"),
        ("a.rs", "let s = \"", "\";", "inside a string"),
        ("a.c", "#if 0", "#endif", "commented out"),
        ("a.cpp", "auto s = R\"x(", ")x\";", "inside a string"),
        ("a.py", "\"\"\"", "\"\"\"", "commented out"),
        ("a.py", "old = '''", "'''", "inside a string"),
        ("a.ts", "const s = `${a + `b`}", "`;", "inside a string"),
        ("a.go", "s := `", "`", "inside a string"),
        ("a.rb", "=begin", "=end", "commented out"),
        ("a.lua", "--[[", "]]", "commented out"),
        ("a.sh", "cat <<'END'", "END", "inside a string"),
        ("a.html", "<!--", "-->", "commented out"),
        ("a.unknown", "/*", "*/", "commented out"),
    ] {
        let (old, new) = (
            format!("start();\n{line}end();\n"),
            format!("start();\n{open}\n{line}{close}\nend();\n"),
        );
        let found = verdict(&[(path, &old)], &format!("{path}:2"), &[(path, &new)]);
        assert!(
            found.reason.as_ref().is_some_and(|given| given.contains(reason)),
            "{path} {open}: {found:?}"
        );
        assert!(!is_valid_after(&format!("{path}:3"), &new, &old), "{path} {open}");
        assert!(
            is_valid_after(&format!("{path}:3"), &new, &format!("first();\n{new}")),
            "{path} {open}"
        );
    }
}

const LOAD: &str = "def load_user(db, key):\n    row = db.fetch_one(key)\n    check_access(row, strict=True)\n    return row\n\n";
const SAVE: &str = "def save_order(db, order):\n    order.stamp()\n    check_access(row, strict=True)\n    db.put(order)\n\n";
const OTHER: &str = "def unrelated(items):\n    return sorted(items)\n\n";

#[test]
fn among_copies_the_surroundings_decide() {
    let both = [LOAD, SAVE].concat();
    let after = |text: &str| outcome(&[("a.py", &both)], "a.py:3", &[("a.py", text)]);
    assert_eq!(after(&[SAVE, LOAD].concat()), "moved a.py:8");
    assert_eq!(after(LOAD), "intact a.py:3");
    assert_eq!(after(&both.replacen("True", "False", 1)), "changed a.py:3");
    assert_eq!(after(SAVE), "missing a.py:3");
    assert_eq!(
        after(&both.replacen("    check_access(row, strict=True)\n", "", 1)),
        "missing a.py:3"
    );
}

#[test]
fn among_hundreds_of_identical_lines_the_cited_one_is_seen_to_change() {
    let records = |off: usize| {
        let record = |n| format!("  {{\n    \"id\": {n},\n    \"on\": {}\n  }}", n != off);
        format!("[\n{}\n]\n", (0..300).map(record).collect::<Vec<_>>().join(",\n"))
    };
    for cited in [0, 150, 299] {
        let (old, line) = (records(usize::MAX), cited * 4 + 4);
        let after = |off| {
            outcome(&[("a.json", &old)], &format!("a.json:{line}"), &[("a.json", &records(off))])
        };
        assert_eq!(after(cited), format!("changed a.json:{line}"));
        assert_eq!(after(40), format!("intact a.json:{line}"));
    }
}

#[test]
fn a_copy_that_was_there_all_along_is_not_the_deleted_code() {
    let old = [("a.py", &*[LOAD, OTHER].concat()), ("legacy/a.py", LOAD)];
    assert_eq!(
        outcome(&old, "a.py#load_user", &[("a.py", OTHER), ("legacy/a.py", LOAD)]),
        "missing a.py:1-4"
    );
    assert_eq!(outcome(&old, "a.py#load_user", &[("legacy/a.py", LOAD)]), "missing a.py:1-4");
    assert_eq!(
        outcome(&old, "a.py#load_user", &[("a.py", OTHER), ("legacy/a.py", LOAD), ("b.py", LOAD)]),
        "moved b.py:1-4"
    );
}

#[test]
fn an_edit_in_place_beats_a_new_copy_of_the_old_code() {
    let new = LOAD.replace("True", "False") + &LOAD.replace("load_user", "load_user_legacy");
    assert_eq!(outcome(&[("a.py", LOAD)], "a.py:3", &[("a.py", &new)]), "changed a.py:3");
    assert_eq!(
        outcome(
            &[("a.py", LOAD)],
            "a.py:3",
            &[("a.py", &LOAD.replace("True", "False")), ("old.py", LOAD)]
        ),
        "changed a.py:3"
    );
}

#[test]
fn code_is_followed_to_other_files() {
    let old = [("src/a.py", &*[OTHER, LOAD].concat())];
    assert_eq!(outcome(&old, "src/a.py:5-6", &[("lib/a.py", old[0].1)]), "moved lib/a.py:5-6");
    assert_eq!(
        outcome(&old, "src/a.py:5-6", &[("src/a.py", OTHER), ("users.py", LOAD)]),
        "moved users.py:2-3"
    );
    let edited = LOAD.replace("fetch_one", "fetch_cached");
    assert_eq!(
        outcome(&old, "src/a.py#load_user", &[("src/a.py", OTHER), ("users.py", &edited)]),
        "changed users.py:1-4"
    );
}

#[test]
fn a_symbol_changes_when_it_grows_and_its_lines_do_not() {
    let grown = LOAD.replace("    return row\n", "    return row\n    log(row)\n");
    assert_eq!(
        outcome(&[("a.py", LOAD)], "a.py#load_user", &[("a.py", &grown)]),
        "changed a.py:1-5"
    );
    assert_eq!(outcome(&[("a.py", LOAD)], "a.py:1-4", &[("a.py", &grown)]), "intact a.py:1-4");
}

#[test]
fn a_file_or_folder_is_followed_by_its_content() {
    let old = [("src/auth/mod.py", LOAD), ("src/auth/save.py", SAVE), ("src/copy.py", LOAD)];
    let renamed = [
        ("src/login/mod.py", &*[OTHER, LOAD].concat()),
        ("src/login/save.py", SAVE),
        ("src/copy.py", LOAD),
    ];
    assert_eq!(outcome(&old, "src/auth/mod.py", &renamed), "moved src/login/mod.py");
    assert_eq!(outcome(&old, "src/auth", &renamed), "moved src/login");
    assert_eq!(
        outcome(&old, "src/auth/mod.py", &[("src/new/mod.py", OTHER), ("src/copy.py", LOAD)]),
        "missing src/auth/mod.py"
    );
}

#[test]
fn a_reason_quotes_a_small_edit_and_the_diff_is_numbered_as_the_file_is() {
    let new = format!("import os\n{}", LOAD.replace("True", "False"));
    let found = verdict(&[("a.py", LOAD)], "a.py:2-3", &[("a.py", &new)]);
    assert_eq!(found.reason.unwrap(), "`True` became `False`");
    let hunk = "     row = db.fetch_one(key)\n-    check_access(row, strict=True)\n+    check_access(row, strict=False)\n";
    assert_eq!(found.diff.unwrap(), format!("--- a/a.py\n+++ b/a.py\n@@ -2,2 +3,2 @@\n{hunk}"));
}

/// Statements over a vocabulary so small that near copies abound. The cited ones have a name of
/// their own somewhere, since nothing can tell which of two identical lines was deleted.
/// A pin of one line of `a.py`, as version 1 made it.
fn released_pin(text: &str, line: usize) -> Pin {
    let masked = released::mask_file("a.py", text);
    let lines: Vec<_> = masked.lines().map(String::from).collect();
    Pin {
        before: lines[..line - 1].to_vec(),
        text: vec![lines[line - 1].clone()],
        after: lines[line..].to_vec(),
        block: Some(lines[0].clone()),
        sketches: Default::default(),
        ..pin_in(&[("a.py", text)], &format!("a.py:{line}"))
    }
}

#[test]
fn an_old_pin_holds_although_its_code_is_now_masked_in_another_way() {
    // The old rules masked the label and not the token, and today's do the opposite.
    let (label, token) = ("password='Kennwort'", format!("token='{}'", "9f3c".repeat(8)));
    for (header, cited) in
        [(label, "1"), ("1", label), (&token, &token), ("1", &format!("{label}, {token}"))]
    {
        let old = format!("if form({header}):\n    start()\n    send({cited})\n    stop()\n");
        let pin = released_pin(&old, 3);
        assert_eq!(pin.veiled().id(), pin.id());
        assert!(!serde_json::to_string(&pin.veiled()).unwrap().contains("9f3c9f3c"));
        for pin in [pin.veiled(), pin] {
            let holds = |new: String| check_in(&[("a.py", &new)], &pin).state.is_valid();
            assert!(holds(format!("import os\n{old}")), "{old}");
            assert!(!holds(old.replace(&format!("send({cited})"), "send(password='Passwort')")));
            assert!(!holds(old.replace("    send", "else:\n    send")), "{old}");
        }
    }
}

#[test]
fn an_old_pin_is_veiled_as_a_new_one_is_made() {
    let code = "if ready:\n    open_the_gate()\n    send(1)\n    close_the_gate()\n";
    let files = [("a.py", code), ("lib/x/b.py", "pass\n")];
    assert_eq!(released_pin(code, 3).veiled(), pin_in(&files, "a.py:3"));

    let sample = vec!["close_the_gate()".into(), "open_the_gate()".into()];
    let whole = Pin { sample, sample_digests: Vec::new(), ..pin_in(&files, "a.py") };
    assert_eq!(whole.veiled(), pin_in(&files, "a.py"));
    let moved = [("c.py", code), ("src/x/b.py", "pass\n")];
    assert_eq!(check_in(&moved, &whole).path, "c.py");

    let folder = Pin { copies: vec!["scratch".into()], ..pin_in(&files, "lib") }.veiled();
    assert!(folder.sample.is_empty() && folder.copies.is_empty() && folder.had_copy_at("scratch"));
    assert_eq!(check_in(&moved, &folder).path, "src");
}

#[test]
fn a_line_that_was_joined_with_its_neighbours_is_found() {
    let old = "start();\nsend(first,\n    second,\n    third);\nstop();\n";
    let new = "start();\nsend(first, second, third);\nstop();\n";
    assert_eq!(outcome(&[("a.js", old)], "a.js:3", &[("a.js", new)]), "changed a.js:2");
}

fn statement() -> impl Strategy<Value = String> {
    let name = || prop::sample::select(&["limit", "retries", "user_id", "x"][..]);
    let value = prop::sample::select(
        &["300", "\"a b\"", "\"it's\"", "'c'", "f(x, 2)", "[1, 2]", "\"/* #\""][..],
    );
    (name(), name(), value)
        .prop_map(|(target, function, value)| format!("{target} = {function}({value});"))
}

fn statements(most: usize) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(prop_oneof![5 => statement(), 1 => Just(String::new())], 0..most)
}

fn cited() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(statement(), 1..4)
        .prop_map(|lines| lines.iter().map(|line| format!("cited_{line}")).collect())
}

fn path() -> impl Strategy<Value = &'static str> {
    prop::sample::select(
        &["a.rs", "a.py", "a.ts", "a.go", "a.java", "a.c", "a.rb", "a.unknown"][..],
    )
}

fn text_of(parts: [&[String]; 3]) -> String {
    parts.concat().join("\n") + "\n"
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_outside_the_cited_lines_never_invalidate_them(
        path in path(), cited in cited(), [above, below, new_above, new_below] in [statements(15), statements(15), statements(15), statements(15)],
    ) {
        let reference = |above: &[String]| format!("{path}:{}-{}", above.len() + 1, above.len() + cited.len());
        let (old, new) = (text_of([&above, &cited, &below]), text_of([&new_above, &cited, &new_below]));
        let found = verdict(&[(path, &old)], &reference(&above), &[(path, &new)]);
        prop_assert!(found.state.is_valid(), "{found:?}");
        prop_assert_eq!(found.lines.unwrap().first as usize, new_above.len() + 1);
    }

    #[test]
    fn a_changed_token_inside_always_does(
        path in path(), cited in cited(), [above, below] in [statements(15), statements(15)], has_twin: bool,
        line: prop::sample::Index, at: prop::sample::Index, added in prop::sample::select(&["0", "x", "!", "-"][..]),
    ) {
        let mut edited = cited.clone();
        let line = line.get_mut(&mut edited);
        match line.find("a b") {
            Some(string) if added == "-" => line.insert(string + 1, ' '),
            _ => line.insert_str(at.index(line.len() + 1), added),
        }
        let below = if has_twin { [&below[..], &["apart();".into()], &cited].concat() } else { below };
        let reference = format!("{path}:{}-{}", above.len() + 1, above.len() + cited.len());
        prop_assert!(!is_valid_after(&reference, &text_of([&above, &cited, &below]), &text_of([&above, &edited, &below])));
    }

    #[test]
    fn any_text_gets_a_verdict(
        path in prop::sample::select(&["a.rs", "a.py", "a.ts", "a.cpp", "a.rb", "a.sh", "a.yml", "a.lua", "a.cs", "a.md", "a"][..]),
        [old, new] in [(); 2].map(|()| "(\"|\"\"\"|'|`|\\$\\{|/|/\\*|\\*/|\\\\|#|#if 0|r#\"|R\"|<<E|E|\\[\\[|[(){},é迁 a]|\n|\n){0,40}"),
        line: prop::sample::Index,
    ) {
        let old = format!("{old}\n");
        let reference = format!("{path}:{}", line.index(old.lines().count()) + 1);
        let found = verdict(&[(path, &old)], &reference, &[(path, &new)]);
        prop_assert_eq!(found.reason.is_none(), found.state.is_valid());
    }
}
