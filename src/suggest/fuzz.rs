//! The fuzzers' way in to this module's parsers.

use super::{comments, message};
use crate::code::{Commit, SourceFile};

/// The text is read as a commit's message, and as a file with comments.
pub fn suggestions(text: &str) {
    let commit = Commit { message: text.to_owned(), ..Commit::default() };
    assert!(text.contains(message::subject(&commit)));
    message::explanation(&commit);
    for path in ["a.rs", "a.py"] {
        let file = SourceFile::new(path, text.replace('\r', ""));
        assert!(comments::warnings_in(&file).iter().all(|it| it.lines.end <= file.line_count()));
    }
}
