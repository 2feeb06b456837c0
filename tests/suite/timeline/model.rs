//! Random steps by a person and an agent, after which every entry has to give back what the model saw at its time.
//!
//! The model knows nothing of how entries are stored. It looks at the worktree with plain git whenever one may be made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Value;

use super::id_of;
use crate::lab::{Lab, seeded};

const WORKTREE: &str = ".claude/worktrees/wt";
const FILES: [&str; 5] = ["a", "b", "dir/c", "new", ".env"];
const START: &str = "commit .gitignore $'.env\\n.claude'; commit a; commit b; commit dir/c; git switch -qc side; commit a side; git switch -q main";

/// `$F` is one of the files, and `$N` the number of the step. Each may fail.
const COMMANDS: [&str; 22] = [
    "put $F $N",
    "put $F $N",
    "put $F $N; chmod 600 $F",
    "put $F $N; git add $F",
    "put $F $N; git add -N $F",
    "rm $F",
    "rm -rf dir; ln -s a dir",
    "git rm -q --cached $F",
    "git add -A",
    "git commit -qam $N",
    "put a $N; git commit -qam $N",
    "git commit -q --amend -m $N",
    "git reset -q --hard",
    "git reset -q --hard @~",
    "git reset -q --soft @~",
    "git clean -qfdx -e .claude",
    "git stash -qu",
    "git stash pop",
    "git stash clear",
    "git rebase --autostash side",
    "git rebase --abort",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
];

