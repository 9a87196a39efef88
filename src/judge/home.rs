//! Where the things that a sentence names are: the place of a path, and the definition of a name.

use std::sync::Arc;

use memchr::memmem;

use super::assertion::Assertion;
use super::mention::{Mention, is_compound};
use crate::code::keys::{has_name, is_in_name, last_part, parts};
use crate::code::paths::{joined, tail_of};
use crate::code::{
    Purpose, Snapshot, SourceFile, Symbol, has_definitions, is_migration, is_sideline,
};
use crate::domain::words::is_one_of;

/// A name that is in more files than this is the language's or a library's.
const MAX_FILES_WITH_A_NAME: usize = 100;

/// The words with which a line begins that only uses a name.
const USES: [&str; 9] =
    ["import", "from", "use", "return", "await", "if", "for", "while", "assert"];

const DECLARING: &str = "fn def defp defmodule func function fun sub proc class struct enum trait \
    interface type object module message table const val var local void";

/// What stands near a flag that is parsed, and on the line of one that is passed on.
const PARSING: [&str; 12] = [
    "argument", "opt", "flag", "long", "param", "argv", "case ", "==", "=>", "includes",
    "contains", " in ",
];
const PASSING: [&str; 6] = ["push(", "append(", "extend(", "<<", ".arg(", ".args("];

/// The files and folders that a path may mean.
#[derive(Default)]
pub struct Places {
    /// Where it leads from its document's folder, or from one above that.
    pub exact: Option<String>,
    /// All whose paths end in it.
    pub namesakes: Vec<String>,
}

/// `ending_in` gives the files and folders whose paths end in some names.
pub fn places(
    assertion: &Assertion,
    path: &str,
    is_link: bool,
    ending_in: impl FnOnce(&str) -> Vec<String>,
) -> Places {
    let Some(tail) = joined("", tail_of(path)).filter(|tail| !tail.is_empty()) else {
        return Places::default();
    };
    let namesakes = ending_in(&tail);
    // An import leaves out a file's ending.
    let found = |place: String| {
        let is_at = |it: &&String| it.strip_prefix(&place).is_some_and(|rest| !rest.contains('/'));
        namesakes.iter().find(is_at).cloned()
    };
    let exact = starts(assertion, path, is_link).into_iter().find_map(found);
    Places { exact, namesakes: if is_link { Vec::new() } else { namesakes } }
}

/// Where a path leads from each folder that it may start in, the likeliest first.
pub fn starts(assertion: &Assertion, path: &str, is_link: bool) -> Vec<String> {
    let folders = if is_link { vec![assertion.folder.clone()] } else { assertion.folders() };
    folders.iter().filter_map(|folder| joined(folder, path)).collect()
}

/// The line of code that a name belongs to.
pub struct Home {
    pub file: Arc<SourceFile>,
    pub line: usize,
    /// What the repository only uses may well live on elsewhere.
    pub is_definition: bool,
}

/// Where a name is defined, or else where it is first used. Tests and examples come last, and are a
/// home only to a name of several parts.
pub fn home_of(snapshot: Snapshot, name: &str) -> Option<Home> {
    let mut first_use = None;
    let member = Some(last_part(name).to_owned()).filter(|member| member != name);
    for spelling in spellings(name).into_iter().chain(member) {
        let with_tests = spelling == name && name.split('-').flat_map(parts).nth(1).is_some();
        for file in files_with(snapshot, &spelling, with_tests) {
            if first_use.is_some() && is_sideline(&file.path) && !is_variable(name) {
                break;
            } else if let Some(line) =
                defining_line(&file, name, &spelling, !is_sideline(&file.path))
            {
                return Some(Home { file, line, is_definition: true });
            } else if first_use.is_none() && spelling == name && !is_sideline(&file.path) {
                let is_code = |line: &usize| has_name(file.code_on(*line), name);
                let line = lines_with(&file, name).into_iter().find(is_code);
                first_use = line.map(|line| Home { file, line, is_definition: false });
            }
        }
    }
    first_use
}

