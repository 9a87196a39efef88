//! The fuzzers' way in to this module's parsers.

use super::{assertions, runners, versions};

/// The text is read as a document, and also as each kind of file that its sentences are held against.
pub fn documents(text: &str) {
    for assertion in assertions(text, "docs") {
        let sentence = &assertion.sentence.bytes;
        for bytes in assertion.mentions.iter().map(|mention| &mention.bytes) {
            assert!(text.get(bytes.clone()).is_some());
            assert!(sentence.start <= bytes.start && bytes.end <= sentence.end);
        }
    }
    let words: Vec<_> = text.split_whitespace().collect();
    for (at, task) in runners::tasks_in(&words, true) {
        assert!(words[at].ends_with(&task.name));
        task.runner.declares(text, &task.name);
        task.runner.may_provide(text, &task.name);
    }
    for manifest in ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", ".nvmrc"] {
        versions::in_manifest(&crate::code::SourceFile::new(manifest, text.into()));
    }
}
