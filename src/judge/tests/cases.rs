//! Reads the cases in `tests/judge`, whose README says how to write one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use tempfile::TempDir;

use crate::internal::CheckRequest;
use crate::prose::{BlockKind, Document};
use crate::{Engmem, MemoryId, ModelChoice, NewMemory, Options, Timestamp};

#[derive(Default)]
pub struct Case {
    pub title: String,
    /// Each path with its diff.
    files: Vec<(String, String)>,
    pub texts: Vec<Text>,
}

pub struct Text {
    pub words: String,
    pub citation: Option<String>,
    pub expected: Vec<String>,
    /// The first of `safe`, `unsafe` and `unfixed` that changes it, and what that leaves.
    pub fixed: Option<(String, String)>,
}

pub fn folder(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn cases_in(name: &str) -> Vec<Case> {
    let source = fs::read_to_string(folder("tests/judge").join(name)).unwrap();
    let mut cases = vec![Case::default()];
    for block in Document::parse(&source).blocks.into_iter().filter(|block| block.depth == 0) {
        let written = source[block.bytes].trim();
        let inside: String = block.spans.into_iter().map(|span| span.text).collect();
        let case = cases.last_mut().unwrap();
        let text = |words: &str| {
            let cited = words.rsplit_once(" @").filter(|(_, rest)| !rest.trim().contains(' '));
            let (words, citation) = cited.map_or((words, None), |(a, b)| (a, Some(b)));
            Text {
                words: words.trim().into(),
                citation: citation.map(String::from),
                expected: Vec::new(),
                fixed: None,
            }
        };
        match block.kind {
            BlockKind::Heading { level: 2 } => {
                cases.push(Case { title: format!("{name}: {inside}"), ..Case::default() })
            }
            BlockKind::Code { language: Some(info) } => match info.strip_prefix("diff ") {
                Some(path) => case.files.push((path.to_owned(), inside)),
                None if info == "markdown" => case.texts.push(text(&inside)),
                None => case.texts.last_mut().unwrap().fixed = Some((info, inside.trim().into())),
            },
            BlockKind::Quote => case.texts.push(text(&written[2..])),
            BlockKind::List => {
                let text = case.texts.last_mut().unwrap();
                for item in written.lines().map(|item| &item[2..]) {
                    match item.split_once(": ").unwrap_or((item, &text.words)) {
                        (how @ ("safe" | "unsafe" | "unfixed"), words) => {
                            text.fixed = Some((how.into(), words.into()));
                        }
                        _ => text.expected.push(item.into()),
                    }
                }
            }
            _ => {}
        }
    }
    cases.split_off(1)
}

pub fn all_cases() -> Vec<Case> {
    let entries = fs::read_dir(folder("tests/judge")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != "README.md").sorted().flat_map(|name| cases_in(&name)).collect()
}

pub fn git(root: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(root);
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
    assert!(git.args(args).output().unwrap().status.success(), "git {args:?}");
}

impl Case {
    /// Commits one side of the diffs: that without the lines which begin with `other_side`.
    fn commit(&self, root: &Path, other_side: char, subject: &str) {
        for (path, diff) in &self.files {
            let lines = diff.lines().filter(|line| !line.starts_with(other_side));
            let text: String =
                lines.map(|line| format!("{}\n", line.get(1..).unwrap_or(""))).collect();
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &text).unwrap();
            if text.is_empty() {
                fs::remove_file(&path).unwrap();
                path.ancestors().skip(1).find(|folder| fs::remove_dir(folder).is_err());
            }
        }
        git(root, &["add", "-A"]);
        git(root, &["commit", "-qm", subject]);
    }

    /// Commits these documents and stores the texts with the code as it was, and then commits the change.
    pub fn played(&self, documents: &[(String, Vec<u8>)]) -> Scene {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("repository");
        git(scratch.path(), &["init", "-q", "--template=", "repository"]);
        for (name, bytes) in documents {
            fs::write(root.join(name), bytes).unwrap();
        }
        self.commit(&root, '+', "Before");
        let mut options = Options::new(&root);
        options.model = ModelChoice::Off;
        options.data_dir = Some(scratch.path().join("data"));
        let now: Timestamp = "2030-01-01".parse().unwrap();
        let mut engmem = Engmem::open(options).unwrap();
        let store = |text: &Text| {
            let citations = text.citation.iter().cloned().collect();
            let new =
                NewMemory { statement: text.words.clone(), citations, ..NewMemory::default() };
            engmem.store(&new, now).unwrap().memory.id
        };
        let ids = self.texts.iter().map(store).collect();
        self.commit(&root, '-', "After");
        let files = documents.iter().map(|(name, _)| name.clone()).collect();
        let request = CheckRequest { files, doubtful: true, ..CheckRequest::default() };
        Scene { engmem, root, ids, request, now, _scratch: scratch }
    }
}

/// A repository after a case's change.
pub struct Scene {
    pub engmem: Engmem,
    pub root: PathBuf,
    /// Of each text.
    pub ids: Vec<MemoryId>,
    /// For all of its documents.
    pub request: CheckRequest,
    pub now: Timestamp,
    _scratch: TempDir,
}