/// The line on which a file defines or declares a name, in this spelling or by its last part.
/// Without `in_strings`, a string declares only a variable of the environment.
pub fn defining_line(
    file: &SourceFile,
    name: &str,
    spelling: &str,
    in_strings: bool,
) -> Option<usize> {
    let is_declared = |line: usize| {
        let is_in_string = || {
            ['"', '\'', '`'].iter().any(|it| file.line(line).contains(&format!("{spelling}{it}")))
        };
        declares(file, line, spelling) && (in_strings || is_variable(name) || !is_in_string())
    };
    let is_member = spelling != name && name.ends_with(spelling) && !name.starts_with('-');
    let is_symbol = |line: usize| {
        // Tests are many, and call much.
        may_define(file.line(line), spelling)
            && (!is_sideline(&file.path) || follows_keyword(file.line(line), spelling))
            && (!has_definitions(&file.path)
                && !is_member
                && is_introduced(file.line(line), spelling)
                || file.definitions(name).iter().any(|it| it.lines.contains(&line)))
    };
    lines_with(file, spelling).into_iter().find(|&line| {
        (!is_member && is_declared(line) || is_symbol(line))
            && has_name(file.code_on(line), spelling)
    })
}

/// The files that have a name, in code or in a comment, the smallest first.
pub fn files_with<'a>(
    snapshot: Snapshot<'a>,
    name: &'a str,
    with_tests: bool,
) -> impl Iterator<Item = Arc<SourceFile>> + 'a {
    let (files, wanted) = (snapshot.evidence(), Mention::name(name));
    let holding = |clue| {
        let mut holders = files.holding(&clue);
        holders.retain(|file| with_tests || !file.is_sideline);
        holders
    };
    let mut holders = holding(wanted.exact_clue());
    if !holders.is_empty() && holding(wanted.clue()).len() > MAX_FILES_WITH_A_NAME {
        holders.clear();
    }
    holders.sort_by_cached_key(|it| {
        (it.is_sideline, is_migration(&it.path), it.size, it.path.clone())
    });
    let files = holders.into_iter().filter_map(move |file| snapshot.file(&file.path));
    files.filter(move |file| has_name(&file.text, name))
}

/// The lines on which a program takes a flag.
pub fn declarations_of_flag(file: &SourceFile, flag: &str) -> Vec<usize> {
    let mut lines = Vec::new();
    for spelling in spellings(flag) {
        let is_declared = |line: &usize| {
            declares(file, *line, &spelling) && has_name(file.code_on(*line), &spelling)
        };
        lines.extend(lines_with(file, &spelling).into_iter().filter(is_declared));
    }
    lines
}

pub fn lines_with(file: &SourceFile, name: &str) -> Vec<usize> {
    let places = memmem::find_iter(file.text.as_bytes(), name);
    let mut lines: Vec<_> = places.map(|at| file.line_at(at)).collect();
    lines.dedup();
    lines.retain(|line| has_name(file.line(*line), name));
    lines
}

/// The definitions that a name could mean in a file of code, which is parsed only if it may have one.
pub fn definitions<'f>(file: &'f SourceFile, name: &str) -> Vec<&'f Symbol> {
    if may_be_defined_in(file, name) { file.definitions(name) } else { Vec::new() }
}

pub fn may_be_defined_in(file: &SourceFile, name: &str) -> bool {
    let own = last_part(name);
    file.syntax().purpose == Purpose::Code
        && lines_with(file, own).into_iter().any(|line| may_define(file.line(line), own))
}

