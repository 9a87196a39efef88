//! What a memory is and the rules that it obeys. Nothing here touches a file, a clock or SQLite.

pub mod citation;
pub mod content;
pub mod corroboration;
pub mod decay;
pub mod diff;
pub mod disagreement;
pub mod encoding;
pub mod error;
pub mod event;
pub mod graph;
pub mod history;
pub mod id;
pub mod lifecycle;
pub mod mention;
pub mod need;
pub mod passage;
pub mod progress;
pub mod record;
pub mod reference;
pub mod scope;
pub mod secrets;
pub mod time;
pub mod trajectory;
pub mod viewpoint;
pub mod vocabulary;
pub mod words;
