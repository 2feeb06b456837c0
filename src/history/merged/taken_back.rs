//! Work that a branch has done after it was merged, and that only takes something back.
//!
//! What is left of the branch's changes is then all in the base, so the sum of them cannot show this. Its steps can.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::merge::{Merged, merge_file};
use crate::git::objects::{Difference, Objects};

/// So many of the branch's newest commits are looked at.
const MOST_COMMITS: usize = 100;

/// Whether the base has a file as the branch once had it, and the branch has since gone back on that. `later` starts
/// with the commit that has the rest of the work, and ends with the base's tip.
pub fn has_taken_back(
    objects: &Objects,
    head: ObjectId,
    fork: ObjectId,
    later: &[ObjectId],
) -> Result<bool> {
    let own = objects.newest_beyond(&[head], &[fork], MOST_COMMITS)?;
    // After a rebase merge, what was taken back may have come in a few commits later.
    let mut trees = Vec::new();
    for commit in later.iter().take(own.len()).chain(later.last()) {
        trees.push(objects.tree_of(*commit)?);
    }
    let (fork_tree, head_tree) = (objects.tree_of(fork)?, objects.tree_of(head)?);

    let mut seen = HashSet::new();
    for commit in &own {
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
