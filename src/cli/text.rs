//! Stored text, made safe and shapely for a terminal.

use engmem::Timestamp;
use unicode_width::UnicodeWidthChar;

/// One line that can move no cursor and reorder no text: such characters are spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push_str("    "),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_default()),
            c if c.is_control() => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown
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
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[31m\r\u{9b}\u{202e}é"), r"a\u{1b}[31m\r\u{9b}\u{202e}é");
    }
}
