//! One conversation with an agent, in which each memory is brought up once.

use std::path::Path;

use serde_json::Value;

use super::briefing::{Briefing, Section};
use super::card::Card;
use super::marks::{Marks, remove_old_sessions};
use super::offer::Offer;
use super::own_work::OwnWork;
use super::shell::ShellRun;
use crate::code::changed_since;
use crate::domain::citation::is_within;
use crate::domain::error::Result;
use crate::domain::id::digest;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Client, Outlook};
use crate::engmem::Engmem;
use crate::engmem::read::{Memory, Relevant, Reminder};

/// In bytes. Clients cut a hook's text at 10,000 characters, or about 2,500 tokens.
const START_BUDGET: usize = 3000;
const BUDGET: usize = 4000;

/// Stands for the trouble of a memory that there was no time to check. It is above any real one.
const UNCHECKED: u8 = 4;

/// How many files are checked that a command has changed without naming them.
const MAX_UNNAMED: usize = 40;

/// How many memories a sentence names.
const MAX_NAMED: usize = 5;

/// A command that works after failing this often has taught something.
const REPEATED: usize = 2;

/// A reminder begins so. Some clients send it back as if the user had typed it.
const REMINDER: &str = "engmem: ";

const REMEDIES: &str = "manage_engineering_memory takes propose_correction, propose_still_true, \
    propose_drop_citation or propose_retirement with its record_id, for a person to accept.";

/// A conversation with a coding agent. It never creates a store.
pub struct Session<'a> {
    engmem: &'a mut Engmem,
    marks: Marks,
    /// What there is to say of the documents' sentences.
    of_documents: String,
    /// What could not be done in full, beside the request's own warnings.
    pub warning: Option<String>,
}

/// What a tool has done with some files.
#[derive(Default)]
struct Touch {
    /// Those that it named.
    named: Vec<String>,
    /// Those that it may have changed.
    edited: Vec<String>,
}

impl Engmem {
    /// The session that the client calls `id`. Hooks that run at once take turns.
    #[doc(hidden)]
    pub fn session(&mut self, id: Option<&str>) -> Session<'_> {
        self.hide_personal_drafts();
        let has_a_place = self.has_store() || self.checkout.git().is_ok();
        let marks = id.filter(|_| has_a_place).and_then(|id| Marks::open(self.path(), id).ok());
        self.session_with(marks)
    }

    /// The session that is calling a tool with these arguments. Unless a hook has said which that
    /// is, it has heard nothing and remembers nothing.
    #[doc(hidden)]
    pub fn session_of_call(&mut self, arguments: &Value, now: Timestamp) -> Session<'_> {
        self.session_with(Marks::of_call(self.path(), arguments, now))
    }

    fn session_with(&mut self, marks: Option<Marks>) -> Session<'_> {
        let marks = marks.unwrap_or_default();
        Session { engmem: self, marks, of_documents: String::new(), warning: None }
    }
}

