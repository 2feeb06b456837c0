//! One turn of each actor.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGTERM};

use crate::lab::Running;
use crate::world::{Dice, World};

const EDITS: [&str; 5] = [
    "echo $W > $W",
    "echo $W > $W.env",
    "echo $W >> README",
    "echo $W > $W; git add $W; rm $W",
    "echo $W > $W; git add $W; git commit -qm $W",
];

/// Takes a worktree, works in it, perhaps gets it merged, and dies.
pub fn agent(world: &World, dice: &mut Dice) {
    let (lab, name) = (&world.lab, world.name());
    let dir = format!("repo/.claude/worktrees/{name}");
    let start = if dice.below(3) == 0 {
        "--detach".into()
    } else {
        format!("-b {name}")
    };
    if lab
        .run(
            "repo",
            &format!("git worktree add -q --lock {start} $LAB/{dir}"),
        )
        .code
        != 0
    {
        return;
    }
    let _alive = Running(lab.command(&dir, "sleep").arg("600").spawn().unwrap());
    lab.sh("repo", &format!("rm .git/worktrees/{name}/locked"));

    // From here on only the process protects it. The agent stays until a whole run has passed over it.
    let seen = world.prunes.load(SeqCst);
    for turn in 0.. {
        assert!(
            lab.exists(&format!("{dir}/.git")),
            "the live worktree {dir} was taken away"
        );
        if world.prunes.load(SeqCst) > seen + 1 || Instant::now() > world.end {
            break;
        } else if turn < 4 {
            lab.run(&dir, &world.work(dice.pick(&EDITS)));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    world.count("live worktrees watched", 1);
    let merge = dice.pick(&[
        "true",
        "git merge -q --no-edit $T",
        "git merge -q --squash $T && git commit -qm squashed",
    ]);
    lab.run(
        "repo",
        &format!(
            "T=$(git -C $LAB/{dir} rev-parse HEAD); flock ~/merging sh -c \"T=$T; \"'{merge} || git reset -q --merge'"
        ),
    );
}

pub fn pruner(world: &World, dice: &mut Dice) {
    let options = dice.pick(&["", "--dirty", "--dirty --unmerged"]);
    if let Some(run) = world.maybe_killed(
        dice,
        "repo",
        &format!("git-wt-prune --idle 0 {options}"),
        SIGKILL,
    ) {
        world.count(
            "worktrees removed",
            run.stdout.matches("Removed worktree").count(),
        );
        world.count(
            "interrupted removals settled",
            run.stdout.matches("interrupted removal").count(),
        );
        world.prunes.fetch_add(1, SeqCst);
    }
    if dice.below(6) == 0
        && world
            .maybe_killed(dice, "repo", "git-wt-prune undo", SIGKILL)
            .is_some_and(|run| run.code == 0)
    {
        world.count("removals undone", 1);
    }
}

pub fn job(world: &World, dice: &mut Dice) {
    let line = format!(
        "git-fresh run --wait 1s --skip head,dirty -- sh -ec '{}'",
        world.work(dice.pick(&EDITS))
    );
    let done = world
        .maybe_killed(dice, "job", &line, SIGKILL)
        .is_some_and(|run| run.code == 0);
    world.count("jobs", done.into());
}

pub fn resetter(world: &World, dice: &mut Dice) {
    let verb = dice.pick(&["reset -y", "reset -y", "reset -y --ignored", "undo"]);
    let done = world
        .maybe_killed(dice, "job", &format!("git-fresh {verb}"), SIGKILL)
        .is_some_and(|run| run.code == 0);
    world.count(
        if verb == "undo" {
            "resets undone"
        } else {
            "resets"
        },
        done.into(),
    );
}

/// Makes a lender and its borrower, and then archives the lender or releases and deletes it.
pub fn archivist(world: &World, dice: &mut Dice) {
    let (lab, slot) = (&world.lab, format!("slots/{}", world.name()));
    lab.sh(
        ".",
        &format!(
            "git init -q {slot}/lender; cd {slot}/lender; {}; git gc -q; {}",
            world.work(EDITS[4]),
            world.work(EDITS[4])
        ),
    );
    lab.sh(
        &slot,
        &format!(
            "git clone -q --shared lender clone; cd clone; {}",
            world.work(EDITS[4])
        ),
    );
    world.count("clones", 1);
    std::thread::scope(|scope| {
        let rival = format!("git -C {} gc -q", dice.pick(&["lender", "clone"]));
        let (slot, releases) = (&slot, dice.below(2) == 0);
        let collecting = scope.spawn(move || lab.run(slot, &rival));
        let released = releases
            && world
                .maybe_killed(dice, slot, "git-alternates-fix --release lender", SIGKILL)
                .is_some_and(|run| run.code == 0);
        collecting.join().unwrap();
        lab.sh(
            slot,
            if released {
                "rm -rf lender"
            } else {
                "mv lender ../attic/${PWD##*/}"
            },
        );
    });
    world.maybe_killed(dice, "slots", "git-alternates-fix --all", SIGKILL);
    std::thread::sleep(Duration::from_secs(1));
}

/// On SIGKILL git leaves lock files that stop all later work, which would test nothing.
pub fn collector(world: &World, dice: &mut Dice) {
    let repo = dice.pick(&["repo", "job"]);
    world.maybe_killed(dice, repo, "git gc -q", SIGTERM);
    std::thread::sleep(Duration::from_secs(1));
}
