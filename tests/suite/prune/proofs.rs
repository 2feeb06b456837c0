//! How a merge is proved: across renames, on forks, and never for work that came after it.

use serde_json::Value;

use crate::lab::Lab;

const SQUASH: &str = "git merge -q --squash wt; git commit -qm squashed";

/// `wt` has edited `dir/file` and added `dir/new`, in two commits. `script` runs in `repo`.
fn forked(script: &str) -> Lab {
    let lab = Lab::with_repo(
        r#"commit dir/file "$(text file)"; git worktree add -q ../wt; commit other"#,
    );
    lab.sh(
        "wt",
        r#"commit dir/file "$(echo first; text file)"; commit dir/new"#,
    );
    lab.sh("repo", script);
    lab
}

fn proof(lab: &Lab) -> Value {
    lab.prune("-n").exits(0).item("worktrees", "wt")["proof"].clone()
}

#[test]
fn the_proof_names_the_commit_also_across_renames() {
    for before in [
        "true",
        "git mv dir/file dir/renamed; git commit -qm rename",
        "git mv dir/file dir/renamed; echo last >> dir/renamed; git commit -qam rename; git mv dir/renamed dir/again; git commit -qm again",
        "git config merge.directoryRenames true; git mv dir moved; git commit -qm rename",
        "echo last >> dir/file; git commit -qam edit; git -C ../wt mv dir/file dir/renamed; git -C ../wt commit -qm rename",
    ] {
        let lab = forked(&format!(
            "{before}; {SQUASH}; git rm -rq .; git commit -qm later"
        ));
        assert_eq!(
            proof(&lab),
            lab.sh("repo", "git rev-parse HEAD~"),
            "{before}"
        );
    }
    assert_eq!(proof(&forked("git merge -q wt")), "ancestry");
}

#[test]
fn the_proof_is_found_among_commits_that_leave_the_files_alone() {
    for taken_in in [
        SQUASH,
        "git merge -q --squash wt; touch $(seq 101); git add .; git commit -qm large",
        "git config merge.directoryRenames true; git mv dir moved; git commit -qm rename; commit c; git merge -q --squash wt; git commit -qm squashed",
    ] {
        let lab = forked(&format!(
            "commit a; commit b; {taken_in}; git tag proof; commit d; git rm -rq .; git commit -qm later"
        ));
        let expected = lab.sh("repo", "git rev-parse proof");
        assert_eq!(proof(&lab), expected, "{taken_in}");
    }
}

#[test]
fn a_rename_alone_proves_nothing() {
    for script in [
        "git mv dir moved; git commit -qm rename",
        "git cherry-pick wt~; git mv dir moved; git commit -qm rename",
        "git cherry-pick wt; git mv dir/file dir/renamed; git commit -qm rename",
    ] {
        assert_eq!(proof(&forked(script)), Value::Null, "{script}");
    }
}

#[test]
fn repeated_lines_are_lined_up_as_git_does() {
    let lab = Lab::with_repo(&format!(
        r"commit notes $'s0\n\ns1\n\ns2\n\ns3\n'; git worktree add -q ../wt
          (cd ../wt; commit notes $'s0\nb0\n\nb2\n\ns1\n\ns2\n\ns3\n'); commit notes $'s0\n\ns1\nm0\n\ns3\n'; {SQUASH}"
    ));
    assert_eq!(proof(&lab), lab.head("repo"));
}

#[test]
fn work_that_only_takes_something_back_is_unmerged() {
    for merge in [SQUASH, "git cherry-pick main..wt"] {
        for take_back in [
            "drop dir/new",
            "git revert --no-edit HEAD~",
            "git revert --no-edit HEAD~; git merge -q main || git merge --abort",
        ] {
            let lab = forked(&format!("{merge}; cd ../wt; {take_back}"));
            assert_eq!(proof(&lab), Value::Null, "{merge}; {take_back}");
        }
    }
}

#[test]
fn taking_back_is_also_seen_in_an_amendment_across_a_rename_and_after_a_maintainers_edit() {
    const LATER: &str = "export GIT_COMMITTER_DATE=2024-05-07T12:00:00Z; cd ../wt";
    let edited = "git merge -q --squash wt; echo more >> dir/new; git commit -qam squashed";
    let rename = "git mv dir/file dir/renamed; git commit -qm rename";
    for script in [
        format!("{SQUASH}; {LATER}; git reset -q --hard HEAD~; git commit -q --amend -m other"),
        format!("{rename}; {SQUASH}; {LATER}; git revert --no-edit HEAD~"),
        format!("{edited}; {LATER}; drop dir/new"),
    ] {
        assert_eq!(proof(&forked(&script)), Value::Null, "{script}");
    }
    let reworded = forked(&format!(
        "{SQUASH}; {LATER}; git commit -q --amend -m other"
    ));
    assert_eq!(proof(&reworded), reworded.head("repo"));
}

#[test]
fn a_taking_back_that_was_never_pushed_is_unmerged_though_the_merge_came_later() {
    for merge in [
        "git merge -q --squash wt~; git commit -qm squashed",
        "git cherry-pick main..wt~",
    ] {
        let lab = forked(&format!(
            "(cd ../wt; drop dir/new); export GIT_COMMITTER_DATE=2024-05-07T12:00:00Z; {merge}"
        ));
        assert_eq!(proof(&lab), Value::Null, "{merge}");
    }
}

#[test]
fn what_the_base_writes_later_is_not_what_the_branch_has_taken_back() {
    let lab = forked(&format!(
        "(cd ../wt; drop dir/new); export GIT_COMMITTER_DATE=2024-05-07T12:00:00Z; {SQUASH}; put dir/new; git add .; git commit -qm again"
    ));
    assert_eq!(proof(&lab), lab.sh("repo", "git rev-parse HEAD~"));
}

#[test]
fn what_was_taken_back_before_the_merge_is_merged() {
    let lab = forked(&format!("(cd ../wt; drop dir/new); {SQUASH}"));
    assert_eq!(proof(&lab), lab.head("repo"));
}

#[test]
fn a_merge_driver_never_runs_and_proves_nothing() {
    let lab = forked(
        "git config merge.mine.driver ': > $HOME/ran'; put .git/info/attributes '* merge=mine'
         git mv dir/file dir/renamed; git commit -qm rename
         (cat dir/renamed; echo first) > ~/moved; cp ~/moved dir/renamed; put dir/new; git add .; git commit -qm similar",
    );
    assert_eq!(proof(&lab), Value::Null);
    assert!(!lab.home.join("ran").exists());
}

#[test]
fn on_a_fork_the_base_is_what_main_follows() {
    let lab = Lab::with_clones(
        "git remote add upstream ../other; git fetch -q upstream; git branch -qu upstream/main
         git worktree add -q ../wt; (cd ../wt; commit a); git -C ../other pull -q ../repo wt; git fetch -q upstream",
    );
    lab.removes("");
}

#[test]
fn a_stored_proof_holds_only_for_its_two_commits_and_damage_does_no_harm() {
    let lab = forked(SQUASH);
    let squash = lab.head("repo");
    lab.sh("repo", "git wt-prune");
    let stored = lab.read("repo/.git/upkeep/cache/proofs");
    assert!(
        stored.contains(&squash) && proof(&lab) == squash,
        "{stored}"
    );

    lab.sh("repo", "git reset -q --hard HEAD~");
    assert_eq!(proof(&lab), Value::Null);
    let forged = stored.replace(&squash, &lab.head("repo"));
    lab.write("repo/.git/upkeep/cache/proofs", forged);
    assert_eq!(proof(&lab), Value::Null);
}
