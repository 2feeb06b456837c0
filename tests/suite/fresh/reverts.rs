//! A branch that silently takes back what others have merged.

use crate::lab::Lab;

const START: &str = "commit lib \"$(text lib 40)\"; commit app \"$(text app 40)\"; git push -q; git -C ../other pull -q";
const FIX: &str = "sed -i.old '5s/$/ fixed/' lib; rm lib.old; git commit -qam 'fix the lib'";
const SQUASH: &str = "git fetch -q; git reset -q --soft origin/main";
const CHECK: &str = "git fresh --fail-on reverted --skip head,dirty";

/// `topic` is cut before the others' work. Its own work is `ours`.
fn stale(ours: &str, theirs: &str) -> Lab {
    Lab::with_clones(&format!(
        "{START}; git switch -qc topic; {ours}; cd ../other; {theirs}; git push -q"
    ))
}

#[test]
fn a_stale_squash_is_caught_before_and_after_the_commit_and_can_be_mended() {
    let edit_the_same_file = "sed -i.old '30s/$/ ours/' lib; rm lib.old; git commit -qam ours";
    for ours in ["commit mine", edit_the_same_file] {
        let lab = stale(ours, &format!("{FIX}; commit added; drop README"));
        lab.run("repo", &format!("git fetch -q; {CHECK}")).exits(0);

        let staged = lab.run("repo", &format!("{SQUASH}; {CHECK} --json"));
        let findings = staged.exits(14).json()["findings"].clone();
        let found = findings
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["kind"] == "reverted")
            .unwrap();
        assert_eq!(
            found["paths"],
            serde_json::json!(["README", "added", "lib"])
        );
        let look = lab
            .run("repo", CHECK)
            .hint_after("the uncommitted changes undo 3 commits of origin/main");
        lab.run("repo", &look).says("fixed");

        let committed = lab.run("repo", "git commit -qm squashed; git fresh");
        lab.sh(
            "repo",
            &committed
                .exits(0)
                .says("fix the lib")
                .hint_after("this branch undoes 3 commits"),
        );
        lab.run("repo", CHECK).exits(0);
        assert_eq!(lab.read("repo/lib").matches(" fixed").count(), 1);
        assert_eq!(
            lab.read("repo/lib").contains(" ours"),
            ours == edit_the_same_file
        );
    }
}

#[test]
fn a_file_copied_from_an_old_tree_is_caught_in_the_worktree_and_in_any_kind_of_patch() {
    let lab = stale(
        "cp lib ~/old",
        &format!("{FIX}; commit later; commit latest"),
    );
    lab.sh(
        "repo",
        "git pull -q origin main; git fetch -q; cp ~/old lib; echo ours >> lib",
    );
    lab.run("repo", CHECK)
        .exits(14)
        .says("undo 1 commit")
        .says("FAIL: reverts merged work");
    lab.run(
        "repo",
        &format!("sed -i.old 's/$/\r/' lib; rm lib.old; {CHECK}"),
    )
    .exits(14);
    lab.sh(
        "repo",
        "cp ~/old lib; git diff > ../git.patch; git diff -U0 > ../bare.patch; git restore lib",
    );
    let line = "line 5 of the lib module, with enough words to count";
    lab.write(
        "codex.patch",
        format!(
            "*** Begin Patch\n*** Update File: lib\n@@\n-{line} fixed\n+{line}\n*** End Patch\n"
        ),
    );
    for patch in ["git", "bare", "codex"] {
        lab.run("repo", &format!("{CHECK} --patch ../{patch}.patch"))
            .exits(14)
            .says("the patch undoes 1 commit");
    }
}

#[test]
fn one_file_of_a_larger_commit_counts_only_if_much_of_it_is_back() {
    for (lines, exit) in [("5", 0), ("5,25", 14)] {
        let lab = stale(
            "cp lib ~/old",
            &format!("sed -i.old '{lines}s/$/ new/' lib app; rm *.old; git commit -qam both"),
        );
        lab.run(
            "repo",
            &format!("git pull -q origin main; git fetch -q; cp ~/old lib; {CHECK}"),
        )
        .exits(exit);
    }
}

#[test]
fn what_is_meant_or_is_new_work_is_no_stale_revert() {
    let lab = stale("true", &format!("commit old; commit a; commit b; {FIX}"));
    lab.sh("repo", "git pull -q origin main; git fetch -q");
    for script in [
        "git revert --no-edit HEAD",
        "git revert -n HEAD",
        "git restore -s HEAD~ lib; git commit -qam 'Roll back the fix'",
        "sed -i.old 's/ fixed/ fixed better/' lib; rm lib.old",
        "git mv b renamed; git commit -qm rename",
        "git mv b renamed",
        "drop old",
        "commit own; drop own",
    ] {
        lab.run(
            "repo",
            &format!("git reset -q --hard origin/main; {script}; {CHECK}"),
        )
        .exits(0);
    }
    lab.sh("repo", "git revert --no-edit origin/main; git format-patch -1 --stdout > ../mail; git reset -q --hard origin/main");
    lab.run("repo", &format!("{CHECK} --patch ../mail"))
        .exits(0);
}

#[test]
fn a_file_that_is_allowed_back_undoes_nothing() {
    let lab = stale("true", "drop lib");
    lab.sh(
        "repo",
        "git pull -q origin main; git fetch -q; git checkout -q HEAD~ lib; git commit -qm back",
    );
    lab.run("repo", CHECK).exits(14).says("undoes 1 commit");
    lab.run(
        "repo",
        &format!("git fresh allow --reason needed lib; {CHECK}"),
    )
    .exits(0);
}

#[test]
fn a_job_that_squashes_is_caught_afterwards() {
    let lab = stale("commit mine", FIX);
    let run = lab.run(
        "repo",
        &format!("git fresh run --fail-on reverted -- sh -c '{SQUASH}; git commit -qm all'"),
    );
    run.exits(14).says("this branch undoes 1 commit");
}

#[test]
fn a_clone_that_lacks_history_still_gets_its_verdict() {
    let lab = stale("true", FIX);
    for option in ["--depth=1", "--filter=tree:0", "--filter=blob:none"] {
        lab.run(".", &format!("rm -rf cut; git clone -q {option} file://$LAB/origin.git cut; cd cut; echo more >> lib; git fresh")).exits(11);
    }
}
