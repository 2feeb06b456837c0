//! Who excludes whom.

use super::PRUNE;
use crate::lab::{Lab, Running, skip, wait_until};

#[test]
fn a_job_in_another_container_holds_the_worktree_whatever_its_pid() {
    let lab = Lab::with_clones("");
    if lab.run(".", "unshare -rpf --mount-proc true").code != 0 {
        return skip("it needs a pid namespace (`unshare -rpf`)");
    }
    let job = "exec unshare -rpf --kill-child git-fresh run -- sh -c 'echo $PPID > output; exec sleep 600'";
    let _job = Running(lab.script("repo", job).spawn().unwrap());
    wait_until("the job starts", || {
        lab.exists("repo/output") && lab.read("repo/output").ends_with('\n')
    });
    assert_eq!(lab.read("repo/output").trim(), "1");

    // Pid 1 is an ancestor of everything here, and in a second container it is the rival itself.
    for rival in [
        "git fresh",
        "unshare -rpf --mount-proc git-fresh",
        "unshare -rpf --mount-proc git fresh",
    ] {
        lab.run("repo", &format!("{rival} reset -y")).exits(16);
    }
    assert!(lab.exists("repo/output"));
}

#[test]
fn a_job_that_clears_its_environment_may_still_reset_its_own_worktree() {
    let lab = Lab::with_clones("");
    let job = "git fresh run -- env -u GIT_UPKEEP_LOCK sh -c 'touch new; git fresh reset -y'";
    lab.run("repo", job).exits(0).says("into a rescue");
}

#[test]
fn a_restore_waits_for_the_removal_that_has_taken_the_folder_away() {
    let lab = Lab::with_repo("git worktree add -q ../wt; put ../wt/draft draft");
    let mut restore = None;
    let removal = lab.step_through(
        "repo",
        &["git-wt-prune", "--idle", "0", "--dirty", "--keep-branches"],
        |_| {
            if restore.is_none() && !lab.exists("wt") {
                let started = Running(
                    lab.script("repo", "exec git-wt-guard restore ../wt >/dev/null")
                        .spawn()
                        .unwrap(),
                );
                assert!(
                    restore.insert(started).is_held_up(),
                    "the restore did not wait"
                );
                assert!(!lab.exists("wt"));
            }
            true
        },
    );
    removal.exits(0).says("removed_worktrees=1");
    restore
        .expect("the folder was never away")
        .0
        .wait()
        .unwrap();
    assert_eq!(
        lab.sh("repo", "cat .git/upkeep/rescues/*/files/draft"),
        "draft"
    );
}

#[test]
fn a_prune_stands_back_while_a_worktree_is_being_restored() {
    let lab = Lab::with_repo("git worktree add -q ../wt; git worktree add -q ../done; rm -r ../wt");
    let mut prune = None;
    let restore = lab.step_through("repo", &["git-wt-guard", "restore", "../wt"], |_| {
        if prune.is_none() && lab.exists("wt") {
            prune = Some(lab.run("repo", PRUNE));
        }
        true
    });
    restore.exits(0).says("rebuilt");
    prune
        .expect("the folder never came back")
        .exits(0)
        .says("(git wt-guard restore) is at work there");
    assert!(lab.exists("done") && lab.exists("wt/README"));
}
