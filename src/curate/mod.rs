//! Curation's methods: audit manifests, patches and their journals, and edits to instruction files.

pub mod journal;
pub mod lessons_file;
pub mod likeness;
pub mod manifest;
pub mod patch;
pub mod rule;
