//! `undo`: builds a removed worktree again beside its old place, and gives it its name in one step.

use std::path::Path;

use bstr::ByteSlice;
use serde_json::json;

use super::journal::{self, Journal, Task};
use crate::error::{Context, Error, Result};
use crate::git::gitlink::{self, Flaw, Link};
use crate::git::refs::{self, Edit, Head};
use crate::git::repo::Repo;
use crate::git::{index, registry};
use crate::prune::{repos_around, take_turn};
use crate::rescue::{self, Kind, Rescue, listing};
use crate::sys::duration::Duration;
use crate::sys::files::{self, Twin};
use crate::sys::input;
use crate::sys::paths::{self, quote, show};
use crate::ui::Ui;

pub fn run(which: Option<&Path>, list: bool, ui: &Ui) -> Result<u8> {
    let root = which.map(paths::absolute).transpose()?;
    let knows = |repo: &Repo| matches!(find(repo, which, root.as_deref()), Ok(Some(_)));
    let repo = match root
        .as_deref()
        .and_then(|root| repos_around(root).find(knows))
    {
        Some(repo) => repo.trusted()?,
        None => Repo::discover(None)?,
    };
    let (lifetime, repo) = (rescue::lifetime(&repo.settings()?)?, repo.common());
    if list {
        listing::list(&Rescue::all(&repo)?, lifetime, ui);
        return Ok(0);
    }

    let busy = |holder| {
        Error::new(format!("{holder} is still at work in this repository")).hint("try again later")
    };
    let turn = (!ui.flags.dry_run)
        .then(|| take_turn(&repo, Duration::Seconds(60))?.map_err(busy))
        .transpose()?;
    let settled = if turn.is_some() {
        journal::recover(&repo)?
    } else {
        Vec::new()
    };
    // An interrupted removal is the latest one, so rolling it back was the undo.
    let done_already = settled.iter().flatten().any(|settled| settled.is_back);
    let mut notes: Vec<_> = settled
        .into_iter()
        .map(|settled| settled.map_or_else(|error| error.message, |it| it.note))
        .collect();
    let found = find(&repo, which, root.as_deref())?.filter(|_| which.is_some() || !done_already);
    match &found {
        Some(rescue) => notes.extend(bring_back(&repo, rescue, ui)?),
        None if done_already => {}
        None => {
            let what = which.map_or("there is no removal to undo".into(), |which| {
                format!("no rescue is known for {}", show(which))
            });
            return Err(Error::new(what)
                .hint("`git wt-prune undo --list`, in the worktree's repository, shows those that there are"));
        }
    }

    notes.iter().for_each(|note| ui.line(note));
    let path = found
        .as_ref()
        .map(|rescue| paths::text(&rescue.manifest.worktree));
    ui.json(|| json!({"ok": true, "restored": found.as_ref().map(Rescue::id), "path": path, "notes": notes}));
    Ok(0)
}

fn find(repo: &Repo, which: Option<&Path>, root: Option<&Path>) -> Result<Option<Rescue>> {
    if let Some(rescue) = which
        .and_then(Path::to_str)
        .map(|id| Rescue::open(repo, id))
        .transpose()?
        .flatten()
    {
        return Ok(Some(rescue));
    }
    let fits = |rescue: &Rescue| {
        rescue.manifest.kind == Kind::Prune
            && root.is_none_or(|root| rescue.manifest.worktree.0 == root)
    };
    Ok(Rescue::all(repo)?.into_iter().find(fits))
}

fn bring_back(repo: &Repo, rescue: &Rescue, ui: &Ui) -> Result<Vec<String>> {
    let (manifest, root) = (&rescue.manifest, &rescue.manifest.worktree.0);
    let Some(name) = manifest
        .admin_name
        .as_ref()
        .filter(|_| manifest.kind == Kind::Prune)
    else {
        return Err(
            Error::new(format!("rescue {} is not of a removal", rescue.id()))
                .hint(format!("try `git fresh undo {}`", rescue.id())),
        );
    };
    // A folder that was missing may be back, still pointing at the admin directory that we took.
    let is_waiting = manifest.folder_was_missing
        && matches!(gitlink::test(root), Link::Broken(Flaw::DeadTarget(_)));
    let is_listed = registry::list(&repo.common_dir)?
        .iter()
        .any(|listed| listed.root.as_ref() == Some(root));
    if is_listed || (!is_waiting && (root.is_file() || !files::list(root)?.is_empty())) {
        let way = if is_listed { "git worktree move" } else { "mv" };
        return Err(Error::new(format!("{} is taken", show(root))).hint(format!(
            "make room with `{way} {} ELSEWHERE`, and run this again",
            quote(root)
        )));
    }
    let mut notes = vec![format!(
        "{} {}",
        ui.tense("brought back", "would bring back"),
        show(root)
    )];
    if ui.flags.dry_run {
        return Ok(notes);
    }

    let admin = files::free_name(&repo.common_dir.join("worktrees").join(&name.0));
    let journal = Journal {
        id: rescue.id().into(),
        task: Task::Undo,
        root: root.into(),
        admin: admin.into(),
        branch: None,
    };
    journal.write(repo)?;
    let built = build(repo, rescue, &journal, is_waiting);
    journal.settle_undo(repo)?;
    notes.extend(built.map_err(|error| error.hint("the rescue is untouched"))?);
    Ok(notes)
}

