//! Reads a repository's worktrees into plain facts: the cheap ones first, and in parallel.

mod caches;
pub mod folder;
mod merged;
mod missing;
mod submodules;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use folder::Contents;
use jiff::Timestamp;
use rayon::prelude::*;

use super::plan;
use super::policy::Policy;
use crate::error::{Error, Result};
use crate::git::gitlink::{self, Flaw, Link};
use crate::git::objects::Objects;
use crate::git::refs::{self, Head};
use crate::git::repo::Repo;
use crate::git::{find, operation, registry};
use crate::sys::files;
use crate::sys::lock::Lock;
use crate::sys::mounts::Mounts;
use crate::sys::paths::{self, show};
use crate::sys::process::{self, Table};
use crate::ui::Ui;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub root: PathBuf,
    /// `None` for a folder that only looks like a worktree.
    pub admin: Option<PathBuf>,
    pub head: Head,
    pub presence: Presence,
    pub is_current: bool,
    pub users: Vec<String>,
    pub lock: Option<WorktreeLock>,
    pub fits_shape: bool,
    pub operation: Option<&'static str>,
    pub nested: Option<String>,
    pub merge: Merge,
    pub contents: Option<Contents>,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Presence {
    #[default]
    Sound,
    Unsound(String),
    /// Since when; `None` if its parent folder is gone too.
    Missing(Option<Timestamp>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorktreeLock {
    pub reason: String,
    /// An agent took it, and that agent is gone.
    pub is_abandoned: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Merge {
    InBase,
    /// A detached HEAD that a branch or tag contains.
    Held,
    #[default]
    Unmerged,
}

/// The registered worktrees and the folders that only look like one, with nothing known but whether each is there.
pub fn list(repo: &Repo, policy: &Policy, only: &[PathBuf], may_write: bool) -> Result<Vec<Facts>> {
    let mut all = Vec::new();
    for listed in registry::list(&repo.common_dir)? {
        let mut facts = Facts {
            root: listed.admin.clone(),
            head: refs::head_file(&listed.admin),
            ..Facts::default()
        };
        match listed.root {
            Some(root) => (facts.presence, facts.root) = (presence(&root, &listed.admin), root),
            None => facts.failure = Some("its admin directory does not say where it is".into()),
        }
        all.push(Facts {
            admin: Some(listed.admin),
            ..facts
        });
    }
    missing::date(repo, &mut all, may_write)?;

    let roots: BTreeSet<PathBuf> = all
        .iter()
        .filter(|facts| facts.root.exists())
        .map(|facts| facts.root.clone())
        .collect();
    for facts in &mut all {
        let next = roots
            .range::<PathBuf, _>((
                std::ops::Bound::Excluded(&facts.root),
                std::ops::Bound::Unbounded,
            ))
            .next();
        facts.nested = next
            .filter(|next| next.starts_with(&facts.root))
            .map(|inner| format!("it holds the worktree {}", show(inner)));
    }
    let strays = policy
        .shapes
        .folders_below(&repo.path())
        .into_iter()
        .filter(|dir| !roots.contains(dir) && !find::is_in_transit(dir));
    all.extend(strays.map(|root| Facts {
        root,
        presence: Presence::Unsound("this repository does not list it".into()),
        ..Facts::default()
    }));
    all.retain(|facts| only.is_empty() || only.contains(&facts.root));
    all.sort_by(|a, b| a.root.cmp(&b.root));
    Ok(all)
}

fn presence(root: &Path, admin: &Path) -> Presence {
    match gitlink::test(root) {
        Link::Linked { admin: own, .. } if own == admin => Presence::Sound,
        Link::Linked { admin: other, .. } | Link::Whole { git_dir: other } => {
            Presence::Unsound(Flaw::Foreign(other).to_string())
        }
        Link::Broken(Flaw::FolderGone) if !files::exists(root) => Presence::Missing(None),
        Link::Broken(flaw) => Presence::Unsound(flaw.to_string()),
    }
}

pub fn examine(repo: &Repo, policy: &Policy, all: &mut [Facts], table: Option<&Table>, ui: &Ui) {
    let progress = ui.progress("examining worktrees", all.len());
    let (cwd, mounts, now) = (paths::cwd().ok(), Mounts::read(), Timestamp::now());
    all.par_iter_mut().for_each_init(
        || Objects::open(repo),
        |objects, facts| {
            facts.is_current = cwd.as_ref().is_some_and(|cwd| cwd.starts_with(&facts.root));
            facts.fits_shape = policy.shapes.fit(&facts.root);
            let mut look = || {
                let Some(admin) = facts.admin.clone().filter(|_| facts.failure.is_none()) else {
                    return Ok(());
                };
                let worktree = repo.sibling(
                    &admin,
                    Some(facts.root.as_path()).filter(|_| facts.presence == Presence::Sound),
                );
                glance(&worktree, facts, policy, table, &mounts)?;
                if plan::cheap_reasons(facts, policy, now).is_empty() {
                    read(
                        &worktree,
                        objects.as_ref().map_err(Error::clone)?,
                        facts,
                        policy,
                        table,
                    )?;
                }
                Ok::<_, Error>(())
            };
            if let Err(error) = look() {
                facts.failure = Some(error.message);
            }
            progress.step();
        },
    );
}

/// The facts that cost a few small reads.
fn glance(
    worktree: &Repo,
    facts: &mut Facts,
    policy: &Policy,
    table: Option<&Table>,
    mounts: &Mounts,
) -> Result<()> {
    let is_here = facts.presence == Presence::Sound;
    facts.users = users(table, &[&facts.root, &worktree.git_dir]);
    facts
        .users
        .extend(Lock::holder(&worktree.lock_path())?.map(|holder| format!("{holder} holds it")));
    facts.lock = registry::lock_reason(&worktree.git_dir)?.map(|reason| {
        // From another machine or container, a folder that is not here says nothing about the agent's pid.
        let is_abandoned = is_here
            && agent_pid(&reason)
                .zip(table)
                .is_some_and(|(pid, table)| table.is_gone(pid));
        WorktreeLock {
            reason,
            is_abandoned,
        }
    });
    if let Some(mount) = mounts.all_below(&facts.root).first() {
        facts.nested = Some(format!("{} is a mount point", show(mount)));
    }
    if matches!(facts.presence, Presence::Unsound(_)) {
        return Ok(());
    }
    (facts.head, facts.operation) = (refs::head(worktree)?, operation::unfinished(worktree)?);
    if is_here {
        worktree.clone().trusted()?;
    }
    let is_anothers = facts
        .root
        .metadata()
        .is_ok_and(|meta| meta.uid() != process::our_user());
    match table {
        None if policy.strict => Err(Error::new(
            "this host has no process table, and --strict was given",
        )),
        // With `hidepid`, another user's processes are not even listed.
        Some(table) if is_anothers && (table.unreadable() > 0 || process::our_user() != 0) => Err(
            Error::new("another user owns it, and we may not see all that user's processes"),
        ),
        _ if files::exists(&worktree.git_dir.join("index.lock")) => Err(Error::new(
            "git is at work in it, or has left an index.lock",
        )),
        _ if facts.head.commit.is_none() => Err(Error::new("its HEAD names no commit")),
        _ => Ok(()),
    }
}

/// A few of the processes that use these folders, in words.
pub fn users(table: Option<&Table>, dirs: &[&Path]) -> Vec<String> {
    let mut users: Vec<_> = table
        .iter()
        .flat_map(|table| dirs.iter().flat_map(|dir| table.users_below(dir)))
        .collect();
    users.sort_by_key(|user| user.pid);
    users.dedup_by_key(|user| user.pid);
    let more = users
        .len()
        .checked_sub(3)
        .filter(|more| *more > 0)
        .map(|more| format!("and {more} more"));
    users
        .iter()
        .take(3)
        .map(ToString::to_string)
        .chain(more)
        .collect()
}

/// The pid in a lock reason of a known agent's format.
fn agent_pid(reason: &str) -> Option<u32> {
    let after = match reason.split_once(' ')? {
        ("hermes" | "openclaw", rest) => rest.strip_prefix("pid=")?,
        ("claude", rest) if rest.starts_with("agent ") || rest.starts_with("session ") => rest
            .strip_suffix(')')?
            .rsplit_once("(pid ")?
            .1
            .split(" start ")
            .next()?,
        _ => return None,
    };
    after.parse().ok().filter(|pid| *pid > 0)
}

/// The facts that need git, the files and the history.
fn read(
    worktree: &Repo,
    objects: &Objects,
    facts: &mut Facts,
    policy: &Policy,
    table: Option<&Table>,
) -> Result<()> {
    facts.nested = submodules::unique_work(worktree)?;
    if facts.presence == Presence::Sound {
        if Repo::open(&worktree.git_dir, Some(&facts.root))?.work_tree != worktree.work_tree {
            return Err(Error::new("its settings make git work on another folder"));
        }
        let scan = folder::scan(worktree, policy, table)?;
        facts.nested = facts.nested.take().or(scan.nested);
        facts.contents = Some(scan.contents);
    }
    facts.merge = merged::prove(worktree, objects, &facts.head, &policy.base)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::agent_pid;

    #[test]
    fn only_a_known_lock_format_names_a_pid() {
        let known = [
            "claude agent a1 (pid 7 start Mon Jan  1 10:00:00 2030)",
            "claude session my (x) (pid 7)",
            "hermes pid=7",
            "openclaw pid=7",
        ];
        assert_eq!(known.map(agent_pid), [Some(7); 4]);
        let others = [
            "",
            "pid=7",
            "keep (pid 7)",
            "hermes pid=7 do not remove",
            "claude agent a (pid 0)",
            "claude agent a (pid x)",
        ];
        assert_eq!(others.map(agent_pid), [None; 6]);
    }
}
