//! `git wt-prune` over many worktrees, and on one proof that is costly.

use std::io::{BufWriter, Write};
use std::process::Stdio;

use crate::fixtures::Yard;
use crate::measure::{ONE_SECOND, Sample, Target, median, once, report, side_by_side};

const DRY_RUN: &str = "git -C repo wt-prune -n --idle 0";

pub fn run(yard: &Yard, scale: usize) {
    let worktrees = 100 * scale;
    yard.repository("repo", 1_000, 10);
    dry_run(yard, worktrees);
    real_run(yard, worktrees);
    if scale == 1 {
        old_edit_of_a_lock_file(&Yard::new());
    }
}

/// Each worktree has a commit of its own, which the base has taken in as another commit.
fn add_merged_worktrees(yard: &Yard, worktrees: usize) {
    yard.sh(&format!(
        "fork=$(git -C repo rev-parse HEAD)
         seq {worktrees} | xargs -P2 -I@ sh -c \"add='git -C repo worktree add -q -B @ ../w/@ $fork'; \\$add 2>&- || \\$add\"
         for w in w/*; do echo $fork $w > $w/src/0/own-${{w#w/}}; git -C $w add src/0; git -C $w commit -qm own; done
         git -C repo cherry-pick -x $(seq {worktrees}) > /dev/null
         sleep 1; for w in w/*; do git -C $w status -s; done; sync"
    ));
}

fn dry_run(yard: &Yard, worktrees: usize) {
    add_merged_worktrees(yard, worktrees);
    let mut proofs_known = "no proof cached";
    for target in [Target::None, Target::Within(0.6)] {
        let status = || yard.script("for w in w/*; do git -C $w status; done");
        let [ours, status] = side_by_side(5, [&|| yard.command(DRY_RUN), &status]);
        let what = format!("wt-prune: dry run, {worktrees} worktrees, {proofs_known}");
        report(
            &what,
            ours,
            "a loop of `git status`",
            status,
            target,
            Some(200),
        );
        // This run finds all of them recent, and stores their proofs.
        once(yard.command("git -C repo wt-prune --idle 1d"));
        proofs_known = "proofs cached";
    }
}

fn real_run(yard: &Yard, worktrees: usize) {
    const BY_GIT: &str =
        "cd repo; for w in ../w/*; do git worktree remove $w; git branch -D ${w##*/}; done";
    // Both sides get worktrees of the same size.
    const DROP_MERGED_FILES: &str = "cd repo; git rm -q src/0/own-*; git commit -qm clear";
    let mut samples: [Vec<Sample>; 2] = Default::default();
    for round in 0..if worktrees <= 100 { 3 } else { 1 } {
        if round > 0 {
            add_merged_worktrees(yard, worktrees);
        }
        samples[0].push(once(yard.command("git -C repo wt-prune --idle 0")));
        yard.sh("rmdir w; git -C repo upkeep drop -y --older-than 0");
        yard.sh(DROP_MERGED_FILES);
        add_merged_worktrees(yard, worktrees);
        samples[1].push(once(yard.script(BY_GIT)));
        yard.sh(DROP_MERGED_FILES);
    }
    let [ours, by_git] = samples.map(|mut all| median(all.len(), || all.pop().unwrap()));
    let what = format!("wt-prune: real run, {worktrees} worktrees");
    report(
        &what,
        ours,
        "a loop of `git worktree remove`, `git branch -D`",
        by_git,
        Target::Within(1.0),
        Some(200),
    );
}

/// The file has 5,000 lines, and gets a new version in every thirteenth of 2,000 commits.
fn old_edit_of_a_lock_file(yard: &Yard) {
    yard.sh("git init -q repo");
    let mut import = yard
        .command("git -C repo fast-import --quiet")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut out = BufWriter::new(import.stdin.take().unwrap());
    let mut lines: Vec<_> = (0..5000)
        .map(|line| format!("package-{line} = \"1.0.{}\"\n", line * 7919))
        .collect();
    for commit in 0..=2000 {
        let (path, text) = if commit % 13 == 0 {
            lines[commit] = format!("package-{commit} = \"2.0.0\"\n");
            ("deps.lock", lines.concat())
        } else {
            ("counter", format!("{commit}\n"))
        };
        let time = 1_500_000_000 + commit * 600;
        writeln!(out, "commit refs/heads/main\ncommitter Bench <bench@example.com> {time} +0000\ndata 6\nchange").unwrap();
        writeln!(out, "M 644 inline {path}\ndata {}\n{text}", text.len()).unwrap();
    }
    drop(out);
    assert!(import.wait().unwrap().success());
    yard.sh(
        "cd repo; git repack -qadf; git reset -q --hard; git worktree add -q ../old -b old main~2000
         cd ../old; sed -i.old '4000s/1.0/3.0/' deps.lock; rm *.old; git commit -qam mine",
    );
    let ours = median(7, || once(yard.command(DRY_RUN))).by_cpu();
    let what = "wt-prune: an unmerged edit of a lock file, 2000 commits behind, CPU";
    report(
        what,
        ours,
        "one second",
        ONE_SECOND,
        Target::Within(0.3),
        None,
    );
}
