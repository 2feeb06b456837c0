//! Who uses each worktree, what it holds, and whether its commits are merged.

use std::path::Path;

use jiff::Timestamp;
use rayon::prelude::*;

use crate::agents;
use crate::commands::context::Context;
use crate::commands::prune::facts::{Doubt, Facts, GitLock, Presence, Users};
use crate::commands::prune::plan;
use crate::commands::prune::policy::Policy;
use crate::error::{Error, Result};
use crate::git::branches::BranchUse;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{operation, refs, registry};
use crate::history::merged::{self, MergeState};
use crate::sys::mounts::Mounts;
use crate::sys::process::ProcessTable;
use crate::sys::{access, files};
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::nested::{self, Nested};
use crate::worktree::scan;

struct Examiner<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    processes: Option<&'a ProcessTable>,
    mounts: Mounts,
    cwd: Option<&'a Path>,
    now: Timestamp,
}

/// A failure in one worktree keeps that worktree, and is no error.
pub fn examine(
    repo: &Repo,
    policy: &Policy,
    all: &mut [Facts],
    processes: Option<&ProcessTable>,
    context: &Context,
) {
    let progress = context.activity.bar("examining worktrees", all.len());
    let examiner = Examiner {
        repo,
        policy,
        processes,
        mounts: Mounts::read(),
        cwd: context.cwd.get(),
        now: context.now(),
    };
    all.par_iter_mut().for_each_init(
        || Objects::open(repo),
        |objects, facts| {
            if let Err(error) = examiner.examine(facts, objects) {
                facts.doubt = Some(Doubt::Failed { error });
            }
            progress.step();
        },
    );
    note_branch_holders(repo, all);
}

impl Examiner<'_> {
    fn examine(&self, facts: &mut Facts, objects: &Result<Objects>) -> Result<()> {
        facts.is_current = self.cwd.is_some_and(|cwd| cwd.starts_with(&facts.root));
        facts.is_agent_owned = self.policy.shapes.fit(&facts.root);
        let (Some(admin), None) = (&facts.admin, &facts.doubt) else {
            return Ok(());
        };
        let root = (facts.presence == Presence::Sound).then_some(facts.root.as_path());
        let worktree = self.repo.sibling(admin, root);
        self.read_cheap_facts(&worktree, facts)?;
        if plan::cheap_reasons(facts, self.policy, self.now).is_empty() {
            self.read_files_and_history(&worktree, objects.as_ref().map_err(Error::clone)?, facts)?;
        }
        Ok(())
    }

    fn read_cheap_facts(&self, worktree: &Repo, facts: &mut Facts) -> Result<()> {
        let is_here = facts.presence == Presence::Sound;
        facts.users = Users::of(&[&facts.root, &worktree.git_dir], self.processes);
        facts.users.job = RepoLock::new(worktree, LockName::Worktree).holder()?;
        if let Some(reason) = registry::lock_reason(&worktree.git_dir)? {
            // From another machine or container, a folder that is not here says nothing about the agent's pid.
            let is_abandoned = is_here && self.names_a_dead_agent(&reason);
            facts.lock = Some(GitLock {
                reason,
                is_abandoned,
            });
        }
        if let Some(mount) = self.mounts.below(&facts.root).next() {
            facts.nested = Some(Nested::Mount { path: mount.into() });
        }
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

    fn names_a_dead_agent(&self, lock_reason: &str) -> bool {
        match (agents::pid_in_lock_reason(lock_reason), self.processes) {
            (Some(pid), Some(table)) => table.is_gone(pid),
            _ => false,
        }
    }

    fn doubt_about(&self, worktree: &Repo, facts: &Facts) -> Option<Doubt> {
        let us = access::our_user();
        let is_another_users = access::owner_of(&facts.root).is_some_and(|owner| owner.user != us);
        // With `hidepid`, another user's processes are not even listed.
        let may_miss_some = self
            .processes
            .is_some_and(|table| table.unreadable() > 0 || us != access::ROOT);
        if self.processes.is_none() && self.policy.needs_process_table {
            Some(Doubt::NoProcessTable)
        } else if is_another_users && may_miss_some {
            Some(Doubt::AnotherUsers)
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
        facts.nested = nested::work_in_submodules(worktree)?;
        if facts.presence == Presence::Sound {
            if Repo::open(&worktree.git_dir, Some(&facts.root))?.work_tree != worktree.work_tree {
                facts.doubt = Some(Doubt::Redirected);
                return Ok(());
            }
            let scan = scan::scan(worktree, &self.policy.caches, self.processes)?;
            facts.nested = facts.nested.take().or(scan.nested);
            facts.contents = Some(scan.contents);
        }
        facts.merge = merged::prove(worktree, objects, &facts.head, &self.policy.base)?;
        Ok(())
    }
}

/// Only a merged branch can be deleted, so only for those does it matter who else holds them.
fn note_branch_holders(repo: &Repo, all: &mut [Facts]) {
    let mut merged = all
        .iter_mut()
        .filter(|facts| facts.merge == MergeState::InBase)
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
