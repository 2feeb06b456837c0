//! `--branches` and `--fetch`.

use super::PRUNE;
use crate::lab::{Lab, has_format};

/// `done` was squashed into main, and has settings and a reflog. Its commits are on no other ref.
fn with_finished_branch(script: &str) -> Lab {
    Lab::with_clones(&format!(
        "git switch -qc done; commit a; commit b; git config branch.done.description mine
         git switch -q main; git merge -q --squash done; git commit -qm squashed; {script}"
    ))
}

/// Git adds a line of its own to the reflog of a branch that comes back.
const BRANCH_STATE: &str =
    "git rev-parse done; git config branch.done.description; git reflog --format=%H done | uniq";

#[test]
fn a_merged_branch_goes_by_its_flag_and_comes_back_whole() {
    let lab = with_finished_branch("");
    let before = lab.sh("repo", BRANCH_STATE);
    for options in ["", "-n --branches"] {
        lab.prune(options).exits(0);
        assert!(lab.has_branch("done"), "{options}");
    }
    for undo in ["git wt-prune undo", "git upkeep undo -y $id"] {
        let report = lab.prune("--branches").exits(0).json();
        let row = &report["branches"][0];
        assert_eq!(
            (&row["branch"], &row["proof"]),
            (&"done".into(), &lab.head("repo").into())
        );
        assert!(!lab.has_branch("done") && report["summary"]["removed_branches"] == 1);
        lab.run("repo", "git upkeep log").says("done");

        let id = row["rescue"].as_str().unwrap();
        lab.sh("repo", &format!("git reflog expire --expire=now HEAD; git gc -q --prune=now; put draft; id={id}; {undo}"));
        assert_eq!(lab.sh("repo", BRANCH_STATE), before, "{undo}");
        assert_eq!(
            lab.sh("repo", "git status -s; git branch --show-current"),
            "?? draft\nmain"
        );
    }
}

#[test]
fn a_branch_stays_unless_it_is_merged_idle_and_of_no_use() {
    // The lab's reflogs have an old date. The file of a ref tells the true time, but in a reftable there is none.
    let moved_just_now = if has_format("reftable") {
        "unset GIT_COMMITTER_DATE; git branch -m done was; git branch -m was done"
    } else {
        "true"
    };
    for (script, options) in [
        (
            "git switch -q done; commit later; git switch -q main",
            "--idle 0",
        ),
        (moved_just_now, ""),
        ("true", "--idle 0 --keep 'do*'"),
        ("git switch -q done", "--idle 0"),
        ("git worktree add -q --lock ../wt done", "--idle 0"),
        (
            "git switch -q done; git bisect start; git switch -q --detach",
            "--idle 0",
        ),
        ("git switch -qc child --track done; commit c", "--idle 0"),
        ("git config branch.done.upkeepBase origin/main", "--idle 0"),
    ] {
        let lab = with_finished_branch(&format!(
            "git branch release/1; git branch develop; {script}"
        ));
        lab.sh("repo", &format!("git wt-prune --branches {options}"));
        assert!(
            ["done", "release/1", "develop", "main"]
                .iter()
                .all(|name| lab.has_branch(name)),
            "{script} {options}"
        );
    }
}

#[test]
fn a_branch_that_was_checked_out_lately_is_not_idle() {
    let lab = with_finished_branch("backdate .git/refs/heads");
    let would_go = || {
        lab.run("repo", "git wt-prune -n --json --branches").json()["summary"]["removed_branches"]
            == 1
    };
    assert!(would_go());
    lab.sh(
        "repo",
        "unset GIT_COMMITTER_DATE; git switch -q done; git switch -q main",
    );
    assert!(!would_go());
}

#[test]
fn undo_leaves_a_new_branch_of_that_name_alone() {
    let lab = with_finished_branch("");
    let id = lab.prune("--branches").json()["branches"][0]["rescue"]
        .as_str()
        .unwrap()
        .to_owned();
    lab.sh("repo", "git branch done main");
    lab.run("repo", &format!("git wt-prune undo {id}"))
        .exits(1)
        .says("done");
    assert_eq!(lab.sh("repo", "git rev-parse done"), lab.head("repo"));
}

#[cfg(target_os = "linux")]
#[test]
fn killed_at_any_step_a_branch_is_there_or_comes_back() {
    let lab = with_finished_branch("");
    let before = lab.sh("repo", BRANCH_STATE);
    let words = ["git-wt-prune", "--idle", "0", "--branches"];
    lab.kill_at_every_step(
        "repo",
        &words,
        || !lab.has_branch("done"),
        |step| {
            lab.run("repo", "git wt-prune undo");
            assert_eq!(
                lab.sh("repo", BRANCH_STATE),
                before,
                "killed at step {step}"
            );
        },
    );
}

/// The remote has squashed the branch of `wt`, and `repo` has not fetched that.
fn with_merge_on_the_remote() -> Lab {
    Lab::with_clones(
        "git worktree add -q ../wt; cd ../wt; commit a; commit b
         cd ../other; git pull -q --squash ../repo wt; git commit -qm squashed; git push -q",
    )
}

#[test]
fn fetch_sees_a_merge_on_the_remote_and_moves_no_ref() {
    let lab = with_merge_on_the_remote();
    assert_eq!(lab.kept_for(""), "unmerged");
    let before = lab.files("repo", &[]);
    lab.prune("-n --fetch")
        .exits(0)
        .says("a dry run does not fetch");
    assert_eq!(lab.files("repo", &[]), before);

    let refs = lab.sh(
        "repo",
        "git remote set-url origin ../origin.git; git rev-parse main origin/main",
    );
    lab.removes("--fetch");
    assert_eq!(lab.sh("repo", "git rev-parse main origin/main"), refs);
    lab.sh(
        "repo",
        "git gc -q --prune=now; git wt-prune undo; git cat-file -e wt:b",
    );
}

#[test]
fn offline_fetch_warns_and_goes_on() {
    let lab = with_merge_on_the_remote();
    lab.sh(
        "repo",
        "git worktree add -q ../empty; mv ../origin.git ../unreachable",
    );
    lab.run("repo", &format!("{PRUNE} --fetch"))
        .exits(0)
        .says("warning: origin/main is as last fetched");
    assert!(lab.exists("wt") && !lab.exists("empty"));
}
