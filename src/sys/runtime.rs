//! The parts of Rust's start-up that we rely on, for a program that starts without it.

use std::io;

/// Makes the standard streams safe to write to. Call this first, before any file is opened or any thread started.
pub fn prepare_streams() -> io::Result<()> {
    // A reader that has gone must not end us halfway through a change, nor turn a denial into a crash.
    // SAFETY: to ignore a signal installs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };

    // The number of a closed stream would go to the next file that we open, and our output with it.
    for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: this only asks about a number, which need not be open.
        let is_closed = unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1;
        // SAFETY: the path ends in a NUL. The file takes the lowest free number, and stays open for our children.
        if is_closed && unsafe { libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) } == -1 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}
