//! A kill at any step of a capture or a restore, and a full disk, lose nothing.

use super::{ADD_WORKTREE, WIPE, id_of};
use crate::lab::Lab;

const OLD_WORK: &str = "commit a; commit b; put a staged; git add a; put a old; rm b; put dir/new";
const PACK_NEXT_TIME: &str = r#"put .git/upkeep/checkpoints/tally.json '{"version":2,"loose_objects":9999,"loose_bytes":0}'"#;

#[test]
fn a_checkpoint_killed_at_any_step_harms_no_other_and_the_next_is_whole() {
    let lab = Lab::with_repo("put README first");
    let (first, id) = (lab.state("repo"), lab.save_by_hand("repo"));
    lab.sh("repo", "put README second; git add README; put data");
    lab.sh("repo", PACK_NEXT_TIME);
    let check = |step| {
        lab.sh("repo", "git upkeep save; git reset -q --hard; rm data; git upkeep undo; grep data data; git show :README | grep second");
        lab.sh("repo", &format!("git upkeep undo {id}"));
        assert_eq!(lab.state("repo"), first, "killed at step {step}");
    };
    let is_halfway = || lab.exists("repo/.git/upkeep/checkpoints/objects/pack");
    lab.kill_at_every_step("repo", &["git-upkeep", "save"], is_halfway, check);
}

#[test]
fn an_undo_killed_at_any_step_is_finished_by_the_next_and_the_present_is_not_lost() {
    let lab = Lab::with_repo(OLD_WORK);
    let old = lab.state("repo");
    lab.agent_runs("repo", WIPE);
    lab.sh("repo", "commit later; put a present; git add a; put extra");
    let present = lab.state("repo");
    let check = |step| {
        lab.sh("repo", "git upkeep undo");
        let is_done = lab.state("repo") == old;
        // If the first run had come to its end, the second has undone it.
        assert!(
            is_done || lab.state("repo") == present,
            "killed at step {step}"
        );
        let first_undo = lab
            .entries("repo")
            .into_iter()
            .rfind(|entry| entry["kind"] == "undo")
            .unwrap();
        lab.sh("repo", &format!("git upkeep undo {}", id_of(&first_undo)));
        assert_eq!(lab.state("repo"), present, "killed at step {step}");
    };
    lab.kill_at_every_step(
        "repo",
        &["git-upkeep", "undo"],
        || !lab.exists("repo/extra") && !lab.exists("repo/dir/new"),
        check,
    );
}

#[test]
fn the_undo_of_a_vanished_worktree_killed_at_any_step_can_be_run_again() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; cd ../wt; put README staged; git add README"
    ));
    let (before, id) = (lab.state("wt"), lab.save_by_hand("wt"));
    lab.sh("repo", "git worktree remove -f ../wt; git branch -qD wt");
    let check = |step| {
        lab.sh("repo", &format!("git upkeep undo {id}"));
        assert_eq!(lab.state("wt"), before, "killed at step {step}");
        assert_eq!(
            lab.sh("repo", "git worktree list | wc -l; ls -A .. | xargs"),
            "2\nrepo wt"
        );
    };
    lab.kill_at_every_step(
        "repo",
        &["git-upkeep", "undo", &id],
        || lab.exists("wt/README") && !lab.exists("wt/.git"),
        check,
    );
}

#[test]
fn an_undo_of_one_file_killed_at_any_step_keeps_both_versions() {
    let lab = Lab::with_repo("put file old");
    let id = lab.save_by_hand("repo");
    lab.sh("repo", "put file present");
    let check = |step| {
        let versions = lab.sh(
            "repo",
            &format!("git upkeep undo {id} -- file >&2; cat file .git/upkeep/rescues/*/files/file"),
        );
        assert!(
            versions.starts_with("old\npresent"),
            "killed at step {step}: {versions}"
        );
    };
    lab.kill_at_every_step(
        "repo",
        &["git-upkeep", "undo", &id, "--", "file"],
        || !lab.exists("repo/file"),
        check,
    );
}

#[test]
fn a_drop_killed_at_any_step_leaves_the_other_entries_whole() {
    let lab = Lab::with_repo("put data; put file doomed");
    let doomed = lab.save_by_hand("repo");
    lab.sh("repo", PACK_NEXT_TIME);
    lab.sh("repo", "put file kept; cksum data file > ~/sum");
    let kept = lab.save_by_hand("repo");
    let check = |_| {
        drop(lab.sh(
            "repo",
            &format!("rm data file; git upkeep undo {kept}; cksum data file | cmp ~/sum"),
        ))
    };
    let is_halfway = || {
        !lab.read("repo/.git/upkeep/checkpoints/log.jsonl")
            .contains(&doomed)
    };
    lab.kill_at_every_step(
        "repo",
        &["git-upkeep", "drop", "-y", &doomed],
        is_halfway,
        check,
    );
}

/// The disk is filled until `$room` KiB are left, for each room up to what the step needs.
#[test]
fn a_full_disk_loses_nothing() {
    for step in [
        "git upkeep save",
        "git upkeep undo $old",
        "git fresh reset -y --expect HEAD",
    ] {
        let script = format!(
            r#"mkdir small; mount -t tmpfs -o size=3m none small; cd small; failures=0
            state() {{ git rev-parse HEAD; git ls-files -s; git status --porcelain -uall; cat a dir/* | cksum; }}
            for room in 0 8 24 48 96 200 330 420 900; do
                rm -rf repo filler; git init -q --template= repo; cd repo; {OLD_WORK}; head -c 60000 /dev/urandom > dir/data
                old=$(git upkeep save | cut -d' ' -f2); then=$(state)
                commit later; put a present; head -c 60000 /dev/urandom > dir/data; now=$(state)
                head -c ${{room}}K /dev/zero > ../room; cat /dev/zero > ../filler 2>/dev/null || rm ../room
                {step} || failures=$((failures + 1))
                rm ../filler
                present=$(git upkeep log | awk '$3 == "undo" || $3 == "reset" {{ print $1 }}')
                if [ "$present" ]; then git upkeep undo $present; fi
                [ "$(state)" = "$now" ]
                git upkeep undo $old; [ "$(state)" = "$then" ]
                cd ..
            done
            [ $failures -gt 1 -a $failures -lt 9 ]"#
        );
        let Some(run) = Lab::new().with_own_mounts(".", &script) else {
            return;
        };
        run.exits(0).says("free some disk space");
    }
}
