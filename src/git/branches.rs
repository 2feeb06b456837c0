//! Creating and deleting branches, and whether a worktree is using one.
//!
//! Git has the last word: nothing here deletes or moves a branch that `git branch` would refuse to. But git cannot say
//! *who* uses a branch, nor that `Main` is `main` on a volume that ignores case, so we also read the worktrees' files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::head::Head;
use super::ids::ObjectId;
use super::refs::{self, RefEdit};
use super::repo::Repo;
use super::{config_files, layout, operation, registry};
use crate::error::Result;
use crate::sys::identity;

/// Whether two names that differ only in case are one branch here.
pub fn ignore_case(repo: &Repo) -> bool {
    !repo.format.is_reftable && identity::ignores_case(&repo.common_dir.join("refs"))
}

/// Which worktrees hold which branches: checked out, or for a rebase or bisect to come back to.
pub struct BranchUse {
    /// Each branch, with the git directory of a worktree that holds it.
    held: Vec<(String, PathBuf)>,
    ignores_case: bool,
    /// Git has said of these that they are not in use.
    cleared: HashSet<String>,
}

impl BranchUse {
    pub fn read(repo: &Repo) -> Result<Self> {
        let mut git_dirs = registry::admin_dirs(&repo.common_dir)?;
        let is_bare = Repo::open(&repo.common_dir, Some(repo.home()))?
            .work_tree
            .is_none();
        if !is_bare {
            git_dirs.push(repo.common_dir.clone());
        }
        let mut held = Vec::new();
        for git_dir in git_dirs {
            let mut branches = operation::branches_to_update(&git_dir);
            branches.extend(operation::suspended_branch(&git_dir));
            branches.extend(checked_out(repo, &git_dir)?);
            held.extend(branches.into_iter().map(|branch| (branch, git_dir.clone())));
        }
        Ok(Self {
            held,
            ignores_case: ignore_case(repo),
            cleared: HashSet::new(),
        })
    }

    /// As [`Self::read`], where git is asked about many branches at once. It reads every worktree for each question.
    pub fn read_for<'a>(repo: &Repo, branches: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut in_use = Self::read(repo)?;
        let wanted: HashSet<_> = branches
            .filter(|branch| in_use.holders(branch).next().is_none())
            .map(str::to_owned)
            .collect();
        if wanted.len() < 2 {
            return Ok(in_use);
        }
        // A fetch refuses to write to a branch that is in use. If it does, each is asked about by itself.
        let refspecs: String = wanted
            .iter()
            .map(|branch| format!("{0}:{0}\n", refs::branch_ref(branch)))
            .collect();
        let fetch = repo
            .common()
            .git()
            .config(&["protocol.file.allow=always", "core.hooksPath=/dev/null"]);
        let fetch = fetch.args([
            "fetch",
            "--dry-run",
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--stdin",
            ".",
        ]);
        if fetch.input(refspecs).run().is_ok() {
            in_use.cleared = wanted;
        }
        Ok(in_use)
    }

    /// Gives the git directories of the worktrees that hold `branch`.
    pub fn holders<'a>(&'a self, branch: &'a str) -> impl Iterator<Item = &'a Path> {
        let is_same = move |other: &str| {
            other == branch
                || (self.ignores_case && identity::are_alike(other.as_bytes(), branch.as_bytes()))
        };
        self.held
            .iter()
            .filter(move |(other, _)| is_same(other))
            .map(|(_, git_dir)| git_dir.as_path())
    }

    pub fn is_in_use(&self, repo: &Repo, branch: &str) -> Result<bool> {
        Ok(self.holders(branch).next().is_some()
            || (!self.cleared.contains(branch) && git_refuses_to_move(repo, branch)?))
    }

    /// Whether a worktree other than this one holds `branch`.
    pub fn is_used_elsewhere(&self, worktree: &Repo, branch: &str) -> Result<bool> {
        // Git would refuse for this worktree's own sake, which tells us nothing.
        if self
            .holders(branch)
            .any(|holder| holder == worktree.git_dir)
        {
            return Ok(self
                .holders(branch)
                .any(|holder| holder != worktree.git_dir));
        }
        self.is_in_use(worktree, branch)
    }
}

