//! The older commands lead to the same engine, and none sends the user on to another.

use super::{ADD_WORKTREE, PRUNE, SUBMODULE, WIPE};
use crate::lab::Lab;

#[test]
fn each_door_takes_each_kind_of_entry() {
    for door in [
        "git upkeep undo",
        "git fresh undo",
        "git wt-prune undo",
        "git wt-guard restore",
    ] {
        for loss in [
            format!("git upkeep save; {WIPE}"),
            "git upkeep save; git worktree remove -f .".into(),
            "git fresh reset -y --expect HEAD".into(),
            format!("cd ../repo; {PRUNE}"),
        ] {
            let lab = Lab::with_repo(&format!(
                "{ADD_WORKTREE}; cd ../wt; put README edited; put new; git add new"
            ));
            let before = lab.state("wt");
            lab.sh("wt", &loss);
            lab.sh(
                "repo",
                &format!("{door} $(git upkeep log ../wt | tail -1 | cut -f1)"),
            );
            assert_eq!(lab.state("wt"), before, "{door} after {loss}");
        }
    }
}

#[test]
fn restore_brings_back_all_that_a_removal_saved() {
    for ghost in ["", "put ../wt/ghost;"] {
        let lab = Lab::with_repo(&format!(
            "commit .gitignore .env; {SUBMODULE}; {ADD_WORKTREE}; git config branch.wt.description mine"
        ));
        lab.sh("wt", "git submodule -q update --init; put lib/code edited; put .env secret; put staged; git add staged");
        let before = lab.state("wt");
        lab.run(
            "repo",
            &format!("{PRUNE}; {ghost} git wt-guard restore ../wt"),
        )
        .exits(0)
        .says("from the rescue of its removal");
        lab.sh("wt", "rm -f ghost");
        assert_eq!(lab.state("wt"), before);
        assert_eq!(
            lab.sh(
                "wt",
                "git config branch.wt.description; git -C lib status --porcelain"
            ),
            "mine\n M code"
        );
    }
}

#[test]
fn the_checkpoint_fills_a_missing_folder_that_was_pruned() {
    for door in [
        "git wt-guard restore ../wt",
        "git wt-prune undo",
        "git upkeep undo",
    ] {
        let lab = Lab::with_repo(ADD_WORKTREE);
        lab.agent_puts("wt", "new", "work");
        lab.run(
            "repo",
            "rm -r ../wt; git -c wt-prune.missingIdle=0 wt-prune",
        )
        .says("removed_worktrees=1");
        assert_eq!(
            lab.sh("repo", &format!("{door} >&2; cat ../wt/new")),
            "work",
            "{door}"
        );
    }
}

#[test]
fn restore_names_what_a_sound_worktree_has_lost_until_it_is_back() {
    for loss in [
        WIPE,
        "git worktree remove -f .; cd ../repo; git worktree add -q ../wt",
    ] {
        let lab = Lab::with_repo(ADD_WORKTREE);
        lab.agent_puts("wt", "new", "work");
        lab.sh("wt", loss);
        lab.agent_runs("wt", "git status");

        let told = lab.run("repo", "git wt-guard restore ../wt");

        told.exits(0).says("sound already").says("took 1 file");
        lab.sh("repo", told.stdout.split('`').rev().nth(1).unwrap());
        assert_eq!(lab.read("wt/new"), "work\n");
        lab.run("repo", "git wt-guard restore ../wt").omits("took");
    }
}

#[test]
fn restore_names_what_a_main_checkout_has_lost() {
    for make in ["true", "git init -q --separate-git-dir ../elsewhere.git"] {
        let lab = Lab::with_repo(make);
        lab.agent_puts("repo", "new", "work");
        lab.sh("repo", WIPE);

        let told = lab.run("repo", "git wt-guard restore .");

        told.exits(0).says("sound already").says("took 1 file");
        lab.sh("repo", told.stdout.split('`').rev().nth(1).unwrap());
        assert_eq!(lab.read("repo/new"), "work\n", "{make}");
    }
}

#[test]
fn restore_has_a_way_out_when_the_saved_objects_are_gone() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    lab.agent_puts("wt", "new", "work");
    lab.run(
        "repo",
        "rm -r ../wt .git/upkeep/checkpoints/objects; git wt-guard restore ../wt",
    )
    .says("rebuilt on wt")
    .says("has not come back");
    lab.sh("wt", "git wt-guard --linked; test -e README");
}

#[test]
fn what_a_repair_replaced_is_on_the_timeline() {
    let lab = Lab::with_clones(
        r#"put .agent/index.json '{"head": "x", "notes": "by hand"}'; git fresh fix; git fresh fix"#,
    );
    assert_eq!(lab.entries("repo").len(), 1);
    lab.sh(
        "repo",
        &format!(
            "git upkeep undo {}; grep 'by hand' .agent/index.json",
            lab.newest_id("repo")
        ),
    );

    lab.sh(
        ".",
        "git clone -q --bare --shared repo bare.git; git alternates-fix --detach bare.git",
    );
    let id = lab.newest_id("bare.git");
    lab.run(
        "bare.git",
        &format!("git upkeep show {id}; git upkeep undo {id}; cat objects/info/alternates"),
    )
    .exits(0)
    .says("objects/info/alternates")
    .prints(&lab.abs("repo/.git/objects"));

    lab.sh(
        "repo",
        &format!("{ADD_WORKTREE}; put ../wt/.git garbage; git wt-guard restore ../wt"),
    );
    lab.run("wt", "git upkeep log")
        .says("before a repair replaced .git");
}

#[test]
fn a_rebuild_names_the_reset_that_it_has_not_undone() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; cd ../wt; put new; git fresh reset -y --expect HEAD"
    ));
    lab.run("repo", "rm -r ../wt; git wt-guard restore ../wt")
        .exits(0)
        .says("rebuilt")
        .says("`git fresh reset` took 1 file");
}

#[test]
fn the_rescue_of_a_partial_undo_is_listed_by_its_files_alone() {
    let lab = Lab::with_repo("put draft one");
    let id = lab.save_by_hand("repo");
    lab.sh(
        "repo",
        &format!("put draft two; git upkeep undo {id} -- draft"),
    );
    lab.run("repo", "git fresh undo --list")
        .says("draft")
        .omits("no commit");
}
