use serde_json::json;

use super::AGENT;
use crate::lab::Lab;

#[test]
fn knows_every_write_tool_of_the_three_agents() {
    let lab = Lab::with_repo("");
    for (file, exit) in [("honest.txt", 0), (".claude/worktrees/gone/file", 2)] {
        let patch = |header: &str| json!({"command": format!("*** Begin Patch\n*** Add File: a\n+*** Add File: .omc/agent-worktrees/x/y\n{header}\n*** End Patch\n")});
        for (event, tool, input) in [
            (
                "PreToolUse",
                "Edit",
                json!({"file_path": file, "old_string": "a", "new_string": "b"}),
            ),
            (
                "PreToolUse",
                "MultiEdit",
                json!({"file_path": file, "edits": [{"old_string": "a"}]}),
            ),
            (
                "PreToolUse",
                "NotebookEdit",
                json!({"notebook_path": file, "new_source": "2"}),
            ),
            (
                "PreToolUse",
                "apply_patch",
                patch(&format!("*** Add File: {file}")),
            ),
            (
                "PreToolUse",
                "apply_patch",
                patch(&format!("  *** Update File: {file} \r")),
            ),
            (
                "PreToolUse",
                "apply_patch",
                patch(&format!("*** Delete File: {file}")),
            ),
            (
                "PreToolUse",
                "apply_patch",
                patch(&format!("*** Update File: b\n*** Move to: {file}")),
            ),
            (
                "BeforeTool",
                "write_file",
                json!({"file_path": file, "content": "x"}),
            ),
            ("BeforeTool", "replace", json!({"file_path": file})),
            (
                "BeforeTool",
                "run_shell_command",
                json!({"command": "ls", "dir_path": file}),
            ),
        ] {
            assert_eq!(
                lab.hook(&lab.payload(event, "repo", tool, input))
                    .exits(exit)
                    .stdout,
                ""
            );
        }
    }
}

#[test]
fn a_shell_tool_is_judged_by_its_directory_and_its_first_words() {
    let lab = Lab::with_repo("mkdir -p .claude/worktrees/agent-1");
    for (cwd, command, exit) in [
        (AGENT, "git reset --hard", 2),
        (AGENT, "cd .. && ls", 2),
        (AGENT, "git wt-guard log; git reset --hard", 2),
        (AGENT, "git wt-guard uninstall", 2),
        (
            "repo",
            "cd .claude/worktrees/agent-1 && git commit -am x",
            2,
        ),
        ("repo", "git -C '.claude/worktrees/agent-1' reset --hard", 2),
        (AGENT, "cd ../../..", 0),
        (AGENT, "git wt-guard check", 0),
        ("repo", "ls .claude/worktrees/agent-1", 0),
        (
            "repo",
            "git worktree add .claude/worktrees/new && cd .claude/worktrees/new",
            0,
        ),
        ("repo", "echo 'unclosed", 0),
    ] {
        assert_eq!(lab.shell_tool(cwd, command).code, exit, "{command}");
    }
}

#[test]
fn unknown_tools_and_events_pass() {
    let lab = Lab::with_repo("");
    lab.tool(AGENT, "Read", json!({"file_path": "file"}))
        .is_silent();
    lab.tool(AGENT, "mcp__any", json!("text")).is_silent();
    lab.hook(&json!({"hook_event_name": "SessionStart", "cwd": lab.abs(AGENT)}))
        .is_silent();
    lab.hook(&lab.payload("PostToolUse", AGENT, "Write", json!({"file_path": "file"})))
        .is_silent();
}

#[test]
fn whatever_cannot_be_judged_is_exit_2_with_a_reason() {
    let lab = Lab::with_repo("");
    let write = |input: &str| {
        format!(
            r#"{{"hook_event_name":"PreToolUse","cwd":"{}","tool_name":"Write","tool_input":{input}}}"#,
            lab.abs("repo")
        )
    };
    let deep = format!(
        r#"{{"file_path":"a","x":{}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    let long = format!(r#"{{"file_path":"{}"}}"#, "a/".repeat(100_000));
    let inputs = [
        "{}",
        "null",
        r#"{"file_path":7}"#,
        r#"{"file_path":"a\u0000b"}"#,
        &deep,
        &long,
    ];
    for payload in ["", "{}", "[]", "null", "\0\u{1}", &write("{}")[..40]]
        .map(String::from)
        .into_iter()
        .chain(inputs.map(write))
    {
        lab.write("payload", payload);
        lab.run(".", "git wt-guard hook < payload")
            .exits(2)
            .says("cannot judge it");
    }
    lab.run(".", "git wt-guard hook < /dev/zero")
        .exits(2)
        .says("larger than 256 MiB");
    lab.write("payload", write(r#"{"file_path":"src/a"}"#));
    lab.run(".", "git -c upkeep.shape='*' wt-guard hook < payload")
        .exits(2)
        .says("upkeep.shape");
    lab.run(
        ".",
        "echo '[upkeep' >> repo/.git/config; git wt-guard hook < payload",
    )
    .exits(2)
    .says("config");
}

#[test]
fn a_huge_or_oddly_encoded_payload_is_judged_like_any_other() {
    let lab = Lab::with_repo("");
    let payload = |content: &str| {
        lab.payload(
            "PreToolUse",
            "repo",
            "Write",
            json!({"content": "@", "file_path": "a"}),
        )
        .to_string()
        .replace('@', content)
    };
    for text in [
        payload(&"x".repeat(50 << 20)),
        payload(r"\ud83d [[["),
        format!("\u{feff}{}\r\n", payload("")),
    ] {
        lab.write("payload", text);
        lab.run(".", "git wt-guard hook < payload").is_silent();
    }
}
