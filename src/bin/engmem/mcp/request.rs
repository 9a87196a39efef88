//! What every tool is given, and the arguments that several take.

use engmem::internal::Scope;
use engmem::{Engmem, Error, Result, Timestamp};
use serde_json::Value;

use super::arguments::{Arguments, strings};

/// Commands that agents ask for, and that only a person may run.
const FOR_PEOPLE: &[(&str, &str)] = &[
    ("approve", "approve"),
    ("reject", "reject"),
    ("archive", "archive"),
    ("forget", "forget"),
    ("delete", "forget"),
    ("remove", "forget"),
];

/// One call of one tool.
pub struct Request<'a> {
    pub engmem: &'a mut Engmem,
    pub args: &'a mut Arguments,
    pub client: &'a str,
    pub now: Timestamp,
}

pub fn unknown(field: &str, given: &str, known: &[&str]) -> Error {
    match FOR_PEOPLE.iter().find(|(word, _)| given.starts_with(word)) {
        Some((_, command)) => Error::invalid(format!(
            "{field}: an agent cannot {command} a memory"
        ))
        .with_hint(format!("a person does that, with `engmem review` or `engmem {command} ID`")),
        None => Error::invalid(format!("{field}: there is no \"{given}\""))
            .with_hint(format!("use one of: {}", known.join(", "))),
    }
}

/// A list of paths, or an object with `allowed_files`, `allowed_related` and `forbidden`.
pub fn scope_of(args: &mut Arguments) -> Result<Scope> {
    let mut scope = Scope::default();
    args.alias("scope", "paths");
    match args.value("scope")? {
        Some(Value::Object(members)) => {
            let mut parts = Arguments::new(members);
            let mut part = |name: &str| parts.list(name).map_err(|error| error.about("scope"));
            scope.allowed = [part("allowed_files")?, part("allowed_related")?].concat();
            scope.forbidden = part("forbidden")?;
        }
        Some(paths) => scope.allowed = strings("scope", paths)?,
        None => {}
    }
    Ok(scope)
}
