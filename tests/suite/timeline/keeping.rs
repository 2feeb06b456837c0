//! How long entries are kept, and `drop`.

use super::{ADD_WORKTREE, PRUNE, id_of};
use crate::lab::Lab;

#[test]
fn the_day_that_was_printed_holds_whatever_the_setting_says_later() {
    for (lifetime, days, stays) in [("never", 400, true), ("60d", 60, true), ("60d", 61, false)] {
        let lab = Lab::with_repo(&format!(
            "git config upkeep.rescueExpire {lifetime}; {ADD_WORKTREE}; put ../wt/new; {PRUNE}; git upkeep save"
        ));
        lab.days_pass(days);
        lab.sh("repo", "git config upkeep.rescueExpire 0; git wt-prune");
        assert_eq!(
            lab.entries("repo").len(),
            if stays { 2 } else { 0 },
            "{lifetime} after {days} days"
        );
    }
}

#[test]
fn old_checkpoints_thin_out_but_not_a_lost_one() {
    let lab = Lab::with_repo("");
    for text in ["one", "two", "lost"] {
        lab.agent_puts("repo", "new", text);
    }
    lab.agent_runs("repo", "rm new");
    for text in ["four", "five", "six"] {
        lab.agent_puts("repo", "other", text);
    }
    lab.days_pass(10);
    lab.agent_puts("repo", "other", "today");
    // The last of that day stays too, and at midnight the steps may have fallen on two days.
    assert!((3..=4).contains(&lab.entries("repo").len()));
    assert_eq!(lab.sh("repo", "git upkeep undo >&2; cat new"), "lost");
}

#[test]
fn the_order_does_not_depend_on_the_clock() {
    let lab = Lab::with_clones("put new first; git fresh reset -y");
    // The first reset was made while the clock ran years ahead.
    let id = lab.newest_id("repo");
    lab.sh(
        "repo/.git/upkeep",
        &format!("mv rescues/{id} rescues/2099{}; rm last-id.json", &id[4..]),
    );
    lab.days_pass(-10_000);
    assert_eq!(
        lab.sh(
            "repo",
            "put new second; git fresh reset -y >&2; git fresh undo >&2; cat new"
        ),
        "second"
    );
}

#[test]
fn drop_frees_the_disk_of_one_entry_and_leaves_the_others_whole() {
    let lab = Lab::with_repo("commit .gitignore scratch");
    let used = || {
        lab.sh("repo", "du -sm .git | cut -f1")
            .parse::<u32>()
            .unwrap()
    };
    for name in ["x", "y"] {
        lab.sh("repo", &format!("git worktree add -q .claude/worktrees/{name}; head -c 4194304 /dev/urandom > .claude/worktrees/{name}/scratch; {PRUNE}"));
        lab.sh(
            "repo",
            &format!(
                "head -c 4194304 /dev/urandom > data; cksum < data > ~/{name}; git upkeep save"
            ),
        );
    }
    let ids: Vec<_> = lab.entries("repo").iter().map(id_of).collect();
    assert!(ids.len() == 4 && used() >= 16);

    lab.run("repo", &format!("git upkeep drop -y {} {}", ids[0], ids[1]))
        .exits(0)
        .says("dropped 2 entries, and freed 8.");

    assert!(used() <= 10);
    lab.sh("repo", &format!("git upkeep undo {}; cksum < data | cmp ~/x; git upkeep undo {}; test -s .claude/worktrees/x/scratch", ids[2], ids[3]));
}

#[test]
fn older_than_drops_what_log_shows_or_with_all_everything() {
    let lab = Lab::with_clones(&format!(
        "{ADD_WORKTREE}; git upkeep save; git -C ../wt upkeep save"
    ));
    lab.days_pass(8);
    lab.sh(
        "repo",
        "put new; git upkeep save; git -C ../other upkeep save; git upkeep drop -y --older-than 7d",
    );
    assert_eq!(
        ["repo", "wt", "other"].map(|dir| lab.entries(dir).len()),
        [1, 1, 1]
    );
    lab.run(".", "git upkeep drop -y --older-than 0 --all")
        .exits(0)
        .says("dropped 3 entries");
    lab.agent_puts("repo", "new", "again").is_silent();
    assert_eq!(
        lab.sh("repo", "rm new; git upkeep undo >&2; cat new"),
        "again"
    );
}

#[test]
fn a_cache_is_not_deleted_with_a_bare_repository_or_an_agents_file_in_it() {
    let lab = Lab::with_repo(
        "commit .gitignore node_modules; git clone -q --bare . node_modules/own.git; put other/node_modules/built",
    );
    lab.agent_puts("repo", "other/node_modules/patch.js", "precious");
    // A power cut leaves this file empty.
    lab.sh("repo", ": > .git/upkeep/checkpoints/latest/main.json");

    lab.sh("repo", "git fresh reset -y --ignored --expect HEAD");
    assert!(!lab.exists("repo/node_modules"));
    lab.sh("repo", "git fresh undo; git -C node_modules/own.git fsck");
    assert_eq!(lab.read("repo/other/node_modules/patch.js"), "precious\n");
    assert!(!lab.exists("repo/other/node_modules/built"));
}

#[test]
fn the_files_that_a_mac_leaves_beside_packs_do_not_stop_a_drop() {
    let lab = Lab::with_repo("put one");
    let first = lab.save_by_hand("repo");
    lab.sh(
        "repo",
        "put two; git upkeep save; cd .git/upkeep/checkpoints/objects; put pack/._pack-1.idx; put pack/._pack-1.pack",
    );
    lab.sh(
        "repo",
        &format!("git upkeep drop -y {first}; rm two; git upkeep undo"),
    );
    assert_eq!(lab.read("repo/two"), "two\n");
}
