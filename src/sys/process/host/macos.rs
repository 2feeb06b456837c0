//! Processes as macOS shows them: sysinfo for most, and libproc for open files, which sysinfo only counts.

use std::ffi::{CStr, c_int};
use std::mem::{size_of, zeroed};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::sys::paths;
use crate::sys::process::entry::{Held, Hold, Process};

pub fn processes() -> Option<Vec<Process>> {
    let always = UpdateKind::Always;
    let wanted = ProcessRefreshKind::nothing()
        .with_cmd(always)
        .with_cwd(always)
        .with_root(always)
        .with_exe(always);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    system.process(Pid::from_u32(std::process::id()))?;

    Some(system.processes().values().map(describe).collect())
}

fn describe(process: &sysinfo::Process) -> Process {
    let pid = process.pid().as_u32();
    let open = open_files(pid as c_int);
    let mut held = Vec::new();
    let mut add = |hold, path: &Path| {
        held.push(Held {
            hold,
            path: path.into(),
            meta: path.metadata().ok(),
        })
    };
    for (hold, path) in [
        (Hold::Cwd, process.cwd()),
        (Hold::Root, process.root()),
        (Hold::Executable, process.exe()),
    ] {
        if let Some(path) = path {
            add(hold, path);
        }
    }
    for path in open.iter().flatten() {
        add(Hold::OpenFile, path);
    }
    Process {
        pid,
        arguments: process
            .cmd()
            .iter()
            .map(|word| word.as_bytes().to_vec())
            .collect(),
        held,
        has_own_mounts: false,
        is_unreadable: open.is_none() || process.cwd().is_none(),
    }
}

/// `vnode_fdinfowithpath` of `<sys/proc_info.h>`; its first member, `proc_fileinfo`, takes 24 bytes.
#[repr(C)]
struct OpenVnode {
    file: [u64; 3],
    vnode: libc::vnode_info_path,
}

const PROC_PIDFDVNODEPATHINFO: c_int = 2;

fn open_files(pid: c_int) -> Option<Vec<PathBuf>> {
    let entry = size_of::<libc::proc_fdinfo>();
    // SAFETY: each call gets a zeroed buffer of plain data with its true size, and the kernel ends the path with a NUL.
    unsafe {
        let needed = libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, std::ptr::null_mut(), 0);
        let mut list = vec![
            zeroed::<libc::proc_fdinfo>();
            usize::try_from(needed).ok().filter(|n| *n > 0)? / entry + 32
        ];
        let room = (list.len() * entry) as c_int;
        let filled = libc::proc_pidinfo(
            pid,
            libc::PROC_PIDLISTFDS,
            0,
            list.as_mut_ptr().cast(),
            room,
        );
        list.truncate(usize::try_from(filled).ok()? / entry);

        let vnodes = list
            .iter()
            .filter(|fd| fd.proc_fdtype == libc::PROX_FDTYPE_VNODE as u32);
        let path = |fd: &libc::proc_fdinfo| {
            let (mut info, size) = (zeroed::<OpenVnode>(), size_of::<OpenVnode>() as c_int);
            let filled = libc::proc_pidfdinfo(
                pid,
                fd.proc_fd,
                PROC_PIDFDVNODEPATHINFO,
                (&raw mut info).cast(),
                size,
            );
            (filled == size).then(|| {
                paths::from_bytes(CStr::from_ptr(info.vnode.vip_path.as_ptr().cast()).to_bytes())
                    .to_owned()
            })
        };
        Some(vnodes.filter_map(path).collect())
    }
}

pub fn parent(pid: u32) -> Option<u32> {
    let pid = Pid::from_u32(pid);
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        ProcessRefreshKind::nothing(),
    );
    system.process(pid)?.parent().map(Pid::as_u32)
}

/// A Mac has no containers of its own, so the host's name is enough.
pub fn pid_space() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into())
}

/// A sandbox on a Mac hides what processes hold, but not that they are running.
pub fn sandbox_start() -> Option<jiff::Timestamp> {
    None
}
