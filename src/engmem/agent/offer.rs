//! A memory as a hook offers it: in full if there is room, and otherwise by its title.

use super::card::{Card, cut};
use crate::domain::proposal::MAX_NOTE_CHARS;
use crate::engmem::read::{Bearing, Memory, Relevant, Reminder};
use crate::prose::is_break;

const TITLE_CHARS: usize = 90;
const PASSAGE_BYTES: usize = 450;
const BRIEF_SIGN_CHARS: usize = 100;

pub struct Offer<'m> {
    pub memory: &'m Memory,
    /// The files in hand, whose citations and signs come first.
    paths: &'m [String],
    /// The part of a long statement to show, if that is known.
    passage: Option<&'m str>,
    /// Whether it is offered only if room is left, and a long one then only by its title.
    pub is_aside: bool,
    /// Whether the session has had it in full, and needs only to be pointed to it.
    pub is_known: bool,
}

impl<'m> Offer<'m> {
    pub fn about(memory: &'m Memory, paths: &'m [String]) -> Self {
        Self { memory, paths, passage: None, is_aside: false, is_known: false }
    }

    pub fn aside(memory: &'m Memory, paths: &'m [String]) -> Self {
        Self { is_aside: true, ..Self::about(memory, paths) }
    }

    /// A note on a whole folder comes with every file in it, and must leave room for the file's own.
    pub fn bearing(Relevant { memory, bearing }: &'m Relevant, paths: &'m [String]) -> Self {
        Self { is_aside: *bearing == Bearing::Folder, ..Self::about(memory, paths) }
    }

    pub fn of(Reminder { memory, passage }: &'m Reminder) -> Self {
        Self { passage: Some(passage), ..Self::about(memory, &[]) }
    }

    pub fn is_long(&self) -> bool {
        self.memory.statement.chars().nth(MAX_NOTE_CHARS).is_some()
    }

    /// A short memory whole, and a long one as its title and the passage that matters.
    pub fn full(&self) -> Card {
        let memory = self.memory;
        if self.is_known {
            return Card { id: memory.short_id.clone(), ..Card::of(memory).pointer() };
        }
        let card = Card {
            id: memory.short_id.clone(),
            by: memory.author(),
            date: Some(memory.created_at.day()),
            source: memory.provenance.source.clone().filter(|_| memory.is_imported()),
            ..Card::near(memory, self.paths)
        };
        if self.is_long() {
            Card { title: self.title(), ..card.showing(&self.passage()) }
        } else {
            card
        }
    }

    /// Its title in place of its words, with the gravest thing that speaks against it. None for a
    /// short memory without a title, since half a sentence can say the opposite of the whole.
    pub fn brief(&self) -> Option<Card> {
        let mut card = Card::near(self.memory, self.paths).showing(&self.title()?);
        card.signs.truncate(1);
        for sign in &mut card.signs {
            sign.text = cut(&sign.text, BRIEF_SIGN_CHARS);
            sign.sentence = sign.sentence.as_ref().map(|it| cut(it, BRIEF_SIGN_CHARS));
        }
        let stale_reason = card.stale_reason.take().filter(|_| card.signs.is_empty());
        card.contradicted_by.truncate(1);
        Some(Card { id: self.memory.short_id.clone(), citations: Vec::new(), stale_reason, ..card })
    }

    fn title(&self) -> Option<String> {
        let statement = &self.memory.statement;
        let first_line = statement.lines().next().unwrap_or_default();
        let is_title = first_line.len() < statement.len()
            && (first_line.starts_with('#') || statement[first_line.len()..].starts_with("\n\n"))
            && !first_line.ends_with(['.', ':']);
        (is_title || self.is_long())
            .then(|| cut(first_line.trim_start_matches(['#', ' ']), TITLE_CHARS))
    }

    fn passage(&self) -> String {
        if let Some(passage) = self.passage {
            return passage.to_owned();
        }
        let statement = &self.memory.statement;
        let body = statement.find('\n').map_or(0, |end| end + 1);
        let place_of = |words: &str| Some(body + statement[body..].find(words)?);
        let at = self.doubted_byte().or_else(|| self.pointers().find_map(place_of));
        around(statement, at, body)
    }

    /// Where the statement says what the gravest sign in the files in hand speaks against.
    fn doubted_byte(&self) -> Option<usize> {
        let is_here = |path: &String| self.paths.is_empty() || self.paths.contains(path);
        let mut signs = self.memory.signs.iter().filter(|sign| sign.path.iter().any(is_here));
        let claim = signs.find_map(|sign| sign.claim.as_ref())?;
        Some(claim.mention.as_ref().unwrap_or(&claim.bytes).start)
    }

    /// Words that mark where the statement speaks of the files in hand, the surest first.
    fn pointers(&self) -> impl Iterator<Item = &str> {
        let cited = self.memory.citations.iter().filter(|it| self.paths.contains(&it.path));
        let mentions = cited.flat_map(|it| it.mention.iter().chain(&it.symbol));
        let file_names = self.paths.iter().filter_map(|path| path.rsplit('/').next());
        let grounds = self.memory.grounds.iter().filter(|it| self.paths.contains(&it.path));
        let stated = grounds.flat_map(|ground| &ground.states);
        mentions.map(String::as_str).chain(file_names).chain(stated.map(String::as_str))
    }
}

/// Whole sentences around `at`, a few before it and more after. Without `at`, those from `body` on.
fn around(text: &str, at: Option<usize>, body: usize) -> String {
    let at = at.unwrap_or(body);
    let from = text.floor_char_boundary(at.saturating_sub(PASSAGE_BYTES / 3).max(body));
    let to = text.floor_char_boundary(from + PASSAGE_BYTES);
    let places = text[from..to].char_indices().filter(|(_, c)| !c.is_whitespace());
    let breaks: Vec<_> = places.map(|(at, _)| from + at).filter(|at| is_break(text, *at)).collect();
    // The first and the last sentence may have been cut.
    let start = breaks.first().filter(|start| from > body && **start <= at).map_or(from, |it| *it);
    let end = breaks.last().filter(|end| to < text.len() && **end > at.max(start));
    let end = end.map_or(to, |end| text[..*end].trim_end().len());
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > body), text[start..end].trim(), mark(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::outlook::{Claim, Sign};
    use crate::domain::time::Timestamp;
    use crate::domain::vocabulary::{Outlook, SignKind};
    use crate::engmem::write::NewMemory;
    use crate::engmem::{Engmem, ModelChoice, Options};

    #[test]
    fn a_long_note_is_offered_at_the_sentence_that_its_sign_speaks_against() {
        let folder = tempfile::tempdir().unwrap();
        let options = Options { model: ModelChoice::Off, ..Options::new(folder.path()) };
        let sentence = "Sockets idle for 45 s.";
        let filler = "Pools are dear. ".repeat(70);
        let note = NewMemory::new(format!("Pools\n\n{filler}{sentence} {filler}"));
        let mut memory =
            Engmem::open(options).unwrap().store(&note, Timestamp::now()).unwrap().memory;
        let start = memory.statement.find(sentence).unwrap();
        let bytes = start..start + sentence.len();
        memory.signs.push(Sign {
            path: Some("pool.py".into()),
            claim: Some(Claim { text: sentence.into(), line: 3, bytes, mention: None }),
            ..Sign::new(SignKind::ValueChanged, Outlook::Outdated, "it has changed".into())
        });

        let offer = Offer::about(&memory, &[]);
        assert!(offer.full().statement.contains(sentence));
        assert_eq!(offer.brief().unwrap().signs[0].sentence.as_deref(), Some(sentence));
    }
}
