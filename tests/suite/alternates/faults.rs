use super::FIX;
use crate::lab::Lab;

const DETACH: [&str; 3] = ["git-alternates-fix", "--detach", "clone"];

#[test]
fn killed_at_any_step_it_is_no_worse_and_the_next_run_finishes() {
    for (script, option) in [
        ("true", "-q"),
        ("true", "--repack"),
        ("mv lender moved", "-q"),
    ] {
        let lab = Lab::with_borrower(script);
        let before = lab.objects("clone");
        let check = |step| {
            assert!(
                lab.objects("clone").is_superset(&before),
                "{script} {option}: killed at step {step}"
            );
            lab.sh(
                ".",
                &format!("{FIX} --detach {option} clone; rm -rf lender moved"),
            );
            lab.stands_alone("clone");
            assert_eq!(lab.sh("clone", "find .git -name '*.keep'"), "");
        };
        assert!(lab.at_every_step(".", &[&DETACH[..], &[option]].concat(), || false, check) > 10);
    }
}

#[test]
fn a_gc_or_repack_at_any_step_loses_nothing() {
    for rival in [
        "git -C lender gc -q --prune=now",
        "git -C clone gc -q",
        "git -C clone repack -qadl",
    ] {
        let lab = Lab::with_borrower("");
        let before = lab.objects("clone");
        let interfere = || {
            lab.run(".", rival);
            true
        };
        let check = |step| {
            assert!(
                lab.objects("clone").is_superset(&before),
                "{rival} at step {step}"
            );
            lab.sh(
                ".",
                &format!("{FIX} --detach clone; rm -rf lender; git -C clone fsck --no-dangling"),
            );
        };
        assert!(lab.at_every_step(".", &DETACH, interfere, check) > 10);
    }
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
        "for n in $(seq 8); do git clone -q --shared lender c$n; done; mv lender moved",
    );
    lab.run(
        ".",
        &format!("{FIX} --all & {FIX} --all; wait $!; rm -rf moved"),
    )
    .exits(0);
    (1..=8).for_each(|n| lab.stands_alone(&format!("c{n}")));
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
