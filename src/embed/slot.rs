//! A model that is loaded only when a vector is needed, on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Manifest, Model, ModelCache, Reading, Workload, failure};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::progress::Reporter;

/// How long a resident process waits for files that are here. Past that, they are being fetched again.
const PATIENCE: Duration = Duration::from_secs(10);

const RETRY_AFTER: Duration = Duration::from_secs(60);

pub struct ModelSlot {
    pub manifest: Manifest,
    pub cache: ModelCache,
    /// For a process that stays: it never waits for a download, and tries again after a failure.
    is_resident: bool,
    reporter: Reporter,
    state: State,
    /// A query that is likely to be asked for.
    ahead: Option<Reading>,
}

enum State {
    Unasked,
    /// With the time until which a resident process waits for it.
    Loading(Receiver<Result<Model>>, Instant),
    Ready(Arc<Model>),
    Failed(Error, Instant),
}

impl ModelSlot {
    pub fn new(
        manifest: Manifest,
        cache: ModelCache,
        is_resident: bool,
        reporter: Reporter,
    ) -> Self {
        Self { manifest, cache, is_resident, reporter, state: State::Unasked, ahead: None }
    }

    /// A slot like this one, for another model.
    pub fn for_another(&self, manifest: Manifest) -> Self {
        Self::new(manifest, self.cache.clone(), self.is_resident, self.reporter.clone())
    }

    /// Starts to load the model if its files are here, so that other work can go on meanwhile.
    pub fn warm_up(&mut self, workload: Workload) {
        if matches!(self.state, State::Unasked) && self.cache.has(&self.manifest) {
            self.start(workload);
        }
    }

    fn start(&mut self, workload: Workload) {
        let workload = if self.is_resident { Workload::Sustained } else { workload };
        let patience = if self.cache.has(&self.manifest) { PATIENCE } else { Duration::ZERO };
        let (cache, manifest, reporter) =
            (self.cache.clone(), self.manifest.clone(), self.reporter.clone());
        let (sender, receiver) = mpsc::channel();
        let load = move || drop(sender.send(cache.load(&manifest, workload, &reporter)));
        self.state = match thread::Builder::new().spawn(load) {
            Ok(_) => State::Loading(receiver, Instant::now() + patience),
            Err(cause) => State::Failed(failure(cause), Instant::now()),
        };
    }

    /// Whether the model is loaded or on its way.
    pub fn is_in_use(&self) -> bool {
        matches!(self.state, State::Loading(..) | State::Ready(_))
    }

    /// Starts on a query that is about to be asked for, if the model is loaded.
    pub fn read_ahead(&mut self, query: &str) {
        if let State::Ready(model) = &self.state {
            self.ahead = Some(Reading::begin(model, query));
        }
    }

    pub fn read(&mut self, query: &str) -> Result<Reading> {
        match self.ahead.take().filter(|ahead| ahead.is_of(query)) {
            Some(ahead) => Ok(ahead),
            None => Ok(Reading::begin(self.get(Workload::Brief)?, query)),
        }
    }

    /// The model, downloaded if need be.
    pub fn get(&mut self, workload: Workload) -> Result<&Arc<Model>> {
        match &self.state {
            State::Unasked => self.start(workload),
            State::Failed(_, at) if self.is_resident && at.elapsed() >= RETRY_AFTER => {
                self.start(workload)
            }
            _ => {}
        }
        if let State::Loading(receiver, deadline) = &self.state {
            let loaded = if self.is_resident {
                receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            } else {
                receiver.recv().map_err(RecvTimeoutError::from)
            };
            match loaded {
                Ok(Ok(model)) => self.state = State::Ready(Arc::new(model)),
                Ok(Err(error)) => self.state = State::Failed(error, Instant::now()),
                Err(RecvTimeoutError::Disconnected) => {
                    self.state = State::Failed(failure("its files are unreadable"), Instant::now());
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        match &self.state {
            State::Ready(model) => Ok(model),
            State::Failed(error, _) => Err(error.clone()),
            _ => Err(Error::new(ErrorKind::Io, "vectors are pending while the model downloads")),
        }
    }
}
