//! Checking memories, and the reports for people and for CI.

use insta::assert_snapshot;
use serde_json::json;

use crate::markdown::live_markup;
use crate::sandbox::{Sandbox, column, masked_ids};
use crate::tracking::{AUTH, with_cited_buffer};

#[test]
fn health_counts_each_kind_and_puts_the_worst_first() {
    let (repo, worst) = with_cited_buffer();
    let half = repo.store("Half true.", &["--cite", "auth.py:5", "--cite", "auth.py#logout"]);
    let uncited = repo.store("Uncited.", &[]);
    let exempt = repo.store("History.", &["--cite", "auth.py:5", "--exempt"]);
    repo.ok(&["health"]);
    repo.write("auth.py", AUTH.replace("300", "60"));

    let health = repo.run(&["health", "--format", "json"]).exits(1).json();
    let summary = json!({ "total": 4, "untouched": 0, "with_citations": 2, "healthy": 1, "stale": 2, "already_stale": 0, "unchecked": 0, "exempt": 1, "errors": 0, "outdated": 1, "doubtful": 1, "unaffected": 0, "unknown": 2, "to_recheck": 2 });
    assert_eq!(health["summary"], summary);
    assert_eq!(column(&health["entries"], "memory_id"), [&*worst, &half, &uncited, &exempt]);
    assert_eq!(repo.run(&["health", "--summary", "--json"]).exits(1).json().get("entries"), None);
    assert_snapshot!(masked_ids(&repo.run(&["health"]).stdout), @r"
    mem_…: outdated: Tokens are refreshed five minutes early.
      ✗ auth.py:5  buffer is now 60, not 300
        unsafe fix: five → one
      ✗ auth.py:5  changed: `300` became `60`
    mem_…: doubtful: Half true.
      ? auth.py:5  the cited code has changed
      ✗ auth.py:5  changed: `300` became `60`
    4 memories, 2 with citations: 1 outdated, 1 doubtful, 0 unaffected, 2 unknown
    `engmem health --fix --unsafe-fixes` applies 1 unsafe fix, which can change what is said; --diff shows it first.
    ");
    assert_snapshot!(masked_ids(&repo.run(&["verify-all"]).stdout), @r"
    [STALE] mem_…: outdated: Tokens are refreshed five minutes early.
      ✗ auth.py:5  buffer is now 60, not 300
        unsafe fix: five → one
      ✗ auth.py:5  changed: `300` became `60`
      0 of 1 citation valid, confidence 0.00
    [STALE] mem_…: doubtful: Half true.
      ? auth.py:5  the cited code has changed
      ✗ auth.py:5  changed: `300` became `60`
      1 of 2 citations valid, confidence 0.50
    ");

    let all = repo.run(&["verify-all", "--json"]).exits(1).json();
    assert_eq!(
        all.as_array().unwrap().iter().map(|entry| &entry["valid"]).collect::<Vec<_>>(),
        [false, false]
    );
    let one = repo.run(&["verify", &half, "--json"]).exits(1).json();
    assert_eq!(
        json!([one["total_citations"], one["valid_count"], one["stale_citations"][0]["line"]]),
        json!([2, 1, 5])
    );
    repo.run(&["verify", "nothing"]).exits(2);
    assert_eq!(repo.json(&["verify", &exempt])["valid"], true);
    for (id, band) in [(&worst, "very_low"), (&half, "low"), (&uncited, "no_citations")] {
        assert_eq!(repo.run(&["update-confidence", id, "--json"]).json()["band"], band);
    }
    assert_eq!(repo.json(&["edit", &exempt, "--no-exempt"])["corroboration_status"], "stale");
}

#[test]
fn a_memory_that_cannot_be_read_is_an_error_and_the_rest_is_reported() {
    let (repo, _) = with_cited_buffer();
    let damaged = repo.store("Damaged.", &[]);
    let damage = format!(
        "DROP TRIGGER payloads_are_blanked_only_by_a_tombstone; UPDATE events SET payload = '{{' WHERE memory_id = '{damaged}'"
    );
    rusqlite::Connection::open(repo.db()).unwrap().execute_batch(&damage).unwrap();
    assert_eq!(
        column(&repo.run(&["health", "--json"]).exits(2).json()["entries"], "status"),
        ["error", "healthy"]
    );
}

#[test]
fn since_reports_only_what_the_change_broke() {
    let (repo, _) = with_cited_buffer();
    let old_news = AUTH.replace("300", "60");
    repo.store("Logout clears sessions.", &["--cite", "auth.py#logout"]);
    repo.write("auth.py", &old_news);
    repo.commit();
    repo.git(&["checkout", "-qb", "feature"]);
    assert_eq!(repo.json(&["health", "--since", "main"])["summary"]["untouched"], 2);

    repo.write("auth.py", old_news.replace("clear()", "clear(keep_current=True)"));
    repo.commit();
    let report = |format| {
        masked_ids(&repo.run(&["health", "--since", "main", "--format", format]).exits(1).stdout)
            .replace(&repo.git(&["rev-parse", "--short=10", "main"]), "BASE")
            .replace(&repo.git(&["rev-parse", "--short=7", "HEAD"]), "HEAD")
    };
    assert_snapshot!(report("markdown"), @r#"
    <!-- MEMORY-HEALTH -->
    ## Memory health

    2 memories, 2 with citations: 0 outdated, 1 doubtful since BASE

    1 memory whose code has changed waits for a reader: `engmem recheck --since BASE`.

    ### `mem_…`: doubtful

    > Logout clears sessions.

    - `auth.py:9` the cited code has changed (HEAD "change")
    - `auth.py:9-10` changed: `keep_current=True` was added

      ```diff
      @@ -9,2 +9,2 @@
       def logout(user):
      -    user.sessions.clear()
      +    user.sessions.clear(keep_current=True)
      ```


    On this branch, `engmem review` goes through them with one key for each, and then shares the decisions.
    "#);
    let wanted = "::warning file=auth.py,line=9,endLine=9,title=Memory mem_… is doubtful::Logout clears sessions.%0Aauth.py:9  the cited code has changed (HEAD \"change\")%0Aauth.py:9-10  changed: `keep_current=True` was added";
    assert_eq!(report("github").lines().next(), Some(wanted));
    repo.run(&["health", "--since=--output=x"]).exits(2).says("not a commit");
}

#[test]
fn a_report_fits_a_comment_and_stored_text_stays_text() {
    let repo = Sandbox::new();
    let code = |word: &str| {
        (0..40)
            .map(|n| format!("line {n} ``` {word} {}\n", "filler ".repeat(20)))
            .collect::<String>()
    };
    repo.write("a,b.txt", code("old"));
    let text = |n| format!("<b>x</b> @team [link](https://example.com) 100%\n::error::{n}");
    repo.import((0..30).map(|n| json!({ "text": text(n), "citations": ["a,b.txt:1-40"] })));
    repo.store("Nobody else's business.", &["--private", "--cite", "a,b.txt:1"]);
    repo.write("a,b.txt", code("new"));

    let page = repo.run(&["health", "--markdown", "--fail-on", "stale"]).exits(1).stdout;
    assert!(
        page.len() < 65_536
            && page.contains("more; `engmem health` lists them all")
            && page.contains("````diff")
    );
    assert_eq!(live_markup(&page), [""; 0]);
    let annotations = repo.run(&["health", "--format", "github", "--fail-on", "stale"]).stdout;
    assert_eq!(
        annotations.lines().filter(|line| line.starts_with("::warning file=a%2Cb.txt,")).count(),
        31
    );
    assert_eq!(annotations.lines().count(), 32);
    assert!(annotations.contains("100%25") && !(page + &annotations).contains("business"));
}

#[test]
fn links_are_walked_either_way_and_cycles_are_told_from_diamonds() {
    let repo = Sandbox::new();
    repo.import(
        ["a", "b", "c", "d", "alone"]
            .map(|id| json!({ "id": id, "text": format!("Note \"{id}\"") })),
    );
    for [from, link_type, to] in [
        ["a", "extends", "b"],
        ["a", "depends-on", "c"],
        ["b", "related", "d"],
        ["c", "BLOCKS", "d"],
    ] {
        repo.ok(&["link", from, link_type, to]);
    }
    let order = |flags: &[&str]| {
        column(&repo.json(&[&["graph", "a"], flags].concat())["nodes"], "statement")
            .concat()
            .replace(['"', ' '], "")
            .replace("Note", "")
    };
    assert_eq!(
        [order(&[]), order(&["--strategy", "dfs"]), order(&["--max-depth", "1"])],
        ["abcd", "abdc", "abc"]
    );
    assert_eq!(repo.json(&["graph", "a"])["cycles"], json!([]));

    repo.ok(&["link", "d", "refines", "a"]);
    assert_snapshot!(masked_ids(&repo.ok(&["graph", "a"])), @r#"
    mem_…  unknown  Note "a"
    ├─ extends mem_…  unknown  Note "b"
    │  └─ related mem_…  unknown  Note "d"
    └─ depends_on mem_…  unknown  Note "c"
    cycle: mem_… refines mem_…, which leads back to it
    "#);
    let mermaid = repo.ok(&["graph", "a", "--format", "mermaid"]);
    assert!(
        mermaid.contains("Note #34;a#34;\"]") && mermaid.contains("-.->|refines, cycle|"),
        "{mermaid}"
    );
    assert_eq!(
        repo.json(&["health", "--include-graph"])["orphans"],
        json!([repo.json(&["show", "alone"])["id"]])
    );

    repo.ok(&["unlink", "d", "a"]);
    repo.run(&["unlink", "d", "refines", "a"]).exits(2).says("no such link");
    repo.run(&["link", "a", "related", "a"]).exits(2);
    assert_eq!(repo.json(&["graph", "a"])["cycles"], json!([]));
}

#[test]
fn a_link_to_a_private_memory_stays_behind() {
    let repo = Sandbox::new();
    let (shared, private) = (repo.store("Ours.", &[]), repo.store("Mine.", &["--private"]));
    repo.ok(&["link", &shared, "related", &private]);
    repo.ok(&["edit", &shared, "Ours, edited."]);
    let (export, teammate) = (repo.ok(&["export", "--shared-only"]), Sandbox::new());
    assert!(!export.contains(&private));
    teammate.pipe(&["import", "-"], export).exits(0);
    assert_eq!(teammate.json(&["show", &shared])["statement"], "Ours, edited.");
}
