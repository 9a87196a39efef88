//! Scheduling, against a scratch home and stand-ins for the schedulers' programs.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::sandbox::{Run, Sandbox};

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

#[test]
fn the_job_keeps_its_files_where_the_user_does_and_is_given_no_secret() {
    let repo = machine_with("crontab", CRONTAB);
    let data = repo.home().join("moved data");
    let user = repo.with("XDG_DATA_HOME", data.display()).with("HF_HUB_OFFLINE", 1);
    user.with("HF_ENDPOINT", "https://mirror.example")
        .with("HF_TOKEN", "made-up")
        .ok(&["schedule", "install"]);
    let line = read(&repo, "crontab");
    assert!(line.contains("HF_HUB_OFFLINE='1'") && line.contains("mirror.example"), "{line}");
    assert!(!line.contains("made-up"), "{line}");

    let command = line.splitn(6, ' ').last().unwrap().replace("\\%", "%");
    assert!(repo.program("/bin/sh").args(["-c", &command]).status().unwrap().success());
    let files = |folder| ignore::Walk::new(folder).flatten().map(|it| it.into_path());
    assert!(files(data).any(|file| file.extension().is_some_and(|it| it == "db")));
}

#[test]
fn a_program_in_a_runners_cache_is_not_relied_on() {
    let repo = machine_with("crontab", CRONTAB);
    let cache = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = cache.path().join("_npx/1a");
    fs::create_dir_all(&folder).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_engmem"), folder.join("engmem")).unwrap();
    let repo = repo.with("PATH", format!("{}:{}/bin", folder.display(), repo.home().display()));
    let run = |args: [&str; 2]| Run::of(repo.program("engmem").args(args).output().unwrap());
    run(["schedule", "install"]).exits(2).says("is in a cache");
    assert_eq!(read(&repo, "crontab"), "");
    let setup = run(["setup", "claude"]).exits(0);
    assert!((setup.stdout + &setup.stderr).contains("Install engmem on the PATH"));
    assert!(!repo.read(".mcp.json").contains("_npx"));
}
