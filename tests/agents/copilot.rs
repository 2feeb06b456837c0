//! GitHub Copilot CLI.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Reply};
use crate::lab::Lab;
use crate::{completions, packages};

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command {
        let mut command = lab.command(dir, &packages::program(self.name()));
        command
            .env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"))
            .env("COPILOT_MODEL", "mock")
            .env("COPILOT_OFFLINE", "true");
        command.args(["-p", "go", "--allow-all-tools", "--allow-all-paths"]);
        command
    }

    fn write(&self, path: &str, line: &str) -> Reply {
        Reply::Call {
            tool: "create",
            input: json!({"path": path, "file_text": format!("{line}\n")}),
        }
    }

    fn makes_folders(&self) -> bool {
        false
    }

    fn shell(&self, script: &str) -> Reply {
        Reply::Call {
            tool: "bash",
            input: json!({"command": script, "description": "work"}),
        }
    }

    fn encode(&self, reply: &Reply, turn: usize) -> String {
        completions::encode(reply, turn)
    }

    fn news<'a>(&self, request: &'a Value) -> &'a [Value] {
        completions::news(request)
    }
}
