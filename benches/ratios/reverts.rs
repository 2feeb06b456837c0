//! The finding `reverted` on a repository's pull requests: as they are, and squashed onto a newer base.

use std::collections::HashMap;
use std::process::Stdio;

use serde_json::Value;

use crate::fixtures::Yard;

/// The newer base lies so many commits ahead of the fork, in turn.
const STEPS_AHEAD: [usize; 5] = [1, 2, 5, 20, 500];

/// `repository` is only read. It needs the refs `refs/pull/*/head`.
pub fn run(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    yard.sh("cd repo; git fetch -q origin 'refs/pull/*/head:refs/pull/*/head'; git pack-refs --all; git remote remove origin; git commit-graph write --reachable");
    let main = yard.sh("git -C repo rev-parse HEAD");
    let log = yard.sh("git -C repo log --first-parent --format='%H %s'");
    let line: Vec<_> = log
        .lines()
        .filter_map(|line| line.split_once(' '))
        .collect();
    let positions: HashMap<_, _> = line
        .iter()
        .enumerate()
        .map(|(position, (id, _))| (*id, position))
        .collect();
    let heads =
        yard.sh("git -C repo for-each-ref --format='%(objectname) %(refname:strip=2)' refs/pull");

    let (mut real, mut warned, mut stale, mut caught) = (0, 0, 0, 0);
    for (turn, (head, name)) in heads
        .lines()
        .filter_map(|line| line.split_once(' '))
        .enumerate()
    {
        let number = name.trim_end_matches("/head");
        let fork = yard.sh(&format!("git -C repo merge-base {head} {main} || true"));
        // A head that was merged by a merge commit is part of the base now, and no longer shows its fork.
        let Some(&position) = positions.get(fork.as_str()).filter(|_| fork != head) else {
            continue;
        };
        if !yard
            .sh(&format!(
                "git -C repo log --format=%s {fork}..{head} | grep -i revert || true"
            ))
            .is_empty()
        {
            continue;
        }
        real += 1;
        yard.sh(&format!("git -C repo checkout -qf --detach {head}"));
        if let Some(finding) = reverted(&yard, &fork) {
            warned += 1;
            println!(
                "warned of #{number}: {} {:.200}",
                finding["message"],
                finding["paths"].to_string()
            );
        }

        // The branch's own squash commit is nobody else's work.
        let newer = position.saturating_sub(STEPS_AHEAD[turn % STEPS_AHEAD.len()]);
        if line[newer..position]
            .iter()
            .all(|(_, subject)| subject.contains(&format!("(#{number})")))
        {
            continue;
        }
        let base = line[newer].0;
        if yard
            .sh(&format!("git -C repo diff --name-only {base}"))
            .is_empty()
        {
            continue;
        }
        stale += 1;
        yard.sh(&format!(
            "cd repo; git reset -q --soft {base}; git commit -qm squashed"
        ));
        match reverted(&yard, base) {
            Some(_) => caught += 1,
            None => println!("missed #{number} on {base:.10}"),
        }
    }
    let percent = |part: usize, all: usize| 100.0 * part as f64 / all as f64;
    println!(
        "{real} heads: {warned} warned of ({:.2}%)",
        percent(warned, real)
    );
    println!(
        "{stale} stale squashes: {caught} caught ({:.1}%)",
        percent(caught, stale)
    );
}

fn reverted(yard: &Yard, base: &str) -> Option<Value> {
    let mut check = yard.command(&format!(
        "git fresh repo --json --no-stdin --skip dirty --expect HEAD --base {base}"
    ));
    let verdict: Value =
        serde_json::from_slice(&check.stdout(Stdio::piped()).output().unwrap().stdout).unwrap();
    let findings = verdict["findings"]
        .as_array()
        .unwrap_or_else(|| panic!("{verdict}"));
    findings
        .iter()
        .find(|finding| finding["kind"] == "reverted")
        .cloned()
}
