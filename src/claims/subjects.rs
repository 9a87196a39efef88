//! What a claim says is in the repository. Most of it never was, which history will show.

use std::mem::discriminant;

use percent_encoding::percent_decode_str;

use super::runners::{Task, tasks_in};
use super::split::{Claim, Piece};
use super::values::Statement;
use super::versions::{self, Version};
use crate::code::keys::{is_in_name, parts};
use crate::domain::mention::{is_said_to_be_gone, without_examples};
use crate::domain::words::is_one_of;
use crate::outlook::is_compound;

/// A sentence with more is a table of data.
const MAX_SUBJECTS: usize = 200;

/// Programs that run the next word, which is then the real program.
const LAUNCHERS: &str = "sudo time env export set source . exec xargs watch sh bash zsh pwsh python \
    python3 py node tsx ts-node deno bun bunx npx uv uvx pipx poetry pdm bundle ruby perl php run -m \
    -File";

/// Programs that no repository which merely uses them defines the flags of.
const COMMON_TOOLS: &str = "git gh docker docker-compose podman kubectl helm npm pnpm yarn cargo \
    rustup go pip pip3 pytest ruff mypy tox make cmake gradle gradlew mvn dotnet curl wget brew apt \
    apt-get tsc eslint prettier jest vitest playwright rails rake rubocop terraform aws gcloud az \
    grep rg find ls rm cp tar pre-commit";

/// The endings of files, where `a.b` could also be a name in code.
const ENDINGS: &str = "md mdx mdc rst txt json jsonc yml yaml toml ini cfg conf lock env xml html \
    css scss sql sh bash ps1 psm1 bat py rs go js mjs cjs jsx ts mts tsx vue svelte java kt kts \
    gradle rb php cs c h cc cpp hpp swift proto png svg jpg gif example";

pub struct Subject {
    /// As the document has them, so that history can say when they were written.
    pub words: String,
    pub thing: Thing,
    /// Whether it is only offered as an example, or as what not to use.
    pub is_aside: bool,
}

pub enum Thing {
    Path(String, Reach),
    Task(Task),
    /// An identifier, a setting, a variable, a subcommand or a flag.
    Name,
    /// A flag of the script at this path.
    FlagOf(String),
    Version(Version),
    /// Whatever values the claim gives.
    Values(Statement),
}

/// Where a path may start from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// The document's own folder, as for a link.
    Beside,
    /// Any folder, as in a sentence or a command.
    Anywhere,
}

pub fn subjects(claim: &Claim) -> Vec<Subject> {
    let mut found = Vec::<(String, Thing)>::new();
    for (at, piece) in claim.pieces.iter().enumerate() {
        let known = found.len();
        match piece {
            Piece::Prose(text) => read_words(text, false, &mut found),
            Piece::Code(code) => {
                let commands = code.split(['|', ';']).flat_map(|part| part.split("&&"));
                commands.for_each(|command| read_words(command, true, &mut found));
            }
            Piece::Link(target) => found.extend(link(target)),
            Piece::Entry(names) => found.extend(names.last().and_then(|last| {
                Some((last.clone(), Thing::Path(path_in(&names.join("/"))?, Reach::Anywhere)))
            })),
        }
        // A link's words only label it: what counts is where it leads.
        if let (Some(Piece::Link(_)), Piece::Prose(text) | Piece::Code(text)) =
            (claim.pieces[..at].last(), piece)
            && found.get(known).is_some_and(|(words, thing)| {
                matches!(thing, Thing::Path(..)) && text.starts_with(words)
            })
        {
            found.remove(known);
        }
    }
    let plain = claim.plain();
    let versions = versions::in_prose(&plain).into_iter();
    found.extend(versions.map(|version| (version.number.clone(), Thing::Version(version))));
    let asserted = if found.is_empty() { String::new() } else { without_examples(&plain) };
    let is_optional =
        ["if it exists", "if present", "if one exists"].iter().any(|it| plain.contains(it));
    let mut subjects = Vec::<Subject>::new();
    for (words, thing) in found.into_iter().take(MAX_SUBJECTS) {
        let is_same = |other: &Subject| {
            other.words == words && discriminant(&other.thing) == discriminant(&thing)
        };
        if !subjects.iter().any(is_same) && !is_said_to_be_gone(&plain, &words) {
            let is_example = plain.contains(&words) && !asserted.contains(&words);
            let is_aside = is_example || is_optional || is_warned_against(&plain, &words);
            subjects.push(Subject { words, thing, is_aside });
        }
    }
    // A value in a command is the example's own choice.
    let is_sentence = claim.pieces.iter().any(|piece| matches!(piece, Piece::Prose(_)));
    let values = is_sentence.then(|| Statement::of(plain)).flatten().map(Thing::Values);
    subjects.extend(values.map(|thing| Subject { words: String::new(), thing, is_aside: false }));
    subjects
}

