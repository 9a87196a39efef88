//! Reading source text: its tokens, its symbols and its lines, each worked out when first needed.

mod catalogue;
mod essence;
mod evidence;
mod facts;
mod file;
mod highlight;
pub mod keys;
mod lexer;
mod lines;
mod nesting;
mod outline;
mod structure;
mod symbols;
mod syntax;

pub use catalogue::has_definitions;
pub use essence::{Essence, Piece};
pub use evidence::{is_evidence, is_handwritten, is_migration, is_program, is_prose, is_sideline};
pub use facts::Binding;
pub use file::SourceFile;
pub use highlight::{Shade, highlight};
pub use lexer::{Class, Lexed, Token};
pub use lines::{Line, hash, indentation, squeezed_hash, words_of};
pub use symbols::Symbol;
pub use syntax::{Feature, Layout, Purpose, Syntax};