fn build(
    repo: &Repo,
    rescue: &Rescue,
    journal: &Journal,
    is_waiting: bool,
) -> Result<Option<String>> {
    let (root, admin, transit) = (&journal.root.0, &journal.admin.0, journal.transit());
    files::make_dirs(paths::parent(admin))?;
    std::fs::create_dir(admin).at("create", admin)?;
    journal.lock()?;
    for entry in files::list(&rescue.admin())?
        .iter()
        .filter(|entry| !entry.ends_with("locked") && !entry.ends_with("gitdir"))
    {
        files::duplicate(
            entry,
            &admin.join(paths::from_bytes(paths::name(entry))),
            Twin::Copy,
        )?;
    }
    let note = put_head(&repo.sibling(admin, None), rescue)?;
    if is_waiting {
        gitlink::point_at(root, admin)?;
        gitlink::point_back(admin, root)?;
        return Ok(note);
    }

    gitlink::point_back(admin, root)?;
    gitlink::point_at(&transit, admin)?;
    let (worktree, manifest) = (repo.sibling(admin, Some(&transit)), &rescue.manifest);
    index::check_out_absent(&worktree, |path| {
        !manifest.files.contains(&path.into()) && !manifest.absent.contains(&path.into())
    })?;
    rescue.overlay(&transit)?;
    if let Some(old) = manifest
        .admin_name
        .as_ref()
        .filter(|old| !admin.ends_with(&old.0) && admin.join("modules").exists())
    {
        redirect_submodules(&transit, old, admin)?;
    }
    index::refresh(&worktree);
    files::rename(&transit, root).map(|()| note)
}

/// The index and files belong to the old commit, so a branch that has moved on is left alone.
fn put_head(worktree: &Repo, rescue: &Rescue) -> Result<Option<String>> {
    let Head {
        branch: Some(branch),
        commit: Some(commit),
    } = rescue.manifest.head()
    else {
        return Ok(None);
    };
    let why = match refs::resolve(worktree, &refs::branch_ref(&branch))? {
        _ if registry::is_used_elsewhere(worktree, &branch)? => "is checked out elsewhere",
        Some(tip) if tip == commit => return Ok(None),
        Some(_) => "has moved since",
        None => {
            refs::update(
                &worktree.common(),
                "git wt-prune undo",
                &[Edit::Create(refs::branch_ref(&branch), commit)],
            )?;
            refs::forget_branch_settings(worktree, &branch);
            for (key, value) in &rescue.manifest.settings {
                worktree
                    .git()
                    .args(["config", "--local", "--add", "--", key, value])
                    .run()?;
            }
            return Ok(None);
        }
    };
    refs::set_head(
        worktree,
        &Head {
            branch: None,
            commit: Some(commit),
        },
        "git wt-prune undo",
    )?;
    Ok(Some(format!(
        "the branch {branch} {why}, so the worktree is detached at its old commit"
    )))
}

/// Another worktree has taken the admin directory's old name, which the submodules' gitlinks still use.
fn redirect_submodules(folder: &Path, old_name: &Path, admin: &Path) -> Result<()> {
    let modules = |name: &[u8]| [b"/worktrees/", name, b"/modules/"].concat();
    files::walk(folder, |path, meta| {
        if meta.is_file() && path.ends_with(".git") {
            let link = input::read(path, input::SMALL).at("read", path)?;
            files::write_atomic(
                path,
                &link.replace(modules(paths::bytes(old_name)), modules(paths::name(admin))),
            )?;
        }
        Ok(true)
    })
}
