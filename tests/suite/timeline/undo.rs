//! `git upkeep undo`, with and without an id, a folder and paths.

use super::{ADD_WORKTREE, PRUNE, SUBMODULE, WIPE};
use crate::lab::Lab;

const CONFLICT: &str =
    "commit a; git switch -qc side; commit a side; git switch -q main; commit a main";

#[test]
fn an_undo_saves_the_present_and_is_undone_in_turn() {
    let lab = Lab::with_repo("put README old");
    let (old, id) = (lab.state("repo"), lab.save_by_hand("repo"));
    lab.sh(
        "repo",
        "git switch -qc topic; commit later; put README new; put extra",
    );
    let new = lab.state("repo");
    lab.run("repo", &format!("git upkeep undo {}", &id[id.len() - 4..]))
        .exits(0)
        .says("on main at")
        .says("undo with `git upkeep undo");
    assert_eq!(lab.state("repo"), old);
    lab.sh("repo", "git upkeep undo");
    assert_eq!(lab.state("repo"), new);
}

#[test]
fn an_unfinished_operation_comes_back_and_can_be_finished() {
    for (start, finish) in [
        ("merge side", "commit -q --no-edit"),
        ("cherry-pick side", "cherry-pick --continue"),
        ("rebase side", "rebase --continue"),
    ] {
        let lab = Lab::with_repo(&format!("{CONFLICT}; git {start} || put a half-resolved"));
        let before = lab.state("repo");
        let abort = format!("git {} --abort", start.split(' ').next().unwrap());
        lab.agent_runs("repo", &abort);
        lab.sh(
            "repo",
            "git reflog expire --expire=now --all; git gc -q --prune=now; git upkeep undo",
        );
        assert_eq!(lab.state("repo"), before, "{start}");
        assert_eq!(
            lab.sh(
                "repo",
                &format!("git add a; git {finish} >&2; git branch --show-current; git show HEAD:a")
            ),
            "main\nhalf-resolved"
        );
    }
}

#[test]
fn a_checkout_with_no_commit_yet_comes_back_so() {
    let lab = Lab::new();
    lab.sh(
        ".",
        "git init -q repo; cd repo; put staged; git add staged; put new",
    );
    let id = lab.save_by_hand("repo");
    lab.sh(
        "repo",
        &format!("commit later; rm new; git upkeep undo {id}"),
    );
    assert_eq!(
        lab.sh("repo", "git status --porcelain --branch"),
        "## No commits yet on main\nA  staged\n?? new"
    );
    assert_eq!(
        lab.sh("repo", "git upkeep undo >&2; git log --format=%s"),
        "add later"
    );
}

