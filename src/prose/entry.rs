//! Taking an entry out of a drawn tree, a list or a table, so that the rest stays one.

use std::ops::Range;

use super::example::entry_in;
use crate::domain::splice::Splice;

/// The mark before an entry that has a later sibling, the one before the last, and the line between.
const STROKES: [(char, char, char); 3] = [('├', '└', '│'), ('┣', '┗', '┃'), ('|', '`', '|')];

/// The line at a byte, with its end.
fn line_at(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    start..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// A line, with those after it that belong to it.
fn with_rest(text: &str, line: Range<usize>, belongs: impl Fn(&str) -> bool) -> Range<usize> {
    let rest = text[line.end..].split_inclusive('\n').take_while(|it| belongs(it.trim_end()));
    line.start..line.end + rest.map(str::len).sum::<usize>()
}

/// The lines of the tree's entry whose name begins at a byte, and of all that is drawn below it.
pub fn branch(text: &str, name: usize) -> Range<usize> {
    let line = line_at(text, name);
    let column = text[line.start..name].chars().count();
    with_rest(text, line, |line| {
        // A comment that runs on stands further right than the names do.
        let start = entry_in(line).map(|it| it.start).or(line.find('#'));
        start.is_some_and(|start| line[..start].chars().count() > column)
    })
}

/// Takes that branch out. If it was the last, the one above it becomes the last.
pub fn pruned(text: &str, name: usize) -> Vec<Splice> {
    let branch = branch(text, name);
    let mut lead = text[branch.start..name].chars().enumerate();
    let stroke = |(column, mark)| Some((column, STROKES.iter().find(|it| it.1 == mark)?));
    let Some((column, &(tee, corner, upright))) = lead.find_map(stroke) else {
        return vec![Splice::remove(branch)];
    };
    let (mut redrawn, mut start) = (Vec::new(), branch.start);
    for line in text[..branch.start].split_inclusive('\n').rev() {
        start -= line.len();
        let Some((at, mark)) = line.char_indices().nth(column) else { break };
        let bytes = start + at..start + at + mark.len_utf8();
        if mark == tee && line[at + mark.len_utf8()..].starts_with(['─', '━', '-']) {
            redrawn.push(Splice::new(bytes, corner));
            return [vec![Splice::remove(branch)], redrawn].concat();
        } else if mark != upright {
            break;
        }
        redrawn.push(Splice::new(bytes, " "));
    }
    vec![Splice::remove(branch)]
}

/// The lines of the list's item or the table's row that a sentence opens. None if it opens neither,
/// or the item has a list of its own, or is numbered.
pub fn item(text: &str, sentence: usize) -> Option<Range<usize>> {
    let line = line_at(text, sentence);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lead = &text[line.start..sentence];
    let is_item =
        |line: &str| ["- ", "* ", "+ "].iter().any(|it| line.trim_start().starts_with(it));
    if lead.trim() == "|" {
        let is_head = text[line.end..].trim_start_matches(['|', ' ', ':']).starts_with("--");
        return (!is_head).then_some(line);
    }
    let whole = with_rest(text, line.clone(), |next| indent(next) > indent(lead));
    let is_plain = !text[line.end..whole.end].lines().any(is_item);
    (is_item(lead) && lead.trim().len() == 1 && is_plain).then_some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::splice::spliced;

    fn without(tree: &str, name: &str) -> String {
        spliced(tree, &pruned(tree, tree.find(name).unwrap()))
    }

    #[test]
    fn a_tree_stays_a_tree() {
        let tree = "src/\n├── web/\n│   └── home.py\n└── old/  # gone\n    └── a.py\n```\n";
        assert_eq!(without(tree, "old"), "src/\n└── web/\n    └── home.py\n```\n");
        assert_eq!(without(tree, "web"), "src/\n└── old/  # gone\n    └── a.py\n```\n");
        assert_eq!(without(tree, "home"), "src/\n├── web/\n└── old/  # gone\n    └── a.py\n```\n");
        assert_eq!(without("|-- a/\n|   `-- x\n`-- b\n", "b"), "`-- a/\n    `-- x\n");
    }

    #[test]
    fn an_item_goes_with_its_further_lines_and_never_with_a_list_or_a_head() {
        let of = |text: &'static str| item(text, text.find("gone").unwrap()).map(|it| &text[it]);
        assert_eq!(of("- a\n- gone: long\n  words\n- b\n"), Some("- gone: long\n  words\n"));
        assert_eq!(of("| a |\n|---|\n| gone |\n| b |\n"), Some("| gone |\n"));
        for text in ["- gone\n  - b\n", "| gone |\n|---|\n", "1. gone\n", "- See gone\n"] {
            assert_eq!(of(text), None, "{text}");
        }
    }
}
