//! What lies in a worktree without being its own, and would be lost with it.

use std::path::Path;

use bstr::ByteSlice;

use super::gitlink::{self, RootState};
use crate::error::{Error, Result};
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, find, layout, operation, parse_id, registry};
use crate::git::{reflog, refs};
use crate::sys::{input, paths};
use crate::text::ReportPath;

#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Nested {
    #[strum(to_string = "it holds the worktree {root}")]
    Worktree { root: ReportPath },
    #[strum(to_string = "it holds the repository {path}")]
    Repository { path: ReportPath },
    #[strum(to_string = "{path} is a mount point")]
    Mount { path: ReportPath },
    #[strum(to_string = "something was mounted in it")]
    NewMount,
    #[strum(to_string = "its submodule {name} has commits that are nowhere else")]
    SubmoduleCommits { name: ReportPath },
    #[strum(to_string = "its submodule {name} has a worktree or an unfinished operation")]
    SubmoduleInUse { name: ReportPath },
}

/// Says whether `path` is the `.git` or the `HEAD` of a repository that is neither the worktree's nor a submodule's.
pub fn repository_at(worktree: &Repo, index: &Index, root: &Path, path: &Path) -> Option<Nested> {
    let folder = paths::parent(path);
    let is_repository = match paths::name(path) {
        b".git" if path != Path::new(".git") => match gitlink::test(&root.join(folder)) {
            RootState::Whole(dirs) => !dirs.git_dir.starts_with(&worktree.git_dir),
            RootState::Linked(_) => true,
            // Package caches hold empty `.git` files, to stop git from looking further up.
            RootState::Broken(flaw) => {
                flaw.is_of_linked_worktree() || root.join(path).join("objects").is_dir()
            }
        },
        b"HEAD" if folder.ends_with(".git") => false,
        // A bare repository that is committed, as a test fixture is, comes back with the checkout.
        b"HEAD" => !index.tracks_file(root, path) && layout::is_git_dir(&root.join(folder)),
        _ => false,
    };
    is_repository.then(|| Nested::Repository {
        path: folder.into(),
    })
}

/// Whether a repository is a clone that holds no work of its own, as a package manager makes them. Any doubt means no.
pub fn is_pristine_clone(folder: &Path) -> bool {
    let judge = || -> Result<bool> {
        let Some(clone) = Repo::at(folder)?.filter(|clone| !clone.is_linked()) else {
            return Ok(false);
        };
        let clone = clone.trusted()?;
        let settings = clone.settings()?;
        if settings.remotes().is_empty() || !registry::admin_dirs(&clone.common_dir)?.is_empty() {
            return Ok(false);
        }
        if clone.work_tree.is_none() {
            // A mirror has no refs but the remote's.
            return Ok(settings
                .all("remote.origin.fetch")
                .iter()
                .any(|refspec| refspec.ends_with(b"refs/*:refs/*")));
        }
        let has_commits_of = |arguments: &[&str]| {
            Ok::<_, Error>(
                !clone
                    .git()
                    .args(["rev-list", "-1"])
                    .args(arguments)
                    .arg("--")
                    .run()?
                    .is_empty(),
            )
        };
        let made_here = reflog::read(&clone, "HEAD")?
            .into_iter()
            .filter(|step| step.message.starts_with(b"commit"));
        let made_here: Vec<_> = made_here.map(|step| step.to).collect();
        Ok(Status::read(&clone)?.changes.is_empty()
            && operation::unfinished(&clone)?.is_none()
            && !has_commits_of(&["--all", "--reflog", "--not", "--remotes", "--tags"])?
            && refs::commits_not_in(&clone, &made_here, &["--remotes"])?.is_empty())
    };
    judge().unwrap_or(false)
}

/// A worktree's submodules keep their objects in its admin directory. Says what one holds that exists nowhere else.
pub fn work_in_submodules(worktree: &Repo) -> Result<Option<Nested>> {
    if !worktree.git_dir.join("modules").exists() {
        return Ok(None);
    }
    let found = find::submodules(&worktree.git_dir);
    if let Some(unreadable) = found.unreadable.first() {
        return Err(unreadable.error.clone());
    }
    for submodule in found.repos() {
        let place = paths::below(&worktree.git_dir, &submodule.common_dir);
        let name = paths::below(Path::new("modules"), place).into();
        // The main checkout may have no such submodule, and then it holds none of the commits.
        let of_main = Repo::open(&worktree.common_dir.join(place), None)
            .and_then(|repo| Objects::open(&repo));
        let is_in_main = |commit| of_main.as_ref().is_ok_and(|objects| objects.has(commit));
        if !unpushed_commits(&submodule)?.into_iter().all(is_in_main) {
            return Ok(Some(Nested::SubmoduleCommits { name }));
        }
        let has_worktrees = !registry::admin_dirs(&submodule.common_dir)?.is_empty();
        if has_worktrees || operation::unfinished(&submodule)?.is_some() {
            return Ok(Some(Nested::SubmoduleInUse { name }));
        }
    }
    Ok(None)
}

/// Tags, and what was fetched by id, came from the remote. A commit that was made here is in the reflog.
fn unpushed_commits(submodule: &Repo) -> Result<Vec<ObjectId>> {
    let mut fetched = String::new();
    for file in ["FETCH_HEAD", "shallow"] {
        for line in input::read_or_empty(&submodule.git_dir.join(file), input::LARGE)?.lines() {
            if let Some(id) = line.fields().next().and_then(parse_id) {
                fetched += &format!("^{id}\n");
            }
        }
    }
    // Its `core.worktree` may name a folder that is gone, which git would fail to enter.
    let listed = submodule
        .with_root(&submodule.git_dir)
        .git()
        .args(["rev-list", "--ignore-missing", "--stdin"])
        .args(["HEAD", "--branches", "--reflog", "--not", "--remotes", "--"])
        .input(fetched)
        .run()?;
    Ok(listed.lines().filter_map(parse_id).collect())
}
