//! Who uses each worktree, what it holds, and whether its commits are merged.

use std::path::Path;

use jiff::Timestamp;
use rayon::prelude::*;

use super::surveyor::Surveyor;
use crate::agents;
use crate::error::{Error, Result};
use crate::git::branches::BranchUse;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{operation, refs, registry};
use crate::pruning::facts::{Doubt, Facts, MergeState, Presence, Users, WorktreeLock};
use crate::pruning::plan;
use crate::pruning::policy::Policy;
use crate::rescue::written;
use crate::sys::meta::Meta;
use crate::sys::mounts::Mounts;
use crate::sys::process::ProcessTable;
use crate::sys::{access, files};
use crate::worktree::expected;
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::nested::{self, Nested};
use crate::worktree::quick_scan;
use crate::worktree::scan::{self, Knowledge};

struct Examiner<'a> {
    surveyor: &'a Surveyor<'a>,
    policy: &'a Policy,
    processes: Option<&'a ProcessTable>,
    mounts: Mounts,
}

impl Surveyor<'_> {
    /// A failure in one worktree keeps that worktree, and is no error. `step` is called for each that is done.
    pub fn examine(
        &self,
        all: &mut [Facts],
        processes: Option<&ProcessTable>,
        step: impl Fn() + Sync,
    ) {
        let examiner = Examiner {
            surveyor: self,
            policy: self.policy,
            processes,
            mounts: Mounts::read(),
        };
        all.par_iter_mut().for_each_init(
            || Objects::open(self.repo),
            |objects, facts| {
                if let Err(error) = examiner.examine(facts, objects) {
                    facts.doubt = Some(Doubt::Failed { error });
                }
                step();
            },
        );
        note_branch_holders(self.repo, all);
    }
}

