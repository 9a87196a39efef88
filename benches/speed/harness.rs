//! Scratch repositories, made-up notes, and timing.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use engmem::internal::{Manifest, Model, ModelCache, Workload};
use serde_json::Value;
use tempfile::TempDir;

pub const FUNCTIONS_PER_FILE: usize = 12;
pub const LINES_PER_FUNCTION: usize = 10;

pub struct Repo(TempDir);

impl Repo {
    pub fn new() -> Self {
        let repo = Self(TempDir::new().unwrap());
        output(&mut repo.git(&["init", "-q"]));
        repo
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn git(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .args(["-c", "user.name=Bench", "-c", "user.email=bench@example.com"])
            .args(args)
            .current_dir(self.path());
        command
    }

    pub fn commit(&self) {
        output(&mut self.git(&["add", "-A"]));
        output(&mut self.git(&["-c", "gc.auto=0", "commit", "-qm", "Change"]));
    }

    pub fn engmem(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_engmem"));
        command
            .args(args)
            .arg("--json")
            .current_dir(self.path())
            .env("ENGMEM_DATA_DIR", self.path().join(".git/data"))
            .env_remove("ENGMEM_DB")
            .env_remove("ENGMEM_MODEL");
        command
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

/// Standard output. Exit 1 is a result: something is stale, or nothing matched.
pub fn output(command: &mut Command) -> Vec<u8> {
    let output = command.stdin(Stdio::null()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
    output.stdout
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&output(command)).unwrap()
}

/// How many milliseconds the command took, and what it printed.
pub fn timed(command: &mut Command) -> (f64, Vec<u8>) {
    let start = Instant::now();
    let printed = output(command);
    (start.elapsed().as_secs_f64() * 1000.0, printed)
}

/// How many milliseconds the command took, and its peak memory in megabytes.
pub fn watched(command: &mut Command) -> (f64, usize) {
    let (start, mut peak) = (Instant::now(), 0);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(peak_megabytes(child.id()));
        thread::sleep(Duration::from_millis(5));
    }
    assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)), "{command:?}");
    (start.elapsed().as_secs_f64() * 1000.0, peak)
}

/// The pages of the store that it has mapped count too. 0 where it cannot be read.
pub fn peak_megabytes(process: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status
        .split("VmHWM:")
        .nth(1)
        .and_then(|rest| rest.split_whitespace().next()?.parse::<usize>().ok())
        .unwrap_or(0)
        / 1000
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Prints the medians of (measured, baseline) pairs, and says whether their ratio meets the bar.
pub fn report(name: &str, baseline: &str, pairs: &[(f64, f64)], bar: f64) -> bool {
    report_in("ms", name, baseline, pairs, bar)
}

pub fn report_in(unit: &str, name: &str, baseline: &str, pairs: &[(f64, f64)], bar: f64) -> bool {
    let of = |part: fn(&(f64, f64)) -> f64| median(pairs.iter().map(part));
    let (ours, theirs, ratio) = (of(|pair| pair.0), of(|pair| pair.1), of(|pair| pair.0 / pair.1));
    let verdict = if ratio <= bar { "ok" } else { "FAILED" };
    println!(
        "{name}: {ours:.1} {unit}; {baseline}: {theirs:.1} {unit}; ratio {ratio:.2}, bar {bar}: {verdict}"
    );
    ratio <= bar
}

/// Made-up notes, or the `text` of each row in the JSON Lines file that `ENGMEM_BENCH_CORPUS` names.
pub struct Corpus {
    pub notes: Vec<String>,
    /// The opening words of the last notes.
    pub queries: Vec<String>,
}

impl Corpus {
    pub fn of(size: usize) -> Self {
        let text = |line: &str| {
            serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().to_owned()
        };
        let mut prose = Prose::new(1);
        let notes: Vec<String> = match env::var_os("ENGMEM_BENCH_CORPUS") {
            Some(file) => fs::read_to_string(file).unwrap().lines().take(size).map(text).collect(),
            None => (0..size).map(|_| prose.note()).collect(),
        };
        assert_eq!(notes.len(), size, "the corpus is too small");
        let opening = |note: &String| note.split_whitespace().take(8).collect::<Vec<_>>().join(" ");
        let queries = notes
            .iter()
            .rev()
            .map(opening)
            .filter(|query| query.starts_with(char::is_alphabetic))
            .take(200)
            .collect();
        Self { notes, queries }
    }
}

/// Repeatable prose. A few words are in many notes and most are rare, as in real ones.
pub struct Prose(fastrand::Rng);

const WORDS: &str = "the request fails when a cache is cold so we retry after timeout because database \
    connection pool worker queue deploy build test token session user invoice payment upload image parser \
    config schema index lock thread memory leak crash latency region replica backup restore migration \
    rollback flag release branch review alert metric log trace certificate proxy header cookie redirect \
    email template locale currency rounding overflow timezone calendar cron scheduler webhook signature \
    quota throttle batch stream buffer socket handshake checksum encoding archive bucket permission role";

impl Prose {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn sentence(&mut self) -> String {
        let words: Vec<&str> = WORDS.split_whitespace().collect();
        let length = self.0.usize(6..14);
        let mut word = || words[(self.0.f64().powi(2) * words.len() as f64) as usize];
        (0..length).map(|_| word()).collect::<Vec<_>>().join(" ") + "."
    }

    pub fn source_file(&mut self) -> String {
        let mut name = || self.sentence().split(' ').take(2).collect::<Vec<_>>().join("_");
        let function = |_| {
            let body: String = (3..LINES_PER_FUNCTION)
                .map(|_| format!("    let {} = {}(input)?;\n", name(), name()))
                .collect();
            format!("pub fn {}(input: &Input) -> Result<()> {{\n{body}}}\n\n", name())
        };
        (0..FUNCTIONS_PER_FILE).map(function).collect()
    }

    /// Mostly two or three sentences; one note in ten is a long document.
    pub fn note(&mut self) -> String {
        let sentences = if self.0.usize(..10) == 0 { 30 } else { self.0.usize(2..4) };
        (0..sentences).map(|_| self.sentence()).collect::<Vec<_>>().join(" ")
    }
}

/// The default model, which is downloaded if need be.
pub fn model(workload: Workload) -> Model {
    let manifest = Manifest::named(None).unwrap();
    ModelCache::from_env().load(&manifest, workload, &Default::default()).unwrap()
}
