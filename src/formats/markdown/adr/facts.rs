//! What a record says about itself, wherever it says it: front matter, labels, tables and sections.

use super::words::{self, Part};
use crate::formats::fields::Fields;
use crate::formats::markdown::document::Document;
use crate::formats::markdown::visible::{Line, UNTICKED, lines};

/// Surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Whereabouts {
    FrontMatter,
    /// Labelled, above the record's argument or in a section that is only about the record.
    Head,
    /// A line under a heading that names the part.
    Section,
    /// Labelled, but further down, where it may be about one of the options.
    Body,
}

#[derive(Debug)]
pub struct Fact {
    /// None for a line at the head that has no known label.
    pub part: Option<Part>,
    pub whereabouts: Whereabouts,
    /// Without its label, if that is known.
    pub value: Line,
}

pub struct Facts(pub Vec<Fact>);

/// A line that goes on for longer than this has said its fact by then.
fn shortened(mut line: Line) -> Line {
    const MAX_BYTES: usize = 1000;
    for text in line.pictures.iter_mut().chain([&mut line.text]) {
        text.truncate(text.floor_char_boundary(MAX_BYTES));
    }
    line
}

/// The part that a line's label names, and the line without it.
fn labelled(line: &Line) -> Option<(Part, Line)> {
    let text = line.text.trim_start_matches(['|', ' ']);
    let (name, value) = text.split_once([':', '：', '|']).or(text.split_once(" - "))?;
    let value = value.trim_start_matches([':', ' ', '*', '|']);
    let cut = line.text.len() - value.len();
    let links = line.links.iter().map(|(at, name)| (at.saturating_sub(cut), name.clone()));
    let (text, links) = (value.trim_end_matches(['|', ' ']).to_owned(), links.collect());
    Some((words::part(name)?, Line { text, links, ..line.clone() }))
}

/// A line such as `Date: … | Status: …` as the lines that it stands for.
fn apart(line: Line) -> Vec<Line> {
    let parts: Vec<_> = line.text.split(['|', '·', '•']).collect();
    if parts.len() < 2 || !parts.iter().all(|part| part.contains([':', '：'])) {
        return vec![line];
    }
    let mut start = 0;
    let piece = |text: &&str| {
        start += line.text[start..].find(text).unwrap_or(0);
        let inside = line.links.iter().filter(|(at, _)| (start..=start + text.len()).contains(at));
        let links = inside.map(|(at, name)| (at - start, name.clone())).collect();
        Line { text: (*text).to_owned(), links, ..line.clone() }
    };
    parts.iter().map(piece).collect()
}

/// Each cell under the label that heads its column, or else that begins its row.
fn with_cells_labelled(lines: Vec<Line>) -> Vec<Line> {
    let (mut header, mut row_name) = (Vec::<String>::new(), String::new());
    let labelled = |mut line: Line| {
        let Some((row, column)) = line.cell else { return Some(line) };
        if row == 0 {
            header.truncate(column);
            header.push(line.text.clone());
        }
        if column == 0 {
            row_name = line.text.clone();
        }
        let is_known = |name: &&String| words::part(name).is_some();
        // In a table of two columns whose header is a fact, the header labels no column.
        let header_is_a_fact = header.len() == 2
            && !is_known(&&header[1])
            && (words::status(&header[1]).is_some() || header[1].contains(char::is_numeric));
        let above = header.get(column).filter(is_known).filter(|_| row > 0 && !header_is_a_fact);
        let beside = Some(&row_name).filter(|_| column == 1 && (row > 0 || header_is_a_fact));
        let label =
            format!("{}: ", beside.filter(is_known).or(above).or(beside)?.trim_end_matches(':'));
        line.links.iter_mut().for_each(|(at, _)| *at += label.len());
        line.text.insert_str(0, &label);
        Some(line)
    };
    lines.into_iter().filter_map(labelled).collect()
}