impl Session<'_> {
    /// Lets the server know that the coming call with these arguments is this session's.
    pub fn expect_call(&self, arguments: &Value, now: Timestamp) {
        self.marks.announce_call(self.engmem.path(), arguments, now);
    }

    /// What a tool should give in place of a memory's card: that card, unless the session has had its
    /// words as the memory is now.
    pub fn give(&mut self, memory: &Memory, card: Card) -> Card {
        let [read, listed] = [self.read_mark(memory), self.listed_mark(memory)];
        let had = |words: &str| format!("had {} {}", self.state(memory), digest(&[words]));
        let [shown, whole] = [had(&card.statement), had(&memory.statement)];
        // A hook gives only one passage of a long note.
        let is_short = !Offer::about(memory, &[]).is_long();
        let is_known = [&shown, &whole].into_iter().any(|it| self.marks.has(it))
            || is_short && [&read, &listed].into_iter().any(|it| self.marks.has(it));
        let for_hooks = (!card.truncated).then(|| [read, self.state(memory)]);
        self.marks.add(for_hooks.into_iter().flatten().chain([shown]));
        if is_known { Card::of(memory).pointer() } else { card }
    }

    /// Forgets what has been said, as the agent does when its context is cleared or compacted. What
    /// it has done stays, for the end of its turn.
    pub fn reset(&mut self) {
        self.marks.retain(|mark| {
            ["broke ", "reminded ", "turn ", "edited "].iter().any(|it| mark.starts_with(it))
        });
    }

    /// A short briefing. An editor may run two clients' hooks, of which only the first to ask gets it.
    pub fn start(&mut self, client: Client, now: Timestamp) -> Result<Briefing> {
        let name = digest(&[client.as_str()]);
        if self.marks.after("briefed ").iter().any(|it| *it != name) {
            return Ok(Briefing::default());
        }
        if self.marks.remembers() {
            remove_old_sessions(self.engmem.path(), now);
        }
        self.marks.add([format!("briefed {name}")]);
        let briefing =
            self.engmem.has_store().then(|| self.engmem.brief(START_BUDGET, now)).transpose()?;
        let briefing = briefing.unwrap_or_default();
        let listed: Vec<_> = briefing.in_full.iter().map(|it| self.listed_mark(it)).collect();
        self.marks.add(listed);
        self.look_at_documents(|work| work.at_start(client, &briefing.changed));
        Ok(briefing)
    }

    /// A failure here, as for lack of time, leaves the memories' part of the answer alone.
    fn look_at_documents(&mut self, look: impl FnOnce(&mut OwnWork) -> Result<String>) {
        match look(&mut OwnWork { engmem: self.engmem, marks: &mut self.marks }) {
            Ok(text) => self.of_documents = text,
            Err(error) => self.warning = Some(error.to_string()),
        }
    }

    /// The few memories that bear on what the user has typed, less those that the session has heard.
    pub fn prompt(&mut self, typed: &str, now: Timestamp) -> Result<Briefing> {
        if typed.trim_start().starts_with(REMINDER) {
            return Ok(Briefing::default());
        }
        OwnWork { engmem: self.engmem, marks: &mut self.marks }.begin_turn();
        if !self.engmem.has_store() {
            return Ok(Briefing::default());
        }
        let mut reminders = self.engmem.for_task(typed, now)?;
        self.warning = reminders.warning;
        reminders.found.retain(|each| !self.marks.has(&self.read_mark(&each.memory)));
        let sections = [Section::new("", reminders.found.iter().map(Offer::of))];
        Ok(self.tell("These notes may bear on the task.", sections.into(), "", now))
    }

    /// The memories about these files that the session has not heard, or that have got worse since
    /// it did. Files outside the checkout are passed over.
    pub fn touch(
        &mut self,
        files: &[String],
        after_edit: bool,
        now: Timestamp,
    ) -> Result<Briefing> {
        let named = self.in_checkout(files);
        let edited = if after_edit { named.clone() } else { Vec::new() };
        self.after(Touch { named, edited }, Vec::new(), now)
    }

    /// The same for the files that a command names or has changed, and the memories of its error.
    pub fn shell(&mut self, run: &ShellRun, folder: &Path, now: Timestamp) -> Result<Briefing> {
        let files: Vec<_> =
            run.files(folder).iter().map(|file| file.display().to_string()).collect();
        let mut touch = Touch { named: self.in_checkout(&files), ..Touch::default() };
        if run.ending.is_none() {
            return self.after(touch, Vec::new(), now);
        }
        let (since, error) = (self.marks.look(), run.error_lines());
        if self.engmem.has_store() {
            self.note_outcome(run, error.is_some(), now);
        }
        if let Some(since) = since {
            let mut watched = touch.named.clone();
            if self.engmem.has_store() {
                watched.extend(
                    self.engmem.inspect(now, |inspector| inspector.reader.watched_paths())?,
                );
            }
            touch.edited = changed_since(self.engmem.repo_root(), watched, since);
            touch.edited.truncate(MAX_UNNAMED);
        }
        let error = error.filter(|_| self.engmem.has_store());
        let known = error.map_or(Ok(Vec::new()), |lines| self.engmem.for_error(&lines, now))?;
        self.after(touch, known, now)
    }

    fn in_checkout(&self, files: &[String]) -> Vec<String> {
        files.iter().filter_map(|file| self.engmem.checkout.relative(file).ok()).collect()
    }

    fn after(&mut self, touch: Touch, of_error: Vec<Reminder>, now: Timestamp) -> Result<Briefing> {
        let edited = touch.edited.clone();
        let briefing = self.of_memories(touch, of_error, now)?;
        if !edited.is_empty() {
            self.look_at_documents(|work| work.after_edit(&edited));
        }
        Ok(briefing)
    }

    fn of_memories(
        &mut self,
        touch: Touch,
        mut of_error: Vec<Reminder>,
        now: Timestamp,
    ) -> Result<Briefing> {
        let mut paths = [&touch.named[..], &touch.edited].concat();
        paths.sort();
        paths.dedup();
        if !self.engmem.has_store() || paths.is_empty() && of_error.is_empty() {
            return Ok(Briefing::default());
        }
        of_error.retain(|each| !self.marks.has(&self.read_mark(&each.memory)));
        // One that did not fit is not offered again for these files, or each touch would bring more.
        let here = digest(&touch.named.iter().map(String::as_str).collect::<Vec<_>>());
        let mut news = self.engmem.inspect(now, |inspector| inspector.about_files(&paths))?;
        news.retain(|each| self.is_news(&each.memory, &here));
        news.retain(|each| of_error.iter().all(|other| other.memory.id != each.memory.id));
        let (broken, mut others): (Vec<_>, Vec<_>) =
            news.into_iter().partition(|each| self.has_just_broken(&each.memory, &touch));
        // A file that a command has only happened to change is no reason to tell all about it.
        others.retain(|each| is_about(each, &touch.named));

        let broken: Vec<_> = broken.into_iter().map(|each| each.memory).collect();
        self.marks.add(broken.iter().map(|memory| format!("broke {}", memory.id)));
        let heading = match (&broken[..], &of_error[..]) {
            ([_, ..], _) => {
                format!("The edit has just made {}. For each, {REMEDIES}", fates(&broken))
            }
            (_, [_, ..]) => "This error may be known.".into(),
            _ if touch.named.len() > 1 => "This is what is known about those files.".into(),
            _ => "This is what is known about that file.".into(),
        };
        let label = |text, is_first: bool| if is_first { "" } else { text };
        let sections = [
            Section::new("", broken.iter().map(|memory| Offer::about(memory, &paths))),
            Section::new(
                label("About this error:", broken.is_empty()),
                of_error.iter().map(Offer::of),
            ),
            Section::new(
                label("Also known about that code:", broken.is_empty() && of_error.is_empty()),
                others.iter().map(|each| Offer::bearing(each, &paths)),
            ),
        ];
        Ok(self.tell(&heading, sections.into(), &here, now))
    }

    /// Notes what was said, and what did not fit `here`.
    fn tell(
        &mut self,
        heading: &str,
        mut sections: Vec<Section>,
        here: &str,
        now: Timestamp,
    ) -> Briefing {
        // The passage of a long note that matters now is likely to be another.
        for offer in sections.iter_mut().flat_map(|it| &mut it.offers) {
            offer.is_known = !offer.is_long() && self.marks.has(&self.listed_mark(offer.memory));
        }
        let offered: Vec<_> =
            sections.iter().flat_map(|it| &it.offers).map(|it| it.memory).collect();
        let briefing = Briefing::of(heading, &sections, "", offered.len(), BUDGET);
        for memory in &offered {
            let state = self.state(memory);
            let mark = if briefing.memories.contains(&memory.id) {
                state
            } else {
                format!("{state} {here}")
            };
            self.marks.add([mark]);
        }
        for memory in &briefing.in_full {
            self.marks.add([self.read_mark(memory)]);
        }
        self.engmem.observations.get_mut().retrieved(&briefing.in_full, now);
        briefing
    }

    fn is_unchecked(&self, memory: &Memory) -> bool {
        self.engmem.observations.borrow().left_unchecked(&memory.id)
    }

    fn state(&self, memory: &Memory) -> String {
        state_with(memory, if self.is_unchecked(memory) { UNCHECKED } else { trouble(memory) })
    }

    /// For a memory that was given in full, and not just by its title.
    fn read_mark(&self, memory: &Memory) -> String {
        format!("read {}", self.state(memory))
    }

    /// For one that the session's start gave in full, before there was a task for it to bear on.
    fn listed_mark(&self, memory: &Memory) -> String {
        format!("listed {}", self.state(memory))
    }

    fn is_news(&self, memory: &Memory, here: &str) -> bool {
        let is_heard =
            |state: String| self.marks.has(&state) || self.marks.has(&format!("{state} {here}"));
        if self.is_unchecked(memory) {
            !(0..=UNCHECKED).any(|any| is_heard(state_with(memory, any)))
        } else {
            !is_heard(self.state(memory))
        }
    }

    /// The session knew it in a better state; or did not know it, and it has a sign in an edited
    /// file that no commit explains.
    fn has_just_broken(&self, memory: &Memory, touch: &Touch) -> bool {
        let was_known = |trouble| !self.marks.after(&state_with(memory, trouble)).is_empty();
        let is_fresh = memory.signs.iter().any(|sign| {
            sign.commit.is_none()
                && sign.path.as_ref().is_some_and(|path| touch.edited.contains(path))
        });
        match (0..=UNCHECKED).rfind(|trouble| was_known(*trouble)) {
            Some(worst) => !touch.edited.is_empty() && worst < trouble(memory),
            None => is_fresh,
        }
    }

    fn note_outcome(&mut self, run: &ShellRun, has_failed: bool, now: Timestamp) {
        let Some(job) = run.job().map(|job| digest(&[&job])) else { return };
        let failed = format!("failed {job} ");
        let failures: Vec<_> = self.marks.after(&failed).into_iter().map(str::to_owned).collect();
        match failures.first() {
            _ if has_failed => {
                let call = run.call.as_ref().map_or(failures.len().to_string(), |it| digest(&[it]));
                // Two hooks may report one failure.
                let is_new = failures.iter().all(|failure| !failure.ends_with(&format!(" {call}")));
                self.marks.add(is_new.then(|| format!("{failed}{now} {call}")));
            }
            Some(first) => {
                self.marks.retain(|mark| !mark.starts_with(&failed));
                self.marks.add((failures.len() >= REPEATED).then(|| format!("overcame {first}")));
            }
            None => {}
        }
    }

    /// What the turn has left undone. It is never given twice for the same cause.
    pub fn end_turn(&mut self, now: Timestamp) -> Result<Option<String>> {
        if !self.engmem.config.agents.remind || !self.marks.remembers() {
            return Ok(None);
        }
        let line = self.reminder(now)?;
        self.look_at_documents(|work| work.at_end(now));
        let text = match (line.as_str(), self.of_documents.as_str()) {
            (_, "") => line,
            ("", sentences) => {
                format!("this turn bears on what is written about the code.\n{sentences}")
            }
            (_, sentences) => format!("{line}\n{sentences}"),
        };
        // If it could not be noted, it would come at every end, and the turn would have none.
        Ok((!text.is_empty() && self.marks.remembers()).then(|| format!("{REMINDER}{text}")))
    }

    /// One line, if the turn has left a note outdated or got past a repeated failure, and the agent
    /// has done nothing about it.
    fn reminder(&mut self, now: Timestamp) -> Result<String> {
        let is_new = |cause: &&str| !self.marks.has(&format!("reminded {cause}"));
        let broken: Vec<_> = self.marks.after("broke ").into_iter().filter(is_new).collect();
        let struggles = self.marks.after("overcame ").into_iter().filter(|_| is_new(&"failure"));
        let since = struggles
            .filter_map(|mark| mark.split(' ').next()?.parse::<Timestamp>().ok())
            .next_back();
        if broken.is_empty() && since.is_none() {
            return Ok(String::new());
        }
        let (mut outdated, is_unrecorded) = self.engmem.inspect(now, |inspector| {
            let ids = broken.iter().filter_map(|id| inspector.reader.resolve(id).ok());
            let has_note = since.map(|since| inspector.reader.has_agents_note_since(since));
            Ok((inspector.in_force_among(ids.collect())?, has_note.transpose()? == Some(false)))
        })?;
        outdated.retain(|memory| {
            memory.outlook == Outlook::Outdated
                && memory.agent_proposal.is_none()
                && memory.corrections.is_empty()
        });
        let causes = outdated.iter().map(|memory| memory.id.as_str());
        let causes = causes.chain(is_unrecorded.then_some("failure"));
        self.marks.add(causes.map(|cause| format!("reminded {cause}")));
        let reminders = [
            (!outdated.is_empty()).then(|| format!("this turn has left {}. For each, {REMEDIES}", fates(&outdated))),
            is_unrecorded.then(|| "a command failed repeatedly and then worked. If its cause would surprise the next person, engmem's store tool can keep it.".into()),
        ];
        Ok(reminders.into_iter().flatten().collect::<Vec<_>>().join(" Also, "))
    }

    /// Adds what there is to say of the documents, and the warnings that the session has not heard. One that remembers
    /// nothing would hear those at every step, and so gets them only with something else, or `at_start`.
    pub fn complete(&mut self, mut briefing: Briefing, at_start: bool) -> Briefing {
        briefing.text += &std::mem::take(&mut self.of_documents);
        if self.marks.remembers() && self.engmem.has_store()
            || at_start
            || !briefing.text.is_empty()
        {
            let mark = |warning: &String| format!("warned {}", digest(&[warning]));
            let mut warnings = self.engmem.warnings();
            warnings.extend(self.warning.take_if(|_| !briefing.text.is_empty()));
            warnings.retain(|warning| !self.marks.has(&mark(warning)));
            self.marks.add(warnings.iter().map(mark));
            briefing.warn(&warnings);
        }
        briefing
    }
}

