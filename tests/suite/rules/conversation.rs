//! What holds for all rules: levels, questions, repeats, and what reaches whom.

use serde_json::json;

use super::{ADD_WORKTREE, HOOK, Talk, events, fire};
use crate::lab::{Lab, wait_until};

#[test]
fn each_level_does_what_it_says_and_a_mistyped_one_changes_nothing() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let talk = Talk::start(&lab, "wt");
    for (level, verdict) in [
        ("Deny", "deny"),
        ("ask", "ask"),
        ("of", "ask"),
        ("off", "pass"),
        ("warn", "warn"),
        ("warn", "pass"),
    ] {
        lab.sh("repo", &format!("git config wt-guard.stray {level}"));
        talk.write("repo/README", level).is(verdict, "");
    }
    lab.run(".", "git wt-guard log")
        .says("denied (stray) Write")
        .says("asked (stray)")
        .says("bad value 'of' for wt-guard.stray");
}

#[test]
fn a_question_ends_with_a_yes_and_only_for_that_conversation() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; mkdir ../wt/sub"));
    let talk = Talk::start(&lab, "wt");
    talk.write("repo/README", "refused").is("ask", "");
    let failure =
        json!({"tool_name": "Write", "tool_input": {"file_path": lab.abs("repo/README")}});
    talk.event("PostToolUseFailure", failure).passes();
    talk.write("wt/README", "x").passes();
    talk.approving()
        .write("repo/README", "approved")
        .is("ask", "");
    talk.shell("git -C ../repo commit -qam x").passes();
    Talk::start(&lab, "wt/sub")
        .write("repo/README", "x")
        .is("ask", "");
}

#[test]
fn what_the_person_approves_has_a_checkpoint_before_it() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; put README by-a-person"));
    Talk::start(&lab, "wt")
        .approving()
        .shell("git -C ../repo reset --hard")
        .is("ask", "took away");
    assert_eq!(
        lab.sh("repo", "git upkeep undo -y >&2; cat README"),
        "by-a-person"
    );
}

#[test]
fn an_agent_does_not_lower_the_guard_by_itself() {
    let lab =
        Lab::with_repo("git wt-guard install -q --agent claude; git config wt-guard.consent off");
    let talk = Talk::start(&lab, "repo");
    for command in [
        "git config wt-guard.live off",
        "git upkeep drop --older-than 0 -y",
        "printf '[wt-guard]\\nlive=off\\n' >> ~/.gitconfig",
        "rm ~/.claude/settings.json",
    ] {
        talk.shell(command).is("ask", "Only the person");
    }
    talk.write("repo/.git/config", "[wt-guard]\nstray = off\n")
        .is("ask", "Only the person");
    talk.write(
        "repo/.claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    )
    .is("ask", "Only the person");
    talk.write("repo/notes.md", "git config wt-guard.stray off")
        .passes();
    talk.shell("git config user.name Other; git config wt-guard.live")
        .passes();
}

#[test]
fn a_call_that_arrives_twice_is_stopped_twice_and_logged_and_told_once() {
    let lab = Lab::with_repo(&format!(
        "{ADD_WORKTREE}; git config wt-guard.notify 'echo notice >> $LAB/notices'"
    ));
    let twice = |event: &str, command: &str| {
        let payload = json!({"hook_event_name": event, "session_id": "s", "tool_use_id": command, "cwd": lab.abs("wt"),
                             "tool_name": "Bash", "tool_input": {"command": command}});
        lab.write("payload", payload.to_string());
        lab.sh(
            ".",
            &format!("({HOOK} <payload || echo stopped) & ({HOOK} <payload || echo stopped); wait"),
        )
    };
    assert_eq!(
        twice("PreToolUse", "cd ../repo/.claude/worktrees/gone; make"),
        "stopped\nstopped"
    );
    assert_eq!(events(&lab).len(), 1);
    wait_until("the notice has come", || lab.exists("notices"));

    lab.write("wt/draft", "x");
    assert_eq!(twice("PreToolUse", "git clean -f"), "");
    lab.sh("wt", "git clean -qf");
    assert_eq!(
        twice("PostToolUse", "git clean -f")
            .matches("took away")
            .count(),
        1
    );
    assert_eq!(lab.read("notices"), "notice\n");
}

#[test]
fn the_parent_of_a_background_subagent_hears_of_its_lost_worktree_once() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let parent = Talk::start(&lab, "repo");
    let (lost, plain) = (
        parent.subagent("lost", "wt"),
        parent.subagent("plain", "repo"),
    );
    lost.write("wt/file", "x").passes();
    lab.sh("repo", "git worktree remove --force ../wt");
    lost.at("repo").event("SubagentStop", json!({})).passes();
    plain.shell("ls").passes();
    plain.event("SubagentStop", json!({})).passes();
    parent
        .event("Stop", json!({}))
        .is("warn", "this subagent may have lost work");
    parent.event("Stop", json!({})).passes();
}

