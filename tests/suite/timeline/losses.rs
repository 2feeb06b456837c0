//! Which steps count as a loss.

use super::{ADD_WORKTREE, PRUNE, offered_undo};
use crate::lab::Lab;

const WORK: &str =
    "commit .gitignore '*.log'; commit a; commit b; put a edited; put new; put notes.log";

#[test]
fn a_command_that_takes_work_away_is_a_loss() {
    for command in [
        "git checkout a",
        "git clean -f",
        "git clean -fX",
        "rm new",
        ": > new",
        "git reset --hard",
        "git stash -u; git stash drop",
        "git add .; git commit -m all; git reset --hard @~",
        "git reset --keep @~",
        "git reset --hard && echo more >> a",
        "git clean -fX && echo example > notes.log",
    ] {
        let lab = Lab::with_repo(WORK);
        lab.agent_runs("repo", command).says("took away");
        assert_eq!(lab.losses("repo"), [command]);
    }
}

#[test]
fn everyday_steps_are_none() {
    let lab = Lab::with_repo(&format!("git branch side; {WORK}"));
    for command in [
        "echo more >> a; put new rewritten",
        "mv new renamed",
        "git add .; git reset",
        "git checkout -b topic && echo more | tee -a a renamed; git checkout main",
        "git stash -u",
        "git stash pop",
        "git add .; git commit -m all",
        "git commit --amend -m better",
        "git reset --soft @~",
        "git commit -m again",
        "git switch side; commit other; git switch main",
        "git rebase side",
        "git rm b",
    ] {
        lab.agent_runs("repo", command).is_silent();
    }
    lab.agent_puts("repo", "a", "").is_silent();
    lab.agent_puts("repo", "a", "edited\nmore").is_silent();
    assert_eq!(lab.losses("repo"), [""; 0]);
    lab.run("repo", "git upkeep undo")
        .exits(1)
        .says("no step is known to have lost any work");
}

#[test]
fn work_that_went_into_a_stash_is_lost_once_that_is_dropped() {
    let lab = Lab::with_repo(WORK);
    let before = lab.state("repo");
    lab.agent_runs("repo", "git stash -u").is_silent();
    // Thinning has to leave the checkpoint of that work.
    lab.agent_puts("repo", "other", "one");
    lab.days_pass(2);
    lab.agent_puts("repo", "other", "two");
    lab.agent_runs("repo", "git stash clear")
        .says("took away 2 files");
    lab.sh("repo", "git upkeep undo");
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn a_loss_that_no_hook_saw_is_found_and_stays_marked() {
    let lab = Lab::with_repo("");
    lab.agent_puts("repo", "new", "work");
    lab.sh("repo", "git clean -qf");
    assert_eq!(lab.losses("repo"), ["a step that no hook saw"]);
    lab.sh("repo", "git upkeep undo");
    assert_eq!(
        (lab.read("repo/new"), lab.losses("repo").len()),
        ("work\n".into(), 1)
    );
}

#[test]
fn our_own_steps_are_named_and_no_agent_is_blamed_for_them() {
    let lab = Lab::with_clones(&format!(
        "{ADD_WORKTREE}; git worktree add -q ../gone; put new; put ../wt/new"
    ));
    lab.agent_puts("gone", "new", "work");
    lab.agent_runs("repo", "git fresh reset -y").is_silent();
    lab.sh("repo", &format!("rm -r ../gone; {PRUNE}"));
    assert_eq!(
        lab.losses("repo"),
        [
            "git wt-prune",
            "git fresh reset",
            "the folder's disappearance"
        ]
    );
}

#[test]
fn commits_come_back_after_gc_has_taken_them() {
    let lab = Lab::with_clones("commit one; commit two; put staged; git add staged");
    let before = lab.state("repo");
    lab.agent_runs(
        "repo",
        "git reset -q --hard @{u}; git reflog expire --expire=now --all; git gc -q --prune=now",
    )
    .says("took away");
    lab.run(
        "repo",
        "git upkeep show $(git upkeep log | tail -1 | cut -f1)",
    )
    .exits(0)
    .says("+two")
    .says("+staged");
    lab.sh("repo", "git upkeep undo; git fsck");
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn so_is_a_command_that_takes_less_obvious_work() {
    for (work, command) in [
        ("commit a two; put a edited", "git checkout @~ -- a"),
        ("put new; git add new; rm new", "git reset --hard"),
        ("put a staged; git add a; git show @:a > a", "git reset"),
        ("put dir/.env", "git clean -fdx; put dir/run.log"),
        (
            "git worktree add -q ../wt; put ../wt/.env",
            "git worktree remove ../wt",
        ),
        (
            "git worktree add -q ../wt; put ../wt/a edited",
            "git --git-dir=../wt/.git --work-tree=../wt reset --hard",
        ),
        ("put fixtures/node_modules/file", "git clean -fd"),
    ] {
        let lab = Lab::with_repo(&format!(
            "commit .gitignore $'.env\\n*.log'; commit dir/file; commit a; {work}"
        ));
        let before = lab.files(".", &[".git"]);
        let told = lab.agent_runs("repo", command);
        told.says("took away 1 file");
        lab.sh("repo", offered_undo(&told));
        assert_eq!(lab.files(".", &[".git", "run.log"]), before, "{command}");
    }
}

#[test]
fn to_follow_the_remote_in_a_shallow_clone_loses_nothing_and_checkpoints_go_on() {
    let lab = Lab::with_repo("commit a; git clone -q --depth 1 file://$PWD ../shallow; commit b");
    let follow = "git fetch -q --depth 1; git reset -q --hard origin/main";
    lab.agent_runs("shallow", follow).is_silent();
    assert!(lab.losses("shallow").is_empty());

    lab.sh(".", "(cd shallow; commit own); cd repo; commit c");
    lab.agent_runs("shallow", follow).says("1 commit");
}

#[test]
fn a_step_that_cannot_be_judged_counts_as_a_loss_and_stops_no_checkpoint() {
    let lab = Lab::with_repo("commit a; put README edited");
    let before = lab.save_by_hand("repo");
    lab.sh(
        "repo",
        "tree=$(git rev-parse HEAD: | sed 's,..,&/,'); git reset -q --hard HEAD~; rm -f .git/objects/$tree; put new",
    );
    let after = lab.save_by_hand("repo");
    assert_ne!(after, before);
    assert_eq!(lab.losses("repo").len(), 1);
}

#[test]
fn a_forced_switch_that_is_followed_by_a_write_is_a_loss() {
    let lab = Lab::with_repo("git branch other; put README precious");
    lab.agent_runs("repo", "git switch -qf other; echo more >> README")
        .says("1 file (README)");
}
