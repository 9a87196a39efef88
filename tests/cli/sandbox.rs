//! A sealed room for the binary: its own home, no inherited git settings, a fixed clock.

use engmem::internal::RealPath;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

pub const START: &str = "2026-01-01T00:00:00Z";

/// Shared by all tests, so that the model is downloaded once.
pub fn model_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("model-cache")
}

#[derive(Clone)]
pub struct Sandbox {
    home: std::sync::Arc<TempDir>,
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The code is -1 if a signal ended it.
    pub fn of(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self:#?}"))
    }
}

impl Sandbox {
    /// A folder outside git, without the model.
    pub fn plain() -> Self {
        let home = TempDir::new().unwrap();
        let dir = home.path().real().unwrap().join("my repo");
        fs::create_dir(&dir).unwrap();
        fs::write(
            home.path().join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        )
        .unwrap();
        Self { home: home.into(), dir, variables: Vec::new() }
            .with("ENGMEM_MODEL", "none")
            .at(START)
    }

    /// A git repository, without the model.
    pub fn new() -> Self {
        let sandbox = Self::plain();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox
    }

    /// A git repository, with the real model.
    pub fn with_model() -> Self {
        Self::new().with("ENGMEM_MODEL", "")
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut sandbox = self.clone();
        sandbox.variables.push((name.into(), value.to_string()));
        sandbox
    }

    pub fn at(&self, time: &str) -> Self {
        self.with("ENGMEM_NOW", time)
    }

    pub fn cd(&self, folder: &str) -> Self {
        Self { dir: self.dir.join(folder).real().unwrap(), ..self.clone() }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn program(&self, program: &str) -> Command {
        let is_for_the_network = |name: &str| {
            ["HF_", "SSL_"].iter().any(|prefix| name.starts_with(prefix))
                || name.to_uppercase().ends_with("_PROXY")
        };
        let inherited = env::vars().filter(|(name, _)| {
            ["PATH", "SYSTEMROOT", "TEMP", "TMP"].contains(&&*name.to_uppercase())
                || name.starts_with("WINE")
                || is_for_the_network(name)
        });
        let mut command = Command::new(program);
        command.env_clear().envs(inherited).current_dir(&self.dir).stdin(Stdio::null());
        // Windows has its own names for these, and without them would use the developer's real folders.
        let on_windows = [("USERPROFILE", ""), ("APPDATA", ".config"), ("LOCALAPPDATA", ".cache")];
        let on_windows = on_windows.map(|(name, folder)| (name, self.home().join(folder)));
        command
            .envs(on_windows.into_iter().filter(|_| cfg!(windows)))
            .env("HOME", self.home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("ENGMEM_CACHE_DIR", model_cache());
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_engmem"));
        command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe(args, "")
    }

    /// Runs a shell script, in which `engmem` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        let script = format!("engmem() {{ $WRAPPER \"$ENGMEM\" \"$@\"; }}\n{script}");
        let output = self
            .program("bash")
            .env("ENGMEM", env!("CARGO_BIN_EXE_engmem"))
            .args(["-c", &script])
            .output();
        Run::of(output.unwrap())
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        self.with("ENGMEM_MODEL", "none").run(&["doctor"]).exits(0);
    }

    pub fn pipe(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        // The command may rightly exit without reading.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Run::of(child.wait_with_output().unwrap())
    }

    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).exits(0).json()
    }

    /// Stores a memory, and returns its id.
    #[track_caller]
    pub fn store(&self, statement: &str, flags: &[&str]) -> String {
        self.ok(&[&["store", statement], flags].concat()).trim().to_owned()
    }

    #[track_caller]
    pub fn import(&self, rows: impl IntoIterator<Item = Value>) -> Value {
        let lines: String = rows.into_iter().map(|row| format!("{row}\n")).collect();
        self.pipe(&["import", "-", "--source", "notes", "--json"], lines).exits(0).json()
    }

    /// The ids that `find` gives, best first.
    #[track_caller]
    pub fn find(&self, query: &str, flags: &[&str]) -> Vec<String> {
        column(&self.json(&[&["find", query], flags].concat())["results"], "id")
    }

    /// The first value of a query.
    #[track_caller]
    pub fn sql(&self, query: &str) -> Value {
        self.json(&["sql", query])[0].as_object().unwrap().values().next().unwrap().clone()
    }

    pub fn db(&self) -> PathBuf {
        self.ok(&["path"]).trim_end().into()
    }

    /// Whether any file of the store holds `text`.
    pub fn files_hold(&self, text: &str) -> bool {
        let files =
            fs::read_dir(self.db().parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
        files
            .filter_map(|file| fs::read(file).ok())
            .any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.program("git").args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// A clone beside this repository.
    pub fn cloned(&self, name: &str, flags: &[&str]) -> Self {
        let (from, to) = (format!("file://{}", self.dir.display()), format!("../{name}"));
        self.git(&[&["clone", "-q"], flags, &[&from, &to]].concat());
        self.cd(&to)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Each row of a query, with `|` between its values.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let row = |row: &Value| {
            row.as_object().unwrap().values().map(plain).collect::<Vec<_>>().join("|")
        };
        self.json(&["sql", query]).as_array().unwrap().iter().map(row).collect()
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
    }
}

/// One string field of each object in an array.
pub fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

/// Output with each id replaced by one that does not change between runs.
pub fn masked_ids(output: &str) -> String {
    regex::Regex::new("mem_[0-9a-f]+").unwrap().replace_all(output, "mem_…").into_owned()
}

/// A file of engmem's own checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
