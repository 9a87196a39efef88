//! Adding a rule to a section of an instruction file, in the form that the section has.

use std::ops::Range;

use super::markdown::{Heading, Outline};
use crate::domain::error::{Error, Result};
use crate::domain::splice::Splice;
use crate::prose::{BlockKind, Document};

/// What stands around the block that `setup` writes.
pub const BLOCK_BEGIN: &str = "<!-- engmem:begin";
pub const BLOCK_END: &str = "<!-- engmem:end -->";

/// What stands in a file that `setup` writes whole.
pub const OWN_FILE_MARK: &str = "Written by `engmem setup`, which replaces this file.";

/// How the comment after a promoted rule begins.
pub const MERGED_MARK: &str = "<!-- Merged from ";

/// Where that block is, with its marks.
pub fn setup_block(text: &str) -> Option<Range<usize>> {
    let start = text.find(BLOCK_BEGIN)?;
    Some(start..start + text[start..].find(BLOCK_END)? + BLOCK_END.len())
}

/// Whether a path is that of a file that instructs agents or contributors.
pub fn is_instruction_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_in = |folder: &str| format!("/{path}").contains(&format!("/{folder}/"));
    [
        "AGENTS.md",
        "CLAUDE.md",
        "CLAUDE.local.md",
        "GEMINI.md",
        "CONTRIBUTING.md",
        "SKILL.md",
        "copilot-instructions.md",
        ".cursorrules",
    ]
    .contains(&name)
        || name.ends_with(".instructions.md")
        || (is_in("rules") || is_in(".clinerules"))
            && (name.ends_with(".md") || name.ends_with(".mdc"))
            && name != "engmem.mdc"
}

/// The blocks directly under a heading, each without its last line end.
fn blocks(outline: &Outline, heading: &Heading) -> Vec<(BlockKind, Range<usize>)> {
    let content = outline.own_content(heading);
    let mut blocks = Document::parse(outline.text).blocks;
    blocks.retain(|block| {
        block.depth == 0 && content.contains(&block.bytes.start) && block.kind != BlockKind::Html
    });
    let trimmed = |bytes: Range<usize>| bytes.start..outline.text[..bytes.end].trim_end().len();
    blocks.into_iter().map(|block| (block.kind, trimmed(block.bytes))).collect()
}

pub fn section<'o>(outline: &'o Outline, title: &str) -> Result<&'o Heading> {
    let by_anchor = || Vec::from_iter(outline.at_anchor(title));
    match Some(outline.titled(title))
        .filter(|found| !found.is_empty() && !title.contains('~'))
        .unwrap_or_else(by_anchor)[..]
    {
        [only] => Ok(only),
        [] => {
            let titles: Vec<&str> =
                outline.headings.iter().take(20).map(|heading| heading.title.as_str()).collect();
            Err(Error::not_found(format!("it has no section \"{title}\""))
                .with_hint(format!("its sections are: {}", titles.join(", "))))
        }
        _ => Err(Error::ambiguous(format!("it has several sections \"{title}\""))
            .with_hint(format!("say which, as in \"{title}~2\" for the second"))),
    }
}

/// The marker of a list item, as in `- ` or `3. `, and the rest.
fn item(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] = if rest.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
    let rest = marks.iter().find_map(|mark| rest.strip_prefix(mark))?;
    Some((&line[..line.len() - rest.len()], rest))
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\u{0}");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.strip_suffix('|')
        .unwrap_or(row)
        .split('|')
        .map(|cell| cell.trim().replace('\u{0}', "\\|"))
        .collect()
}

/// Where the line that `at` is on ends, before its line end.
fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

