//! Simulated agents, jobs and clones at work, while all four commands and `git gc` run and are killed at random.
//!
//! Each piece of work is a unique line that goes into a ledger once it has been written. At the end every line must
//! still be somewhere. `UPKEEP_SOAK_SECONDS` sets the length.

mod actors;
#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/lab/mod.rs"]
mod lab;
mod world;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use world::World;

#[test]
#[ignore = "takes minutes; run it with `cargo test --test soak -- --ignored --nocapture`"]
fn nothing_is_lost_and_no_live_worktree_is_removed() {
    let seconds =
        std::env::var("UPKEEP_SOAK_SECONDS").map_or(240, |seconds| seconds.parse().unwrap());
    let world = World::new(Instant::now() + Duration::from_secs(seconds));
    let cast: [fn(&World, &mut world::Dice); 8] = [
        actors::agent,
        actors::agent,
        actors::agent,
        actors::pruner,
        actors::job,
        actors::resetter,
        actors::archivist,
        actors::collector,
    ];
    std::thread::scope(|scope| {
        for (seed, actor) in (1..).zip(cast) {
            let (world, mut dice) = (&world, world::Dice(seed));
            scope.spawn(move || {
                while Instant::now() < world.end {
                    actor(world, &mut dice);
                }
            });
        }
    });

    let lab = &world.lab;
    lab.sh(".", "git -C repo wt-prune --idle never; git alternates-fix --all slots; rm -rf slots/attic slots/*/lender");
    let mut found = HashSet::new();
    for repo in lab.sh(".", "ls -d repo job slots/*/clone").lines() {
        let objects = "git rev-list --objects --no-object-names --all --indexed-objects | git cat-file --batch";
        let script = format!(
            "git reflog expire --expire=now --all; git gc -q --force --prune=now; git fsck --no-dangling >&2; {objects}"
        );
        found.extend(
            lab.sh(
                repo,
                &format!("set -o pipefail; {script} | grep -a '^work-'"),
            )
            .lines()
            .map(str::to_owned),
        );
    }
    found.extend(
        lab.sh(".", "grep -rah --exclude-dir=objects '^work-' . || true")
            .lines()
            .map(str::to_owned),
    );

    let ledger = lab.read("../home/ledger");
    let lost: Vec<_> = ledger
        .lines()
        .filter(|work| !found.contains(work.split(' ').next().unwrap()))
        .collect();
    let tally = world.tally.lock().unwrap();
    println!(
        "{} pieces of work in {seconds} s, {} lost; {tally:?}",
        ledger.lines().count(),
        lost.len()
    );
    assert_eq!(lost, [""; 0]);
    for event in [
        "worktrees removed",
        "live worktrees watched",
        "resets",
        "jobs",
        "clones",
        "kills",
    ] {
        assert!(
            tally.get(event).is_some_and(|times| *times > 0),
            "there were no {event}"
        );
    }
}
