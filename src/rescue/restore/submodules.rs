//! Brings back the submodules that are no longer checked out, and mends the links of those that were saved whole.

use std::path::Path;

use bstr::ByteSlice;

use super::file_set::FileSet;
use super::history;
use super::laying::{BESIDE, FileWriter, Tally};
use super::note::{Clash, Note};
use super::put_back::PutBack;
use crate::error::Result;
use crate::git::layout;
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::git::run::Git;
use crate::rescue::entry::Contents;
use crate::rescue::relink::link_submodule;
use crate::rescue::snapshot::Snapshot;
use crate::sys::copy::{self, Method};
use crate::sys::{files, identity, input, paths, write};

const WHY: &str = "git upkeep undo";

/// Gives the worktree itself or the submodule that a snapshot is of, if that is checked out and belongs to this
/// worktree. In a copy of a repository its `.git` may still lead to the original.
pub fn checkout_of(worktree: &Repo, snapshot: &Snapshot) -> Result<Option<Repo>> {
    if !snapshot.is_of_submodule() {
        return Ok(Some(worktree.clone()));
    }
    let path = snapshot.path.as_path();
    let root = worktree.root()?;
    if !files::stat_below(root, path)?.is_some_and(|meta| meta.is_dir()) {
        return Ok(None);
    }
    let folder = root.join(path);
    match Repo::at(&folder) {
        Ok(Some(found))
            if found.git_dir.starts_with(&worktree.git_dir)
                || found.git_dir.starts_with(&folder) =>
        {
            found.with_root(&folder).trusted().map(Some)
        }
        _ => Ok(None),
    }
}

/// Fills a submodule around whatever is in its folder. If it has no repository any more, its files go beside it.
pub fn fill(
    worktree: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
    tally: &mut Tally,
) -> Result<()> {
    match make_usable(worktree, contents, snapshot)? {
        Some(checkout) => PutBack {
            checkout: &checkout,
            contents,
            snapshot,
            method: Method::Copy,
        }
        .around_what_is_there(tally),
        None => put_beside(worktree, contents, snapshot, tally),
    }
}

/// Gives the submodule once its folder leads to a repository that has the snapshot's commit.
pub fn make_usable(
    worktree: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
) -> Result<Option<Repo>> {
    let submodule = match checkout_of(worktree, snapshot)? {
        None => attach(worktree, contents, snapshot)?,
        found => found,
    };
    match submodule {
        Some(checkout) if history::bring_objects(&checkout, contents, snapshot)? => {
            Ok(Some(checkout))
        }
        _ => Ok(None),
    }
}

/// `git submodule update` would overwrite a file in a submodule that is not checked out.
fn put_beside(
    worktree: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
    tally: &mut Tally,
) -> Result<()> {
    let mut own = FileSet::of(snapshot);
    own.absent.clear();
    own.retain_folders(|_| false);
    let beside = paths::suffixed(&snapshot.path, BESIDE);
    for path in own.files.keys() {
        tally.notes.push(Note::KeptBeside {
            path: snapshot.full_path(path),
            why: Clash::AbsentSubmodule,
            place: beside.join(path),
        });
    }
    if own.files.is_empty() {
        tally
            .notes
            .push(Note::SubmoduleAbsent(snapshot.path.to_path_buf()));
    }
    let mut set = FileSet::default();
    set.add_below(&beside, own);
    let mut of_these = Tally::default();
    let root = worktree.root()?;
    FileWriter {
        repo: worktree,
        root,
        place: Path::new(""),
        contents,
        method: Method::Copy,
        clean: None,
        tally: &mut of_these,
    }
    .lay(&set)?;
    tally.notes.extend(of_these.notes);
    Ok(())
}

