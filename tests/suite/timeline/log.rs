//! `log` and `show` for scripts.

use super::{ADD_WORKTREE, PRUNE, WIPE, id_of};
use crate::lab::Lab;

#[test]
fn an_entry_has_the_keys_that_the_manual_names() {
    let lab = Lab::with_repo("put new");
    lab.agent_runs("repo", "git clean -f");
    let entry = &lab.entries("repo")[1];
    let text = |key: &str| entry[key].as_str().unwrap().to_owned();
    assert_eq!(
        ["kind", "worktree", "branch", "head", "cause", "lost_to"].map(text),
        [
            "checkpoint",
            &lab.abs("repo"),
            "main",
            &lab.head("repo"),
            "before `git clean -f`",
            "git clean -f"
        ]
    );
    let [time, expires] =
        ["time", "expires"].map(|key| text(key).parse::<jiff::Timestamp>().unwrap());
    assert_eq!(expires.duration_since(time).as_hours(), 30 * 24);
    assert!(entry["bytes"].as_u64() > Some(0));
}

#[test]
fn the_main_checkout_also_shows_the_worktrees_that_are_gone() {
    let lab = Lab::with_clones(&format!(
        "git worktree add -q ../removed; {PRUNE}; {ADD_WORKTREE}"
    ));
    for dir in ["repo", "wt", "other"] {
        lab.save_by_hand(dir);
    }
    let worktrees = |dir: &str, arguments: &str| {
        lab.sh(
            dir,
            &format!("git upkeep log {arguments} | cut -f4 | sed 's,.*/,,' | xargs"),
        )
    };
    assert_eq!(worktrees("repo", ""), "repo removed");
    assert_eq!(worktrees("wt", ""), "wt");
    assert_eq!(worktrees("wt", "../removed"), "removed");
    assert_eq!(worktrees(".", "wt"), "wt");
    assert_eq!(worktrees(".", "--all"), "other wt repo removed");
    assert_eq!(worktrees("wt", "--all ../other"), "other");
}

#[test]
fn a_file_lists_the_entries_in_which_it_changed() {
    let lab = Lab::with_repo("");
    lab.agent_puts("repo", "other", "one");
    lab.agent_puts("repo", "dir/file", "one");
    lab.agent_puts("repo", "other", "two");
    lab.agent_runs("repo", "git add dir; git commit -m file");
    lab.agent_puts("repo", "dir/file", "two");
    lab.agent_puts("repo", "other", "three");
    lab.agent_runs("repo", "git checkout dir");
    assert_eq!(
        lab.sh("repo/dir", "git upkeep log file | cut -f6-"),
        "after `git checkout dir`\nwrote other\tlost to `git checkout dir`: 1 file (dir/file)\nwrote dir/file\nwrote dir/file"
    );
    lab.run("repo", "git upkeep log README")
        .exits(0)
        .says("no entry has a change to README");
}

#[test]
fn show_prints_a_patch_from_the_present_to_the_entry() {
    let lab = Lab::with_repo("commit a; commit b; put a edited; rm b; put dir/new");
    let (files, id) = (lab.files("repo", &[".git"]), lab.save_by_hand("repo"));
    lab.sh("repo", &format!("{WIPE}; commit later; put extra"));
    lab.run("repo", &format!("git upkeep show {id}"))
        .exits(0)
        .says("HEAD is on main at")
        .prints("+edited")
        .prints("-later");
    lab.run("repo", &format!("git upkeep show {id} -- dir"))
        .prints("+dir/new")
        .omits("edited");
    assert_eq!(
        lab.run("repo", &format!("git upkeep show {id} --json"))
            .item("files", "extra")["effect"],
        "remove"
    );

    lab.sh(
        "repo",
        &format!("git upkeep show -q {id} > ../patch; git apply ../patch"),
    );

    assert_eq!(lab.files("repo", &[".git"]), files);
}

#[test]
fn an_entry_that_cannot_be_read_is_listed_as_such_and_can_be_dropped() {
    let lab = Lab::with_clones(
        "put new; git fresh reset -y; put new; git upkeep save; put newer; git upkeep save",
    );
    let ids: Vec<_> = lab.entries("repo").iter().map(id_of).collect();
    lab.sh("repo/.git/upkeep", &format!("sed -i.old '/{}/s/\"version\":2/\"version\":9/' checkpoints/log.jsonl; put rescues/{}/manifest.json '{{'", ids[1], ids[2]));

    assert_eq!(
        lab.sh("repo", "git upkeep log | cut -f3 | xargs"),
        "checkpoint unreadable unreadable"
    );
    lab.run("repo", "git fresh undo --list").says(&ids[2]);
    lab.run("repo", &format!("git upkeep undo {}", ids[1]))
        .exits(1)
        .says("upgrade git-upkeep");
    lab.run(
        "repo",
        &format!("git upkeep drop -y {} {}; git upkeep log", ids[1], ids[2]),
    )
    .exits(0)
    .omits("unreadable");
}

#[test]
fn a_command_or_a_message_stays_one_line_of_text() {
    let lab = Lab::with_repo("put new");
    lab.agent_runs(
        "repo",
        &format!("rm new\n# \x1b[2J\t{}", "long ".repeat(10_000)),
    );
    lab.sh("repo", r"put other; git upkeep save -m $'two\nlines\e[2J'");
    let log = lab.sh("repo", "git upkeep log");
    assert!(
        log.lines().count() == 3 && log.len() < 1500 && !log.contains('\x1b'),
        "{log}"
    );
}
