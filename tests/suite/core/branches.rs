//! A branch that `git branch -D` would refuse to delete is never deleted.

use super::{PRUNE, is_branch};
use crate::lab::Lab;

/// Each makes the worktree `user` hold the merged branch `part`, which `done` also has checked out.
const HOLDS: [&str; 5] = [
    "git switch -q --ignore-other-worktrees part",
    "git -c core.preferSymlinkRefs=true switch -q --ignore-other-worktrees part",
    "git switch -q part; ! git rebase clash",
    "git switch -q part; git bisect start HEAD HEAD~2",
    "! git rebase --update-refs clash",
];

#[test]
fn a_branch_that_another_worktree_holds_stays_and_the_dry_run_says_so() {
    for hold in HOLDS {
        let lab = Lab::with_repo(
            "git switch -qc clash; commit one other; git switch -q main
             commit one; commit two; git branch part; commit three; git worktree add -q ../user",
        );
        lab.sh("user", hold);
        lab.run("repo", "git branch -D part").exits(1);
        lab.sh("repo", "git worktree add -qf ../done part");

        for flags in ["-n", ""] {
            let run = lab.run("repo", &format!("{PRUNE} --json {flags} ../done"));
            assert_eq!(
                run.exits(0).item("worktrees", "done")["branch_removed"],
                false,
                "{hold}"
            );
        }
        assert!(
            !lab.exists("done") && is_branch(&lab, "repo", "part"),
            "{hold}"
        );
    }
}

#[test]
fn a_branch_goes_once_all_its_worktrees_have() {
    let lab = Lab::with_repo("git worktree add -q ../one; git worktree add -qf ../two one");
    lab.run("repo", PRUNE)
        .exits(0)
        .says("removed_worktrees=2, removed_branches=1");
    assert!(!is_branch(&lab, "repo", "one"));
}

#[test]
fn a_branch_that_git_cannot_delete_is_told_of() {
    let lab = Lab::with_default_formats();
    lab.sh(".", "git init -q repo; cd repo; commit README; git worktree add -q ../wt; touch .git/refs/heads/wt.lock");
    lab.run("repo", PRUNE)
        .exits(0)
        .says("the branch wt stays")
        .says("removed_branches=0");
    assert!(!lab.exists("wt") && is_branch(&lab, "repo", "wt"));
}

#[test]
fn a_head_that_is_a_symlink_is_a_head() {
    let lab = Lab::with_default_formats();
    lab.sh(".", "git init -q repo; cd repo; commit README; git worktree add -q ../wt; ln -sf refs/heads/wt .git/worktrees/wt/HEAD");
    lab.run("wt", "git fresh")
        .exits(0)
        .prints(&format!("head={}", lab.head("wt")));
    lab.run("wt", "git wt-guard check --branch wt").exits(0);
    lab.run("repo", PRUNE).exits(0).says("deleted branch wt");
}

#[test]
fn either_undo_brings_back_the_settings_of_a_shared_branch() {
    for first in ["one", "two"] {
        let lab = Lab::with_repo(
            "git worktree add -q ../one; git worktree add -qf ../two one; git config branch.one.description why",
        );
        lab.sh("repo", &format!("{PRUNE}; git wt-prune undo ../{first}"));
        assert_eq!(lab.sh("repo", "git config branch.one.description"), "why");
    }
}

#[test]
fn a_branch_that_a_refspec_fetches_into_keeps_its_own_commits() {
    for refspec in ["main:vendor", "refs/heads/main:refs/heads/vendor"] {
        for verb in ["fix", "reset -y"] {
            let lab = Lab::with_clones(&format!(
                "git config remote.origin.fetch {refspec}; git switch -qc vendor; commit mine; git switch -q main
                 cd ../other; commit theirs; git push -q"
            ));
            let before = lab.sh("repo", "git rev-parse vendor");
            lab.run("repo", &format!("git fresh {verb}")).exits(0);
            assert_eq!(lab.head("repo"), lab.head("other"));
            assert_eq!(lab.sh("repo", "git rev-parse vendor"), before);
        }
    }
}

#[test]
fn a_worktree_may_start_at_the_previous_branch() {
    let lab = Lab::with_repo("git switch -qc earlier; git switch -q main");
    lab.sh("repo", "git wt-guard add ../wt '@{-1}'");
    assert_eq!(lab.sh("wt", "git branch --show-current"), "earlier");
}

#[test]
fn the_branch_is_known_beside_a_great_many_refs() {
    if !crate::lab::has_format("reftable") {
        return crate::lab::does_not_apply("it is about the size of a reftable");
    }
    let lab = Lab::with_repo(
        "commit old; drop old; head=$(git rev-parse HEAD)
         for n in $(seq 50000); do echo \"create refs/tags/$n $head\"; done | git update-ref --stdin; git pack-refs --all
         git config --global includeIf.onbranch:main.path ~/extra; put ~/extra $'[wt-guard]\\ncheckpoints = false'; put draft",
    );
    assert_ne!(lab.sh("repo", "find .git/reftable -size +1024k"), "");
    let call = super::write_call(&lab, "PostToolUse", "repo", "repo/draft");
    lab.sh("repo", &format!("{call} --checkpoints"));
    assert!(!lab.exists("repo/.git/upkeep/checkpoints"));
}
