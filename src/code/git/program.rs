//! Running git so that it changes nothing, fetches nothing, and prints the same for every user.

use std::ffi::OsStr;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::sync::LazyLock;
use std::thread::{self, JoinHandle};

use super::error::{GitError, GitResult};

/// Settings that run a program or change the output. The limit on renames is git's default.
const SETTINGS: [&str; 9] = [
    "diff.interHunkContext=0",
    "diff.orderFile=/dev/null",
    "diff.renameLimit=1000",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.bigFileThreshold=512m",
    "log.diffMerges=separate",
    "log.follow=false",
    "log.showRoot=false",
];

/// Inside a git hook the first four point at the hook's repository, which need not be this one.
const UNSET: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// For every command that compares files.
const PLAIN_DIFF: [&str; 7] = [
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--no-prefix",
    "--submodule=short",
    "--diff-algorithm=myers",
];

const PLAIN_LOG: [&str; 2] = ["--no-show-signature", "--encoding=UTF-8"];

/// The first with `diff-tree --merge-base`.
const OLDEST_VERSION: [u32; 2] = [2, 30];

/// Why a command failed. Git is asked for its version only then.
fn failure(name: &'static str, stderr: &[u8]) -> GitError {
    static TOO_OLD: LazyLock<Option<String>> = LazyLock::new(|| {
        let printed = Command::new("git").arg("version").stdin(Stdio::null()).output().ok()?.stdout;
        let version = String::from_utf8(printed).ok()?.split_whitespace().nth(2)?.to_owned();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        (*numbers.first_chunk()? < OLDEST_VERSION).then_some(version)
    });
    // A silent failure is an answer, as when `check-ignore` has found nothing.
    let too_old = if stderr.is_empty() { &None } else { &*TOO_OLD };
    let Some(version) = too_old else { return GitError::failed(name, stderr) };
    let [major, minor] = OLDEST_VERSION;
    let cause = format!("it is version {version}, and engmem needs {major}.{minor} or later");
    io::Error::new(io::ErrorKind::Unsupported, cause).into()
}

/// One run of a git command.
pub struct Program {
    name: &'static str,
    command: Command,
}

impl Program {
    pub fn new(folder: &Path, name: &'static str) -> Self {
        let mut command = Command::new("git");
        // No file name is a pattern. `check-ignore` takes none for one, and refuses to be told so.
        command.args((name != "check-ignore").then_some("--literal-pathspecs"));
        command.arg("--no-optional-locks");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg(name);
        if name == "log" {
            command.args(PLAIN_LOG);
        }
        if name == "log" || name.starts_with("diff") {
            command.args(PLAIN_DIFF);
        }
        for variable in UNSET {
            command.env_remove(variable);
        }
        // A partial clone would otherwise contact its remote for an old file. An older git knows only the second.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.current_dir(folder).stdin(Stdio::null());
        Self { name, command }
    }

    /// Has it answer each request at once, whatever the user's `GIT_FLUSH` says.
    pub fn flushing(mut self) -> Self {
        self.command.env("GIT_FLUSH", "1");
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// What it prints. None for exit status 1, by which a look-up says that it found nothing.
    pub fn look_up(mut self) -> GitResult<Option<String>> {
        let output = self.command.output()?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        self.printed(&output).map(|text| Some(text.trim().to_owned()))
    }

    pub fn text(mut self) -> GitResult<String> {
        let output = self.command.output()?;
        self.printed(&output)
    }

    /// Output that is separated by NULs.
    pub fn fields(self) -> GitResult<Vec<String>> {
        Ok(self.text()?.split_terminator('\0').map(str::to_owned).collect())
    }

    fn printed(&self, output: &Output) -> GitResult<String> {
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(failure(self.name, &output.stderr))
        }
    }

    /// Starts a command that reads all of its input before it prints.
    pub fn start_with(self, text: &str) -> GitResult<Running> {
        let mut running = self.start()?;
        // If git has ended already, `finish` says why.
        let _ = running.input.take().map(|mut input| input.write_all(text.as_bytes()));
        Ok(running)
    }

    pub fn start(mut self) -> GitResult<Running> {
        let command = self.command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let (input, Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(GitError::failed(self.name, b""));
        };
        // Git would stop if it filled a pipe that nobody reads.
        let complaints = thread::Builder::new().spawn(move || {
            let mut said = Vec::new();
            errors.read_to_end(&mut said).map(|_| said).unwrap_or_default()
        })?;
        Ok(Running { name: self.name, input, output: BufReader::new(output), child, complaints })
    }
}

/// A command whose output is read as it comes.
pub struct Running {
    name: &'static str,
    /// None once it is closed.
    pub input: Option<ChildStdin>,
    pub output: BufReader<ChildStdout>,
    child: Child,
    complaints: JoinHandle<Vec<u8>>,
}

impl Running {
    /// Closes its pipes, on which it ends, and says how it did.
    pub fn finish(self) -> GitResult<()> {
        let Self { name, input, output, mut child, complaints } = self;
        drop((input, output));
        if child.wait()?.success() {
            Ok(())
        } else {
            Err(failure(name, &complaints.join().unwrap_or_default()))
        }
    }
}