/// The splice that adds `rule` with its `mark`, and the name of the form that it takes.
pub fn add(
    outline: &Outline,
    heading: &Heading,
    rule: &str,
    mark: &str,
) -> Result<(Splice, &'static str)> {
    let blocks = blocks(outline, heading);
    let last = |is_it: fn(&BlockKind) -> bool| blocks.iter().rfind(|(form, _)| is_it(form));
    let (table, list) = (
        last(|form| matches!(form, BlockKind::Table { .. })),
        last(|form| matches!(form, BlockKind::List)),
    );
    let is_fenced = rule.starts_with("```") || rule.starts_with("~~~");
    let chosen = match () {
        () if is_fenced => None,
        () if rule.starts_with('|') || rule.contains(" | ") && item(rule).is_none() => {
            table.or(list)
        }
        () => list.or(table),
    };
    let end = blocks.last().map_or(
        heading.line.start + outline.text[heading.line.clone()].trim_end().len(),
        |(_, range)| range.end,
    );
    let (at, text, form) = match (chosen, blocks.last()) {
        (Some((BlockKind::Table { columns }, range)), _) => {
            let row = cells(&rule.replace('\n', " "));
            if row.len() != *columns {
                let header = outline.text[range.clone()].lines().next().unwrap_or_default();
                return Err(Error::invalid(format!(
                    "that section is a table of {columns} columns, and the rule has {}",
                    row.len()
                ))
                .with_hint(format!("write it as a row under {header}")));
            }
            (range.end, format!("\n| {} | {mark}", row.join(" | ")), "a table row")
        }
        (Some((_, range)), _) => {
            let (list, before) = (&outline.text[range.clone()], &outline.text[..range.start]);
            let margin = format!(
                "{}{}",
                &before[before.trim_end_matches(' ').len()..],
                &list[..list.len() - list.trim_start().len()]
            );
            let markers: Vec<&str> = list
                .trim_start()
                .lines()
                .enumerate()
                .filter_map(|(index, line)| {
                    item(if index == 0 { line } else { line.strip_prefix(&margin)? })
                })
                .map(|(marker, _)| marker)
                .collect();
            let last = markers.last().copied().unwrap_or("- ");
            let number = last.trim_end_matches(['.', ')', ' ']);
            // Some lists number every item 1.
            let next = number
                .parse::<u64>()
                .ok()
                .filter(|_| markers.len() == 1 || markers[0] != last)
                .map(|number| number.saturating_add(1).to_string());
            let marker = next.map_or(last.to_owned(), |next| last.replacen(number, &next, 1));
            let gap = if list.replace('\r', "").contains(&format!("\n\n{margin}{last}")) {
                "\n"
            } else {
                ""
            };
            let words = item(rule)
                .map_or(rule, |(_, rest)| rest)
                .replace('\n', &format!("\n{margin}{}", " ".repeat(marker.len())));
            (range.end, format!("{gap}\n{margin}{marker}{words} {mark}"), "a list item")
        }
        _ if is_fenced => (end, format!("\n\n{rule}\n{mark}"), "a code example"),
        // A rule that follows a code example is fenced too, unless it is prose.
        (_, Some((BlockKind::Code { language: Some(language) }, _))) if !is_prose(rule) => {
            (end, format!("\n\n```{language}\n{rule}\n```\n{mark}"), "a code example")
        }
        _ => (
            end,
            format!("\n\n{rule}{}{mark}", if rule.ends_with("```") { "\n" } else { " " }),
            "a paragraph",
        ),
    };
    Ok((Splice::insert(line_end(outline.text, at), outline.fitted(&text)), form))
}

fn is_prose(rule: &str) -> bool {
    let first_word = rule.split([' ', ',']).next().unwrap_or_default();
    let opens_a_sentence = first_word
        .strip_prefix(char::is_uppercase)
        .is_some_and(|rest| rest.chars().all(char::is_lowercase));
    opens_a_sentence || rule.ends_with(['.', '!', '?']) || rule.contains('`')
}

