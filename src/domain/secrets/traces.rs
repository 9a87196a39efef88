//! What compilers and operating systems make up, and a stack trace quotes. It looks random, and
//! opens nothing.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::finding::{ahead, behind, leading, trailing};

/// How a mangled name begins: in C++ and Rust, in Rust's newer scheme, in Swift, and for Microsoft's compilers.
const MANGLED: &str = r"(?:^|[^A-Za-z0-9])(?:_Z[A-Z0-9]|_Z[a-z]{2}[A-Z]|ZNK?[0-9]|_R[CIMNXY]|\$[sS](?:[0-9]|[sS][A-Za-z0-9])|_T[0FTW]|\?[?$A-Za-z_][\w$?]*@)";

/// How a path on a disk begins. The path of an address, as in `/hooks/…`, begins otherwise.
const ON_DISK: &str = r"(?:^|file://|[=:(\[<]|^-[A-Za-z])(?:/(?:var|tmp|private|data|nix|run|dev|proc|mnt|usr|opt|home|root|Users|Library|Volumes|Applications|storage)/|~/|[A-Za-z]:(?:\\|/[A-Za-z]))";

static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = RegexBuilder::new(&format!("{MANGLED}|{ON_DISK}")).unicode(false).build();
    pattern.expect("the pattern is a constant")
});

/// Whether these bytes of `text` are part of a mangled name, or of a path on a disk.
pub fn is_symbol_or_path(text: &str, bytes: &Range<usize>) -> bool {
    let is_in_word = |c: char| !c.is_whitespace() && !"\"'`,;&".contains(c);
    let before = trailing(behind(text, bytes.start), is_in_word);
    let rest = leading(ahead(text, bytes.start), is_in_word);
    let word = [before, rest].concat();
    // Further on, a key may have such letters by chance.
    MADE_UP.find(word.as_bytes()).is_some_and(|start| start.start() <= before.len())
}
