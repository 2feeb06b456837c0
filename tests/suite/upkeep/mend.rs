//! The repairs of `git upkeep mend` that are not about a move, and all that it has to leave alone.

use crate::lab::{Lab, does_not_apply, has_format};

const FARM: &str = "
    cd ..; git clone -q repo lender; git clone -q --shared lender borrower; git -C borrower remote set-url origin $LAB/repo
    for name in lock bare orphan ghost missing merge stale; do git clone -q repo $name; done
    mkdir attic; mv lender attic/old
    echo $LAB/gone/objects > stale/.git/objects/info/alternates
    echo half > lock/.git/HEAD.lock; backdate lock/.git/HEAD.lock
    git -C bare config core.bare true
    git -C orphan worktree add -q ../left; rm -r orphan/.git/worktrees
    git -C ghost worktree add -q .claude/worktrees/x; put ghost/.claude/worktrees/x/draft; rm ghost/.claude/worktrees/x/.git
    git -C missing worktree add -q ../away; rm -r away
    cd merge; git switch -qc side; commit README side; git switch -q main; commit README main; ! git merge side";

#[test]
fn one_run_mends_each_fault_that_has_a_cure_and_names_the_rest() {
    let lab = Lab::with_repo(FARM);
    let cured = [
        "broken-alternates borrower",
        "stale-alternates stale",
        "stale-lock lock/.git/HEAD.lock",
        "core-bare bare",
        "ghost-worktree ghost/.claude/worktrees/x",
    ];
    let left = [
        "orphaned-worktree left",
        "missing-worktree away",
        "unfinished-operation merge",
    ];
    lab.finds(".", "--all", &[&cured[..], &left].concat());
    let files = lab.files(".", &[".git"]);
    lab.mends(".", "--all", &cured, &left);
    assert_eq!(lab.files(".", &[".git"]), files);
    lab.sh(
        ".",
        "git -C borrower fsck; git -C lock switch -qc new; git -C bare status",
    );
    assert_eq!(
        lab.sh("ghost/.claude/worktrees/x", "git status -sb"),
        "## x\n?? draft"
    );

    for kind in ["orphaned-worktree", "missing-worktree"] {
        lab.sh(".", &lab.run(".", "git upkeep --all").hint_after(kind));
    }
    lab.run(".", "git upkeep --all")
        .exits(0)
        .says("Found 1 warning.");
}

#[test]
fn what_a_repair_has_replaced_comes_back_from_the_timeline() {
    let lab = Lab::with_repo(FARM);
    let replaced = [
        ("lock", "HEAD.lock"),
        ("bare", "config"),
        ("stale", "objects/info/alternates"),
    ];
    let content = || replaced.map(|(repo, file)| lab.read(&format!("{repo}/.git/{file}")));
    let before = content();
    lab.run(".", "git upkeep mend --all").exits(1);
    assert!(!lab.exists("lock/.git/HEAD.lock"));
    replaced
        .iter()
        .for_each(|(repo, file)| lab.undo_repair_of(repo, file));
    assert_eq!(content(), before);
}

#[test]
fn a_person_sees_the_plan_and_the_default_answer_changes_nothing() {
    let lab = Lab::with_repo("git config core.bare true");
    let mut terminal = lab.terminal("repo", "git upkeep mend");
    assert!(
        terminal
            .shows("Mend 1 fault?")
            .contains("would set core.bare to false")
    );
    terminal.press("\n").exits(1);
    lab.finds("repo", "", &["core-bare repo"]);
    let mut terminal = lab.terminal("repo", "git upkeep mend");
    terminal.shows("Mend 1 fault?");
    terminal.press("y").exits(0);
    lab.finds("repo", "", &[]);
}

#[test]
fn a_lock_that_a_running_git_may_hold_stays_also_if_that_git_came_after_the_plan() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; : > .git/worktrees/wt/index.lock; backdate .git/worktrees",
    );
    let mut terminal = lab.terminal("repo", "git upkeep mend");
    terminal.shows("Mend 1 fault?");
    let git = lab.start("wt", "exec -a git sleep 600");
    assert!(terminal.press("y").exits(1).contains("may be in use"));
    lab.mends("repo", "", &[], &[]);
    drop(git);
    lab.mends(
        "repo",
        "",
        &["stale-lock repo/.git/worktrees/wt/index.lock"],
        &[],
    );
}

#[test]
fn a_lock_in_a_submodule_is_found_from_its_superproject() {
    let lab = Lab::with_clones(
        "git submodule -q add ../other sub; : > .git/modules/sub/index.lock; backdate .git/modules",
    );
    lab.mends(
        "repo",
        "",
        &["stale-lock repo/.git/modules/sub/index.lock"],
        &[],
    );
}

#[test]
fn a_clone_that_was_made_bare_on_purpose_stays_bare() {
    let lab = Lab::with_repo(
        "git config core.bare true; rm README; git clone -q --bare . ../layout/.git",
    );
    lab.mends(".", "--all", &[], &[]);
}

#[test]
fn a_ghost_comes_back_with_its_last_checkpoint_and_keeps_what_was_written_into_it() {
    let lab = Lab::with_repo(
        "git worktree add -q ../wt; cd ../wt; commit own; put draft; git upkeep save; cd ..; rm -r wt; put wt/later",
    );
    lab.mends("wt", "--all ..", &["ghost-worktree wt"], &[]);
    assert_eq!(
        lab.sh("wt", "git status -sb; ls"),
        "## wt\n?? draft\n?? later\nREADME\ndraft\nlater\nown"
    );
}

