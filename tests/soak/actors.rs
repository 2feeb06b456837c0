//! One turn of each actor, apart from the agents.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use crate::world::{Dice, User, World};

pub const EDITS: [&str; 5] = [
    "echo $W > $W",
    "echo $W > $W.env",
    "echo $W >> README",
    "echo $W > $W; git add $W; rm $W",
    COMMIT,
];
const COMMIT: &str = "echo $W > $W; git add $W; git commit -qm $W";

fn rest() {
    std::thread::sleep(Duration::from_secs(1));
}

pub fn pruner(world: &World, dice: &mut Dice) {
    let options = dice.pick(&[
        "",
        "--caches",
        "--caches --branches",
        "--dirty",
        "--dirty --unmerged",
    ]);
    let user = dice.user();
    if let Some(run) = world.maybe_killed(
        dice,
        user,
        "repo",
        &format!("git-wt-prune --idle 0 {options}"),
    ) {
        for (event, words) in [
            ("worktrees removed", "Removed worktree"),
            ("caches deleted", "caches of worktree"),
            ("interrupted removals settled", "interrupted removal"),
        ] {
            world.count(event, run.stdout.matches(words).count());
        }
        world.prunes.fetch_add(1, SeqCst);
    }
    if dice.below(6) == 0 {
        let is_undone = world.succeeds(dice, user, "repo", "git-wt-prune undo");
        world.count("removals undone", is_undone.into());
    }
}

pub fn job(world: &World, dice: &mut Dice) {
    let line = format!(
        "git-fresh run --wait 1s --skip head,dirty -- sh -ec '{}'",
        world.work(dice.pick(&EDITS))
    );
    world.count(
        "jobs",
        world.succeeds(dice, User::Owner, "job", &line).into(),
    );
}

pub fn resetter(world: &World, dice: &mut Dice) {
    let (verb, event) = dice.pick(&[
        ("reset -y", "resets"),
        ("reset -y", "resets"),
        ("reset -y --ignored", "resets"),
        ("undo", "resets undone"),
    ]);
    let user = dice.user();
    world.count(
        event,
        world
            .succeeds(dice, user, "job", &format!("git-fresh {verb}"))
            .into(),
    );
}

/// Makes a lender and its borrower, and then archives the lender or releases and deletes it.
pub fn archivist(world: &World, dice: &mut Dice) {
    let slot = &format!("slots/{}", world.name());
    let [first, second, third] = [(); 3].map(|()| world.work(COMMIT));
    world.sh(
        ".",
        &format!("git init -q {slot}/lender; cd {slot}/lender; {first}; git gc -q; {second}"),
    );
    world.sh(
        slot,
        &format!("git clone -q --shared lender clone; cd clone; {third}"),
    );
    world.count("clones", 1);

    let rival = format!("git -C {} gc -q", dice.pick(&["lender", "clone"]));
    let (releases, user) = (dice.below(2) == 0, dice.user());
    let is_released = std::thread::scope(|scope| {
        scope.spawn(|| world.run(slot, &rival));
        releases && world.succeeds(dice, user, slot, "git-alternates-fix --release lender")
    });
    world.sh(
        slot,
        if is_released {
            "rm -rf lender"
        } else {
            "mv lender ../attic/${PWD##*/}"
        },
    );
    world.maybe_killed(dice, user, "slots", "git-alternates-fix --all");
    rest();
}

/// Makes a project with a borrower and two worktrees, and moves the whole folder a few times. It works there in between.
pub fn mover(world: &World, dice: &mut Dice) {
    let mut folder = world.name();
    let commit = world.work(COMMIT);
    world.sh(
        "projects",
        &format!(
            "git init -q {folder}/lender; cd {folder}/lender; commit README; {commit}
             git worktree add -q ../beside; git clone -q --shared . ../clone; git -C ../clone worktree add -q .claude/worktrees/inside"
        ),
    );
    for _ in 0..3 {
        for worktree in ["beside", "clone/.claude/worktrees/inside"] {
            world.sh(
                &format!("projects/{folder}/{worktree}"),
                &world.work(dice.pick(&EDITS)),
            );
        }
        let (new, user) = (world.name(), dice.user());
        if dice.below(2) == 0 {
            world.sh("projects", &format!("mv {folder} {new}"));
        } else {
            let line = format!("git-alternates-fix --release {folder} --to {new}");
            world.maybe_killed(dice, user, "projects", &line);
        }
        let is_mended =
            (0..30).any(|_| world.succeeds(dice, user, "projects", "git-upkeep mend --all"));
        assert!(
            is_mended,
            "{}",
            world.run("projects", "git upkeep mend --all")
        );
        if world.lab.exists(&format!("projects/{new}")) {
            folder = new;
            world.count("folders moved", 1);
        }
        world.sh(
            &format!("projects/{folder}"),
            "git -C clone fetch -q; git -C clone fsck; git -C beside status",
        );
    }
    rest();
}

/// Audits and mends what the others are working on.
pub fn mender(world: &World, dice: &mut Dice) {
    let (verb, user) = (dice.pick(&["status", "mend"]), dice.user());
    let run = world.maybe_killed(
        dice,
        user,
        ".",
        &format!("git-upkeep {verb} --all repo job slots"),
    );
    world.count("audits", run.is_some().into());
    rest();
}

pub fn collector(world: &World, dice: &mut Dice) {
    let repo = dice.pick(&["repo", "job"]);
    world.maybe_killed(dice, User::Owner, repo, "git gc -q");
    rest();
}
