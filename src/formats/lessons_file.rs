//! Moving a promoted lesson under `## Archived (Merged)` in its own file.

use super::markdown::{ARCHIVE, Heading, MERGED, Outline};
use crate::domain::splice::Splice;

/// `id` is the lesson's own, as the file's index has it.
pub fn archive(
    outline: &Outline,
    lesson: &Heading,
    id: &str,
    target: &str,
    day: &str,
) -> Vec<Splice> {
    let text = outline.text;
    // A rule or a fence after the last lesson of a section belongs to the section.
    let mut told = text[lesson.content.clone()].trim_end();
    while let Some((rest, _)) =
        told.rsplit_once('\n').filter(|(_, last)| last.trim() == "---" || last.starts_with("````"))
    {
        told = rest.trim_end();
    }
    let next = outline.headings.iter().find(|other| other.line.start == lesson.content.end);
    let rest = &text[lesson.content.start + told.len()..lesson.content.end];
    let end = lesson.content.end
        - if next.is_some_and(|next| next.level == lesson.level) {
            0
        } else {
            rest.trim_start().len()
        };
    let title =
        text[lesson.line.clone()].lines().next().unwrap_or_default().trim_matches(['#', ' ']);
    let entry = format!("### {title} {MERGED} `{target}` on {day}\n{told}\n");

    let (at, heading) = match outline.titled(ARCHIVE).first() {
        Some(archive) => (archive.content.end, String::new()),
        None => (text.len(), format!("## {ARCHIVE}\n\n")),
    };
    // In a file that is wrapped in a fence, the archive belongs inside.
    let at = text[..at]
        .trim_end()
        .rsplit_once('\n')
        .filter(|(_, last)| last.starts_with("````"))
        .map_or(at, |(before, _)| before.len() + 1);
    let before = text[..if at == end { lesson.line.start } else { at }].replace('\r', "");
    let gap =
        "\n".repeat(2usize.saturating_sub(before.len() - before.trim_end_matches('\n').len()));
    let after = if text[at..].starts_with('#') { "\n" } else { "" };
    let mut splices = vec![
        Splice::remove(lesson.line.start..end),
        Splice::insert(at, outline.fitted(&format!("{gap}{heading}{entry}{after}"))),
    ];

    for index in outline
        .headings
        .iter()
        .filter(|heading| heading.title.starts_with("Index"))
        .map(|index| outline.own_content(index))
    {
        for (at, _) in text[index.clone()].match_indices(id) {
            let end = index.start + at + id.len();
            let after = &text[end..index.end];
            let markup = if after.starts_with("](") {
                after.find(')').map_or(0, |close| close + 1)
            } else {
                usize::from(after.starts_with('`'))
            };
            splices.extend(
                (!after.starts_with(char::is_alphanumeric))
                    .then(|| Splice::insert(end + markup, " (archived)".into())),
            );
        }
    }
    splices
}
