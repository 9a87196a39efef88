//! What git's ignore rules and attributes say of a path, from processes that answer any number of requests.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use etcetera::BaseStrategy;

use super::Git;
use super::error::{GitError, GitResult};
use super::program::Running;

/// A request that is smaller than any pipe can be written whole before its answer is read.
const MAX_REQUEST_BYTES: usize = 4000;

/// The attributes by which git stores other bytes than those of the working tree.
const ATTRIBUTES: [&str; 3] = ["filter", "working-tree-encoding", "ident"];

/// How git changes a file on its way into a commit, apart from its line ends.
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    /// The program that it goes through, such as `git-crypt` or `lfs`.
    pub filter: Option<String>,
    /// Whether git itself gives it another encoding, or rewrites `$Id$`.
    pub is_rewritten: bool,
}

pub struct PathRules {
    git: Git,
    ignores: Inquiry,
    attributes: Inquiry,
}

impl PathRules {
    pub fn new(git: &Git) -> Self {
        let ignores =
            Inquiry::new("check-ignore", &["--no-index", "--verbose", "--non-matching"], 4);
        let attributes = Inquiry::new("check-attr", &ATTRIBUTES, 3 * ATTRIBUTES.len());
        Self { git: git.clone(), ignores, attributes }
    }

    /// For each path, whether an ignore rule covers it, tracked or not. It may not lead through a symlink.
    pub fn ignored(&self, paths: &[String]) -> GitResult<Vec<bool>> {
        let answers = self.ignores.ask(&self.git, paths)?;
        let is_exclusion = |pattern: &str| !pattern.is_empty() && !pattern.starts_with('!');
        Ok(answers.iter().map(|fields| is_exclusion(&fields[2])).collect())
    }

    pub fn conversion(&self, path: &str) -> GitResult<Conversion> {
        let fields = self.attributes.ask(&self.git, &[path.to_owned()])?.concat();
        let value = |attribute: usize| {
            let value = fields.get(3 * attribute + 2)?;
            (!matches!(value.as_str(), "unspecified" | "unset")).then(|| value.clone())
        };
        Ok(Conversion { filter: value(0), is_rewritten: value(1).or(value(2)).is_some() })
    }
}

/// One of git's commands that answers each path on its standard input with a fixed number of fields.
struct Inquiry {
    command: &'static str,
    args: &'static [&'static str],
    fields: usize,
    /// Started when first needed, and again after a failure.
    process: Mutex<Option<Running>>,
}

impl Inquiry {
    fn new(command: &'static str, args: &'static [&'static str], fields: usize) -> Self {
        Self { command, args, fields, process: Mutex::default() }
    }

    fn ask(&self, git: &Git, paths: &[String]) -> GitResult<Vec<Vec<String>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut idle = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let start = || git.program(self.command).flushing().args(["-z", "--stdin"]).args(self.args);
        let mut process = idle.take().map_or_else(|| start().start(), Ok)?;
        match self.exchange(&mut process, paths) {
            Ok(answers) => {
                *idle = Some(process);
                Ok(answers)
            }
            Err(cause) => process.finish().and(Err(GitError::from(cause))),
        }
    }

    fn exchange(&self, process: &mut Running, paths: &[String]) -> io::Result<Vec<Vec<String>>> {
        let longest = paths.iter().map(String::len).max().unwrap_or(0);
        let mut answers = Vec::with_capacity(paths.len());
        for batch in paths.chunks((MAX_REQUEST_BYTES / (longest + 3)).max(1)) {
            // After `./`, a colon begins no pattern. A NUL would begin another request.
            let request: String =
                batch.iter().map(|path| format!("./{}\0", path.replace('\0', "?"))).collect();
            process
                .input
                .as_mut()
                .ok_or(io::ErrorKind::BrokenPipe)?
                .write_all(request.as_bytes())?;
            for _ in batch {
                let fields = (0..self.fields).map(|_| read_field(&mut process.output));
                answers.push(fields.collect::<io::Result<_>>()?);
            }
        }
        Ok(answers)
    }
}

impl Drop for Inquiry {
    fn drop(&mut self) {
        // Every reply has been read, so how it ends says nothing more.
        let idle = self.process.get_mut().unwrap_or_else(PoisonError::into_inner);
        let _ = idle.take().map(Running::finish);
    }
}

fn read_field(output: &mut impl BufRead) -> io::Result<String> {
    let mut field = Vec::new();
    output.read_until(0, &mut field)?;
    field.pop_if(|last| *last == 0).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(String::from_utf8_lossy(&field).into_owned())
}

impl Git {
    /// The settings that bear on what is ignored, and the ignore files that apply in every folder.
    /// Those files need not exist.
    pub fn ignore_sources(&self) -> GitResult<(String, Vec<PathBuf>)> {
        let config = self.program("config").args(["--type=path", "--get-regexp"]);
        let settings = config.args([r"^core\.(excludesfile|ignorecase)$"]).look_up()?;
        let settings = settings.unwrap_or_default();
        let named = settings.lines().filter_map(|line| line.strip_prefix("core.excludesfile "));
        let mut files: Vec<PathBuf> = named.map(|file| self.root.join(file)).collect();
        let users = etcetera::base_strategy::Xdg::new().map(|folders| folders.config_dir());
        files.extend(users.map(|folder| folder.join("git/ignore")));
        files.push(self.common_dir.join("info/exclude"));
        Ok((settings, files))
    }

    /// The files that git tracks although an ignore rule covers them.
    pub fn tracked_though_ignored(&self) -> GitResult<Vec<String>> {
        self.program("ls-files")
            .args(["-z", "--cached", "--ignored", "--exclude-standard"])
            .fields()
    }
}
