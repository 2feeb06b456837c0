//! Work that the hook gives up on when its time is over.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::agents::shell;
use crate::error::{Cannot, Error, ErrorKind, Result};

/// This leaves a little of one second for starting and for answering.
const LIMIT: Duration = Duration::from_millis(900);

#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn from_now() -> Self {
        Self(Instant::now() + LIMIT)
    }
}

/// It runs on a thread of its own. One that we give up on ends with the process.
pub struct TimedTask<T>(Result<Receiver<Result<T>>>);

impl<T: Send + 'static> TimedTask<T> {
    pub fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(shell::STACK_SIZE);
        let started = thread.spawn(move || sender.send(work()).is_ok());
        Self(started.map(|_| receiver).cannot("start a thread"))
    }

    pub fn finish(self, deadline: Deadline) -> Result<T> {
        match self
            .0?
            .recv_timeout(deadline.0.saturating_duration_since(Instant::now()))
        {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => Err(Error::of_kind(
                ErrorKind::TimedOut,
                "it took more than a second",
            )),
            Err(RecvTimeoutError::Disconnected) => Err(Error::new("the guard itself failed")),
        }
    }
}
