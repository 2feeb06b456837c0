//! Each agent's payloads and replies.

use serde_json::{Value, json};

use super::{ADD_WORKTREE, DELETE_HELPER, fire};
use crate::lab::Lab;

/// Gives what marks an agent's payload, with its keys for the event, the tool and the tool's input.
fn payload(agent: &str, is_before: bool, cwd: &str, tool: &str, input: Value) -> Value {
    let pick = |before, after| if is_before { before } else { after };
    let mut payload = match agent {
        "copilot, camel case" => {
            let result = (!is_before).then(|| json!({"resultType": "success"}));
            return json!({"sessionId": "s", "timestamp": 1, "cwd": cwd, "toolName": tool, "toolArgs": input.to_string(), "toolResult": result});
        }
        "codex" => {
            json!({"turn_id": "1", "cwd": cwd, "hook_event_name": pick("PreToolUse", "PostToolUse")})
        }
        "gemini" => {
            json!({"timestamp": "t", "cwd": cwd, "hook_event_name": pick("BeforeTool", "AfterTool")})
        }
        "copilot" | "vs code" => {
            json!({"timestamp": "t", "cwd": cwd, "hook_event_name": pick("PreToolUse", "PostToolUse")})
        }
        "cursor" => {
            json!({"cursor_version": "1", "workspace_roots": [cwd], "hook_event_name": pick("preToolUse", "postToolUse")})
        }
        "opencode" => {
            json!({"cwd": cwd, "hook_event_name": pick("tool.execute.before", "tool.execute.after")})
        }
        _ => json!({"cwd": cwd, "hook_event_name": pick("PreToolUse", "PostToolUse")}),
    };
    payload["session_id"] = agent.into();
    payload["tool_name"] = tool.into();
    payload["tool_input"] = input;
    payload
}

/// Gives each agent's ways to create a file.
fn writes(file: &str, text: &str) -> Vec<(&'static str, &'static str, Value)> {
    let added: String = text.lines().flat_map(|line| ["+", line, "\n"]).collect();
    let patch = format!("*** Begin Patch\n*** Add File: {file}\n{added}*** End Patch\n");
    vec![
        (
            "claude",
            "Write",
            json!({"file_path": file, "content": text}),
        ),
        ("codex", "apply_patch", json!({"command": patch})),
        (
            "gemini",
            "write_file",
            json!({"file_path": format!("@{}", file.replace('o', "%6f")), "content": text}),
        ),
        ("copilot", "Write", json!({"path": file, "file_text": text})),
        ("copilot", "Edit", json!(patch)),
        (
            "copilot, camel case",
            "create",
            json!({"path": file, "file_text": text}),
        ),
        (
            "vs code",
            "create_file",
            json!({"filePath": file, "content": text}),
        ),
        ("vs code", "apply_patch", json!({"input": patch})),
        (
            "vs code",
            "multi_replace_string_in_file",
            json!({"replacements": [{"filePath": file, "newString": text}]}),
        ),
        (
            "cursor",
            "Write",
            json!({"file_path": file, "content": text}),
        ),
        (
            "opencode",
            "write",
            json!({"filePath": file, "content": text}),
        ),
        ("opencode", "apply_patch", json!({"patchText": patch})),
    ]
}

const SHELLS: [(&str, &str); 9] = [
    ("claude", "Bash"),
    ("claude", "Monitor"),
    ("codex", "Bash"),
    ("gemini", "run_shell_command"),
    ("copilot", "Bash"),
    ("copilot, camel case", "bash"),
    ("vs code", "run_in_terminal"),
    ("cursor", "Shell"),
    ("opencode", "bash"),
];

/// Gives the JSON pointer at which an agent looks for a question, if it can put one.
fn place_of_question(agent: &str) -> Option<&'static str> {
    match agent {
        "claude" | "vs code" => Some("/hookSpecificOutput/permissionDecision"),
        "copilot" | "copilot, camel case" => Some("/permissionDecision"),
        _ => None,
    }
}

#[track_caller]
fn assert_stopped(lab: &Lab, agent: &str, payload: &Value, rule: &str) {
    let outcome = fire(lab, payload);
    match place_of_question(agent) {
        Some(place) => {
            let reply: Value = serde_json::from_str(&outcome.exits(0).says(rule).stdout).unwrap();
            assert_eq!(reply.pointer(place), Some(&json!("ask")), "{payload}");
        }
        None => assert!(outcome.exits(2).stderr.contains(rule), "{payload}"),
    }
}

