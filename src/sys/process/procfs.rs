//! Processes as `/proc` shows them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{Held, Hold, Process};
use crate::sys::{input, paths};

pub fn processes() -> Option<Vec<Process>> {
    // An empty or foreign /proc, as in a bare chroot, is no process table.
    fs::read_link("/proc/self/cwd").ok()?;
    let our_view = fs::read_link("/proc/self/ns/mnt").ok();
    let entries = fs::read_dir("/proc")
        .ok()?
        .collect::<io::Result<Vec<_>>>()
        .ok()?;
    let pids = entries
        .iter()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Some(pids.map(|pid| read(pid, our_view.as_deref())).collect())
}

fn read(pid: u32, our_view: Option<&Path>) -> Process {
    let top = PathBuf::from(format!("/proc/{pid}"));
    // Once the first thread has ended, only the others still show what the process holds.
    let threads = || {
        fs::read_dir(top.join("task"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|task| task.path())
    };
    let ended =
        |dir: &Path| fs::read_link(dir.join("cwd")).is_err_and(|error| input::is_absent(&error));
    let dir = if ended(&top) {
        threads().find(|task| !ended(task)).unwrap_or(top)
    } else {
        top
    };

    let command_line = fs::read(dir.join("cmdline")).unwrap_or_default();
    let arguments = command_line.split_str("\0").map(<[u8]>::to_vec).collect();
    let own_view =
        fs::read_link(dir.join("ns/mnt")).is_ok_and(|view| Some(view.as_path()) != our_view);
    let mut process = Process {
        pid,
        arguments,
        own_view,
        ..Process::default()
    };

    let mut links = vec![
        (Hold::Cwd, dir.join("cwd")),
        (Hold::Root, dir.join("root")),
        (Hold::Executable, dir.join("exe")),
    ];
    links.extend(
        fs::read_dir(dir.join("fd"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|fd| (Hold::OpenFile, fd.path())),
    );
    for (hold, link) in links {
        match fs::read_link(&link) {
            Ok(path) if path.is_absolute() => {
                process.add(hold, paths::bytes(&path), fs::metadata(&link).ok())
            }
            // Kernel threads have no command line, and hold nothing.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                process.unreadable = !command_line.is_empty()
            }
            _ => {}
        }
    }

    // A mapped file, such as a loaded library, is open without a descriptor.
    let maps = fs::read(dir.join("maps")).unwrap_or_default();
    let mut mapped: Vec<_> = maps
        .lines()
        .filter_map(|line| Some(&line[line.find_byte(b'/')?..]))
        .collect();
    mapped.dedup();
    for path in mapped {
        process.add(Hold::OpenFile, path, None);
    }
    process
}

impl Process {
    fn add(&mut self, hold: Hold, text: &[u8], meta: Option<fs::Metadata>) {
        // The suffix may be the kernel's or part of the name, so both readings count.
        if let Some(path) = text.strip_suffix(b" (deleted)") {
            self.held.push(Held {
                hold,
                path: paths::from_bytes(path),
                meta: None,
            });
        }
        self.held.push(Held {
            hold,
            path: paths::from_bytes(text),
            meta,
        });
    }
}

pub fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once_str(")")?
        .1
        .fields()
        .nth(1)?
        .to_str()
        .ok()?
        .parse()
        .ok()
}
