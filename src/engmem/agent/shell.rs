//! What can be told from a shell command and its output, without running anything.

use std::path::{Path, PathBuf};

const MAX_COMMAND_BYTES: usize = 16 << 10;
const MAX_FILES: usize = 20;

/// An error is as a rule at the end of the output.
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = 400;
const LINES_AT_EACH_END: usize = 4;

/// What ends a word in a shell, or in a script that is quoted inside a command.
const SEPARATORS: &str = ";&|<>()'\"`=,:{}[]";

/// What they print is the text of files, and to find nothing is no failure.
const READERS: [&str; 22] = [
    "awk",
    "bat",
    "cat",
    "diff",
    "find",
    "get-content",
    "git blame",
    "git diff",
    "git grep",
    "git log",
    "git show",
    "git status",
    "grep",
    "head",
    "jq",
    "less",
    "ls",
    "nl",
    "rg",
    "sed",
    "tail",
    "test",
];

/// Programs that only run what follows them.
const WRAPPERS: [&str; 8] = ["env", "sudo", "time", "timeout", "bash", "sh", "zsh", "export"];

const WORDS_OF_FAILURE: [&str; 10] = [
    "error",
    "fatal",
    "panic",
    "exception",
    "failed",
    "failure",
    "denied",
    "refused",
    "not found",
    "no such",
];

/// A shell command that an agent runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShellRun {
    /// As the agent wrote it.
    pub command: String,
    /// The client's name for this run, if it has one.
    pub call: Option<String>,
    /// None before it has run.
    pub ending: Option<Ending>,
}

/// How a command ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ending {
    /// None if the client does not say.
    pub has_failed: Option<bool>,
    /// What it printed.
    pub output: String,
}

impl ShellRun {
    fn text(&self) -> &str {
        &self.command[..self.command.floor_char_boundary(MAX_COMMAND_BYTES)]
    }

    /// The files that it names, if it is run in `folder`. They exist, but may lie anywhere.
    pub fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let pieces = self.text().split(|c: char| c.is_whitespace() || SEPARATORS.contains(c));
        // A name may have spaces or brackets between quotes, or a drive's colon.
        let quoted = self.text().split(['"', '\'']).chain(self.text().split_whitespace());
        let whole = shlex::split(self.text()).unwrap_or_default();
        let (mut folders, mut files, mut previous) = (vec![folder.to_owned()], Vec::new(), "");
        for word in pieces.chain(quoted).chain(whole.iter().map(String::as_str)) {
            let path = word.replace('\\', "/");
            // Merely looking at a network path makes Windows contact its host.
            if path.is_empty() || path.starts_with("//") {
                continue;
            }
            let mut places = folders.iter().rev().map(|folder| folder.join(&path));
            if matches!(previous, "cd" | "pushd" | "-C") {
                let entered = places.find(|place| place.is_dir());
                folders.extend(entered.filter(|_| folders.len() < MAX_FILES));
            } else if let Some(file) = places.find(|place| place.is_file()) {
                files.extend(Some(file).filter(|file| !files.contains(file)));
            }
            previous = word;
        }
        files.truncate(MAX_FILES);
        files
    }

    /// Its program and that program's first plain argument, as in `cargo test`. Two runs with the
    /// same are tries at one thing. None if it only reads.
    pub fn job(&self) -> Option<String> {
        let job = |step: &str| {
            let words = step.split(|c: char| c.is_whitespace() || "'\"()".contains(c));
            let is_plain = |word: &&str| {
                word.starts_with(|c: char| c.is_alphabetic() || c == '.' || c == '/')
                    && !word.contains(['=', '>'])
            };
            let mut words = words.filter(is_plain).skip_while(|word| WRAPPERS.contains(word));
            let program = words.next()?.rsplit('/').next()?.to_lowercase();
            let job = words.next().map_or(program.clone(), |word| format!("{program} {word}"));
            let is_idle = ["cd", "echo", "pwd"].contains(&&*program)
                || READERS.iter().any(|reader| [&program, &job].iter().any(|it| it == reader));
            (!is_idle).then_some(job)
        };
        // A fix often comes first, and what follows a pipe only trims the output.
        let steps =
            self.text().split("<<").next()?.split([';', '\n']).flat_map(|it| it.split("&&"));
        steps.filter_map(|step| job(step.split('|').next()?)).last()
    }

    /// The lines that say what went wrong. None if nothing did, as far as can be told.
    pub fn error_lines(&self) -> Option<Vec<&str>> {
        let Ending { has_failed, output } = self.ending.as_ref()?;
        // The status of `cargo test | tail` is that of `tail`.
        let has_failed = has_failed.filter(|failed| *failed || !self.command.contains('|'));
        let output =
            &output[output.floor_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES))..];
        let lines =
            output.lines().map(|line| line[..line.floor_char_boundary(MAX_LINE_BYTES)].trim());
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let mut telling: Vec<_> =
            lines.iter().copied().filter(|line| tells_of_failure(line)).collect();
        if !has_failed.unwrap_or_else(|| !telling.is_empty() && self.job().is_some()) {
            return None;
        }
        if telling.len() > 2 * LINES_AT_EACH_END {
            telling.drain(LINES_AT_EACH_END..telling.len() - LINES_AT_EACH_END);
        }
        telling.extend(lines.iter().rev().take(LINES_AT_EACH_END));
        Some(telling)
    }
}

