//! Claude Code and the Messages API.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Reply, after_last, events};
use crate::lab::Lab;
use crate::packages;

pub struct Claude;

impl Claude {
    pub const SUBAGENTS_TASK: &str = "the task of the subagent";

    /// Starts a subagent in a worktree of its own, and waits for it.
    pub fn dispatch() -> Reply {
        Self::subagent(false)
    }

    pub fn dispatch_in_background() -> Reply {
        Self::subagent(true)
    }

    fn subagent(is_in_background: bool) -> Reply {
        let input = json!({
            "description": "work", "prompt": Self::SUBAGENTS_TASK, "subagent_type": "general-purpose",
            "isolation": "worktree", "run_in_background": is_in_background,
        });
        Reply::Call {
            tool: "Agent",
            input,
        }
    }
}

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command {
        let mut command = lab.command(dir, &packages::program(self.name()));
        command
            .env("ANTHROPIC_BASE_URL", url)
            .env("ANTHROPIC_API_KEY", "dummy");
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_TMPDIR", &lab.home);
        command.args([
            "-p",
            "go",
            "--permission-mode",
            "acceptEdits",
            "--add-dir",
            &lab.abs("."),
            "--allowedTools",
            "Bash",
        ]);
        command
    }

    fn write(&self, path: &str, line: &str) -> Reply {
        Reply::Call {
            tool: "Write",
            input: json!({"file_path": path, "content": format!("{line}\n")}),
        }
    }

    fn shell(&self, script: &str) -> Reply {
        Reply::Call {
            tool: "Bash",
            input: json!({"command": script}),
        }
    }

    fn encode(&self, reply: &Reply, turn: usize) -> String {
        let (block, delta, stop) = match reply {
            Reply::Call { tool, input } => (
                json!({"type": "tool_use", "id": format!("toolu_{turn}"), "name": tool, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
            Reply::Text(text) => (
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": text}),
                "end_turn",
            ),
        };
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        let message = json!({
            "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": "mock",
            "content": [], "usage": usage,
        });
        events(&[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    }

    fn news<'a>(&self, request: &'a Value) -> &'a [Value] {
        after_last(&request["messages"], |message| {
            message["role"] == "assistant"
        })
    }
}