/// The splices that put `rule` in place of `old`, which must stand once in `within`.
pub fn replace(
    outline: &Outline,
    within: Range<usize>,
    old: &str,
    rule: &str,
    mark: &str,
) -> Result<Vec<Splice>> {
    let old = outline.fitted(old.trim());
    let places: Vec<usize> = outline.text[within.clone()]
        .match_indices(&old)
        .map(|(at, _)| within.start + at)
        .take(2)
        .collect();
    let at = match places[..] {
        [only] if !old.is_empty() => only,
        [] => {
            return Err(Error::not_found("the text to replace is not there")
                .with_hint("quote the existing rule to the letter"));
        }
        _ => {
            return Err(Error::ambiguous("the text to replace is there more than once")
                .with_hint("quote more of the rule"));
        }
    };
    let bars = |text: &str| text.replace("\\|", "").matches('|').count();
    let is_in_row = outline.text[..at + old.len()]
        .lines()
        .next_back()
        .is_some_and(|line| line.trim_start().starts_with('|'));
    if is_in_row && (bars(rule) != bars(&old) || rule.contains('\n')) {
        return Err(Error::invalid("the rule would change the shape of the table")
            .with_hint("keep it on one line, and write a bar inside a cell as \\|"));
    }
    let is_whole_item = item(&old).is_some();
    let rule = match (item(&old), item(rule)) {
        (Some((marker, _)), None) => format!("{marker}{rule}"),
        (_, Some((_, words))) if !is_whole_item => words.to_owned(),
        _ => rule.to_owned(),
    };
    // Inside a code block the mark would become part of the example.
    let is_around = |(form, range): &(BlockKind, Range<usize>)| {
        matches!(form, BlockKind::Code { language: Some(_) }) && range.contains(&at)
    };
    let code = outline
        .headings
        .iter()
        .rfind(|heading| heading.line.start < at)
        .and_then(|heading| blocks(outline, heading).into_iter().find(is_around));
    let mark = match code {
        Some((_, range)) => {
            Splice::insert(line_end(outline.text, range.end), outline.fitted(&format!("\n{mark}")))
        }
        None => Splice::insert(line_end(outline.text, at + old.len()), format!(" {mark}")),
    };
    Ok(vec![Splice { bytes: at..at + old.len(), text: outline.fitted(&rule) }, mark])
}

/// Each line of a file that could be a rule, with its number.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_rule = |line: &&str| !line.starts_with('#') && line.split_whitespace().nth(2).is_some();
    (1..).zip(text.lines().map(str::trim)).filter(move |(_, line)| is_rule(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::patch::PatchedFile;

    fn added(section_text: &str, rule: &str) -> Result<String> {
        let (head, tail) = ("\u{feff}# Top\n\n## **Rules**\n", "\n### Below\n\n- other\n");
        let mut results = Vec::new();
        for line_end in ["\n", "\r\n"] {
            let text = format!("{head}{section_text}{tail}").replace('\n', line_end);
            let outline = Outline::of(&text);
            let splice = add(&outline, section(&outline, "## rules")?, rule, "<!-- M -->")?.0;
            results.push(PatchedFile::new("f", &text, Some(vec![splice])).applied_to(&text));
        }
        assert_eq!(results[0].replace('\n', "\r\n"), results[1]);
        Ok(results[0].strip_prefix(head).unwrap().strip_suffix(tail).unwrap().to_owned())
    }

    #[test]
    fn a_rule_takes_the_form_of_its_section() {
        for (before, rule, after) in [
            ("", "New.", "\nNew. <!-- M -->\n"),
            ("\nOld.  \n\n---\n", "New.", "\nOld.  \n\nNew. <!-- M -->\n\n---\n"),
            (
                "\n* a\n  - b\n\nEnd.\n",
                "- New\nmore",
                "\n* a\n  - b\n* New\n  more <!-- M -->\n\nEnd.\n",
            ),
            ("\n1. a\n\n2. b\n", "New", "\n1. a\n\n2. b\n\n3. New <!-- M -->\n"),
            (
                "\n| a | b |\n|---|---|\n| 1 | 2 |\n",
                "x \\| y | z",
                "\n| a | b |\n|---|---|\n| 1 | 2 |\n| x \\| y | z | <!-- M -->\n",
            ),
            (
                "\n```sh\n# no heading\n```\n",
                "make test",
                "\n```sh\n# no heading\n```\n\n```sh\nmake test\n```\n<!-- M -->\n",
            ),
        ] {
            assert_eq!(added(before, rule).unwrap(), after);
        }
        assert!(
            added("\n| a | b |\n|---|---|\n", "Just words.")
                .unwrap_err()
                .to_string()
                .contains("2 columns")
        );
    }
}
