//! The code that memories cite: reading a checkout safely, pinning code and following it.

mod checkout;
mod difference;
mod git;
mod index;
mod language;
pub mod paths;
mod question;
mod trace;
mod track;

pub use checkout::baseline::Baseline;
pub use checkout::editing::{drafts_in, read_exactly, remove_drafts, remove_file, replace_file};
pub use checkout::filters::Filters;
pub use checkout::notes::{NoteFile, NoteFiles};
pub use checkout::stamp::changed_since;
pub use checkout::tree::{Still, Tree};
pub use checkout::uncommittable::Uncommittable;
pub use checkout::{Checkout, Entry};
pub use difference::{Difference, Stretch};
pub use git::churn::Churn;
pub use git::default_branch::{
    BranchSearch, DefaultBranch, SETTING as DEFAULT_BRANCH_SETTING, short_name,
};
pub use git::error::GitError;
pub use git::log::{Commit, Hunk};
pub use git::note_history::NoteHistories;
pub use git::objects::Objects;
pub use git::path_rules::PathRules;
pub use git::{Git, Lineage};
pub use index::{Catalogues, IndexedFile, max_searched_bytes};
pub use language::{
    Binding, Class, Line, Piece, Purpose, Shade, SourceFile, Symbol, has_definitions, hash,
    highlight, indentation, is_evidence, is_handwritten, is_migration, is_program, is_sideline,
    keys,
};
pub use question::{Clue, Mark, Question};
pub use trace::{Facts, TracedMap};
pub use track::{Snapshot, Snapshots, Tracker, fragment, has_text, path_likeness, views};