fn state_with(memory: &Memory, trouble: u8) -> String {
    format!("{} {} {trouble}", memory.id, memory.revision)
}

/// How much the code speaks against it. A session hears of it again when this rises.
fn trouble(memory: &Memory) -> u8 {
    match memory.outlook {
        Outlook::Outdated => 3,
        _ if memory.has_signs_in_code() => 2,
        _ => u8::from(memory.is_affected()),
    }
}

fn is_about(Relevant { memory, .. }: &Relevant, paths: &[String]) -> bool {
    let cited = memory.citations.iter().map(|citation| &citation.path);
    let mut places = cited.chain(memory.signs.iter().flat_map(|sign| &sign.path));
    places.any(|place| paths.iter().any(|path| is_within(path, place)))
}

/// As in "mem_1 outdated and mem_2 doubtful".
fn fates(memories: &[Memory]) -> String {
    let fate = |memory: &Memory| format!("{} {}", memory.short_id, memory.outlook);
    let more = memories.len().checked_sub(MAX_NAMED).filter(|more| *more > 0);
    let more = more.map(|more| format!("{more} more"));
    let mut fates: Vec<_> = memories.iter().take(MAX_NAMED).map(fate).chain(more).collect();
    match (fates.pop().unwrap_or_default(), fates.join(", ")) {
        (only, others) if others.is_empty() => only,
        (last, others) => format!("{others} and {last}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Instant;

    use super::*;
    use crate::engmem::write::NewMemory;
    use crate::engmem::{ModelChoice, Options};

    #[test]
    fn a_hook_that_runs_out_of_time_says_what_it_left_unchecked_and_records_nothing() {
        let (folder, now) = (tempfile::tempdir().unwrap(), Timestamp::now());
        let open = || {
            Engmem::open(Options { model: ModelChoice::Off, ..Options::new(folder.path()) })
                .unwrap()
        };
        let heard = |mut engmem: Engmem| {
            let mut session = engmem.session(Some("one"));
            let briefing = session.touch(&["pool.py".into()], true, now).unwrap();
            session.complete(briefing, false).text
        };
        fs::write(folder.path().join("pool.py"), "POOL_LIMIT = 4096\n").unwrap();
        let note = NewMemory::new("POOL_LIMIT is 4096.");
        open().store(&NewMemory { citations: vec!["pool.py:1".into()], ..note }, now).unwrap();
        fs::write(folder.path().join("pool.py"), "POOL_LIMIT = 17\n").unwrap();

        let mut late = open();
        late.finish_reads_by(Instant::now());
        let text = heard(late);
        assert!(text.contains("POOL_LIMIT is 4096") && !text.contains("supported"), "{text}");
        assert!(text.contains("1 memory was not checked against the code"), "{text}");
        assert!(
            open().sql("SELECT 1 FROM verdicts WHERE state = 'unchecked'").unwrap().rows.is_empty()
        );
        let text = heard(open());
        assert!(text.contains("outdated") && !text.contains("warning"), "{text}");
        assert!(!text.contains("The edit has just"), "{text}");
    }
}
