//! The hook and the workflow by which `init` has `check` run by itself.

use crate::check::with_a_script_gone;
use crate::sandbox::Sandbox;

#[test]
fn init_offers_a_baseline_a_hook_and_a_workflow() {
    let repo = with_a_script_gone();
    repo.git(&["remote", "add", "origin", "git@github.com:acme/shop.git"]);
    let init = |flags: &[&str]| {
        repo.ok(&[&["init", "--skip", "import,suggest,setup,share,schedule"], flags].concat())
    };
    let offers = init(&[]);
    for command in ["check --update-baseline", "init --pre-commit", "init --workflow"] {
        assert!(offers.contains(&format!("Not done; `engmem {command}` does it.")), "{offers}");
    }
    assert!(repo.git(&["status", "--porcelain"]).is_empty());
    init(&["--baseline", "--pre-commit", "--workflow"]);
    assert!(repo.read(".github/workflows/memory-health.yml").contains("fetch-depth: 0"));
    repo.ok(&["check"]);
    assert_eq!(init(&[]).matches("runs engmem already").count(), 2);
    if cfg!(unix) {
        let commit = "git add -A && PATH=${ENGMEM%/*}:$PATH git commit -qm Next";
        repo.shell(commit).exits(0);
        repo.write("Makefile", "publish:\n\ttrue\n");
        repo.shell(commit).exits(1).says("left Makefile");
    }
}

#[test]
fn init_leaves_the_users_own_hooks_and_workflows_alone() {
    let repo = Sandbox::new();
    let init = || {
        let skipped = "check,import,suggest,setup,share,schedule";
        repo.ok(&["init", "--pre-commit", "--workflow", "--skip", skipped])
    };
    let own = [".git/hooks/pre-commit", ".github/workflows/memory-health.yml"];
    for path in own {
        repo.write(path, "mine\n");
    }
    assert_eq!(init().matches("is your own").count(), 2);
    assert_eq!(own.map(|path| repo.read(path)), ["mine\n"; 2]);
    std::fs::remove_file(repo.dir.join(own[0])).unwrap();
    repo.git(&["config", "core.hooksPath", "../shared-hooks"]);
    assert!(init().contains("core.hooksPath"));
    repo.write(".pre-commit-config.yaml", "repos: []\n");
    assert!(init().contains("repo: local"));
    assert!(!repo.dir.join(own[0]).exists() && !repo.dir.join("../shared-hooks").exists());
}
