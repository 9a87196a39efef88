//! A sentence beside its line numbers, with its stale words underlined.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::without_hidden_characters;

/// Only the part of a longer line that is around its marks is shown.
const COLUMNS_IN_A_PIPE: usize = 160;

pub struct Excerpt {
    pub text: String,
    pub first_line: usize,
    pub marks: Vec<Range<usize>>,
}

impl Excerpt {
    /// The words that are marked.
    pub fn marked(&self) -> impl Iterator<Item = &str> {
        self.marks.iter().filter_map(|mark| self.text.get(mark.clone()))
    }

    /// None if nothing is marked.
    pub fn render(&self, is_certain: bool, width: Option<usize>, colour: bool) -> Option<String> {
        let shown = |text: &str| without_hidden_characters(text).replace('\t', "    ");
        let moved = |at: usize| Some(shown(self.text.get(..at)?).len());
        let marks = self.marks.iter().filter_map(|mark| Some(moved(mark.start)?..moved(mark.end)?));
        let mut marks = marks.map(|mark| AnnotationKind::Primary.span(mark)).peekable();
        marks.peek()?;
        let snippet = Snippet::source(shown(&self.text)).line_start(self.first_line).fold(false);
        let level = if is_certain { Level::ERROR } else { Level::WARNING };
        let group = Group::with_level(level).element(snippet.annotations(marks));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        Some(renderer.term_width(width.unwrap_or(COLUMNS_IN_A_PIPE)).render(&[group]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::columns;

    fn rendered(text: &str, words: &str, width: usize) -> String {
        let marks = text.match_indices(words).map(|(at, _)| at..at + words.len()).collect();
        Excerpt { text: text.into(), first_line: 9, marks }
            .render(true, Some(width), false)
            .unwrap()
    }

    #[test]
    fn marks_stay_under_their_words_in_any_script_and_at_any_width() {
        for lead in ["先运行", "\u{1b}[31m\u{202e}", "\tGro\u{308}ße", &"很长的句子 ".repeat(400)]
        {
            for width in [40, 41, 100] {
                let shown = rendered(
                    &format!("{lead} seed.sh {}\nnow.", "后".repeat(300)),
                    "seed.sh",
                    width,
                );
                let column_of =
                    |words| shown.lines().find_map(|it| Some(columns(it.split_once(words)?.0)));
                assert_eq!(column_of("seed.sh").unwrap(), column_of("^^^^^^^").unwrap(), "{shown}");
                assert!(shown.lines().all(|line| columns(line) <= width + 2), "{shown}");
                assert!(!shown.contains(['\u{1b}', '\u{202e}']));
            }
        }
    }
}
