//! Linux.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::interface::Platform;
use super::process::ProcessList;
use super::procfs;
use crate::sys::paths;
use crate::sys::spelling::are_alike;

pub struct Linux;

impl Platform for Linux {
    const IGNORES_UNICODE_FORM: bool = false;

    fn processes() -> Option<ProcessList> {
        Some(ProcessList {
            processes: procfs::processes()?,
            is_blind: false,
        })
    }

    fn parent(pid: u32) -> Option<u32> {
        procfs::parent(pid)
    }

    fn pid_space() -> Option<String> {
        procfs::pid_space()
    }

    fn sandbox_start() -> Option<Timestamp> {
        procfs::sandbox_start()
    }

    fn mount_points() -> Vec<PathBuf> {
        let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
        let points = table.lines().filter_map(|line| line.split_str(" ").nth(4));
        points.map(unescape).collect()
    }

    /// `PATH` opens nothing, so this neither needs the right to read nor waits on a FIFO.
    fn is_surely_free_of_links(path: &Path) -> bool {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS).is_ok()
    }

    /// Here `realpath` keeps the typed spelling, also on a volume that ignores case, so the folders have to tell.
    fn stored_spelling(existing: &Path) -> PathBuf {
        let mut stored = PathBuf::new();
        for typed in existing {
            let mut found = typed.to_owned();
            for entry in std::fs::read_dir(&stored).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if name == typed {
                    found = name;
                    break;
                }
                if are_alike(name.as_encoded_bytes(), typed.as_encoded_bytes()) {
                    found = name;
                }
            }
            stored.push(found);
        }
        stored
    }

    /// The kernel names no sender for a key press.
    fn is_from_keyboard(info: &libc::siginfo_t) -> bool {
        // SAFETY: the kernel has filled in `info`.
        unsafe { info.si_pid() == 0 }
    }

    fn end_with_parent() -> io::Result<()> {
        Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
    }
}

fn unescape(point: &[u8]) -> PathBuf {
    let point = point
        .replace(r"\040", " ")
        .replace(r"\011", "\t")
        .replace(r"\012", "\n")
        .replace(r"\134", "\\");
    paths::from_bytes(&point).into()
}
