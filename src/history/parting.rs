//! Why a branch and its upstream differ, when HEAD has commits that the upstream lacks.
//!
//! The counts of commits cannot tell a rebase from two people's work, and the right step for one undoes the other. The
//! reflogs can: they show what each side once had.

use std::collections::HashSet;

use super::remote_ref::Tip;
use crate::error::Result;
use crate::git::merge::{has_change_of, merge_by_git};
use crate::git::objects::{Authorship, Objects};
use crate::git::reflog::{self, Move};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs};

/// So many of a ref's earlier places count.
const MOST_MOVES: usize = 100;
/// With more commits than this on one side, we do not try to pair them off.
const MOST_COMMITS: usize = 1000;
/// More commits than this are not named in a command.
const MOST_PICKS: usize = 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Parting {
    /// Nobody has rewritten anything.
    #[default]
    Added,
    /// As `Added`, where our side has a merge, which a rebase would flatten.
    AddedWithMerge,
    /// We have rebased or amended what was pushed. All that the upstream would lose is our own, or has a new version.
    WeRewrote,
    /// As `WeRewrote`, but the upstream also has these commits of others, oldest first.
    WeRewroteAndLack(Vec<ObjectId>),
    /// The upstream was rewritten, and has a new version of each commit that we had from it.
    TheyRewrote,
    /// The upstream was rewritten, and no longer has so many commits that we do.
    TheyDropped(usize),
    /// Something was rewritten, and only a person can say which side is right.
    Unclear,
}

/// `base` holds commits that belong to neither side.
pub fn explain(
    repo: &Repo,
    objects: &Objects,
    branch: &str,
    head: ObjectId,
    upstream: &Tip,
    base: Option<ObjectId>,
) -> Result<Parting> {
    let ours = objects.newest_beyond(&[head], &[upstream.commit], MOST_COMMITS)?;
    let theirs = objects.newest_beyond(&[upstream.commit], &[head], MOST_COMMITS)?;
    let log = reflog::read(repo, &refs::branch_ref(branch))?;
    let sides = Sides {
        repo,
        own_address: log.last().and_then(Move::address),
        objects,
        head,
        upstream: upstream.commit,
        ours,
        theirs,
    };
    if let Some(parting) = sides.rewritten_by_them(upstream)? {
        return Ok(parting);
    }
    if sides.theirs.is_empty() {
        return Ok(Parting::Added);
    }
    // A branch that is only cut from its upstream has never been pushed there.
    let base = base.filter(|base| *base != upstream.commit && objects.has(*base));
    if upstream.is_namesake_of(branch)
        && let Some(parting) = sides.rewritten_by_us(&log, base)?
    {
        return Ok(parting);
    }
    for commit in &sides.ours {
        if sides.is_merge(*commit)? {
            return Ok(Parting::AddedWithMerge);
        }
    }
    Ok(Parting::Added)
}

/// Gives where the upstream has been, as far as this clone has seen, newest first.
fn earlier_places(repo: &Repo, upstream: &Tip) -> Result<Vec<ObjectId>> {
    let Some(name) = &upstream.local_ref else {
        return Ok(Vec::new());
    };
    let mut places = Vec::from_iter(refs::resolve(repo, name)?);
    for step in reflog::read(repo, name)?.iter().rev().take(MOST_MOVES) {
        places.push(step.to);
        // A clone writes no line for where it found a branch.
        places.extend(step.from);
    }
    Ok(places)
}

/// Each list has the commits that only that side has, newest first.
struct Sides<'a> {
    repo: &'a Repo,
    own_address: Option<&'a [u8]>,
    objects: &'a Objects,
    head: ObjectId,
    upstream: ObjectId,
    ours: Vec<ObjectId>,
    theirs: Vec<ObjectId>,
}