#[test]
fn every_write_tool_passes_when_all_is_well_and_is_stopped_when_not() {
    let lab = Lab::with_repo(DELETE_HELPER);
    let before = |agent, tool, input| payload(agent, true, &lab.abs("repo"), tool, input);
    for (agent, tool, input) in writes("new", "x") {
        fire(&lab, &before(agent, tool, input)).is_silent();
    }
    for (agent, tool, input) in writes("copy", &lab.sh(".", "text helper")) {
        assert_stopped(&lab, agent, &before(agent, tool, input), "(resurrection)");
    }
    for (agent, tool, input) in writes(".claude/worktrees/gone/file", "x") {
        lab.write("payload", before(agent, tool, input).to_string());
        let denial = lab.run(".", "git wt-guard hook < payload");
        assert!(
            denial.exits(2).stderr.contains("not really there"),
            "{denial}"
        );
        assert_eq!(
            denial.stdout.contains(r#""permissionDecision":"deny""#),
            agent.starts_with("copilot") || agent == "vs code",
            "{agent}"
        );
    }
}

#[test]
fn every_shell_tool_is_judged() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    for (agent, tool) in SHELLS {
        let run = |command: &str| {
            payload(
                agent,
                true,
                &lab.abs("wt"),
                tool,
                json!({"command": command, "cwd": ""}),
            )
        };
        fire(&lab, &run("git commit -am x")).is_silent();
        assert_stopped(&lab, agent, &run("git -C ../repo reset --hard"), "(stray)");
        fire(&lab, &run("cd .worktrees/gone && make"))
            .exits(2)
            .says("not really there");
    }
}

#[test]
fn a_warning_reaches_each_model_at_a_moment_when_it_listens() {
    let lab = Lab::with_repo(&format!("{ADD_WORKTREE}; git config wt-guard.stray warn"));
    for (agent, tool) in SHELLS.into_iter().filter(|(_, tool)| *tool != "Monitor") {
        let (is_before, place) = match agent {
            "claude" | "vs code" => (true, "/hookSpecificOutput/additionalContext"),
            "copilot" | "copilot, camel case" => (true, "/additionalContext"),
            "cursor" => (false, "/additional_context"),
            _ => (false, "/hookSpecificOutput/additionalContext"),
        };
        for moment in [true, false] {
            let outcome = fire(
                &lab,
                &payload(
                    agent,
                    moment,
                    &lab.abs("wt"),
                    tool,
                    json!({"command": "touch ../repo/new"}),
                ),
            );
            if moment == is_before {
                let reply: Value = serde_json::from_str(&outcome.says("(stray)").stdout).unwrap();
                assert!(reply.pointer(place).is_some(), "{agent}: {reply}");
            } else {
                outcome.is_silent();
            }
        }
    }
}

#[test]
fn a_shape_that_we_do_not_know_is_judged_by_the_folder_alone() {
    let lab = Lab::with_repo("mkdir -p .worktrees/ghost");
    for (agent, tool, input) in [
        ("claude", "Write", json!({"target": "a"})),
        ("claude", "Bash", json!({"command": ["ls"]})),
        ("copilot", "Edit", json!("a diff of some other kind")),
        ("cursor", "Write", json!({"uri": "a"})),
        ("vs code", "apply_patch", json!({"edits": []})),
        ("opencode", "bash", json!({"script": "ls"})),
    ] {
        fire(
            &lab,
            &payload(agent, true, &lab.abs("repo"), tool, input.clone()),
        )
        .is_silent();
        fire(
            &lab,
            &payload(agent, true, &lab.abs("repo/.worktrees/ghost"), tool, input),
        )
        .exits(2);
    }
    fire(
        &lab,
        &json!({"agent_action_name": "pre_write_code", "tool_info": {}}),
    )
    .is_silent();
    fire(
        &lab,
        &json!({"cursor_version": "9", "hook_event_name": "preToolUse", "workspace_roots": [{}]}),
    )
    .is_silent();
}

#[test]
fn a_tool_that_does_not_touch_this_machine_passes() {
    let lab = Lab::with_repo("mkdir -p .worktrees/ghost");
    let in_ghost =
        |agent, tool, input| payload(agent, true, &lab.abs("repo/.worktrees/ghost"), tool, input);
    for key in ["tool_target_is_remote", "review_only"] {
        for (value, status) in [(true, 0), (false, 2)] {
            let mut payload = in_ghost("codex", "Bash", json!({"command": "make"}));
            payload[key] = value.into();
            fire(&lab, &payload).exits(status);
        }
    }
    fire(
        &lab,
        &in_ghost(
            "claude",
            "Monitor",
            json!({"ws": {"url": "ws://localhost"}}),
        ),
    )
    .is_silent();
}

#[test]
fn cursor_can_ask_before_a_command_and_may_have_several_checkouts_open() {
    let lab = Lab::with_repo(ADD_WORKTREE);
    let mut payload = json!({"cursor_version": "1", "conversation_id": "c", "hook_event_name": "beforeShellExecution",
                             "workspace_roots": [lab.abs("wt")], "cwd": "", "command": "rm ../repo/README"});
    fire(&lab, &payload).exits(0).says(r#""permission":"ask""#);
    payload["workspace_roots"] = json!([lab.abs("wt"), lab.abs("repo")]);
    fire(&lab, &payload).is_silent();
}
