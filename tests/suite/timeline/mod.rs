//! The timeline: what is saved, what counts as a loss, and what comes back.

mod checkpoints;
mod doors;
#[cfg(target_os = "linux")]
mod faults;
mod giving_back;
mod keeping;
mod log;
mod losses;
mod model;
mod others;
mod privacy;
mod terminal;
mod undo;

use serde_json::{Value, json};

use crate::lab::{Lab, Outcome};

const ADD_WORKTREE: &str = "git worktree add -q ../wt";
const WIPE: &str = "git reset -q --hard; git clean -qfd";
const PRUNE: &str = "git wt-prune -q --idle 0 --dirty";
/// The filter `cut` keeps only the first line of the file `notebook`.
const LOSSY_FILTER: &str = "git config filter.cut.clean 'head -1'; commit .gitattributes 'notebook filter=cut'; commit notebook code";
const SUBMODULE: &str = "git init -q ../lib; (cd ../lib; commit code); git submodule -q add $LAB/lib; git commit -qm lib";

impl Lab {
    /// Leaves the payload of one of Claude Code's events in `~/payload`.
    fn prepare(&self, event: &str, cwd: &str, tool: &str, input: Value) {
        let payload = json!({"session_id": "s1", "hook_event_name": event, "cwd": self.abs(cwd), "tool_name": tool, "tool_input": input});
        std::fs::write(self.home.join("payload"), payload.to_string()).unwrap();
    }

    fn fire(&self, event: &str, cwd: &str, tool: &str, input: Value) -> Outcome {
        self.prepare(event, cwd, tool, input);
        let outcome = self.run(".", "git wt-guard hook --checkpoints < ~/payload");
        outcome.exits(0);
        outcome
    }

    fn before_shell(&self, cwd: &str, command: &str) -> Outcome {
        self.fire("PreToolUse", cwd, "Bash", json!({"command": command}))
    }

    /// Runs a command and then the hook, and returns what the hook has said.
    fn run_and_report(&self, cwd: &str, command: &str) -> Outcome {
        let has_failed = self.run(cwd, command).code != 0;
        let event = if has_failed {
            "PostToolUseFailure"
        } else {
            "PostToolUse"
        };
        self.fire(event, cwd, "Bash", json!({"command": command}))
    }

    /// An agent runs a shell command, with the hook before and after it.
    fn agent_runs(&self, cwd: &str, command: &str) -> Outcome {
        self.before_shell(cwd, command);
        self.run_and_report(cwd, command)
    }

    fn agent_puts(&self, cwd: &str, file: &str, text: &str) -> Outcome {
        self.write(&format!("{cwd}/{file}"), format!("{text}\n"));
        self.fire("PostToolUse", cwd, "Write", json!({"file_path": file}))
    }

    /// The newest comes first.
    fn entries(&self, dir: &str) -> Vec<Value> {
        self.run(dir, "git upkeep log --json").exits(0).json()["entries"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn newest_id(&self, dir: &str) -> String {
        id_of(&self.entries(dir)[0])
    }

    /// The steps to which entries were lost, newest first.
    fn losses(&self, dir: &str) -> Vec<String> {
        self.entries(dir)
            .iter()
            .filter_map(|entry| Some(entry["lost_to"].as_str()?.to_owned()))
            .collect()
    }

    fn save_by_hand(&self, dir: &str) -> String {
        id_of(&self.run(dir, "git upkeep save --json").exits(0).json())
    }

    /// Moves each time in each record of `repo` back.
    fn days_pass(&self, days: i64) {
        let listed = self.sh("repo", "find $PWD/.git/upkeep -name manifest.json -o -name log.jsonl -o -name tally.json -o -path '*/latest/*'");
        for file in listed.lines() {
            let shift = |part: &str| match part.parse::<jiff::Timestamp>() {
                Ok(time) => (time - jiff::SignedDuration::from_hours(24 * days)).to_string(),
                Err(_) => part.to_owned(),
            };
            let text = std::fs::read_to_string(file).unwrap();
            std::fs::write(
                file,
                text.split('"').map(shift).collect::<Vec<_>>().join("\""),
            )
            .unwrap();
        }
    }

    /// Puts a git on the PATH that runs `script` once, just before the first call whose folder or words hold `when`.
    fn git_that_pauses(&self, when: &str, script: &str) -> &'static str {
        let real = self.sh(".", "command -v git");
        let first = format!(
            "if mkdir ~/paused 2>/dev/null; then (unset GIT_DIR GIT_WORK_TREE; PATH=${{PATH#*:}}; {script}) <&- >&2; fi"
        );
        self.write(
            "../home/shim/git",
            format!(
                "#!/bin/sh\ncase \"$PWD $*\" in *'{when}'*) {first};; esac\nexec {real} \"$@\"\n"
            ),
        );
        "chmod +x ~/shim/git; PATH=~/shim:$PATH"
    }
}

fn id_of(entry: &Value) -> String {
    entry["id"].as_str().unwrap().to_owned()
}

/// The command with which the hook has told an agent to get its work back.
fn offered_undo(told: &Outcome) -> &str {
    let (_, rest) = told
        .stdout
        .split_once("run: ")
        .unwrap_or_else(|| panic!("{told}"));
    rest.split('"').next().unwrap()
}
