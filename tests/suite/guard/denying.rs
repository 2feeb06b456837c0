use serde_json::json;

use super::{ADD_AGENT, AGENT};
use crate::lab::{Lab, wait_until};

#[test]
fn denies_each_broken_gitlink_and_each_has_a_way_back() {
    let relink = |text: &str| format!("printf '{text}' \"$A\" > .git");
    for (damage, state) in [
        ("rm -rf $PWD".into(), "missing"),
        ("rm .git".into(), "ghost"),
        ("rm .git; ln -s nowhere .git".into(), "ghost"),
        ("rm .git; mkdir .git".into(), "invalid"),
        ("rm .git; mkfifo .git".into(), "invalid"),
        ("rm .git; ln -s .git .git".into(), "invalid"),
        ("rm .git; git init -q".into(), "foreign"),
        (": > .git".into(), "invalid"),
        (relink(r"\xef\xbb\xbfgitdir: %s\n"), "invalid"),
        (relink(r"gitdir:%s\n"), "invalid"),
        (relink(r"gitdir: %.0s\n"), "invalid"),
        ("yes '' | head -c 1048576 >> .git".into(), "invalid"),
        (relink(r"gitdir:  %s\n"), "orphaned"),
        (relink(r"gitdir: %s \n"), "orphaned"),
        (relink(r"gitdir: %s\nmore\n"), "orphaned"),
        ("rm -rf $A".into(), "orphaned"),
        ("rm $A/HEAD".into(), "orphaned"),
        ("put $A/HEAD junk".into(), "orphaned"),
        ("rm $A/commondir".into(), "orphaned"),
        (": > $A/commondir".into(), "orphaned"),
        (relink(r"gitdir: %s/../..\n"), "foreign"),
        ("rm $A/gitdir".into(), "moved"),
    ] {
        let lab = Lab::with_repo("git worktree add -q ../wt; cd ../wt; commit work");
        let tip = lab.head("wt");
        lab.sh("wt", &format!("A=$LAB/repo/.git/worktrees/wt; {damage}"));
        assert_eq!(
            lab.run("repo", "git wt-guard ../wt --json")
                .exits(1)
                .item("paths", "wt")["state"],
            state,
            "{damage}"
        );

        lab.recover("repo", &lab.write_tool("repo", "wt/deep/new"));
        lab.write_tool("repo", "wt/deep/new").is_silent();
        assert_eq!(
            lab.sh(
                "wt",
                "git rev-parse HEAD; git branch --show-current; git status --porcelain"
            ),
            format!("{tip}\nwt"),
            "{damage}"
        );
    }
}

#[test]
fn denies_a_moved_worktree_and_a_copy() {
    let lab =
        Lab::with_repo("git worktree add -q ../wt; cd ..; rm wt/README; put wt/work; mv wt moved");
    lab.recover(".", lab.write_tool(".", "moved/file").says("moved"));
    lab.sh(".", "cp -a moved copy");
    lab.recover(".", lab.write_tool(".", "copy/file").says("is a copy of"));

    lab.run(".", "git wt-guard --linked moved copy")
        .exits(0)
        .says("on wt")
        .says("on a detached HEAD");
    for dir in ["moved", "copy"] {
        assert_eq!(lab.sh(dir, "git status --porcelain"), "D README\n?? work");
    }
}

#[test]
fn expects_a_worktree_at_every_shape() {
    let lab = Lab::with_repo("git config upkeep.shape 'trees/*'");
    let below = [
        ".claude/worktrees/a",
        ".gemini/worktrees/a",
        ".omc/agent-worktrees/a",
        "sub/.omx/agent-worktrees/a",
        "trees/a",
    ];
    let elsewhere = [
        "../home/.codex/worktrees/ab12/repo",
        "../home/.cursor/worktrees/repo/a",
        "/tmp/upkeep-never-wt",
        "/private/tmp/a-b-wt",
    ];
    for root in below
        .map(|root| format!("repo/{root}"))
        .into_iter()
        .chain(elsewhere.map(String::from))
    {
        lab.write_tool("repo", &format!("{root}/file"))
            .exits(2)
            .says("is not really there");
    }
    lab.run("repo", "git -c 'upkeep.shape=~/t/*' wt-guard ~/t/a")
        .exits(1);
}

