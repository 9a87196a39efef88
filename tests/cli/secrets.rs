//! What the guard lets a person write, and how little of the code reaches the log.

use crate::sandbox::{Sandbox, column};

fn log_of(repo: &Sandbox) -> String {
    repo.ok(&["sync"]);
    repo.shell("cat .engmem/log/*/*").stdout
}

fn places(repo: &Sandbox, id: &str) -> Vec<String> {
    let citations = &repo.json(&["list-citations", id])["citations"];
    let (states, paths) = (column(citations, "state"), column(citations, "path"));
    states.iter().zip(paths).map(|(state, path)| format!("{state} {path}")).collect()
}

#[test]
fn the_value_decides_and_not_the_word_before_it() {
    let repo = Sandbox::new();
    repo.store("Access token: short-lived, 15 minutes.", &[]);
    let password = format!("Winter{}!", 2031);
    let run = repo.run(&["store", &format!("The staging password is {password}")]);
    assert!(!format!("{run:?}").contains(&password));
    run.exits(2).says("looks like a password");
}

#[test]
fn no_word_of_an_uncited_line_reaches_the_log() {
    let repo = Sandbox::new();
    let code = "if on_staging:\n    connect(\"ann\", \"walrus\")  # remark\n    retries = 3\n    disconnect_slowly()\n";
    repo.write("job.py", code);
    repo.write("whole.py", "open_the_vault(\"teapot\")\nclose_the_vault()\n");
    repo.commit();
    let id = repo.store("Three are enough.", &["--cite", "job.py:3", "--cite", "whole.py"]);
    let log = log_of(&repo);
    assert!(log.contains("retries = 3"), "{log}");
    for word in ["staging", "walrus", "remark", "connect", "teapot", "vault"] {
        assert!(!log.contains(word), "{word} in {log}");
    }

    repo.write("job.py", format!("import os\n{code}"));
    repo.shell("mv whole.py other.py");
    let about = repo.json(&["for-path", "other.py"]).to_string();
    assert!(about.contains(&id), "{about}");
    assert_eq!(places(&repo, &id), ["moved job.py", "moved other.py"]);
}

#[test]
fn a_weak_password_is_masked_in_grounds() {
    let repo = Sandbox::new();
    repo.write("app.yml", format!("mail:\n  relay_password: {}\n", "walrus"));
    repo.commit();
    let id = repo.store("The mail `relay_password` is shared with billing.", &["--no-auto-cite"]);
    let log = log_of(&repo);
    assert!(log.contains("relay_password: [secret:") && !log.contains("walrus"), "{log}");
    repo.write("app.yml", format!("name: shop\n{}", repo.read("app.yml")));
    assert_eq!(repo.json(&["show", &id])["outlook"], "unaffected");
}

#[test]
fn no_untracked_file_is_named_in_the_log() {
    let repo = Sandbox::new();
    let code = "def charge(card, amount):\n    return gateway.capture(card, amount)\n";
    repo.write("pay/charge.py", code);
    repo.write("pay/twin.py", code);
    repo.commit();
    repo.write("pay/layoffs.py", code);
    let id = repo.store("Never twice.", &["--cite", "pay/charge.py:1-2", "--cite", "pay"]);
    let log = log_of(&repo);
    assert!(log.contains("pay/twin.py") && !log.contains("layoffs"), "{log}");

    // Its copy is still known for one, although no commit has it.
    repo.shell("rm pay/charge.py");
    assert_eq!(places(&repo, &id), ["missing pay/charge.py", "intact pay"]);
}
