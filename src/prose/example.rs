//! The lines of a code block that say something of the repository: commands, and drawn trees.

use std::ops::Range;

use super::document::Block;
use super::listing;
use super::sentence::{Form, Sentence, Stance};
use crate::domain::words::is_one_of;

const SHELLS: &str = "sh bash zsh fish shell console shell-session terminal powershell pwsh ps1 \
    cmd bat tree env dotenv";

/// A block in one of these shows a tree, or what a command prints.
const PLAIN_TEXT: &str = "text txt plain plaintext";

const CONTROL_WORDS: &str = "if elif for foreach while function return";

/// The words with which a comment begins that warns against the commands below it.
const WARNINGS: &str = "bad wrong";

const TREE_MARKS: &str = "│├└─┬┣┗┃━|`+\\-";

/// A line without its end, and where it begins.
type Line<'t> = (usize, &'t str);

pub fn lines(block: &Block, info: Option<&str>, source: &str) -> Vec<Sentence> {
    let language = info.and_then(|info| info.split([' ', ',']).next()).unwrap_or_default();
    let language = language.to_lowercase();
    let is_output = is_one_of(PLAIN_TEXT, &language);
    let mut lines = Vec::new();
    for span in &block.spans {
        let mut start = span.bytes.start;
        for line in source[span.bytes.clone()].split_inclusive('\n') {
            lines.extend((!line.trim().is_empty()).then_some((start, line.trim_end())));
            start += line.len();
        }
    }
    if !language.is_empty() && !is_output && !is_one_of(SHELLS, &language) {
        return listing::lines(&language, &lines);
    }
    let is_drawn = |(_, line): &Line| line.contains(['├', '└', '┣']) || line.contains("|--");
    let is_folder = |(_, line): &Line| entry_in(line).is_some_and(|at| line[at].ends_with('/'));
    if lines.iter().any(is_drawn) || lines.first().is_some_and(is_folder) {
        tree(&lines)
    } else {
        commands(&lines, is_output)
    }
}

fn tree(lines: &[Line]) -> Vec<Sentence> {
    let mut above = Vec::<(usize, &str)>::new();
    let entry = |&(start, line): &Line<'_>| -> Option<(usize, Range<usize>)> {
        let name = entry_in(line)?;
        Some((line[..name.start].chars().count(), start + name.start..start + name.end))
    };
    let mut entries = Vec::new();
    for line @ &(start, text) in lines {
        let Some((column, bytes)) = entry(line) else { continue };
        let name = &text[bytes.start - start..bytes.end - start];
        above.retain(|(other, _)| *other < column);
        // A label may have its folder in brackets, as in "Tools (src/tools/)".
        let folder =
            text.split(['(', ')']).nth(1).filter(|it| it.ends_with('/') && !it.contains(' '));
        match folder.filter(|_| !name.contains(['.', '/'])) {
            Some(folder) => above = vec![(column, folder.trim_matches('/'))],
            None => above.push((column, name.trim_end_matches('/'))),
        }
        let names: Vec<_> = above.iter().map(|(_, name)| *name).collect();
        let mut sentence = Sentence::default();
        sentence.form = Form::TreeEntry { path: names.join("/") };
        sentence.cover(&(bytes.start..start + text.len()));
        sentence.push(name, bytes);
        entries.push(sentence);
        entries.extend(remark(*line));
    }
    entries
}

/// The name on a line of a tree.
pub(super) fn entry_in(line: &str) -> Option<Range<usize>> {
    let start = line.find(|c: char| c.is_alphanumeric() || "._@#".contains(c))?;
    let is_drawing =
        |c: char| c.is_whitespace() || TREE_MARKS.contains(c) || !c.is_ascii() || c == '/';
    let name = line[start..].split_whitespace().next().filter(|name| !name.starts_with('#'))?;
    let name = name.trim_end_matches(',');
    line[..start].chars().all(is_drawing).then_some(start..start + name.len())
}

fn commands(lines: &[Line], is_output: bool) -> Vec<Sentence> {
    // Where commands have a prompt, the other lines are their output.
    let has_prompts = is_output || lines.iter().any(|(_, it)| it.trim_start().starts_with("$ "));
    // A program illustrates a technique, and its names are its own.
    let is_program = lines.iter().any(|(_, it)| {
        is_one_of(CONTROL_WORDS, first_word(it)) || it.ends_with([',', '(']) || it.ends_with(" {")
    });
    let mut is_warned_against = false;
    let mut commands = Vec::new();
    let mut folder = None::<String>;
    for parts in lines.chunk_by(|(_, line), _| line.ends_with('\\')) {
        let first = parts[0].1.trim_start();
        if let Some(comment) = first.strip_prefix('#') {
            let word = first_word(comment).trim_end_matches(':').to_lowercase();
            is_warned_against = is_one_of(WARNINGS, &word);
            commands.extend(
                remark(parts[0]).filter(|_| !(is_program || has_prompts || is_warned_against)),
            );
        }
        let Some(typed) = first.strip_prefix("$ ").or((!has_prompts).then_some(first)) else {
            continue;
        };
        // The folder of a fresh clone is the repository's root.
        let enters_clone =
            commands.last().is_some_and(|it: &Sentence| it.text.starts_with("git clone"))
                && typed.starts_with("cd ")
                && !typed.contains('/');
        if !is_command(typed) || enters_clone {
            continue;
        }
        let mut command = Sentence::default();
        command.form = Form::Command { folder: folder.clone() };
        let first = (parts[0].0 + parts[0].1.len() - typed.len(), typed);
        for &(start, line) in [&first].into_iter().chain(&parts[1..]) {
            let code = line.split(" #").next().unwrap_or(line).trim_end_matches('\\');
            command.push(code, start..start + line.len());
        }
        command.code.push(0..command.text.len());
        if is_program || is_warned_against {
            command.stances.push((0..usize::MAX, Stance::Hedged));
        }
        let mut words = command.text.split([' ', ';']);
        if let (Some("cd"), Some(into)) = (words.next(), words.next()) {
            folder = Some(folder.map_or(into.to_owned(), |from| format!("{from}/{into}")));
        }
        let is_hedged = !command.stances.is_empty();
        commands.push(command);
        commands.extend(parts.last().copied().and_then(remark).filter(|_| !is_hedged));
    }
    commands
}

fn remark((start, line): Line) -> Option<Sentence> {
    let is_mark = |(at, _): &(usize, &str)| *at == 0 || line[..*at].ends_with(char::is_whitespace);
    let (at, mark) = line.match_indices("# ").find(is_mark)?;
    let at = at + mark.len();
    let mut remark = Sentence::default();
    remark.form = Form::Remark;
    remark.push(&line[at..], start + at..start + line.len());
    Some(remark)
}

fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default()
}

/// False for a comment, a label, a sentence or a figure in some output, and a line of a program.
fn is_command(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    (!first.starts_with(|c: char| "#$[(&".contains(c) || c.is_numeric())
        || first.starts_with('$') && first.contains('/') && !first.contains(['(', '=']))
        && !first.ends_with(':')
        && !(first.starts_with(char::is_uppercase) && first.chars().skip(1).all(char::is_lowercase))
        && !is_one_of(CONTROL_WORDS, first)
        && words.next() != Some("=")
}
