use super::FIX;
use crate::lab::Lab;

const DETACH: [&str; 3] = ["git-alternates-fix", "--detach", "clone"];

/// The object files that the borrower has of its own.
fn own_files(lab: &Lab) -> String {
    lab.sh(
        "clone/.git/objects",
        "find . -path ./info -prune -o -type f -print | sort",
    )
}

/// Whether the borrower has gained object files, and has not yet stopped borrowing.
fn is_halfway(lab: &Lab, files_before: &str) -> bool {
    lab.exists("clone/.git/objects/info/alternates") && own_files(lab) != files_before
}

fn kill_at_every_step(script: &str, option: &str) {
    let lab = Lab::with_borrower(script);
    let (before, files) = (lab.objects("clone"), own_files(&lab));
    let check = |step| {
        assert!(
            lab.objects("clone").is_superset(&before),
            "killed at step {step}"
        );
        lab.sh(
            ".",
            &format!("{FIX} --detach {option} clone; rm -rf lender moved"),
        );
        lab.stands_alone("clone");
        assert_eq!(lab.sh("clone", "find .git -name '*.keep'"), "");
    };
    let words = [&DETACH[..], &[option]].concat();
    lab.kill_at_every_step(".", &words, || is_halfway(&lab, &files), check);
}

#[test]
fn a_detach_killed_at_any_step_is_no_worse_and_the_next_run_finishes() {
    kill_at_every_step("true", "-q");
}

#[test]
fn a_repack_killed_at_any_step_is_no_worse_and_the_next_run_finishes() {
    kill_at_every_step("true", "--repack");
}

#[test]
fn a_recovery_killed_at_any_step_is_no_worse_and_the_next_run_finishes() {
    kill_at_every_step("mv lender moved", "-q");
}

/// Runs `rival` at each step of a repair. At least once it must come halfway through, and then exit with `code`.
fn race_at_every_step(rival: &str, code: i32) {
    let lab = Lab::with_borrower("");
    let (before, files) = (lab.objects("clone"), own_files(&lab));
    let interfere = || {
        let was_halfway = is_halfway(&lab, &files);
        Some(lab.run(".", rival).code == code && was_halfway)
    };
    lab.race_at_every_step(".", &DETACH, interfere, |step, have_met, run| {
        assert!(
            lab.objects("clone").is_superset(&before),
            "at step {step}\n{run}"
        );
        lab.sh(
            ".",
            &format!("{FIX} --detach clone; rm -rf lender; git -C clone fsck --no-dangling"),
        );
        have_met
    });
}

#[test]
fn a_gc_of_the_lender_at_any_step_loses_nothing() {
    race_at_every_step("git -C lender gc -q --prune=now", 0);
}

#[test]
fn a_gc_of_the_borrower_at_any_step_loses_nothing_and_is_held_off_meanwhile() {
    race_at_every_step("git -C clone gc -q", 128);
}

#[test]
fn a_repack_of_the_borrower_at_any_step_loses_nothing() {
    race_at_every_step("git -C clone repack -qadl", 0);
}

#[test]
fn stands_back_for_a_running_gc_and_for_gits_own_lock() {
    let lab = Lab::with_borrower("");
    lab.run(
        "clone",
        &format!("printf '%s %s' $$ $(uname -n) > .git/gc.pid; {FIX} --detach; exit"),
    )
    .exits(1)
    .says("`git gc` is running");
    lab.run(
        "clone",
        &format!("touch .git/objects/info/alternates.lock; {FIX} --detach"),
    )
    .exits(1)
    .says("git may be writing");
    lab.run(
        "clone",
        &format!("rm .git/objects/info/alternates.lock; {FIX} --detach"),
    )
    .exits(0);
}

#[test]
fn two_runs_at_once_both_succeed() {
    let lab = Lab::with_borrower(
        "for n in $(seq 8); do git clone -q --shared lender later$n; done; mv lender moved",
    );
    let files = own_files(&lab);
    let words = ["git-alternates-fix", "--all"];
    for run in lab.run_twice_at_once(".", &words, || is_halfway(&lab, &files)) {
        run.exits(0);
    }
    lab.sh(".", "rm -rf moved");
    lab.stands_alone("clone");
    (1..=8).for_each(|n| lab.stands_alone(&format!("later{n}")));
}

#[test]
fn a_full_disk_changes_nothing_and_another_filesystem_gets_copies() {
    let script = format!(
        "(cd lender; head -c 900000 /dev/urandom > big; git add big; git commit -qm big; git gc -q)
        mkdir small; mount -t tmpfs -o size=2m none small; git clone -q --shared --bare lender small/clone
        for spare in 0 4 8 12 16 400; do
            head -c 9000000 /dev/zero > small/filler 2>/dev/null || truncate -s -${{spare}}K small/filler
            if {FIX} --detach small/clone; then exit 9; fi
            git -C small/clone fsck --no-dangling
        done
        rm small/filler; {FIX} --detach small/clone; rm -rf lender; git -C small/clone fsck --no-dangling
        [ -z \"$(find small -name 'tmp_*' -o -name '*.keep' -o -name '*.lock')\" ]"
    );
    let Some(run) = Lab::with_borrower("").with_own_mounts(".", &script) else {
        return;
    };
    run.exits(0).says("is free").says("made self-contained");
}
