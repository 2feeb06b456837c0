//! The Chat Completions API, which Copilot CLI and opencode speak.

use serde_json::{Value, json};

use crate::agent::{Reply, after_last};

pub fn encode(reply: &Reply, turn: usize) -> String {
    let (delta, finish) = match reply {
        Reply::Call { tool, input } => {
            let function = json!({"name": tool, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": format!("call_{turn}"), "type": "function", "function": function});
            (
                json!({"role": "assistant", "tool_calls": [call]}),
                "tool_calls",
            )
        }
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        json!({
            "id": format!("chat_{turn}"), "object": "chat.completion.chunk", "created": 1, "model": "mock",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    format!(
        "data: {}\n\ndata: {}\n\ndata: [DONE]\n\n",
        chunk(delta, None),
        chunk(json!({}), Some(finish))
    )
}

pub fn news(request: &Value) -> &[Value] {
    after_last(&request["messages"], |message| {
        message["role"] == "assistant"
    })
}
