//! Work that a branch has done after it was merged, and that only takes something back.
//!
//! What is left of the branch's changes is then all in the base, so the sum of them cannot show this. Its steps can.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::merge::{Merged, has_change_of, merge_file};
use crate::git::objects::{Difference, Objects};

/// So many of the branch's newest commits are looked at.
const MOST_COMMITS: usize = 100;

/// `later` starts with the commit that has all that is left of the work, and ends with the base's tip.
pub fn has_taken_back(
    objects: &Objects,
    head: ObjectId,
    fork: ObjectId,
    later: &[ObjectId],
) -> Result<bool> {
    let proof = later[0];
    let has_all_of_proof = has_change_of(objects, head, proof)?;
    let (worked_on, merged) = (
        objects.committer(head)?.time,
        objects.committer(proof)?.time,
    );
    // An amendment leaves no step to look at. A branch that is only behind what was merged is older than the merge.
    if worked_on > merged && !has_all_of_proof {
        return Ok(true);
    }

    let own = objects.newest_beyond(&[head], &[fork], MOST_COMMITS)?;
    // After a rebase merge, what was taken back may have come in a few commits later.
    let mut suspects: Vec<_> = later.iter().take(own.len()).copied().collect();
    if worked_on >= merged {
        suspects.extend(later.last());
    } else {
        // The branch has rested since. What others have written in the base was never its own, however alike it is.
        let authorships = own.iter().map(|commit| objects.authorship(*commit));
        let authorships = authorships.collect::<Result<HashSet<_>>>()?;
        let is_own = |commit| Ok::<_, Error>(authorships.contains(&objects.authorship(commit)?));
        let is_rebase_merge = is_own(proof)?;
        let mut of_branch = Vec::from_iter((!has_all_of_proof).then_some(proof));
        for &commit in &suspects[1..] {
            if is_rebase_merge && is_own(commit)? {
                of_branch.push(commit);
            }
        }
        suspects = of_branch;
    }
    if suspects.is_empty() {
        return Ok(false);
    }
    has_gone_back_on(objects, &suspects, head, fork, &own)
}

/// Whether one of `suspects` has a file as the branch once had it, and one of its `own` commits has gone back on that.
fn has_gone_back_on(
    objects: &Objects,
    suspects: &[ObjectId],
    head: ObjectId,
    fork: ObjectId,
    own: &[ObjectId],
) -> Result<bool> {
    let trees = suspects.iter().map(|commit| objects.tree_of(*commit));
    let trees = trees.collect::<Result<Vec<_>>>()?;
    let (fork_tree, head_tree) = (objects.tree_of(fork)?, objects.tree_of(head)?);

    let mut seen = HashSet::new();
    for commit in own {
        if !matches!(objects.parents(*commit)?[..], [parent] if own.contains(&parent)) {
            continue;
        }
        for Difference {
            path, old: once, ..
        } in objects.changes_of(*commit)?
        {
            let file_in = |tree| {
                objects
                    .entry(tree, &path)
                    .map(|entry| entry.filter(|entry| !entry.is_folder()))
            };
            let (at_fork, now) = (file_in(fork_tree)?, file_in(head_tree)?);
            if once == at_fork || once == now {
                continue;
            }
            let step = |old, new| Difference {
                path: path.clone(),
                old,
                new,
            };
            for tree in &trees {
                if !seen.insert((path.clone(), once, file_in(*tree)?)) {
                    continue;
                }
                let has = |change| {
                    merge_file(objects, &change, *tree).map(|merged| merged == Merged::Contained)
                };
                let has_the_rest = || Ok::<_, Error>(at_fork == now || has(step(at_fork, now))?);
                if has(step(at_fork, once))? && has_the_rest()? && !has(step(once, now))? {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}
