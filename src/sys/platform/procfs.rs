//! Processes as `/proc` shows them.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use jiff::Timestamp;

use super::process::{Held, Hold, Process};
use crate::sys::clock::Clock;
use crate::sys::{input, paths};

pub fn processes() -> Option<Vec<Process>> {
    // An empty or foreign /proc, as in a bare chroot, is no process table.
    fs::read_link("/proc/self/cwd").ok()?;
    let our_mounts = fs::read_link("/proc/self/ns/mnt").ok();
    let mut processes = Vec::new();
    for entry in fs::read_dir("/proc").ok()? {
        if let Ok(pid) = entry.ok()?.file_name().to_string_lossy().parse() {
            processes.push(read(pid, our_mounts.as_deref()));
        }
    }
    Some(processes)
}

fn read(pid: u32, our_mounts: Option<&Path>) -> Process {
    let folder = folder_of(pid);
    let command_line = fs::read(folder.join("cmdline")).unwrap_or_default();
    let mounts = fs::read_link(folder.join("ns/mnt"));
    let mut process = Process {
        pid,
        arguments: command_line.split_str("\0").map(<[u8]>::to_vec).collect(),
        has_own_mounts: mounts.is_ok_and(|mounts| Some(mounts.as_path()) != our_mounts),
        ..Process::default()
    };

    let mut links = vec![
        (Hold::Cwd, folder.join("cwd")),
        (Hold::Root, folder.join("root")),
        (Hold::Executable, folder.join("exe")),
    ];
    links.extend(entries(&folder.join("fd")).map(|link| (Hold::OpenFile, link)));
    for (hold, link) in links {
        match fs::read_link(&link) {
            Ok(path) if path.is_absolute() => add(&mut process, hold, &path, link.metadata().ok()),
            // Kernel threads have no command line, and hold nothing.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                process.is_unreadable = !command_line.is_empty();
            }
            _ => {}
        }
    }

    // A mapped file, such as a loaded library, is open without a descriptor.
    let maps = fs::read(folder.join("maps")).unwrap_or_default();
    let mut mapped: Vec<_> = maps
        .lines()
        .filter_map(|line| Some(&line[line.find_byte(b'/')?..]))
        .collect();
    mapped.dedup();
    for path in mapped {
        add(&mut process, Hold::OpenFile, paths::from_bytes(path), None);
    }
    process
}

/// Once the first thread has ended, only the others still show what the process holds.
fn folder_of(pid: u32) -> PathBuf {
    let has_ended = |thread: &Path| {
        fs::read_link(thread.join("cwd")).is_err_and(|error| input::is_absent(&error))
    };
    let first = PathBuf::from(format!("/proc/{pid}"));
    if has_ended(&first)
        && let Some(other) = entries(&first.join("task")).find(|thread| !has_ended(thread))
    {
        return other;
    }
    first
}

/// A process may end at any moment, so what cannot be listed is passed over.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn add(process: &mut Process, hold: Hold, path: &Path, meta: Option<Metadata>) {
    // The suffix may be the kernel's or part of the name, so both readings count.
    if let Some(name) = paths::bytes(path).strip_suffix(b" (deleted)") {
        process.held.push(Held {
            hold,
            path: paths::from_bytes(name).into(),
            meta: None,
        });
    }
    process.held.push(Held {
        hold,
        path: path.into(),
        meta,
    });
}

pub fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The program's name stands in brackets and may hold any bytes. The state and the parent follow it.
    let (_, after_name) = stat.rsplit_once_str(")")?;
    after_name.fields().nth(1)?.to_str().ok()?.parse().ok()
}

/// The boot tells hosts apart, and the PID namespace the containers on one.
pub fn pid_space() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(format!("{} {}", boot.trim(), namespace.display()))
}

/// Says when our PID namespace began, unless it is the host's own. Processes outside it are not in our table.
pub fn sandbox_start() -> Option<Timestamp> {
    /// The kernel gives the first namespace this number.
    const OF_THE_HOST: &str = "pid:[4026531836]";
    const TICKS_PER_SECOND: f64 = 100.0;
    /// The kernel counts both times in ticks, and stamps files coarsely. To err on the late side trusts less.
    const MARGIN: f64 = 0.05;
    if fs::read_link("/proc/self/ns/pid").ok()? == Path::new(OF_THE_HOST) {
        return None;
    }
    let number = |text: &[u8], position| {
        text.fields()
            .nth(position)?
            .to_str()
            .ok()?
            .parse::<f64>()
            .ok()
    };
    let age = || {
        let stat = fs::read("/proc/1/stat").ok()?;
        let started = number(stat.rsplit_once_str(")")?.1, 19)? / TICKS_PER_SECOND;
        Duration::try_from_secs_f64(number(&fs::read("/proc/uptime").ok()?, 0)? - started - MARGIN)
            .ok()
    };
    let start = age().and_then(|age| Clock::SYSTEM.now().checked_sub(age).ok());
    Some(start.unwrap_or(Timestamp::MAX))
}
