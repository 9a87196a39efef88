//! Runs the cases in `tests/judge`, whose README says how to write one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::internal::{CheckRequest, check};
use crate::prose::{BlockKind, Document};
use crate::{Engmem, ModelChoice, NewMemory, Options, Outlook, Sign, Timestamp, parallel};

#[derive(Default)]
struct Case {
    title: String,
    /// Each path with its diff.
    files: Vec<(String, String)>,
    texts: Vec<Text>,
}

struct Text {
    words: String,
    citation: Option<String>,
    expected: Vec<String>,
}

fn folder(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn cases_in(name: &str) -> Vec<Case> {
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
            }
        };
        match block.kind {
            BlockKind::Heading { level: 2 } => {
                cases.push(Case { title: format!("{name}: {inside}"), ..Case::default() })
            }
            BlockKind::Code { language: Some(info) } => match info.strip_prefix("diff ") {
                Some(path) => case.files.push((path.to_owned(), inside)),
                None => case.texts.push(text(&inside)),
            },
            BlockKind::Quote => case.texts.push(text(&written[2..])),
            BlockKind::List => {
                let items = written.lines().map(|item| item[2..].to_owned());
                case.texts.last_mut().unwrap().expected = items.collect();
            }
            _ => {}
        }
    }
    cases.split_off(1)
}

fn names_of_files() -> Vec<String> {
    let entries = fs::read_dir(folder("tests/judge")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != "README.md").collect()
}

fn git(root: &Path, args: &[&str]) {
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

    /// Returns a report of each text that gets other findings than it should.
    fn failures(&self) -> Vec<String> {
        let scratch = tempfile::tempdir().unwrap();
        let root = &scratch.path().join("repository");
        git(scratch.path(), &["init", "-q", "--template=", "repository"]);
        let names: Vec<_> = (0..self.texts.len()).map(|at| format!("{at}.md")).collect();
        for (name, text) in names.iter().zip(&self.texts) {
            fs::write(root.join(name), &text.words).unwrap();
        }
        self.commit(root, '+', "Before");
        let mut options = Options::new(root);
        options.model = ModelChoice::Off;
        options.data_dir = Some(scratch.path().join("data"));
        let now: Timestamp = "2030-01-01".parse().unwrap();
        let mut engmem = Engmem::open(options.clone()).unwrap();
        let store = |text: &Text| {
            let citations = text.citation.iter().cloned().collect();
            let new =
                NewMemory { statement: text.words.clone(), citations, ..NewMemory::default() };
            engmem.store(&new, now).unwrap().memory.id
        };
        let ids: Vec<_> = self.texts.iter().map(store).collect();
        self.commit(root, '-', "After");

        let request = CheckRequest {
            files: names.clone(),
            doubtful: true,
            since: None,
            ..CheckRequest::default()
        };
        let claims = check(&options, &request).unwrap().claims;
        let outdated =
            check(&options, &CheckRequest { doubtful: false, ..request }).unwrap().claims;
        let expected = claims.iter().filter(|claim| claim.outlook == Outlook::Outdated);
        assert!(
            expected.map(|it| &it.path).eq(outdated.iter().map(|it| &it.path)),
            "{}",
            self.title
        );
        let mut failures = Vec::new();
        for ((text, name), id) in self.texts.iter().zip(&names).zip(ids) {
            let own = claims.iter().filter(|claim| claim.path == *name);
            let as_document = ("document", own.flat_map(|claim| claim.signs.clone()).collect());
            let as_memory = ("memory", engmem.show(id.as_str(), now).unwrap().signs);
            for (door, signs) in
                [as_memory].into_iter().chain(text.citation.is_none().then_some(as_document))
            {
                let mut found: Vec<_> =
                    signs.iter().map(|sign| finding(sign, &text.words)).collect();
                found.extend(signs.is_empty().then(|| "nothing".to_owned()));
                if found != text.expected {
                    failures.push(format!(
                        "{}\n  as a {door}: {:?}\n  found {found:?}",
                        self.title, text.words
                    ));
                }
            }
        }
        failures
    }
}

fn finding(sign: &Sign, text: &str) -> String {
    let mention = sign.claim.as_ref().and_then(|claim| claim.mention.clone());
    let mention = mention.map(|bytes| format!(" [{}]", &text[bytes])).unwrap_or_default();
    let blame = if sign.subject.as_deref() == Some("After") { "" } else { " (without its commit)" };
    format!("{} {}{mention}: {}{blame}", sign.outlook, sign.rule, sign.text)
}

#[test]
fn each_case_gets_its_findings_as_a_memory_and_as_a_document() {
    let cases: Vec<_> = names_of_files().iter().flat_map(|name| cases_in(name)).collect();
    let failures = parallel::map(&cases, Case::failures).concat();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_rule_has_an_example_and_a_counter_example() {
    for entry in fs::read_dir(folder("src/judge/rules")).unwrap() {
        let rule =
            entry.unwrap().file_name().into_string().unwrap().replace(".rs", "").replace('_', "-");
        if rule != "mod" {
            let texts = cases_in(&format!("{rule}.md")).into_iter().flat_map(|case| case.texts);
            let expected: Vec<_> = texts.flat_map(|text| text.expected).collect();
            assert!(
                expected.iter().any(|it| it.contains(&format!(" {rule}"))),
                "{rule} has no example"
            );
            assert!(expected.iter().any(|it| it == "nothing"), "{rule} has no counter-example");
        }
    }
}