impl Sides<'_> {
    fn is_merge(&self, commit: ObjectId) -> Result<bool> {
        Ok(self.objects.parents(commit)?.len() > 1)
    }

    fn authorships(&self, commits: &[ObjectId]) -> Result<HashSet<Authorship>> {
        commits
            .iter()
            .map(|commit| self.objects.authorship(*commit))
            .collect()
    }

    fn is_made_by_us(&self, commit: ObjectId) -> Result<bool> {
        Ok(Some(self.objects.committer(commit)?.address.as_slice()) == self.own_address)
    }

    /// Whether a merge holds more than git would make of its parents. A rebase drops that in silence.
    fn has_edits_of_its_own(&self, merge: ObjectId) -> Result<bool> {
        let [first, second] = self.objects.parents(merge)?[..] else {
            return Ok(true);
        };
        match merge_by_git(self.repo, first, second) {
            // Git cannot merge the files that a partial clone lacks.
            Err(_) if self.repo.format.is_partial => Ok(true),
            tree => Ok(tree? != Some(self.objects.tree_of(merge)?)),
        }
    }

    /// Gives the commit among `side` that is a version of `commit`.
    fn version_of(&self, commit: ObjectId, side: &[ObjectId]) -> Result<Option<ObjectId>> {
        let authorship = self.objects.authorship(commit)?;
        for other in side {
            if self.objects.authorship(*other)? == authorship {
                return Ok(Some(*other));
            }
        }
        Ok(None)
    }

    /// Whether `side` has a version of `commit` that changes no more and no less, as after a cherry-pick.
    fn has_same_change_in(&self, commit: ObjectId, side: &[ObjectId]) -> Result<bool> {
        let Some(version) = self.version_of(commit, side)? else {
            return Ok(false);
        };
        Ok(has_change_of(self.objects, version, commit)?
            && has_change_of(self.objects, commit, version)?)
    }

    fn rewritten_by_them(&self, upstream: &Tip) -> Result<Option<Parting>> {
        let earlier = earlier_places(self.repo, upstream)?;
        let Some(old_tip) = earlier.iter().find(|place| self.ours.contains(place)) else {
            return Ok(None);
        };
        let versions = self.authorships(&self.theirs)?;
        let replaced = self
            .objects
            .newest_beyond(&[*old_tip], &[self.upstream], MOST_COMMITS)?;
        let mut dropped = 0;
        for &commit in &replaced {
            if !self.is_merge(commit)? && !versions.contains(&self.objects.authorship(commit)?) {
                dropped += 1;
            }
        }
        if dropped > 0 {
            return Ok(Some(Parting::TheyDropped(dropped)));
        }

        // A pull would drop our merges, and take their version of each commit in place of ours.
        for &commit in &self.ours {
            let would_lose_work = if !self.is_made_by_us(commit)? {
                false
            } else if self.is_merge(commit)? {
                self.has_edits_of_its_own(commit)?
            } else {
                // Somebody may have rebased a stale copy. A local upstream was rewritten by ourselves.
                upstream.remote.is_some()
                    && replaced.contains(&commit)
                    && !self.has_same_change_in(commit, &self.theirs)?
            };
            if would_lose_work {
                return Ok(Some(Parting::Unclear));
            }
        }
        Ok(Some(Parting::TheyRewrote))
    }

    fn rewritten_by_us(&self, log: &[Move], base: Option<ObjectId>) -> Result<Option<Parting>> {
        let mut once_here: Vec<_> = log
            .iter()
            .rev()
            .take(MOST_MOVES)
            .map(|step| step.to)
            .chain([self.head])
            .collect();
        once_here.retain(|commit| self.objects.has(*commit));
        let never_here: HashSet<_> = self
            .objects
            .newest_beyond(&[self.upstream], &once_here, MOST_COMMITS)?
            .into_iter()
            .collect();
        let versions = self.authorships(&self.ours)?;
        if self.theirs.iter().all(|commit| never_here.contains(commit)) {
            for commit in &self.theirs {
                if versions.contains(&self.objects.authorship(*commit)?)
                    && let Some(version) = self.version_of(*commit, &self.ours)?
                    && has_change_of(self.objects, version, *commit)?
                {
                    return Ok(Some(Parting::Unclear));
                }
            }
            return Ok(None);
        }
        // With nothing beyond the base, the branch has been emptied, and a push would wipe the only copy of its work.
        let is_emptied = match base {
            Some(base) => self.objects.is_ancestor(self.head, base)?,
            None => false,
        };
        if is_emptied || self.theirs.len() == MOST_COMMITS {
            return Ok(Some(Parting::Unclear));
        }

        let elsewhere: Vec<_> = [self.head].into_iter().chain(base).collect();
        let mut lacking = Vec::new();
        for commit in self
            .objects
            .newest_beyond(&[self.upstream], &elsewhere, MOST_COMMITS)?
            .into_iter()
            .rev()
        {
            let authorship = self.objects.authorship(commit)?;
            let was_here = !never_here.contains(&commit);
            let is_own = Some(authorship.address.as_slice()) == self.own_address;
            match (self.is_merge(commit)?, was_here) {
                (true, true) if is_own || !self.has_edits_of_its_own(commit)? => {}
                (true, _) => return Ok(Some(Parting::Unclear)),
                (false, true) if is_own || versions.contains(&authorship) => {}
                // We have squashed it with others.
                (false, true) if has_change_of(self.objects, self.head, commit)? => {}
                // A commit that we never had may be somebody's amendment of one that we have.
                (false, false) if self.has_same_change_in(commit, &self.ours)? => {}
                (false, _) => lacking.push(commit),
            }
        }
        Ok(Some(match lacking.len() {
            0 => Parting::WeRewrote,
            1..=MOST_PICKS if !self.has_version_of_any(&lacking, &versions)? => {
                Parting::WeRewroteAndLack(lacking)
            }
            _ => Parting::Unclear,
        }))
    }

    fn has_version_of_any(
        &self,
        commits: &[ObjectId],
        versions: &HashSet<Authorship>,
    ) -> Result<bool> {
        Ok(!self.authorships(commits)?.is_disjoint(versions))
    }
}
