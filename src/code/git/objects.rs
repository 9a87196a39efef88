//! Old files, from one git process that answers any number of requests.

use std::io::{self, BufRead, Read, Write};

use super::error::{GitError, GitResult};
use super::program::Running;
use super::{Git, as_id};

/// What a commit has at a path.
pub enum Object {
    File(Vec<u8>),
    Folder,
    Absent,
}

pub struct Objects {
    git: Git,
    /// Started when first needed, and again after a failure.
    process: Option<Running>,
}

impl Objects {
    pub fn new(git: &Git) -> Self {
        Self { git: git.clone(), process: None }
    }

    pub fn has_commit(&mut self, commit: &str) -> GitResult<bool> {
        Ok(self.request(as_id(commit)?, 0)?.is_some())
    }

    /// Up to `limit` bytes of a file's content. None if the clone lacks it.
    pub fn blob(&mut self, id: &str, limit: u64) -> GitResult<Option<Vec<u8>>> {
        match self.request(as_id(id)?, limit) {
            Err(GitError::Incomplete) => Ok(None),
            answer => Ok(answer?.map(|(_, bytes)| bytes)),
        }
    }

    /// Of a file, up to `limit` bytes are read. The top folder's path is empty.
    pub fn read(&mut self, commit: &str, path: &str, limit: u64) -> GitResult<Object> {
        if !is_plain(path) {
            return Ok(Object::Absent);
        }
        match self.request(&format!("{}:{path}", as_id(commit)?), limit)? {
            Some((kind, bytes)) if kind == "blob" => Ok(Object::File(bytes)),
            Some(_) => Ok(Object::Folder),
            None if self.lists(commit, path)? => Err(if self.git.is_partial() {
                GitError::Incomplete
            } else {
                GitError::Lacks(format!("{commit:.10}:{path}"))
            }),
            None => Ok(Object::Absent),
        }
    }

    /// Up to `limit` bytes of a file as it is staged. None if it is not.
    pub fn staged(&mut self, path: &str, limit: u64) -> GitResult<Option<Vec<u8>>> {
        if !is_plain(path) {
            return Ok(None);
        }
        let object = self.request(&format!(":0:{path}"), limit)?;
        Ok(object.filter(|(kind, _)| kind == "blob").map(|(_, bytes)| bytes))
    }

    /// Git says "missing" both of what the commit never had and of what the clone lacks. The
    /// nearest folder that can be read tells them apart.
    fn lists(&mut self, commit: &str, path: &str) -> GitResult<bool> {
        let ends = path.rmatch_indices('/').map(|(end, _)| end).chain([0]);
        for folder in ends.map(|end| &path[..end]) {
            let name =
                path[folder.len()..].trim_start_matches('/').split('/').next().unwrap_or_default();
            if let Some((kind, entries)) = self.request(&format!("{commit}:{folder}"), u64::MAX)? {
                return Ok(kind == "tree" && has_entry(&entries, name, commit.len() / 2));
            }
        }
        self.has_commit(commit)?
            .then_some(true)
            .ok_or_else(|| GitError::NoSuchCommit(commit.to_owned()))
    }

    /// The object's type and its first bytes. None if git does not have it.
    fn request(&mut self, name: &str, limit: u64) -> GitResult<Option<(String, Vec<u8>)>> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.git.program("cat-file").args(["--batch"]).start()?,
        };
        let mut exchange = || {
            process.input.write_all(format!("{name}\n").as_bytes())?;
            let mut header = String::new();
            if process.output.read_line(&mut header)? == 0 {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof));
            }
            let mut words = header.trim_end().rsplit(' ');
            let size = words.next().and_then(|size| size.parse::<u64>().ok());
            let Some((size, kind)) = size.zip(words.next()) else { return Ok(None) };
            let (mut object, mut bytes) = (process.output.by_ref().take(size + 1), Vec::new());
            object.by_ref().take(size.min(limit)).read_to_end(&mut bytes)?;
            io::copy(&mut object, &mut io::sink())?;
            match object.limit() {
                0 => Ok(Some((kind.to_owned(), bytes))),
                _ => Err(io::ErrorKind::UnexpectedEof.into()),
            }
        };
        match exchange() {
            Ok(reply) => {
                self.process = Some(process);
                Ok(reply)
            }
            Err(cause) => self.git.of_history(process.finish().and(Err(cause.into()))),
        }
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Every reply has been read, so how it ends says nothing more.
        let _ = self.process.take().map(Running::finish);
    }
}

/// Git would read a second request after a line end, and give up at a path that climbs out.
fn is_plain(path: &str) -> bool {
    !path.contains(['\n', '\r', '\0']) && !path.split('/').any(|part| matches!(part, "." | ".."))
}

/// Each entry of a tree is a mode, a space, a name, a NUL and an id.
fn has_entry(mut entries: &[u8], name: &str, id_bytes: usize) -> bool {
    while let Some(end) = memchr::memchr(0, entries) {
        if entries[..end].splitn(2, |&byte| byte == b' ').nth(1) == Some(name.as_bytes()) {
            return true;
        }
        entries = entries.get(end + 1 + id_bytes..).unwrap_or_default();
    }
    false
}
