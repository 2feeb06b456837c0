use serde_json::json;

use super::{ADD_AGENT, AGENT};
use crate::lab::Lab;

#[test]
fn passes_ordinary_writes_in_silence() {
    let lab = Lab::with_repo(ADD_AGENT);
    lab.sh(
        ".",
        "mkdir plain; ln -s repo alias; git init -q lib; (cd lib; commit code)
        git clone -q --separate-git-dir apart.git repo apart
        git clone -q --bare repo layout/.bare; put layout/.git 'gitdir: ./.bare'; git -C layout worktree add -q main
        git clone -q --bare repo bare.git; git -C bare.git worktree add -q inside
        git clone -q repo repo/.claude/worktrees/whole
        git -C repo/.claude/worktrees/agent-1 submodule -q add $LAB/lib",
    );
    let dirs = [
        "plain",
        "absent/deep",
        "repo",
        "repo/new/deep",
        "repo/.claude",
        "repo/.claude/worktrees",
        "alias/.claude/worktrees/agent-1",
    ];
    let layouts = [
        "apart",
        "layout",
        "layout/main",
        "bare.git/inside",
        "repo/.claude/worktrees/whole",
        AGENT,
        &format!("{AGENT}/lib"),
    ];
    for dir in dirs.into_iter().chain(layouts) {
        lab.write_tool("repo", &format!("{dir}/file")).is_silent();
        lab.write_tool(dir, &format!("{dir}/file")).is_silent();
    }
}

#[test]
fn passes_each_gitlink_that_git_accepts() {
    for rewrite in [
        "put .git 'gitdir: ../repo/.git/worktrees/wt'; put $A/gitdir ../../../../wt/.git",
        r"printf 'gitdir: %s\r\n' $A > .git",
        "printf 'gitdir: %s' $A > .git",
        "put .git \"gitdir: $A/\"",
        r"printf 'gitdir: %s\0junk' $A > .git",
        "(cat .git; yes '') | head -c 1048576 > big; mv big .git",
        "mv .git ../gitfile; ln -s ../gitfile .git; put ../gitfile \"gitdir: $A\"",
        "rm .git; ln -s $A .git",
        "rm $A/index",
    ] {
        let lab = Lab::with_repo("git worktree add -q ../wt");
        lab.sh(
            "wt",
            &format!("A=$LAB/repo/.git/worktrees/wt; {rewrite}; git rev-parse HEAD"),
        );
        lab.write_tool("repo", "wt/file").is_silent();
    }
}

#[test]
fn allowing_starts_no_process() {
    let lab = Lab::with_repo(&format!(
        "{ADD_AGENT}; git config --global upkeep.shape 'trees/*'; put ~/bin/git 'touch $HOME/started'; chmod +x ~/bin/git"
    ));
    for dir in ["repo", AGENT, "plain"] {
        lab.write(
            "payload",
            lab.payload("PreToolUse", dir, "Write", json!({"file_path": "src/file"}))
                .to_string(),
        );
        lab.run(".", "guard=$(command -v git-wt-guard); PATH=~/bin:$PATH $guard hook < payload; [ ! -e ~/started ]")
            .is_silent();
    }
}

/// The second agent's hook runs at each step of the first one's, and the conversation must remember both worktrees.
#[cfg(target_os = "linux")]
#[test]
fn two_agents_at_once_both_pass() {
    // The memory goes into the lab, which is put back for each step.
    let lab = Lab::with_repo(
        "git worktree add -q ../first; git worktree add -q ../second; mkdir ../state; ln -s $LAB/state ~/.local",
    );
    let payload = lab.payload(
        "PreToolUse",
        "first",
        "Edit",
        json!({"file_path": "README"}),
    );
    lab.write("payload", payload.to_string());
    let second = || {
        let had_begun = lab.exists("state/state");
        lab.write_tool("second", "second/README").is_silent();
        Some(had_begun)
    };
    let words = ["sh", "-c", "exec git-wt-guard hook < payload"];
    lab.race_at_every_step(".", &words, second, |_, had_begun, first| {
        first.is_silent();
        lab.sh(
            "repo",
            "git worktree remove ../first; git worktree remove ../second",
        );
        for file in ["first/file", "second/file"] {
            lab.write_tool(".", file).exits(2);
        }
        had_begun
    });
}
