//! Stops one of our binaries before each step that changes the disk, so that a test can kill it there or race it.
//!
//! It traces system calls, so the product needs no hooks for tests and no step can be forgotten.

use std::os::unix::process::CommandExt;

use libc::{
    PTRACE_DETACH, PTRACE_GET_SYSCALL_INFO, PTRACE_SETOPTIONS, PTRACE_SYSCALL, c_long, ptrace,
};

use super::{Lab, bin_dir};

/// `wait4` stands for "a git command has just done its work".
fn is_step(call: c_long) -> bool {
    #[cfg(target_arch = "x86_64")]
    if [
        libc::SYS_rename,
        libc::SYS_unlink,
        libc::SYS_mkdir,
        libc::SYS_rmdir,
        libc::SYS_link,
    ]
    .contains(&call)
    {
        return true;
    }
    [
        libc::SYS_renameat,
        libc::SYS_renameat2,
        libc::SYS_unlinkat,
        libc::SYS_mkdirat,
        libc::SYS_linkat,
        libc::SYS_wait4,
    ]
    .contains(&call)
}

impl Lab {
    /// Runs `words` and calls `stopped` before each step of its main thread. `true` lets it go on to the next step,
    /// `false` kills it. Returns its exit code, or `None` if it was killed.
    #[allow(clippy::zombie_processes, reason = "waitpid reaps it")]
    pub fn step_through(
        &self,
        dir: &str,
        words: &[&str],
        mut stopped: impl FnMut(usize) -> bool,
    ) -> Option<i32> {
        let mut command = self.command(dir, bin_dir().join(words[0]).to_str().unwrap());
        // SAFETY: plain system calls on our own child, with buffers of the size that they are told.
        unsafe {
            command.args(&words[1..]).pre_exec(|| {
                if ptrace(libc::PTRACE_TRACEME, 0, 0, 0) == 0 {
                    Ok(())
                } else {
                    Err(std::io::Error::last_os_error())
                }
            });
            let (pid, mut status, mut step) = (command.spawn().unwrap().id() as i32, 0, 0);
            libc::waitpid(pid, &mut status, 0);
            ptrace(
                PTRACE_SETOPTIONS,
                pid,
                0,
                libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL,
            );
            let mut signal = 0;
            loop {
                ptrace(PTRACE_SYSCALL, pid, 0, signal as c_long);
                libc::waitpid(pid, &mut status, 0);
                if !libc::WIFSTOPPED(status) {
                    return libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status));
                }
                signal = if libc::WSTOPSIG(status) == libc::SIGTRAP | 0x80 {
                    0
                } else {
                    libc::WSTOPSIG(status)
                };
                let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
                ptrace(
                    PTRACE_GET_SYSCALL_INFO,
                    pid,
                    size_of_val(&info),
                    &raw mut info,
                );
                if signal == 0
                    && info.op == libc::PTRACE_SYSCALL_INFO_ENTRY
                    && is_step(info.u.entry.nr as c_long)
                {
                    if !stopped(step) {
                        libc::kill(pid, libc::SIGKILL);
                        ptrace(PTRACE_DETACH, pid, 0, 0);
                    }
                    step += 1;
                }
            }
        }
    }

    /// For each step in turn: puts the lab back as it is now, runs `words` with `at_step` called at that step, and
    /// then calls `check`. `at_step` returns whether the run goes on. Returns the number of steps.
    pub fn at_every_step(
        &self,
        dir: &str,
        words: &[&str],
        mut at_step: impl FnMut() -> bool,
        mut check: impl FnMut(usize),
    ) -> usize {
        self.sh(".", "cp -a . ~/template");
        for chosen in 0.. {
            let mut reached = false;
            self.step_through(dir, words, |step| {
                reached |= step == chosen;
                step != chosen || at_step()
            });
            if !reached {
                return chosen;
            }
            check(chosen);
            self.sh("..", "rm -rf lab; cp -a ~/template lab");
        }
        unreachable!()
    }
}
