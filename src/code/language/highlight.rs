//! Colouring a fragment of code, with the lexer that the tracker has anyway.

use std::ops::Range;

use super::{Class, Lexed, Purpose, Syntax};

/// One list serves every language: a word wrongly coloured does no harm.
const KEYWORDS: &str = "and as async await break case catch class const continue def defer do done elif else \
    end enum esac except export extends false False fi final finally fn for from func function if impl \
    implements import in interface is lambda let loop match mod mut new nil None not null or package pass \
    private protected pub public raise return self static struct super switch then this throw throws trait \
    true True try type use var void where while with yield";

/// What a stretch of code is, for colouring it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shade {
    /// A word of the language.
    Keyword,
    /// The name of what is called or defined.
    Function,
    /// A name with a capital.
    Type,
    /// A number.
    Number,
    /// A string.
    String,
    /// A comment.
    Comment,
}

/// The stretches of `text` to colour, in order, in the language of the file at `path`.
pub fn highlight(path: &str, text: &str) -> Vec<(Range<usize>, Shade)> {
    let syntax = Syntax::of(path);
    if syntax.purpose == Purpose::Prose {
        return Vec::new();
    }
    let shade = |class, bytes: &Range<usize>| {
        let word = &text[bytes.clone()];
        Some(match class {
            Class::Comment => Shade::Comment,
            Class::String => Shade::String,
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => Shade::Number,
            _ if !word.starts_with(|c: char| c.is_alphabetic() || c == '_') => return None,
            _ if KEYWORDS.split(' ').any(|keyword| keyword == word) => Shade::Keyword,
            _ if word.starts_with(char::is_uppercase) => Shade::Type,
            _ if text[bytes.end..].starts_with('(') => Shade::Function,
            _ => return None,
        })
    };
    let tokens = Lexed::new(text, syntax).tokens.into_iter();
    tokens
        .filter_map(|token| shade(token.class, &token.bytes).map(|shade| (token.bytes, shade)))
        .collect()
}
