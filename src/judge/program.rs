//! The repository's own programs, and the lines that declare their subcommands and flags.

use std::sync::Arc;

use super::Judge;
use super::argument::Argument;
use super::assertion::Assertion;
use super::collection::has_words;
use super::home::{declarations_of_flag, lines_with, starts};
use super::mention::Mention;
use super::versions::is_manifest;
use crate::code::keys::{has_name, is_in_name, parts};
use crate::code::paths::{folder_of, name_of};
use crate::code::{Clue, Question, Snapshot, SourceFile, is_program, is_sideline};

/// A word that is in more files than this is too common to find its declaration by.
const MAX_FILES_READ: usize = 400;

/// Words that stand beside a subcommand's name where it is declared.
const DECLARING: [&str; 8] = ["command", "parser", "typer", "cmd", "use:", "case ", "argv", "verb"];

/// The calls that put one command under another.
const HOOKING: [&str; 5] = ["AddCommand", "addCommand", "add_command", "add_typer", "subcommand"];

/// Folders that have a file for each subcommand.
const COMMAND_FOLDERS: [&str; 4] = ["commands", "command", "cmd", "subcommands"];

/// A line that brings in a subcommand or a flag.
pub struct Declaration {
    pub file: Arc<SourceFile>,
    pub line: usize,
}

impl Declaration {
    /// Whether it stands where a command needs it.
    pub fn serves(&self, argument: &Argument) -> bool {
        argument.is_for_script() || argument.parents.last().is_none_or(|it| self.is_under(it))
    }

    /// Whether its path, its line or the blocks around it name a subcommand.
    pub fn is_under(&self, parent: &str) -> bool {
        let (file, line) = (&self.file, self.line);
        let headers = file.outline().headers(line).take(2);
        let mut lines = headers.chain([line]).map(|line| file.code_on(line));
        has_words(&file.path, parent) || lines.any(|code| has_words(code, parent))
    }
}

/// The script at the path that a command gives.
pub fn script(snapshot: Snapshot, assertion: &Assertion, program: &str) -> Option<Arc<SourceFile>> {
    let mut places = starts(assertion, program, false).into_iter();
    snapshot.file(&places.find(|place| snapshot.ending_in(place).contains(place))?)
}

/// Whether a manifest gives the name to a package or to one of its programs, or a folder of programs has it.
pub fn is_own(judge: &Judge, program: &str) -> bool {
    let tracker = &judge.tracker;
    let names_it = |file: Arc<SourceFile>| {
        lines_with(&file, program).into_iter().any(|line| {
            let is_name = |binding: &crate::code::Binding| {
                let value = file.text[binding.value.clone()].trim_matches(['"', '\'']);
                let is_entry = value.contains([':', '/'])
                    && value.contains('.')
                    && !value.contains(['@', ' '])
                    && !value.contains("//");
                let has_program =
                    file.path.ends_with("Cargo.toml") || file.text.contains("\"bin\"");
                binding.key == "name" && value == program && has_program
                    || binding.key == program && is_entry
            };
            file.bindings_on(line).iter().any(is_name)
                || file.line(line).starts_with("module ")
                    && name_of(file.line(line).trim()) == program
        })
    };
    judge.programs.get_or_init(&program.to_owned(), || {
        let has = |folder: &&str| {
            !tracker.ask(Question::EndingIn(format!("{folder}/{program}"))).found.is_empty()
        };
        let holders = || tracker.ask(Question::Holding(Mention::name(program).clue())).paths();
        let is_own_manifest = |path: &String| is_manifest(path) && !is_sideline(path);
        ["cmd", "bin", "exe"].iter().any(has)
            || holders()
                .filter(is_own_manifest)
                .filter_map(|it| tracker.tree.file(&it))
                .any(names_it)
    })
}

/// What a file must have to declare an argument.
pub fn clue(argument: &str) -> Clue {
    let words =
        argument.trim_start_matches("--no-").split(['-', '_', ':']).filter(|it| it.len() > 1);
    Clue {
        marks: words.flat_map(|word| Mention::word(word).clue().marks).collect(),
        needs_all: true,
    }
}