#[test]
fn a_folder_that_may_be_something_else_is_not_taken_for_a_ghost() {
    let lab = Lab::with_repo(
        "for name in clone wreck unmounted copy file; do git worktree add -q ../$name; rm -r ../$name; done
         git worktree add -q sub; rm -r sub; commit sub/tracked
         git worktree add -q ../sound; cp -a ../sound ../copy
         git init -q ../clone; put ../wreck/.git/objects/ab/cd; put ../file
         mkdir ../unmounted; git worktree lock ../unmounted",
    );
    let before = lab.files(".", &[]);
    let left = [
        "missing-worktree clone",
        "missing-worktree file",
        "missing-worktree repo/sub",
        "ghost-worktree wreck",
        "ghost-worktree unmounted",
        "ghost-worktree copy",
    ];
    lab.mends("repo", "", &[], &left);
    assert_eq!(lab.files(".", &[]), before);
}

#[test]
fn files_that_an_agent_wrote_after_a_removal_are_reported_and_kept() {
    let lab = Lab::with_repo(
        "put .claude/worktrees/gone/src/draft; mkdir -p .claude/worktrees/empty/src",
    );
    lab.mends(
        ".",
        "--all",
        &[],
        &["orphaned-worktree repo/.claude/worktrees/gone"],
    );
    lab.sh(
        ".",
        &lab.run(".", "git upkeep --all")
            .hint_after("orphaned-worktree"),
    );
    assert_eq!(
        lab.sh("repo/.claude/worktrees/gone", "git status -s"),
        "?? src/"
    );
}

#[test]
fn a_worktree_on_a_volume_that_is_away_is_only_a_warning() {
    let lab = Lab::with_repo("git worktree add -q --lock ../usb/wt; rm -r ../usb/wt");
    lab.run("repo", "git upkeep")
        .exits(0)
        .says("warning missing-worktree");
}

/// After a force-push, the mirror's gc has taken the commit that `origin/topic` of `job` names.
const LOST_TIP: &str = "
    git switch -qc topic; commit old; git switch -q main; cd ..
    git clone -q --mirror file://$LAB/repo mirror.git; git clone -q --reference mirror.git file://$LAB/repo job
    cd repo; git switch -qC topic main; commit new; git switch -q main; git reflog expire --expire=now --all; git gc -q --prune=now
    cd ../mirror.git; git fetch -q; git gc -q --prune=now; ! git -C ../job fetch -q";

#[test]
fn a_tracking_ref_whose_commit_is_gone_is_set_aside_and_can_come_back() {
    let lab = Lab::with_repo(LOST_TIP);
    let old = lab.sh("job", "git rev-parse origin/topic");
    lab.mends("job", "", &["dead-tracking-ref job"], &[]);
    if has_format("reftable") {
        return does_not_apply("git writes no such ref into a reftable");
    }
    lab.undo_repair_of("job", "refs/remotes/origin/topic");
    assert_eq!(lab.sh("job", "git rev-parse origin/topic"), old);
    lab.sh(
        "job",
        "git upkeep mend; git fetch -q; git fsck; git cat-file -e origin/topic:new",
    );
}

#[test]
fn alternates_fix_names_the_cure_for_a_lost_tracking_ref_and_applies_it_with_fetch() {
    let lab = Lab::with_repo(LOST_TIP);
    lab.run("job", "git alternates-fix")
        .exits(1)
        .says("only remote-tracking refs");
    let run = lab.run("job", "git alternates-fix --fetch --json");
    assert_eq!(
        run.exits(0).item("repos", "job")["refs_set_aside"][0],
        "refs/remotes/origin/topic"
    );
    lab.sh("job", "git cat-file -e origin/topic:new; git fsck");
}

#[test]
fn a_dead_tracking_ref_is_found_in_a_clone_that_borrows_nothing() {
    let lab = Lab::with_clones("git switch -qc topic; commit a; git update-ref refs/remotes/origin/lost HEAD; git switch -q main; git branch -qD topic
        git reflog expire --expire=now --all; rm -f .git/objects/$(git rev-parse origin/lost | sed 's|..|&/|')");
    lab.mends("repo", "", &["dead-tracking-ref repo"], &[]);
    lab.sh("repo", "git fetch -q");
}

#[test]
fn a_branch_that_lacks_objects_is_never_set_aside() {
    let lab = Lab::with_repo(
        "git clone -q --shared . ../job; cd ..; git -C job remote remove origin; rm -rf repo",
    );
    let before = lab.files(".", &[]);
    lab.mends("job", "", &[], &["broken-alternates job"]);
    assert_eq!(lab.files(".", &[]), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_mend_that_is_killed_at_any_step_is_finished_by_the_next() {
    let lab = Lab::with_repo(
        "git clone -q --shared . ../p/b; cd ../p; mv ../repo .; git -C b alternates-fix -q --relink; git -C b remote set-url origin $PWD/repo
         git -C b worktree add -q ../wt; put wt/new; git -C wt add new; rm b/.git/objects/info/alternates.*; rm -r b/.git/upkeep; cd ..; mv p q",
    );
    let is_halfway =
        || lab.read("q/wt/.git").contains("/q/") && lab.read("q/b/.git/config").contains("/p/");
    if has_format("relative") {
        return does_not_apply("a relative link survives the move");
    }
    lab.kill_at_every_step(".", &["git-upkeep", "mend", "--all"], is_halfway, |step| {
        lab.run(".", "git upkeep mend --all").exits(0);
        assert_eq!(
            lab.sh("q/wt", "git fetch -q; git status -sb"),
            "## wt\nA  new",
            "step {step}"
        );
    });
}
