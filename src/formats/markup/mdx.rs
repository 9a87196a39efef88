//! MDX as Markdown: without its comments, its imports and exports, and the tags of its components.

use crate::prose::front_matter;
use crate::prose::silence::IGNORE;

/// What the next line continues.
#[derive(Clone, Copy)]
enum Within<'t> {
    Prose,
    /// Code, behind this fence.
    Code(&'t str),
    Comment,
    /// `import` or `export`, which a blank line ends.
    Script,
    /// A tag whose attributes take several lines.
    Tag,
}

pub fn to_markdown(text: &str) -> String {
    let (head, body) =
        text.split_at(front_matter::locate(text).ok().flatten().map_or(0, |it| it.1));
    let mut markdown = head.to_owned();
    let mut within = Within::Prose;
    // MDX has no indented code, and the children of a component are indented at will.
    let mut margin = Some(0);
    let mut begins_block = true;
    for line in body.trim_start_matches('\u{feff}').lines() {
        let words = line.trim();
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        let mut kept = String::new();
        match within {
            Within::Code(fence) => {
                if words.starts_with(fence) && fence_of(words) == Some(words) {
                    within = Within::Prose;
                }
                kept += &line[indent.min(margin.unwrap_or(0))..];
            }
            Within::Comment => within = without_comments(line, true, &mut kept),
            _ if words.is_empty() => within = Within::Prose,
            Within::Script => {}
            Within::Tag if words.ends_with('>') => within = Within::Prose,
            Within::Tag => {}
            Within::Prose if begins_block && is_script(line) => within = Within::Script,
            Within::Prose if is_only_tags(words) => {
                within = if words.ends_with('>') { Within::Prose } else { Within::Tag };
                margin = None;
            }
            Within::Prose => {
                let own = &line[*margin.insert(indent.min(margin.unwrap_or(indent)))..];
                within = match fence_of(words) {
                    Some(fence) => {
                        kept += own;
                        Within::Code(fence)
                    }
                    None => without_comments(own, false, &mut kept),
                };
            }
        }
        begins_block = kept.trim().is_empty();
        markdown.extend([&kept, "\n"]);
    }
    markdown
}

fn is_script(line: &str) -> bool {
    line.starts_with("import ") || line.starts_with("export ")
}

/// The backticks or tildes with which a line opens or closes a block of code.
fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let rest = line.trim_start_matches(mark);
    Some(&line[..line.len() - rest.len()]).filter(|fence| fence.len() >= 3 && !rest.contains('`'))
}

/// Whether a line has tags and nothing between them. The last may be unfinished.
fn is_only_tags(line: &str) -> bool {
    line.split_inclusive('>').map(str::trim_start).all(|tag| {
        let name = tag.strip_prefix('<').map(|name| name.trim_start_matches('/'));
        name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '>'))
    })
}

/// Adds a line to `kept` without its comments. One that silences becomes a comment of HTML.
fn without_comments(mut line: &str, mut is_open: bool, kept: &mut String) -> Within<'static> {
    let mut silencers = Vec::new();
    while !line.is_empty() {
        if is_open {
            let end = line.split_once("*/");
            let (comment, rest) = end.unwrap_or((line, ""));
            let words = comment.split(|c: char| !c.is_alphanumeric() && c != '-');
            silencers.extend(words.filter(|word| word.starts_with(IGNORE)));
            is_open = end.is_none();
            line = rest.trim_start().strip_prefix('}').unwrap_or(rest);
        } else if let Some((before, comment)) = split_at_comment(line) {
            *kept += before;
            (line, is_open) = (comment, true);
        } else {
            *kept += line;
            break;
        }
    }
    // At the start of a line, it would make HTML of the words after it.
    kept.extend(silencers.into_iter().map(|word| format!("<!-- {word} -->")));
    if is_open { Within::Comment } else { Within::Prose }
}

/// What stands before and after the first `{/*` that is outside code.
fn split_at_comment(line: &str) -> Option<(&str, &str)> {
    let mut is_in_code = false;
    for (at, mark) in line.match_indices(['`', '{']) {
        if mark == "`" {
            is_in_code ^= !line[..at].ends_with('`');
        } else if !is_in_code && let Some(rest) = line[at + 1..].trim_start().strip_prefix("/*") {
            return Some((&line[..at], rest));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::super::assert_lines;
    use super::*;

    #[test]
    fn comments_go_and_silencers_stay() {
        assert_lines(
            to_markdown,
            &[
                ("{/* engmem-ignore-section */}", "<!-- engmem-ignore-section -->"),
                ("{ /* engmem-ignore: old */ } Run `a`.", " Run `a`.<!-- engmem-ignore -->"),
                ("One {/* two */}three {/*", "One three "),
                ("", ""),
                ("Run `b`. */} Four", " Four"),
                ("Write `{/* this */}` or ``{/*``.", "Write `{/* this */}` or ``{/*``."),
            ],
        );
    }

    #[test]
    fn scripts_and_tags_go_and_code_stays() {
        assert_lines(
            to_markdown,
            &[
                ("import {", ""),
                ("  Tabs } from './tabs.js'", ""),
                ("", ""),
                ("You may", "You may"),
                ("import a file.", "import a file."),
                ("<Tabs><Tab", ""),
                ("    title=\"One\">", ""),
                ("    - Run `a`", "- Run `a`"),
                ("      - Then `b`", "  - Then `b`"),
                ("    ````sh", "````sh"),
                ("    ```", "```"),
                ("", ""),
                ("export A={/*", "export A={/*"),
                ("    ````", "````"),
                ("</Tab></Tabs>", ""),
                ("Press <b>go</b>", "Press <b>go</b>"),
            ],
        );
    }
}
