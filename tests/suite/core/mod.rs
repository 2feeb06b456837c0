//! What all commands get from the core: config, paths, owners, locks and branches as git sees them.

mod branches;
mod config;
mod inputs;
#[cfg(target_os = "linux")]
mod locks;
mod owners;
mod spelling;

use serde_json::json;

use crate::lab::Lab;

const PRUNE: &str = "git wt-prune --idle 0";

/// Gives a shell command that sends the hook a write to `file`, at `event`.
fn write_call(lab: &Lab, event: &str, cwd: &str, file: &str) -> String {
    let payload = json!({
        "hook_event_name": event,
        "tool_name": "Write",
        "cwd": lab.root.join(cwd),
        "tool_input": {"file_path": lab.root.join(file)},
    });
    format!("git wt-guard hook <<< '{payload}'")
}

fn is_branch(lab: &Lab, repo: &str, branch: &str) -> bool {
    let run = lab.run(
        repo,
        &format!("git rev-parse -q --verify refs/heads/{branch}"),
    );
    run.code == 0
}
