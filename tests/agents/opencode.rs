//! opencode.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Reply};
use crate::lab::Lab;
use crate::{completions, packages};

pub struct Opencode;

impl Agent for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command {
        let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "dummy"});
        let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {"name": "mock"}}});
        let config = json!({"provider": {"mock": provider}, "model": "mock/mock", "permission": "allow", "snapshot": false});
        let mut command = lab.command(dir, &packages::program(self.name()));
        command
            .env("OPENCODE_CONFIG_CONTENT", config.to_string())
            .env("PWD", lab.path(dir))
            .env("npm_config_offline", "true");
        command
            .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
            .env("OPENCODE_DISABLE_AUTOUPDATE", "1");
        command.args(["run", "go"]);
        command
    }

    fn write(&self, path: &str, line: &str) -> Reply {
        Reply::Call {
            tool: "write",
            input: json!({"filePath": path, "content": format!("{line}\n")}),
        }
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
