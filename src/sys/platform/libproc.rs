//! The files that a process holds on macOS, which sysinfo does not tell.

use std::ffi::{CStr, c_int, c_void};
use std::mem::zeroed;
use std::path::PathBuf;

use super::process::Hold;
use crate::sys::paths;

// These are from `<sys/proc_info.h>`, and the libc crate lacks them.
const PROC_UID_ONLY: u32 = 4;
const PROC_PIDFDVNODEPATHINFO: c_int = 2;
/// Asks for the next region of memory that has a file behind it.
const PROC_PIDREGIONPATHINFO2: c_int = 22;

/// This is `vnode_fdinfowithpath`. Its first member, `proc_fileinfo`, takes 24 bytes.
#[repr(C)]
struct OpenVnode {
    file: [u64; 3],
    vnode: libc::vnode_info_path,
}

/// Gives the processes of our own user.
pub fn own_pids() -> Option<Vec<u32>> {
    let user = rustix::process::geteuid().as_raw();
    // SAFETY: the call fills the buffer with pids, up to the size that is given.
    let pids: Vec<u32> = unsafe {
        fetch_list(|buffer, size| libc::proc_listpids(PROC_UID_ONLY, user, buffer, size))?
    };
    Some(pids.into_iter().filter(|pid| *pid != 0).collect())
}

/// Gives `None` for a process that we may not inspect.
pub fn files_of(pid: u32) -> Option<Vec<(Hold, PathBuf)>> {
    let pid = c_int::try_from(pid).ok()?;
    let open = open_files(pid)?.into_iter().chain(mapped_files(pid));
    let mut files: Vec<_> = open.map(|path| (Hold::OpenFile, path)).collect();
    files.extend(program(pid).map(|path| (Hold::Executable, path)));
    Some(files)
}

/// sysinfo gives the program as it was typed, which may be a symlink or a relative path.
fn program(pid: c_int) -> Option<PathBuf> {
    let mut path = [0_u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer has the size that is given.
    let length = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let path = path.get(..usize::try_from(length).ok()?)?;
    (!path.is_empty()).then(|| paths::from_bytes(path).into())
}

fn open_files(pid: c_int) -> Option<Vec<PathBuf>> {
    // SAFETY: the call fills the buffer with descriptors, up to the size that is given.
    let descriptors: Vec<libc::proc_fdinfo> = unsafe {
        fetch_list(|buffer, size| libc::proc_pidinfo(pid, libc::PROC_PIDLISTFDS, 0, buffer, size))?
    };
    let path = |descriptor: &libc::proc_fdinfo| {
        // SAFETY: this kind of call fills in just such a value.
        let open: OpenVnode = unsafe {
            fetch(|buffer, size| {
                libc::proc_pidfdinfo(
                    pid,
                    descriptor.proc_fd,
                    PROC_PIDFDVNODEPATHINFO,
                    buffer,
                    size,
                )
            })?
        };
        path_of(&open.vnode)
    };
    let of_files = descriptors
        .iter()
        .filter(|descriptor| descriptor.proc_fdtype == libc::PROX_FDTYPE_VNODE as u32);
    Some(of_files.filter_map(path).collect())
}

/// A mapped file, such as a loaded library, is open without a descriptor.
fn mapped_files(pid: c_int) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut address = 0;
    loop {
        // SAFETY: this kind of call fills in just such a value.
        let region: Option<libc::proc_regionwithpathinfo> = unsafe {
            fetch(|buffer, size| {
                libc::proc_pidinfo(pid, PROC_PIDREGIONPATHINFO2, address, buffer, size)
            })
        };
        let Some(region) = region else { break };
        files.extend(path_of(&region.prp_vip));
        let end = region
            .prp_prinfo
            .pri_address
            .saturating_add(region.prp_prinfo.pri_size);
        if end <= address {
            break;
        }
        address = end;
    }
    files.dedup();
    files
}

fn path_of(vnode: &libc::vnode_info_path) -> Option<PathBuf> {
    let bytes: Vec<_> = vnode
        .vip_path
        .iter()
        .flatten()
        .map(|byte| *byte as u8)
        .collect();
    let path = CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes();
    (!path.is_empty()).then(|| paths::from_bytes(path).into())
}

/// Has `call` fill in one value. It is given a buffer and its size, and returns how many bytes it has written.
///
/// # Safety
///
/// `T` has to be plain data, for which all zeroes and all that `call` writes are valid.
unsafe fn fetch<T>(call: impl FnOnce(*mut c_void, c_int) -> c_int) -> Option<T> {
    // SAFETY: the caller has vouched for it.
    let mut value: T = unsafe { zeroed() };
    let size = size_of::<T>() as c_int;
    (call((&raw mut value).cast(), size) == size).then_some(value)
}

/// As [`fetch`] for a list, where `call` says how much room it needs when it is given none.
///
/// # Safety
///
/// As for [`fetch`].
unsafe fn fetch_list<T: Clone>(call: impl Fn(*mut c_void, c_int) -> c_int) -> Option<Vec<T>> {
    let needed = usize::try_from(call(std::ptr::null_mut(), 0))
        .ok()
        .filter(|bytes| *bytes > 0)?;
    let mut room = needed / size_of::<T>() + 1;
    loop {
        // SAFETY: the caller has vouched for it.
        let mut list = vec![unsafe { zeroed::<T>() }; room];
        let size = c_int::try_from(size_of_val(&list[..])).ok()?;
        let filled = usize::try_from(call(list.as_mut_ptr().cast(), size)).ok()? / size_of::<T>();
        // A list that fills all the room may have grown meanwhile, and been cut short.
        if filled < room {
            list.truncate(filled);
            return Some(list);
        }
        room *= 2;
    }
}