#[test]
fn remembers_a_worktree_that_this_conversation_saw() {
    let lab = Lab::with_repo("git worktree add -q -b topic ../wt");
    lab.write_tool("wt", "wt/file").is_silent();
    lab.sh("repo", "git worktree remove ../wt");
    let mut other = lab.payload("PreToolUse", ".", "Write", json!({"file_path": "wt/file"}));
    other["session_id"] = "../another".into();

    lab.hook(&other).is_silent();
    lab.recover(
        "wt",
        lab.write_tool("wt", "wt/file").says("on the branch topic"),
    );
}

#[test]
fn judges_the_innermost_root_after_symlinks_and_dots() {
    let lab = Lab::with_repo(&format!(
        "{ADD_AGENT}; cd .claude/worktrees/agent-1; git worktree add -q inner; rm -r inner; ln -s $PWD/inner $LAB/link"
    ));
    for file in [
        format!("{AGENT}/inner/file"),
        "link/file".into(),
        format!("{AGENT}/x/../inner/file"),
        format!("{AGENT}/../agent-2/file"),
    ] {
        lab.write_tool("repo", &file).exits(2);
    }
    lab.write_tool("repo", &format!("{AGENT}/inner/../file"))
        .is_silent();
}

#[test]
fn a_long_registry_is_still_read_right() {
    let lab =
        Lab::with_repo("for n in $(seq 40); do git worktree add -q --detach w/$n; done; mkdir src");
    let settle = || {
        wait_until("the list is kept", || {
            lab.write_tool("repo", "repo/src/file").code == 0
                && lab.exists("repo/.git/upkeep/cache/roots")
        })
    };
    for (change, dir) in [
        ("rm w/1/.git", "w/1"),
        ("git worktree move w/2 w/new; rm w/new/.git", "w/new"),
        ("git worktree move w/3 w/far; rm -r w/far", "w/far"),
    ] {
        settle();
        lab.sh("repo", change);
        lab.write_tool("repo", &format!("repo/{dir}/file")).exits(2);
        lab.write_tool("repo", &format!("repo/{dir}/file")).exits(2);
    }
    lab.write_tool("repo", "repo/w/2/file").is_silent();
}

#[test]
fn a_denial_is_logged_and_notified_and_the_notifier_cannot_change_it() {
    let lab = Lab::with_repo(
        "mkfifo ~/gate; git config wt-guard.notify 'cat > ~/told; cat ~/gate; exit 1'",
    );
    lab.write_tool("repo", &format!("{AGENT}/file")).exits(2);
    // The hook has returned while the notifier still waits at the gate.
    lab.sh(".", "echo > ~/gate");
    let told: serde_json::Value = serde_json::from_str(&lab.read("../home/told")).unwrap();
    assert_eq!(
        (&told["version"], &told["state"], &told["root"]),
        (&1.into(), &"missing".into(), &lab.abs(AGENT).into())
    );
    assert_eq!(
        lab.run(".", "git wt-guard log --json")
            .item("events", "file")["tool"],
        "Write"
    );
    lab.run(".", "git wt-guard log")
        .exits(0)
        .says("denied Write");
}

#[test]
fn the_log_is_bounded_and_a_denial_stands_without_it() {
    let lab = Lab::with_repo(
        "mkdir -p ~/.local/state/git-upkeep; yes | head -c 600000 > ~/.local/state/git-upkeep/events.jsonl",
    );
    lab.write_tool("repo", &format!("{AGENT}/file")).exits(2);
    assert!(
        lab.read("../home/.local/state/git-upkeep/events.jsonl")
            .len()
            < 2000
    );
    lab.sh(".", "rm -r ~/.local; touch ~/.local");
    lab.write_tool("repo", &format!("{AGENT}/file"))
        .exits(2)
        .says("DENIED");
}

#[test]
fn the_parent_is_told_of_a_subagent_whose_worktree_is_gone() {
    let lab = Lab::with_repo(ADD_AGENT);
    let mut payload = lab.payload(
        "PostToolUse",
        "repo",
        "Agent",
        json!({"isolation": "worktree"}),
    );
    payload["tool_response"] = json!({"status": "completed", "worktreePath": lab.abs(AGENT)});
    lab.hook(&payload).is_silent();
    lab.sh(AGENT, "rm .git");
    lab.hook(&payload)
        .exits(0)
        .says(r#""additionalContext":"git wt-guard: this subagent may have lost work"#)
        .says("worktree-agent-1");
}
