//! A row of a report: a claim or a memory, and what speaks against it.

use engmem::internal::{CheckedClaim, Position};
use engmem::{Citation, Fix, Gate, Outlook, Sign, Verification};
use itertools::Itertools;

use super::snippet::Excerpt;
use crate::cli::note::{Note, Place};
use crate::labels;
use crate::text::preview;

pub struct Row {
    /// A claim's file and line, or a memory's id.
    pub name: String,
    pub outlook: Outlook,
    /// Whether it makes the check fail.
    pub fails: bool,
    /// What it says.
    pub text: String,
    /// Where a claim stands. A memory stands in no file.
    pub place: Option<Place>,
    /// A claim's own lines, with the stale words.
    pub excerpt: Option<Excerpt>,
    pub notes: Vec<Note>,
    /// Those of a claim that can be applied.
    pub fixes: Vec<PlacedFix>,
}

pub struct PlacedFix {
    pub fix: Fix,
    /// Where each begins and ends, and its new text.
    pub edits: Vec<([Position; 2], String)>,
}

/// One change in the code, and the rows that it explains.
pub struct Cause {
    pub outlook: Outlook,
    pub note: Note,
    pub rows: Vec<Row>,
}

impl Row {
    /// A claim with the signs whose positions are `wanted`.
    pub fn for_claim(claim: &CheckedClaim, wanted: impl Fn(usize) -> bool) -> Self {
        let all = claim.signs.iter().zip(&claim.mentions).enumerate();
        let (signs, mentions): (Vec<_>, Vec<_>) =
            all.filter(|(at, _)| wanted(*at)).map(|(_, it)| it).unzip();
        let marks =
            mentions.into_iter().flatten().filter_map(|it| it.bytes.clone()).unique().collect();
        let outlook = signs.first().map_or(claim.outlook, |sign| sign.outlook);
        let fixes = signs.iter().flat_map(|sign| &sign.fix).filter(|fix| !fix.edits.is_empty());
        Self {
            name: labels::claim(claim),
            outlook,
            fails: outlook == Outlook::Outdated,
            excerpt: claim.excerpt.clone().map(|text| Excerpt {
                text,
                first_line: claim.line,
                marks,
            }),
            text: claim.text.clone(),
            place: Some(Place {
                path: claim.path.clone(),
                lines: Some((claim.line, claim.end_line)),
            }),
            // The row's own text is the sentence.
            notes: signs.iter().map(|sign| Note::for_sign(sign, "")).collect(),
            fixes: fixes
                .map(|fix| PlacedFix { fix: fix.clone(), edits: claim.placed(fix) })
                .collect(),
        }
    }

    /// A sign, a reason or a diff can quote a memory, or a file that git does not track. So a public
    /// row gives only kinds and states for what is not shared.
    pub fn for_memory(
        entry: &Verification,
        gate: Option<Gate>,
        is_public: bool,
        with_diffs: bool,
    ) -> Self {
        let is_withheld = is_public && !entry.shared;
        let for_sign = |sign: &Sign| {
            let note = Note::for_sign(sign, &entry.statement);
            if !is_withheld {
                return note;
            }
            let text = sign.kind.as_str().replace('_', " ") + &labels::culprit(sign);
            Note { text, sentence: None, fix: None, names_place: false, ..note }
        };
        let for_citation = |citation: &Citation| {
            let mut note = Note::for_citation(citation);
            note.diff.take_if(|_| is_withheld || !with_diffs);
            if is_withheld {
                note.text = citation.state.to_string();
            }
            note
        };
        let mut notes: Vec<_> = entry.error_message.iter().cloned().map(Note::new).collect();
        notes.extend(entry.signs.iter().map(for_sign));
        notes.extend(
            entry.stale_citations.iter().chain(&entry.unchecked_citations).map(for_citation),
        );
        let text = match (is_withheld, entry.private) {
            (true, true) => "(a private memory)".into(),
            (true, false) => "(a memory that is not shared)".into(),
            (false, _) if entry.error_message.is_some() => "(it cannot be read)".into(),
            (false, _) => title_of(entry),
        };
        Self {
            name: entry.short_id.clone(),
            outlook: entry.outlook,
            fails: entry.fails(gate) || entry.error_message.is_some(),
            text,
            place: None,
            excerpt: None,
            notes,
            fixes: Vec::new(),
        }
    }

    /// Its stale words, or failing those, the start of its text.
    fn gist(&self) -> String {
        let marked = self.excerpt.iter().flat_map(Excerpt::marked).join(", ");
        preview(if marked.is_empty() { &self.text } else { &marked }, 100)
    }

    /// What its fixes do, or failing those, its gist.
    pub fn fixes_or_gist(&self) -> String {
        let fixes = self.notes.iter().map(|note| Some(labels::change(note.fix.as_ref()?)));
        fixes.collect::<Option<Vec<_>>>().map_or_else(|| self.gist(), |all| all.join(", "))
    }

    /// The heading of its annotations.
    pub fn title(&self) -> String {
        match self.place {
            Some(_) => format!("This claim is {}", self.outlook),
            None => format!("Memory {} is {}", self.name, self.outlook),
        }
    }

    /// The place of its one annotation, since services show few: a claim's own lines, or else the
    /// code of a memory's gravest sign.
    pub fn anchor(&self) -> Option<&Place> {
        self.place.iter().chain(self.notes.iter().flat_map(|note| &note.place)).next()
    }

    /// The lines of its annotation. A claim's stands beside its words, and does not repeat them.
    pub fn message(&self) -> Vec<String> {
        let text = self.place.is_none().then(|| preview(&self.text, 300));
        let notes = self.notes.iter().flat_map(|it| {
            [Some(it.to_string()), it.sentence.clone(), it.fix.as_ref().map(labels::fix)]
        });
        text.into_iter().chain(notes.flatten()).collect()
    }
}

/// A long note goes by its title, and an imported one by its own id too.
fn title_of(entry: &Verification) -> String {
    let title = entry.statement.split_once("\n\n").map_or(&*entry.statement, |(title, _)| title);
    match entry.external_id.as_ref().filter(|id| **id != entry.short_id) {
        Some(id) => format!("{} ({id})", preview(title, 160)),
        None => title.to_owned(),
    }
}
