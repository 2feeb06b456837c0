mod branches;
mod caches;
mod cron;
#[cfg(target_os = "linux")]
mod faults;
mod keeping;
mod liveness;
mod merging;
mod orphans;
mod proofs;
mod terminal;
mod undo;

use crate::lab::{Lab, Outcome, strings};

const PRUNE: &str = "git wt-prune --idle 0";

impl Lab {
    /// `repo`, and beside it a clean worktree `wt` whose branch is merged. `script` then runs in `wt`.
    fn with_merged_worktree(script: &str) -> Self {
        let lab = Self::with_repo(
            "commit .gitignore $'.env\\nbuild/\\nnode_modules/'; git worktree add -q ../wt; cd ../wt; commit work",
        );
        lab.sh("wt", &format!("git -C ../repo merge -q wt; {script}"));
        lab
    }

    fn prune(&self, options: &str) -> Outcome {
        self.run("repo", &format!("{PRUNE} --json {options}"))
    }

    /// Prunes, and returns why `wt` is still there.
    #[track_caller]
    fn kept_for(&self, options: &str) -> String {
        let run = self.prune(options);
        let item = run.exits(0).item("worktrees", "wt");
        assert_eq!(item["action"], "kept", "{run}");
        strings(&item["reasons"]).join(" ")
    }

    #[track_caller]
    fn removes(&self, options: &str) {
        let run = self.prune(options);
        assert_eq!(
            run.exits(0).item("worktrees", "wt")["action"],
            "removed",
            "{run}"
        );
        assert!(
            !self.exists("wt")
                && !self
                    .sh("repo", "git worktree list; ls -a ..")
                    .contains("transit")
        );
    }

    fn has_branch(&self, name: &str) -> bool {
        !self
            .sh("repo", &format!("git branch --list {name}"))
            .is_empty()
    }
}

#[test]
fn spares_an_agents_worktree_while_a_process_stands_in_it() {
    let lab = Lab::with_repo("git worktree add -q --detach .omc/agent-worktrees/live");
    let (dir, tag) = ("repo/.omc/agent-worktrees/live", "[agent-worktree-prune]");
    let summary = |removed, active| {
        format!(
            "{tag} Summary: base=main, idle_minutes=0, removed_worktrees={removed}, removed_branches=0, skipped_active={active}, skipped_dirty=0, skipped_recent=0\n"
        )
    };
    let agent = lab.sleep_in(dir);

    let run = lab.run("repo", PRUNE);
    run.exits(0)
        .prints(&format!(
            "{tag} Skipping live process worktree: {}",
            lab.abs(dir)
        ))
        .says(&format!("pid {} (sleep)", agent.0.id()));
    assert!(
        run.stdout.ends_with(&summary(0, 1)) && lab.exists(dir),
        "{run}"
    );

    drop(agent);
    let run = lab.run("repo", PRUNE);
    assert!(
        run.exits(0)
            .says("git wt-prune undo")
            .says("kept until")
            .stdout
            .ends_with(&summary(1, 0))
            && !lab.exists(dir),
        "{run}"
    );
}

#[test]
fn a_dry_run_writes_nothing() {
    let lab =
        Lab::with_merged_worktree("touch work; git worktree add -q ../missing; rm -r ../missing");
    let before = lab.files(".", &[]);
    assert_eq!(
        lab.prune("-n").item("worktrees", "wt")["action"],
        "would-remove"
    );
    assert_eq!(lab.files(".", &[]), before);
}

#[test]
fn only_the_named_worktrees_are_considered() {
    let lab = Lab::with_merged_worktree("git worktree add -q ../other");
    lab.run(".", &format!("{PRUNE} wt repo"))
        .exits(1)
        .says("repo is not a linked worktree");
    assert!(lab.exists("wt"));
    lab.run(".", &format!("{PRUNE} wt")).exits(0);
    assert!(!lab.exists("wt") && lab.exists("other"));
}

#[test]
fn a_mistake_removes_nothing_and_is_named() {
    let lab = Lab::with_merged_worktree("");
    for (command, exit, words) in [
        ("git wt-prune --idle 30", 2, "not a duration"),
        ("git wt-prune --idle 0 --base mian", 2, "mian"),
        (
            "git -c wt-prune.idle=2.wekes.ago wt-prune",
            1,
            "wt-prune.idle",
        ),
        (
            "git -c wt-prune.base=mian wt-prune --idle 0",
            1,
            "wt-prune.base",
        ),
        (
            "git -c wt-prune.missingIdle= wt-prune --idle 0",
            1,
            "wt-prune.missingIdle",
        ),
        (
            "git -c wt-prune.cache='*' wt-prune --idle 0",
            1,
            "wt-prune.cache",
        ),
        (
            "git -c upkeep.rescueExpire=soon wt-prune --idle 0",
            1,
            "upkeep.rescueExpire",
        ),
    ] {
        assert_eq!(
            lab.run("repo", &format!("{command} --json"))
                .exits(exit)
                .says(words)
                .json()["ok"],
            false
        );
    }
    lab.run("repo", "git -c wt-prune.idle=0 wt-prune --idle never")
        .exits(0);
    assert!(lab.exists("wt"));
    lab.run("repo", "git -c wt-prune.idle=0 wt-prune")
        .exits(0)
        .says("removed_worktrees=1");
}
