//! What the actors share: the lab, the ledger, dice and a tally.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::lab::{Lab, Outcome};

pub struct World {
    pub lab: Lab,
    pub end: Instant,
    pub tally: Mutex<BTreeMap<&'static str, usize>>,
    /// Runs of `git wt-prune` that came to their end.
    pub prunes: AtomicUsize,
    next: AtomicUsize,
}

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u64) as usize]
    }
}

impl World {
    pub fn new(end: Instant) -> Self {
        let lab = Lab::with_repo(
            "commit .gitignore $'*.env\\n.claude'; commit first work-first; git clone -q . ../job; mkdir -p ../slots/attic",
        );
        Self {
            lab,
            end,
            tally: Mutex::default(),
            prunes: AtomicUsize::new(0),
            next: AtomicUsize::new(0),
        }
    }

    pub fn name(&self) -> String {
        format!("work-{}", self.next.fetch_add(1, SeqCst))
    }

    pub fn count(&self, event: &'static str, times: usize) {
        *self.tally.lock().unwrap().entry(event).or_default() += times;
    }

    /// A script that does one piece of work, with `$W` as its name, and enters it in the ledger if that succeeded.
    pub fn work(&self, how: &str) -> String {
        format!(
            "W={}; {how}; echo $W in $PWD by \"{}\" >> ~/ledger",
            self.name(),
            how.replace('$', "")
        )
    }

    /// Runs a program, and one time in three sends it `signal` at a random moment. `None` if that ended it.
    pub fn maybe_killed(
        &self,
        dice: &mut Dice,
        dir: &str,
        line: &str,
        signal: i32,
    ) -> Option<Outcome> {
        let mut command = self.lab.script(dir, &format!("exec {line}"));
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        if dice.below(3) == 0 {
            std::thread::sleep(Duration::from_millis(dice.below(400)));
            // SAFETY: the pid is that of our own child, which has not been reaped.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
        let outcome = Outcome::of(line, child.wait_with_output().unwrap());
        self.count("kills", usize::from(outcome.code < 0));
        std::thread::sleep(Duration::from_millis(dice.below(200)));
        Some(outcome).filter(|outcome| outcome.code >= 0)
    }
}