/// Links the submodule's folder to its old git directory, or to a copy of the one that another worktree has.
fn attach(worktree: &Repo, contents: &Contents, snapshot: &Snapshot) -> Result<Option<Repo>> {
    let (root, Some(relative)) = (worktree.root()?, &snapshot.git_dir) else {
        return Ok(None);
    };
    let (folder, git_dir) = (
        root.join(&*snapshot.path),
        worktree.git_dir.join(&**relative),
    );
    let is_blocked = files::obstacle(root, &snapshot.path)?
        .is_some_and(|obstacle| !files::is_folder(&root.join(obstacle)));
    let has_foreign_git = files::is_folder(&folder.join(".git")) || layout::follow(&folder).is_ok();
    if is_blocked || has_foreign_git {
        return Ok(None);
    }
    if !layout::is_git_dir(&git_dir) && !copy_repository(worktree, contents, snapshot, relative)? {
        return Ok(None);
    }
    write::make_folders(&folder)?;
    link_submodule(worktree, &git_dir, &folder, &folder)?;
    // This undoes a `deinit`. It fails for a submodule of a submodule, which works all the same.
    let _ = worktree
        .git()
        .env("GIT_LITERAL_PATHSPECS", "1")
        .args(["submodule", "--quiet", "init", "--"])
        .arg(&*snapshot.path)
        .run();
    checkout_of(worktree, snapshot)
}

/// Returns whether another worktree has the submodule, with the commit that the snapshot needs.
fn copy_repository(
    worktree: &Repo,
    contents: &Contents,
    snapshot: &Snapshot,
    relative: &Path,
) -> Result<bool> {
    let git_dir = worktree.git_dir.join(relative);
    let mut homes = vec![worktree.common_dir.clone()];
    homes.extend(files::list(&worktree.common_dir.join("worktrees"))?);
    let Some(source) = homes
        .iter()
        .map(|home| home.join(relative))
        .find(|source| layout::is_git_dir(source))
    else {
        return Ok(false);
    };
    if files::exists(&git_dir) {
        return Ok(false);
    }
    write::make_folders(paths::parent(&git_dir))?;
    let scratch = write::temp_folder_in(paths::parent(&git_dir))?;
    let new = scratch.path().join("git");
    Git::at(scratch.path())
        .args(["clone", "--quiet", "--mirror", "--"])
        .arg(&source)
        .arg(&new)
        .run()?;
    let mirror = Repo::open(&new, None)?;
    if !history::bring_objects(&mirror, contents, snapshot)? {
        return Ok(false);
    }
    if let (Some(branch), Some(commit)) = (&snapshot.branch, snapshot.head_commit()) {
        refs::update(
            &mirror,
            WHY,
            &[RefEdit::Set(refs::branch_ref(branch), commit)],
        )?;
    }
    refs::set_head(&mirror, &snapshot.head(), WHY)?;
    copy::file(&source.join("config"), &new.join("config"))?;
    write::rename(&new, &git_dir).map(|()| true)
}

/// Gives a worktree the git directories of the submodules that a removal has saved, unless it has its own.
pub fn bring_git_dirs(worktree: &Repo, snapshot: &Snapshot) -> Result<()> {
    let (saved, place) = (
        snapshot.saved_in.state.join("modules"),
        worktree.git_dir.join("modules"),
    );
    if worktree.is_linked()
        && snapshot.saved_in.state.is_absolute()
        && files::is_folder(&saved)
        && !files::exists(&place)
    {
        let scratch = write::temp_folder_in(&worktree.git_dir)?;
        copy::tree(&saved, &scratch.path().join("modules"), Method::Copy)?;
        write::rename(&scratch.path().join("modules"), &place)?;
    }
    Ok(())
}

/// A submodule that was saved whole names the admin directory that its worktree had then. `root` is the name that
/// the worktree's folder is going to have.
pub fn relink(worktree: &Repo, set: &FileSet, root: &Path) -> Result<()> {
    for gitlink in set.files.keys().filter(|path| path.ends_with(".git")) {
        let (now, folder) = (
            worktree.root()?.join(paths::parent(gitlink)),
            root.join(paths::parent(gitlink)),
        );
        let line = input::read_line(&now.join(".git")).unwrap_or_default();
        let Some(target) = line.strip_prefix(b"gitdir: ") else {
            continue;
        };
        let below_admin = target
            .rsplit_once_str("/worktrees/")
            .and_then(|(_, rest)| rest.split_once_str("/modules/"));
        let Some((_, name)) = below_admin else {
            continue;
        };
        let git_dir = worktree
            .git_dir
            .join("modules")
            .join(paths::from_bytes(name));
        let named = identity::resolve(&paths::without_dots(
            &folder.join(paths::from_bytes(target)),
        ));
        if named != git_dir && layout::is_git_dir(&git_dir) {
            link_submodule(worktree, &git_dir, &now, &folder)?;
        }
    }
    Ok(())
}