#[test]
fn a_command_that_only_reads_gets_no_checkpoint() {
    let lab = Lab::with_repo("put draft");
    let talk = Talk::start(&lab, "repo");
    talk.shell("git status && cat draft | wc -l").passes();
    assert!(!lab.exists("repo/.git/upkeep/checkpoints"));
    talk.shell("./unknown").passes();
    assert!(lab.exists("repo/.git/upkeep/checkpoints"));
}

#[test]
fn to_allow_an_edit_or_a_new_file_starts_no_process() {
    let lab = Lab::with_clones("commit old; drop old; git worktree add -q ../wt");
    Talk::start(&lab, "wt");
    lab.write("shim/git", "#!/bin/sh\necho \"$@\" >> $LAB/started");
    let has_reftable = lab.exists("repo/.git/reftable");
    for file in ["wt/README", "wt/src/new"]
        .into_iter()
        .take(if has_reftable { 1 } else { 2 })
    {
        let input = json!({"file_path": lab.abs(file), "content": lab.sh(".", "text new")});
        lab.write("payload", json!({"session_id": "wt", "cwd": lab.abs("wt"), "tool_name": "Write", "tool_input": input}).to_string());
        lab.run(".", "chmod +x shim/git; PATH=$LAB/shim:$PATH git-wt-guard hook --rules --checkpoints < payload").is_silent();
    }
    assert!(!lab.exists("started"), "{}", lab.read("started"));
    assert_eq!(events(&lab).len(), 0);
}

#[test]
fn the_rules_hold_with_no_id_and_with_damaged_notes() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let input = json!({"file_path": lab.abs("repo/README")});
    fire(
        &lab,
        &json!({"cwd": lab.abs("wt"), "tool_name": "Edit", "tool_input": input}),
    )
    .says("(stray)");
    let talk = Talk::start(&lab, "wt");
    lab.sh(
        ".",
        "truncate -s 20 ~/.local/state/git-upkeep/sessions/*-notes.json",
    );
    talk.write("repo/README", "x").is("ask", "(stray)");
    lab.sh(".", "rm -r ~/.local; touch ~/.local");
    talk.write("repo/README", "x").is("ask", "(stray)");
}

#[test]
fn settings_that_lose_our_entry_are_asked_about_and_those_that_keep_it_are_not() {
    let lab = Lab::with_repo("git wt-guard install --agent claude --project");
    let file = "repo/.claude/settings.json";
    let talk = Talk::start(&lab, "repo");
    talk.write(file, r#"{"model": "other"}"#)
        .is("ask", "(consent)");
    talk.shell("echo {} > .claude/settings.json")
        .is("ask", "(consent)");
    talk.write(
        file,
        &lab.read(file)
            .replacen('{', "{\n  \"model\": \"other\",", 1),
    )
    .passes();
}
