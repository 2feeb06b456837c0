//! Child processes that must not outlive us, get our signals, or run on without us.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Once, mpsc};
use std::time::Duration;

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use super::platform::{Host, Platform};

// A signal handler can share nothing but atomics with the rest of the program. In these, 0 means none.

/// The pid of the user's command, to which our signals are passed on.
static COMMAND: AtomicI32 = AtomicI32::new(0);
/// Stands in [`COMMAND`] while the command is starting.
const STARTING: i32 = i32::MAX;
/// A signal that came while the command was starting.
static EARLY_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// A process group that has to end when we do.
static GROUP: AtomicI32 = AtomicI32::new(0);
static CURSOR_HIDDEN: AtomicBool = AtomicBool::new(false);

fn on_signal(signal: i32, info: &libc::siginfo_t) {
    match COMMAND.load(SeqCst) {
        0 => die_of(signal),
        STARTING => EARLY_SIGNAL.store(signal, SeqCst),
        command => {
            // A key pressed at the terminal has reached the command already.
            let is_key_press = matches!(signal, SIGINT | SIGQUIT) && Host::is_from_keyboard(info);
            if !is_key_press {
                send(command, signal);
            }
        }
    }
}

/// Signals a child of ours, or with a negative number its group.
fn send(pid: i32, signal: i32) {
    // SAFETY: `kill` may be called in a handler, and touches no memory.
    unsafe { libc::kill(pid, signal) };
}

/// Tidies up, and ends as the signal would have ended us.
fn die_of(signal: i32) {
    const SHOW_CURSOR: &[u8] = b"\x1b[?25h\n";
    let group = GROUP.load(SeqCst);
    if group != 0 {
        send(-group, SIGKILL);
    }
    // SAFETY: `write`, `signal` and `raise` may be called in a handler, and the text has the length that is given.
    unsafe {
        if CURSOR_HIDDEN.load(SeqCst) {
            libc::write(
                libc::STDERR_FILENO,
                SHOW_CURSOR.as_ptr().cast(),
                SHOW_CURSOR.len(),
            );
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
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
fn end_with_us(command: &mut Command) {
    // SAFETY: one system call between fork and exec.
    unsafe {
        command.pre_exec(Host::end_with_parent);
    }
}

/// Takes the child off our terminal, so that it cannot ask for a password, and into a group of its own.
fn own_session(command: &mut Command) {
    // SAFETY: one system call between fork and exec.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

/// Runs the user's command with our signals passed on, and gives its exit status as a shell would.
pub fn run_to_end(command: &mut Command) -> io::Result<u8> {
    watch_signals();
    end_with_us(command);
    COMMAND.store(STARTING, SeqCst);
    let status = command.spawn().and_then(|mut child| {
        let pid = child.id() as i32;
        COMMAND.store(pid, SeqCst);
        let early_signal = EARLY_SIGNAL.swap(0, SeqCst);
        if early_signal != 0 {
            send(pid, early_signal);
        }
        child.wait()
    });
    COMMAND.store(0, SeqCst);
    let status = status?;
    let by_signal = status.signal().map(|signal| 128 + signal);
    Ok(status.code().or(by_signal).unwrap_or(1) as u8)
}

/// Runs a command that may hang. After `limit` it is ended with all that it started, and the result is `None`.
pub fn output_within(command: &mut Command, limit: Option<Duration>) -> io::Result<Option<Output>> {
    finish_within(command.stdin(Stdio::null()), limit)
}

/// As [`output_within`], with `input` on the command's stdin.
pub fn feed_within(
    command: &mut Command,
    input: &[u8],
    limit: Duration,
) -> io::Result<Option<Output>> {
    finish_within(command.stdin(file_with(input)?), Some(limit))
}

/// Unlike a pipe, a file holds up nobody if it is never read.
fn file_with(content: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

fn finish_within(command: &mut Command, limit: Option<Duration>) -> io::Result<Option<Output>> {
    watch_signals();
    own_session(command);
    end_with_us(command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let group = child.id() as i32;
    GROUP.store(group, SeqCst);
    let stdout = read_in_background(child.stdout.take());
    let stderr = read_in_background(child.stderr.take());
    let (done, ended) = mpsc::channel();
    std::thread::spawn(move || done.send(child.wait()));
    let status = ended.recv_timeout(limit.unwrap_or(Duration::MAX)).ok();
    if status.is_none() {
        send(-group, SIGKILL);
        let _ = ended.recv();
    }
    GROUP.store(0, SeqCst);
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

fn read_in_background(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            let _ = pipe.read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    receiver
}

/// Starts a command with `input` on its stdin and never waits for it. It holds none of our pipes.
pub fn start_and_forget(command: &mut Command, input: &[u8]) -> io::Result<()> {
    own_session(command);
    command
        .stdin(file_with(input)?)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map(drop)
}

/// Gives `text` to a pager, which is a shell command, and waits until the person has left it.
pub fn page(pager: &str, text: &[u8]) -> io::Result<()> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", pager]).stdin(file_with(text)?);
    // Git gives these to its pager, so that colours show and a short text needs no key.
    for (name, value) in [("LESS", "FRX"), ("LV", "-c")] {
        if std::env::var_os(name).is_none() {
            command.env(name, value);
        }
    }
    const NOT_FOUND: u8 = 127;
    match run_to_end(&mut command)? {
        NOT_FOUND => Err(io::ErrorKind::NotFound.into()),
        _ => Ok(()),
    }
}
