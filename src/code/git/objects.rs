//! Old files, from one git process that answers any number of requests.

use std::io::{self, BufRead, Read, Write};

use super::error::{GitError, GitResult};
use super::program::Running;
use super::{Git, as_id};

/// What a commit has at a path.
pub enum Object {
    File { blob: String, bytes: Vec<u8> },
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
            answer => Ok(answer?.map(|reply| reply.bytes)),
        }
    }

    /// Of a file, up to `limit` bytes are read. The top folder's path is empty.
    pub fn read(&mut self, commit: &str, path: &str, limit: u64) -> GitResult<Object> {
        if !is_plain(path) {
            return Ok(Object::Absent);
        }
        match self.request(&format!("{}:{path}", as_id(commit)?), limit)? {
            Some(Reply { id, kind, bytes }) if kind == "blob" => {
                Ok(Object::File { blob: id, bytes })
            }
            Some(_) => Ok(Object::Folder),
            None if self.lists(commit, path)? => {
                Err(self.git.lacks(format!("{commit:.10}:{path}")))
            }
            None => Ok(Object::Absent),
        }
    }

    /// Up to `limit` bytes of a file as it is staged. None if it is not.
    pub fn staged(&mut self, path: &str, limit: u64) -> GitResult<Option<Vec<u8>>> {
        if !is_plain(path) {
            return Ok(None);
        }
        let object = self.request(&format!(":0:{path}"), limit)?;
        Ok(object.filter(|reply| reply.kind == "blob").map(|reply| reply.bytes))
    }

    /// Git says "missing" both of what the commit never had and of what the clone lacks. The
    /// nearest folder that can be read tells them apart.
    fn lists(&mut self, commit: &str, path: &str) -> GitResult<bool> {
        let ends = path.rmatch_indices('/').map(|(end, _)| end).chain([0]);
        for folder in ends.map(|end| &path[..end]) {
            let name =
                path[folder.len()..].trim_start_matches('/').split('/').next().unwrap_or_default();
            if let Some(tree) = self.request(&format!("{commit}:{folder}"), u64::MAX)? {
                return Ok(tree.kind == "tree" && has_entry(&tree.bytes, name, commit.len() / 2));
            }
        }
        self.has_commit(commit)?
            .then_some(true)
            .ok_or_else(|| GitError::NoSuchCommit(commit.to_owned()))
    }

    /// Returns the object with its first bytes. None if git does not have it.
    fn request(&mut self, name: &str, limit: u64) -> GitResult<Option<Reply>> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.git.program("cat-file").args(["--batch"]).start()?,
        };
        let asked = process.input.write_all(format!("{name}\n").as_bytes());
        match asked.and_then(|()| read_reply(&mut process.output, limit)) {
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

impl Git {
    /// Returns the error for an object that should be here and is not.
    pub fn lacks(&self, object: String) -> GitError {
        if self.is_partial() { GitError::Incomplete } else { GitError::Lacks(object) }
    }

    /// Gives `take` the position and content of each blob of at most `limit` bytes. Returns how many
    /// of them the clone lacks.
    pub fn each_blob(
        &self,
        ids: &[&str],
        limit: u64,
        mut take: impl FnMut(usize, &[u8]),
    ) -> GitResult<usize> {
        let request = ids.iter().map(|id| Ok(format!("{}\n", as_id(id)?)));
        let request = request.collect::<GitResult<String>>()?;
        let mut lacking = 0;
        let batch = self.program("cat-file").args(["--batch", "--buffer"]).start()?;
        self.of_history(batch.feed(&request, |output| {
            for position in 0..ids.len() {
                match read_reply(output, limit.saturating_add(1))? {
                    Some(reply) if reply.bytes.len() as u64 > limit => {}
                    Some(reply) => take(position, &reply.bytes),
                    None => lacking += 1,
                }
            }
            Ok(())
        }))?;
        Ok(lacking)
    }
}

/// An object as `cat-file --batch` prints it.
struct Reply {
    id: String,
    kind: String,
    bytes: Vec<u8>,
}

/// Reads one whole reply, and keeps up to `limit` bytes of the object. None if it is missing.
fn read_reply(output: &mut impl BufRead, limit: u64) -> io::Result<Option<Reply>> {
    let mut header = String::new();
    if output.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let words: Vec<&str> = header.trim_end().split(' ').collect();
    let [id, kind, size] = words[..] else { return Ok(None) };
    let Ok(size) = size.parse::<u64>() else { return Ok(None) };
    // A line end follows the content.
    let mut object = output.take(size + 1);
    let mut bytes = Vec::with_capacity(size.min(limit) as usize);
    object.by_ref().take(size.min(limit)).read_to_end(&mut bytes)?;
    io::copy(&mut object, &mut io::sink())?;
    if object.limit() > 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Some(Reply { id: id.to_owned(), kind: kind.to_owned(), bytes }))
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
