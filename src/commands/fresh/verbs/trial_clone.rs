//! The clone that `test` runs in. It borrows the source's objects and has no remote, so nothing done in it reaches
//! the source.

use std::path::Path;

use jiff::Timestamp;

use crate::error::Result;
use crate::git::ObjectId;
use crate::git::head::Head;
use crate::git::index::Index;
use crate::git::objects::Objects;
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::git::run::{Git, quoted_line};
use crate::sys::{copy, paths, write};

const WHY: &str = "git fresh test";

/// These decide, with the filters, which files a checkout has and what bytes they hold.
const CHECKOUT_SETTINGS: [&str; 4] = [
    "core.autocrlf",
    "core.eol",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
];

/// Makes a clone at `top`. It is on `commit` or, with none, on what `git commit -a` would make.
pub fn make(source: &Repo, commit: Option<ObjectId>, top: &Path, now: Timestamp) -> Result<()> {
    let clone = create_empty(source, top)?;
    copy_settings(source, &clone)?;
    copy_refs(source, &clone)?;
    let commit = match commit {
        Some(commit) => commit,
        None => commit_all(source, &clone, now)?,
    };
    clone
        .git()
        .args(["read-tree", "--reset", "-u", &commit.to_string()])
        .run()?;
    refs::set_head(&clone, &Head::detached(commit), WHY)?;

    for entry in Index::read(&clone)?
        .entries()
        .filter(|entry| entry.is_submodule())
    {
        if let Some(submodule) = Repo::at(&source.root()?.join(entry.path))? {
            make(
                &submodule.trusted()?,
                Some(entry.id()),
                &top.join(entry.path),
                now,
            )?;
        }
    }
    Ok(())
}

fn create_empty(source: &Repo, top: &Path) -> Result<Repo> {
    write::make_folders(top)?;
    let format = format!("--object-format={}", source.format.hash);
    Git::at(top).args(["init", "--quiet", &format]).run()?;
    let git_dir = top.join(".git");
    let lender = quoted_line(&source.common_dir.join("objects"));
    write::replace(&git_dir.join("objects/info/alternates"), &lender)?;
    for (folder, name) in [
        (&source.common_dir, "shallow"),
        (&source.common_dir, "info/attributes"),
        (&source.git_dir, "info/sparse-checkout"),
    ] {
        if folder.join(name).is_file() {
            copy::file(&folder.join(name), &git_dir.join(name))?;
        }
    }
    Repo::open(&git_dir, Some(top))
}

fn copy_settings(source: &Repo, clone: &Repo) -> Result<()> {
    for setting in &source.settings()?.0 {
        if setting.is_in("filter") || CHECKOUT_SETTINGS.contains(&setting.key.as_str()) {
            let value = setting.value.clone().unwrap_or("true".into());
            let git = clone.git().args(["config", "--local", "--", &setting.key]);
            git.arg(paths::from_bytes(&value)).run()?;
        }
    }
    Ok(())
}

/// Builds ask `git describe`, and compare with other branches.
fn copy_refs(source: &Repo, clone: &Repo) -> Result<()> {
    const SHARED: [&str; 3] = ["refs/heads/", "refs/tags/", "refs/remotes/"];
    let mut edits = Vec::new();
    for found in refs::list(source)? {
        if SHARED.iter().any(|prefix| found.name.starts_with(prefix)) {
            edits.push(RefEdit::Set(found.name, found.id));
        }
    }
    refs::update(clone, WHY, &edits)
}

/// The new objects go to the clone, and the source's index is not touched.
fn commit_all(source: &Repo, clone: &Repo, now: Timestamp) -> Result<ObjectId> {
    let index = clone.git_dir.join("scratch-index");
    if source.index_path().exists() {
        copy::file(&source.index_path(), &index)?;
    }
    let git = || {
        source
            .git()
            .scratch_index(&index)
            .env("GIT_OBJECT_DIRECTORY", clone.git_dir.join("objects"))
    };
    git().args(["add", "--update"]).run()?;
    let tree = git().args(["write-tree", "--missing-ok"]).id()?;

    let head = refs::head(source)?.commit;
    let objects = Objects::open(clone)?;
    match head {
        Some(head) if objects.tree_of(head)? == tree => Ok(head),
        _ => objects.write_commit(tree, head.as_slice(), "Uncommitted changes", now),
    }
}
