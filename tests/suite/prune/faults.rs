use super::PRUNE;
use crate::lab::Lab;

const REMOVE: [&str; 4] = ["git-wt-prune", "--idle", "0", "--dirty"];
const WORK: &str = "put .env secret; put work edited";

/// Whether the run has made its plan, and has started on the removal.
fn has_begun(lab: &Lab) -> bool {
    ["journal", "rescues"].iter().any(|folder| {
        std::fs::read_dir(lab.path(&format!("repo/.git/upkeep/{folder}")))
            .is_ok_and(|mut entries| entries.next().is_some())
    })
}

/// Whether there is a folder that is neither in its place nor deleted.
fn is_in_transit(lab: &Lab) -> bool {
    lab.sh(".", "ls -A").contains(".upkeep-transit")
}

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
    lab.kill_at_every_step("repo", &REMOVE, || is_in_transit(&lab), check);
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
    lab.kill_at_every_step("repo", &REMOVE, || is_in_transit(&lab), check);
}

#[test]
fn killed_while_one_is_deleted_and_another_is_saved_both_come_back() {
    let lab = Lab::with_merged_worktree(WORK);
    lab.sh(
        "repo",
        "git worktree add -q ../other; put ../other/.env another; put ../other/work changed",
    );
    let states = || [lab.state("wt"), lab.state("other")];
    let before = states();
    let check = |step| {
        lab.run(
            "repo",
            "git wt-prune undo $LAB/wt; git wt-prune undo $LAB/other",
        );
        assert_eq!(states(), before, "killed at step {step}");
        assert_no_debris(&lab, step);
    };
    lab.kill_at_every_step("repo", &REMOVE, || is_in_transit(&lab), check);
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
    lab.kill_at_every_step(
        "repo",
        &["git-wt-prune", "undo"],
        || is_in_transit(&lab),
        check,
    );
}

/// Runs `script` in the worktree at each step at which that is still in its place. `proof` then finds its work there.
fn work_arrives(script: &str, proof: &str, is_only_a_cache: bool) {
    let lab = Lab::with_merged_worktree("");
    let arrive = || {
        lab.exists("wt/.git").then(|| {
            lab.sh("wt", script);
            has_begun(&lab)
        })
    };
    lab.race_at_every_step("repo", &REMOVE[..3], arrive, |step, had_begun, run| {
        // A cache that was written before the plan is only a cache.
        if had_begun || !is_only_a_cache {
            let found = lab.run(".", &format!("cd wt; {proof}"));
            assert_eq!(found.code, 0, "arrived at step {step}\n{run}");
        }
        had_begun
    });
}

#[test]
fn an_edit_that_arrives_at_any_step_stops_the_removal() {
    work_arrives("put work late", "grep -q late work", false);
}

#[test]
fn a_commit_that_arrives_at_any_step_stops_the_removal() {
    work_arrives("commit late", "git show HEAD:late", false);
}

#[test]
fn a_cache_that_arrives_after_the_plan_stops_the_removal() {
    work_arrives("put node_modules/late", "ls node_modules/late", true);
}

#[test]
fn a_process_that_enters_at_any_step_stops_the_removal() {
    let lab = Lab::with_merged_worktree("");
    let enter = || {
        lab.exists("wt")
            .then(|| (lab.sleep_in("wt"), has_begun(&lab)))
    };
    lab.race_at_every_step(
        "repo",
        &REMOVE,
        enter,
        |step, (_visitor, had_begun), run| {
            assert!(lab.exists("wt/work"), "entered at step {step}\n{run}");
            had_begun
        },
    );
}

#[test]
fn two_runs_at_once_do_not_collide() {
    let lab = Lab::with_repo("for n in $(seq 20); do git worktree add -q ../w$n; done");
    let words = ["git-wt-prune", "--idle", "0", "-q"];
    let mut removed = 0;
    for run in lab.run_twice_at_once("repo", &words, || is_in_transit(&lab)) {
        assert_eq!(run.exits(0).stderr, "");
        removed += run.stdout.matches("Removed worktree").count();
    }
    assert_eq!(removed, 20);
    assert_eq!(lab.sh("repo", "ls -A ..; git branch"), "repo\n* main");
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
    assert!(written, "the folder was never away");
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
