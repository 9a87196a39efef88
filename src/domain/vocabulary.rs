//! The closed sets of words that describe a memory.
//!
//! People's input is parsed strictly, with `FromStr`. Events are read leniently, with serde: a
//! word from a newer engmem reads as the set's most cautious one, and stays in the event.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{Error, Result};

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident, $noun:literal, fallback $fallback:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            /// Every word of this set.
            pub const WORDS: &[&str] = &[$($word),+];

            /// The word, as it stands in JSON and SQL.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                $(if same_word(text, $word) {
                    return Ok(Self::$variant);
                })+
                Err(Error::invalid(format!("\"{text}\" is not {}", $noun))
                    .with_hint(format!("use one of: {}", Self::WORDS.join(", "))))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(String::deserialize(deserializer)?.parse().unwrap_or(Self::$fallback))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

/// Case, and the choice between `-` and `_`, are not worth an error.
fn same_word(text: &str, word: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    text.trim().bytes().map(plain).eq(word.bytes().map(plain))
}

vocabulary! {
    /// What sort of knowledge a memory holds.
    #[derive(Default)]
    Kind, "a kind", fallback Note {
        /// A choice that was made, and why.
        Decision = "decision",
        /// Why a change was made as it was.
        ChangeRationale = "change_rationale",
        /// Something that can go wrong.
        RiskNote = "risk_note",
        /// Something learned the hard way.
        Lesson = "lesson",
        /// How things are done here.
        Convention = "convention",
        /// Anything else.
        #[default]
        Note = "note",
    }
}

vocabulary! {
    /// Where a memory stands in its life.
    #[derive(Default)]
    Status, "a status", fallback Draft {
        /// Found, but not reviewed by a person, and not shared.
        Draft = "draft",
        /// In force.
        #[default]
        Active = "active",
        /// Replaced by another memory.
        Superseded = "superseded",
        /// Put away.
        Archived = "archived",
        /// A draft that was turned down.
        Rejected = "rejected",
    }
}

impl Status {
    /// The statuses that are searched and listed by default.
    pub(crate) const LIVE: [Self; 2] = [Self::Active, Self::Draft];
}

vocabulary! {
    /// How much it matters.
    #[derive(Default)]
    Severity, "a severity", fallback Medium {
        /// Good to know.
        Low = "low",
        /// The default.
        #[default]
        Medium = "medium",
        /// Ignoring it does real harm.
        High = "high",
    }
}

vocabulary! {
    /// How the statement came to be known.
    #[derive(Default)]
    Evidence, "an evidence class", fallback Unknown {
        /// A person said so.
        DirectStatement = "direct-statement",
        /// Someone saw it happen.
        DirectObservation = "direct-observation",
        /// A source, such as the code, shows it.
        SourceBacked = "source-backed",
        /// It comes from an earlier record, and that is all that is known.
        HistoryEntryOnly = "history-entry-only",
        /// Worked out, not seen.
        Inferred = "inferred",
        /// A guess.
        Speculative = "speculative",
        /// Nobody knows where it came from.
        #[default]
        Unknown = "unknown",
        /// People disagree about it.
        Contested = "contested",
    }
}

impl Evidence {
    /// Whether a memory with this evidence may be active. The others stay drafts.
    pub fn is_hard(self) -> bool {
        matches!(
            self,
            Self::DirectStatement
                | Self::DirectObservation
                | Self::SourceBacked
                | Self::HistoryEntryOnly
        )
    }
}

vocabulary! {
    /// How far an event has come on its way to the team.
    #[derive(Default)]
    Stage, "a stage", fallback Proposed {
        /// Made here, and in no log.
        #[default]
        Local = "local",
        /// Made here and put in a log, but not committed.
        Written = "written",
        /// Made here and committed on a branch, together with the start or the end of its memory.
        Committed = "committed",
        /// It counts only in a checkout that holds its file.
        Proposed = "proposed",
        /// A teammate's tombstone that a copy of the default branch holds, and the team's own does not
        /// yet. It hides its memory everywhere, and erases nothing.
        Unconfirmed = "unconfirmed",
        /// The default branch holds its file.
        Landed = "landed",
        /// The default branch has removed its file, or it was taken back before it had one.
        Withdrawn = "withdrawn",
    }
}

vocabulary! {
    /// How one memory bears on another.
    LinkType, "a link type", fallback Related {
        /// They are about the same thing.
        Related = "related",
        /// It replaces the other.
        Supersedes = "supersedes",
        /// They cannot both be true.
        Contradicts = "contradicts",
        /// It stands in the way of the other.
        Blocks = "blocks",
        /// It carries out the other.
        Implements = "implements",
        /// It adds to the other.
        Extends = "extends",
        /// It holds only while the other does.
        DependsOn = "depends_on",
        /// It says the other more exactly.
        Refines = "refines",
    }
}

