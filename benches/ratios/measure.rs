//! Wall time and peak memory of a command, and the rows of the table.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::process::Command;
use std::ptr::null_mut;
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Sample {
    seconds: f64,
    /// Of the command and all that it waited for.
    cpu_seconds: f64,
    /// Of the command or the largest process that it waited for.
    megabytes: f64,
}

impl Sample {
    /// Counts the time on all cores in place of that on the clock.
    pub fn by_cpu(self) -> Self {
        Self {
            seconds: self.cpu_seconds,
            ..self
        }
    }
}

pub enum Target {
    /// At least so many times faster than the baseline.
    Faster(f64),
    /// At most so many times the baseline.
    Within(f64),
    None,
}

pub fn once(command: Command) -> Sample {
    watch(command, || None)
}

/// Runs a command on a terminal, and counts only the time until that shows `text`.
pub fn until_shown(mut command: Command, text: &str) -> Sample {
    let (mut screen, mut terminal) = (0, 0);
    let mut size = libc::winsize {
        ws_row: 50,
        ws_col: 100,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: openpty fills in two descriptors, which nobody else owns.
    let (mut screen, terminal) = unsafe {
        assert_eq!(
            libc::openpty(
                &mut screen,
                &mut terminal,
                null_mut(),
                null_mut(),
                &raw mut size
            ),
            0
        );
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    };
    command
        .env("TERM", "xterm")
        .stdout(terminal.try_clone().unwrap())
        .stderr(terminal);
    watch(command, || {
        let (mut shown, mut buffer) = (String::new(), [0; 4096]);
        let mut moment = None;
        while let Ok(length @ 1..) = screen.read(&mut buffer) {
            shown += &String::from_utf8_lossy(&buffer[..length]);
            moment = moment.or(shown.contains(text).then(Instant::now));
        }
        assert!(moment.is_some(), "{shown}");
        moment
    })
}

/// `meanwhile` runs once the command has started, and may give an earlier moment than its end.
#[allow(clippy::zombie_processes, reason = "wait4 reaps it")]
fn watch(mut command: Command, meanwhile: impl FnOnce() -> Option<Instant>) -> Sample {
    let start = Instant::now();
    let pid = command.spawn().unwrap().id() as i32;
    let line = format!("{command:?}");
    // It holds the files that it has given to the child.
    drop(command);
    let moment = meanwhile();
    let mut status = 0;
    // SAFETY: wait4 fills in plain data about our own child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(pid, &mut status, 0, &mut usage);
        usage
    };
    let seconds = (moment.unwrap_or_else(Instant::now) - start).as_secs_f64();
    assert_eq!(status, 0, "{line} failed");
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    let in_seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Sample {
        seconds,
        cpu_seconds: in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime),
        megabytes: usage.ru_maxrss as f64 * unit / 1e6,
    }
}

/// The median time and the highest memory.
pub fn median(runs: usize, run: impl FnMut() -> Sample) -> Sample {
    let mut samples: Vec<_> = std::iter::repeat_with(run).take(runs).collect();
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Sample {
        megabytes: samples
            .iter()
            .map(|sample| sample.megabytes)
            .fold(0.0, f64::max),
        ..samples[runs / 2]
    }
}

pub const ONE_SECOND: Sample = Sample {
    seconds: 1.0,
    cpu_seconds: 1.0,
    megabytes: 0.0,
};

pub fn slowest(runs: usize, run: impl FnMut() -> Sample) -> Sample {
    let samples = std::iter::repeat_with(run).take(runs);
    samples
        .max_by(|a, b| a.seconds.total_cmp(&b.seconds))
        .unwrap()
}

/// The mean time and the highest memory, for a cost that comes in bursts.
pub fn mean(samples: &[Sample]) -> Sample {
    let runs = samples.len();
    Sample {
        seconds: samples.iter().map(|sample| sample.seconds).sum::<f64>() / runs as f64,
        cpu_seconds: samples.iter().map(|sample| sample.cpu_seconds).sum::<f64>() / runs as f64,
        megabytes: samples
            .iter()
            .map(|sample| sample.megabytes)
            .fold(0.0, f64::max),
    }
}

/// Runs the two in turn, after one round to warm up, so that a busy moment hits both.
pub fn side_by_side(runs: usize, commands: [&dyn Fn() -> Command; 2]) -> [Sample; 2] {
    let rounds: Vec<_> = (0..=runs)
        .map(|_| commands.map(|command| once(command())))
        .skip(1)
        .collect();
    [0, 1].map(|side| {
        let mut samples = rounds.iter().map(|round| round[side]);
        median(runs, || samples.next().unwrap())
    })
}

pub fn header() {
    println!(
        "| Case | Time | Peak memory | Baseline | Its time | Ratio | Target | Result |\n|---|--:|--:|---|--:|--:|---|---|"
    );
}

pub fn report(
    what: &str,
    ours: Sample,
    baseline: &str,
    theirs: Sample,
    target: Target,
    most_megabytes: Option<u32>,
) {
    let time = |seconds: f64| {
        if seconds < 1.0 {
            format!("{:.1} ms", seconds * 1e3)
        } else {
            format!("{seconds:.2} s")
        }
    };
    let ratio = ours.seconds / theirs.seconds;
    let (ratio, mut goal, mut met) = match target {
        Target::Faster(times) => (
            format!("{:.0}× faster", 1.0 / ratio),
            format!("≥ {times}×"),
            1.0 / ratio >= times,
        ),
        Target::Within(times) => (
            format!("{ratio:.2}×"),
            format!("≤ {times}×"),
            ratio <= times,
        ),
        Target::None => (format!("{ratio:.2}×"), "works".into(), true),
    };
    if let Some(most) = most_megabytes {
        goal += &format!(", {most} MB");
        met &= ours.megabytes <= most.into();
    }
    let (result, memory) = (if met { "met" } else { "**missed**" }, ours.megabytes);
    println!(
        "| {what} | {} | {memory:.0} MB | {baseline} | {} | {ratio} | {goal} | {result} |",
        time(ours.seconds),
        time(theirs.seconds)
    );
}

pub fn report_disk(what: &str, megabytes: f64, most: f64) {
    let result = if megabytes < most {
        "met"
    } else {
        "**missed**"
    };
    println!("| {what} | | | | | {megabytes:.1} MB of disk | < {most} MB | {result} |");
}
