//! `git wt-guard`.

use serde_json::{Value, json};

use crate::transcript::Transcript;

/// `repo`, and beside it the worktree `wt` with a commit of its own.
const WORKTREE: &str = "git init -q --template= repo; cd repo; commit README; git worktree add -q ../wt; cd ../wt; commit work";

/// Each way for a worktree to be unsound, and the folder that is then judged.
const DAMAGE: [(&str, &str); 7] = [
    ("rm -r missing", "missing"),
    ("rm ghost/.git", "ghost"),
    ("put invalid/.git junk", "invalid"),
    ("rm -r repo/.git/worktrees/orphaned", "orphaned"),
    ("mv old moved", "moved"),
    ("cp -a wt copied", "copied"),
    ("rm foreign/.git; git init -q foreign", "foreign"),
];

/// A scene with a folder for each unsound state, named after it.
fn damaged() -> Transcript {
    let t = Transcript::of(WORKTREE);
    t.given("repo", "for name in missing ghost invalid orphaned old foreign; do git worktree add -q ../$name; done");
    for (script, _) in DAMAGE {
        t.given(".", script);
    }
    t
}

/// Gives the hook a call that an agent makes in `repo`. The transcript shows it by `name`.
fn hook(t: &mut Transcript, name: &str, event: &str, tool: &str, more: Value) {
    let mut payload = json!({"session_id": "s1", "hook_event_name": event, "cwd": t.lab.abs("repo"), "tool_name": tool});
    for (key, value) in more.as_object().unwrap() {
        payload[key] = value.clone();
    }
    t.lab.write(name, payload.to_string());
    t.once(".", &format!("git wt-guard hook < {name}"));
}

fn writing(file: &str) -> Value {
    json!({"tool_input": {"file_path": file}})
}

#[test]
fn check_passes() {
    let mut t = Transcript::of(WORKTREE);
    t.given(
        "repo",
        "git init -q .claude/worktrees/whole; git worktree add -q --detach ../detached",
    );
    t.reads("wt", "git wt-guard");
    t.reads(".", "git wt-guard check --linked --branch wt wt/work");
    t.reads(
        ".",
        "git wt-guard check detached repo repo/.claude/worktrees/whole .",
    );
    t.once("wt", "git wt-guard -q");
    t.once("wt", "git wt-guard -v");
    t.compare();
}

#[test]
fn check_fails() {
    let mut t = damaged();
    for (_, folder) in DAMAGE {
        t.reads("repo", &format!("git wt-guard check ../{folder}"));
    }
    t.reads("repo", "git wt-guard check .claude/worktrees/never");
    t.reads("repo", "git wt-guard check --linked");
    t.reads("wt", "git wt-guard check --branch other");
    t.reads("repo", "git wt-guard ../wt ../ghost");
    t.once("repo", "git wt-guard -q ../wt ../ghost");
    t.given(
        "wt",
        "git config extensions.worktreeConfig true; git config --worktree core.worktree $LAB/repo",
    );
    t.reads("wt", "git wt-guard check");
    t.compare();
}

#[test]
fn hook_allows() {
    let mut t = Transcript::of(WORKTREE);
    hook(&mut t, "sound", "PreToolUse", "Write", writing("../wt/new"));
    hook(&mut t, "unguarded", "PreToolUse", "Edit", writing("README"));
    t.given(".", "rm -r wt");
    hook(
        &mut t,
        "unknown-tool",
        "PreToolUse",
        "Read",
        writing("../wt/new"),
    );
    let recovery =
        json!({"cwd": t.lab.abs("wt"), "tool_input": {"command": "git wt-guard restore ."}});
    hook(&mut t, "recovery", "PreToolUse", "Bash", recovery);
    t.reads(".", "git wt-guard log");
    t.compare();
}

#[test]
fn hook_denies_in_each_state() {
    let mut t = damaged();
    for (_, folder) in DAMAGE {
        let target = writing(&format!("../{folder}/new"));
        hook(
            &mut t,
            &format!("write-to-{folder}"),
            "PreToolUse",
            "Write",
            target,
        );
    }
    let target = writing(".claude/worktrees/never/new");
    hook(&mut t, "never-created", "PreToolUse", "Write", target);
    t.compare();
}

#[test]
fn hook_denies_each_agent_and_logs_it() {
    let mut t = Transcript::of(WORKTREE);
    t.given(".", "rm -r wt");
    let shell = json!({"tool_input": {"command": "cd ../wt && make"}});
    let patch = json!({"tool_input": {"command": "*** Begin Patch\n*** Add File: ../wt/new\n+x\n*** End Patch"}});
    hook(&mut t, "claude-shell", "PreToolUse", "Bash", shell.clone());
    hook(&mut t, "codex-patch", "PreToolUse", "apply_patch", patch);
    hook(
        &mut t,
        "gemini-write",
        "BeforeTool",
        "write_file",
        writing("../wt/new"),
    );
    hook(
        &mut t,
        "gemini-shell",
        "BeforeTool",
        "run_shell_command",
        shell,
    );
    t.once(".", "git wt-guard hook --json < claude-shell");
    t.once(".", "git wt-guard hook -n -q < claude-shell");
    t.reads(".", "git wt-guard log");
    t.compare();
}

