//! A sentence's grounds: the place of each thing that it names, and the lines that bear it out.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::Judge;
use super::assertion::{Assertion, Set, assertions};
use super::citing::is_implied;
use super::ground::Source;
use super::losses::OldLine;
use super::mention::{Kind, Mention};
use super::rules::{self, name_left};
use super::search::{Bar, Candidate, Search};
use super::written::{Times, Written};
use crate::code::keys::{has_name, last_part};
use crate::code::{SourceFile, fragment, is_evidence};
use crate::domain::citation::{Pin, is_within};
use crate::domain::outlook::{GroundLine, Grounds, MAX_GROUNDS};
use crate::domain::vocabulary::Outlook;
use crate::prose::Form;

/// A longer statement is given no grounds.
pub const MAX_STATEMENT_BYTES: usize = 64 << 10;

/// A sentence is held against the code of at most so many of its edits.
const MAX_SNAPSHOTS: usize = 3;

/// Cited code, as its author saw it.
struct CitedCode<'p> {
    pin: &'p Pin,
    source: Arc<Source>,
    lines: Option<Range<usize>>,
}

impl Judge<'_> {
    /// The grounds of a whole statement, which has one pin for each citation.
    pub fn find_grounds(
        &self,
        text: &str,
        folder: &str,
        pins: &[&Pin],
        written: Written,
    ) -> Grounds {
        if text.len() > MAX_STATEMENT_BYTES {
            return Grounds::new();
        }
        let is_now = matches!(written, Written::At(snapshot) if snapshot.is_present());
        let pins = pins.iter().filter(|pin| !is_implied(pin, text));
        let cited: Vec<_> = pins.filter_map(|pin| self.cited_code(pin, is_now)).collect();
        let mut grounds = Grounds::new();
        let assertions = assertions(text, folder);
        for assertion in &assertions {
            // Lines that one sentence points to say nothing of the others.
            let is_own = |code: &&CitedCode| {
                let words = code.pin.mention.as_ref().filter(|words| text.contains(*words));
                words.is_none_or(|words| assertion.written.contains(words))
            };
            let cited: Vec<_> = cited.iter().filter(is_own).collect();
            grounds.extend(self.grounds_among(assertion, &cited, written, None));
        }
        if cited.iter().all(|code| code.lines.is_none())
            && grounds.iter().all(|it| it.citation.is_none() || it.is_home)
        {
            grounds.extend(guessed_grounds(&assertions, written));
        }
        let mut seen = HashSet::new();
        grounds.retain(|it| seen.insert((it.path.clone(), it.line, it.states.clone(), it.is_home)));
        if grounds.len() > MAX_GROUNDS {
            grounds.sort_by_key(|ground| !ground.is_home);
            grounds.truncate(MAX_GROUNDS);
        }
        grounds
    }

    /// The grounds of a sentence that cites nothing. Those that can give no sign as grave
    /// as `least` are left out.
    pub(super) fn grounds_of(
        &self,
        assertion: &Assertion,
        written: Written,
        least: Outlook,
    ) -> Grounds {
        self.grounds_among(assertion, &[], written, Some(least))
    }

    fn grounds_among(
        &self,
        assertion: &Assertion,
        cited: &[&CitedCode],
        written: Written,
        least: Option<Outlook>,
    ) -> Grounds {
        let (homes, named) = self.homes(assertion, cited, written, least);
        let times = LazyCell::new(|| times_of(assertion, written));
        let only_outdated = least == Some(Outlook::Outdated);
        let mut search = Search::new(assertion);
        if let Some(least) = least
            && !self.may_tell(&mut search, &named, written, &times, least)
        {
            return homes;
        }
        search_lines(&mut search, cited, &named, &times);
        search.chosen.retain(|Candidate { source, line, .. }| {
            least.is_none()
                || self.has_changed(&source.file)
                    && (!only_outdated || self.line_may_outdate(assertion, &source.file, *line))
        });
        [search.grounds(), homes].concat()
    }

    /// Whether a search for a sentence that cites nothing could read a file that gives it a sign.
    fn may_tell<'w>(
        &self,
        search: &mut Search,
        named: &[Arc<Source>],
        written: Written,
        times: &LazyCell<Vec<Times<'w>>, impl FnOnce() -> Vec<Times<'w>>>,
        least: Outlook,
    ) -> bool {
        let assertion = search.assertion;
        let tells = |file: &SourceFile| match least {
            Outlook::Outdated => self.file_may_outdate(assertion, file),
            _ => self.has_changed(file),
        };
        if assertion.sentence.form != Form::Prose {
            return false;
        } else if named.iter().any(|source| tells(&source.file)) {
            return true;
        }
        let snapshots = || times.iter().flat_map(|times| times.snapshots());
        let was_there =
            |line: &OldLine| snapshots().any(|it| line.snapshots.contains(&it.position));
        let losses = (least == Outlook::Outdated).then(|| self.losses(written)).flatten();
        let at_stake = losses.and_then(|losses| losses.at_stake(self, assertion, was_there));
        if at_stake.as_ref().is_some_and(Vec::is_empty) {
            return false;
        }
        search.would_read = Some(Vec::new());
        search_repository(search, times, Set::MAX, Bar::Proof);
        search.after_dry_run().into_iter().any(|(position, file)| {
            let is_its = |it: &&OldLine| *it.path == *file.path && it.snapshots.contains(&position);
            let snapshot = snapshots().find(|it| it.position == position && it.differs(&file.path));
            at_stake.as_ref().is_none_or(|lines| lines.iter().any(is_its))
                && snapshot.and_then(|it| it.file(&file.path)).is_some_and(|file| tells(&file))
        })
    }

    /// The home of each mention that has one, and the files of code that the sentence names.
    fn homes(
        &self,
        assertion: &Assertion,
        cited: &[&CitedCode],
        written: Written,
        least: Option<Outlook>,
    ) -> (Grounds, Vec<Arc<Source>>) {
        let mut homes = Grounds::new();
        let mut named = Vec::<Arc<Source>>::new();
        let mut placed = Vec::<&Mention>::new();
        let sources = cited.iter().map(|code| code.source.clone());
        let whole_files: Vec<_> = sources.filter(|it| it.shift.is_none()).collect();
        let (references, others): (Vec<_>, Vec<_>) =
            assertion.mentions.iter().partition(|mention| mention.is_reference());
        let is_dated = !matches!(written, Written::Unknown);
        for mention in references.into_iter().chain(others).filter(|it| is_dated && is_marked(it)) {
            // The names in a path are that path's.
            if !mention.is_reference() && placed.iter().any(|it| mention.is_within(it)) {
                continue;
            }
            // A name that is sound can still show which folder was meant by one that has gone.
            let is_in_doubt = |home: &GroundLine| {
                home.is_loose
                    && home.is_place()
                    && !self.tracker.is_untouched(&home.path, false, None)
            };
            let is_untouched = || match (written, least) {
                // The other mentions go by a path's home, even if that is as it was.
                (Written::At(then), Some(least))
                    if is_name_or_relation(mention) && !then.is_present() =>
                {
                    !self.reach(then).may_move(self, assertion, mention, least)
                }
                _ => false,
            };
            let is_sound = !homes.iter().any(is_in_doubt)
                && (is_untouched()
                    || least == Some(Outlook::Outdated)
                        && rules::is_sound(self, assertion, mention));
            let may_have_left = |it: &&Arc<Source>| {
                !is_sound
                    || has_name(&it.file.text, last_part(&mention.text))
                        && name_left::has_left(self, &it.file.path, mention)
            };
            let in_named_file = named
                .iter()
                .chain(&whole_files)
                .filter(may_have_left)
                .find_map(|it| rules::home_in(it, mention));
            if let Some(home) = in_named_file {
                homes.push(GroundLine {
                    states: vec![mention.text.clone()],
                    is_home: true,
                    ..home
                });
                continue;
            } else if is_sound {
                continue;
            }
            if !rules::may_have_home(self, written, mention) {
                continue;
            } else if least == Some(Outlook::Outdated)
                && rules::is_in_place(self, assertion, mention)
            {
                placed.push(mention);
                continue;
            }
            let Some(times) = &written.times(&mention.bytes) else { continue };
            let is_as_it_was = |then| rules::is_untouched(self, then, assertion, mention);
            if least.is_some() && times.snapshots().all(is_as_it_was) {
                continue;
            }
            let home_in =
                |snapshot| Some((snapshot, rules::home(self, snapshot, assertion, mention)?));
            // Any later version has those lines too, with other code on them.
            let is_numbered = matches!(mention.kind, Kind::Lines { .. });
            let own = if is_numbered { Times { last: times.first, ..*times } } else { *times };
            let found = own.snapshots().find_map(home_in).or_else(|| {
                let others = written.around(times);
                let is_missing = !others.is_empty() && rules::is_missing(self, assertion, mention);
                let (snapshot, home) =
                    is_missing.then(|| others.into_iter().find_map(home_in))??;
                // Prose that was written after a thing had gone is mostly about its going.
                let is_loose = home.is_loose
                    || snapshot.position < times.first.position && !assertion.is_entry_for(mention);
                Some((snapshot, GroundLine { is_loose, ..home }))
            });
            let Some((snapshot, home)) = found else { continue };
            if matches!(mention.kind, Kind::Path { is_link: false, .. }) && is_evidence(&home.path)
            {
                named.extend(
                    snapshot
                        .file(&home.path)
                        .and_then(|file| Source::new(snapshot, file))
                        .map(Arc::new),
                );
            }
            placed.extend((mention.is_reference() && !mention.is_relation()).then_some(mention));
            homes.push(GroundLine { states: vec![mention.text.clone()], is_home: true, ..home });
        }
        // A common name is the right one if something else that the sentence names was in that folder.
        let firm: Vec<_> =
            homes.iter().filter(|it| !it.is_loose).map(|it| it.path.clone()).collect();
        for home in homes.iter_mut().filter(|home| home.is_place() && home.members == 0) {
            home.is_loose &= !firm.iter().any(|path| is_within(path, &home.path));
        }
        (homes, named)
    }

    /// The file that a pin was made in, or failing that, what the pin holds of it.
    fn cited_code<'p>(&self, pin: &'p Pin, is_now: bool) -> Option<CitedCode<'p>> {
        let tree = &self.tracker.tree;
        let is_pinned = |file: &Arc<SourceFile>| file.has_digest(pin.file_digest.as_deref());
        let today =
            tree.file(&pin.path).filter(|it| is_pinned(it) || is_now && pin.lines.is_none());
        let then =
            || tree.look_at(pin.commit.as_ref()?, &pin.path).file().cloned().filter(is_pinned);
        let (file, shift, lines) = match (today.or_else(then), pin.lines) {
            _ if pin.unseen => return None,
            (Some(file), lines) => (file, None, lines.map(|lines| lines.indices())),
            (None, lines) => {
                let shift = lines?.indices().start as isize - 1;
                (Arc::new(fragment(pin)), Some(shift), Some(1..1 + pin.text.len()))
            }
        };
        let citation = Some(pin.citation.clone());
        let source = Arc::new(Source { file, commit: pin.commit.clone(), citation, shift });
        Some(CitedCode { pin, source, lines })
    }
}

