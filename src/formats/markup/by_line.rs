//! AsciiDoc and Org as Markdown. In both, a line says by itself what it is.

use std::sync::LazyLock;

use regex::Regex;

/// Each pattern with its replacement, applied in order to the lines outside code.
struct Rules(Vec<(Regex, &'static str)>);

impl Rules {
    fn new(rules: &[(&str, &'static str)]) -> Self {
        Self(
            rules
                .iter()
                .map(|(from, to)| (Regex::new(from).expect("it is a constant"), *to))
                .collect(),
        )
    }

    fn apply(&self, line: &str) -> String {
        let apply = |line: String, (from, to): &(Regex, &str)| from.replace_all(&line, *to).into();
        self.0.iter().fold(line.to_owned(), apply)
    }
}

static ASCIIDOC: LazyLock<Rules> = LazyLock::new(|| {
    Rules::new(&[
        (r"^//(.*)", "<!--$1 -->"),
        (r"^:(?:rev)?(date|status|author|tags): +(.+)", "- $1: $2"),
        (
            r"^(?::!?[[:word:]-]+!?:(?: .*)?|\[\[?[^\]]*\]\]?|\+|={4,}|\*{4,}|_{4,}|(?:toc|ifn?def|endif|include)::.*)$",
            "",
        ),
        (r"^(?:\*+|\.+) ", "- "),
        (r"^\.([^ .].*)", "**$1**"),
        (r"^([^:`]{1,40})::(?: |$)", "$1: "),
        (r"image::?([^ \t\[]+)\[([^\]]*)\]", "![$2](<$1>)"),
        (r"(?:(?:xref|link):([^ \t\[]+)|(https?://[^ \t\[]+))\[([^\]]*)\]", "[$3](<$1$2>)"),
        (r"<<([^ \t,#>]+?)(?:\.adoc#?|#)[^,>]*(?:, *([^>]*))?>>", "[$2](<$1.adoc>)"),
        (r"\[\.?line-through\]#([^#]*)#", "~~$1~~"),
        (r"`\+([^`]+)\+`", "`$1`"),
    ])
});

static ORG: LazyLock<Rules> = LazyLock::new(|| {
    Rules::new(&[
        (r"^# (.*)", "<!-- $1 -->"),
        (r"(?i-u)^#\+title: *", "# "),
        (r"^(?:#\+|:)((?i-u:date|status|author|created)): *[<\[]?([^>\]]+)[>\]]?", "- $1: $2"),
        (r"^(?:#\+.*|:[[:word:]]+:(?: .*)?)$", ""),
        (r"\[\[(?:file:)?([^\]]+)\]\[([^\]]+)\]\]", "[$2](<$1>)"),
        (r"\[\[file:([^\]]+)\]\]", "[$1](<$1>)"),
        (r"(^|[ \t(])[=~]([^ \t=~](?:[^=~]*[^ \t=~])?)[=~]", "$1`$2`"),
        (r"-\+-", "-|-"),
    ])
});

/// How many of `mark` a heading begins with, and its title.
fn heading(line: &str, mark: char) -> Option<(usize, &str)> {
    let title = line.trim_start_matches(mark);
    Some((line.len() - title.len(), title.strip_prefix(' ')?)).filter(|(level, _)| *level > 0)
}

pub fn from_asciidoc(text: &str) -> String {
    let (mut markdown, mut block, mut language) = (Vec::new(), None::<&str>, "");
    for line in text.lines().map(str::trim_end) {
        let is_run = |mark| line.len() >= 4 && line.chars().all(|c| c == mark);
        let is_delimiter = is_run('-') || is_run('.') || is_run('/') || line.starts_with("```");
        markdown.push(match block {
            Some(opening) if line == opening => {
                block = None;
                if is_run('/') { "-->" } else { "```" }.to_owned()
            }
            Some(_) => line.to_owned(),
            None if is_delimiter => {
                block = Some(if line.starts_with('`') { "```" } else { line });
                let named = line.strip_prefix("```").unwrap_or(language);
                if is_run('/') { "<!--".to_owned() } else { format!("```{named}") }
            }
            None if line.starts_with("|===") => String::new(),
            None => match heading(line, '=') {
                Some((level, title)) => format!("{} {title}", "#".repeat(level.min(6))),
                None => ASCIIDOC.apply(line),
            },
        });
        let attributes = line.strip_prefix("[source,").or(line.strip_prefix("[,"));
        language = attributes.and_then(|rest| rest.split([',', ']']).next()).unwrap_or("").trim();
    }
    markdown.join("\n") + "\n"
}

pub fn from_org(text: &str) -> String {
    // The title is above all headings.
    let below = usize::from(text.lines().any(|line| line.to_lowercase().starts_with("#+title:")));
    let mut is_in_code = false;
    let translate = |line: &str| {
        let lower = line.trim().to_lowercase();
        let mut words = lower.split_whitespace();
        let translated = match (words.next(), heading(line, '*')) {
            (Some("#+begin_src" | "#+begin_example"), _) => {
                is_in_code = true;
                format!("```{}", words.next().unwrap_or_default())
            }
            (Some("#+end_src" | "#+end_example"), _) => {
                is_in_code = false;
                "```".to_owned()
            }
            _ if is_in_code => line.to_owned(),
            (_, Some((level, title))) => format!("{} {title}", "#".repeat((level + below).min(6))),
            // Text is often indented to its heading, which would make it code.
            _ => ORG.apply(line.trim_start()),
        };
        translated + "\n"
    };
    text.lines().map(translate).collect()
}

#[cfg(test)]
mod tests {
    use super::super::assert_lines;
    use super::*;

    #[test]
    fn asciidoc_keeps_its_lines() {
        assert_lines(
            from_asciidoc,
            &[
                ("= A queue", "# A queue"),
                (":toc: left", ""),
                (":revdate: 2024-03-25", "- date: 2024-03-25"),
                ("Status:: Accepted", "Status: Accepted"),
                ("// engmem-ignore", "<!-- engmem-ignore -->"),
                ("* xref:a.adoc[One], <<b.adoc#x,two>>", "- [One](<a.adoc>), [two](<b.adoc>)"),
                ("[.line-through]#Old# `+a_b+` image:x.png[X]", "~~Old~~ `a_b` ![X](<x.png>)"),
                (".Build", "**Build**"),
                ("[source,sh]", ""),
                ("----", "```sh"),
                ("= make", "= make"),
                ("----", "```"),
            ],
        );
    }

    #[test]
    fn org_keeps_its_lines() {
        assert_lines(
            from_org,
            &[
                ("#+TITLE: A queue", "# A queue"),
                ("#+DATE: <2024-03-25 Mon>", "- DATE: 2024-03-25 Mon"),
                ("* Status", "## Status"),
                (":PROPERTIES:", ""),
                ("    See =a_b= and [[file:a.org][one]].", "See `a_b` and [one](<a.org>)."),
                ("#+begin_src sh", "```sh"),
                ("* make", "* make"),
                ("#+end_src", "```"),
            ],
        );
    }
}
