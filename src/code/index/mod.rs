//! Searching the whole repository without reading it.
//!
//! Each file's content is reduced to its marks, once, and the cache keeps them under that content,
//! for any branch or worktree. A shelf is the files that one kind of search looks through.

mod catalogue;
mod marks;
mod shelf;

pub use catalogue::{Catalogues, Files, IndexedFile};
pub use marks::{IN_SHORT_FILE, Lens, line_mark, max_searched_bytes, word_marks};
pub use shelf::{Changes, Index, Shelf};
