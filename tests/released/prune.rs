//! `git wt-prune`.

use crate::transcript::Transcript;

/// `repo`, and a shell function that adds a worktree beside it and runs a script there.
const REPO: &str = r#"
git init -q --template= repo; cd repo; commit .gitignore $'.env\nnode_modules/'
worktree() { git worktree add -q "../$1"; (cd "../$1"; eval "$2"); }
"#;

/// A scene in which every worktree has long been idle.
fn idle(script: &str) -> Transcript {
    Transcript::of(&format!("{REPO}{script}\nbackdate $LAB"))
}

#[test]
fn nothing_to_do() {
    let mut t = idle("");
    t.changes("repo", "git wt-prune");
    t.once("repo", "git wt-prune -q");
    t.reads("repo", "git wt-prune undo --list");
    t.reads("repo", "git wt-prune undo");
    t.compare();
}

#[test]
fn reasons_that_a_flag_lifts() {
    let mut t = idle(
        "worktree dirty 'put new'; worktree ignored 'put .env'; worktree recent
        worktree unmerged 'commit work'; worktree several 'commit work; put work edited'",
    );
    t.given("recent", "touch .gitignore");
    t.changes("repo", "git wt-prune");
    t.once("repo", "git wt-prune -v");
    t.once("repo", "git wt-prune -q");
    t.changes("repo", "git wt-prune --idle 0 --dirty --unmerged");
    t.compare();
}

#[test]
fn reasons_that_no_flag_lifts() {
    let mut t = idle(
        "worktree locked 'git worktree lock --reason \"on a stick\" .'; worktree develop
        worktree operation 'git bisect start'; worktree nested 'git init -q node_modules/inner; cd node_modules/inner; commit own'
        worktree unsound 'rm .git'; put .claude/worktrees/unregistered/file
        worktree missing; rm -r ../missing; worktree volume/unmounted; rm -r ../volume
        worktree unknown; touch .git/worktrees/unknown/index.lock",
    );
    t.changes("repo", "git wt-prune --idle 0 --dirty --unmerged");
    t.compare();
}

#[test]
fn worktrees_in_use() {
    let mut t = idle("worktree current; worktree live");
    let _agent = t.lab.sleep_in("live");
    t.reads("current", "git wt-prune -n");
    t.reads("current", "git wt-prune");
    t.compare();
}

#[test]
fn options_that_narrow_the_run() {
    let mut t =
        idle("worktree wt; git worktree add -q .claude/worktrees/agent; git branch staging");
    for options in [
        "--managed",
        "--keep 'ag*'",
        "../wt",
        "../wt --keep-branches",
        "../wt --base staging --idle 2w --strict",
    ] {
        t.reads("repo", &format!("git wt-prune -n {options}"));
    }
    t.given("wt", "touch .gitignore");
    t.reads("repo", "git wt-prune --idle never ../wt");
    t.compare();
}

#[test]
fn removal_and_undo() {
    let mut t = idle(
        "worktree wt 'commit work; put node_modules/cache'; git merge -q --squash wt; git commit -qm squashed",
    );
    t.changes("repo", "git wt-prune");
    t.reads("repo", "git wt-prune undo --list");
    t.changes("repo", "git wt-prune undo");
    t.given("wt", "put .env; put work edited");
    t.changes("repo", "git wt-prune -q --idle 0 --dirty");
    t.reads(
        "repo",
        "git -c upkeep.rescueExpire=never wt-prune undo --list",
    );
    t.reads("repo", "git wt-prune undo no-such-rescue");
    t.given(".", "put wt/occupied");
    t.reads("repo", "git wt-prune undo ../wt");
    t.given("repo", "rm -r ../wt; git branch wt");
    t.changes("repo", "git wt-prune undo ../wt");
    t.compare();
}

#[test]
fn a_detached_head_gets_a_branch() {
    let mut t = idle("worktree wt 'git switch -q --detach; commit work'");
    t.changes("repo", "git wt-prune --unmerged");
    t.compare();
}

#[test]
fn a_missing_folder_goes_in_the_end() {
    let mut t = idle("worktree wt 'commit work'; rm -r ../wt");
    t.changes("repo", "git -c wt-prune.missingIdle=0 wt-prune");
    t.reads("repo", "git wt-prune undo --list");
    t.changes("repo", "git wt-prune undo");
    t.compare();
}

#[test]
fn all_repositories() {
    let mut t = idle(
        "worktree done; worktree draft 'put new'; git clone -q . ../second; cd ../second; worktree also-done",
    );
    t.reads(".", "git wt-prune -n -q --all . absent");
    t.changes(".", "git wt-prune --all");
    t.once(".", "git wt-prune -q --all");
    t.compare();
}

#[test]
fn expiry() {
    let mut t = idle("worktree wt");
    t.given(
        "repo",
        "git wt-prune; expire_rescues; git config upkeep.rescueExpire 0",
    );
    t.once("repo", "git wt-prune -n -q");
    t.changes("repo", "git wt-prune");
    t.reads("repo", "git wt-prune undo --list");
    t.compare();
}

#[test]
fn usage_errors() {
    let mut t = idle("worktree wt");
    for arguments in [
        "--no-such-flag",
        "--idle 30",
        "--base nowhere",
        "--dirty undo",
        "undo id --list",
        "../repo",
    ] {
        t.reads("repo", &format!("git wt-prune {arguments}"));
    }
    t.reads("repo", "git -c wt-prune.idle=soon wt-prune");
    t.reads(".", "git wt-prune");
    t.compare();
}
