//! Markdown as blocks, headings and sentences, each with its bytes in the text that was parsed.

mod document;
pub mod entry;
mod example;
pub mod front_matter;
mod listing;
mod sentence;
pub mod silence;
mod split;
mod stance;

pub use document::{BlockKind, Document, Heading, Span, SpanKind, line_ends, prose_lines};
pub use sentence::{Form, Link, Sentence, Stance};
pub use silence::example_lines;
pub use split::is_break;
