//! `test`: runs a command in a clean clone, where no untracked or ignored file can make it pass.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::job;
use crate::error::Result;
use crate::fresh::survey::Checkout;
use crate::git::objects::Objects;
use crate::git::refs::{self, Edit, Head};
use crate::git::repo::Repo;
use crate::git::run::{Git, forget_caller};
use crate::git::status::Status;
use crate::git::{ObjectId, index};
use crate::sys::paths::{self, show};
use crate::sys::{files, words};
use crate::ui::Ui;

pub fn run(checkout: &Checkout, head_only: bool, words: &[OsString], ui: &Ui) -> Result<u8> {
    let status = Status::read(&checkout.repo)?;
    let left_out: Vec<_> = status
        .changes
        .iter()
        .filter(|change| change.is_untracked())
        .map(|change| &change.path)
        .collect();
    if !left_out.is_empty() {
        ui.say(format!(
            "left out {}:",
            words::count(left_out.len(), "untracked file")
        ));
        left_out
            .iter()
            .for_each(|path| ui.say(format!("  {}", show(path))));
    }
    let mut exit = 0;
    if !ui.flags.dry_run {
        let temp = files::temp_dir()?;
        let top =
            paths::resolve(temp.path()).join(checkout.root.file_name().unwrap_or("clone".as_ref()));
        let cloning = ui.progress("cloning", 0);
        let cloned = clone(
            &checkout.repo,
            head_only.then_some(checkout.head()?.1),
            &top,
        );
        drop(cloning);
        let ran = cloned.and_then(|()| {
            let dir = top.join(
                checkout
                    .start
                    .strip_prefix(&checkout.root)
                    .unwrap_or(Path::new("")),
            );
            files::make_dirs(&dir)?;
            let mut command = job::command(words, &dir)?;
            forget_caller(&mut command);
            job::finish(&mut command)
        });
        files::remove(temp.path()).unwrap_or_else(|error| ui.warn(error.message));
        exit = ran?;
    }
    ui.json(|| json!({"ok": exit == 0, "exit": exit, "left_out": left_out.iter().map(|path| paths::text(path)).collect::<Vec<_>>()}));
    Ok(exit)
}

/// A clone at `top` that borrows the source's objects and has no remote, so nothing done in it reaches the source.
/// It is on `commit` or, with none, on what `git commit -a` would make.
fn clone(source: &Repo, commit: Option<ObjectId>, top: &Path) -> Result<()> {
    files::make_dirs(top)?;
    Git::at(top)
        .args([
            "init",
            "--quiet",
            &format!("--object-format={}", source.format.hash),
        ])
        .run()?;
    let git_dir = top.join(".git");
    let lender =
        gix::quote::ansi_c::quote(paths::bytes(&source.common_dir.join("objects")).into()).to_vec();
    files::write_atomic(
        &git_dir.join("objects/info/alternates"),
        &[&lender[..], b"\n"].concat(),
    )?;
    for name in ["shallow", "info/attributes"]
        .iter()
        .filter(|name| source.common_dir.join(name).is_file())
    {
        files::copy_file(&source.common_dir.join(name), &git_dir.join(name))?;
    }
    let patterns = source.git_dir.join("info/sparse-checkout");
    if patterns.is_file() {
        files::copy_file(&patterns, &git_dir.join("info/sparse-checkout"))?;
    }
    let copy = Repo::open(&git_dir, Some(top))?;
    let settings = source.settings()?;
    for key in settings.keys("filter").into_iter().chain(
        [
            "core.autocrlf",
            "core.eol",
            "core.sparseCheckout",
            "core.sparseCheckoutCone",
        ]
        .map(String::from),
    ) {
        if let Some(value) = settings.text(&key) {
            copy.git()
                .args(["config", "--local", "--", &key, &value])
                .run()?;
        }
    }
    // Builds ask `git describe` and compare with other branches.
    let shared = ["refs/heads/", "refs/tags/", "refs/remotes/"];
    let known = refs::list(source)?
        .into_iter()
        .filter(|(name, _)| shared.iter().any(|dir| name.starts_with(dir)));
    refs::update(
        &copy,
        "git fresh test",
        &known
            .map(|(name, id)| Edit::Set(name, id))
            .collect::<Vec<_>>(),
    )?;

    let checked_out = commit.map_or_else(|| commit_all(source, &copy), Ok)?;
    copy.git()
        .args(["read-tree", "--reset", "-u", &checked_out.to_string()])
        .run()?;
    refs::set_head(
        &copy,
        &Head {
            branch: None,
            commit: Some(checked_out),
        },
        "git fresh test",
    )?;

    let submodules = index::Index::read(&copy)?;
    let submodules: Vec<(PathBuf, _)> = submodules
        .items()
        .filter(|item| item.is_submodule())
        .map(|item| (item.path.into(), item.entry().id))
        .collect();
    for (path, commit) in submodules {
        if let Some(submodule) = Repo::at(&source.root()?.join(&path))? {
            clone(&submodule.trusted()?, Some(commit), &top.join(path))?;
        }
    }
    Ok(())
}

/// The new objects go to the clone, and the source's index is not touched.
fn commit_all(source: &Repo, copy: &Repo) -> Result<ObjectId> {
    let scratch = copy.git_dir.join("scratch-index");
    index::copy(source, &scratch)?;
    let git = || {
        source
            .git()
            .scratch_index(&scratch)
            .env("GIT_OBJECT_DIRECTORY", copy.git_dir.join("objects"))
    };
    git().args(["add", "--update"]).run()?;
    let (tree, head, objects) = (
        git().args(["write-tree", "--missing-ok"]).id()?,
        refs::head(source)?.commit,
        Objects::open(copy)?,
    );
    match head {
        Some(head) if objects.tree_of(head)? == tree => Ok(head),
        _ => objects.write_commit(tree, head.as_slice(), "Uncommitted changes"),
    }
}