impl Examiner<'_> {
    fn examine(&self, facts: &mut Facts, objects: &Result<Objects>) -> Result<()> {
        let Surveyor { repo, cwd, now, .. } = *self.surveyor;
        facts.is_current = cwd.is_some_and(|cwd| cwd.starts_with(&facts.root));
        facts.is_agent_owned = expected::is_in_place(&facts.root, &self.policy.shapes);
        if facts.presence == (Presence::Unlisted { is_orphan: true }) {
            return self.examine_orphan(facts);
        }
        let (Some(admin), None) = (&facts.admin, &facts.doubt) else {
            return Ok(());
        };
        let root = (facts.presence == Presence::Sound).then_some(facts.root.as_path());
        let worktree = repo.sibling(admin, root);
        self.read_cheap_facts(&worktree, facts)?;
        let reasons = plan::cheap_reasons(facts, self.policy, now);
        if reasons.is_empty()
            || (self.policy.clear_caches
                && plan::is_kept_only_for_its_work(facts, &reasons, self.policy))
        {
            self.read_files_and_history(&worktree, objects.as_ref().map_err(Error::clone)?, facts)?;
        }
        Ok(())
    }

    /// Without `--orphans` only its size is of interest.
    fn examine_orphan(&self, facts: &mut Facts) -> Result<()> {
        let walked = quick_scan::of_plain_folder(&facts.root, self.processes);
        if !self.policy.remove_orphans {
            facts.contents = walked.ok().map(|(contents, _)| contents);
            return Ok(());
        }
        let (contents, nested) = walked?;
        facts.contents = Some(contents);
        facts.nested = self.mount_in(&facts.root).or(nested);
        facts.users = Users::of(&[&facts.root], self.processes);
        facts.doubt = self.doubt_about_processes(&facts.root, &facts.root.join(".git"));
        Ok(())
    }

    fn mount_in(&self, root: &Path) -> Option<Nested> {
        Some(Nested::Mount {
            path: self.mounts.below(root).next()?.into(),
        })
    }

    fn read_cheap_facts(&self, worktree: &Repo, facts: &mut Facts) -> Result<()> {
        let is_here = facts.presence == Presence::Sound;
        facts.users = Users::of(&[&facts.root, &worktree.git_dir], self.processes);
        facts.users.job = RepoLock::new(worktree, LockName::Worktree).holder()?;
        if let Some(reason) = registry::lock_reason(&worktree.git_dir)? {
            let is_abandoned = self.names_a_dead_agent(&reason, &worktree.git_dir.join("locked"));
            facts.lock = Some(WorktreeLock {
                reason,
                is_abandoned,
            });
        }
        facts.nested = self.mount_in(&facts.root).or(facts.nested.take());
        if matches!(facts.presence, Presence::Unsound(_)) {
            return Ok(());
        }
        facts.head = refs::head(worktree)?;
        facts.operation = operation::unfinished(worktree)?;
        if is_here {
            worktree.clone().trusted()?;
        }
        facts.doubt = self.doubt_about(worktree, facts);
        Ok(())
    }

    /// Whether a process that wrote `file` would be in our table, were it still running.
    fn can_see_writer_of(&self, file: &Path) -> bool {
        let written = file
            .metadata()
            .map_or(Timestamp::MIN, |meta| meta.modified_at());
        self.processes
            .is_some_and(|table| table.reaches_back_to(written))
    }

    fn names_a_dead_agent(&self, lock_reason: &str, lock: &Path) -> bool {
        match (agents::pid_in_lock_reason(lock_reason), self.processes) {
            (Some(pid), Some(table)) => table.is_gone(pid) && self.can_see_writer_of(lock),
            _ => false,
        }
    }

    /// `file_from_creation` is a file that was written when the worktree was made.
    fn doubt_about_processes(&self, root: &Path, file_from_creation: &Path) -> Option<Doubt> {
        let Some(table) = self.processes else {
            return self
                .policy
                .needs_process_table
                .then_some(Doubt::NoProcessTable);
        };
        if table.is_blind() {
            return Some(Doubt::Blind);
        }
        if self.policy.needs_process_table && !self.can_see_writer_of(file_from_creation) {
            return Some(Doubt::OutOfSight);
        }
        let us = access::our_user();
        let is_another_users = access::owner_of(root).is_some_and(|owner| owner.user != us);
        // With `hidepid`, another user's processes are not even listed.
        let may_miss_some = table.unreadable() > 0 || us != access::ROOT;
        (is_another_users && may_miss_some).then_some(Doubt::AnotherUsers)
    }

    fn doubt_about(&self, worktree: &Repo, facts: &Facts) -> Option<Doubt> {
        if let Some(doubt) =
            self.doubt_about_processes(&facts.root, &worktree.git_dir.join("commondir"))
        {
            Some(doubt)
        } else if files::exists(&worktree.index_lock()) {
            Some(Doubt::IndexLock)
        } else if facts.head.commit.is_none() {
            Some(Doubt::NoCommit)
        } else {
            None
        }
    }

    fn read_files_and_history(
        &self,
        worktree: &Repo,
        objects: &Objects,
        facts: &mut Facts,
    ) -> Result<()> {
        let Some(head) = facts.head.commit else {
            return Ok(());
        };
        facts.nested = facts
            .nested
            .take()
            .or(nested::work_in_submodules(worktree)?);
        if facts.presence == Presence::Sound {
            if Repo::open(&worktree.git_dir, Some(&facts.root))?.work_tree != worktree.work_tree {
                facts.doubt = Some(Doubt::Redirected);
                return Ok(());
            }
            facts.contents = quick_scan::if_untouched(worktree, objects, head, self.processes)?;
            if facts.contents.is_none() {
                let written = &written::by_agents(worktree)?;
                let scan = scan::scan(
                    worktree,
                    Knowledge {
                        caches: &self.policy.caches,
                        written,
                        processes: self.processes,
                        pristine_clones: &[],
                    },
                )?;
                facts.nested = facts.nested.take().or(scan.nested);
                facts.contents = Some(scan.contents);
            }
        }
        let base = self.policy.base_of(facts.head.branch.as_deref())?;
        facts.merge = match self.surveyor.prover.prove(objects, head, &base.tips)? {
            Some(proof) => MergeState::InBase(proof),
            None if facts.head.branch.is_none()
                && refs::is_on_some_ref(&worktree.common(), head)? =>
            {
                MergeState::OnAnotherRef
            }
            None => MergeState::Unmerged,
        };
        Ok(())
    }
}

/// Only a merged branch can be deleted, so only for those does it matter who else holds them.
fn note_branch_holders(repo: &Repo, all: &mut [Facts]) {
    let mut merged = all
        .iter_mut()
        .filter(|facts| facts.merge.is_in_base())
        .peekable();
    if merged.peek().is_none() {
        return;
    }
    let in_use = BranchUse::read(repo);
    for facts in merged {
        match (&facts.head.branch, &in_use) {
            (None, _) => {}
            (Some(branch), Ok(in_use)) => {
                facts.branch_holders = in_use.holders(branch).map(Path::to_owned).collect()
            }
            (Some(_), Err(error)) => {
                facts.doubt = Some(Doubt::Failed {
                    error: error.clone(),
                })
            }
        }
    }
}