#[test]
fn paths_bring_back_only_those_files() {
    let lab = Lab::with_repo(
        "commit dir/clean; commit dir/deleted; rm dir/deleted; put dir/new first; put other",
    );
    lab.agent_runs("repo", WIPE);
    lab.sh(
        "repo",
        "commit dir/clean committed; put dir/new second; put dir/later; git add dir/later",
    );
    let (before, head) = (lab.state("repo"), lab.head("repo"));

    lab.run("repo/dir", "git upkeep undo -- .")
        .exits(0)
        .says("brought back 3 files");

    assert_eq!(
        lab.sh("repo", "cat dir/clean dir/new; ls . dir | xargs"),
        "dir/clean\nfirst\n.: README dir dir: clean later new"
    );
    assert_eq!(
        (
            lab.head("repo"),
            lab.sh("repo", "git diff --cached --name-only")
        ),
        (head, "dir/later".into())
    );
    lab.sh("repo", "git upkeep undo");
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn with_no_id_a_path_comes_from_the_last_loss_that_has_it() {
    let lab = Lab::with_repo("put first");
    lab.agent_runs("repo", "rm first; put second");
    lab.agent_runs("repo", "rm second");
    assert_eq!(
        lab.sh("repo", "git upkeep undo -- first >&2; ls"),
        "README\nfirst"
    );
}

#[test]
fn a_new_folder_gets_the_entry_and_nothing_else_changes() {
    let lab = Lab::with_repo(&format!(
        "{SUBMODULE}; put lib/code edited; put staged; git add staged; put new; rm README"
    ));
    let (then, id) = (lab.state("repo"), lab.save_by_hand("repo"));
    lab.sh("repo", &format!("{WIPE}; commit later"));
    let (now, refs) = (lab.state("repo"), lab.sh("repo", "git for-each-ref"));

    lab.run("repo", &format!("git upkeep undo {id} --to ../old"))
        .exits(0)
        .omits("undo with");

    let copy = lab.state("old");
    assert_eq!(
        (copy.0.replace("\nHEAD\n", "\nrefs/heads/main\n"), copy.1),
        then
    );
    assert_eq!(
        (lab.state("repo"), lab.sh("repo", "git for-each-ref")),
        (now, refs)
    );
    lab.run("repo", &format!("git upkeep undo {id} --to ../old"))
        .exits(1)
        .says("is taken");
}

#[test]
fn a_worktree_that_is_gone_is_rebuilt_whatever_is_left_of_it() {
    for loss in [
        "rm -r ../wt",
        "git worktree remove -f ../wt; git branch -qD wt; git gc -q --prune=now",
        "rm -r ../wt; put ../wt/ghost",
        "git worktree remove -f ../wt; git worktree add -q ../wt",
    ] {
        let lab = Lab::with_repo(&format!(
            "{ADD_WORKTREE}; cd ../wt; commit own; put staged; git add staged"
        ));
        lab.agent_puts("wt", "new", "work");
        let before = lab.state("wt");
        lab.sh("repo", loss);
        let place = if loss.contains("worktree add") {
            "wt"
        } else {
            "repo"
        };
        lab.sh(place, "git upkeep undo; git wt-guard --linked ../wt");
        if loss.contains("ghost") {
            // What was in the folder may be anybody's.
            lab.sh("wt", "rm ghost");
        }
        assert_eq!(lab.state("wt"), before, "{loss}");
    }
}

#[test]
fn a_branch_whose_name_is_not_utf8_keeps_its_commit() {
    let lab = Lab::with_repo("put new");
    if lab.run("repo", r"git switch -qc $'odd\xff'").code != 0 {
        return crate::lab::does_not_apply("this volume takes no such name");
    }
    let (head, id) = (lab.head("repo"), lab.save_by_hand("repo"));
    assert_eq!(
        lab.sh(
            "repo",
            &format!("rm new; git upkeep undo {id} >&2; git status --porcelain")
        ),
        "?? new"
    );
    assert_eq!(lab.head("repo"), head);
}

#[test]
fn it_works_from_inside_the_deleted_folder() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    lab.agent_puts("wt", "new", "work");
    lab.run(
        "wt",
        "git worktree remove -f .; git upkeep log; git upkeep undo; cd .; cat new",
    )
    .exits(0)
    .says("lost to the folder's disappearance")
    .says("`cd .`")
    .prints("work");
}

#[test]
fn a_branch_in_use_stays_and_that_is_a_shortfall() {
    let lab = Lab::with_repo("git switch -qc topic; put new");
    let id = lab.save_by_hand("repo");
    lab.sh(
        "repo",
        "git switch -q main; git worktree add -q ../wt topic; (cd ../wt; commit theirs)",
    );
    let theirs = lab.state("wt");
    lab.run("repo", &format!("git upkeep undo {id}"))
        .exits(1)
        .says("topic is now checked out in another worktree");
    assert_eq!(lab.state("wt"), theirs);
}

#[test]
fn it_takes_the_worktrees_lock() {
    let lab = Lab::with_repo("");
    let id = lab.save_by_hand("repo");
    let _job = lab.start("repo", "exec git-fresh run --offline -- sleep 600");
    crate::lab::wait_until("the job has the lock", || {
        lab.run("repo", "git fresh fix -n --offline").code == 16
    });
    lab.run("repo", &format!("git upkeep undo {id}"))
        .exits(1)
        .says("holds this worktree");
}

