//! The code that memories cite: reading a checkout safely, pinning code and following it.

mod checkout;
mod git;
mod index;
mod language;
mod question;
mod trace;
mod track;

pub use checkout::baseline::Baseline;
pub use checkout::editing::{read_exactly, remove_file, replace_file};
pub use checkout::notes::{NoteFile, NoteFiles};
pub use checkout::stamp::changed_since;
pub use checkout::tree::{Still, Tree};
pub use checkout::{Checkout, Entry};
pub use git::churn::Churn;
pub use git::default_branch::{BranchSearch, DefaultBranch, SETTING as DEFAULT_BRANCH_SETTING};
pub use git::error::GitError;
pub use git::messages::{Hunk, Message};
pub use git::note_history::{Commit, NoteHistories};
pub use git::objects::Objects;
pub use git::snapshots::{FileChange, OldFile};
pub use git::{Git, Lineage};
pub use index::{Catalogues, Shelf, is_evidence, is_handwritten, is_sideline};
pub use language::{
    Class, Feature, Line, Piece, Purpose, Shade, SourceFile, highlight, indentation, keys,
};
pub use question::{Clue, Mark, Question};
pub use track::{Past, Tracker, fragment, views};
