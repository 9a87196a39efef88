//! Which steps each status allows. These rules bind commands; `apply` takes any event.

use super::error::{Error, Result};
use super::record::Record;
use super::vocabulary::Status;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Approve,
    Reject,
    Reopen,
    Validate,
    Contradict,
    Supersede,
    Restore,
    Archive,
    Unarchive,
}

impl Action {
    fn command(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Reject => "reject",
            Self::Reopen => "reject --undo",
            Self::Validate => "validate",
            Self::Contradict => "contradict",
            Self::Supersede => "supersede",
            Self::Restore => "supersede --undo",
            Self::Archive => "archive",
            Self::Unarchive => "unarchive",
        }
    }

    /// Refuses a step that the memory's status forbids, naming those that it allows.
    pub fn check(self, record: &Record) -> Result<()> {
        let status = record.content.status;
        let allowed: &[Self] = match status {
            Status::Draft => &[Self::Approve, Self::Reject, Self::Validate, Self::Contradict],
            Status::Active => &[Self::Validate, Self::Contradict, Self::Supersede, Self::Archive],
            Status::Superseded => &[Self::Restore],
            Status::Archived => &[Self::Unarchive],
            Status::Rejected => &[Self::Reopen],
        };
        if allowed.contains(&self) {
            return Ok(());
        }
        let steps: Vec<&str> =
            allowed.iter().map(|action| action.command()).chain(["edit", "forget"]).collect();
        Err(Error::invalid(format!(
            "cannot {} {:.12}: its status is {status}",
            self.command(),
            record.id
        ))
        .with_hint(format!("that status allows: {}", steps.join(", "))))
    }
}
