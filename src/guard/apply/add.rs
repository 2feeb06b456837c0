//! `add`: a worktree that is verified, or nothing at all.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use crate::error::{Error, Result};
use crate::git::gitlink::{self, Link};
use crate::git::refs::{self, Edit};
use crate::git::repo::Repo;
use crate::git::{digest, registry};
use crate::guard::check;
use crate::guard::memory::Memory;
use crate::guard::survey::{self, Remains};
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::lock::Lock;
use crate::sys::paths::{self, quote, show};
use crate::ui::Ui;

pub fn run(root: &Path, branch: Option<&str>, start: Option<&str>, ui: &Ui) -> Result<u8> {
    let repo = Repo::discover(None).or_else(|outside| repo_around(root)?.ok_or(outside))?;
    // With no -b, git names the branch after the folder, or after a remote branch given as the start.
    let folder = String::from_utf8_lossy(paths::name(root));
    let named = branch.or(start).unwrap_or(&folder);
    // What a failed run takes back must be its own, so two runs for one path or one branch take turns.
    let turn = |what: &[u8]| {
        let taken = Lock::take(
            &repo.ours("locks").join(format!("add {}", digest(what))),
            "git wt-guard add",
            Duration::Seconds(600),
        )?;
        taken.map_err(|holder| {
            Error::new(format!(
                "{holder} is still adding the same worktree or branch"
            ))
            .hint("try again later")
        })
    };
    let contested = [
        Some(paths::bytes(root)),
        Some(named.as_bytes()).filter(|_| branch.is_some() || start.is_none()),
    ];
    let _turns = contested
        .into_iter()
        .flatten()
        .filter(|_| !ui.flags.dry_run)
        .map(turn)
        .collect::<Result<Vec<_>>>()?;
    let is_listed = registry::list(&repo.common_dir)?
        .iter()
        .any(|listed| listed.root.as_deref() == Some(root));
    if is_listed || root.is_file() || !files::list(root)?.is_empty() {
        let what = if is_listed {
            "is a registered worktree already"
        } else {
            "exists and is not empty"
        };
        return Err(Error::new(format!("{} {what}", show(root))).hint(format!(
            "choose another path, or see `git wt-guard check --linked {}`",
            quote(root)
        )));
    }
    if !ui.flags.dry_run {
        let outermost_new = root
            .ancestors()
            .take_while(|dir| !files::exists(dir))
            .last();
        let branches: HashSet<_> = refs::list(&repo)?
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        if let Err(error) = create(&repo, root, branch, start) {
            take_back(
                &repo,
                root,
                outermost_new,
                Some(named).filter(|name| !branches.contains(&refs::branch_ref(name))),
            )?;
            return Err(error.hint("nothing was left behind"));
        }
    }
    ui.line(show(root));
    ui.json(|| json!({"ok": true, "path": paths::text(root)}));
    Ok(0)
}

/// For a caller who stands in no repository, or in a folder that is gone.
fn repo_around(root: &Path) -> Result<Option<Repo>> {
    Ok(
        survey::locate(root, &[root.to_owned()])?.and_then(|site| match &site.link {
            Link::Broken(flaw) => Remains::find(&site, flaw).repo,
            _ => None,
        }),
    )
}

fn create(repo: &Repo, root: &Path, branch: Option<&str>, start: Option<&str>) -> Result<()> {
    let add = repo
        .sibling(&repo.git_dir, None)
        .git()
        .may_fetch()
        .args(["worktree", "add", "--quiet"]);
    add.args(branch.iter().flat_map(|branch| ["-b", branch]))
        .arg("--")
        .arg(root)
        .args(start)
        .run()?;
    let judgement = check::judge(root, true, branch)?;
    match gitlink::test(root) {
        Link::Linked { admin, common_dir } if judgement.ok => {
            Memory::of("git wt-guard add").note(root, &admin, &common_dir);
            Ok(())
        }
        _ => Err(Error::new(format!(
            "the new worktree is not sound: {}",
            judgement.message
        ))),
    }
}

/// Removes only what this run made: the folder was absent or empty, and the branch did not exist.
fn take_back(
    repo: &Repo,
    root: &Path,
    outermost_new: Option<&Path>,
    new_branch: Option<&str>,
) -> Result<()> {
    let listed = registry::list(&repo.common_dir)?
        .into_iter()
        .find(|listed| listed.root.as_deref() == Some(root));
    if let Some(listed) = listed {
        files::list(root)?
            .iter()
            .try_for_each(|entry| files::remove(entry))?;
        files::remove(&listed.admin)?;
    }
    if let Some(outermost) = outermost_new {
        root.ancestors()
            .take_while(|dir| dir.starts_with(outermost))
            .for_each(|dir| drop(std::fs::remove_dir(dir)));
    }
    if let Some(branch) = new_branch
        && let Ok(Some(tip)) = refs::resolve(repo, &refs::branch_ref(branch))
        && !registry::branches_in_use(repo)?
            .iter()
            .any(|(name, _)| name == branch)
    {
        refs::update(
            repo,
            "git wt-guard add",
            &[Edit::DeleteAt(refs::branch_ref(branch), tip)],
        )?;
        refs::forget_branch_settings(repo, branch);
    }
    Ok(())
}
