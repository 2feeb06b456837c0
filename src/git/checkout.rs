//! Having git write the files of a worktree, and knowing which files it could not write again.

use std::path::{Path, PathBuf};

use super::index::Index;
use super::repo::Repo;
use super::run::{Git, nul_separated};
use super::{handover, objects};
use crate::error::Result;
use crate::sys::{files, paths, write};

/// Runs a git command that writes files into the worktree.
pub fn run(worktree: &Repo, git: Git) -> Result<()> {
    let outcome = git.may_fetch().run();
    let root = worktree.root()?;
    if handover::is_needed(root) {
        for entry in Index::read(worktree)?.entries() {
            let mut path = root.to_owned();
            for part in entry.path {
                path.push(part);
                if let Some(meta) = files::stat(&path)? {
                    handover::hand_over_if_new(&path, &meta);
                }
            }
        }
    }
    outcome.map(drop)
}

/// Writes those of the index's files that are absent from the worktree. It overwrites nothing.
pub fn write_absent_files(worktree: &Repo, is_wanted: impl Fn(&Path) -> bool) -> Result<()> {
    let root = worktree.root()?;
    let index = Index::read(worktree)?;
    let mut absent = Vec::new();
    for entry in index.entries() {
        let belongs_on_disk =
            !entry.is_conflicted() && !entry.skips_worktree() && is_wanted(entry.path);
        if belongs_on_disk && files::obstacle(root, entry.path)?.is_none() {
            absent.push(entry.path);
        }
    }
    if absent.is_empty() {
        return Ok(());
    }
    let git = worktree
        .git()
        .args(["checkout-index", "-u", "-z", "--stdin"]);
    run(worktree, git.input(nul_separated(absent)))
}

/// Lets git note the files' new times, so that the next status need not read them all. Only speed depends on it.
pub fn refresh_index(worktree: &Repo) {
    let _ = worktree
        .git()
        .args(["update-index", "-q", "--unmerged", "--refresh"])
        .run();
}

/// Gives the tracked files whose bytes a checkout would not give back, because a filter or a rule for line endings
/// loses something.
pub fn lossy_files(worktree: &Repo, index: &Index) -> Result<Vec<PathBuf>> {
    if !may_convert(worktree, index)? {
        return Ok(Vec::new());
    }
    let root = worktree.root()?;
    let mut converted = Vec::new();
    for entry in index.entries() {
        let file = root.join(entry.path);
        if !entry.is_conflicted()
            && entry.to_tree_entry().is_file()
            && files::stat(&file)?.is_some_and(|meta| meta.is_file())
            && objects::blob_id_of_file(worktree, &file)? != entry.id()
        {
            converted.push(entry.path.to_owned());
        }
    }
    if converted.is_empty() {
        return Ok(converted);
    }
    let trial = write::scratch_folder()?;
    let git = worktree
        .git()
        .args(["checkout-index", "-z", "--stdin", "--prefix"]);
    // A file that fails to come out differs from the one on disk, and so counts as lossy.
    let _ = git
        .arg(paths::suffixed(trial.path(), "/"))
        .input(nul_separated(&converted))
        .run();
    converted.retain(|path| !files::same_content(&root.join(path), &trial.path().join(path)));
    Ok(converted)
}

/// Whether any rule could make a file differ from its blob. With none, no file needs reading.
fn may_convert(worktree: &Repo, index: &Index) -> Result<bool> {
    let users_file = gix::path::env::xdg_config("attributes", &mut |name| std::env::var_os(name));
    let mut attribute_files = vec![
        worktree.common_dir.join("info/attributes"),
        "/etc/gitattributes".into(),
    ];
    attribute_files.extend(users_file);

    let root = worktree.root()?;
    let mut folders: Vec<_> = index
        .entries()
        .flat_map(|entry| entry.path.ancestors().skip(1))
        .collect();
    folders.sort_unstable_by_key(|folder| folder.as_os_str());
    folders.dedup();
    attribute_files.extend(
        folders
            .iter()
            .map(|folder| root.join(folder).join(".gitattributes")),
    );
    if attribute_files.iter().any(|file| files::exists(file)) {
        return Ok(true);
    }
    let settings = worktree.settings()?;
    Ok(settings
        .text("core.autocrlf")
        .is_some_and(|value| value != "false")
        || settings.bytes("core.attributesFile").is_some()
        || settings.bytes("attr.tree").is_some())
}
