//! macOS. This has been compiled and linted, and has never been run.

use std::ffi::{CStr, c_int};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::interface::Platform;
use super::libproc;
use super::portable::{self, Reader};
use super::process::ProcessList;
use crate::sys::paths;

pub struct MacOs;

impl Platform for MacOs {
    const IGNORES_UNICODE_FORM: bool = true;

    fn processes() -> Option<ProcessList> {
        let reader = Reader {
            list: portable::list,
            own_pids: libproc::own_pids,
            files_of: libproc::files_of,
            time_limit: Duration::from_secs(10),
        };
        Some(reader.read())
    }

    fn parent(pid: u32) -> Option<u32> {
        portable::parent(pid)
    }

    /// A Mac has no containers of its own, so the host's name is enough.
    fn pid_space() -> Option<String> {
        Some(rustix::system::uname().nodename().to_string_lossy().into())
    }

    /// A sandbox on a Mac hides what processes hold, but not that they are running.
    fn sandbox_start() -> Option<Timestamp> {
        None
    }

    fn mount_points() -> Vec<PathBuf> {
        /// Volumes may be mounted between the two calls.
        const SPARE: usize = 8;
        // SAFETY: the buffer is plain data of the size that is given, and the kernel ends each name with a NUL.
        unsafe {
            let number = libc::getfsstat(std::ptr::null_mut(), 0, libc::MNT_NOWAIT);
            let mut volumes = vec![
                std::mem::zeroed::<libc::statfs>();
                usize::try_from(number).unwrap_or(0) + SPARE
            ];
            let filled = libc::getfsstat(
                volumes.as_mut_ptr(),
                size_of_val(&volumes[..]) as c_int,
                libc::MNT_NOWAIT,
            );
            volumes.truncate(usize::try_from(filled).unwrap_or(0));
            let point = |volume: &libc::statfs| {
                paths::from_bytes(CStr::from_ptr(volume.f_mntonname.as_ptr()).to_bytes()).into()
            };
            volumes.iter().map(point).collect()
        }
    }

    /// A Mac could tell only by opening the file.
    fn is_surely_free_of_links(_: &Path) -> bool {
        false
    }

    fn stored_spelling(existing: &Path) -> PathBuf {
        existing.canonicalize().unwrap_or_else(|_| existing.into())
    }

    /// The kernel names a sender also for a key press, so we go by whether we are in the terminal's foreground. A
    /// `kill -INT` that reaches us there is then not passed on either.
    fn is_from_keyboard(_info: &libc::siginfo_t) -> bool {
        // SAFETY: both calls may be made in a handler, and touch no memory.
        unsafe { (0..=2).any(|stream| libc::tcgetpgrp(stream) == libc::getpgrp()) }
    }

    fn end_with_parent() -> io::Result<()> {
        Ok(())
    }
}
