//! Simulated agents, jobs, clones and moves, while two users run all five commands and `git gc`, and kill them at random.
//!
//! Each piece of work is a unique line that goes into a ledger once it has been written. At the end every entry of the
//! timeline is restored, and every line must be somewhere. `UPKEEP_SOAK_SECONDS` sets the length.

mod actors;
mod agent;
#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/lab/mod.rs"]
mod lab;
mod ledger;
mod world;

use std::time::{Duration, Instant};

use world::{Dice, World};

const CAST: [fn(&World, &mut Dice); 10] = [
    agent::agent,
    agent::agent,
    agent::agent,
    actors::pruner,
    actors::job,
    actors::resetter,
    actors::archivist,
    actors::mover,
    actors::mender,
    actors::collector,
];

/// A run in which one of these has never happened has proved too little.
const EVENTS: [&str; 14] = [
    "audits",
    "caches deleted",
    "clones",
    "commands that discard",
    "entries restored",
    "folders moved",
    "jobs",
    "kills",
    "lines of repairs restored",
    "live worktrees watched",
    "losses undone",
    "resets",
    "runs by root",
    "worktrees removed",
];

#[test]
#[ignore = "takes minutes, and needs root; run it with `cargo test --test soak -- --ignored --nocapture`"]
fn nothing_is_lost_and_no_live_worktree_is_removed() {
    let seconds =
        std::env::var("UPKEEP_SOAK_SECONDS").map_or(240, |seconds| seconds.parse().unwrap());
    let Some(world) = &World::new(Instant::now() + Duration::from_secs(seconds)) else {
        return;
    };
    std::thread::scope(|scope| {
        for (seed, actor) in (1..).zip(CAST) {
            scope.spawn(move || {
                let mut dice = Dice(seed);
                while Instant::now() < world.end {
                    actor(world, &mut dice);
                }
            });
        }
    });

    let found = ledger::all_work(world);
    let ledger = world.lab.read("../home/ledger");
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
    for event in EVENTS {
        assert!(
            tally.get(event).is_some_and(|times| *times > 0),
            "there were no {event}"
        );
    }
}
