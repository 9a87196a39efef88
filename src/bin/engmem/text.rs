//! Stored text, made safe and shapely for people to read.

use std::sync::LazyLock;

use engmem::{Memory, Timestamp};
use regex::Regex;
use unicode_width::UnicodeWidthChar;

/// Characters that move a cursor, reorder text, or carry words that nobody sees.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// The text with such characters spelled out, other than line ends and tabs.
pub fn without_hidden_characters(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) && !matches!(c, '\n' | '\t') {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

/// One line that can move no cursor and reorder no text.
pub fn printable(text: &str) -> String {
    without_hidden_characters(text).replace('\n', "\\n").replace('\t', "    ")
}

pub fn columns(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}

/// The text on one printable line of at most `width` columns.
pub fn preview(text: &str, width: usize) -> String {
    let flat = printable(&text.split_whitespace().take(width).collect::<Vec<_>>().join(" "));
    if columns(&flat) <= width {
        return flat;
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    flat.chars().take_while(fits).chain(['…']).collect()
}

/// Markdown on one line, without the marks of headings, fences, rules and bold type. Any other sign
/// stays, since it may be part of what is said.
pub fn without_marks(markdown: &str) -> String {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?mR)^(?:(…)?#{1,6} |[ \t]*```[a-z]*$|[ |:-]*---[ |:-]*$)|(^|[ (…])\*\*([^ *\n][^*\n]*)\*\*").expect("it is a constant")
    });
    let bare = MARKS.replace_all(markdown, "$1$2$3");
    bare.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A document's heading, or else the start of the statement.
pub fn title(statement: &str, width: usize) -> String {
    let heading = statement.split_once("\n\n").map(|(first, _)| first);
    preview(heading.unwrap_or(statement).trim_start_matches("# "), width)
}

/// The text's lines, printable, and wrapped if there is a width.
pub fn lines(text: &str, width: Option<usize>) -> Vec<String> {
    let wrap = |line: String| match width {
        Some(width) => textwrap::wrap(&line, width).into_iter().map(String::from).collect(),
        None => vec![line],
    };
    text.split('\n').map(printable).flat_map(wrap).collect()
}

/// "1 memory", "2 memories".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ries"),
        _ if noun.ends_with('x') => format!("{count} {noun}es"),
        (_, None) => format!("{count} {noun}s"),
    }
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.days_since(then) as usize {
        0 => "today".into(),
        days @ 1..60 => format!("{} ago", counted(days, "day")),
        days @ 60..730 => format!("{} ago", counted(days / 30, "month")),
        days => format!("{} ago", counted(days / 365, "year")),
    }
}

/// A memory's provenance and standing, as labels and values.
pub fn facts(memory: &Memory) -> Vec<(&'static str, String)> {
    let provenance = &memory.provenance;
    let observed =
        provenance.observed_at.map(|at| format!(", observed {}", at.day())).unwrap_or_default();
    let has_interval = memory.valid_from != memory.created_at || memory.valid_until.is_some();
    let until = memory.valid_until.map(|at| format!(" until {}", at.day())).unwrap_or_default();
    let facts = [
        ("id", Some(memory.id.to_string())),
        ("external id", memory.external_id.clone()),
        ("tags", Some(memory.tags.join(", ")).filter(|tags| !tags.is_empty())),
        ("created", Some(format!("{} by {}", memory.created_at.day(), memory.created_by))),
        ("author", provenance.author.clone()),
        ("holds", has_interval.then(|| format!("from {}{until}", memory.valid_from.day()))),
        ("volatile", memory.max_age_days.map(|days| format!("to be validated every {days} days"))),
        ("evidence", Some(format!("{}{observed}", provenance.evidence))),
        ("source", provenance.source.clone()),
        ("origin", provenance.origin.clone()),
        ("scope", provenance.scope.clone()),
        ("confidence", Some(format!("{:.2}", memory.confidence))),
        ("decay", Some(format!("{:.2}", memory.decay))),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_fits_every_width() {
        let text = format!("a{}", "迁".repeat(300));
        for width in 1..=200 {
            let shown = preview(&text, width);
            assert!(columns(&shown) <= width && columns(&shown) + 1 >= width, "{width}: {shown}");
            assert!(text.starts_with(shown.trim_end_matches('…')));
            assert_eq!(lines(&text, Some(width)).concat(), text);
        }
    }

    #[test]
    fn an_excerpt_loses_marks_and_no_meaning() {
        let markdown = "…## Limits\n\n**Rule**: latency > 500 ms - or a | b, 2**8 and 2**9\n\n|---|:--|\n```sh\nx --- #1\n```";
        assert_eq!(
            without_marks(markdown),
            "…Limits Rule: latency > 500 ms - or a | b, 2**8 and 2**9 x --- #1"
        );
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[31m\r\u{9b}\u{202e}é"), r"a\u{1b}[31m\r\u{9b}\u{202e}é");
    }
}
