//! `undo`: brings back HEAD, branch, index and files, after saving the present ones in turn.

use serde_json::json;

use super::discard::{Discard, Goal};
use super::with_lock;
use crate::error::{Error, Result};
use crate::fresh::survey::Checkout;
use crate::git::repo::Repo;
use crate::git::{abbreviate, index, refs, registry};
use crate::rescue::{self, Kind, Rescue, listing};
use crate::sys::duration::Duration;
use crate::sys::files::{self, Twin};
use crate::sys::paths::{self, quote, show};
use crate::sys::words;
use crate::ui::Ui;

pub fn list(checkout: &Checkout, ui: &Ui) -> Result<u8> {
    listing::list(
        &Rescue::all(&checkout.repo)?,
        rescue::lifetime(&checkout.settings)?,
        ui,
    );
    Ok(0)
}

pub fn run(checkout: &Checkout, id: Option<&str>, ui: &Ui) -> Result<u8> {
    let lifetime = rescue::lifetime(&checkout.settings)?;
    with_lock(checkout, "undo", Duration::Seconds(0), ui, |_| {
        let old = find(checkout, id)?;
        let head = old.manifest.head();
        let state = format!(
            "{} at {}",
            head.branch.as_deref().unwrap_or("HEAD"),
            head.commit.map(abbreviate).unwrap_or_default()
        );
        let what = format!(
            "{state} and {} from rescue {}",
            words::count(old.manifest.files.len(), "path"),
            old.id()
        );
        if !ui.confirm(&format!("Bring back {what}?")) {
            return Err(Error::new("not confirmed; nothing was changed"));
        }
        let new = (!ui.flags.dry_run)
            .then(|| put_back(&checkout.repo, &old, ui))
            .transpose()?;
        ui.line(format!(
            "{} {what}",
            ui.tense("brought back", "would bring back")
        ));
        if let Some(new) = &new {
            ui.line(format!(
                "undo with `{} fresh undo {}` ({})",
                checkout.git_prefix(),
                new.id(),
                new.kept_until(lifetime)
            ));
        }
        ui.json(|| json!({"ok": true, "exit": 0, "restored": old.id(), "rescue": new.as_ref().map(Rescue::id)}));
        Ok(0)
    })
}

fn find(checkout: &Checkout, id: Option<&str>) -> Result<Rescue> {
    let is_ours = |rescue: &Rescue| {
        rescue
            .manifest
            .admin_name
            .as_ref()
            .is_some_and(|key| key.0 == checkout.repo.key())
    };
    let found = match id {
        Some(id) => Rescue::open(&checkout.repo, id)?,
        // A new worktree can get the name of an old one, so by default the place must agree too.
        None => Rescue::all(&checkout.repo)?.into_iter().find(|rescue| {
            matches!(rescue.manifest.kind, Kind::Reset | Kind::Undo)
                && is_ours(rescue)
                && (!checkout.repo.is_linked() || rescue.manifest.worktree.0 == checkout.root)
        }),
    };
    let missing = id.map_or("this worktree has no rescue".into(), |id| {
        format!("there is no rescue {}", id.escape_debug())
    });
    let rescue = found.ok_or_else(|| {
        Error::new(missing).hint("`git fresh undo --list` shows those that there are")
    })?;
    let (id, worktree) = (rescue.id(), &rescue.manifest.worktree);
    let elsewhere = |command: String| {
        Error::new(format!("rescue {id} is of {}", show(worktree))).hint(format!("run `{command}`"))
    };
    match rescue.manifest.kind {
        Kind::Prune => Err(elsewhere(format!("git wt-prune undo {id}"))),
        Kind::Checkpoint => Err(
            elsewhere(format!("git wt-guard restore {}", quote(&worktree.0))).hint(format!(
                "or take its changes with `git stash apply {}`, and its ignored files from {}",
                rescue.changes_ref(),
                quote(rescue.files())
            )),
        ),
        // The rescue of a worktree that is gone may be brought back in any other.
        _ if worktree.0 != checkout.root && !is_ours(&rescue) && worktree.join(".git").exists() => {
            Err(elsewhere(format!(
                "git -C {} fresh undo {id}",
                quote(&worktree.0)
            )))
        }
        _ => Ok(rescue),
    }
}

fn put_back(repo: &Repo, old: &Rescue, ui: &Ui) -> Result<Rescue> {
    let manifest = &old.manifest;
    let mut goal = Goal {
        branch: manifest.branch.clone(),
        commit: manifest
            .head()
            .commit
            .ok_or_else(|| Error::new(format!("rescue {} holds no commit", old.id())))?,
        refs: manifest
            .refs
            .iter()
            .map(|(name, id)| (name.clone(), id.map(|id| id.0)))
            .collect(),
        clear: manifest
            .files
            .iter()
            .chain(&manifest.absent)
            .map(|path| path.0.clone())
            .collect(),
        ignored: false,
    };
    for (branch, _) in registry::branches_in_use(repo)?
        .into_iter()
        .filter(|(_, git_dir)| *git_dir != repo.git_dir)
    {
        if goal.refs.remove(&refs::branch_ref(&branch)).is_some() {
            ui.warn(format!(
                "{branch} is now checked out in another worktree, so it stays where it is"
            ));
            goal.branch = goal.branch.filter(|name| *name != branch);
        }
    }
    let discard = Discard::survey(repo, &goal)?;
    let mut new = discard.save(repo, &goal, Kind::Undo)?;
    let mut finish = || {
        discard.carry_out(repo, &goal, &new)?;
        old.overlay(repo.root()?)?;
        // The index goes last, after the shared index that it may name.
        let mut state = files::list(&old.admin())?;
        state.retain(|file| !file.ends_with("index.lock"));
        state.sort_by_key(|file| file.ends_with("index"));
        for file in state {
            let place = repo.git_dir.join(paths::from_bytes(paths::name(&file)));
            if file.is_file() {
                files::copy_file(&file, &place)?
            } else {
                files::duplicate(&file, &place, Twin::Copy)?
            }
        }
        index::refresh(repo);
        for (path, submodule, inner) in old.of_submodules()? {
            new.manifest
                .submodules
                .push((path.into(), put_back(&submodule, &inner, ui)?.id().into()));
            new.seal(&[])?;
        }
        Ok(())
    };
    match finish() {
        Ok(()) => Ok(new),
        Err(error) => Err(Error::hint(
            error,
            format!("nothing is lost: run `git fresh undo {}` again", old.id()),
        )),
    }
}
