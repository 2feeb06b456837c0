use proptest::prelude::*;

use crate::lab::{Lab, seeded};

const UPSTREAM: &str = "cd ../other; git pull -q; commit theirs; git push -q; cd ../repo";
const TRACKED: &str =
    "commit .gitignore '*.log'; for f in a b c d e dir/f; do commit $f; done; git push -q";

/// Resets, sees that the checkout is fresh, undoes, and sees that all is as it was.
fn round_trip(lab: &Lab, options: &str) {
    let before = lab.state("repo");
    let reset = lab.run("repo", &format!("git fresh reset -y {options}"));
    reset
        .exits(0)
        .prints("OK")
        .says("git fresh undo")
        .says("kept until");
    let fresh = lab.state("repo");
    lab.sh(
        "repo",
        "git reflog expire --expire=now --all; git gc -q --prune=now; git fresh undo",
    );
    assert_eq!(lab.state("repo"), before);
    lab.sh("repo", "git fresh undo");
    assert_eq!(lab.state("repo").0, fresh.0);
    lab.sh("repo", "git fresh undo");
    assert_eq!(lab.state("repo"), before);
}

#[test]
fn fix_fast_forwards_keeps_edits_and_rebuilds_only_a_catalog_that_is_there() {
    let lab = Lab::with_clones(UPSTREAM);
    lab.run("repo", "git fresh fix; git fresh --offline")
        .exits(0)
        .says("fast-forwarded main");
    assert!(!lab.exists("repo/.agent"));
    lab.run("repo", "git fresh catalog; put README mine; (cd ../other; commit more; git push -q); git fresh fix")
        .exits(11)
        .omits("index head");
    assert_eq!(
        (lab.head("repo"), lab.read("repo/README")),
        (lab.head("other"), "mine\n".into())
    );
}

#[test]
fn fix_discards_nothing() {
    for script in [
        "commit ours",
        "put theirs mine",
        "put .git/info/exclude theirs; put theirs secret",
        "git update-index --assume-unchanged README; put README hidden",
    ] {
        let lab = Lab::with_clones(&format!(
            "{UPSTREAM}; (cd ../other; commit README new; git push -q); {script}"
        ));
        let before = lab.state("repo");
        assert_ne!(lab.run("repo", "git fresh fix").code, 0);
        assert_eq!(lab.state("repo"), before, "{script}");
    }
}

#[test]
fn reset_needs_consent_and_somewhere_to_go() {
    let lab = Lab::with_repo("put work");
    lab.run("repo", "git fresh reset --expect HEAD")
        .exits(2)
        .says("-y");
    lab.run("repo", "git fresh reset -y")
        .exits(2)
        .says("--expect");
    lab.run(
        "repo",
        "git -c upkeep.rescueExpire=30 fresh reset -y --expect HEAD",
    )
    .exits(1)
    .says("upkeep.rescueExpire");
    assert!(lab.exists("repo/work"));
    Lab::with_clones("put work; mv ../origin.git ../away")
        .run("repo", "git fresh reset -y || ls")
        .prints("work")
        .says("cannot verify");
}

#[test]
fn reset_clears_what_a_hard_reset_leaves_and_undo_brings_it_back() {
    let conflict = "git switch -qc side; commit a side; git switch -q main; commit a main";
    for script in [
        "git init -q nested; cd nested; commit own".into(),
        "put .git/info/exclude theirs; put theirs secret".into(),
        "put .git/info/exclude theirs; put theirs/inside secret".into(),
        "echo hidden >> .gitignore; put hidden/.gitignore deeper; put hidden/deeper/file".into(),
        "git fresh catalog; touch .git/index.lock".into(),
        "git update-index --split-index; put a staged; git add a".into(),
        "git sparse-checkout set nothing; put a edited; put dir/secret.log".into(),
        "git config filter.cut.clean 'head -1'; put .git/info/attributes 'a filter=cut'; echo output >> a; git add a"
            .into(),
        format!("{conflict}; git merge side || true"),
        format!("{conflict}; git cherry-pick side || true"),
        format!("{conflict}; put b stashed; git rebase --autostash side || true"),
        "git bisect start HEAD HEAD~4".into(),
    ] {
        let lab = Lab::with_clones(&format!("{TRACKED}; {UPSTREAM}; {script}"));
        let status = || lab.sh("repo", "git --no-optional-locks status | tail -n +2 | grep -v origin/main");
        let before = status();
        round_trip(&lab, "");
        assert_eq!(status(), before, "{script}");
    }
}

