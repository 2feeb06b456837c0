//! Codex and the Responses API.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Reply, after_last, events};
use crate::lab::Lab;
use crate::packages;

pub struct Codex {
    /// Stands for the user's approval under `/hooks`, which only the interactive program offers.
    pub trusts_hooks: bool,
}

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command {
        let mut command = lab.command(dir, &packages::program(self.name()));
        let provider = format!(
            "model_providers.mock={{name='mock', base_url='{url}/v1', wire_api='responses'}}"
        );
        command.args([
            "exec",
            "-m",
            "gpt-5.5",
            "-c",
            "model_provider=mock",
            "-c",
            &provider,
        ]);
        // A login shell would reset the PATH, on which git finds our commands.
        command.args(["-c", "allow_login_shell=false"]);
        command.args(
            self.trusts_hooks
                .then_some("--dangerously-bypass-hook-trust"),
        );
        // Its sandbox would stop some ghost writes, and so hide whether the guard does.
        command.args(["-s", "danger-full-access", "go"]);
        command
    }

    fn write(&self, path: &str, line: &str) -> Reply {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n");
        Reply::Call {
            tool: "apply_patch",
            input: patch.into(),
        }
    }

    fn shell(&self, script: &str) -> Reply {
        Reply::Call {
            tool: "exec_command",
            input: json!({"cmd": script, "yield_time_ms": 30_000}),
        }
    }

    fn encode(&self, reply: &Reply, turn: usize) -> String {
        let id = format!("call_{turn}");
        let item = match reply {
            Reply::Call {
                tool,
                input: Value::String(input),
            } => {
                json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": input})
            }
            Reply::Call { tool, input } => {
                json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
            }
            Reply::Text(text) => {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
            }
        };
        let response = json!({"id": format!("resp_{turn}")});
        events(&[
            json!({"type": "response.created", "response": response}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": response}),
        ])
    }

    fn news<'a>(&self, request: &'a Value) -> &'a [Value] {
        after_last(&request["input"], |item| {
            item["type"] == "custom_tool_call" || item["type"] == "function_call"
        })
    }
}
