//! `audit --input`: each finding and each refusal.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

fn record() -> Value {
    json!({ "id": "a.1_b-c", "claim": "It holds.", "origin": "MEMORY.md#a", "evidence": "direct-statement", "decision": "retain", "source": "chat", "scope": "repo", "observed_at": "2026-01-01" })
}

fn check(folder: &Sandbox, manifest: impl AsRef<[u8]>) -> Run {
    folder.write("m.json", manifest);
    folder.run(&["audit", "--input", "m.json", "--as-of", "2026-03-01"])
}

fn with(changes: Value) -> String {
    let mut record = record();
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "schema_version": "1", "records": [record] }).to_string()
}

#[test]
fn a_valid_manifest_is_counted_and_needs_no_store() {
    let folder = Sandbox::plain();
    folder.write(".engmem/config.toml", "broken [");
    for changes in [
        json!({}),
        json!({ "claim": "See task-runner-configuration-guide." }),
        json!({ "volatile": true, "max_age_days": 30, "verified_at": "2026-01-30" }),
    ] {
        assert_eq!(
            check(&folder, with(changes)).exits(0).stdout,
            "memory-hygiene: valid as of 2026-03-01: 1 records: 1 retain, 0 quarantine, 0 revalidate, 0 remove\n"
        );
    }
    check(&folder, with(json!({ "decision": "revalidate", "evidence": "inferred", "volatile": true, "max_age_days": 1 }))).exits(0);
    check(&folder, r#"{"schema_version": "1", "records": []}"#).exits(0);
    assert_eq!(
        folder.json(&["audit", "--input", "m.json", "--as-of", "2026-03-01"])["valid"],
        true
    );
}

#[test]
fn each_finding_has_its_words() {
    let (folder, long) = (Sandbox::plain(), "x".repeat(8193));
    let volatile = |days: i64, verified: Value| json!({ "volatile": true, "max_age_days": days, "verified_at": verified });
    for (changes, finding) in [
        (json!({ "decision": "Retain" }), "unsupported decision"),
        (json!({ "claim": " " }), "claim is required"),
        (json!({ "claim": long }), "claim exceeds size limit"),
        (json!({ "origin": null }), "origin is required"),
        (json!({ "origin": long[..4097] }), "origin exceeds size limit"),
        (json!({ "source": long[..4097] }), "source exceeds size limit"),
        (json!({ "scope": long[..4097] }), "scope exceeds size limit"),
        (json!({ "scope": format!("ghp_{}", "a1B2".repeat(9)) }), "secret-like content rejected"),
        (json!({ "claim": "export API_KEY=abcd1234efgh5678" }), "secret-like content rejected"),
        (json!({ "evidence": "direct_statement" }), "unsupported evidence class"),
        (json!({ "source": "" }), "retain or revalidate record requires source"),
        (
            json!({ "observed_at": null, "decision": "revalidate" }),
            "retain or revalidate record requires observed_at",
        ),
        (json!({ "scope": null }), "retain or revalidate record requires scope"),
        (json!({ "evidence": "contested" }), "cannot retain contested evidence"),
        (json!({ "observed_at": "2026-1-1" }), "observed_at must use YYYY-MM-DD"),
        (json!({ "verified_at": "2026-02-30" }), "verified_at must use YYYY-MM-DD"),
        (json!({ "observed_at": "2026-03-02" }), "observed_at is after as-of date"),
        (json!({ "verified_at": "2026-03-02" }), "verified_at is after as-of date"),
        (json!({ "verified_at": "2025-12-31" }), "verified_at cannot precede observed_at"),
        (
            json!({ "evidence": "source-backed" }),
            "retained source-backed record requires verified_at",
        ),
        (volatile(0, json!("2026-03-01")), "volatile record requires positive max_age_days"),
        (volatile(36501, json!("2026-03-01")), "max_age_days cannot exceed 36500"),
        (volatile(5, Value::Null), "retained volatile record requires verified_at"),
        (
            volatile(30, json!("2026-01-29")),
            "volatile fact expired 31 days after verification (max 30)",
        ),
        (json!({ "max_age_days": 5 }), "max_age_days requires volatile true"),
    ] {
        assert_eq!(
            check(&folder, with(changes)).exits(1).stderr,
            format!(
                "memory-hygiene: record \"a.1_b-c\": {finding}\nmemory-hygiene: 1 finding(s)\n"
            )
        );
    }
    check(&folder, with(json!({ "id": "-Bad" })))
        .exits(1)
        .says("record 1: id must use lowercase letters, digits, '.', '_', or '-'");
    check(&folder, json!({ "schema_version": "1", "records": [record(), record()] }).to_string())
        .exits(1)
        .says("\"a.1_b-c\": duplicate id");
    check(&folder, "{}").exits(1).says("schema_version must be 1\nmemory-hygiene: records array is required\nmemory-hygiene: 2 finding(s)");
}

#[test]
fn each_refusal_names_its_cause() {
    let (folder, valid) = (Sandbox::plain(), with(json!({})));
    for (manifest, cause) in [
        (format!("{valid}{}", " ".repeat(1 << 20)).into_bytes(), "1 MiB"),
        (b"{\0}".into(), "NUL"),
        (b"{\"\xff\"}".into(), "UTF-8"),
        (format!("\u{feff}{valid}").into(), "byte-order mark"),
        (b"{".into(), "JSON"),
        (format!("{valid}{valid}").into(), "one JSON value"),
        (br#"["1", []]"#.into(), "object"),
        (br#"{"schema_version": 1}"#.into(), "invalid type"),
        (with(json!({ "max_age_days": "5" })).into(), "invalid type"),
        (br#"{"extra": 1}"#.into(), "unknown field"),
        (with(json!({ "ID": "a" })).into(), "unknown field"),
        (valid.replacen("{\"id\"", "{\"id\":\"x\",\"id\"", 1).into(), "duplicate field"),
        (json!({ "records": vec![json!({}); 10_001] }).to_string().into(), "10001 records"),
    ] {
        check(&folder, manifest).exits(2).says(cause);
    }
    folder.write("m.json", valid);
    #[cfg(unix)]
    std::os::unix::fs::symlink("m.json", folder.dir.join("link.json")).unwrap();
    for args in [
        "--input m.json",
        "--input m.json --as-of today",
        "--input m.json --input m.json --as-of 2026-03-01",
        "--input m.json --as-of 2026-03-01 extra",
        "--input none --as-of 2026-03-01",
        "--input . --as-of 2026-03-01",
        "--input link.json --as-of 2026-03-01",
    ] {
        folder.run(&[&["audit"], &args.split(' ').collect::<Vec<_>>()[..]].concat()).exits(2);
    }
}
