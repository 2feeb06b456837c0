use std::cell::RefCell;

use super::PRUNE;
use crate::lab::Lab;

const REMOVE: [&str; 4] = ["git-wt-prune", "--idle", "0", "--dirty"];
const WORK: &str = "put .env secret; put work edited";

fn assert_no_debris(lab: &Lab, step: usize) {
    let debris = lab.sh(
        "repo",
        "find .. -name '.upkeep-transit*' -o -path '*/worktrees/*/locked' -o -path '*/journal/*'",
    );
    assert_eq!(debris, "", "step {step}");
}

#[test]
fn killed_at_any_step_the_worktree_is_whole_or_undo_makes_it_so() {
    let lab = Lab::with_merged_worktree(WORK);
    let before = lab.state("wt");
    let check = |step| {
        lab.run("repo", "git worktree prune; git wt-prune undo");
        assert_eq!(lab.state("wt"), before, "killed at step {step}");
        assert_no_debris(&lab, step);
    };
    assert!(lab.at_every_step("repo", &REMOVE, || false, check) > 30);
}

#[test]
fn killed_at_any_step_the_next_run_finishes_the_job() {
    let lab = Lab::with_merged_worktree(WORK);
    let check = |step| {
        lab.sh("repo", &format!("{PRUNE} --dirty"));
        assert!(
            !lab.exists("wt") && !lab.has_branch("wt"),
            "killed at step {step}"
        );
        assert_eq!(
            lab.sh("repo", "cat .git/upkeep/rescues/*/files/.env"),
            "secret"
        );
        assert_no_debris(&lab, step);
    };
    assert!(lab.at_every_step("repo", &REMOVE, || false, check) > 30);
}

#[test]
fn an_undo_killed_at_any_step_can_be_run_again() {
    let lab = Lab::with_merged_worktree(WORK);
    let before = lab.state("wt");
    lab.removes("--dirty");
    let check = |step| {
        lab.run("repo", "git wt-prune undo");
        assert_eq!(lab.state("wt"), before, "killed at step {step}");
        assert_no_debris(&lab, step);
    };
    assert!(lab.at_every_step("repo", &["git-wt-prune", "undo"], || false, check) > 20);
}

#[test]
fn work_that_arrives_at_any_step_stops_the_removal() {
    for (script, proof) in [
        ("put work late", "grep -q late work"),
        ("put node_modules/late", "ls node_modules/late"),
        ("commit late", "git show HEAD:late"),
    ] {
        let lab = Lab::with_merged_worktree("");
        let arrived = RefCell::new(false);
        let arrive = || {
            arrived.replace(lab.exists("wt/.git") && lab.run("wt", script).code == 0);
            true
        };
        // A cache that was written before the plan is only a cache.
        let check = |step| {
            assert!(
                !arrived.take()
                    || lab.run(".", &format!("cd wt; {proof}")).code == 0
                    || (script.contains("node_") && step < 12),
                "{script} at step {step}"
            )
        };
        assert!(lab.at_every_step("repo", &REMOVE[..3], arrive, check) > 20);
    }
}

#[test]
fn a_process_that_enters_at_any_step_stops_the_removal() {
    let lab = Lab::with_merged_worktree("");
    let visitor = RefCell::new(None);
    let enter = || {
        visitor.replace(lab.exists("wt").then(|| lab.sleep_in("wt")));
        true
    };
    let check = |step| {
        assert!(
            visitor.take().is_none() || lab.exists("wt/work"),
            "entered at step {step}"
        )
    };
    assert!(lab.at_every_step("repo", &REMOVE, enter, check) > 20);
}

#[test]
fn a_write_under_the_old_name_during_the_removal_is_kept() {
    let lab = Lab::with_merged_worktree("");
    let mut written = false;
    lab.step_through("repo", &REMOVE, |_| {
        if !written && !lab.exists("wt") {
            lab.write("wt/ghost", "late");
            written = true;
        }
        true
    });
    assert_eq!(lab.sh("wt", "git status --porcelain"), "?? ghost");
}

#[test]
fn a_branch_that_moves_meanwhile_is_not_deleted() {
    let lab = Lab::with_merged_worktree("");
    let mut moved = false;
    lab.step_through("repo", &REMOVE, |_| {
        if !moved && !lab.exists("repo/.git/worktrees/wt") {
            moved = lab
                .run(
                    "repo",
                    "git branch -f wt $(git commit-tree -p wt -m late wt^{tree})",
                )
                .code
                == 0;
        }
        true
    });
    assert!(moved && !lab.exists("wt") && lab.has_branch("wt"));
}

#[test]
fn a_full_disk_during_the_rescue_leaves_the_worktree_whole_and_another_filesystem_works() {
    let script = format!(
        "mkdir small; mount -t tmpfs -o size=2m none small; git init -q small/repo; cd small/repo; commit .gitignore data
        git worktree add -q $LAB/wt; head -c 900000 /dev/urandom > $LAB/wt/data; cp $LAB/wt/data ~/data
        for spare in 0 4 8 12 16 24 32 400; do
            head -c 9000000 /dev/zero > ../filler 2>/dev/null || truncate -s -${{spare}}K ../filler
            if {PRUNE} --dirty; then exit 9; fi
            cmp ~/data $LAB/wt/data; git wt-guard -q --linked $LAB/wt
        done
        rm ../filler; {PRUNE} --dirty; [ ! -e $LAB/wt ]; git wt-prune undo; cmp ~/data $LAB/wt/data"
    );
    let Some(run) = Lab::new().with_own_mounts(".", &script) else {
        return;
    };
    run.exits(0)
        .says("No space left")
        .says("free some disk space")
        .says("brought back");
}
