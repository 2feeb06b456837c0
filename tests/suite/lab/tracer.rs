//! Stops a program before each step that changes the disk, on whichever thread.
//!
//! It traces system calls, so the product needs no hooks for tests and no step can be forgotten. The program's child
//! processes run freely.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Output, Stdio};

use libc::{c_int, c_long, pid_t, ptrace};

use super::wait_until;

/// The calls that are a step whatever their arguments. The two waits stand for "a git command has just done its work".
const ALWAYS: &[c_long] = &[
    libc::SYS_renameat,
    libc::SYS_renameat2,
    libc::SYS_unlinkat,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_linkat,
    libc::SYS_symlinkat,
    libc::SYS_truncate,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_wait4,
    libc::SYS_waitid,
];

/// The number is the same on every architecture, but the libc crate names it only on some.
const FCHMODAT2: c_long = 452;

/// Older forms of the same calls.
#[cfg(target_arch = "x86_64")]
const OLDER: &[c_long] = &[
    libc::SYS_rename,
    libc::SYS_unlink,
    libc::SYS_mkdir,
    libc::SYS_rmdir,
    libc::SYS_mknod,
    libc::SYS_link,
    libc::SYS_symlink,
    libc::SYS_creat,
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];

/// A thread that is about to make a system call.
struct Call {
    thread: pid_t,
    number: c_long,
    arguments: [u64; 6],
}

impl Call {
    fn is_step(&self) -> bool {
        let [first, second, third, ..] = self.arguments;
        match self.number {
            libc::SYS_write
            | libc::SYS_writev
            | libc::SYS_pwrite64
            | libc::SYS_pwritev
            | libc::SYS_pwritev2
            | libc::SYS_sendfile
            | libc::SYS_ftruncate
            | libc::SYS_fallocate => self.is_regular_file(first),
            libc::SYS_copy_file_range | libc::SYS_splice => self.is_regular_file(third),
            libc::SYS_ioctl => second == libc::FICLONE && self.is_regular_file(first),
            libc::SYS_openat => self.creates(second, third),
            libc::SYS_openat2 => self.creates(second, self.word_at(third)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => self.creates(first, second),
            number => ALWAYS.contains(&number) || OLDER.contains(&number),
        }
    }

    fn is_regular_file(&self, descriptor: u64) -> bool {
        let link = format!("/proc/{}/fd/{}", self.thread, descriptor as c_int);
        std::fs::metadata(link).is_ok_and(|meta| meta.is_file())
    }

    /// Whether an open with these flags creates or truncates a file. A redirection opens `/dev/null` that way too.
    fn creates(&self, path: u64, flags: u64) -> bool {
        let is_null = self.word_at(path).to_ne_bytes() == *b"/dev/nul";
        flags as c_int & (libc::O_CREAT | libc::O_TRUNC) != 0 && !is_null
    }

    fn word_at(&self, address: u64) -> u64 {
        // SAFETY: the call reads the memory of a stopped thread of our own child, and writes none of ours.
        unsafe { ptrace(libc::PTRACE_PEEKDATA, self.thread, address, 0_usize) as u64 }
    }
}

/// Runs `command` and calls `stopped` before each step. `true` lets the step happen, and `false` kills the program.
///
/// While `stopped` runs, the other threads come no further than their next system call.
#[allow(clippy::zombie_processes, reason = "`follow` reaps it")]
pub fn trace(mut command: Command, stopped: impl FnMut() -> bool) -> Output {
    // In a group of its own, its threads can be waited for without reaping the other children of the tests.
    command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // SAFETY: the closure makes one system call.
    unsafe {
        command.pre_exec(|| match ptrace(libc::PTRACE_TRACEME, 0, 0_usize, 0_usize) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        });
    }
    let mut child = command.spawn().unwrap();
    let pid = child.id() as pid_t;
    // After a failed assertion these threads are not joined, because the program is still stopped then.
    let stdout = read_aside(child.stdout.take().unwrap());
    let stderr = read_aside(child.stderr.take().unwrap());
    let status = follow(pid, stopped);
    if status.signal().is_some() {
        // A git that it had started must not be at work while the test looks at what is left.
        wait_until("its children have ended", || !has_members(pid));
    }
    Output {
        status,
        stdout: stdout.join().unwrap(),
        stderr: stderr.join().unwrap(),
    }
}

