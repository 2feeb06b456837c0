//! Child processes that must not outlive us, get our signals, or run on without us.

use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Once, mpsc};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

/// Who our signals concern: nobody (0), a command to pass them to (its pid), or a group to end with us (negative).
static TARGET: AtomicI32 = AtomicI32::new(0);
/// In [`TARGET`] while a command is starting; a signal then waits in [`EARLY`].
const STARTING: i32 = i32::MAX;
static EARLY: AtomicI32 = AtomicI32::new(0);
static CURSOR_HIDDEN: AtomicBool = AtomicBool::new(false);

fn on_signal(signal: i32, info: &libc::siginfo_t) {
    // SAFETY: kill, write, signal and raise may be called in a handler, and the kernel filled in `info`.
    unsafe {
        match TARGET.load(SeqCst) {
            STARTING => EARLY.store(signal, SeqCst),
            // A key pressed at the terminal has reached the command already.
            1.. if matches!(signal, SIGINT | SIGQUIT) && info.si_pid() == 0 => {}
            pid @ 1.. => drop(libc::kill(pid, signal)),
            group => {
                if group < 0 {
                    libc::kill(group, SIGKILL);
                }
                if CURSOR_HIDDEN.load(SeqCst) {
                    libc::write(libc::STDERR_FILENO, c"\x1b[?25h\n".as_ptr().cast(), 7);
                }
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

fn watch_signals() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2] {
            // SAFETY: sigaction only fills in `old`, and the handler makes only calls that are safe in one.
            unsafe {
                let mut old: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut old);
                // What our caller ignores, as nohup does, stays ignored.
                if old.sa_sigaction != libc::SIG_IGN {
                    let _ = signal_hook_registry::register_sigaction(signal, move |info| {
                        on_signal(signal, info)
                    });
                }
            }
        }
    });
}

/// Runs a prompt that hides the cursor, which comes back even if a signal ends us meanwhile.
pub fn with_hidden_cursor<T>(prompt: impl FnOnce() -> T) -> T {
    watch_signals();
    CURSOR_HIDDEN.store(true, SeqCst);
    let answer = prompt();
    CURSOR_HIDDEN.store(false, SeqCst);
    answer
}

/// Where the system can, ends the child when we are killed outright.
fn tie_to_us(command: &mut Command) {
    // SAFETY: one system call between fork and exec.
    unsafe {
        command.pre_exec(|| {
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::TERM))?;
            Ok(())
        });
    }
}

/// Takes the child off our terminal, so that it cannot ask for a password, and into a group of its own.
fn own_session(command: &mut Command) {
    // SAFETY: one system call between fork and exec.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

/// Runs the user's command with our signals passed on, and gives its exit code as a shell would.
pub fn run_to_end(command: &mut Command) -> io::Result<u8> {
    watch_signals();
    tie_to_us(command);
    TARGET.store(STARTING, SeqCst);
    let status = command.spawn().and_then(|mut child| {
        TARGET.store(child.id() as i32, SeqCst);
        if let signal @ 1.. = EARLY.swap(0, SeqCst) {
            // SAFETY: the pid is that of our own child, which has not been reaped.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
        child.wait()
    });
    TARGET.store(0, SeqCst);
    status.map(|status| {
        status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or(1) as u8
    })
}

/// Runs a command that may hang. After `limit` it is ended with all that it started, and `None` returned.
pub fn output_within(command: &mut Command, limit: Option<Duration>) -> io::Result<Option<Output>> {
    watch_signals();
    own_session(command);
    tie_to_us(command);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let group = -(child.id() as i32);
    TARGET.store(group, SeqCst);
    let (stdout, stderr) = (
        read_aside(child.stdout.take()),
        read_aside(child.stderr.take()),
    );
    let (done, ended) = mpsc::channel();
    std::thread::spawn(move || done.send(child.wait()));
    let status = ended.recv_timeout(limit.unwrap_or(Duration::MAX)).ok();
    if status.is_none() {
        // SAFETY: the group is that of our own child, which has not been reaped.
        unsafe { libc::kill(group, SIGKILL) };
        let _ = ended.recv();
    }
    TARGET.store(0, SeqCst);
    let Some(status) = status else {
        return Ok(None);
    };
    // A daemon that it left, such as a shared ssh connection, may hold stderr open for good.
    let stderr = stderr
        .recv_timeout(Duration::from_millis(200))
        .unwrap_or_default();
    let stdout = stdout
        .recv_timeout(Duration::from_secs(5))
        .map_err(io::Error::other)?;
    Ok(Some(Output {
        status: status?,
        stdout,
        stderr,
    }))
}

fn read_aside(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        sender.send(bytes)
    });
    receiver
}

/// Starts a command with `input` on its stdin and never waits for it. It holds none of our pipes.
pub fn start_and_forget(command: &mut Command, input: &[u8]) -> io::Result<()> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    own_session(command);
    command
        .stdin(file)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}