#[test]
fn hook_cannot_read_the_payload() {
    let mut t = Transcript::of(WORKTREE);
    t.reads(".", "git wt-guard hook");
    t.once(".", "echo '{\"tool_name\": ' | git wt-guard hook");
    hook(
        &mut t,
        "no-target",
        "PreToolUse",
        "Write",
        json!({"tool_input": {}}),
    );
    t.reads(".", "git wt-guard log");
    t.compare();
}

#[test]
fn hook_reports_on_a_subagent() {
    let mut t = Transcript::of(WORKTREE);
    let returned = json!({"tool_input": {}, "tool_response": {"status": "completed", "worktreePath": t.lab.abs("wt")}});
    hook(&mut t, "sound", "PostToolUse", "Agent", returned.clone());
    t.given(".", "rm wt/.git");
    hook(&mut t, "ghost", "PostToolUse", "Agent", returned);
    t.reads(".", "git wt-guard log");
    t.compare();
}

#[test]
fn checkpoints() {
    let mut t = Transcript::of(WORKTREE);
    t.given("wt", "put new; put work edited");
    hook(
        &mut t,
        "written",
        "PostToolUse",
        "Write",
        writing("../wt/new"),
    );
    t.given("wt", "dd if=/dev/null of=huge bs=1048576 seek=40");
    hook(
        &mut t,
        "too-large",
        "PostToolUse",
        "Write",
        writing("../wt/huge"),
    );
    t.reads("repo", "git fresh undo --list");
    t.given(".", "rm -r wt; put wt/new rewritten");
    hook(&mut t, "ghost", "PreToolUse", "Write", writing("../wt/new"));
    t.changes("repo", "git wt-guard restore ../wt");
    t.compare();
}

#[test]
fn install_and_uninstall() {
    // With only git and our own binaries on the PATH, no agent of the host counts as set up.
    let guard = "PATH=$(dirname \"$(command -v git-wt-guard)\"):$LAB/../tools git wt-guard";
    let mut t = Transcript::of("");
    t.changes(".", &format!("{guard} install"));
    t.changes(".", "git wt-guard install --agent claude");
    t.changes(
        ".",
        "git wt-guard install --agent codex,gemini --checkpoints",
    );
    t.changes(".", "git wt-guard uninstall --checkpoints");
    t.changes(".", "git wt-guard uninstall");
    t.writes(".", "git wt-guard uninstall --agent claude");
    t.given(".", "rm -r ~/.claude ~/.gemini");
    t.once(".", &format!("{guard} install"));
    t.once(".", "git wt-guard uninstall -q");
    t.compare();
}

#[test]
fn install_in_a_project() {
    let mut t = Transcript::of(WORKTREE);
    t.changes(
        "repo",
        "git wt-guard install --project --agent claude,codex,gemini",
    );
    t.changes("repo", "git wt-guard uninstall --project");
    t.reads(".", "git wt-guard install --project --agent claude");
    t.given(".", "put ~/.claude/settings.json '[]'");
    t.changes(".", "git wt-guard install --agent claude,codex");
    t.compare();
}

#[test]
fn add() {
    let mut t = Transcript::of(WORKTREE);
    t.changes("repo", "git wt-guard add ../new -b topic wt");
    t.once("repo", "git wt-guard add -q ../quiet");
    t.reads("repo", "git wt-guard add ../new -b again");
    t.given(".", "put full/file");
    t.reads("repo", "git wt-guard add ../full");
    t.reads("repo", "git wt-guard add ../other -b topic");
    t.reads(".", "git wt-guard add other");
    t.compare();
}

#[test]
fn restore_rebuilds() {
    let mut t = Transcript::of(WORKTREE);
    t.changes("repo", "git wt-guard restore ../wt");
    t.given(".", "rm -r wt");
    t.changes("repo", "git wt-guard restore ../wt");
    t.given("repo", "git worktree remove ../wt; git switch -q wt");
    t.changes("repo", "git wt-guard restore ../wt --branch wt");
    t.given("repo", "put .claude/worktrees/never/file");
    t.reads("repo", "git wt-guard restore .claude/worktrees/never");
    t.changes(
        "repo",
        "git wt-guard restore .claude/worktrees/never --branch new",
    );
    t.reads("repo", "git wt-guard restore README");
    t.compare();
}

#[test]
fn restore_relinks() {
    let mut t = damaged();
    for folder in ["ghost", "invalid", "moved"] {
        t.changes("repo", &format!("git wt-guard restore ../{folder}"));
    }
    t.compare();
}

#[test]
fn restore_registers_anew() {
    let mut t = damaged();
    for folder in ["orphaned", "copied", "foreign"] {
        t.changes("repo", &format!("git wt-guard restore ../{folder}"));
    }
    t.compare();
}

#[test]
fn usage_errors() {
    let mut t = Transcript::of(WORKTREE);
    for arguments in [
        "--no-such-flag",
        "--linked log",
        "add",
        "restore",
        "install --agent nobody",
        "restore .claude/worktrees/never --branch a..b",
    ] {
        t.reads("repo", &format!("git wt-guard {arguments}"));
    }
    t.compare();
}
