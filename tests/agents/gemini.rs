//! Gemini CLI and the Gemini API.

use std::process::Command;

use serde_json::{Value, json};

use crate::agent::{Agent, Reply, after_last};
use crate::lab::Lab;
use crate::packages;

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn set_up(&self, lab: &Lab) {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        });
        std::fs::create_dir(lab.home.join(".gemini")).unwrap();
        std::fs::write(lab.home.join(".gemini/settings.json"), settings.to_string()).unwrap();
    }

    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command {
        let mut command = lab.command(dir, &packages::program(self.name()));
        command
            .env("GOOGLE_GEMINI_BASE_URL", url)
            .env("GEMINI_API_KEY", "dummy");
        command.args([
            "-m",
            "gemini-2.5-flash",
            "--skip-trust",
            "--include-directories",
            &lab.abs("."),
            "--approval-mode",
            "yolo",
            "-p",
            "go",
        ]);
        command
    }

    fn write(&self, path: &str, line: &str) -> Reply {
        Reply::Call {
            tool: "write_file",
            input: json!({"file_path": path, "content": format!("{line}\n")}),
        }
    }

    fn shell(&self, script: &str) -> Reply {
        Reply::Call {
            tool: "run_shell_command",
            input: json!({"command": script}),
        }
    }

    fn encode(&self, reply: &Reply, _turn: usize) -> String {
        let part = match reply {
            Reply::Call { tool, input } => json!({"functionCall": {"name": tool, "args": input}}),
            Reply::Text(text) => json!({"text": text}),
        };
        let candidate =
            json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
        format!("data: {}\n\n", json!({"candidates": [candidate]}))
    }

    fn news<'a>(&self, request: &'a Value) -> &'a [Value] {
        after_last(&request["contents"], |content| content["role"] == "model")
    }
}
