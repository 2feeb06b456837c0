//! Processes as macOS shows them: sysinfo for most, and libproc for open files, which sysinfo only counts.

use std::ffi::{CStr, c_int};
use std::mem::{size_of, zeroed};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{Held, Hold, Process};
use crate::sys::paths;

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

    let describe = |(pid, process): (&Pid, &sysinfo::Process)| {
        let open = open_files(pid.as_u32() as c_int);
        let unreadable = open.is_none() || process.cwd().is_none();
        let named = [
            (Hold::Cwd, process.cwd()),
            (Hold::Root, process.root()),
            (Hold::Executable, process.exe()),
        ];
        let named = named
            .into_iter()
            .filter_map(|(hold, path)| Some((hold, path?.to_owned())));
        let held = named.chain(
            open.into_iter()
                .flatten()
                .map(|path| (Hold::OpenFile, path)),
        );
        Process {
            pid: pid.as_u32(),
            arguments: process
                .cmd()
                .iter()
                .map(|word| word.as_bytes().to_vec())
                .collect(),
            held: held
                .map(|(hold, path)| Held {
                    hold,
                    meta: path.metadata().ok(),
                    path,
                })
                .collect(),
            own_view: false,
            unreadable,
        }
    };
    Some(system.processes().iter().map(describe).collect())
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