#[derive(Clone, Debug)]
enum Step {
    Person(&'static str),
    AgentShell(&'static str),
    AgentWrite,
    Save,
    Reset,
    Undo(Index),
    /// The linked worktree goes, and stays away until a step needs it.
    Remove(&'static str),
    Prune,
    MoveRepository,
}

fn step() -> impl Strategy<Value = (Step, bool, &'static str)> {
    let step = prop_oneof![
        6 => select(&COMMANDS[..]).prop_map(Step::Person),
        8 => select(&COMMANDS[..]).prop_map(Step::AgentShell),
        3 => Just(Step::AgentWrite),
        1 => Just(Step::Save),
        1 => Just(Step::Reset),
        2 => any::<Index>().prop_map(Step::Undo),
        1 => select(&["rm -rf", "git worktree remove -f"][..]).prop_map(Step::Remove),
        1 => Just(Step::Prune),
        1 => Just(Step::MoveRepository),
    ];
    (step, any::<bool>(), select(&FILES[..]))
}

#[derive(Clone, Debug, PartialEq)]
struct State {
    git: String,
    files: BTreeMap<PathBuf, String>,
}

/// What the model saw when an entry was made.
#[derive(Clone)]
struct Seen {
    is_linked: bool,
    kind: String,
    state: State,
}

struct World {
    lab: Lab,
    repo: String,
    seen: BTreeMap<String, Seen>,
}

impl World {
    fn dir(&self, is_linked: bool) -> String {
        if is_linked {
            format!("{}/{WORKTREE}", self.repo)
        } else {
            self.repo.clone()
        }
    }

    fn look(&self, is_linked: bool) -> State {
        let git = "git rev-parse HEAD; git ls-files -sv; git --no-optional-locks status --porcelain -uall
                   cat $(git rev-parse --git-path rebase-merge)/{head-name,onto,done} 2>/dev/null || true; git branch --show-current";
        State {
            git: self.lab.sh(&self.dir(is_linked), git),
            files: self.lab.files(&self.dir(is_linked), &[".git", ".claude"]),
        }
    }

    fn timeline(&self) -> Vec<Value> {
        self.lab
            .run(&self.repo, "git upkeep log --all --json")
            .exits(0)
            .json()["entries"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Notes the entries that a step has made. A rescue is of the state `before` it, and a checkpoint of the present.
    fn note(&mut self, before: Option<&State>) {
        for entry in self
            .timeline()
            .iter()
            .filter(|entry| entry["kind"] != "repair")
        {
            if self.seen.contains_key(&id_of(entry)) {
                continue;
            }
            let is_linked = entry["worktree"].as_str().unwrap().ends_with(WORKTREE);
            let state = match before {
                _ if entry["kind"] == "checkpoint" => self.look(is_linked),
                Some(before) => before.clone(),
                // It is of a checkout that the undo itself had just rebuilt.
                None => continue,
            };
            self.seen.insert(
                id_of(entry),
                Seen {
                    is_linked,
                    kind: entry["kind"].as_str().unwrap().into(),
                    state,
                },
            );
        }
    }

    fn undo_and_compare(&mut self, id: &str) {
        let Seen {
            is_linked,
            kind,
            state: mut expected,
        } = self.seen[id].clone();
        let before = self
            .lab
            .exists(&self.dir(is_linked))
            .then(|| self.look(is_linked));
        let run = self.lab.run(&self.repo, &format!("git upkeep undo {id}"));
        let mut actual = self.look(is_linked);
        // An ignored file that the entry does not have is left alone, and a reset or an undo saves none as a rule.
        let ignored = Path::new(".env");
        if !expected.files.contains_key(ignored) || kind == "reset" || kind == "undo" {
            expected.files.remove(ignored);
            actual.files.remove(ignored);
        }
        // Of a clean file, an entry need have only the mode that git knows.
        for state in [&mut expected, &mut actual] {
            for (path, file) in &mut state.files {
                if !state.git.lines().any(|line| line.get(3..) == path.to_str()) && path != ignored
                {
                    *file = file.replace("100600", "100644");
                }
            }
        }
        if before.is_none() && kind == "prune" && run.stderr.contains("has moved since") {
            expected.git = expected.git.trim_end_matches("\nwt").into();
        } else {
            run.exits(0);
        }
        assert_eq!(actual, expected, "{kind} {id}\n{run}");
        if before.is_none()
            && let Some(rebuilt) = run.stdout.split("upkeep undo ").nth(1)
        {
            self.lab.sh(
                &self.repo,
                &format!("git upkeep drop -y {}", &rebuilt[..id.len()]),
            );
        }
        self.note(before.as_ref());
        if before.is_none() && kind == "prune" && !run.stderr.contains("stays") {
            self.seen.remove(id);
        }
    }

    fn bring_worktree_back(&mut self) {
        let last = self.seen.iter().rfind(|(_, seen)| seen.is_linked);
        self.undo_and_compare(&last.unwrap().0.clone());
    }

    fn take(&mut self, number: usize, (step, is_linked, file): &(Step, bool, &str)) {
        let is_linked = *is_linked || matches!(step, Step::Remove(_) | Step::Prune);
        if is_linked
            && !self.lab.exists(&self.dir(true))
            && !matches!(step, Step::Undo(_) | Step::MoveRepository)
        {
            self.bring_worktree_back();
        }
        let dir = self.dir(is_linked);
        let script = |command: &str| {
            command
                .replace("$F", file)
                .replace("$N", &number.to_string())
        };
        let mut before = None;
        match step {
            Step::Person(command) => drop(self.lab.run(&dir, &script(command))),
            Step::AgentShell(command) => {
                self.lab.before_shell(&dir, &script(command)).is_silent();
                self.note(None);
                assert_eq!(self.lab.run_and_report(&dir, &script(command)).stderr, "");
            }
            Step::AgentWrite => drop(self.lab.agent_puts(
                &dir,
                &file.replace("dir/", "other/"),
                &number.to_string(),
            )),
            Step::Save => drop(self.lab.save_by_hand(&dir)),
            Step::Reset => {
                before = Some(self.look(is_linked));
                self.lab.sh(&dir, "git fresh reset -y --expect side");
            }
            Step::Undo(index) => {
                return self
                    .undo_and_compare(&index.get(&Vec::from_iter(self.seen.keys())).to_string());
            }
            Step::Remove(command) => {
                drop(self.lab.sh(&self.repo, &format!("{command} {WORKTREE}")))
            }
            Step::Prune => {
                before = Some(self.look(true));
                self.lab.sh(
                    &self.repo,
                    "git wt-prune --idle 0 --dirty --unmerged --base side",
                );
            }
            Step::MoveRepository => {
                let old = std::mem::replace(&mut self.repo, format!("repo-{number}"));
                self.lab.sh(".", &format!("mv {old} {0}; cd {0}; if [ -e {WORKTREE} ]; then git worktree repair {WORKTREE}; fi", self.repo));
            }
        }
        self.note(before.as_ref());
    }
}

fn cases() -> u32 {
    std::env::var("UPKEEP_TEST_MODEL_CASES").map_or(4, |cases| cases.parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(cases()))]

    #[test]
    fn every_entry_gives_back_what_was_there(steps in prop::collection::vec(step(), 30), order in any::<[Index; 64]>()) {
        let lab = Lab::with_repo(&format!("{START}; commit b main; git worktree add -q {WORKTREE}; git upkeep save; git -C {WORKTREE} upkeep save"));
        let mut world = World { lab, repo: "repo".into(), seen: BTreeMap::new() };
        world.note(None);
        for (number, step) in steps.iter().enumerate() {
            world.take(number, step);
        }

        let listed: Vec<_> = world.timeline().iter().map(id_of).collect();
        let mut left: Vec<_> = world.seen.keys().cloned().collect();
        prop_assert!(left.len() > 5 && left.iter().all(|id| listed.contains(id)));
        for index in order.iter().cycle().take(left.len()) {
            world.undo_and_compare(&left.swap_remove(index.index(left.len())));
        }
        world.lab.sh(&world.repo, "git fsck --no-dangling");
    }
}