fn checked_out(repo: &Repo, git_dir: &Path) -> Result<Option<String>> {
    let head = Head::from_files(git_dir);
    if head != Head::default() || !repo.format.is_reftable {
        return Ok(head.branch);
    }
    match refs::symbolic(&repo.sibling(git_dir, None), "HEAD") {
        Ok(name) => Ok(name.map(|name| refs::short(&name).to_owned())),
        // A removal has taken the directory away meanwhile.
        Err(_) if !layout::is_git_dir(git_dir) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Git has no command that only asks this. So we have it move the branch to a commit that cannot exist: it makes the
/// test that `git branch -D` makes, and only a branch that passes gets as far as the complaint about the commit.
fn git_refuses_to_move(repo: &Repo, branch: &str) -> Result<bool> {
    const NO_COMMIT: &str = "refs/upkeep/?";
    let git =
        repo.common()
            .git()
            .args(["branch", "--force", "--no-track", "--", branch, NO_COMMIT]);
    let finished = git.finish()?;
    if finished.stderr.contains_str(NO_COMMIT) {
        return Ok(false);
    }
    if finished.has_died() && finished.stderr.contains_str(format!("'{branch}'")) {
        return Ok(true);
    }
    Err(finished.error())
}

pub fn is_valid_name(repo: &Repo, branch: &str) -> Result<bool> {
    let finished = repo
        .git()
        .args(["check-ref-format", "--branch", branch])
        .finish()?;
    if finished.has_died() {
        return Ok(false);
    }
    // Git also accepts `@{-1}`, and prints the branch that it stands for.
    Ok(finished
        .answer()?
        .is_some_and(|name| name.trim_end() == branch.as_bytes()))
}

/// Fails if the branch exists.
pub fn create(repo: &Repo, branch: &str, commit: ObjectId, why: &str) -> Result<()> {
    refs::update(
        repo,
        why,
        &[RefEdit::Create(refs::branch_ref(branch), commit)],
    )
}

/// Deletes a branch unless it is in use or has moved from `tip`. Returns whether it did.
pub fn delete(
    repo: &Repo,
    in_use: &BranchUse,
    branch: &str,
    tip: ObjectId,
    why: &str,
) -> Result<bool> {
    if in_use.is_in_use(repo, branch)? {
        return Ok(false);
    }
    // The comparison and the deletion are one step of git's, so a commit in between keeps the branch.
    let deleted = refs::update(
        repo,
        why,
        &[RefEdit::DeleteAt(refs::branch_ref(branch), tip)],
    );
    if deleted.is_err() && refs::branch_tip(repo, branch)? != Some(tip) {
        return Ok(false);
    }
    deleted.map(|()| true)
}

/// Gives the keys and values of a branch's section in the repository's own config.
pub fn settings_of(repo: &Repo, branch: &str) -> Result<Vec<(String, String)>> {
    let config = config_files::read_one(&repo.common_dir.join("config"))?;
    let section = format!("branch.{branch}");
    let mut found = Vec::new();
    for setting in config.0 {
        if setting
            .key
            .rsplit_once('.')
            .is_some_and(|(start, _)| start == section)
        {
            let value = setting
                .value
                .map_or("true".into(), |value| value.to_string());
            found.push((setting.key, value));
        }
    }
    Ok(found)
}

/// Removes a deleted branch's section from the config. There may be none, and a leftover does no harm.
pub fn forget_settings(repo: &Repo, branch: &str) {
    let _turn = refs::take_turn();
    let section = format!("branch.{branch}");
    let _ = repo
        .git()
        .args(["config", "--local", "--remove-section", &section])
        .run();
}