impl Facts {
    pub fn of(document: &Document) -> Self {
        let mut facts = Self::in_front_matter(document.fields.clone());
        let headings = &document.headings;
        let is_argument =
            |title: &str| matches!(words::part(title), Some(Part::Context | Part::Decision));
        // The title and the section after it, such as "Metadata", unless the argument begins there.
        let argument =
            headings.iter().enumerate().find(|(at, it)| *at > 1 || is_argument(&it.title));
        let head_ends = argument.map_or(usize::MAX, |(_, heading)| heading.line.start);
        let mut label_above = None;
        for line in
            with_cells_labelled(lines(&document.body)).into_iter().map(shortened).flat_map(apart)
        {
            let heading =
                headings[..headings.partition_point(|it| it.line.start <= line.at)].last();
            let is_heading = heading.is_some_and(|heading| heading.line.contains(&line.at));
            let section = heading.and_then(|heading| words::part(&heading.title));
            let is_about_itself = matches!(section, Some(Part::Status | Part::Date | Part::Links));
            let is_head = line.at < head_ends || is_about_itself;
            let labelled_at =
                if is_head || is_heading { Whereabouts::Head } else { Whereabouts::Body };
            // A label may stand alone on its line, like a heading.
            let lone_label = words::part(&line.text)
                .filter(|_| line.pictures.is_empty() && !line.text.contains(char::is_numeric));
            let above = std::mem::replace(&mut label_above, lone_label.filter(|_| !is_heading));
            let (part, whereabouts, value) = match (labelled(&line), lone_label) {
                _ if line.text.starts_with(UNTICKED) => continue,
                (Some((part, value)), _)
                    if !value.text.is_empty() || !value.pictures.is_empty() =>
                {
                    label_above = None;
                    (Some(part), labelled_at, value)
                }
                (_, Some(part))
                    if words::status(&line.text).is_none()
                        || section != Some(Part::Status)
                        || is_heading =>
                {
                    (Some(part), labelled_at, Line::default())
                }
                _ if is_heading => continue,
                _ if above.is_some() => (above, labelled_at, line),
                _ if section.is_some() => (section, Whereabouts::Section, line),
                _ if is_head => (None, Whereabouts::Head, line),
                _ => continue,
            };
            facts.push(Fact { part, whereabouts, value });
        }
        facts.sort_by_key(|fact| fact.whereabouts);
        Self(facts)
    }

    fn in_front_matter(mut fields: Fields) -> Vec<Fact> {
        let mut facts = Vec::new();
        for key in fields.0.keys().cloned().collect::<Vec<_>>() {
            let part = words::part(&key);
            let is_relation = words::relation(&key).is_some();
            for value in fields.list(&key).unwrap_or_default() {
                let text =
                    if is_relation { format!("{}: {value}", key.replace('_', " ")) } else { value };
                let value = lines(&text)
                    .into_iter()
                    .next()
                    .map(shortened)
                    .filter(|_| part.is_some() || is_relation);
                facts.extend(value.map(|value| Fact {
                    part,
                    whereabouts: Whereabouts::FrontMatter,
                    value,
                }));
            }
        }
        facts
    }

    /// Whether it has a heading or a label for this.
    pub fn has(&self, part: Part) -> bool {
        self.0.iter().any(|fact| fact.part == Some(part))
    }

    /// What it gives for this, the surest first. A label further down counts only if it is alone.
    pub fn about(&self, part: Part) -> Vec<&Fact> {
        let says = |fact: &&Fact| {
            fact.value.text.contains(char::is_alphanumeric) || !fact.value.pictures.is_empty()
        };
        let mut facts: Vec<_> =
            self.0.iter().filter(|fact| fact.part == Some(part)).filter(says).collect();
        if facts.len() > 1 {
            facts.retain(|fact| fact.whereabouts != Whereabouts::Body);
        }
        facts
    }

    /// The lines at its head that have no known label.
    pub fn unlabelled(&self) -> impl Iterator<Item = &Line> {
        self.0.iter().filter(|fact| fact.part.is_none()).map(|fact| &fact.value)
    }
}
