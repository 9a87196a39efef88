//! Starting a thread that does the library's work.

use std::thread;

use engmem::{Error, ErrorKind, Result};

/// With as much stack as the main thread has, on which the same work is done for the command line.
pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let started = thread::Builder::new().stack_size(8 << 20).spawn(work);
    started
        .map(drop)
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))
}
