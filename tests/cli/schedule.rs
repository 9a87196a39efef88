//! Scheduling, against a scratch home and stand-ins for the schedulers' programs.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::Sandbox;

/// A checkout with an awkward name, on a machine whose only program is `name`.
fn machine_with(name: &str, script: &str) -> Sandbox {
    let outer = Sandbox::plain();
    outer.write("it's 100% $HOME & more/.engmem/config.toml", "");
    outer.write(
        &format!("../bin/{name}"),
        format!("#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n{script}\n"),
    );
    fs::set_permissions(outer.home().join("bin").join(name), fs::Permissions::from_mode(0o755))
        .unwrap();
    let repo = outer.cd("it's 100% $HOME & more").with("PATH", outer.home().join("bin").display());
    repo.store("One.", &[]);
    repo
}

fn read(repo: &Sandbox, path: &str) -> String {
    fs::read_to_string(repo.home().join(path)).unwrap_or_default()
}

const CRONTAB: &str = r#"case $1 in
-l) /bin/cat "$HOME/crontab" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; } ;;
*) /bin/cat > "$HOME/crontab" ;;
esac"#;

#[test]
fn a_cron_line_runs_leaves_the_others_alone_and_outlives_its_checkout() {
    let repo = machine_with("crontab", CRONTAB);
    let theirs = "# mine\n0 * * * * backup\n";
    fs::write(repo.home().join("crontab"), theirs).unwrap();
    assert!(repo.ok(&["schedule", "install", "--dry-run"]).contains("recompute"));
    assert_eq!(read(&repo, "crontab"), theirs);
    repo.ok(&["schedule", "install"]);
    repo.ok(&["schedule", "install"]);
    let crontab = read(&repo, "crontab");
    assert!(crontab.starts_with(theirs) && crontab.lines().count() == 3, "{crontab}");

    let outside = repo.cd("..");
    let command =
        crontab.lines().last().unwrap().splitn(6, ' ').last().unwrap().replace("\\%", "%");
    let run_job =
        || assert!(outside.program("/bin/sh").args(["-c", &command]).status().unwrap().success());
    run_job();
    let status = repo.json(&["schedule", "status"]);
    assert!(status["installed"] == true && status["last_run"].is_string(), "{status}");

    fs::remove_dir_all(&repo.dir).unwrap();
    run_job();
    assert_eq!(outside.json(&["schedule", "status"])["jobs"][0]["is_gone"], true);
    outside.ok(&["schedule", "remove", "--gone"]);
    assert_eq!(read(&repo, "crontab"), theirs);
}

#[test]
fn a_crontab_that_cannot_be_read_is_not_overwritten() {
    let repo = machine_with("crontab", "echo 'permission denied' >&2; exit 1");
    repo.run(&["schedule", "install"]).exits(3).says("permission denied");
    assert!(read(&repo, "calls").lines().all(|call| call == "-l"));
    machine_with("other", "")
        .run(&["schedule", "install"])
        .exits(2)
        .says("no systemd user session");
}

#[test]
fn systemd_and_launchd_get_their_files_and_lose_them_again() {
    for (program, started) in
        [("systemctl", "--user enable --now engmem-"), ("launchctl", "load -w ")]
    {
        let repo = machine_with(program, "");
        let files = crate::sandbox::column(
            &repo.json(&["schedule", "install"])["plans"][0]["files"],
            "path",
        );
        assert!(
            read(&repo, "calls").contains(started)
                && files.iter().all(|file| fs::exists(file).unwrap())
        );
        assert_eq!(
            repo.json(&["schedule", "status"])["jobs"][0]["repo_root"],
            repo.dir.to_str().unwrap()
        );
        if program == "systemctl" && cfg!(target_os = "linux") {
            match repo
                .with("PATH", "/usr/bin:/bin")
                .program("systemd-analyze")
                .arg("verify")
                .args(&files)
                .output()
            {
                Ok(verified) => {
                    assert!(verified.status.success() && verified.stderr.is_empty(), "{verified:?}")
                }
                Err(cause) => assert!(std::env::var_os("CI").is_none(), "systemd-analyze: {cause}"),
            }
        }
        repo.ok(&["schedule", "remove"]);
        assert!(!files.iter().any(|file| fs::exists(file).unwrap()));
    }
}
