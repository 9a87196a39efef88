//! Checking a repository's prose, which needs none of the store.

use super::{Engmem, Options};
use crate::claims::{self, CheckRequest, Checked};
use crate::code::Checkout;
use crate::domain::error::Result;

/// Opens no store, reads no settings and writes nothing.
pub fn check(options: &Options, request: &CheckRequest) -> Result<Checked> {
    claims::check(&Checkout::discover(&options.working_dir, options.repo_root.as_deref())?, request)
}

impl Engmem {
    /// As [`check`], in a process that has the store open.
    #[doc(hidden)]
    pub fn check(&self, request: &CheckRequest) -> Result<Checked> {
        claims::check(&self.checkout, request)
    }
}
