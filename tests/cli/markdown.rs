//! Reports as a Markdown parser reads them.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::outlook::with_pool;
use crate::sandbox::Sandbox;

/// What GitHub would load, link or notify.
pub fn live_markup(page: &str) -> Vec<String> {
    let (mut live, mut prose, mut is_code) = (Vec::new(), String::new(), false);
    for event in Parser::new_ext(page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) if !is_code => prose += &text,
            Event::Html(html) if html.starts_with("<!-- ") && html.trim().ends_with(" -->") => {}
            Event::Start(Tag::Link { .. } | Tag::Image { .. })
            | Event::Html(_)
            | Event::InlineHtml(_) => live.push(format!("{event:?}")),
            _ => prose.push(' '),
        }
    }
    let is_linked =
        |word: &&str| ["@", "://", "www.", "#1", "GH-1"].iter().any(|form| word.contains(form));
    live.extend(prose.split_whitespace().filter(is_linked).map(String::from));
    live
}

const MARKUP: &str = "<img src=x> ![i](u) [l](u) <https://e.com> https://e.com www.e.com a@e.com @octocat #12 o/r#12 GH-12";

#[test]
fn the_parser_finds_each_form_of_link() {
    for form in MARKUP.replace("<img src", "<img\tsrc").split(' ') {
        assert!(!live_markup(&format!("See {form}")).is_empty(), "{form}");
    }
}

fn assert_reports_are_inert(repo: &Sandbox, base: &str) {
    for command in ["check", "health"] {
        let page = repo.run(&[command, "--since", base, "--format", "markdown"]).exits(1).stdout;
        assert!(page.contains("img"), "{page}");
        assert_eq!(live_markup(&page), [""; 0], "{page}");
    }
}

#[test]
fn no_subject_statement_or_path_makes_a_link_an_image_or_a_mention() {
    for ticks in ["", "`", "``", "```", "\\`"] {
        let (repo, words) = (with_pool(), format!("{ticks}{MARKUP}"));
        repo.write("@octocat/README.md", format!("Call `reap_idle` first, {words}\n"));
        repo.commit();
        repo.store(&format!("Call reap_idle first, {words}"), &["--cite", "pool.py:6"]);
        let base = repo.git(&["rev-parse", "HEAD"]);
        repo.ok(&["sync"]);
        repo.git(&["add", "."]);
        repo.git(&["rm", "-q", "pool.py"]);
        repo.git(&["commit", "-qm", &words]);
        assert_reports_are_inert(&repo, &base);
    }
}
