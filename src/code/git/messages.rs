//! What commits say and what they touch, and the lines that a few of them changed.

use std::collections::HashMap;
use std::io::BufRead;

use super::error::{GitError, GitResult};
use super::{Git, as_id};
use crate::domain::time::Timestamp;

#[derive(Debug, Default)]
pub struct Message {
    pub commit: String,
    pub at: Option<Timestamp>,
    pub author: String,
    pub text: String,
    pub paths: Vec<String>,
}

/// One stretch of a file that a commit changed.
#[derive(Debug, Default)]
pub struct Hunk {
    pub path: String,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Git {
    /// The latest commits without merges, newest first. `report` is told how many of how many are read.
    pub fn messages(
        &self,
        head: &str,
        limit: usize,
        report: impl Fn(u64, u64),
    ) -> GitResult<Vec<Message>> {
        let range = ["--no-merges", &format!("-{limit}"), as_id(head)?, "--"];
        let count =
            self.of_history(self.program("rev-list").args(["--count"]).args(range).text())?;
        let total = count.trim().parse().unwrap_or(0);
        let log = self.program("log").args([
            "-z",
            "--name-only",
            "--no-renames",
            "--format=/%H %at %aN%n%B",
        ]);
        let (mut log, mut messages) = (log.args(range).start()?, Vec::<Message>::new());
        let read = (&mut log.output).split(b'\0').try_for_each(|field| {
            let field = String::from_utf8_lossy(&field?).into_owned();
            // A commit's header is marked with a slash, since no path begins with one.
            match field.strip_prefix('/').and_then(|header| header.split_once('\n')) {
                Some((header, text)) => {
                    report(messages.len() as u64, total);
                    let mut parts = header.splitn(3, ' ');
                    let mut next = || parts.next().unwrap_or_default().to_owned();
                    let (commit, seconds, author) = (next(), next().parse::<i64>().ok(), next());
                    let at = seconds.and_then(|it| Timestamp::from_unix_ms(it.checked_mul(1000)?));
                    messages.push(Message {
                        commit,
                        at,
                        author,
                        text: text.replace('\r', ""),
                        paths: Vec::new(),
                    });
                }
                None => messages
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.paths.push(field.trim_start_matches('\n').into())),
            }
            std::io::Result::Ok(())
        });
        report(total, total);
        self.of_history(log.finish().and(read.map_err(GitError::from))).map(|()| messages)
    }

    /// By commit.
    pub fn hunks_of(&self, commits: &[&str]) -> GitResult<HashMap<String, Vec<Hunk>>> {
        let request = commits
            .iter()
            .map(|id| Ok(format!("{}\n", as_id(id)?)))
            .collect::<GitResult<String>>()?;
        let diff = self.program("diff-tree").args([
            "--stdin",
            "-p",
            "-U0",
            "--no-renames",
            "--format=%x01%H",
        ]);
        let mut all = HashMap::<String, Vec<Hunk>>::new();
        let (mut commit, mut path, mut is_in_hunks) = (String::new(), String::new(), false);
        self.of_history(diff.start()?.feed(&request, |output| {
            output.split(b'\n').try_for_each(|line| {
                let line = String::from_utf8_lossy(&line?).into_owned();
                let hunk =
                    all.get_mut(&commit).and_then(|hunks| hunks.last_mut()).filter(|_| is_in_hunks);
                match (line.split_at_checked(1).unwrap_or_default(), hunk) {
                    (("\u{1}", id), _) => (commit, is_in_hunks) = (id.to_owned(), false),
                    (("+", text), Some(hunk)) => hunk.added.push(text.to_owned()),
                    (("-", text), Some(hunk)) => hunk.removed.push(text.to_owned()),
                    (("+" | "-", name), None) if !name.ends_with("/dev/null") => {
                        path = name.get(3..).unwrap_or_default().trim_end_matches('\t').to_owned()
                    }
                    (("@", _), _) => {
                        is_in_hunks = true;
                        all.entry(commit.clone())
                            .or_default()
                            .push(Hunk { path: path.clone(), ..Hunk::default() });
                    }
                    (("d", _), _) => is_in_hunks = false,
                    _ => {}
                }
                Ok(())
            })
        }))?;
        Ok(all)
    }
}