/// "Use `b`, not `a`" stays true when `a` goes.
fn is_warned_against(plain: &str, words: &str) -> bool {
    const AGAINST: [&str; 14] = [
        "not ",
        "n't ",
        "never ",
        "no ",
        "avoid ",
        "instead of ",
        "rather than ",
        "old ",
        "legacy ",
        "deprecated ",
        "previous",
        "was ",
        "were ",
        "measured ",
    ];
    let before = plain.split(words).next().unwrap_or_default().to_lowercase();
    if before.trim_start().starts_with("the old ") {
        return true;
    }
    let clause = before.rsplit([';', ':', '—', '(']).next().unwrap_or_default();
    let nearest: Vec<_> = clause.split_whitespace().rev().take(5).collect();
    let nearest = nearest.iter().rev().map(|word| format!(" {word}")).collect::<String>() + " ";
    AGAINST.iter().any(|word| {
        nearest.contains(&format!(" {word}")) || *word == "n't " && nearest.contains(word)
    })
}

fn link(target: &str) -> Option<(String, Thing)> {
    let written = target.split(['#', '?']).next().filter(|path| !path.contains(':'))?;
    let path = percent_decode_str(written).decode_utf8_lossy();
    (!path.is_empty()).then(|| (written.to_owned(), Thing::Path(path.into(), Reach::Beside)))
}

fn read_words(text: &str, is_code: bool, found: &mut Vec<(String, Thing)>) {
    let words = text.split_whitespace().map(|word| {
        let word = word.trim_start_matches(['"', '\'', '(', '[', '“']);
        let word = word.trim_end_matches(['"', '\'', ')', ']', ',', ':', '!', '?', '”']);
        word.strip_suffix('.')
            .filter(|rest| !rest.is_empty() && !rest.ends_with('.'))
            .unwrap_or(word)
    });
    let words: Vec<_> = words.collect();
    let tasks = tasks_in(&words, is_code);
    let is_program =
        |word: &&str| !is_one_of(LAUNCHERS, word) && !word.contains('=') && !word.starts_with('-');
    let program = words.iter().position(is_program).filter(|_| is_code && words.len() > 1);
    let script = program.and_then(|at| path_in(words[at])).filter(|path| is_file_name(path));
    let mut is_foreign = program.is_some_and(|at| {
        is_one_of(COMMON_TOOLS, words[at].trim_start_matches("./"))
            || words[..at].contains(&"uv") && !words[..at].contains(&"run")
    });
    for (at, &word) in words.iter().enumerate() {
        if word.contains("://") || tasks.iter().any(|task| task.name == word) {
            continue;
        }
        is_foreign &= word != "--";
        let (word, value) = word.split_once('=').unwrap_or((word, ""));
        let before = at.checked_sub(1).map_or("", |before| words[before]);
        if word.starts_with('-') {
            let is_long = word.strip_prefix("--").is_some_and(|name| {
                name.len() > 2 && name.chars().all(|c| is_in_name(c) || c == '-')
            });
            if is_long && !is_foreign && program.is_none_or(|program| program < at) {
                let things = script.clone().map(Thing::FlagOf).into_iter().chain([Thing::Name]);
                found.extend(things.map(|thing| (word.to_owned(), thing)));
            }
        } else if before == "-m" && word.contains('.') {
            found.push((word.into(), Thing::Path(word.replace('.', "/"), Reach::Anywhere)));
        } else if is_code && at == 0 && words[0].contains("=$") {
            // The example's own variable.
        } else {
            let is_subcommand = !is_foreign && program.is_some_and(|program| program + 1 == at);
            read_word(
                word,
                is_code && (words.len() == 1 || is_subcommand || before == "cd"),
                is_code,
                found,
            );
        }
        read_word(value.trim_matches(['"', '\'']), false, is_code, found);
    }
    found.extend(tasks.into_iter().map(|task| (task.name.clone(), Thing::Task(task))));
}

