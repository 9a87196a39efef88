//! One line in the user's crontab.

use std::io;

use super::{Job, SchedulePlan, TIME, failed, mark, output, words};
use crate::domain::error::Result;

/// Empty if there is none. Any other failure is an error: taking it for empty would wipe the crontab.
pub fn read() -> Result<String> {
    let command = words(&["crontab", "-l"]);
    let listing = match output(&command, "") {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(String::new()),
        listing => listing.map_err(|cause| failed(&command, &cause.to_string()))?,
    };
    let complaint = String::from_utf8_lossy(&listing.stderr);
    if listing.status.success()
        || complaint.contains("no crontab")
        || complaint.contains("No such file")
    {
        return String::from_utf8(listing.stdout)
            .map_err(|_| failed(&command, "the crontab is not UTF-8"));
    }
    Err(failed(&command, complaint.trim()))
}

/// The crontab without the checkout's line, and then with `job` if there is one.
pub fn replace(root: &str, job: Option<&Job>) -> Result<SchedulePlan> {
    let mark = mark(root);
    let mut crontab: String = read()?
        .split_terminator('\n')
        .filter(|line| !line.ends_with(&mark))
        .map(|line| format!("{line}\n"))
        .collect();
    if let Some(job) = job {
        // Cron reads % as a line end even in quotes, and keeps the backslash that escapes it in some versions.
        let quoted =
            |word: &String| format!("'{}'", word.replace('\'', r"'\''").replace('%', r"'\%'"));
        let environment =
            job.environment.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
        let command =
            environment.chain(job.command.iter().map(quoted)).collect::<Vec<_>>().join(" ");
        crontab += &format!(
            "{} {} * * * test ! -d {} || {command} >/dev/null # {mark}\n",
            TIME.1,
            TIME.0,
            quoted(&job.root)
        );
    }
    Ok(SchedulePlan { crontab: Some(crontab), ..SchedulePlan::default() })
}