#[test]
fn an_undone_rebase_can_be_finished() {
    let lab = Lab::with_clones(&format!(
        "{TRACKED}; git switch -qc side; commit a side; git switch -q main; commit a main; commit more"
    ));
    lab.sh("repo", "put b stashed; git rebase --autostash side || true");
    round_trip(&lab, "");
    assert_eq!(
        lab.sh(
            "repo",
            "git add a; git rebase --continue >&2; git branch --show-current; cat more b"
        ),
        "main\nmore\nstashed"
    );
}

#[test]
fn ignored_files_stay_unless_asked_and_never_enter_the_object_store() {
    let lab = Lab::with_clones(&format!("{TRACKED}; put secret.log; put work"));
    lab.run("repo", "git fresh reset -y; cat secret.log")
        .exits(0);
    round_trip(&lab, "--ignored");
    lab.run("repo", "git cat-file -e $(git hash-object secret.log)")
        .exits(1);
    assert_eq!(
        lab.sh(
            "repo",
            "find .git/upkeep/rescues -mindepth 1 -maxdepth 1 ! -perm 700"
        ),
        ""
    );
}

#[test]
fn expect_moves_no_branch_and_fetches_the_commit() {
    let lab = Lab::with_clones(&format!("{UPSTREAM}; commit ours"));
    let (ours, wanted) = (lab.head("repo"), lab.head("other"));
    round_trip(&lab, &format!("--expect {wanted}"));
    assert_eq!(
        lab.sh(
            "repo",
            &format!("git fresh reset -qy --expect {wanted}; git rev-parse HEAD main")
        ),
        format!("{wanted}\n{ours}")
    );
}

#[test]
fn undo_arms_the_lease_again() {
    let lab = Lab::with_clones(&format!(
        "{UPSTREAM}; commit ours; git fresh reset -y; git fresh undo"
    ));
    lab.run("repo", "git push --force-with-lease")
        .exits(1)
        .says("stale info");
}

#[test]
fn submodule_drift_is_cleared_and_comes_back() {
    let lab = Lab::with_clones(
        "git init -q ../lib; (cd ../lib; commit code); git submodule -q add ../lib; git commit -qm lib; git push -q",
    );
    lab.sh("repo/lib", "commit own; put code edited; put new");
    let before = lab.state("repo/lib");
    round_trip(&lab, "");
    assert_eq!(lab.state("repo/lib"), before);
}

#[test]
fn a_reset_tells_of_what_it_takes_from_a_submodule() {
    let lab = Lab::with_clones(
        "git init -q ../lib; (cd ../lib; commit code); git submodule -q add ../lib; git commit -qm lib; git push -q
         put lib/code edited; put lib/new",
    );
    lab.run("repo", "git fresh reset -n")
        .says("and the changes in 1 submodule into a rescue");
    lab.run("repo", "git fresh reset -y").says("moved 2 paths");
}

#[test]
fn a_submodule_that_becomes_a_file_is_saved_whole_or_not_touched() {
    let lab = Lab::with_clones(
        "git init -q lib; (cd lib; commit code); git add lib; git commit -qm lib; git push -q; cd lib; git branch own",
    );
    lab.sh("other", "git pull -q; drop lib; commit lib; git push -q");
    lab.run("repo", "git fresh fix")
        .exits(1)
        .says("would overwrite");
    lab.sh("repo/lib", "put code edited; put new");
    let before = lab.files("repo/lib", &["index"]);
    round_trip(&lab, "");
    assert_eq!(lab.files("repo/lib", &["index"]), before);
}

#[test]
fn a_file_never_takes_the_place_of_another_worktree() {
    let lab = Lab::with_clones(
        "put .git/info/exclude trees; git worktree add -q trees/w; put trees/w/work; cd ../other; commit trees; git push -q",
    );
    lab.run("repo", "git fresh reset -y")
        .exits(1)
        .says("trees would overwrite trees/w");
    assert!(lab.exists("repo/trees/w/work"));
}

