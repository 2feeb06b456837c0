mod allowing;
mod denying;
mod dispatch;
mod install;
mod payloads;
mod restore;
mod streams;

use serde_json::{Value, json};

use crate::lab::{Lab, Outcome};

/// A worktree in a place where Claude Code keeps them.
const AGENT: &str = "repo/.claude/worktrees/agent-1";
const ADD_AGENT: &str = "git worktree add -q -b worktree-agent-1 .claude/worktrees/agent-1";

impl Lab {
    fn hook(&self, payload: &Value) -> Outcome {
        std::fs::write(self.home.join("payload"), payload.to_string()).unwrap();
        self.run(".", "git wt-guard hook < ~/payload")
    }

    fn payload(&self, event: &str, cwd: &str, tool: &str, input: Value) -> Value {
        json!({"session_id": "s1", "hook_event_name": event, "cwd": self.abs(cwd), "tool_name": tool, "tool_input": input})
    }

    fn tool(&self, cwd: &str, tool: &str, input: Value) -> Outcome {
        self.hook(&self.payload("PreToolUse", cwd, tool, input))
    }

    fn write_tool(&self, cwd: &str, file: &str) -> Outcome {
        self.tool(
            cwd,
            "Write",
            json!({"file_path": self.root.join(file), "content": "x"}),
        )
    }

    fn shell_tool(&self, cwd: &str, command: &str) -> Outcome {
        self.tool(cwd, "Bash", json!({"command": command}))
    }

    /// Follows a denial's advice, as the agent would.
    fn recover(&self, cwd: &str, denial: &Outcome) {
        let command = denial
            .exits(2)
            .stderr
            .lines()
            .find_map(|line| line.strip_prefix("    "))
            .unwrap();
        self.shell_tool(cwd, command).is_silent();
        self.sh(if self.exists(cwd) { cwd } else { "." }, command);
    }
}

#[test]
fn denies_a_write_into_a_worktree_that_was_never_created() {
    let (lab, file) = (Lab::with_repo(""), format!("{AGENT}/src/lib.rs"));
    let denial = lab.write_tool("repo", &file);
    assert_eq!(denial.exits(2).says("never created").stdout, "");

    lab.recover("repo", &denial);
    lab.write_tool("repo", &file).is_silent();
}

#[test]
fn denies_a_write_into_a_worktree_that_vanished_after_four_commits() {
    let (lab, file) = (Lab::with_repo(ADD_AGENT), format!("{AGENT}/five"));
    lab.sh(AGENT, "for n in 1 2 3 4; do commit $n; done");
    let tip = lab.head(AGENT);
    lab.sh(
        "repo",
        "git worktree remove --force .claude/worktrees/agent-1",
    );

    let denial = lab.write_tool(AGENT, &file);
    denial
        .exits(2)
        .says(&format!("on the branch worktree-agent-1 ({tip:.7})"))
        .says("git wt-guard restore");

    lab.recover(AGENT, &denial);
    lab.write_tool(AGENT, &file).is_silent();
    assert_eq!(
        (lab.head(AGENT), lab.sh(AGENT, "git status --porcelain")),
        (tip, String::new())
    );
}
