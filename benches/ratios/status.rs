//! `git upkeep`: the audit of a farm, and how soon a person sees something.

use crate::fixtures::Yard;
use crate::measure::{ONE_SECOND, Target, median, report, side_by_side, until_shown};

pub fn run(yard: &Yard, scale: usize) {
    farm(yard, scale);
    if scale == 1 {
        first_row(yard);
    }
}

/// Every third of the other repositories has six worktrees, each with a commit of its own.
fn farm(yard: &Yard, scale: usize) {
    let (borrowers, others) = (188 * scale, 30 * scale);
    yard.repository("farm/lender", 1_000, 20_000);
    yard.sh("git clone -q --shared farm/lender template; cd template; git reset -q --hard HEAD~20; echo own > own; git add own; git commit -qm own");
    yard.repository("other", 1_000, 200);
    yard.sh(&format!(
        "for n in $(seq {borrowers}); do cp -al template farm/slot$n; done
         for n in $(seq {others}); do cp -al other farm/other$n; done
         for n in $(seq 3 3 {others}); do for w in $(seq 6); do
           tree=$PWD/farm/other$n/.claude/worktrees/w$w; git -C farm/other$n worktree add -q $tree
           (cd $tree; echo $w > own; git add own; git commit -qm own)
         done; done
         sleep 1; for tree in farm/other*/.claude/worktrees/*; do git -C $tree status -s; done"
    ));
    let both = "git alternates-fix -n --all farm; git wt-prune -n --all farm";
    let [ours, theirs] = side_by_side(
        7,
        [&|| yard.script("git upkeep status -n --all farm"), &|| {
            yard.script(both)
        }],
    );
    report(
        &format!(
            "upkeep: `status --all`, {borrowers} borrowers, {} worktrees, {others} other repositories",
            60 * scale
        ),
        ours,
        "`alternates-fix -n --all`, `wt-prune -n --all`",
        theirs,
        Target::Within(1.0),
        Some(200),
    );
}

fn first_row(yard: &Yard) {
    yard.repository("app", 10_000, 2_000);
    yard.sh("cd app; for w in $(seq 15); do git worktree add -q ../trees/w$w; echo $w > ../trees/w$w/draft; done");
    for (what, text, target) in [
        ("first row", "app", Target::Within(0.1)),
        ("last line", "All is well", Target::None),
    ] {
        let sample = median(21, || until_shown(yard.command("git -C app upkeep"), text));
        report(
            &format!("upkeep: {what}, 15 worktrees of 10000 files"),
            sample,
            "one second",
            ONE_SECOND,
            target,
            None,
        );
    }
}