fn is_marked(mention: &Mention) -> bool {
    match mention.kind {
        Kind::Number => false,
        Kind::Word => mention.is_quoted || mention.is_proper,
        _ => true,
    }
}

fn is_name_or_relation(mention: &Mention) -> bool {
    !mention.is_reference() || mention.is_relation() || matches!(mention.kind, Kind::Argument(_))
}

/// A brief text that cites nothing is taken to be about the code, and the lines that are most like
/// it stand in for a citation.
pub fn guessed_grounds(assertions: &[Assertion], written: Written) -> Grounds {
    let Some(whole) = Assertion::whole(assertions) else { return Grounds::new() };
    let mut search = Search::new(&whole);
    search_repository(&mut search, &times_of(&whole, written), Set::MAX, Bar::Best);
    search.grounds()
}

/// For each mention, or for none if the code of that time is not to be had.
fn times_of<'a>(assertion: &Assertion, written: Written<'a>) -> Vec<Times<'a>> {
    assertion.mentions.iter().map_while(|mention| written.times(&mention.bytes)).collect()
}

/// Searches the cited code and the named files, and failing those, the repository.
fn search_lines(search: &mut Search, cited: &[&CitedCode], named: &[Arc<Source>], times: &[Times]) {
    for code in cited {
        match &code.lines {
            Some(lines) => search.in_lines(&code.source, lines),
            None => search.in_file(&code.source, Bar::Best),
        }
    }
    // A command says that its parts exist. Its values are the example's own choice.
    if search.assertion.sentence.form != Form::Prose {
        return;
    }
    for source in named {
        search.in_file(source, Bar::Proof);
    }
    // Cited lines speak for all of a statement, but a value may be set far from them.
    let cites_lines = cited.iter().any(|code| code.lines.is_some());
    let wanted = if cites_lines { search.assertion.of_kind(Kind::Number) } else { Set::MAX };
    if search.chosen.is_empty() && wanted != 0 {
        search_repository(search, times, wanted, Bar::Proof);
    }
}

/// Searches the code of the sentence's last edit. What that does not bear out may have been false by
/// then, and is looked for in the code of its own time, so that mending one word hides no other.
fn search_repository(search: &mut Search, times: &[Times], wanted: Set, bar: Bar) {
    let Some(last) = times.iter().map(|it| it.last).max_by_key(|it| it.position) else { return };
    search.in_repository(last, wanted, bar);
    let mut earlier: Vec<_> = times.iter().map(|times| times.first).collect();
    earlier.retain(|snapshot| snapshot.position < last.position);
    earlier.sort_by_key(|snapshot| Reverse(snapshot.position));
    earlier.dedup_by_key(|snapshot| snapshot.position);
    for snapshot in earlier.into_iter().take(MAX_SNAPSHOTS - 1) {
        let own = times.iter().enumerate().filter(|(_, it)| it.first.position == snapshot.position);
        let own: Set = own.map(|(position, _)| 1 << position).sum();
        let missing = if search.chosen.is_empty() { Set::MAX } else { search.assertion.literals() };
        let wanted = own & missing & wanted & !search.covered;
        if wanted != 0 {
            search.in_repository(snapshot, wanted, bar);
        }
    }
}
