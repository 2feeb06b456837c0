//! Having git write the files of a worktree, and knowing which files it could not write again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::index::Index;
use super::objects::TreeEntry;
use super::repo::Repo;
use super::run::{Git, fields, nul_separated};
use super::{ObjectId, config_files, handover, objects};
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

/// Writes some files of a tree below `folder`, as a checkout in the worktree would give them.
pub fn write_elsewhere(
    worktree: &Repo,
    wanted: &[(PathBuf, TreeEntry)],
    folder: &Path,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let scratch = write::scratch_folder()?;
    let git = || {
        let git = worktree
            .git()
            .may_fetch()
            .scratch_index(&scratch.path().join("index"));
        git.config(&["core.sparseCheckout=false", "index.sparse=false"])
    };
    let mut listing = Vec::new();
    for (path, entry) in wanted {
        let start = format!("{:o} {}\t", entry.kind as u16, entry.id);
        listing.extend([start.as_bytes(), paths::bytes(path), b"\0"].concat());
    }
    git()
        .args(["update-index", "-z", "--index-info"])
        .input(listing)
        .run()?;
    git()
        .args(["checkout-index", "--all", "--prefix"])
        .arg(paths::suffixed(folder, "/"))
        .run()?;
    Ok(())
}

/// Lets git note the files' new times, so that the next status need not read them all. Only speed depends on it.
pub fn refresh_index(worktree: &Repo) {
    let _ = worktree
        .git()
        .args(["update-index", "-q", "--unmerged", "--refresh"])
        .run();
}

/// Gives those of the tracked files whose bytes a checkout would not give back, because a filter or a rule for line
/// endings loses something. Each file is read, since the rule that made it so may be gone, or have been given by `-c`.
pub fn lossy_files(
    worktree: &Repo,
    index: &Index,
    is_at_stake: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>> {
    let root = worktree.root()?;
    let mut at_stake = Vec::new();
    for entry in index.entries() {
        if !entry.is_conflicted() && entry.to_tree_entry().is_file() && is_at_stake(entry.path) {
            at_stake.push((entry.path, entry.id()));
        }
    }
    let if_converted = |&(path, id): &(&Path, ObjectId)| {
        let file = root.join(path);
        let is_converted = files::stat(&file)?.is_some_and(|meta| meta.is_file())
            && objects::blob_id_of_file(worktree, &file)? != id;
        Ok(is_converted.then(|| path.to_owned()))
    };
    let mut converted: Vec<PathBuf> = at_stake
        .par_iter()
        .filter_map(|file| if_converted(file).transpose())
        .collect::<Result<_>>()?;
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

/// Gives those of `candidates` for which an attribute names a filter, by the rules on disk or by those in the index.
pub fn filtered_files(worktree: &Repo, candidates: &[&Path]) -> Result<HashSet<PathBuf>> {
    let mut filtered = HashSet::new();
    if candidates.is_empty() {
        return Ok(filtered);
    }
    for source in [None, Some("--cached")] {
        let git = worktree
            .git()
            .args(["check-attr", "-z", "--stdin"])
            .args(source);
        let listed = git.arg("filter").input(nul_separated(candidates)).run()?;
        let fields: Vec<_> = listed.split(|byte| *byte == 0).collect();
        for [path, _attribute, value] in fields.as_chunks().0 {
            if !matches!(*value, b"unspecified" | b"unset") {
                filtered.insert(paths::from_bytes(path).to_owned());
            }
        }
    }
    Ok(filtered)
}

/// Gives the tracked files that go through a filter. Git LFS loses nothing, so it does not count. With no other filter
/// in the settings, this starts no process.
pub fn tracked_files_with_filter(worktree: &Repo) -> Result<Vec<PathBuf>> {
    let settings = config_files::read_about("filter", Some(&worktree.dirs()))?;
    if settings
        .in_section("filter")
        .all(|setting| setting.key.starts_with("filter.lfs."))
    {
        return Ok(Vec::new());
    }
    let git = worktree.git().args(["ls-files", "-z", "--", "."]);
    let listed = git
        .args([":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"])
        .run()?;
    Ok(fields(&listed)
        .map(|path| paths::from_bytes(path).into())
        .collect())
}

/// Whether any rule that is in force could make a file differ from its blob.
pub fn may_convert(worktree: &Repo, index: &Index) -> Result<bool> {
    if index
        .entries()
        .any(|entry| entry.path.ends_with(".gitattributes"))
    {
        return Ok(true);
    }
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
        || settings.bytes("attr.tree").is_some()
        || settings
            .in_section("filter")
            .any(|setting| !setting.key.starts_with("filter.lfs.")))
}

/// Gives those of some paths that git ignores. A tracked file is not among them, and a path need not exist.
pub fn ignored_among(worktree: &Repo, candidates: &[&Path]) -> Result<HashSet<PathBuf>> {
    // Git reads each as a pathspec, in which a leading colon would start something else.
    let from_here = candidates.iter().map(|path| Path::new(".").join(path));
    let listed = worktree
        .git()
        .args(["check-ignore", "-z", "--stdin"])
        .input(nul_separated(from_here))
        .ask()?;
    let name = |field| paths::below(Path::new("."), paths::from_bytes(field)).to_owned();
    Ok(fields(&listed.unwrap_or_default()).map(name).collect())
}
