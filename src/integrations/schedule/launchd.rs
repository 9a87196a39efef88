//! A launchd agent.

use std::path::PathBuf;

use super::{Job, PlannedFile, SchedulePlan, TIME, home, mark, name, words};
use crate::domain::error::Result;

pub fn folder() -> Result<PathBuf> {
    Ok(home()?.join("Library/LaunchAgents"))
}

fn plist(root: &str) -> Result<String> {
    Ok(folder()?.join(format!("{}.plist", name(root))).display().to_string())
}

fn string(text: &str) -> String {
    format!(
        "<string>{}</string>",
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    )
}

pub fn install(job: &Job) -> Result<SchedulePlan> {
    // launchd has no conditions, so a shell checks that the checkout is still there.
    let guard = words(&["/bin/sh", "-c", "test -d \"$0\" || exit 0; exec \"$@\"", &job.root]);
    let arguments: String =
        guard.iter().chain(&job.command).map(|word| format!("    {}\n", string(word))).collect();
    let environment: String = job
        .environment
        .iter()
        .map(|(name, value)| format!("<key>{name}</key>{}", string(value)))
        .collect();
    let (path, (hour, minute)) = (plist(&job.root)?, TIME);
    let content = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {} -->
<plist version="1.0">
<dict>
  <key>Label</key>{}
  <key>ProgramArguments</key>
  <array>
{arguments}  </array>
  <key>EnvironmentVariables</key><dict>{environment}</dict>
  <key>StartCalendarInterval</key>
  <dict><key>Hour</key><integer>{hour}</integer><key>Minute</key><integer>{minute}</integer></dict>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#,
        mark(&job.root),
        string(&name(&job.root)),
    );
    let commands =
        vec![words(&["launchctl", "unload", &path]), words(&["launchctl", "load", "-w", &path])];
    Ok(SchedulePlan {
        files: vec![PlannedFile { path, content }],
        commands,
        ..SchedulePlan::default()
    })
}

pub fn remove(root: &str) -> Result<SchedulePlan> {
    let path = plist(root)?;
    Ok(SchedulePlan {
        commands: vec![words(&["launchctl", "unload", &path])],
        removed: vec![path],
        ..SchedulePlan::default()
    })
}
