//! A statement's Markdown as HTML that can do nothing, and that hides nothing from its approver.

use pulldown_cmark::{
    CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html,
};

const SAFE_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub fn render(markdown: &str) -> String {
    let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, definition)| definition.span.clone())
        .collect();
    definitions.sort_by_key(|span| span.start);
    // What is to follow the text of each link or image that is open.
    let (mut events, mut endings) = (Vec::new(), Vec::new());
    let text = |text: String| Event::Text(text.into());
    let quoted =
        |title: &str| if title.is_empty() { String::new() } else { format!(" \"{title}\"") };
    for event in parser {
        match event {
            Event::Html(raw) | Event::InlineHtml(raw) => events.push(Event::Text(raw)),
            Event::Start(Tag::HtmlBlock) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::CodeBlock)),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
                events.extend(info.contains(' ').then(|| text(format!("{info}\n"))));
            }
            Event::Start(Tag::Link { link_type, dest_url, title, id })
                if link_type == LinkType::Email
                    || SAFE_SCHEMES.iter().any(|scheme| dest_url.starts_with(scheme)) =>
            {
                endings.push(vec![Event::End(TagEnd::Link), text(quoted(&title))]);
                events.push(Event::Start(Tag::Link {
                    link_type,
                    title: dest_url.clone(),
                    dest_url,
                    id,
                }));
            }
            Event::Start(
                Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. },
            ) => {
                endings.push(vec![text(format!(" ({dest_url}{})", quoted(&title)))]);
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                events.extend(endings.pop().unwrap_or_default())
            }
            // Alignment would be an inline style, which the page's policy forbids.
            Event::Start(Tag::Table(_)) => events.push(Event::Start(Tag::Table(Vec::new()))),
            Event::Start(Tag::Heading { level, .. }) => {
                events.push(Event::Start(Tag::Heading {
                    level: demoted(level),
                    id: None,
                    classes: Vec::new(),
                    attrs: Vec::new(),
                }));
            }
            Event::End(TagEnd::Heading(level)) => {
                events.push(Event::End(TagEnd::Heading(demoted(level))))
            }
            other => events.push(other),
        }
    }
    for span in definitions {
        events.extend([
            Event::Start(Tag::Paragraph),
            Event::Code(markdown[span].into()),
            Event::End(TagEnd::Paragraph),
        ]);
    }
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    page
}

/// One of the library's messages as HTML, with what it puts between backticks as code.
pub fn message(text: &str) -> String {
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let parts = if is_balanced { text.split('`').collect::<Vec<_>>() } else { vec![text] };
    let events = parts.into_iter().enumerate().map(|(index, part)| {
        if index % 2 == 1 { Event::Code(part.into()) } else { Event::Text(part.into()) }
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

/// The first two levels are the page's own.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_runs_loads_or_hides() {
        for (markdown, html) in [
            ("a <b onclick=x>b <!-- c -->", "<p>a &lt;b onclick=x&gt;b &lt;!-- c --&gt;</p>"),
            ("<script>\nx</script>", "<pre><code>&lt;script&gt;\nx&lt;/script&gt;</code></pre>"),
            ("[a](javascript:x) [b](/decide)", "<p>a (javascript:x) b (/decide)</p>"),
            ("![a](https://example.com/b.png)", "<p>a (https://example.com/b.png)</p>"),
            (
                "[a](https://example.com 'b')",
                r#"<p><a href="https://example.com" title="https://example.com">a</a> "b"</p>"#,
            ),
            ("[//]: # (unseen)", "<p><code>[//]: # (unseen)</code></p>"),
            ("```sh unseen\nx\n```", "<pre><code>sh unseen\nx\n</code></pre>"),
        ] {
            assert_eq!(render(markdown).trim_end().replace("&quot;", "\""), html);
        }
    }
}
