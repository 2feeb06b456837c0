//! The linked worktrees that a repository lists.

use std::path::{Path, PathBuf};

use super::repo::Repo;
use super::{gitlink, operation, refs};
use crate::error::Result;
use crate::sys::{files, input, paths};

#[derive(Clone, Debug)]
pub struct Registration {
    pub admin: PathBuf,
    /// `None` if the admin directory does not say.
    pub root: Option<PathBuf>,
}

pub fn admin_dirs(common_dir: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::list(&common_dir.join("worktrees"))?
        .into_iter()
        .filter(|admin| admin.is_dir())
        .collect())
}

pub fn list(common_dir: &Path) -> Result<Vec<Registration>> {
    let register = |admin: PathBuf| Registration {
        root: gitlink::registered_root(&admin),
        admin,
    };
    Ok(admin_dirs(common_dir)?.into_iter().map(register).collect())
}

/// The reason given to `git worktree lock`, which may be empty.
pub fn lock_reason(admin: &Path) -> Result<Option<String>> {
    let reason = input::read_if_there(&admin.join("locked"), input::SMALL)?;
    Ok(reason.map(|reason| paths::show_bytes(reason.trim_ascii())))
}

/// Each branch that a worktree has checked out, or is rebasing or bisecting, with that worktree's git directory.
pub fn branches_in_use(repo: &Repo) -> Result<Vec<(String, PathBuf)>> {
    let mut git_dirs = admin_dirs(&repo.common_dir)?;
    if Repo::open(&repo.common_dir, Some(&repo.path()))?
        .work_tree
        .is_some()
    {
        git_dirs.push(repo.common_dir.clone());
    }
    let mut used = Vec::new();
    for git_dir in git_dirs {
        let head = refs::head_file(&git_dir);
        // Git is asked only if the files did not tell. Another removal may take the directory away meanwhile.
        let branch = if repo.format.reftable && head == refs::Head::default() {
            match refs::symbolic(&repo.sibling(&git_dir, None), "HEAD") {
                Err(_) if gitlink::common_dir_of(&git_dir).is_none() => None,
                name => name?.map(|name| refs::short(&name).to_owned()),
            }
        } else {
            head.branch
        };
        used.extend(
            branch
                .into_iter()
                .chain(operation::suspended_branch(&git_dir))
                .map(|name| (name, git_dir.clone())),
        );
    }
    Ok(used)
}

/// Whether a worktree other than this one uses `branch`.
pub fn is_used_elsewhere(repo: &Repo, branch: &str) -> Result<bool> {
    Ok(branches_in_use(repo)?
        .iter()
        .any(|(name, git_dir)| name == branch && *git_dir != repo.git_dir))
}

/// The roots that a repository lists, as far as they matter for paths below `dirs`.
///
/// Reading a thousand admin directories is too slow for a hook, so a long list is kept in a file. A folder can only
/// become a broken worktree by changing, or by its parent changing. So the file answers for `dirs` as long as it is
/// newer than all of them and than the registry itself.
pub fn roots_for(common_dir: &Path, dirs: &[&Path], may_write: bool) -> Result<Vec<PathBuf>> {
    const WORTH_KEEPING: usize = 32;
    const HEADER: &[u8] = b"git-upkeep roots 1\0";
    let registry = common_dir.join("worktrees");
    if !registry.is_dir() {
        return Ok(Vec::new());
    }
    let cache = common_dir.join("upkeep/cache/roots");
    if let Some(made) = cache.metadata().ok().map(|meta| files::modified(&meta)) {
        let is_older = |dir: &Path| {
            files::stat(dir).is_ok_and(|meta| meta.is_none_or(|meta| files::changed(&meta) < made))
        };
        if is_older(&registry)
            && dirs.iter().all(|dir| is_older(dir))
            && let Ok(content) = input::read(&cache, input::LARGE)
            && let Some(roots) = content
                .strip_prefix(HEADER)
                .filter(|roots| roots.ends_with(b"\0\0"))
        {
            let asked = |root: &&[u8]| dirs.iter().any(|dir| paths::bytes(dir) == *root);
            // A hit is rare, and may be a worktree that has since been moved, so only a miss is final.
            if !super::fields(roots)
                .any(|root| asked(&root) && !files::exists(&paths::from_bytes(root).join(".git")))
            {
                return Ok(super::fields(roots)
                    .filter(asked)
                    .map(paths::from_bytes)
                    .collect());
            }
        }
    }

    let admins = admin_dirs(common_dir)?;
    // Made before the registry is read, so that its time, by the filesystem's own clock, is not too late.
    let temp = (may_write && admins.len() > WORTH_KEEPING)
        .then(|| files::temp_beside(&cache).ok())
        .flatten();
    let roots: Vec<_> = admins
        .iter()
        .filter_map(|admin| gitlink::registered_root(admin))
        .collect();
    if let Some(mut temp) = temp {
        let mut write = || {
            let begun = temp.as_file().metadata()?.modified()?;
            std::io::Write::write_all(
                &mut temp,
                &[HEADER, &super::nul_separated(&roots), b"\0"].concat(),
            )?;
            temp.as_file().set_modified(begun)
        };
        if write().is_ok() {
            let _ = temp.persist(&cache);
        }
    }
    Ok(roots)
}
