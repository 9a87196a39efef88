//! The tests in `tests/js`, which need Node.js and the packages that `.ci/run` installs.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::sandbox::Sandbox;
use crate::tracking::with_cited_buffer;

/// Runs a script in the sandbox, with the binary on its PATH. False if it had to be skipped.
#[track_caller]
pub fn run_script(repo: &Sandbox, script: &str) -> bool {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/js");
    if !folder.join("node_modules").exists() {
        return skip(script, "`npm ci` has not been run in tests/js");
    }
    let output = repo
        .program("node")
        .arg(folder.join(script))
        .env("PATH", path_with_engmem())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    true
}

pub fn path_with_engmem() -> OsString {
    let own = Path::new(env!("CARGO_BIN_EXE_engmem")).parent().unwrap().to_owned();
    env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())))
        .unwrap()
}

pub fn on_the_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|folder| folder.join(program)).find(|file| file.exists())
}

/// As [`run_script`], for one that needs Chromium.
#[track_caller]
pub fn in_a_browser(repo: &Sandbox, script: &str) -> bool {
    match on_the_path("chromium") {
        Some(chromium) => run_script(&repo.with("CHROMIUM", chromium.display()), script),
        None => skip(script, "chromium is not on the PATH"),
    }
}

/// The same in Firefox, which keeps pages and forms in its own way.
#[track_caller]
pub fn in_firefox(repo: &Sandbox, script: &str) -> bool {
    match on_the_path("firefox-esr").or_else(|| on_the_path("firefox")) {
        Some(firefox) => run_script(&repo.with("FIREFOX", firefox.display()), script),
        None => skip(script, "firefox is not on the PATH"),
    }
}

pub fn skip(test: &str, why: &str) -> bool {
    assert!(env::var_os("CI").is_none(), "{test}: {why}");
    // Written directly, since the test runner hides what a passing test prints.
    io::stderr().write_all(format!("skipped {test}: {why}\n").as_bytes()).unwrap();
    false
}

#[test]
fn the_official_sdk_runs_both_workflows() {
    let (repo, _) = with_cited_buffer();
    let repo = repo.with("ENGMEM_MODEL", "");
    repo.store("Fetches the model before the server needs it.", &[]);
    if run_script(&repo, "sdk.js") {
        assert_eq!(repo.sql("SELECT outcome FROM trajectories"), "accepted");
        assert_eq!(repo.sql("SELECT validated_by FROM memory_validations"), "sdk for Test");
    }
}

#[test]
fn the_opencode_plugin_relays_the_hook() {
    let (repo, _) = with_cited_buffer();
    repo.write("pool.py", "POOL_LIMIT = 4096\n");
    repo.store("POOL_LIMIT is 4096.", &["--cite", "pool.py:1"]);
    repo.write("package.json", r#"{ "type": "module" }"#);
    repo.ok(&["setup", "opencode"]);
    run_script(&repo, "opencode.js");
}