/// The name, and the other ways in which code may spell it: `--dry-run` and `dry-run` as `dry_run` or
/// `dryRun`, and `APP_LOG_LEVEL` as `log_level`.
pub fn spellings(name: &str) -> Vec<String> {
    let mut all = vec![name.to_owned()];
    let flag = name.strip_prefix("--no-").or(name.strip_prefix("--"));
    let words: Vec<_> = flag.unwrap_or(name).split('-').flat_map(parts).collect();
    all.extend(name.strip_prefix("--no-").map(|rest| format!("no_{}", rest.replace('-', "_"))));
    let capitalized = |word: &&str| word[..1].to_uppercase() + &word[1..];
    match (flag, &words[..]) {
        _ if !name.is_ascii() => {}
        (Some(_), [word]) => all.extend([
            format!("\"{word}\""),
            format!("'{word}'"),
            format!("{word}:"),
            format!(":{word}"),
        ]),
        (Some(flag), [first, others @ ..]) => {
            let humps: String = others.iter().map(capitalized).collect();
            all.extend([flag.to_owned(), words.join("_"), format!("{first}{humps}")]);
        }
        (None, [first, others @ ..]) if name.contains('-') && !name.contains(['.', '/', ':']) => {
            let humps: String = others.iter().map(capitalized).collect();
            all.extend([words.join("_"), format!("{first}{humps}"), capitalized(first) + &humps]);
        }
        (None, [_, rest @ ..]) if rest.len() > 1 && !name.contains(char::is_lowercase) => {
            // Two underscores part the levels of nested settings.
            let own = name.rsplit("__").next().unwrap_or(name).to_lowercase();
            all.extend([rest.join("_"), rest.join("_").to_lowercase(), own]);
        }
        _ => {}
    }
    all
}

/// Whether a line could define a name, at a glance. It spares parsing the files that only use it.
fn may_define(line: &str, name: &str) -> bool {
    let before = line.split(name).next().unwrap_or_default().trim_start();
    let first = before.split(|c| !is_in_name(c)).next().unwrap_or_default();
    name.chars().all(is_in_name)
        && !before.contains(['=', '"', '#'])
        && !before.trim_end().ends_with(['(', ',', '.', ':'])
        && !USES.contains(&first)
        || before.starts_with("#define")
        || before.ends_with("def self.")
}

/// The same for a language that has no grammar here, in which a glance must decide.
fn is_introduced(line: &str, name: &str) -> bool {
    let rest = line.trim().strip_prefix(name);
    rest.map_or(follows_keyword(line, name), |rest| rest.trim_start().starts_with(['=', '(']))
}

fn follows_keyword(line: &str, name: &str) -> bool {
    let keyword = line.split(name).next().and_then(|before| before.split_whitespace().next_back());
    keyword.is_some_and(|word| is_one_of(DECLARING, word))
}

fn is_variable(name: &str) -> bool {
    name.contains('_') && !name.contains(char::is_lowercase)
}

/// Whether a line brings in a name that is no symbol: a flag, a variable of the environment, a
/// subcommand, a field, a parameter or a key.
fn declares(file: &SourceFile, line: usize, name: &str) -> bool {
    let Some((before, after)) = file.line(line).trim().split_once(name) else { return false };
    let is_variable = is_variable(name);
    if file.syntax().purpose != Purpose::Code {
        // A workflow sets other programs' variables.
        let may_be_key = || {
            let rests = file.line(line).split(name).skip(1);
            rests
                .map(|it| it.trim_start_matches(['"', '\'', ']', ' ', '\t']))
                .any(|it| it.starts_with([':', '=']))
        };
        return !is_variable
            && may_be_key()
            && file.bindings_on(line).iter().any(|binding| binding.key == name);
    }
    let is_quote = |c| "\"'`".contains(c);
    let is_string = name.starts_with(is_quote)
        || (before.ends_with(is_quote) || before.ends_with('.') && is_compound(name))
            && after.starts_with(is_quote);
    let is_string = is_string && (!name.starts_with('-') || is_parsed(file, line));
    let is_first =
        !before.trim_start_matches("pub ").trim_end_matches("self.").contains(is_in_name);
    let is_field = name.ends_with(':') || after.trim_start_matches('?').starts_with(": ");
    // `-n|--dry-run)` in a shell script
    let is_case = name.starts_with('-') && after.starts_with([')', '|']) && !before.contains(' ');
    let is_read = is_variable && (before.ends_with("env.") || after.starts_with(":-"));
    is_string
        || (is_first || before.trim_end().ends_with([',', '('])) && is_field
        || is_case
        || is_read
}

/// Whether the flag on a line is one that the program takes, and not one that it gives to another.
fn is_parsed(file: &SourceFile, line: usize) -> bool {
    let lead = file.lines(line.saturating_sub(2)..line + 1).collect::<String>().to_lowercase();
    let own = file.line(line);
    !PASSING.iter().any(|mark| own.contains(mark)) && PARSING.iter().any(|mark| lead.contains(mark))
}
