//! The local branches that are finished and have no worktree.

use std::collections::HashSet;

use rayon::prelude::*;

use super::surveyor::Surveyor;
use crate::error::Result;
use crate::git::branches::BranchUse;
use crate::git::head::BRANCHES;
use crate::git::objects::Objects;
use crate::git::{ObjectId, layout, reflog, refs, registry};
use crate::pruning::facts::FinishedBranch;

impl Surveyor<'_> {
    pub fn finished_branches(&self) -> Result<Vec<FinishedBranch>> {
        let repo = self.repo;
        let in_use = BranchUse::read(repo)?;
        let settings = repo.settings()?;
        // Another branch is stacked on these.
        let tracking = settings
            .0
            .iter()
            .filter_map(|setting| setting.subsection("branch", "remote"));
        let local = tracking.filter(|branch| {
            settings.text(&format!("branch.{branch}.remote")).as_deref() == Some(".")
        });
        let upstreams: HashSet<_> = local
            .filter_map(|branch| settings.text(&format!("branch.{branch}.merge")))
            .collect();

        let visited = self.branches_visited_lately()?;
        let mut candidates = Vec::new();
        for found in refs::list(repo)?
            .into_iter()
            .filter(|found| !upstreams.contains(&found.name))
        {
            // We cannot name a branch that is not UTF-8.
            if let Some(branch) = found
                .name
                .strip_prefix(BRANCHES)
                .filter(|name| !name.contains(char::REPLACEMENT_CHARACTER))
                && !self.policy.keeps_branch(branch)
                && !visited.contains(branch)
                && in_use.holders(branch).next().is_none()
            {
                candidates.push((branch.to_owned(), found.id));
            }
        }
        let judged = candidates.into_par_iter().map_init(
            || Objects::open(repo),
            // A branch that cannot be judged stays.
            |objects, (name, tip)| self.if_finished(objects.as_ref().ok()?, name, tip).ok()?,
        );
        Ok(judged.flatten().collect())
    }

    fn branches_visited_lately(&self) -> Result<HashSet<String>> {
        let common_dir = &self.repo.common_dir;
        let mut left = reflog::branches_left(self.repo)?;
        for admin in registry::admin_dirs(common_dir)? {
            // A registration that is broken has had no visitor lately.
            if layout::has_valid_head(&admin) {
                left.extend(reflog::branches_left(&self.repo.sibling(&admin, None))?);
            }
        }
        left.retain(|(_, time)| !self.policy.idle.has_passed(*time, self.now));
        Ok(left.into_iter().map(|(branch, _)| branch).collect())
    }

    fn if_finished(
        &self,
        objects: &Objects,
        name: String,
        tip: ObjectId,
    ) -> Result<Option<FinishedBranch>> {
        let is_idle = self
            .policy
            .idle
            .has_passed(reflog::last_move_of_branch(self.repo, &name)?, self.now);
        if !is_idle || refs::symbolic(self.repo, &refs::branch_ref(&name))?.is_some() {
            return Ok(None);
        }
        let proof = self
            .prover
            .prove(objects, tip, &self.policy.base_of(Some(&name))?.tips)?;
        Ok(proof.map(|proof| FinishedBranch { name, tip, proof }))
    }
}
