//! Makes a worktree's folder and its admin directory point at each other again. Each file that this replaces goes on
//! the timeline first.
//!
//! The pointer back is written last. Until then the link counts as cut, so an interrupted run is simply run again.

use std::path::Path;

use bstr::ByteSlice;

use super::lifetime::Terms;
use super::repair;
use crate::error::Result;
use crate::git::index::Index;
use crate::git::layout::{self, Dirs};
use crate::git::repo::Repo;
use crate::sys::{files, identity, paths, write};

/// `worktree` has the admin directory and the folder that belong together. Its `.git` is a file, or is not there.
pub fn relink(worktree: &Repo, terms: Terms) -> Result<()> {
    let (root, admin) = (worktree.root()?, &worktree.git_dir);
    // Git writes this path as a relative one, but libgit2 does not.
    if Dirs::of(admin).is_none_or(|dirs| dirs.common_dir != worktree.common_dir) {
        let file = admin.join("commondir");
        repair::save_git_file_at(worktree, &file, terms)?;
        write::replace(&file, b"../..\n")?;
    }
    relink_submodules(worktree, worktree, terms)?;

    let style = worktree.link_style()?;
    if layout::read_gitlink(&root.join(".git")).as_ref() != Ok(admin) {
        if files::exists(&root.join(".git")) {
            repair::save_file(worktree, root, Path::new(".git"), terms)?;
        }
        layout::point_at(root, admin, style)?;
    }
    if !layout::registered_root(admin).is_some_and(|known| identity::is_same(&known, root)) {
        repair::save_git_file_at(worktree, &admin.join("gitdir"), terms)?;
        layout::point_back(admin, root, style)?;
    }
    Ok(())
}

/// A submodule's git directory lies in the admin directory, so a move cuts its link too. `checkout` is the worktree
/// or one of its submodules.
fn relink_submodules(worktree: &Repo, checkout: &Repo, terms: Terms) -> Result<()> {
    let modules = checkout.git_dir.join("modules");
    if !modules.is_dir() {
        return Ok(());
    }
    let index = Index::read(checkout)?;
    for entry in index.entries().filter(|entry| entry.is_submodule()) {
        let folder = checkout.root()?.join(entry.path);
        let gitlink = folder.join(".git");
        let Ok(target) = layout::read_gitlink(&gitlink) else {
            continue;
        };
        // The name of a submodule may have slashes in it, and even a folder that is called `modules`.
        let target_text = paths::bytes(&target);
        let mut names = target_text
            .rfind_iter("/modules/")
            .map(|start| &target_text[start + "/modules/".len()..]);
        let Some(git_dir) = names.find_map(|name| {
            Some(modules.join(paths::from_bytes(name))).filter(|dir| layout::is_git_dir(dir))
        }) else {
            continue;
        };
        let submodule = Repo::open(&git_dir, Some(&folder))?;
        if submodule.work_tree.as_ref() != Some(&folder) || target != git_dir {
            let root = worktree.root()?;
            repair::save_git_file_at(worktree, &git_dir.join("config"), terms)?;
            repair::save_file(worktree, root, paths::below(root, &gitlink), terms)?;
            link_submodule(worktree, &git_dir, &folder, &folder)?;
        }
        relink_submodules(worktree, &submodule.with_root(&folder), terms)?;
    }
    Ok(())
}

/// Makes a submodule's folder and its git directory point at each other. The folder is at `now`, and will be at `folder`.
pub(super) fn link_submodule(
    worktree: &Repo,
    git_dir: &Path,
    now: &Path,
    folder: &Path,
) -> Result<()> {
    let git = worktree
        .common()
        .git()
        .args(["config", "--file"])
        .arg(git_dir.join("config"));
    git.arg("core.worktree")
        .arg(paths::way_between(git_dir, folder))
        .run()?;
    layout::write_gitlink(now, &paths::way_between(folder, git_dir))
}