fn read_aside(mut pipe: impl Read + Send + 'static) -> std::thread::JoinHandle<Vec<u8>> {
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        pipe.read_to_end(&mut bytes).unwrap();
        bytes
    })
}

fn follow(pid: pid_t, mut stopped: impl FnMut() -> bool) -> ExitStatus {
    let (_, status) = next_event(pid);
    assert!(libc::WIFSTOPPED(status), "it did not stop at its exec");
    // A thread comes from a clone. A child process comes from a fork or a vfork, which are not followed.
    let options = libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_EXITKILL;
    // SAFETY: the call takes no pointer.
    let result = unsafe { ptrace(libc::PTRACE_SETOPTIONS, pid, 0_usize, options as usize) };
    assert_eq!(result, 0, "{}", std::io::Error::last_os_error());
    resume(pid, 0);

    let mut threads = HashSet::from([pid]);
    let mut is_killed = false;
    loop {
        let (thread, status) = next_event(pid);
        if !libc::WIFSTOPPED(status) {
            // The first thread's end is reported after that of all the others.
            if thread == pid {
                return ExitStatus::from_raw(status);
            }
            continue;
        }
        if is_killed {
            continue;
        }
        let signal = libc::WSTOPSIG(status);
        let is_new_thread = threads.insert(thread);
        let is_clone_or_exec = status >> 16 != 0;
        if signal != libc::SIGTRAP | 0x80 {
            let is_for_us = is_new_thread || is_clone_or_exec;
            resume(thread, if is_for_us { 0 } else { signal });
        } else if entered_call(thread).is_some_and(|call| call.is_step()) && !stopped() {
            // SAFETY: the process is our own child, and is not reaped yet.
            unsafe { libc::kill(pid, libc::SIGKILL) };
            is_killed = true;
        } else {
            resume(thread, 0);
        }
    }
}

fn next_event(group: pid_t) -> (pid_t, c_int) {
    let mut status = 0;
    // SAFETY: the call writes only the status.
    let thread = unsafe { libc::waitpid(-group, &mut status, libc::__WALL) };
    assert!(thread > 0, "{}", std::io::Error::last_os_error());
    (thread, status)
}

/// This fails only for a thread that has ended meanwhile, which the next event tells.
fn resume(thread: pid_t, signal: c_int) {
    // SAFETY: the call takes no pointer.
    unsafe { ptrace(libc::PTRACE_SYSCALL, thread, 0_usize, signal as usize) };
}

/// `None` if the thread is on its way out of a call.
fn entered_call(thread: pid_t) -> Option<Call> {
    // SAFETY: all zeroes are a valid value, the kernel is told the buffer's size, and `op` says which part it filled.
    unsafe {
        let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
        let size = size_of_val(&info);
        ptrace(libc::PTRACE_GET_SYSCALL_INFO, thread, size, &raw mut info);
        (info.op == libc::PTRACE_SYSCALL_INFO_ENTRY).then_some(Call {
            thread,
            number: info.u.entry.nr as c_long,
            arguments: info.u.entry.args,
        })
    }
}

/// Whether a process of the group is still running. One that nobody has reaped does not count.
fn has_members(group: pid_t) -> bool {
    let group = group.to_string();
    std::fs::read_dir("/proc").unwrap().flatten().any(|entry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        let after_name = stat.rsplit(") ").next().unwrap();
        let fields: Vec<_> = after_name.split(' ').take(3).collect();
        matches!(fields[..], [state, _, its_group] if state != "Z" && its_group == group)
    })
}
