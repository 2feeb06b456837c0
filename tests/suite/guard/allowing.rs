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

#[test]
fn many_agents_at_once_all_pass() {
    let lab = Lab::with_repo("for n in $(seq 8); do git worktree add -q ../w$n; done");
    for n in 1..=8 {
        lab.write(
            &format!("payload{n}"),
            lab.payload(
                "PreToolUse",
                &format!("w{n}"),
                "Edit",
                json!({"file_path": "README"}),
            )
            .to_string(),
        );
    }
    lab.run(".", "for n in $(seq 8) $(seq 8); do (git wt-guard hook < payload$n || echo denied) & done; wait")
        .is_silent();
    lab.sh(
        "repo",
        "for n in $(seq 8); do git worktree remove ../w$n; done",
    );
    for n in 1..=8 {
        lab.write_tool(".", &format!("w{n}/file")).exits(2);
    }
}
