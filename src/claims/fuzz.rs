//! The fuzzers' way in to this module's parsers.

use super::{runners, split, subjects, values, versions};

/// The text is read as a document, and also as each kind of file that its claims are held against.
pub fn documents(text: &str) {
    let text = &text.replace('\r', "");
    let settings: Vec<_> = values::settings(text).collect();
    assert!(settings.iter().all(|it| text.contains(it.key) && text.is_char_boundary(it.at)));
    for claim in split::claims(text, text) {
        assert!(claim.lines.start > 0 && !claim.lines.is_empty());
        subjects::subjects(&claim);
        versions::in_prose(&claim.plain());
        if let Some(statement) = values::Statement::of(claim.plain()) {
            assert!(settings.iter().filter_map(|it| statement.stated(it)).all(|it| !it.is_empty()));
        }
    }
    for task in runners::tasks_in(&text.split_whitespace().collect::<Vec<_>>(), true) {
        task.runner.declares(text, &task.name);
        task.runner.may_provide(text, &task.name);
    }
    for manifest in ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", ".nvmrc"] {
        versions::in_manifest(manifest, text);
    }
}
