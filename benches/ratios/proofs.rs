//! How many of a repository's merged pull requests `git wt-prune` proves, and whether it proves anything else.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::fixtures::Yard;

/// Of the squashed pull requests, one in so many gets a commit that takes a file back.
const TAKEN_BACK_EVERY: usize = 10;

/// `repository` is only read. It needs the refs `refs/pull/*/head`.
pub fn run(repository: &str) {
    let yard = Yard::new();
    yard.clone_of(repository, "repo");
    yard.sh("cd repo; git fetch -q origin 'refs/pull/*/head:refs/heads/pull/*'; git pack-refs --all; git remote remove origin");
    let branches = |filter: &str| -> BTreeSet<String> {
        let listed = yard.sh(&format!(
            "git -C repo for-each-ref --format='%(refname:short)' {filter} refs/heads/pull"
        ));
        listed.lines().map(String::from).collect()
    };
    let (all, ancestors) = (branches(""), branches("--merged HEAD"));
    let squashed: BTreeSet<_> = named_by_a_subject(&yard)
        .into_iter()
        .filter(|name| all.contains(name) && !ancestors.contains(name))
        .collect();
    let merged = &ancestors | &squashed;
    let taken_back = add_take_backs(&yard, &squashed);

    let proofs = proved(&yard);
    let missed: Vec<_> = merged
        .iter()
        .filter(|name| !proofs.contains_key(*name))
        .collect();
    let found = merged.len() - missed.len();
    let rate = 100.0 * found as f64 / merged.len() as f64;
    println!(
        "{} heads, {} merged, {found} of those proved ({rate:.2}%); missed: {missed:?}",
        all.len(),
        merged.len()
    );

    // A pull request may have been closed because the same change has come in by another.
    let others: Vec<_> = proofs
        .iter()
        .filter(|(name, _)| all.contains(*name) && !merged.contains(*name))
        .collect();
    let wrong: Vec<_> = others
        .iter()
        .filter(|(name, proof)| !git_agrees(&yard, name, proof))
        .collect();
    println!(
        "{} others proved, of which git's own merge does not confirm {}: {wrong:?}",
        others.len(),
        wrong.len()
    );

    let wrong: Vec<_> = taken_back
        .iter()
        .filter(|name| proofs.contains_key(*name))
        .collect();
    println!(
        "{} with a file taken back, {} of those proved: {wrong:?}",
        taken_back.len(),
        wrong.len()
    );
}

/// The host ends the subject of a squash commit with `(#N)`.
fn named_by_a_subject(yard: &Yard) -> Vec<String> {
    let subjects = yard.sh("git -C repo log --first-parent --format=%s");
    let numbers = subjects
        .lines()
        .filter_map(|subject| Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1));
    numbers.map(|number| format!("pull/{number}")).collect()
}

/// Each new branch goes on from a merged head, and puts one of its several files back as it was at the fork.
fn add_take_backs(yard: &Yard, squashed: &BTreeSet<String>) -> Vec<String> {
    let add = |name: &String| {
        yard.sh(&format!(
            "cd repo; export GIT_INDEX_FILE=$HOME/index; fork=$(git merge-base HEAD {name})
             git diff-tree -r --name-only $fork {name} > ~/changed; [ $(wc -l < ~/changed) -gt 1 ] || exit 0
             git read-tree {name}; git --literal-pathspecs reset -q $fork -- \"$(head -1 ~/changed)\"
             git branch back/{name} $(git commit-tree -p {name} -m back $(git write-tree)); echo back/{name}"
        ))
    };
    squashed
        .iter()
        .step_by(TAKEN_BACK_EVERY)
        .map(add)
        .filter(|name| !name.is_empty())
        .collect()
}

/// Gives the proof of each branch that would be deleted.
fn proved(yard: &Yard) -> BTreeMap<String, String> {
    let report: Value =
        serde_json::from_str(&yard.sh("git -C repo wt-prune -n --json --branches --idle 0"))
            .unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    report["branches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (text(&row["branch"]), text(&row["proof"])))
        .collect()
}

/// Whether git, by merging the branch into the commit of the proof or into its parent, gets that commit's tree.
fn git_agrees(yard: &Yard, branch: &str, proof: &str) -> bool {
    let commit = if proof == "ancestry" { "HEAD" } else { proof };
    let tree = yard.sh(&format!("git -C repo rev-parse {commit}^{{tree}}"));
    ["", "~"].iter().any(|step| {
        yard.sh(&format!(
            "git -C repo merge-tree --write-tree {commit}{step} {branch} || true"
        )) == tree
    })
}
