//! What is somebody else's is never taken, and a step that cannot finish does not start.

use crate::lab::Lab;

const INNER: &str = ".claude/worktrees/x";

#[test]
fn a_reset_spares_a_worktree_that_a_prune_has_in_transit() {
    let lab = Lab::with_clones(&format!(
        "put .git/info/exclude .claude; git worktree add -q {INNER}; put {INNER}/new"
    ));
    let pausing = lab.git_that_pauses("upkeep-transit", "kill -KILL $PPID");
    lab.run("repo", &format!("{pausing} git-wt-prune --idle 0 --dirty"));
    assert!(!lab.exists(&format!("repo/{INNER}")));
    lab.run("repo", "git fresh reset -y --ignored; git upkeep undo")
        .exits(0)
        .says("Rolled back");
    assert!(lab.exists(&format!("repo/{INNER}/new")));
}

#[test]
fn to_roll_back_a_removal_is_the_undo_only_of_the_worktree_that_was_named() {
    for (named, exit) in [(INNER, 0), ("mistyped", 1)] {
        let lab = Lab::with_clones(&format!("git worktree add -q {INNER}; put {INNER}/new"));
        let pausing = lab.git_that_pauses("upkeep-transit", "kill -KILL $PPID");
        lab.run("repo", &format!("{pausing} git-wt-prune --idle 0 --dirty"));
        assert!(!lab.exists(&format!("repo/{INNER}")));
        lab.run("repo", &format!("git wt-prune undo {named}"))
            .exits(exit)
            .says("Rolled back");
        assert!(lab.exists(&format!("repo/{INNER}/new")));
    }
}

#[test]
fn a_reset_spares_a_worktree_that_is_added_while_it_saves() {
    let lab = Lab::with_clones("put .git/info/exclude .claude; put .claude/settings.json");
    let pausing = lab.git_that_pauses(
        "git-upkeep: rescue",
        &format!("cd $LAB/repo; git worktree add -q {INNER}; echo work > {INNER}/new"),
    );
    lab.run("repo", &format!("{pausing} git-fresh reset -y --ignored"))
        .says(&format!("left {INNER} alone"));
    assert!(lab.exists(&format!("repo/{INNER}/new")) && !lab.exists("repo/.claude/settings.json"));
    lab.sh(
        "repo",
        &format!("git fresh undo; test -e {INNER}/new -a -e .claude/settings.json"),
    );
}

#[test]
fn neither_a_reset_nor_an_undo_takes_a_mounts_files() {
    for mount in [
        "mount -t tmpfs none dir/volume",
        "mkdir ../source; mount --bind ../source dir/volume",
    ] {
        let script = format!("id=$(git upkeep save | cut -d' ' -f2); put dir/own; mkdir dir/volume; {mount}; put dir/volume/data
                              git fresh reset -y || true; git upkeep undo $id; find dir -type f");
        let Some(run) = Lab::with_clones("").with_own_mounts("repo", &script) else {
            return;
        };
        run.exits(0).prints("dir/volume/data").omits("dir/own\n");
    }
}

#[test]
fn an_undo_spares_a_worktree_that_was_added_inside_since() {
    let lab = Lab::with_repo("");
    let id = lab.save_by_hand("repo");
    lab.sh("repo", &format!("git worktree add -q {INNER}; put {INNER}/new; git upkeep undo {id}; test -e {INNER}/new"));
}

#[test]
fn a_failed_add_spares_the_winners_worktree_and_branch() {
    for winner in ["-b other ../wt", "-b mine ../wt", "-b mine ../elsewhere"] {
        let lab = Lab::with_repo("");
        let folder = winner.split(' ').next_back().unwrap();
        let pausing = lab.git_that_pauses(
            "worktree add",
            &format!("cd $LAB/repo; git worktree add -q {winner}; echo work > {folder}/new"),
        );
        lab.run("repo", &format!("{pausing} git-wt-guard add ../wt -b mine"))
            .exits(1);
        assert_eq!(
            lab.sh("repo", &format!("git -C {folder} status --porcelain")),
            "?? new",
            "{winner}"
        );
    }
}

#[test]
fn a_step_that_could_not_finish_refuses_before_it_starts() {
    let lab = Lab::with_clones("");
    let id = lab.save_by_hand("repo");
    lab.sh("repo", "put README edited");
    let Some(nobody) = lab.as_nobody() else {
        return;
    };
    lab.sh("repo", "put roots/file");
    let before = lab.files("repo", &[".git"]);
    for step in ["git fresh reset -y".into(), format!("git upkeep undo {id}")] {
        lab.run("repo", &format!("{nobody} {step}"))
            .exits(1)
            .says("roots")
            .says("nothing was changed");
        assert_eq!(lab.files("repo", &[".git"]), before);
    }
}

#[test]
fn a_worktree_of_another_repository_is_spared_too() {
    let lab = Lab::with_clones("");
    let id = lab.save_by_hand("repo");
    lab.sh(
        "other",
        "git worktree add -q ../repo/dir/theirs; put ../repo/dir/theirs/new",
    );
    lab.run("repo", &format!("git upkeep undo {id}; git fresh reset -y"))
        .says("left dir/theirs alone");
    assert_eq!(
        lab.sh("repo/dir/theirs", "git status --porcelain"),
        "?? new"
    );
}

#[test]
fn a_checkout_for_which_the_disk_has_no_room_is_refused_before_it_starts() {
    let script = "mkdir small; mount -t tmpfs -o size=8m none small; cd small; git init -q repo; cd repo; commit README
                  yes | head -c 3000000 > big; git add big; git commit -qm big; id=$(git upkeep save | cut -d' ' -f2); big=$(git rev-parse @)
                  git reset -q --hard @~; put README present; head -c 6000000 /dev/zero > ../filler
                  git upkeep undo $id || true; git fresh reset -y --expect $big || true; cat README";
    let Some(run) = Lab::new().with_own_mounts(".", script) else {
        return;
    };
    run.exits(0).prints("present");
    assert_eq!(
        run.stderr.matches("nothing was changed").count(),
        2,
        "{run}"
    );
}
