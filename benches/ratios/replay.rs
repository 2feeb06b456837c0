//! False alarms: a repository's own file-adding commits, each checked as a patch against its parent.

use std::process::Stdio;

use serde_json::Value;

use crate::fixtures::Yard;

const COMMITS: usize = 600;

/// `repository` is only read.
pub fn run(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    let commits = yard.sh(&format!(
        "git -C repo log -{COMMITS} --topo-order --min-parents=1 --max-parents=1 -M --diff-filter=A --format=%H"
    ));
    let (mut faults, mut warnings) = (0, 0);
    for commit in commits.lines().rev() {
        yard.sh(&format!("cd repo; git checkout -qf --detach {commit}~; git clean -qffdx; git diff-tree -p -M --binary {commit}~ {commit} > ../patch"));
        let output = yard
            .command("git fresh repo --json --skip head,dirty --patch patch")
            .stdout(Stdio::piped())
            .output()
            .unwrap();
        let verdict: Value = serde_json::from_slice(&output.stdout).unwrap();
        let findings = verdict["findings"]
            .as_array()
            .unwrap_or_else(|| panic!("{commit}: {verdict}"));
        for finding in findings {
            println!(
                "{commit:.10} {} {}: {}",
                finding["severity"], finding["kind"], finding["message"]
            );
        }
        faults += usize::from(verdict["exit"] != 0);
        warnings += usize::from(verdict["exit"] == 0 && !findings.is_empty());
    }
    println!(
        "{} commits: {faults} with a fault, {warnings} with only warnings",
        commits.lines().count()
    );
}
