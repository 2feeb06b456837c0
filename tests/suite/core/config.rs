//! Config reads as `git config` reads it, both where we ask git and in the hook, which cannot.

use super::{PRUNE, write_call};
use crate::lab::Lab;

/// Each script may make git read `~/extra`, or nearly do so. It runs in `repo`, and `git` follows in the same shell.
const WAYS: [(&str, bool); 24] = [
    ("git config --global include.path extra", true),
    ("git config include.path '~/extra'", true),
    (
        "put ~/first $'[include]\\npath = extra'; git config include.path ~/first",
        true,
    ),
    (
        "put $HOME/.config/git/config $'[Include]\\nPATH = ../../extra'; unset XDG_CONFIG_HOME GIT_CONFIG_GLOBAL",
        true,
    ),
    (
        "unset GIT_CONFIG_NOSYSTEM; export GIT_CONFIG_SYSTEM=~/extra",
        true,
    ),
    (
        "export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_SYSTEM=~/extra",
        false,
    ),
    (
        "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=include.path GIT_CONFIG_VALUE_0=~/extra",
        true,
    ),
    (
        "git() { command git -c include.path=$HOME/extra \"$@\"; }",
        true,
    ),
    ("when \"gitdir:$PWD/\"", true),
    ("when gitdir:repo/.git", true),
    ("when gitdir:REPO/", false),
    ("when gitdir/i:REPO/", true),
    ("when gitdir:/elsewhere/", false),
    (
        "ln -sfn repo ../by-link; cd ../by-link; when gitdir:by-link/",
        true,
    ),
    ("when onbranch:main", true),
    ("when 'onbranch:ma*'", true),
    ("when onbranch:topic/", false),
    (
        "git config remote.up.url https://example.com/a/b; when 'hasconfig:remote.*.url:https://example.com/**'",
        true,
    ),
    (
        "git config remote.up.url https://example.com/a/b; when 'hasconfig:remote.*.url:https://example.com/*'",
        false,
    ),
    ("when 'hasconfig:remote.*.url:**'", false),
    ("when unheard-of:x", false),
    ("cp ~/extra .git/config.worktree", false),
    (
        "cp ~/extra .git/config.worktree; git config extensions.worktreeConfig true",
        true,
    ),
    ("git config include.path ~/absent", false),
];

/// Runs `check` on each way, with a start for its script, once git has shown that it reads what `WAYS` says.
fn for_each_way(extra: &str, key: &str, check: impl Fn(&Lab, &str, bool)) {
    for (way, is_read) in WAYS {
        let lab = Lab::with_repo(&format!(
            "git worktree add -q ../wt; put ~/extra $'{extra}'"
        ));
        let start =
            format!("when() {{ git config --global \"includeIf.$1.path\" ~/extra; }}; {way}");
        let by_git = lab.run("repo", &format!("{start}; git config {key}"));
        assert_eq!(by_git.code == 0, is_read, "{by_git}");
        check(&lab, &start, is_read);
    }
}

#[test]
fn a_worktree_is_protected_exactly_when_git_sees_the_setting() {
    for_each_way(
        "[wt-prune]\\nkeep = wt",
        "wt-prune.keep",
        |lab, start, is_read| {
            let run = lab.run("repo", &format!("{start}; {PRUNE}"));
            assert_eq!(lab.exists("wt"), is_read, "{}", run.exits(0));
        },
    );
}

#[test]
fn the_hook_knows_a_shape_exactly_when_git_sees_the_setting() {
    for_each_way(
        "[upkeep]\\nshape = trees/*",
        "upkeep.shape",
        |lab, start, is_read| {
            let hook = write_call(lab, "PreToolUse", "repo", "repo/trees/gone/file");
            lab.run("repo", &format!("{start}; {hook}"))
                .exits(if is_read { 2 } else { 0 });
        },
    );
}

#[test]
fn a_circle_of_includes_is_an_error_and_no_default() {
    let lab = Lab::with_repo("git worktree add -q ../wt; git config include.path config");
    lab.run("repo", "git-wt-prune --idle 0")
        .exits(1)
        .says("include");
    assert!(lab.exists("wt"));
    let hook =
        write_call(&lab, "PreToolUse", "repo", "repo/file").replace("git wt-guard", "git-wt-guard");
    lab.run("repo", &hook).exits(2).says("circle");
}
