//! Keeps what the test run has inherited away from the commands of a lab.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Where the ordinary tools are. The rest of the caller's PATH may hold wrappers, agents, or an install of ours.
pub const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

/// The programs that the caller's PATH chooses, since a host may have several of each, or have them elsewhere.
const CHOSEN: [&str; 7] = ["git", "git-lfs", "bash", "fish", "zsh", "man", "node"];

/// No system that we run on has a higher signal.
const LAST_SIGNAL: libc::c_int = 64;

/// Sets what the tests' own process needs: the mode of the files that it writes, and children that it can wait for.
pub fn reset_own_process() {
    // SAFETY: neither call touches memory, and every caller sets the same values.
    unsafe {
        libc::umask(0o022);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// Links each of the chosen programs that the caller has into `dir`.
pub fn link_tools(dir: &Path) {
    let path = std::env::var_os("PATH").unwrap();
    for name in CHOSEN {
        let found = std::env::split_paths(&path)
            .map(|folder| folder.join(name))
            .find(|file| is_program(file));
        if let Some(program) = found {
            symlink(std::path::absolute(program).unwrap(), dir.join(name)).unwrap();
        }
    }
}

fn is_program(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// Makes `command` start with no variables, the default signals, no terminal and none of the caller's open files.
pub fn start_afresh(command: &mut Command) {
    command.env_clear();
    // SAFETY: the closure makes only system calls, and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            reset_signals();
            leave_terminal();
            close_other_files();
            Ok(())
        });
    }
}

/// A background job ignores SIGINT and SIGQUIT, and `nohup` ignores SIGHUP. A shell cannot trap what it inherits so.
fn reset_signals() {
    // SAFETY: the set is filled before it is read, and a number that is no signal is only an error.
    unsafe {
        for signal in 1..=LAST_SIGNAL {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

/// Stays in the process group, so that Ctrl-C still ends the whole run.
fn leave_terminal() {
    // SAFETY: the path ends in NUL, and the descriptor is our own.
    unsafe {
        // A session's leader has just been given a pseudo-terminal by its test.
        if libc::getsid(0) == libc::getpid() {
            return;
        }
        let terminal = libc::open(c"/dev/tty".as_ptr(), libc::O_RDONLY | libc::O_NONBLOCK);
        if terminal >= 0 {
            libc::ioctl(terminal, libc::TIOCNOTTY as _);
            libc::close(terminal);
        }
    }
}

/// They close at the exec and no sooner, because one of them reports a failure to start.
fn close_other_files() {
    for descriptor in 3..256 {
        // SAFETY: a descriptor that is not open is only an error.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}
