//! Kills one of our binaries, or races it, at the steps that change the disk.
//!
//! No test may depend on the number of a step. It says what it must have met instead, such as a folder that was away.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::{Lab, Outcome, Running, tracer, wait_until};

/// Each path below a folder with its inode, mode, size and time of change.
type Listing = Vec<(PathBuf, [i64; 5])>;

fn listing(folder: &Path) -> Listing {
    let mut found = Listing::new();
    // A git that another thread has started may be at work, so an entry can vanish.
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(meta) = entry.metadata() else { continue };
        let facts = [
            meta.ino() as i64,
            meta.mode().into(),
            meta.size() as i64,
            meta.ctime(),
            meta.ctime_nsec(),
        ];
        found.push((entry.path(), facts));
        if meta.is_dir() {
            found.extend(listing(&entry.path()));
        }
    }
    found
}

impl Running {
    /// Waits until the process has ended, or sleeps as it does while another one holds its lock. Returns which.
    pub fn is_held_up(&mut self) -> bool {
        let call = format!("/proc/{}/syscall", self.0.id());
        let waits = [
            libc::SYS_nanosleep,
            libc::SYS_clock_nanosleep,
            libc::SYS_flock,
            libc::SYS_fcntl,
        ];
        let mut is_waiting = false;
        wait_until("the process has ended or waits", || {
            let now = std::fs::read_to_string(&call).unwrap_or_default();
            is_waiting = waits
                .iter()
                .any(|wait| now.starts_with(&format!("{wait} ")));
            is_waiting || self.0.try_wait().unwrap().is_some()
        });
        is_waiting
    }
}

impl Lab {
    /// Runs `words` and calls `stopped` before each step of any of its threads. `true` lets it go on to the next step,
    /// and `false` kills it.
    pub fn step_through(
        &self,
        dir: &str,
        words: &[&str],
        mut stopped: impl FnMut(usize) -> bool,
    ) -> Outcome {
        let mut command = self.command(dir, words[0]);
        command.args(&words[1..]);
        let mut steps = 0..;
        let output = tracer::trace(command, || stopped(steps.next().unwrap()));
        Outcome::of(&words.join(" "), output)
    }

    /// Remembers the lab as it is now. Git's sample hooks would be most of each copy.
    fn save(&self) {
        self.sh(
            "..",
            "find lab -name '*.sample' -delete; cp -a lab ~/template",
        );
    }

    fn put_back(&self) {
        self.sh("..", "rm -rf lab; cp -a ~/template lab");
    }

    /// For each step in turn: puts the lab back as it is now, kills `words` at that step, and calls `check`.
    ///
    /// A step that finds the lab just as the one before it did is passed over, since a kill would leave the same.
    /// `is_halfway` looks at what a kill has left, and must hold at least once.
    pub fn kill_at_every_step(
        &self,
        dir: &str,
        words: &[&str],
        is_halfway: impl Fn() -> bool,
        mut check: impl FnMut(usize),
    ) {
        assert!(!is_halfway(), "it is halfway before it has started");
        self.save();
        let mut was_halfway = false;
        let mut last_kill = None;
        loop {
            let mut tested = None;
            let mut killed_at = None;
            let run = self.step_through(dir, words, |step| {
                if Some(step) == last_kill {
                    tested = Some(listing(&self.root));
                } else if Some(step) > last_kill && tested != Some(listing(&self.root)) {
                    killed_at = Some(step);
                }
                killed_at.is_none()
            });
            let Some(step) = killed_at else {
                run.exits(0);
                break;
            };
            was_halfway |= is_halfway();
            check(step);
            self.put_back();
            last_kill = Some(step);
        }
        assert!(was_halfway, "no kill came halfway through {words:?}");
    }

    /// For each step in turn: puts the lab back as it is now, and runs `words` with `rival` called at that step.
    ///
    /// `rival` returns `None` once it is too late for it, which ends the test. Otherwise `check` gets what it returned,
    /// after the run, and says whether the two really met. They must have at least once.
    pub fn race_at_every_step<T>(
        &self,
        dir: &str,
        words: &[&str],
        mut rival: impl FnMut() -> Option<T>,
        mut check: impl FnMut(usize, T, &Outcome) -> bool,
    ) {
        self.save();
        let mut have_met = false;
        for chosen in 0.. {
            let mut entry = None;
            let run = self.step_through(dir, words, |step| {
                if step == chosen {
                    entry = Some(rival());
                }
                true
            });
            let Some(Some(entry)) = entry else {
                run.exits(0);
                break;
            };
            have_met |= check(chosen, entry, &run);
            self.put_back();
        }
        assert!(have_met, "the rival never got in the way of {words:?}");
    }

    /// Runs `words` twice. The first run is held at the first step at which `moment` holds, until the second has ended
    /// or waits for it. Then both go on.
    pub fn run_twice_at_once(
        &self,
        dir: &str,
        words: &[&str],
        moment: impl Fn() -> bool,
    ) -> [Outcome; 2] {
        assert!(!moment(), "the moment has come before the first run");
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.home.join(name));
        let mut second = None;
        let first = self.step_through(dir, words, |_| {
            if second.is_none() && moment() {
                let mut command = self.command(dir, words[0]);
                command
                    .args(&words[1..])
                    .stdout(Stdio::from(std::fs::File::create(&stdout).unwrap()))
                    .stderr(Stdio::from(std::fs::File::create(&stderr).unwrap()));
                second
                    .insert(Running(command.spawn().unwrap()))
                    .is_held_up();
            }
            true
        });
        let Some(mut second) = second else {
            panic!("the moment for the second run never came\n{first}");
        };
        let output = std::process::Output {
            status: second.0.wait().unwrap(),
            stdout: std::fs::read(stdout).unwrap(),
            stderr: std::fs::read(stderr).unwrap(),
        };
        [first, Outcome::of(&words.join(" "), output)]
    }
}
