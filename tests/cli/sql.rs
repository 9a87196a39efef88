//! Plain SQL, through engmem and without it.

use rusqlite::{Connection, OpenFlags};
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn results_come_as_a_table_json_or_csv() {
    let repo = Sandbox::new();
    let query =
        "SELECT -1 AS n, '=1+1' AS n, 'a,\"b\"' || char(10) AS text, NULL AS none, x'00ff' AS blob";
    assert_eq!(
        repo.json(&["sql", query]),
        json!([{ "n": -1, "n:2": "=1+1", "text": "a,\"b\"\n", "none": null, "blob": "00ff" }])
    );
    assert_eq!(
        repo.ok(&["sql", query, "--csv"]),
        "n,n:2,text,none,blob\n-1,'=1+1,\"a,\"\"b\"\"\n\",,00ff\n"
    );
    assert_eq!(
        repo.ok(&["sql", "-- a comment\nSELECT 1 AS a, 'xyz' AS b;"]),
        "a  b\n─  ───\n1  xyz\n"
    );
    assert_eq!(repo.json(&["sql", "SELECT * FROM current_memories"]), json!([]));
}

#[test]
fn nothing_can_write_or_attach() {
    let repo = Sandbox::with_model();
    repo.store("One.", &[]);
    let before = repo.ok(&["export"]);
    for statement in [
        "DELETE FROM memories",
        "WITH x AS (SELECT 1) UPDATE memories SET kind = 'x' RETURNING id",
        "DROP VIEW current_memories",
        "CREATE TEMP TABLE t (x)",
        "INSERT INTO memory_text (memory_text) VALUES ('rebuild')",
        "ATTACH 'other.db' AS other",
        "ATTACH 'other' || '.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA user_version = 5",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA wal_checkpoint",
        "BEGIN IMMEDIATE",
        "SELECT 1; DELETE FROM memories",
        "SELECT load_extension('other')",
        "SELEC 1",
        "",
    ] {
        repo.run(&["sql", statement]).exits(2).says("hint: ");
    }
    assert_eq!(repo.ok(&["export"]), before);
    assert!(!repo.dir.join("other.db").exists());
    assert_eq!(repo.sql("SELECT vec_length(vec_int8(vector)) FROM passages"), 384);
    assert_eq!(repo.sql("SELECT count(*) FROM memory_text WHERE memory_text MATCH 'one'"), 1);
}

#[test]
fn every_view_works_without_an_extension() {
    let repo = Sandbox::with_model();
    repo.store("One.", &["--tags", "a"]);
    let plain = Connection::open_with_flags(repo.db(), OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    assert!(plain.prepare("SELECT vec_version()").is_err());
    let views = crate::sandbox::column(
        &repo.json(&["sql", "SELECT name FROM sqlite_schema WHERE type = 'view'"]),
        "name",
    );
    for view in views {
        let query = format!("SELECT count(*) FROM (SELECT * FROM {view})");
        let count: u32 = plain.query_row(&query, [], |row| row.get(0)).unwrap();
        assert_eq!(repo.sql(&query), count);
        // CI puts the oldest shell that docs/sql.md promises first on the PATH.
        match repo.program("sqlite3").arg("-readonly").arg(repo.db()).arg(&query).output() {
            Ok(shell) => assert_eq!(
                String::from_utf8_lossy(&shell.stdout).trim(),
                count.to_string(),
                "{shell:?}"
            ),
            Err(cause) => assert!(std::env::var_os("CI").is_none(), "sqlite3: {cause}"),
        }
    }
}
