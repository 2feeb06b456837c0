//! Looks for the commit of the base that has taken a branch's work in.

use std::collections::HashSet;
use std::fmt::{self, Display};

use super::probe::{Probe, Sign};
use super::steps::Steps;
use super::taken_back::has_taken_back;
use crate::error::Result;
use crate::git::merge::merge_by_git;
use crate::git::objects::{Difference, Objects};
use crate::git::repo::Repo;
use crate::git::{ObjectId, abbreviate};
use crate::sys::paths;

/// So many of the base's commits after the fork are tried as the one that took the work in.
const MOST_CANDIDATES: usize = 2000;
/// Git is asked about so many of them, where a merge of each file alone cannot tell.
const MOST_ASKED: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    Ancestry,
    /// This commit of the base has all the work, as after a squash or a rebase.
    Commit(ObjectId),
}

impl Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ancestry => f.write_str("by ancestry"),
            Self::Commit(commit) => write!(f, "by {}", abbreviate(*commit)),
        }
    }
}

/// Says whether `tip` descends from `head`, or it or one of its ancestors has all that `head` has changed. The
/// ancestors count because the base may have edited the same lines again since.
pub fn prove(
    repo: &Repo,
    objects: &Objects,
    steps: &Steps,
    head: ObjectId,
    tip: ObjectId,
) -> Result<Option<Proof>> {
    if head == tip {
        return Ok(Some(Proof::Ancestry));
    }
    let Some(fork) = objects.merge_base(head, tip)? else {
        return Ok(None);
    };
    if fork == head {
        return Ok(Some(Proof::Ancestry));
    }
    let changes = objects.diff_commits(fork, head)?;
    if changes.is_empty() {
        return prove_merge_of_merged_work(repo, objects, steps, head, tip);
    }
    let mut candidates = objects.commits_beyond(tip, fork)?;
    candidates.reverse();
    candidates.truncate(MOST_CANDIDATES);
    if candidates.last() != Some(&tip) {
        candidates.push(tip);
    }

    let mut search = Search {
        repo,
        objects,
        steps,
        head,
        probes: changes.iter().cloned().map(Probe::new).collect(),
        asked: 0,
    };
    for (position, &candidate) in candidates.iter().enumerate() {
        // A side branch from before the fork lacks what a revert takes away, without having taken the revert in.
        if search.is_taken_in_by(&candidates[..=position], &changes)?
            && objects.is_ancestor(fork, candidate)?
        {
            let is_merged = !has_taken_back(objects, head, fork, &candidates[position..])?;
            return Ok(is_merged.then_some(Proof::Commit(candidate)));
        }
    }
    Ok(None)
}

/// Commits that cancel each other out were never merged. A merge of the base is, if all that it was made from is.
fn prove_merge_of_merged_work(
    repo: &Repo,
    objects: &Objects,
    steps: &Steps,
    head: ObjectId,
    tip: ObjectId,
) -> Result<Option<Proof>> {
    let parents = objects.parents(head)?;
    if parents.len() < 2 {
        return Ok(None);
    }
    let mut proof = Proof::Ancestry;
    for parent in parents {
        match prove(repo, objects, steps, parent, tip)? {
            None => return Ok(None),
            Some(Proof::Ancestry) => {}
            Some(by_commit) => proof = by_commit,
        }
    }
    Ok(Some(proof))
}

struct Search<'a> {
    repo: &'a Repo,
    objects: &'a Objects,
    steps: &'a Steps,
    head: ObjectId,
    probes: Vec<Probe>,
    asked: usize,
}

impl Search<'_> {
    /// Judges the last of `line`, which has the candidates so far.
    fn is_taken_in_by(&mut self, line: &[ObjectId], changes: &[Difference]) -> Result<bool> {
        let candidate = line[line.len() - 1];
        if let Some(step) = self.steps.to(self.objects, candidate)
            && self.probes[0].is_still_lacking_after(&step)
        {
            self.probes[0].note_lacking_in(candidate);
            return Ok(false);
        }
        let tree = self.objects.tree_of(candidate)?;
        let mut weakest = Sign::Has;
        for position in 0..self.probes.len() {
            let probe = &mut self.probes[position];
            probe.catch_up(self.objects, line, tree)?;
            weakest = weakest.min(probe.sign_in(self.objects, tree)?);
            if weakest == Sign::Lacks {
                probe.note_lacking_in(candidate);
                // The next commit most likely lacks it too.
                self.probes.swap(0, position);
                return Ok(false);
            }
        }
        Ok(weakest == Sign::Has || self.is_squash(candidate, changes)?)
    }

    /// Whether git's merge of the branch into the parent of `candidate` gives just that commit's tree.
    fn is_squash(&mut self, candidate: ObjectId, changes: &[Difference]) -> Result<bool> {
        let [parent] = self.objects.parents(candidate)?[..] else {
            return Ok(false);
        };
        if self.asked == MOST_ASKED
            || !touches_the_same_files(&self.objects.changes_of(candidate)?, changes)
        {
            return Ok(false);
        }
        self.asked += 1;
        match merge_by_git(self.repo, parent, self.head) {
            Ok(merged) => Ok(merged == Some(self.objects.tree_of(candidate)?)),
            // Git cannot merge the files that a partial clone lacks.
            Err(_) if self.repo.format.is_partial => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// Either side may have renamed some, and the base may have had some of the changes already.
fn touches_the_same_files(theirs: &[Difference], ours: &[Difference]) -> bool {
    let names: HashSet<_> = ours.iter().map(|file| paths::name(&file.path)).collect();
    let shared = theirs
        .iter()
        .filter(|file| names.contains(paths::name(&file.path)))
        .count();
    shared > 0 && theirs.len() <= ours.len() && 2 * shared >= theirs.len()
}
