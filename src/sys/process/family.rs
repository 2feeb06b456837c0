//! Our own process, and its place among the others.

use rustix::process::Pid;

use crate::sys::platform::{Host, Platform};

/// Gives our parent, its parent, and so on.
pub fn ancestors() -> Vec<u32> {
    let parent = std::os::unix::process::parent_id();
    std::iter::successors(Some(parent), |pid| Host::parent(*pid))
        .take_while(|pid| *pid != 0)
        .take(256)
        .collect()
}

/// This is also true of a process that is hidden from us.
pub fn is_running(pid: u32) -> bool {
    let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) else {
        return false;
    };
    rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
}

/// Gives a name that two processes share only if a pid means the same to both.
pub fn pid_space() -> Option<String> {
    Host::pid_space()
}

pub fn host_name() -> Vec<u8> {
    rustix::system::uname().nodename().to_bytes().to_vec()
}

/// Lowers the priority of this process and of those that it starts, where that is allowed.
pub fn give_way_to_others() {
    let _ = rustix::process::nice(10);
}
