//! Calls that the kernel may never answer, such as those about a file on a share that is dead.

use std::sync::mpsc;
use std::time::Duration;

/// Gives `None` if the work has not ended in time. Its thread is then left behind.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || sender.send(work()).is_ok());
    thread.ok()?;
    receiver.recv_timeout(limit).ok()
}
