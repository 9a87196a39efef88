//! A systemd user timer.

use std::path::PathBuf;

use super::{Job, PlannedFile, SchedulePlan, TIME, home, mark, name, words};
use crate::domain::error::Result;

pub fn folder() -> Result<PathBuf> {
    let config = std::env::var_os("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    Ok(config.map_or_else(|| home().map(|home| home.join(".config")), Ok)?.join("systemd/user"))
}

fn units(root: &str) -> Result<[String; 2]> {
    let base = folder()?.join(name(root));
    Ok(["service", "timer"].map(|kind| format!("{}.{kind}", base.display())))
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

pub fn install(job: &Job) -> Result<SchedulePlan> {
    let environment: String = job
        .environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    // Variables are expanded in the arguments, and not in the program's path.
    let word = |(index, word): (usize, &String)| {
        quoted(&if index == 0 { word.clone() } else { word.replace('$', "$$") })
    };
    let service = format!(
        "# {}\n[Unit]\nDescription=engmem recompute\nConditionPathIsDirectory={}/\n\n[Service]\nType=oneshot\nNice=10\n{environment}ExecStart={}\n",
        mark(&job.root),
        job.root.replace('%', "%%"),
        job.command.iter().enumerate().map(word).collect::<Vec<_>>().join(" "),
    );
    let timer = format!(
        "[Unit]\nDescription=engmem recompute, every night\n\n[Timer]\nOnCalendar=*-*-* {:02}:{:02}:00\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n",
        TIME.0, TIME.1,
    );
    let files = units(&job.root)?
        .into_iter()
        .zip([service, timer])
        .map(|(path, content)| PlannedFile { path, content });
    let commands =
        vec![words(&["systemctl", "--user", "daemon-reload"]), timer_command("enable", &job.root)];
    Ok(SchedulePlan { files: files.collect(), commands, ..SchedulePlan::default() })
}

pub fn remove(root: &str) -> Result<SchedulePlan> {
    Ok(SchedulePlan {
        removed: units(root)?.into(),
        commands: vec![timer_command("disable", root)],
        ..SchedulePlan::default()
    })
}

fn timer_command(verb: &str, root: &str) -> Vec<String> {
    words(&["systemctl", "--user", verb, "--now", &format!("{}.timer", name(root))])
}
