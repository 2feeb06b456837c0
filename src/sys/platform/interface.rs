//! What the rest of `sys` asks of a platform.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::process::ProcessList;

pub trait Platform {
    /// Whether even a volume that heeds case takes the composed and the decomposed form of a letter for one.
    const IGNORES_UNICODE_FORM: bool;

    /// Gives `None` on a host with no process table.
    fn processes() -> Option<ProcessList>;

    fn parent(pid: u32) -> Option<u32>;

    /// Gives a name that two processes share only if a pid means the same to both.
    fn pid_space() -> Option<String>;

    /// Says when our sandbox began, if that keeps the processes from before it out of the table.
    fn sandbox_start() -> Option<Timestamp>;

    /// This must not wait for any of the volumes, since one may be a share that is dead.
    fn mount_points() -> Vec<PathBuf>;

    /// Whether one look shows that an absolute path exists and leads through no symlink. `false` proves nothing.
    fn is_surely_free_of_links(path: &Path) -> bool;

    /// Gives a path that exists, and has no symlink in it, as its volume has stored it.
    fn stored_spelling(existing: &Path) -> PathBuf;

    /// Whether a SIGINT or SIGQUIT came from a key at the terminal, and so has reached our children too. This is called
    /// in a signal handler.
    fn is_from_keyboard(info: &libc::siginfo_t) -> bool;

    /// Has this process ended when its parent is killed outright, where the system can. This is called between fork
    /// and exec.
    fn end_with_parent() -> io::Result<()>;
}
