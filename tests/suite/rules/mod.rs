//! The hook's rules beside the ghost rule, through the entries that `install` writes.

mod agents;
mod conversation;
mod failing_open;
mod lender;
mod live;
mod places;
mod resurrection;
mod stale;
mod stash;
mod stray;

use std::cell::Cell;

use serde_json::{Value, json};

use crate::lab::{Lab, Outcome};

const HOOK: &str = "git wt-guard hook --rules --checkpoints";
const ADD_WORKTREE: &str = "git worktree add -q ../wt";
/// The commits of a lab are years old unless a script starts with this.
const TODAY: &str = "unset GIT_AUTHOR_DATE GIT_COMMITTER_DATE";
const DELETE_HELPER: &str = "unset GIT_AUTHOR_DATE GIT_COMMITTER_DATE; commit src/helper.py \"$(text helper)\"; drop src/helper.py";

/// Gives the hook one payload.
fn fire(lab: &Lab, payload: &Value) -> Outcome {
    std::fs::write(lab.home.join("payload"), payload.to_string()).unwrap();
    lab.run(".", &format!("{HOOK} < ~/payload"))
}

/// A conversation of Claude Code's, or one of its subagents, as far as hooks go.
struct Talk<'a> {
    lab: &'a Lab,
    session: &'a str,
    subagent: Option<&'a str>,
    cwd: &'a str,
    calls: Cell<usize>,
    /// The person says yes to each question.
    is_approved: bool,
}

/// All that the hook has answered around one step.
struct Heard {
    verdict: &'static str,
    text: String,
}

impl<'a> Talk<'a> {
    /// Its id is the folder that it starts in.
    fn start(lab: &'a Lab, cwd: &'a str) -> Self {
        Self::start_and_listen(lab, cwd).0
    }

    fn start_and_listen(lab: &'a Lab, cwd: &'a str) -> (Self, Heard) {
        let talk = Self {
            lab,
            session: cwd,
            subagent: None,
            cwd,
            calls: Cell::new(0),
            is_approved: false,
        };
        let heard = talk.event("SessionStart", json!({"source": "startup"}));
        (talk, heard)
    }

    /// Gives the same conversation with its shell in another folder.
    fn at(&self, cwd: &'a str) -> Self {
        Self {
            cwd,
            calls: Cell::new(self.calls.get() + 1000),
            ..*self
        }
    }

    fn subagent(&self, id: &'a str, cwd: &'a str) -> Self {
        let subagent = Self {
            subagent: Some(id),
            ..self.at(cwd)
        };
        subagent.event("SubagentStart", json!({}));
        subagent
    }

    fn approving(&self) -> Self {
        Self {
            is_approved: true,
            ..self.at(self.cwd)
        }
    }

    fn event(&self, event: &str, mut payload: Value) -> Heard {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.into();
        payload["agent_id"] = self.subagent.into();
        payload["cwd"] = self.lab.abs(self.cwd).into();
        Heard::of(&fire(self.lab, &payload))
    }

    /// Runs `act` between the two events of a tool, unless the hook stops it.
    fn step(&self, tool: &str, input: Value, act: impl FnOnce()) -> Heard {
        self.calls.set(self.calls.get() + 1);
        let payload = json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.calls.get())});
        let before = self.event("PreToolUse", payload.clone());
        if before.verdict == "deny" || (before.verdict == "ask" && !self.is_approved) {
            return before;
        }
        act();
        let after = self.event("PostToolUse", payload);
        let verdict = if before.verdict == "pass" {
            after.verdict
        } else {
            before.verdict
        };
        Heard {
            verdict,
            text: before.text + &after.text,
        }
    }

    /// `file` starts at the top of the lab.
    fn write(&self, file: &str, text: &str) -> Heard {
        self.step(
            "Write",
            json!({"file_path": self.lab.abs(file), "content": text}),
            || self.lab.write(file, text),
        )
    }

    fn shell(&self, command: &str) -> Heard {
        self.step("Bash", json!({"command": command}), || {
            drop(self.lab.run(self.cwd, &format!("{TODAY}; {command}")))
        })
    }
}

impl Heard {
    fn of(outcome: &Outcome) -> Self {
        if outcome.code == 2 {
            return Self {
                verdict: "deny",
                text: outcome.stderr.clone(),
            };
        }
        if outcome.exits(0).stdout.is_empty() {
            return Self {
                verdict: "pass",
                text: String::new(),
            };
        }
        let output = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["hookSpecificOutput"];
        match output["additionalContext"].as_str() {
            Some(text) => Self {
                verdict: "warn",
                text: format!("{text}\n"),
            },
            None => {
                assert_eq!(output["permissionDecision"], "ask", "{outcome}");
                Self {
                    verdict: "ask",
                    text: output["permissionDecisionReason"].as_str().unwrap().into(),
                }
            }
        }
    }

    #[track_caller]
    fn is(&self, verdict: &str, words: &str) -> &Self {
        assert!(
            self.verdict == verdict && self.text.contains(words),
            "expected {verdict} {words:?}, got {}: {}",
            self.verdict,
            self.text
        );
        self
    }

    #[track_caller]
    fn passes(&self) {
        self.is("pass", "");
    }

    /// The command that is offered on a line of its own.
    #[track_caller]
    fn way_out(&self) -> &str {
        let command = self.text.lines().find_map(|line| line.strip_prefix("    "));
        command.unwrap_or_else(|| panic!("no way out is offered in {}", self.text))
    }
}

fn events(lab: &Lab) -> Vec<Value> {
    lab.run(".", "git wt-guard log --json").json()["events"]
        .as_array()
        .unwrap()
        .clone()
}
