//! Gives a worktree that has lost its admin directory a new one.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::history;
use super::note::Note;
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::branches::BranchUse;
use crate::git::head::Head;
use crate::git::repo::Repo;
use crate::git::{find, layout, operation, refs, registry};
use crate::rescue::entry::Contents;
use crate::rescue::remains::Remains;
use crate::rescue::{journal, worktree_id};
use crate::sys::copy::{self, Method};
use crate::sys::{files, paths, write};
use crate::text::stamp;
use crate::worktree::gitlink::{self, RootState};

pub const WHY: &str = "git wt-guard restore";

/// Makes a new admin directory.
pub fn register(
    repo: &Repo,
    remains: &Remains,
    mut head: Head,
    saved: Option<&Contents>,
    now: Timestamp,
    notes: &mut Vec<Note>,
) -> Result<PathBuf> {
    let root = &remains.root;
    // A damaged registration would go on claiming the branch, and so would the empty one of a killed run.
    for listed in registry::list(&repo.common_dir)?
        .iter()
        .filter(|listed| listed.is_at(root))
    {
        notes.push(set_aside(repo, &listed.admin, now)?);
    }
    clear_half_made(repo, root)?;
    if let Some(branch) = &head.branch
        && BranchUse::read(repo)?.is_in_use(repo, branch)?
    {
        notes.push(Note::DetachedFrom(branch.clone()));
        head.branch = None;
    }
    add_empty_worktree(repo, root, head.commit, |admin| {
        journal::open_rebuild(repo, root, admin, now)?;
        inherit(remains, &repo.sibling(admin, None))?;
        let (Some(branch), Some(commit)) = (&head.branch, head.commit) else {
            return Ok(());
        };
        if refs::branch_tip(repo, branch)?.is_none() {
            history::create_branch(
                repo,
                branch,
                commit,
                saved.map(|contents| (contents, contents.top())),
                WHY,
            )?;
            notes.push(Note::BranchCreated(branch.clone()));
        }
        refs::set_head(&repo.sibling(admin, None), &head, WHY)
    })
}

fn temp_beside(root: &Path) -> PathBuf {
    paths::parent(root).join(format!("{}restore", find::IN_TRANSIT))
}

fn clear_half_made(repo: &Repo, root: &Path) -> Result<()> {
    let temp = temp_beside(root);
    for listed in registry::list(&repo.common_dir)? {
        if listed.root.is_some_and(|known| known.starts_with(&temp)) {
            write::remove(&listed.admin)?;
        }
    }
    write::remove(&temp)
}

/// Gives a new admin directory that points at `root` once `prepare` has seen it. Git adds a worktree only in an empty
/// folder, so it gets one for a moment.
pub fn add_empty_worktree(
    repo: &Repo,
    root: &Path,
    commit: Option<ObjectId>,
    prepare: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    clear_half_made(repo, root)?;
    write::make_folders(paths::parent(root))?;
    let temp = temp_beside(root);
    let empty = paths::moved_into(&temp, root);
    let add = repo.git().args([
        "worktree",
        "add",
        "--quiet",
        "--no-checkout",
        "--detach",
        "--",
    ]);
    add.arg(&empty)
        .args(commit.map(|commit| commit.to_string()))
        .run()?;
    let RootState::Linked(dirs) = gitlink::test(&empty) else {
        return Err(Error::new("git made no sound worktree"));
    };
    prepare(&dirs.git_dir)?;
    write::remove(&temp)?;
    layout::point_back(&dirs.git_dir, root, repo.link_style()?)?;
    Ok(dirs.git_dir)
}

/// Makes a new admin directory that of the worktree whose entries we have, with all that a removal has saved of
/// the old one. HEAD, the index and an operation are left out, since the branch may have moved.
fn inherit(remains: &Remains, worktree: &Repo) -> Result<()> {
    const GITS_OWN: [&str; 5] = ["HEAD", "commondir", "gitdir", "locked", "reftable"];
    if let Some(old_admin) = remains
        .removal
        .as_ref()
        .and_then(|removal| removal.saved_admin())
    {
        for saved in files::list(&old_admin)? {
            let name = paths::name(&saved);
            let is_of_state = operation::is_index_or_state(name)
                || operation::is_state_ref(&String::from_utf8_lossy(name));
            if !is_of_state && !GITS_OWN.iter().any(|own| saved.ends_with(own)) {
                copy::tree(
                    &saved,
                    &paths::moved_into(&worktree.git_dir, &saved),
                    Method::Copy,
                )?;
            }
        }
    }
    match remains
        .saved
        .as_ref()
        .and_then(|saved| saved.record.worktree_id.as_ref())
    {
        Some(id) => worktree_id::set(worktree, id),
        None => Ok(()),
    }
}

/// Moves something into a folder that never expires.
pub fn set_aside(repo: &Repo, path: &Path, now: Timestamp) -> Result<Note> {
    let place = files::free_name(&repo.make_private_folder("displaced")?.join(stamp(now)));
    // A rename cannot cross filesystems.
    if write::rename(path, &place).is_err() {
        copy::tree(path, &place, Method::Copy)?;
        write::remove(path)?;
    }
    Ok(Note::SetAside {
        from: path.into(),
        to: place,
    })
}