/// The declarations of an argument in the programs among these files. None if they are too many to read.
pub fn declarations(
    argument: &str,
    mut paths: Vec<String>,
    read: impl Fn(&str) -> Option<Arc<SourceFile>>,
) -> Option<Vec<Declaration>> {
    paths.retain(|path| is_program(path) && !is_sideline(path));
    let files = paths.iter().filter_map(|path| read(path));
    (paths.len() <= MAX_FILES_READ)
        .then(|| files.flat_map(|file| declarations_in(&file, argument)).collect())
}

pub fn declarations_in(file: &Arc<SourceFile>, argument: &str) -> Vec<Declaration> {
    let lines = if argument.starts_with('-') {
        declarations_of_flag(file, argument)
    } else {
        subcommand_lines(file, argument)
    };
    lines.into_iter().map(|line| Declaration { file: file.clone(), line }).collect()
}

pub fn subcommand_lines(file: &SourceFile, name: &str) -> Vec<usize> {
    let words = || name.split(['-', '_', ':']).flat_map(parts);
    let variant: String = words().map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let function = words().collect::<Vec<_>>().join("_");
    let above = |line: usize| line.checked_sub(1).map_or("", |above| file.line(above).trim());
    let is_named = |line: &usize| {
        let text = file.line(*line).trim();
        // The variable before it may have its name too.
        let at = text.find(&format!("\"{name}")).map(|quote| quote + 1).or(text.find(name));
        let Some(at) = at else { return false };
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_string = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'', ' ']);
        let lead = if before.contains(is_in_name) && !before.starts_with("name") {
            before
        } else {
            above(*line)
        };
        let is_arm = after.get(1..).is_some_and(|rest| rest.trim_start().starts_with("=>"));
        is_string && (is_arm || DECLARING.iter().any(|word| lead.to_lowercase().contains(word)))
            || before == "cmd "
            || after.starts_with([')', '|']) && !before.contains([' ', '('])
    };
    let is_variant = |line: &usize| {
        let rest = file.line(*line).trim().strip_prefix(&variant);
        rest.is_some_and(|rest| rest == "," || rest == " {" || rest.starts_with('('))
            && has_name(&file.text, "Subcommand")
    };
    let is_function = |line: &usize| {
        let is_unnamed = |decorator: &str| {
            decorator.starts_with('@')
                && (decorator.contains("command") || decorator.contains("group"))
                && !decorator.contains("(\"")
        };
        let lead = file.lines(0..*line).rev().map(str::trim).take_while(|it| !it.is_empty());
        file.line(*line).contains(&format!("def {function}(")) && lead.into_iter().any(is_unnamed)
    };
    let mut lines: Vec<_> = lines_with(file, name).into_iter().filter(is_named).collect();
    lines.extend(lines_with(file, &variant).into_iter().filter(is_variant));
    lines.extend(lines_with(file, &function).into_iter().filter(is_function));
    lines.retain(|line| !file.code_on(*line).is_empty());
    lines
}

/// Whether some line joins a subcommand to its parent, as `adminCmd.AddCommand(resetCmd)` does.
pub fn is_hooked_in(judge: &Judge, parent: &str, name: &str) -> bool {
    let both = format!("{parent}-{name}");
    let hooks_it_in = |file: &SourceFile| {
        let mut lines = HOOKING.iter().flat_map(|call| lines_with(file, call));
        lines.any(|line| has_words(file.code_on(line), &both))
    };
    let is_own = |path: &str| is_program(path) && !is_sideline(path);
    judge.tracker.find_file_among(clue(&both), is_own, hooks_it_in).unwrap_or(true)
}

/// Whether a folder of subcommands has a file or a folder for this one.
pub fn has_own_file(judge: &Judge, name: &str) -> bool {
    let spellings = [name.to_owned(), name.replace('-', "_")];
    let mut places =
        spellings.into_iter().flat_map(|it| judge.tracker.ask(Question::EndingIn(it)).paths());
    places.any(|place| COMMAND_FOLDERS.contains(&name_of(folder_of(&place))))
}
