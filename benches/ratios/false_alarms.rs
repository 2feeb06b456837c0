//! How often the hook stops work that real projects have done. The repositories are only read, and no line of theirs is run.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::json;

use crate::fixtures::Yard;
use crate::hook::{fed, prepare, start_conversation};

const COMMITS: usize = 1000;
/// Of a repository with more, so many lines are taken at equal steps.
const MOST_LINES: usize = 3000;

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Verdict {
    Passed,
    Warned,
    Stopped,
    Crashed,
}

/// Gives the hook the payload that is prepared, and prints what it says after `label`.
fn judge(yard: &Yard, label: &str) -> Verdict {
    let output = fed(yard, "git-wt-guard hook --rules")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let verdict = match output.status.code() {
        Some(0) if said.is_empty() => return Verdict::Passed,
        Some(0) if !said.contains("permissionDecision") => Verdict::Warned,
        Some(0 | 2) if !said.contains("the guard itself failed") => Verdict::Stopped,
        _ => Verdict::Crashed,
    };
    println!("{label}: {:.330}", said.trim());
    verdict
}

fn summarize(yard: &Yard, what: &str, verdicts: &[Verdict]) {
    let count = |wanted| {
        verdicts
            .iter()
            .filter(|verdict| **verdict == wanted)
            .count()
    };
    let unjudged = yard
        .sh("git wt-guard log | grep ' unjudged' || true; rm -f .local/state/git-upkeep/events*");
    println!(
        "{unjudged}\n{} {what}: {} stopped, {} only warned of, {} crashed; {} times a rule gave up",
        verdicts.len(),
        count(Verdict::Stopped),
        count(Verdict::Warned),
        count(Verdict::Crashed),
        unjudged.lines().count()
    );
}

/// Each commit is one conversation in a worktree at its parent, which writes every file that the commit adds or changes.
pub fn replay_writes(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    // Each parent is behind the base, which is no false alarm.
    yard.sh("git -C repo worktree add -q --detach ../wt; git -C repo config wt-guard.stale off");
    start_conversation(&yard, "first", "wt");
    let commits = yard.sh(&format!(
        "git -C repo log -{COMMITS} --topo-order --min-parents=1 --max-parents=1 --format=%H"
    ));
    let mut verdicts = Vec::new();
    for commit in commits.lines().rev() {
        let written = yard.sh(&format!(
            "cd wt; git checkout -qf --detach {commit}~; git diff-tree -r -z --name-only --no-renames --diff-filter=AM {commit}~ {commit}"
        ));
        start_conversation(&yard, commit, "wt");
        let mut worst = Verdict::Passed;
        for file in written.split_terminator('\0') {
            let mut show = yard.command("git -C repo cat-file blob");
            let content = show
                .arg(format!("{commit}:{file}"))
                .stdout(Stdio::piped())
                .output()
                .unwrap()
                .stdout;
            let input = json!({"file_path": yard.path("wt").join(file), "content": String::from_utf8_lossy(&content)});
            prepare(&yard, commit, "wt", "PreToolUse", "Write", input);
            worst = worst.max(judge(&yard, &format!("{commit:.10}")));
        }
        verdicts.push(worst);
    }
    summarize(&yard, "commits", &verdicts);
}

/// Judges each line, and each whole script or block, in a main checkout and in a linked worktree.
pub fn judge_shell_lines(repositories: &[String]) {
    let yard = Yard::new();
    let (mut lines, mut scripts) = (BTreeSet::new(), BTreeSet::new());
    for repository in repositories {
        yard.clone_of(repository, "source");
        let found = scripts_in(&yard);
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let own: BTreeSet<_> = found
            .iter()
            .flat_map(|script| script.lines())
            .map(str::trim)
            .filter(is_code)
            .collect();
        lines.extend(
            own.iter()
                .step_by(own.len().div_ceil(MOST_LINES).max(1))
                .map(|line| line.to_string()),
        );
        scripts.extend(found);
        yard.sh("rm -rf source");
    }
    yard.repository("repo", 100, 100);
    yard.sh("git -C repo worktree add -q .claude/worktrees/agent");
    let dirs = ["repo", "repo/.claude/worktrees/agent"];
    dirs.iter()
        .for_each(|dir| start_conversation(&yard, dir, dir));
    for (what, commands) in [("lines", lines), ("whole scripts and blocks", scripts)] {
        let worst = |command: &String| {
            let verdicts = dirs.map(|dir| {
                prepare(
                    &yard,
                    dir,
                    dir,
                    "PreToolUse",
                    "Bash",
                    json!({"command": command}),
                );
                judge(&yard, &format!("{:.100}", format!("{command:?}")))
            });
            verdicts[0].max(verdicts[1])
        };
        summarize(&yard, what, &Vec::from_iter(commands.iter().map(worst)));
    }
}

/// Gives the shell scripts of the clone `source`, the `run:` steps of its workflows, and the shell blocks of its Markdown.
fn scripts_in(yard: &Yard) -> Vec<String> {
    let mut scripts = Vec::new();
    for file in yard.sh("git -C source ls-files -z").split_terminator('\0') {
        let text = std::fs::read_to_string(yard.path("source").join(file)).unwrap_or_default();
        let first_line = text.lines().next().unwrap_or_default();
        if file.ends_with(".sh") || (first_line.starts_with("#!") && first_line.ends_with("sh")) {
            scripts.push(text);
        } else if file.starts_with(".github/")
            && (file.ends_with(".yml") || file.ends_with(".yaml"))
        {
            scripts.extend(run_steps(&text));
        } else if file.ends_with(".md") {
            let blocks = text
                .split("```")
                .skip(1)
                .step_by(2)
                .filter_map(|block| block.split_once('\n'));
            let of_shell = blocks.filter(|(language, _)| {
                ["sh", "bash", "shell", "console", "zsh"].contains(&language.trim())
            });
            scripts.extend(of_shell.map(|(_, block)| format!("\n{block}").replace("\n$ ", "\n")));
        }
    }
    scripts
}

fn run_steps(workflow: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<_> = workflow.lines().collect();
    let mut steps = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        let Some((before, first)) = line.split_once("run: ") else {
            continue;
        };
        let rest = lines[number + 1..]
            .iter()
            .take_while(|next| next.is_empty() || indent(next) > before.len());
        let step: Vec<_> = [first.trim_start_matches(['|', '>', '-'])]
            .into_iter()
            .chain(rest.map(|next| next.trim_start()))
            .collect();
        steps.push(step.join("\n"));
    }
    steps
}
