//! What an agent hears of the sentences that its own work has made false, and of those in its
//! instructions that were false already. None of it needs a store.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use super::briefing::as_data;
use super::marks::Marks;
use super::news::News;
use crate::code::paths::{folder_of, joined, upwards};
use crate::code::{Tree, changed_since};
use crate::domain::error::Result;
use crate::domain::id::digest;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Client, Outlook};
use crate::engmem::Engmem;
use crate::engmem::check::{CheckRequest, Document};
use crate::engmem::recheck::{Question, RecheckRequest};
use crate::integrations::setup::{Site, instructions_of};

/// After an edit, these are checked in the file's folder and those above it. The others wait for the end of the turn.
const READ_FIRST: [&str; 7] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    "README.md",
    "CONTRIBUTING.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
];

const MAX_FALSE: usize = 5;
const MAX_LIKELY: usize = 3;

/// Each of these costs the user another step of the agent's, so its lead must clear the bar by so much.
const LIKELY: f32 = 1.5;

/// A turn makes no more commits.
const MAX_COMMITS: usize = 50;

/// One session's view of the documents.
pub struct OwnWork<'a> {
    pub engmem: &'a mut Engmem,
    pub marks: &'a mut Marks,
}

impl OwnWork<'_> {
    /// What has changed until now is not the agent's doing.
    pub fn begin_turn(&mut self) {
        if let Some(now) = self.marks.now().and_then(|now| now.duration_since(UNIX_EPOCH).ok()) {
            self.marks.retain(|mark| !mark.starts_with("turn ") && !mark.starts_with("edited "));
            self.marks.add([format!("turn {}", now.as_nanos())]);
        }
    }

    /// The false lines of the instructions that a client loads. `changed` are the files that the branch has changed.
    pub fn at_start(&mut self, client: Client, changed: &[String]) -> Result<String> {
        if self.turn_began().is_none() {
            self.begin_turn();
        }
        let checkout = &self.engmem.checkout;
        let names = instructions_of(client, &Site::Checkout(checkout));
        let here = checkout.within(checkout.working_dir()).unwrap_or_default();
        let folders = upwards(if here == "." { "" } else { &here });
        let files = self.files_named(folders, &names);
        let news = self.engmem.false_instructions(files, changed)?;
        Ok(self.tell("These lines of this repository's instructions are no longer true.", news))
    }

    /// The sentences that an edit of these files has made false.
    pub fn after_edit(&mut self, edited: &[String]) -> Result<String> {
        self.marks.add(edited.iter().map(|path| format!("edited {}", digest(&[path]))));
        let folders = edited.iter().flat_map(|path| upwards(folder_of(path))).unique();
        let mut files = self.files_named(folders, &READ_FIRST);
        let Some(base) = (!files.is_empty()).then(|| self.base()).flatten() else {
            return Ok(String::new());
        };
        let tree = Tree::new(&self.engmem.checkout, None);
        files.retain(|path| {
            Document::read(&tree, path).is_ok_and(|it| it.may_be_broken_by(&tree, &base, edited))
        });
        drop(tree);
        let request = CheckRequest {
            since: Some(base),
            changed: Some(edited.to_vec()),
            ..CheckRequest::default()
        };
        let news =
            self.engmem.check_in_time(files, request)?.claims.iter().map(News::of_claim).collect();
        Ok(self.tell(
            "The edit has made these sentences false, and they should be corrected in their files.",
            news,
        ))
    }

    /// What the turn has made false that the agent has not heard of, and what it most likely bears on.
    pub fn at_end(&mut self, now: Timestamp) -> Result<String> {
        let Some(base) = self.base() else { return Ok(String::new()) };
        let mut changed = self.engmem.checkout.git()?.changed_on_branch(Some(&base))?;
        let root = self.engmem.repo_root();
        let recent = self
            .turn_began()
            .map(|at| changed_since(root, changed.clone(), at))
            .unwrap_or_default();
        changed.retain(|path| {
            recent.contains(path) || self.marks.has(&format!("edited {}", digest(&[path])))
        });
        if changed.is_empty() {
            return Ok(String::new());
        }
        let request = RecheckRequest {
            since: Some(base),
            changed: Some(changed),
            unread_only: true,
            ..RecheckRequest::default()
        };
        let mut items = self.engmem.open_questions(&request, now)?.items;
        items.retain(|item| item.memory.iter().all(|id| !self.marks.has(&format!("broke {id}"))));
        let is_false =
            |item: &&Question| item.signs.iter().any(|sign| sign.outlook == Outlook::Outdated);
        let (outdated, others): (Vec<_>, Vec<_>) = items.iter().partition(is_false);
        let likely = others.into_iter().filter(|it| !it.signs.is_empty() || it.weight() >= LIKELY);
        let likely = likely.take(MAX_LIKELY).map(News::of_question).collect();
        Ok(self.tell(
            "This turn has made these sentences false. A document should be corrected in its file, and engmem's recheck tool takes a memory's correction.",
            outdated.into_iter().map(News::of_question).collect(),
        ) + &self.tell(
            "This turn's changes may bear on these sentences. One that is still true needs nothing. A false one should be corrected in its file, or for a memory, through engmem's recheck tool.",
            likely,
        ))
    }

    fn turn_began(&self) -> Option<SystemTime> {
        let nanoseconds = self.marks.after("turn ").first()?.parse().ok()?;
        Some(UNIX_EPOCH + Duration::from_nanos(nanoseconds))
    }

    /// The last commit that was not made in this turn.
    fn base(&self) -> Option<String> {
        let checkout = &self.engmem.checkout;
        let head = checkout.head()?;
        let Some(began) = self.turn_began().and_then(|at| at.duration_since(UNIX_EPOCH).ok())
        else {
            return Some(head);
        };
        let lineage = checkout.ask_git(|git| git.lineage(&head, None, MAX_COMMITS))?;
        let earlier = lineage.into_iter().find(|it| it.commit_time <= began.as_secs() as i64);
        Some(earlier.map_or(head, |commit| commit.id))
    }

    /// Those that are there.
    fn files_named<'f>(
        &self,
        folders: impl Iterator<Item = &'f str>,
        names: &[impl AsRef<str>],
    ) -> Vec<String> {
        let paths = folders
            .flat_map(|folder| names.iter().filter_map(move |name| joined(folder, name.as_ref())));
        paths.filter(|path| self.engmem.repo_root().join(path).is_file()).unique().collect()
    }

    /// Each sentence comes once, and those that there is no room for are only counted.
    fn tell(&mut self, heading: &str, mut news: Vec<News>) -> String {
        news.retain(|it| !self.marks.has(&it.mark));
        self.marks.add(news.iter().map(|it| it.mark.clone()));
        let more = news.len().checked_sub(MAX_FALSE).filter(|more| *more > 0);
        let more = more.map(|more| {
            format!("{more} more are left out; `engmem check` lists those of documents.")
        });
        as_data(heading, news.iter().take(MAX_FALSE).map(|it| it.line.as_str()), more)
    }
}
