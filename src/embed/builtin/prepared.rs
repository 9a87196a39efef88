//! The file that a model is converted to: large blobs that are mapped, and an index that is read.
//!
//! It is the blobs, their SHA-256, the index, the index's length, and the index's SHA-256. Opening
//! checks only the index, so that a damaged one cannot point outside the file.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

use memmap2::Mmap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::error::{Error, Result};
use crate::embed::failure;

/// Part of the file's name. Change it with anything that the file holds.
pub const VERSION: &str = "1";

/// Where some bytes lie in the file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Span(Range<usize>);

/// The mapped file.
#[derive(Clone)]
pub struct Blobs(Arc<Mmap>);

impl Blobs {
    pub fn get(&self, span: &Span) -> &[u8] {
        &self.0[span.0.clone()]
    }
}

/// One blob, for an owner that outlives the index.
pub struct Blob(pub Blobs, pub Span);

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self.0.get(&self.1)
    }
}

#[allow(unsafe_code, reason = "the cache replaces its files by renaming, and never writes to one")]
pub fn map(file: &File) -> Result<Mmap> {
    unsafe { Mmap::map(file) }.map_err(failure)
}

struct Parts<'a> {
    blobs: &'a [u8],
    blobs_digest: &'a [u8; 32],
    index: &'a [u8],
}

fn parts(bytes: &[u8]) -> Option<Parts<'_>> {
    let (rest, index_digest) = bytes.split_last_chunk::<32>()?;
    let (rest, length) = rest.split_last_chunk()?;
    let start = rest.len().checked_sub(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
    let (rest, index) = rest.split_at(start);
    let (blobs, blobs_digest) = rest.split_last_chunk()?;
    (Sha256::digest(index) == *index_digest).then_some(Parts { blobs, blobs_digest, index })
}

pub fn damaged() -> Error {
    failure("its prepared file is damaged")
}

pub fn open<Index: DeserializeOwned>(file: &File) -> Result<(Blobs, Index)> {
    let bytes = map(file)?;
    let index = parts(&bytes).and_then(|parts| postcard::from_bytes(parts.index).ok());
    index.map(|index| (Blobs(Arc::new(bytes)), index)).ok_or_else(damaged)
}

/// Reads all of the file.
pub fn is_sound(file: &File) -> bool {
    let is_intact = |parts: Parts| Sha256::digest(parts.blobs) == *parts.blobs_digest;
    map(file).is_ok_and(|bytes| parts(&bytes).is_some_and(is_intact))
}

pub struct Writer<'a> {
    file: BufWriter<&'a File>,
    hasher: Sha256,
    length: usize,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file: BufWriter::with_capacity(1 << 20, file), hasher: Sha256::new(), length: 0 }
    }

    /// Writes the parts as one blob.
    pub fn add(&mut self, parts: impl IntoIterator<Item = Vec<u8>>) -> Result<Span> {
        let start = self.length;
        for part in parts {
            self.hasher.update(&part);
            self.file.write_all(&part).map_err(failure)?;
            self.length += part.len();
        }
        Ok(Span(start..self.length))
    }

    pub fn finish(mut self, index: &impl Serialize) -> Result<()> {
        let index = postcard::to_allocvec(index).map_err(failure)?;
        let length = (index.len() as u64).to_le_bytes();
        let end = [&self.hasher.finalize()[..], &index, &length, &Sha256::digest(&index)].concat();
        self.file.write_all(&end).and_then(|()| self.file.flush()).map_err(failure)
    }
}
