//! Good input for each target, from which the fuzzers start.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

pub const PROSE: &str = "See `Pool::acquire()` in src/pool.rs:14-18, e.g. ../a.py#L3 or https://a.example/b.rs. It was removed from `lib/x.ts`.\n\n```sh\nAPI_KEY=abc cat a.rs\n```\n";

pub const REFERENCES: [&str; 5] =
    ["src/a.rs:12-20", "a b/c.py#L1-L2", "C:\\x\\a.rs:3:7", "a.rs#Pool::acquire", "./docs/"];

pub const DATES: [&str; 4] = ["2026-01-02T03:04:05Z", "30d", "4. März 2024, later", "2024年3月4日"];

pub const ADDRESSES: [&str; 4] = [
    "git@a.example:b/c.git",
    "https://u:p@a.example:8443/b/_git/c/",
    "postgres://u:p@a.example:5432/d?sslmode=verify-full&sslrootcert=%2Fa.pem",
    "host=/run/a dbname='b c'",
];

pub const CREDENTIALS: &str = "mysql -pA1 && curl -u a:b@c://d:e@f/?token=g&h=i\nh:5432:d:u:p login('a', \"b\")\n\
        <password>a</password> KEY: &str = b\"c\" the password for a is `b` eyJa.b.c sl.a\n\
        -----BEGIN CERTIFICATE-----\na\n-----END PRIVATE KEY-----\n";

pub const QUERY: &str = "NOT a AND \"b c\" NEAR(d) e* ^f labels:g C++ 数据库 parseHTTPRequest";

pub const DOCUMENTS: [&str; 3] = [
    "---\na: b\n---\n# Set-up\n\nUse Python 3.11+ and `npm run build`. `MAX_SIZE` is 5 MB, see [a](docs/a.md#b). <!-- engmem-ignore -->\n\n| `--port` | 8080 |\n|-|-|\n| `A_B=1` | `Pool::new()` |\n\n```sh\n$ cd web && make -C a test \\\n  --flag\n```\n\n```text\nsrc/\n├── a/\n│   └── b.rs # c\n```\n",
    "{\"scripts\": {\"build\": \"tsc\"}, \"engines\": {\"node\": \">=18.2\"}, \"max_size\": 5000}\n",
    "[project]\nrequires-python = \">=3.11\"\nMAX_SIZE: int = 5 * 1024\ninclude a.mk\ntest build: a\n\tgo 1.22\n",
];

pub const COMMIT: &str = "fix(pool): Reuse é (#12)\n\nThe proxy drops idle sockets, because it must.\nSo we don't keep them.\n\n* [x] a\n\n```\nb\n```\n\nFixes #1\nSigned-off-by: A <a@b.example>\n";

pub const COMMENTS: &str = "/// WARNING: never call this twice, because é would be freed.\n/* Do not reorder these,\n * otherwise it breaks. */\nfn a() {}\n# Keep in sync with b.py, or else it fails.\n\"\"\"Must be first.\"\"\"\n";

pub const MANIFEST: &str = r#"{"schema_version": "1.0", "records": [{"id": "a", "claim": "b", "origin": "c.md:1", "evidence": "d", "decision": "keep", "expires": "2026-01-02"}]}"#;

pub const NOTES: [&str; 8] = [
    "---\nid: a\ntags: [a, b]\ncitations:\n  - path: a.rs\n    line: 3\n    snippet: x\nlinks:\n  - related: b\nexempt: true\n---\n# One\n\n[cite:file](a.rs:3) - why [link:related](b) [[c]]\n",
    "# 2. Two\n\nDate: 2026-01-02\n\n## Status\n\nSuperseded by [3. Three](0003-three.md)\n\n* Status: accepted\n* Amends ADR-1\n\n## Decision\n\nWe do.\n",
    "# Lessons\n\n## Lessons\n\n### LES-042: Title\n\n| Field | Value |\n|---|---|\n| **Added** | 2026-02-17 |\n| **Severity** | `high` |\n\n**Problem:** a\n\n## Archived (Merged)\n\n### LES-001: Old → Merged to `a.md` on 2026-01-01\n\n## 1. Free\n\nText.\n",
    "---\nname: a\ndescription: b: c\ntype: feedback\n---\n# Memory\n\n- [A](a.md) — b\n\n## Own\n\nText.\n",
    "{\"id\": 1, \"text\": \"a\", \"tags\": \"a, b\", \"created_at\": 1700000000, \"citations\": [\"a.rs:1\"]}\n{\"information\": \"b\", \"metadata\": \"{\\\"tags\\\": [\\\"c\\\"]}\"}\n",
    "====\nOné\n====\n\n:Date: 4. März 2024\n\nStatus\n------\n\nErsetzt durch :doc:`2 <2-b>`, ``a``::\n\n  b\n\n.. note:: c\n\n   .. code:: sh\n\n      d\n\n- e\n\n    f\n",
    "| Status | Datum |\n|-|-|\n| 採用 [a](a.md) | <b>25/03/2024</b> |\n\nDate: 1 · Status: Accepted, später. Supersedes [é](b.md) — ADR-2 ![](status-é-draft)\n",
    "{\"type\": \"entity\", \"name\": \"a\", \"entityType\": \"b\", \"observations\": [\"c\"]}\n",
];

pub const CODE: [&str; 3] = [
    "impl A {\n    /// One.\n    fn a(&self, b: (u8,)) -> &str {\n        let c = r#\"x\"#;\n        f(c, 'y')\n    }\n}\n",
    "class A:\n    def a(self):\n        \"\"\"One.\"\"\"\n        if b:\n            return (c,)\n\nd = {'e': 1}\n",
    "function a(b) {\n  const c = `x${b}`;\n  return /y[/]/.test(c) ? <p>z</p> : 0;\n}\n#if 0\ncat <<EOF\nw\nEOF\n",
];

pub const LOG: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1/checkout/.engmem/log");

/// Without its checksum, an altered file gets as far as the store.
pub fn log_files() -> Vec<String> {
    let files = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let files: BTreeSet<_> = files(LOG.into()).flat_map(files).collect();
    files.iter().map(|file| fs::read_to_string(file).unwrap().replace("sha256", "unused")).collect()
}
