//! Which texts a grammar can be trusted with.
//!
//! A grammar's scanner saves its stack in a buffer of 1 KiB. Those of YAML, Python and Ruby write
//! past its end when the stack is deep, and tree-sitter then aborts the process. So a text that
//! could fill the buffer is not parsed, and is tracked by its lines.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// The room for a stack, less what a scanner keeps beside it.
const ROOM_BYTES: usize = 1000;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is a constant")
}

/// A mapping and a sequence can be open at one column, at four bytes each.
pub fn fits_yaml(text: &str) -> bool {
    let mut columns = HashSet::new();
    for line in text.split(['\n', '\r']) {
        let mut rest = Some(line);
        while let Some(entry) = rest.map(|rest| rest.trim_start_matches([' ', '\t'])) {
            columns.insert(line.len() - entry.len());
            rest = entry.strip_prefix(['-', '?', ':']).filter(|it| it.starts_with([' ', '\t']));
        }
    }
    columns.len() * 8 <= ROOM_BYTES
}

/// Each indentation takes two bytes, and the open strings up to 255. An indentation goes on after a backslash.
pub fn fits_python(text: &str) -> bool {
    static INDENTATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n(?:[ \t\r\f]|\\\r?\n)*"));
    let indentations: HashSet<&[u8]> =
        INDENTATION.find_iter(text.as_bytes()).map(|found| found.as_bytes()).collect();
    indentations.len() * 2 + 255 <= ROOM_BYTES
}

/// Each level of interpolation can keep a string and one line's heredocs open. One byte holds the length of a heredoc's word.
pub fn fits_ruby(text: &str) -> bool {
    static HEREDOC: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<<[-~]?(?:[\w\x80-\xff]+|"[^"]*"|'[^']*'|`[^`]*`)"#));
    let bytes_on = |line: &str| -> usize {
        HEREDOC.find_iter(line.as_bytes()).map(|opening| opening.len() + 2).sum()
    };
    let heredocs = text.lines().map(bytes_on).max().unwrap_or(0);
    heredocs == 0
        || heredocs < 255 && (heredocs + 5) * (interpolation_depth(text) + 1) <= ROOM_BYTES
}

fn interpolation_depth(text: &str) -> usize {
    let mut is_interpolation = Vec::new();
    let mut depth = 0;
    let mut deepest = 0;
    for (at, brace) in text.match_indices(['{', '}']) {
        if brace == "{" {
            let interpolates = text[..at].ends_with('#');
            is_interpolation.push(interpolates);
            depth += usize::from(interpolates);
            deepest = deepest.max(depth);
        } else if is_interpolation.pop() == Some(true) {
            depth -= 1;
        }
    }
    deepest
}

#[cfg(test)]
mod tests {
    use crate::code::SourceFile;

    fn staircase(depth: usize, line: &str) -> String {
        (0..depth).map(|level| format!("{}{line}\n", " ".repeat(level))).collect()
    }

    /// A failure here ends the whole process.
    #[test]
    fn no_depth_of_nesting_aborts_a_parser() {
        let names = "a.yaml a.py a.rb a.sh a.php a.cs a.cpp a.rs a.swift a.kt a.ts a.toml a.json";
        for depth in [100, 127, 169, 203, 204, 254, 260, 520, 1030] {
            let word = "A".repeat(depth);
            let texts = [
                staircase(depth, "k:"),
                staircase(depth, "k:").replace('\n', "\r"),
                "- ".repeat(depth) + "a\n",
                "? ".repeat(depth) + "a\n",
                staircase(depth, "if x:") + &" ".repeat(depth) + "y = 's'\n",
                "x = ".to_owned() + &"f\"{".repeat(depth),
                "x = ".to_owned() + &"\"#{".repeat(depth) + "<<A}\"\nA\n",
                "x = ".to_owned() + &"$\"{".repeat(depth),
                format!("x = <<{word}\ntext\n{word}\n"),
                format!("<?php $x = <<<{word}\ntext\n{word};\n"),
                format!("f {}\n", "<<ABC, ".repeat(depth)),
                format!("cat {}\n", "<<A ".repeat(depth)),
                "x = <<A\n".to_owned() + &"#{<<A\n".repeat(depth),
            ];
            for name in names.split(' ') {
                for text in &texts {
                    let file = SourceFile::new(name, text.clone());
                    let last_line = file.line_count();
                    assert!(file.symbols().iter().all(|symbol| symbol.lines.start < last_line));
                }
            }
        }
    }

    #[test]
    fn deep_nesting_that_fits_is_still_parsed() {
        let yaml = SourceFile::new("a.yaml", staircase(100, "k:"));
        let python = SourceFile::new("a.py", staircase(300, "def f():") + &" ".repeat(300) + "1\n");
        let ruby = SourceFile::new("a.rb", "def f\n  <<~SQL\n  #{a}\n  SQL\nend\n".repeat(500));
        assert_eq!(
            [yaml, python, ruby].map(|file| file.symbols()[0].name.clone()),
            ["k", "f", "f"]
        );
    }
}