#[test]
fn a_dry_run_and_the_verbs_that_read_write_nothing() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; put ../wt/new; {PRUNE}; commit later; put new"
    ));
    let id = lab.save_by_hand("repo");
    lab.sh("repo", "git reset -q --hard @~; git clean -qf; git reflog expire --expire=now --all; git gc -q --prune=now");
    let before = lab.files("..", &[]);
    let removal = super::id_of(&lab.entries("repo")[1]);
    for arguments in [
        "undo -n".into(),
        format!("undo -n {removal}"),
        format!("undo -n {id} --to ../new"),
        format!("undo -n {id} -- new"),
        "save -n".into(),
        format!("drop -n {id}"),
        format!("show {id}"),
    ] {
        lab.run("repo", &format!("git upkeep {arguments}"))
            .exits(0)
            .says("would");
    }
    lab.sh("repo", "git upkeep log; git upkeep log new");
    assert_eq!(lab.files("..", &[]), before);
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let lab = Lab::with_repo("put new");
    let id = lab.save_by_hand("repo");
    let before = lab.files(".", &[]);
    for (arguments, exit, cause) in [
        ("undo nonsense".into(), 1, "there is no entry nonsense"),
        ("show ../../etc".into(), 1, "there is no entry"),
        ("undo ''".into(), 1, "there is no entry"),
        (format!("undo {id} -- typo"), 1, "does not hold typo"),
        (
            format!("undo {id} -- ../outside"),
            2,
            "outside the worktree",
        ),
        (format!("undo {id} --to README"), 1, "is taken"),
        (format!("drop {id}"), 2, "nobody to ask"),
        (
            format!("drop -y {id} nonsense"),
            1,
            "there is no entry nonsense",
        ),
        (format!("drop -y {id} --older-than 1d"), 2, "not both"),
        ("drop -y --older-than 7".into(), 2, "not a duration"),
        ("log a b".into(), 2, "one path"),
    ] {
        lab.run("repo", &format!("git upkeep {arguments}"))
            .exits(exit)
            .says(cause);
    }
    lab.run(".", "git upkeep log")
        .exits(1)
        .says("not in a git repository");
    assert_eq!(lab.files(".", &[]), before);
}

#[test]
fn the_commits_of_a_submodule_that_a_rebuild_leaves_behind_stay_in_a_rescue() {
    let lab = Lab::with_repo(&format!(
        "{SUBMODULE}; {ADD_WORKTREE}; cd ../wt; git submodule -q update --init; git -C lib switch -qc topic; put draft"
    ));
    let id = lab.save_by_hand("wt");
    lab.sh(".", "(cd wt/lib; commit later); rm -rf wt");

    let undone = lab.run("repo", &format!("git upkeep undo --json {id}"));
    let rescue = undone.exits(0).json()["rescue"].clone();
    assert!(!lab.exists("wt/lib/later"));
    lab.sh(
        "wt",
        &format!("git upkeep undo {}", rescue.as_str().unwrap()),
    );
    assert_eq!(lab.read("wt/lib/later"), "later\n");
}

#[test]
fn with_no_id_it_does_not_pass_over_a_newer_loss_that_it_cannot_read() {
    let lab = Lab::with_repo("put README first");
    lab.agent_runs("repo", "git reset -q --hard");
    lab.sh("repo", "put README second");
    lab.agent_runs("repo", "git reset -q --hard");
    let entries = lab.entries("repo");
    let newest_loss = entries.iter().find(|entry| entry["lost_to"].is_string());
    let (folder, file) = newest_loss.unwrap()["commit"].as_str().unwrap().split_at(2);
    lab.sh(
        "repo",
        &format!("rm -f .git/upkeep/checkpoints/objects/{folder}/{file}"),
    );

    lab.run("repo", "git upkeep undo -- README")
        .exits(1)
        .says("git upkeep log");
    assert_eq!(lab.read("repo/README"), "README\n");
}
