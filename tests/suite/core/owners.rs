//! Our files belong to the repository's owner, and follow `core.sharedRepository`.

use super::{PRUNE, write_call};
use crate::lab::{Lab, skip};

/// Even root may be unable to inspect some process of the host, and then keeps other users' worktrees.
const OWN_PROCESSES: &str = "unshare -pf --mount-proc";

#[test]
fn nothing_that_root_does_leaves_a_file_of_roots_in_the_owners_repository() {
    let lab = Lab::with_clones(
        "git worktree add -q ../done; git worktree add -q ../agent; put ../agent/draft; git clone -q --shared . ../borrower
         cd ../other; commit old/file; drop old/file; commit new/file; git push -q; put ~/ticket",
    );
    let Some(owner) = lab.as_nobody() else { return };
    if lab.run(".", &format!("{OWN_PROCESSES} true")).code != 0 {
        return skip("it needs a pid namespace (`unshare -pf`)");
    }
    let checkpoint = write_call(&lab, "PostToolUse", "agent", "agent/draft");
    for (command, status) in [
        ("git fresh --path other.py", 10),
        ("git fresh catalog", 0),
        ("git fresh fix", 0),
        ("git fresh allow --ticket ~/ticket --reason why old/file", 0),
        ("git fresh run -- true", 0),
        ("rm -r new; git fresh reset -y", 0),
        ("git fresh undo", 0),
        (&checkpoint, 0),
        (&format!("{OWN_PROCESSES} {PRUNE}"), 0),
        ("git wt-prune undo", 0),
        ("rm -r ../agent; git wt-guard restore ../agent", 0),
        ("git alternates-fix --detach ../borrower", 0),
    ] {
        lab.run("repo", &format!("export SUDO_UID=65534; {command}"))
            .exits(status);
        assert_eq!(lab.sh(".", "find . -user 0"), "", "after {command}");
    }
    lab.run("repo", &format!("{owner} {checkpoint}"))
        .is_silent();
    lab.run("repo", &format!("{owner} {PRUNE}"))
        .exits(0)
        .says("removed_worktrees=1");
}

#[test]
fn the_folders_that_a_killed_run_has_left_to_root_go_to_the_owner_with_roots_next_run() {
    let lab = Lab::with_repo("put draft");
    if lab.as_nobody().is_none() {
        return;
    }
    lab.sh(
        "repo",
        "for n in $(seq 0 255); do mkdir -p .git/objects/$(printf %02x $n); done
         mkdir -p .git/refs/upkeep/left; backdate .git/objects .git/refs/upkeep",
    );
    assert_ne!(lab.sh("repo", "find .git -user 0"), "");
    lab.sh("repo", "SUDO_UID=65534 git fresh reset -y --expect HEAD");
    assert_eq!(lab.sh("repo", "find .git -user 0"), "");
}

#[test]
fn every_member_can_work_in_a_shared_repository_and_none_can_read_anothers_saved_files() {
    let lab = Lab::new();
    lab.sh(
        ".",
        "git config --global safe.directory '*'; git init -q --shared=group repo; cd repo
         commit .gitignore secret; commit old; drop old; put ~/ticket",
    );
    let Some(first) = lab.as_nobody() else { return };
    let second = first.replace("--reuid=65534", "--reuid=65533");
    lab.sh(
        ".",
        "chmod -R g+rwX . $TMPDIR; chmod -R a+rX ~; chmod g+s repo",
    );
    for member in [first, &second] {
        for command in [
            "sh -c 'umask 077; echo private > secret'",
            "git fresh run --path new -- true",
            "git fresh allow --ticket ~/ticket --reason why old",
            "git fresh reset -y --ignored --expect HEAD",
            PRUNE,
        ] {
            lab.run("repo", &format!("{member} {command}")).exits(0);
        }
    }
    let readable = |user: &str| {
        lab.run("repo", &format!("{user} grep -rl private .git/upkeep"))
            .stdout
            .lines()
            .count()
    };
    assert_eq!(
        [readable(""), readable(first), readable(&second)],
        [2, 1, 1]
    );
}

#[test]
fn what_was_closed_to_the_owner_stays_closed_through_a_reset_by_root_and_its_undo() {
    let lab = Lab::with_clones(
        "git init -q ../lib; (cd ../lib; commit code); git -c protocol.file.allow=always submodule add -q ../lib lib
         commit etc/old; git push -q; cd ../other; git pull -q; commit etc/new; git push -q",
    );
    let Some(owner) = lab.as_nobody() else { return };
    lab.sh(
        "repo",
        "chown 0 etc; put private/key hidden; chmod 700 private; put lib/key hidden; chmod 600 lib/key; put key hidden; chmod 600 key; sleep 0.1",
    );
    let require_closed = || {
        let search = lab.run("repo", &format!("{owner} grep -rl hidden ."));
        assert_eq!(search.stdout, "");
        assert!(!lab.sh("repo", "grep -rl hidden .").is_empty());
    };
    lab.sh("repo", "SUDO_UID=65534 git fresh reset -y");
    require_closed();
    assert_eq!(lab.sh("repo", "find etc -maxdepth 0 -user 0"), "etc");

    lab.sh("repo", &format!("{owner} touch draft"));
    lab.run("repo", &format!("{owner} git fresh undo"))
        .exits(1)
        .says("nothing was changed");
    assert!(lab.exists("repo/draft"));

    lab.sh(
        "repo",
        "SUDO_UID=65534 git fresh undo; test -f private/key -a -f lib/key",
    );
    require_closed();
}