#[test]
fn another_worktree_inside_is_left_alone() {
    let lab = Lab::with_clones(
        "put .git/info/exclude .claude; git worktree add -q .claude/worktrees/w; put .claude/notes; put .claude/worktrees/w/work",
    );
    lab.run("repo", "git fresh reset -y --ignored")
        .exits(0)
        .says("left .claude/worktrees/w alone");
    assert!(lab.exists("repo/.claude/worktrees/w/work") && !lab.exists("repo/.claude/notes"));
}

#[test]
fn an_index_lock_that_git_may_hold_is_not_removed() {
    let lab = Lab::with_clones("put README edited; mkfifo ../open");
    let _git = lab.start(
        "repo",
        "touch .git/index.lock; exec git cat-file --batch <> ../open",
    );
    lab.run("repo", "git fresh reset -y")
        .exits(1)
        .says("may be in use");
    assert_eq!(lab.read("repo/README"), "edited\n");
}

#[test]
fn plain_git_can_apply_a_rescue_until_it_expires() {
    let lab = Lab::with_clones(&format!(
        "{TRACKED}; put a staged; git add a; put b unstaged; put new; rm c"
    ));
    let before = lab.state("repo");
    let id = lab.run("repo", "git fresh reset -y --json").json()["rescue"]
        .as_str()
        .unwrap()
        .to_owned();
    lab.run("repo", "git fresh undo --list")
        .says(&id)
        .says("uncommitted changes");
    lab.sh(
        "repo",
        &format!("git stash apply -q --index refs/upkeep/{id}/changes"),
    );
    assert_eq!(lab.state("repo"), before);

    lab.run("repo", "expire_rescues; git fresh reset -y")
        .exits(0)
        .says(&format!("Dropped expired rescue {id}"));
    lab.run("repo", "git for-each-ref; ls .git/upkeep/rescues")
        .omits(&id);
    lab.sh("repo", "git fresh undo");
    assert_eq!(lab.state("repo"), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_reset_killed_at_any_step_loses_nothing() {
    let lab = Lab::with_clones(&format!(
        "commit a; git push -q; {UPSTREAM}; git fetch -q; commit ours; put a staged; git add a; put a; put new/file"
    ));
    let before = lab.state("repo");
    let check = |step| {
        lab.run("repo", "git fresh undo");
        assert_eq!(lab.state("repo"), before, "killed at step {step}");
    };
    let old = lab.head("repo");
    let is_halfway = || !lab.exists("repo/new/file") && lab.head("repo") == old;
    lab.kill_at_every_step(
        "repo",
        &["git-fresh", "reset", "-y", "--offline"],
        is_halfway,
        check,
    );
}

const WORK: [&str; 16] = [
    "put $F unstaged",
    "put $F staged; git add $F",
    "put $F staged; git add $F; put $F both",
    "rm -f $F",
    "git rm -qf $F",
    "git rm -qf --cached $F",
    "git update-index --assume-unchanged $F; put $F hidden",
    "git update-index --skip-worktree $F; put $F hidden",
    "commit $F committed",
    "put new/$F; chmod 600 new/$F",
    "put added-$F; git add -N added-$F",
    "rm -f $F; ln -s elsewhere $F",
    "rm -f $F; put $F/inner; put $F/x.log",
    "rm -rf dir; put dir $F",
    "chmod +x $F",
    r"printf 'x\r\n\0' > $F$'\xff \n'",
];

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn reset_then_undo_gives_back_any_mix_of_work(mix in prop::array::uniform5(0..WORK.len())) {
        let work = ["a", "b", "c", "d", "e"].iter().zip(mix).map(|(file, kind)| format!("F={file}; {}", WORK[kind]));
        let lab = Lab::with_clones(&format!("{TRACKED}; {UPSTREAM}; (cd ../other; commit a new; drop b; git push -q)"));
        lab.sh("repo", &work.collect::<Vec<_>>().join("\n"));
        round_trip(&lab, "");
    }
}
