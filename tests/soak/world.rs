//! What the actors share: the lab, the ledger, dice and a tally.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::lab::{Lab, Outcome};

const NOBODY: u32 = 65534;

pub struct World {
    pub lab: Lab,
    pub end: Instant,
    pub tally: Mutex<BTreeMap<&'static str, usize>>,
    /// The runs of `git wt-prune` that came to their end.
    pub prunes: AtomicUsize,
    next: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum User {
    /// All repositories and all work are this user's.
    Owner,
    /// As an administrator's cron job, or a command under `sudo`.
    Root,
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

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    pub fn user(&mut self) -> User {
        self.pick(&[User::Owner, User::Root])
    }
}

impl World {
    /// Gives `None` where we cannot be two users.
    pub fn new(end: Instant) -> Option<Self> {
        let mut lab = Lab::with_repo(
            "put ~/.config/git/ignore $'*.env\\n.claude\\nnode_modules'; commit first work-first; git clone -q . ../job
             mkdir -p ../slots/attic ../projects; git config --global safe.directory '*'",
        );
        lab.as_nobody()?;
        lab.bin = lab.home.join("bin");
        Some(Self {
            lab,
            end,
            tally: Mutex::default(),
            prunes: AtomicUsize::new(0),
            next: AtomicUsize::new(0),
        })
    }

    pub fn name(&self) -> String {
        format!("work-{}", self.next.fetch_add(1, SeqCst))
    }

    pub fn count(&self, event: &'static str, times: usize) {
        *self.tally.lock().unwrap().entry(event).or_default() += times;
    }

    /// A script that does one piece of work, with `$W` as its name, and enters it in the ledger if that succeeded.
    pub fn work(&self, how: &str) -> String {
        let name = self.name();
        let label = how.split(['$', '\n', '"']).collect::<String>();
        format!("W={name}; {how}; echo $W in $PWD by \"{label:.80}\" >> ~/ledger")
    }

    pub fn command(&self, user: User, dir: &str, script: &str) -> Command {
        let mut command = self.lab.script(dir, script);
        if user == User::Owner {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a script as the owner.
    pub fn run(&self, dir: &str, script: &str) -> Outcome {
        Outcome::of(
            script,
            self.command(User::Owner, dir, script).output().unwrap(),
        )
    }

    #[track_caller]
    pub fn sh(&self, dir: &str, script: &str) -> String {
        self.run(dir, script).exits(0).stdout.trim().to_owned()
    }

    /// Runs a program, and one time in three kills it at a random moment. Gives `None` if that has ended it.
    pub fn maybe_killed(
        &self,
        dice: &mut Dice,
        user: User,
        dir: &str,
        line: &str,
    ) -> Option<Outcome> {
        // On SIGKILL git itself leaves lock files that stop all later work, which would test nothing.
        let signal = if line.starts_with("git ") {
            libc::SIGTERM
        } else {
            libc::SIGKILL
        };
        let child = self
            .command(user, dir, &format!("exec {line}"))
            .spawn()
            .unwrap();
        if dice.below(3) == 0 {
            let longest = dice.pick(&[30, 400]);
            std::thread::sleep(Duration::from_millis(dice.below(longest)));
            // SAFETY: the pid is that of our own child, which has not been reaped.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
        let outcome = Outcome::of(line, child.wait_with_output().unwrap());
        self.count("kills", usize::from(outcome.code < 0));
        self.count("runs by root", usize::from(user == User::Root));
        std::thread::sleep(Duration::from_millis(dice.below(200)));
        Some(outcome).filter(|outcome| outcome.code >= 0)
    }

    pub fn succeeds(&self, dice: &mut Dice, user: User, dir: &str, line: &str) -> bool {
        self.maybe_killed(dice, user, dir, line)
            .is_some_and(|run| run.code == 0)
    }
}
