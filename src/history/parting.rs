//! Why a branch and its upstream differ, when HEAD has commits that the upstream lacks.
//!
//! The counts of commits cannot tell a rebase from two people's work, and the right step for one undoes the other. The
//! reflogs can: they show what each side once had.

use std::collections::HashSet;

use super::merged;
use super::remote_ref::Tip;
use crate::error::Result;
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
    let sides = Sides {
        objects,
        head,
        upstream: upstream.commit,
        ours,
        theirs,
    };
    if let Some(parting) = sides.rewritten_by_them(&earlier_places(repo, upstream)?)? {
        return Ok(parting);
    }
    if sides.theirs.is_empty() {
        return Ok(Parting::Added);
    }
    // A branch that is only cut from its upstream has never been pushed there.
    if upstream.is_namesake_of(branch) {
        let log = reflog::read(repo, &refs::branch_ref(branch))?;
        if let Some(parting) =
            sides.rewritten_by_us(&log, base.filter(|base| *base != upstream.commit))?
        {
            return Ok(parting);
        }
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

    fn rewritten_by_them(&self, earlier: &[ObjectId]) -> Result<Option<Parting>> {
        let Some(old_tip) = earlier.iter().find(|place| self.ours.contains(place)) else {
            return Ok(None);
        };
        let versions = self.authorships(&self.theirs)?;
        let mut dropped = 0;
        for commit in self
            .objects
            .newest_beyond(&[*old_tip], &[self.upstream], MOST_COMMITS)?
        {
            if !self.is_merge(commit)? && !versions.contains(&self.objects.authorship(commit)?) {
                dropped += 1;
            }
        }
        if dropped > 0 {
            return Ok(Some(Parting::TheyDropped(dropped)));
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
                let authorship = self.objects.authorship(*commit)?;
                if versions.contains(&authorship) && self.has_same_change(*commit, &authorship)? {
                    return Ok(Some(Parting::Unclear));
                }
            }
            return Ok(None);
        }
        if self.theirs.len() == MOST_COMMITS {
            return Ok(Some(Parting::Unclear));
        }

        let own_address = log.last().and_then(Move::address);
        let elsewhere: Vec<_> = [self.head]
            .into_iter()
            .chain(base.filter(|base| self.objects.has(*base)))
            .collect();
        let mut lacking = Vec::new();
        for commit in self
            .objects
            .newest_beyond(&[self.upstream], &elsewhere, MOST_COMMITS)?
            .into_iter()
            .rev()
        {
            let authorship = self.objects.authorship(commit)?;
            let was_here = !never_here.contains(&commit);
            let is_own = Some(authorship.address.as_slice()) == own_address;
            match (self.is_merge(commit)?, was_here) {
                (true, true) => {}
                (true, false) => return Ok(Some(Parting::Unclear)),
                (false, true) if is_own || versions.contains(&authorship) => {}
                // A commit that we never had may be somebody's amendment of one that we have.
                (false, false) if self.has_same_change(commit, &authorship)? => {}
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

    /// Whether our side has a version of `commit` that holds all of its change, as after a cherry-pick.
    fn has_same_change(&self, commit: ObjectId, authorship: &Authorship) -> Result<bool> {
        for own in &self.ours {
            if self.objects.authorship(*own)? == *authorship {
                return merged::contains(self.objects, *own, &self.objects.changes_of(commit)?);
            }
        }
        Ok(false)
    }
}
