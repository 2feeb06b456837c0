//! The hook, with all rules on.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::Yard;
use crate::measure::{self, Sample, Target, median, once, report, side_by_side};

pub const HOOK: &str = "git-wt-guard hook --rules --checkpoints";

/// Leaves one of Claude Code's payloads in the file `payload`. The conversation's id is `session`.
pub fn prepare(yard: &Yard, session: &str, dir: &str, event: &str, tool: &str, input: Value) {
    let payload = json!({"session_id": session, "hook_event_name": event, "cwd": yard.path(dir), "tool_name": tool, "tool_input": input});
    std::fs::write(yard.path("payload"), payload.to_string()).unwrap();
}

pub fn fed(yard: &Yard, line: &str) -> Command {
    let mut command = yard.command(line);
    command.stdin(File::open(yard.path("payload")).unwrap());
    command
}

/// Starts a conversation, and waits until the table of deletions is whole.
pub fn start_conversation(yard: &Yard, session: &str, dir: &str) {
    prepare(yard, session, dir, "SessionStart", "", Value::Null);
    once(fed(yard, HOOK));
    let lock = yard.path("repo/.git/upkeep/locks/any history");
    while !yard.path("repo/.git/upkeep/cache/deleted").exists() || lock.exists() {
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn prepare_write(yard: &Yard, dir: &str, file: &str, content: &str) {
    prepare(
        yard,
        dir,
        dir,
        "PreToolUse",
        "Write",
        json!({"file_path": yard.path(dir).join(file), "content": content}),
    );
}

pub fn new_text(lines: usize) -> String {
    (0..lines)
        .map(|line| format!("\tresult_{line} = compute(input, {line}, flags);\n"))
        .collect()
}

/// A run takes about a millisecond. The median of a few hundred would vary by a tenth from one try to the next.
fn beside(yard: &Yard, other: &str) -> [Sample; 2] {
    side_by_side(3001, [&|| fed(yard, HOOK), &|| fed(yard, other)])
}

/// `programs` is the folder of a static build.
pub fn run_on_static_build(programs: &str) {
    let yard = &Yard::with_programs(std::path::absolute(programs).unwrap());
    measure::header();
    allow_edits(yard, 1, "static hook", 1.5);
}

/// `most` is the target, in times `/bin/true`.
fn allow_edits(yard: &Yard, scale: usize, name: &str, most: f64) {
    yard.drop_from_cache("git-wt-guard");
    yard.repository("repo", 100, 1);
    yard.sh("git -C repo worktree add -q .claude/worktrees/agent; : > empty.js");
    let has_node = yard.command("node empty.js").status().is_ok();
    let cases = [
        ("a linked worktree", "repo/.claude/worktrees/agent"),
        ("the main checkout", "repo"),
    ];
    for worktrees in [1, 1_000 * scale].into_iter().skip(usize::from(scale > 1)) {
        yard.register_worktrees("repo", worktrees - 1);
        for (place, dir) in cases {
            start_conversation(yard, dir, dir);
            prepare_write(yard, dir, "src/1/file-1.c", &new_text(50));
            let what = format!("{name}: allow an edit in {place}, {worktrees} registered");
            let [ours, nothing] = beside(yard, "/bin/true");
            report(
                &what,
                ours,
                "`/bin/true`",
                nothing,
                Target::Within(most),
                Some(10),
            );
            if has_node && dir != "repo" {
                let node = median(21, || once(fed(yard, "node empty.js")));
                report(
                    &what,
                    ours,
                    "an empty Node script",
                    node,
                    Target::Faster(12.0),
                    Some(10),
                );
            }
        }
    }
}

pub fn run(yard: &Yard, scale: usize) {
    allow_edits(yard, scale, "hook", 2.5);
    if scale > 1 {
        return;
    }
    prepare(
        yard,
        "repo",
        "repo",
        "PreToolUse",
        "Bash",
        json!({"command": "cd src && git log --oneline -5 | grep fix"}),
    );
    let [ours, nothing] = beside(yard, "/bin/true");
    report(
        "hook: allow a command that only reads",
        ours,
        "`/bin/true`",
        nothing,
        Target::None,
        None,
    );

    // The text is never held here, since a child's peak memory is reported as no less than ours.
    prepare_write(yard, "repo", "src/1/file-1.c", "@");
    let short = std::fs::read_to_string(yard.path("payload")).unwrap();
    let (start, end) = short.split_once('@').unwrap();
    let mut payload = BufWriter::new(File::create(yard.path("payload")).unwrap());
    for part in [start]
        .into_iter()
        .chain(std::iter::repeat_n("xxxxxxxxxx", 5_000_000))
        .chain([end])
    {
        payload.write_all(part.as_bytes()).unwrap();
    }
    drop(payload);
    let [ours, cat] = side_by_side(5, [&|| fed(yard, HOOK), &|| fed(yard, "cat")]);
    report(
        "hook: a 50 MB write",
        ours,
        "`cat`",
        cat,
        Target::None,
        None,
    );
}

/// A new file against all that a real repository has ever deleted.
pub fn run_on_real_history(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    yard.sh("cd repo; sleep 1; git status -s; sync");
    measure::header();
    let status = || yard.command("git -C repo status --porcelain");

    // While this lock is held, no table is built in the background.
    yard.sh("mkdir -p repo/.git/upkeep/locks; echo '{\"version\":1,\"pid\":1,\"command\":\"\",\"token\":\"\"}' > lock; ln lock 'repo/.git/upkeep/locks/any history'");
    let lock = File::open(yard.path("lock")).unwrap();
    lock.lock().unwrap();
    prepare_write(&yard, "repo", "a-new-file.c", &new_text(300));
    let cold = measure::slowest(11, || once(fed(&yard, HOOK)));
    report(
        "hook: a new file, with no table, slowest of 11",
        cold,
        "one second",
        measure::ONE_SECOND,
        Target::Within(1.0),
        None,
    );
    yard.sh("rm repo/.git/upkeep/locks/*");

    let building = measure::slowest(11, || once(fed(&yard, HOOK)));
    report(
        "hook: a new file, while the table is built, slowest of 11",
        building,
        "one second",
        measure::ONE_SECOND,
        Target::Within(1.0),
        None,
    );

    start_conversation(&yard, "repo", "repo");
    prepare_write(&yard, "repo", "a-new-file.c", &new_text(300));
    let [ours, theirs] = side_by_side(101, [&|| fed(&yard, HOOK), &status]);
    report(
        "hook: a new file, with the table",
        ours,
        "`git status --porcelain`",
        theirs,
        Target::Within(0.5),
        None,
    );

    let after_a_commit = median(11, || {
        yard.sh("git -C repo commit -q --allow-empty -m more");
        once(fed(&yard, HOOK))
    });
    report(
        "hook: the first new file after a commit",
        after_a_commit,
        "`git status --porcelain`",
        theirs,
        Target::None,
        None,
    );
    let log = yard
        .command("git wt-guard log")
        .stdout(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&log.stdout), "no denials\n");
}
