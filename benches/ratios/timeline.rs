//! What checkpoints cost in time and disk, and how that grows with their number.

use std::cell::Cell;
use std::io::Write;
use std::process::Command;

use crate::fixtures::Yard;
use crate::measure::{Sample, Target, mean, once, report, report_disk, side_by_side};

/// The agent works on so many files in turn.
const EDITED_FILES: usize = 20;
/// Each end of the long run is measured over so many checkpoints.
const STRETCH: usize = 1_000;

struct Agent<'a> {
    yard: &'a Yard,
    repo: &'a str,
    edits: Cell<usize>,
}

impl<'a> Agent<'a> {
    fn in_new_repository(yard: &'a Yard, repo: &'a str, files: usize) -> Self {
        yard.repository(repo, files, 1);
        Self {
            yard,
            repo,
            edits: Cell::new(0),
        }
    }

    /// Adds a line to a file, and gives the hook's command for the tool that has done so.
    fn edit(&self, tool: &str) -> Command {
        let number = self.edits.replace(self.edits.get() + 1);
        let file = format!("src/{0}/file-{0}.c", number % EDITED_FILES);
        let cwd = self.yard.path(self.repo);
        let mut opened = std::fs::File::options()
            .append(true)
            .open(cwd.join(&file))
            .unwrap();
        writeln!(opened, "int edit_{number}(void) {{ return {number}; }}").unwrap();
        let payload = serde_json::json!({
            "session_id": "s",
            "hook_event_name": "PostToolUse",
            "cwd": cwd,
            "tool_name": tool,
            "tool_input": {"file_path": file, "command": "make"},
        });
        std::fs::write(self.yard.path("payload"), payload.to_string()).unwrap();
        let mut command = self.yard.command("git-wt-guard hook --checkpoints");
        command.stdin(std::fs::File::open(self.yard.path("payload")).unwrap());
        command
    }

    fn write(&self) -> Sample {
        once(self.edit("Edit"))
    }

    /// The files are kept from growing, which would be measured too.
    fn take_edits_back(&self) {
        self.yard.sh(&format!(
            "cd {}; for n in $(seq 0 {}); do git show :src/$n/file-$n.c > src/$n/file-$n.c; done",
            self.repo,
            EDITED_FILES - 1
        ));
    }
}

pub fn run(yard: &Yard, scale: usize) {
    let files = 100_000 * scale;
    let agent = Agent::in_new_repository(yard, "repo", files);
    let status = || yard.command("git -C repo status --porcelain");
    for (step, tool, most) in [
        ("a write tool", "Edit", 0.2),
        ("a shell command", "Bash", 1.2),
    ] {
        let [ours, status] = side_by_side(21, [&|| agent.edit(tool), &status]);
        let what = format!("checkpoint: after {step}, {files} files");
        report(
            &what,
            ours,
            "`git status --porcelain`",
            status,
            Target::Within(most),
            None,
        );
    }
    if scale > 1 {
        return;
    }

    const ENTRIES: usize = 10_000;
    yard.sh("git -C repo upkeep drop -y --older-than 0");
    for _ in 1..ENTRIES / STRETCH {
        for _ in 0..STRETCH {
            agent.write();
        }
        agent.take_edits_back();
    }
    // The first ones are saved in a second repository, in turn with the last, so that a busy minute hits both.
    let newcomer = Agent::in_new_repository(yard, "new", files);
    let (first, last): (Vec<_>, Vec<_>) = (0..STRETCH)
        .map(|_| (newcomer.write(), agent.write()))
        .unzip();
    let kibibytes: f64 = yard.sh("du -sk new/.git/upkeep | cut -f1").parse().unwrap();
    report_disk(
        &format!("checkpoint: {STRETCH} small edits"),
        kibibytes * 1024.0 / 1e6,
        10.0,
    );
    let what = format!("checkpoint: the last {STRETCH} of {ENTRIES}, mean");
    report(
        &what,
        mean(&last),
        &format!("the first {STRETCH}"),
        mean(&first),
        Target::Within(1.25),
        None,
    );

    assert_eq!(
        yard.sh("git -C repo upkeep log | wc -l"),
        ENTRIES.to_string()
    );
    yard.repository("history", 100, ENTRIES);
    for options in ["", " --json"] {
        let ours = || yard.command(&format!("git -C repo upkeep log{options}"));
        let [ours, git_log] = side_by_side(15, [&ours, &|| yard.command("git -C history log")]);
        let what = format!("upkeep: `log{options}`, {ENTRIES} entries");
        report(
            &what,
            ours,
            "`git log` of as many commits",
            git_log,
            Target::Within(3.0),
            None,
        );
    }
}