vocabulary! {
    /// What became of cited code in one checkout. The order runs from best to worst.
    CitationState, "a citation state", fallback Unchecked {
        /// The same code in the same place.
        Intact = "intact",
        /// The same code elsewhere, or only reformatted.
        Moved = "moved",
        /// It was not possible to look.
        Unchecked = "unchecked",
        /// The code was found, edited.
        Changed = "changed",
        /// The code is gone.
        Missing = "missing",
    }
}

impl CitationState {
    /// Whether the cited code is known to be unchanged.
    pub fn is_valid(self) -> bool {
        matches!(self, Self::Intact | Self::Moved)
    }

    /// Whether the cited code is known to have changed or gone.
    pub fn is_broken(self) -> bool {
        matches!(self, Self::Changed | Self::Missing)
    }
}

vocabulary! {
    /// What became of a memory's evidence in the reader's checkout. Computed, never set.
    Corroboration, "a corroboration status", fallback Unverified {
        /// It has an unresolved contradiction: read both sides.
        Contradicted = "contradicted",
        /// Cited code changed or went, or a volatile claim expired: check before acting.
        Stale = "stale",
        /// The lines that it cites are unchanged: trust it as far as its author.
        Supported = "supported",
        /// It cites only files or folders, and they exist: treat it as background.
        PathOnly = "path_only",
        /// Nothing could be checked: do not assert it as current behaviour.
        Unverified = "unverified",
    }
}

vocabulary! {
    /// How a memory came out of a health check. The order runs from worst to best.
    HealthStatus, "a health status", fallback Error {
        /// It could not be read.
        Error = "error",
        /// Cited code has changed or gone, or a volatile claim has expired.
        Stale = "stale",
        /// A citation could not be checked.
        Unchecked = "unchecked",
        /// Every citation is valid, or there are none.
        Healthy = "healthy",
        /// It is exempt from checks.
        Exempt = "exempt",
    }
}

vocabulary! {
    /// The order of a walk along links.
    Strategy, "a strategy", fallback BreadthFirst {
        /// Nearest first.
        BreadthFirst = "bfs",
        /// Each branch to its end.
        DepthFirst = "dfs",
    }
}

vocabulary! {
    /// What two statements that are nearly the same differ in.
    Difference, "a difference", fallback Number {
        /// As in "30 s" and "60 s".
        Number = "number",
        /// As in "must" and "must not".
        Negation = "negation",
    }
}

vocabulary! {
    /// Why a memory needs a person. The order runs from the most pressing.
    Need, "a reason", fallback Stale {
        /// An agent has proposed what to do about it, or it is a draft that replaces a memory.
        Proposal = "proposal",
        /// Something that it states is no longer so.
        Outdated = "outdated",
        /// It is in an open conflict.
        Conflict = "conflict",
        /// It was superseded, and what took its place is gone.
        SuccessorGone = "successor_gone",
        /// Its grounds changed in a way that may matter.
        Doubtful = "doubtful",
        /// Its cited code has changed or gone, and its outlook is unknown.
        Stale = "stale",
        /// It is a volatile claim that has gone too long without a validation.
        Expired = "expired",
        /// It waits for approval.
        Draft = "draft",
        /// An audit asked for it to be checked.
        Revalidate = "revalidate",
        /// It has decayed, and is still being retrieved.
        Decayed = "decayed",
    }
}

vocabulary! {
    /// What a change to the log does to a memory, the weightiest first.
    Effect, "an effect", fallback Amends {
        /// It erases the memory for good.
        Forgets = "forgets",
        /// It removes the files that made the memory.
        Withdraws = "withdraws",
        /// It archives, supersedes or quarantines the memory.
        Retires = "retires",
        /// It changes the statement.
        Rewords = "rewords",
        /// The memory is new.
        Adds = "adds",
        /// It does something else, such as validating the memory or citing more code.
        Amends = "amends",
    }
}

vocabulary! {
    /// What can run the nightly job.
    Scheduler, "a scheduler", fallback Cron {
        /// A systemd user timer.
        Systemd = "systemd",
        /// A launchd agent.
        Launchd = "launchd",
        /// The user's crontab.
        Cron = "cron",
    }
}

vocabulary! {
    /// How a controlled change ended.
    ChangeOutcome, "an outcome", fallback Abandoned {
        /// It has not ended yet.
        Open = "open",
        /// It kept to its scope.
        Accepted = "accepted",
        /// It kept to its scope, while another intent changed other files.
        AcceptedWithExternalChanges = "accepted_with_external_changes",
        /// It changed files outside its scope.
        Violated = "violated",
        /// It was finished with nothing changed.
        Unchanged = "unchanged",
        /// Another intent had its files.
        Blocked = "blocked",
        /// It expired unfinished.
        Abandoned = "abandoned",
    }
}