/// A word that `stands_alone` is meant as a name even if it looks like any other.
fn read_word(word: &str, stands_alone: bool, is_code: bool, found: &mut Vec<(String, Thing)>) {
    let is_file = is_file_name(word.split([':', '#']).next().unwrap_or(word));
    let has_folder = word.contains(['/', '\\']);
    if (is_file
        || has_folder && (is_code || word.ends_with('/') || word.matches('/').count() > 1)
        || word.split_once('.').is_some_and(|(stem, _)| stands_alone || is_compound(stem)))
        && let Some(path) = path_in(word)
    {
        let written = word.split([':', '#']).next().unwrap_or(word);
        found.push((written.into(), Thing::Path(path, Reach::Anywhere)));
    }
    let is_examples_own = word.starts_with('$') && word.contains(char::is_lowercase);
    if is_file || has_folder || is_examples_own || word.contains(['*', '<', '…']) {
        return;
    }
    let names = word.split(|c: char| !(is_in_name(c) || is_code && c == '-'));
    let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
    for (position, name) in names.iter().enumerate() {
        let is_marked = is_compound(name)
            || name.len() > 3 && word.contains(&format!("{name}("))
            || name.contains('-') && parts(name).next().is_some()
            || stands_alone && position + 1 == names.len() && name.len() > 3;
        let is_whole = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !name.ends_with(['_', '-']);
        if is_marked && is_whole {
            found.push(((*name).to_owned(), Thing::Name));
        }
    }
}

fn is_file_name(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, ending)| is_one_of(ENDINGS, ending))
}

/// As much of a word as is a literal path in a repository: `src` of `src/**/*.rs`, and `a.py` of `a.py:3`.
fn path_in(word: &str) -> Option<String> {
    let word = word.replace('\\', "/");
    let word = word.split([':', '#']).next()?;
    let literal = match word.find(['*', '<', '{', '$', '…']).or_else(|| word.find("...")) {
        Some(at) => word[..at].rsplit_once('/')?.0,
        None => word,
    };
    let path = literal.trim_start_matches('@').trim_end_matches('/');
    (path.contains(char::is_alphabetic) && !path.starts_with('~')).then(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::split::claims;

    fn read(markdown: &str) -> Vec<String> {
        let describe = |subject: Subject| match subject.thing {
            Thing::Path(path, _) => format!("path {path}"),
            Thing::Task(task) => format!("task {}", task.name),
            Thing::FlagOf(script) => format!("{} of {script}", subject.words),
            _ => format!("{}{}", subject.words, if subject.is_aside { "?" } else { "" }),
        };
        let all = claims(markdown, markdown);
        all.iter().flat_map(subjects).map(describe).filter(|it| !it.is_empty()).collect()
    }

    #[test]
    fn each_word_is_read_for_what_it_could_be() {
        assert_eq!(read("Run `npm run lint:fix` on `src/**/*.ts`."), ["task lint:fix", "path src"]);
        assert_eq!(
            read("`APP_MODE=dev uv run --frozen tools/x.py --all`"),
            ["APP_MODE", "path tools/x.py", "--all of tools/x.py", "--all"]
        );
        assert_eq!(
            read("`cargo run --locked -- --dry-run`, `tool sync --force`"),
            ["--dry-run", "sync", "--force"]
        );
        assert_eq!(
            read("Call new_way(), not old_way. See [it](a%20b.md#c)."),
            ["new_way", "old_way?", "path a b.md"]
        );
        assert_eq!(
            read("Wait. The old helpers for tests and the slow `old_way` are off."),
            ["old_way?"]
        );
        assert_eq!(read("`old_way` was removed, as https://example.com/a_b.md says."), [""; 0]);
    }
}
