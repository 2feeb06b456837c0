use crate::lab::Lab;

/// `wt` has two commits that `main`, which has moved on, lacks. `script` runs in `repo`.
fn forked(script: &str) -> Lab {
    let lab = Lab::with_clones(
        r#"commit file "$(text file)"; git push -q; git worktree add -q ../wt; commit other"#,
    );
    lab.sh(
        "wt",
        r#"commit file "$(echo first; text file)"; commit new"#,
    );
    lab.sh("repo", script);
    lab
}

const SQUASH: &str = "git merge -q --squash wt; git commit -qm squashed";

#[test]
fn merged_work_goes_with_its_branch() {
    for script in [
        "git merge -q wt",
        SQUASH,
        "git cherry-pick main..wt",
        &format!("{SQUASH}; commit file rewritten; drop new"),
        &format!(r#"commit file "$(text file; echo last)"; {SQUASH}"#),
        &format!("{SQUASH}; git -C ../wt merge -q main"),
        &format!(
            "{SQUASH}; git push -q; git reset -q --hard HEAD~2; mv ../origin.git ../unreachable"
        ),
    ] {
        let lab = forked(script);
        lab.removes("");
        assert!(!lab.has_branch("wt"), "{script}");
    }
}

#[test]
fn work_that_the_base_lacks_is_never_taken_for_merged() {
    for script in [
        "git cherry-pick wt~",
        &format!("{SQUASH}; cd ../wt; commit later"),
        &format!("{SQUASH}; cd ../wt; chmod +x new; git commit -qam mode"),
        "git cherry-pick wt; commit .gitattributes 'file merge=ours'; git config merge.ours.driver true; commit file other",
        "git -C ../wt revert --no-edit HEAD HEAD~",
        "git -C ../wt revert --no-edit HEAD HEAD~; git -C ../wt merge -q main",
        "git branch side; git merge -q wt; (cd ../wt; drop new); git switch -q side; commit s; git switch -q main; git merge -q side",
        "git -C ../wt push -qu origin wt; git push -q origin :wt",
        "cd ../wt; git checkout -q --orphan lonely; git commit -qm root",
    ] {
        assert_eq!(forked(script).kept_for(""), "unmerged", "{script}");
    }
}

#[test]
fn the_base_can_be_named() {
    let lab = forked("git branch staging wt; git worktree add -q ../staging staging");
    lab.removes("--base staging --keep-branches");
    assert!(lab.has_branch("wt") && lab.exists("staging"));
}

#[test]
fn without_proof_the_commits_keep_a_branch() {
    for (script, options, branch) in [
        ("true", "--unmerged", "wt"),
        ("git -C ../wt switch -q --detach", "", "wt"),
        (
            "git -C ../wt switch -q --detach; git branch -qD wt",
            "--unmerged",
            "'rescued-wt-*'",
        ),
    ] {
        let lab = forked(script);
        let tip = lab.head("wt");
        lab.removes(options);
        assert_eq!(
            lab.sh(
                "repo",
                &format!("git branch --list {branch} --format='%(objectname)'")
            ),
            tip,
            "{script}"
        );
    }
}

#[test]
fn a_branch_that_another_worktree_uses_stays() {
    let lab = forked("git merge -q wt; git worktree add -qf --lock ../twin wt");
    lab.removes("");
    assert!(lab.has_branch("wt"));
}

#[test]
fn with_a_remote_the_checked_out_branch_is_never_taken_for_the_base() {
    let lab = forked(
        "git merge -q wt; git branch -m topic; git remote remove origin; git remote add origin ../origin.git",
    );
    assert_eq!(lab.kept_for(""), "unmerged");
    lab.sh("repo", "git remote remove origin");
    lab.removes("");
}
