//! How far an event has come on its way to the team, and so in which checkouts it counts.

use super::time::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Made here, and in no log.
    #[default]
    Local,
    /// Made here and put in a log, but not committed.
    Written,
    /// Made here and committed on a branch, together with the start or the end of its memory.
    Committed,
    /// It counts only in a checkout that holds its file.
    Proposed,
    /// A teammate's tombstone that a copy of the default branch holds, and the team's own does not
    /// yet. It hides its memory everywhere, and erases nothing.
    Unconfirmed,
    /// The default branch holds its file.
    Landed,
    /// The default branch has removed its file, or it was taken back before it had one.
    Withdrawn,
}

impl Stage {
    pub const ALL: [Self; 7] = [
        Self::Local,
        Self::Written,
        Self::Committed,
        Self::Proposed,
        Self::Unconfirmed,
        Self::Landed,
        Self::Withdrawn,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Local => "local",
            Self::Written => "written",
            Self::Committed => "committed",
            Self::Proposed => "proposed",
            Self::Unconfirmed => "unconfirmed",
            Self::Landed => "landed",
            Self::Withdrawn => "withdrawn",
        }
    }
}

/// What this store knows of an event, beside what the event says. The default is a new one of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reception {
    pub stage: Stage,
    /// Whether it came from a log file.
    pub is_foreign: bool,
    /// The one branch on which it counts until it is committed, since it was read from a file there.
    pub tie: Option<String>,
    /// Set while its time lies in the future: when that was noticed.
    pub ahead_since: Option<Timestamp>,
}

impl Reception {
    pub fn from_log(stage: Stage) -> Self {
        Self { stage, is_foreign: true, ..Self::default() }
    }

    /// Whether it is only somebody's proposal, which may yet be rewritten.
    pub fn is_replaceable(&self) -> bool {
        self.is_foreign && self.stage == Stage::Proposed
    }

    pub fn counts_everywhere(&self) -> bool {
        self.tie.is_none() && !matches!(self.stage, Stage::Proposed | Stage::Withdrawn)
    }
}
