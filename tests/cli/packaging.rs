//! The packages agree with the program and with each other. `.ci/run` builds and installs them.

use std::collections::BTreeSet;
use std::{env, fs};

use regex::Regex;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, project};

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

fn captures(path: &str, pattern: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(&read(path)).map(|it| it[1].to_owned()).collect()
}

#[test]
fn every_package_has_the_crates_version() {
    let in_json = r#""version": "(.*)""#;
    for (path, pattern) in [
        ("editors/vscode/package.json", in_json),
        ("editors/vscode/package-lock.json", in_json),
        ("packaging/claude-plugin/.claude-plugin/plugin.json", in_json),
        ("examples/memory-health.yml", "engmem@v(.*)"),
        ("CHANGELOG.md", r"\n## (\d.*)"),
    ] {
        assert_eq!(captures(path, pattern)[0], env!("CARGO_PKG_VERSION"), "{path}");
    }
}

#[test]
fn npm_depends_on_just_the_platforms_that_are_built() {
    let built = captures(".github/workflows/release.yml", r"platform: ([\w-]+),");
    let needed = captures("packaging/npm/package.json", r#""engmem-([\w-]+)""#);
    assert!(!built.is_empty());
    assert_eq!(BTreeSet::from_iter(built), BTreeSet::from_iter(needed));
}

#[test]
fn the_claude_plugin_has_what_setup_writes() {
    let repo = Sandbox::new();
    repo.ok(&["setup", "claude"]);
    for (written, key, packaged) in [
        (".mcp.json", "mcpServers", "packaging/claude-plugin/.mcp.json"),
        (".claude/settings.json", "hooks", "packaging/claude-plugin/hooks/hooks.json"),
    ] {
        let written: Value = serde_json::from_str(&repo.read(written)).unwrap();
        let wanted = format!("{:#}\n", json!({ key: written[key] }));
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(project(packaged), &wanted).unwrap();
        }
        assert_eq!(read(packaged), wanted, "run UPDATE_DOCS=1 cargo test plugin");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_install_script_installs_nothing_that_fails_its_checksum() {
    let home = Sandbox::plain().with("SCRIPT", project("packaging/install.sh").display());
    let name =
        format!("engmem-linux-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" });
    home.write(&format!("{name}/bin/engmem"), "#!/bin/sh\necho engmem 9\n");
    home.write(&format!("{name}/share/man/man1/engmem.1"), "");
    let archive = format!("{name}.tar.gz");
    home.shell(&format!(
        "chmod +x {name}/bin/*; tar -czf {archive} {name}; sha256sum {archive} >{archive}.sha256"
    ))
    .exits(0);
    let install =
        |prefix: &str| home.shell(&format!("sh \"$SCRIPT\" --from . --prefix '{prefix}'"));

    assert!(install("one place").exits(0).stdout.contains("Installed engmem 9"));
    assert!(home.dir.join("one place/share/man/man1/engmem.1").exists());

    home.shell(&format!("echo >>{archive}")).exits(0);
    install("another").exits(1).says("SHA-256");
    fs::remove_file(home.dir.join(format!("{archive}.sha256"))).unwrap();
    install("another").exits(1).says("could not get");
    assert_eq!(fs::read_dir(home.dir.join("another/bin")).unwrap().count(), 0);
}
