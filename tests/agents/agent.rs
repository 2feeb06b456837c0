//! What the scenarios need to know about an agent: how to start it, and how its model talks.

use std::process::Command;

use serde_json::Value;

use crate::lab::Lab;

/// One move of the model.
pub enum Reply {
    Call { tool: &'static str, input: Value },
    Text(&'static str),
}

pub trait Agent {
    /// As `install --agent` spells it.
    fn name(&self) -> &'static str;

    /// Writes the settings that a user would have before installing the guard.
    fn set_up(&self, _lab: &Lab) {}

    /// Runs one prompt in `dir` without asking anything, with the model at `url`.
    fn command(&self, lab: &Lab, dir: &str, url: &str) -> Command;

    /// A call of the write tool that creates a file of one line.
    fn write(&self, path: &str, line: &str) -> Reply;

    /// Whether that tool creates the folders above a new file. If not, a model runs `mkdir -p` first.
    fn makes_folders(&self) -> bool {
        true
    }

    fn shell(&self, script: &str) -> Reply;

    /// The response body. `turn` makes its ids unique.
    fn encode(&self, reply: &Reply, turn: usize) -> String;

    /// The part of a request that follows the model's last reply.
    fn news<'a>(&self, request: &'a Value) -> &'a [Value];
}

/// The items after the last one that the model wrote.
pub fn after_last(history: &Value, is_models: impl Fn(&Value) -> bool) -> &[Value] {
    history
        .as_array()
        .expect("a request holds its history")
        .rsplit(is_models)
        .next()
        .unwrap_or_default()
}

/// Server-sent events, each named by its `type`.
pub fn events(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect()
}
