//! What we answer, and the forms of a reply that several agents share.
//!
//! No reply ever says "allow", since that would skip the agent's own question to the person.

use serde::Serialize;

/// Each has the text that goes with it.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The call goes on, and the text is added to the model's context.
    Tell(String),
    /// The person decides.
    Ask(String),
    Deny(String),
}

#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub status: u8,
}

impl Reply {
    /// The agents let a call through on exit 1 and on an empty stderr, so a denial is always exit 2 with a reason.
    pub fn denial(reason: &str) -> Self {
        Self {
            stdout: None,
            stderr: Some(reason.into()),
            status: 2,
        }
    }

    pub(super) fn of_json(document: &impl Serialize) -> Self {
        // Our documents hold only strings, so encoding cannot fail.
        Self {
            stdout: serde_json::to_string(document).ok(),
            ..Self::default()
        }
    }

    /// Gives the reply as Claude Code takes it. Most others understand that too.
    pub(super) fn usual(event: &str, answer: &Answer) -> Self {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Document<'a> {
            hook_specific_output: EventOutput<'a>,
        }
        match answer {
            Answer::Deny(reason) => Self::denial(reason),
            _ => Self::of_json(&Document {
                hook_specific_output: EventOutput::new(event, answer),
            }),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EventOutput<'a> {
    hook_event_name: &'a str,
    #[serde(flatten)]
    output: Output<'a>,
}

impl<'a> EventOutput<'a> {
    pub fn new(event: &'a str, answer: &'a Answer) -> Self {
        Self {
            hook_event_name: event,
            output: Output::new(answer),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Output<'a> {
    Context {
        additional_context: &'a str,
    },
    Decision {
        permission_decision: &'static str,
        permission_decision_reason: &'a str,
    },
}

impl<'a> Output<'a> {
    pub fn new(answer: &'a Answer) -> Self {
        let decision = |permission_decision, reason: &'a String| Self::Decision {
            permission_decision,
            permission_decision_reason: reason,
        };
        match answer {
            Answer::Tell(text) => Self::Context {
                additional_context: text,
            },
            Answer::Ask(reason) => decision("ask", reason),
            Answer::Deny(reason) => decision("deny", reason),
        }
    }
}