vocabulary! {
    /// A coding agent that engmem can connect to.
    Client, "a client", fallback Claude {
        /// Claude Code.
        Claude = "claude",
        /// Codex CLI.
        Codex = "codex",
        /// Cursor.
        Cursor = "cursor",
        /// Copilot's agent in VS Code.
        VsCode = "vscode",
        /// Gemini CLI.
        Gemini = "gemini",
        /// OpenCode.
        OpenCode = "opencode",
        /// Copilot CLI.
        Copilot = "copilot",
    }
}

impl Client {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::WORDS.iter().filter_map(|word| word.parse().ok())
    }
}

vocabulary! {
    /// A form that notes come in.
    Format, "a format", fallback Markdown {
        /// JSON Lines, engmem's own export among them.
        JsonLines = "jsonl",
        /// The JSON Lines of semantic-memory and its successors.
        SemanticMemory = "semantic-memory",
        /// Serena's memories, with or without citations.
        Serena = "serena",
        /// A Claude memory folder.
        Claude = "claude",
        /// Architecture decision records.
        Adr = "adr",
        /// A file of lessons, or a file for each.
        Lessons = "lessons",
        /// Any other Markdown, one memory a file.
        Markdown = "markdown",
        /// Cursor's rules.
        Cursor = "cursor",
        /// A CodeTour, one memory a step.
        CodeTour = "codetour",
        /// Mulch's records of expertise.
        Mulch = "mulch",
        /// The knowledge graph of the reference MCP memory server.
        McpMemory = "mcp-memory",
    }
}

vocabulary! {
    /// What an audit proposes for a record.
    Decision, "a decision", fallback Quarantine {
        /// Keep it as it is.
        Retain = "retain",
        /// Have a person check it against its source.
        Revalidate = "revalidate",
        /// Take it out of active memory until a person has looked.
        Quarantine = "quarantine",
        /// Put it away.
        Remove = "remove",
    }
}

vocabulary! {
    /// What an audit can find wrong with a record.
    Fault, "a fault", fallback Unreadable {
        /// It holds a credential.
        Secret = "secret",
        /// It is one side of an open conflict.
        Conflict = "conflict",
        /// It repeats another exactly.
        Duplicate = "duplicate",
        /// An index lists a file that is not there.
        DanglingEntry = "dangling_entry",
        /// It rests on soft evidence.
        SoftEvidence = "soft_evidence",
        /// Its source or its date is not known.
        MissingProvenance = "missing_provenance",
        /// It is a draft.
        Unreviewed = "unreviewed",
        /// Its front matter is not valid YAML.
        InvalidFrontMatter = "invalid_front_matter",
        /// It cannot be read.
        Unreadable = "unreadable",
        /// Its folder's index does not list it.
        Unindexed = "unindexed",
        /// It is a volatile claim that has gone too long without a validation.
        Expired = "expired",
        /// Something that it states is no longer so.
        Outdated = "outdated",
        /// Its grounds changed in a way that may matter.
        Doubtful = "doubtful",
        /// Its cited code has changed or gone, and its outlook is unknown.
        Stale = "stale",
        /// Nobody has vouched for it for a long time.
        Decayed = "decayed",
    }
}

vocabulary! {
    /// How far a patch has got.
    PatchState, "a patch's state", fallback Interrupted {
        /// It waits for approval.
        Planned = "planned",
        /// It was planned, but a target has changed since.
        Void = "void",
        /// It began, and has not ended: unless it is running now, it was cut short.
        Interrupted = "interrupted",
        /// It stopped at a write that failed.
        Failed = "failed",
        /// All of it was written and read back.
        Applied = "applied",
        /// It was taken back.
        Undone = "undone",
        /// It was turned down before it was applied.
        Rejected = "rejected",
    }
}