/// Not "0 failed", "no errors" or `test_error_page`.
fn tells_of_failure(line: &str) -> bool {
    let lower = line.to_lowercase();
    let counts = |(at, word): (usize, &str)| {
        let (before, after) = (&lower[..at], &lower[at + word.len()..]);
        let last_word = before.split_whitespace().next_back().unwrap_or_default();
        let count_after = after.trim_start_matches(['s', ':', '=', ' ']);
        !before.ends_with(['_', '/', '-'])
            && !after.trim_start_matches('s').starts_with(['_', '/', '-', '.'])
            && !matches!(last_word.trim_start_matches(['(', ',']), "0" | "no" | "without")
            && !count_after.starts_with('0')
    };
    !lower.ends_with(" ok")
        && WORDS_OF_FAILURE.iter().any(|word| lower.match_indices(word).any(counts))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(command: &str, has_failed: Option<bool>, output: &str) -> ShellRun {
        ShellRun {
            command: command.into(),
            call: None,
            ending: Some(Ending { has_failed, output: output.into() }),
        }
    }

    #[test]
    fn the_files_of_a_command_are_those_that_exist() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("src/[id]")).unwrap();
        for name in ["src/a.py", "src/b c.py", "src/[id]/p.tsx"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        for (command, expected) in [
            ("sed -n 1,80p src/a.py", &["src/a.py"][..]),
            ("bash -lc 'cd src&&nl a.py|head;cat \"b c.py\"'", &["src/a.py", "src/b c.py"]),
            ("python -c \"open('src/a.py','w')\" >src/new.py", &["src/a.py"]),
            ("pytest src/a.py::test_it src/b\\ c.py", &["src/a.py", "src/b c.py"]),
            ("Get-Content src\\a.py src/[id]/p.tsx", &["src/a.py", "src/[id]/p.tsx"]),
            ("ls src; echo 'unclosed", &[]),
        ] {
            let expected: Vec<_> = expected.iter().map(|name| folder.path().join(name)).collect();
            assert_eq!(run(command, None, "").files(folder.path()), expected, "{command}");
        }
    }

    #[test]
    fn tries_at_one_thing_have_one_job() {
        for command in
            ["cargo test", "cd a && rm x; TZ=UTC timeout 9 /bin/cargo -q test pool 2>&1 | tail"]
        {
            assert_eq!(run(command, None, "").job().as_deref(), Some("cargo test"), "{command}");
        }
        assert_eq!(run("cd a && git diff | wc -l; rg error", None, "").job(), None);
    }

    #[test]
    fn without_a_status_the_output_says_whether_it_failed() {
        let has_failed =
            |command, status, output| run(command, status, output).error_lines().is_some();
        assert!(has_failed("make", None, "cc a.c\nmake: *** [a] Error 1"));
        assert!(has_failed("make | tail", Some(false), "ValueError: bad size"));
        assert!(has_failed("make", Some(true), "boom"));
        assert!(!has_failed("make", Some(false), "error: tolerated"));
        assert!(!has_failed("cat a.py", None, "raise ValueError('no such user')"));
        assert!(!has_failed(
            "make",
            None,
            "src/error.rs\ntest_error_page PASSED\n3 passed; 0 failed\nErrors: 0"
        ));
    }
}