vocabulary! {
    /// What a reviewer can do with a memory.
    Choice, "a choice", fallback Edit {
        /// In a conflict, let this memory stand and retire the other.
        Keep = "keep",
        /// In a conflict, let both stand.
        KeepBoth = "keep_both",
        /// Settle rival edits in favour of one.
        KeepEdit = "keep_edit",
        /// Make a draft active.
        Approve = "approve",
        /// Carry out what an agent has proposed.
        Accept = "accept",
        /// Turn that down, and leave the memory as it is.
        Decline = "decline",
        /// Apply its fixes.
        Fix = "fix",
        /// Vouch for it.
        Validate = "validate",
        /// Vouch for it, and accept its code as that is now.
        Repin = "repin",
        /// The same, and drop the citations whose code is gone.
        Uncite = "uncite",
        /// Reword a draft, and make it active.
        EditAndApprove = "edit_and_approve",
        /// Reword it.
        Edit = "edit",
        /// Put a new statement in its place.
        Supersede = "supersede",
        /// Put it away.
        Archive = "archive",
        /// Turn a draft down.
        Reject = "reject",
        /// Make it active again.
        Unarchive = "unarchive",
        /// Make a superseded memory active again.
        Restore = "restore",
        /// Make a rejected memory a draft again.
        Reopen = "reopen",
        /// Whichever of validating, re-pinning and dropping lost citations each memory needs.
        StillTrue = "still_true",
        /// Change its other fields, and its citations.
        Amend = "amend",
    }
}

impl Choice {
    /// Whether it says that the words are still true.
    pub fn is_vouching(self) -> bool {
        matches!(self, Self::Validate | Self::Repin | Self::Uncite | Self::StillTrue)
    }

    /// Whether it settles a conflict, and so needs a reason.
    pub fn is_ruling(self) -> bool {
        matches!(self, Self::Keep | Self::KeepBoth | Self::KeepEdit)
    }
}

vocabulary! {
    /// Whether a statement is still true, as far as the code shows. The order runs from worst to best.
    Outlook, "an outlook", fallback Unknown {
        /// Something that it states is no longer so.
        Outdated = "outdated",
        /// Its grounds changed in a way that may matter, or it is contradicted or expired.
        Doubtful = "doubtful",
        /// Nothing in it could be checked.
        Unknown = "unknown",
        /// It has grounds, and no change that bears on them was found.
        Unaffected = "unaffected",
    }
}

vocabulary! {
    /// When a fix may be applied. The order runs from the safest.
    Applicability, "an applicability", fallback DisplayOnly {
        /// History shows that the same thing has a new name or place.
        Safe = "safe",
        /// It changes what the sentence asserts, or history leaves a doubt.
        Unsafe = "unsafe",
        /// The file cannot be edited with the promise that all else in it stays.
        DisplayOnly = "display_only",
    }
}

vocabulary! {
    /// What fails a health check, in place of the default rule.
    Gate, "something to fail on", fallback Outdated {
        /// Only an outdated memory.
        Outdated = "outdated",
        /// An outdated or a doubtful one.
        Doubtful = "doubtful",
        /// An outdated or a stale one, even if it is unaffected.
        Stale = "stale",
    }
}

vocabulary! {
    /// What sort of change a sign reports.
    SignKind, "a kind of sign", fallback Edited {
        /// A value, default or version differs.
        ValueChanged = "value_changed",
        /// A name or file that it states has another name.
        Renamed = "renamed",
        /// A name that it states is nowhere in the code.
        NameGone = "name_gone",
        /// A list that it gives in full has gained or lost an item.
        ListChanged = "list_changed",
        /// Its subject was deleted.
        Deleted = "deleted",
        /// Its grounds were commented out.
        TurnedOff = "turned_off",
        /// Its subject is marked as deprecated.
        Deprecated = "deprecated",
        /// Its grounds are under a new condition.
        Guarded = "guarded",
        /// It speaks of an order, and its grounds have changed places.
        Reordered = "reordered",
        /// Its grounds were edited, or added to.
        Edited = "edited",
        /// Another memory, or another edit, says otherwise.
        Contradicted = "contradicted",
        /// It is a volatile claim that has gone too long without a validation.
        Expired = "expired",
        /// An agent has read the code, and calls it false. Only the queue has such a sign.
        Refuted = "refuted",
    }
}

vocabulary! {
    /// What a reader says of a sentence, having read today's code.
    Reading, "a verdict", fallback CannotTell {
        /// The code contradicts it.
        False = "false",
        /// The code bears it out.
        StillTrue = "still_true",
        /// The code does not show.
        CannotTell = "cannot_tell",
    }
}

vocabulary! {
    /// How one of the doctor's checks came out. The order runs from best to worst.
    Soundness, "a soundness", fallback Fault {
        /// Nothing is wrong.
        Ok = "ok",
        /// Something was wrong, and has been repaired.
        Fixed = "fixed",
        /// It is worth knowing, and nothing is broken.
        Warning = "warning",
        /// Something is broken.
        Fault = "fault",
    }
}

vocabulary! {
    /// What an agent proposes to do about a memory.
    Remedy, "a remedy", fallback DropCitation {
        /// Vouch for it, and accept the code as it is now.
        StillTrue = "still_true",
        /// Change some of its passages.
        Correct = "correct",
        /// Drop some of its citations.
        DropCitation = "drop_citation",
        /// Archive it.
        Retire = "retire",
    }
}
