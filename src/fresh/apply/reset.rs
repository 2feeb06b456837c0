//! `reset`: makes a disposable checkout fresh.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::discard::{Discard, Goal, remove_saved, spare};
use super::fix::not_fetched;
use super::{check_again, stop, tell, unreachable, with_lock};
use crate::error::{Error, Result};
use crate::fresh::args::ResetArgs;
use crate::fresh::catalog;
use crate::fresh::finding::Finding;
use crate::fresh::survey::Checkout;
use crate::fresh::survey::remote::{self, Base, Upstream};
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, abbreviate, operation, parse_id, refs, registry};
use crate::rescue::{self, Kind, Rescue, listing};
use crate::sys::duration::Duration;
use crate::sys::files::{self, Twin};
use crate::sys::paths::{self, show};
use crate::sys::words::count;
use crate::ui::Ui;

type Limit = Option<std::time::Duration>;

pub fn run(checkout: &Checkout, args: &ResetArgs, ui: &Ui) -> Result<u8> {
    if !ui.flags.yes && !ui.flags.dry_run && !ui.will_ask() {
        return Err(
            Error::usage("`reset` discards work, and there is nobody to ask")
                .hint("pass -y, or -n to see what it would do"),
        );
    }
    let (repo, lifetime) = (&checkout.repo, rescue::lifetime(&checkout.settings)?);
    let limit = if args.network.offline {
        Some(std::time::Duration::ZERO)
    } else {
        remote::time_limit(checkout, &args.network)?
    };
    with_lock(checkout, "reset", Duration::Seconds(0), ui, |_| {
        let goal = match goal(checkout, args, limit)? {
            Ok(goal) => goal,
            Err(fault) => return stop(checkout, fault, ui),
        };
        let mut discard = Discard::survey(repo, &goal)?;
        let summary = summary(repo, &discard, &goal)?;
        if ui.flags.dry_run {
            ui.line(format!("would {summary}"));
            discard
                .paths
                .iter()
                .for_each(|path| ui.say(format!("  {}", show(path))));
            let paths: Vec<_> = discard.paths.iter().map(|path| paths::text(path)).collect();
            ui.json(|| json!({"ok": true, "exit": 0, "actions": [format!("would {summary}")], "paths": paths}));
            return Ok(0);
        }
        if !discard.changes_nothing(&goal) && ui.will_ask() {
            if !ui.confirm(&format!("In {}: {summary}?", show(&checkout.root))) {
                return Err(Error::new("not confirmed; nothing was changed"));
            }
            discard = Discard::survey(repo, &goal)?;
        }

        let mut actions: Vec<_> = rescue::expire(repo, lifetime, false)?
            .iter()
            .map(|old| listing::expired(old, ui))
            .collect();
        let had_catalog = files::exists(&checkout.root.join(catalog::PATH));
        let saved = (!discard.changes_nothing(&goal))
            .then(|| apply(repo, &discard, &goal, limit))
            .transpose()?;
        if let Some(saved) = &saved {
            let (name, moved) = (
                goal.branch.as_deref().unwrap_or("HEAD"),
                count(saved.manifest.files.len(), "path"),
            );
            actions.push(format!(
                "reset {name} to {}, and moved {moved} into a rescue",
                abbreviate(goal.commit)
            ));
            actions.push(format!(
                "undo with `{} fresh undo {}` ({})",
                checkout.git_prefix(),
                saved.id(),
                saved.kept_until(lifetime)
            ));
        }
        actions.extend(discard.spared.iter().map(|path| {
            format!(
                "left {} alone: it is another worktree or a mount",
                show(path)
            )
        }));
        actions.iter().for_each(|action| tell(action, ui));
        if had_catalog && !catalog::is_tracked(repo)? {
            catalog::write(repo, false)?;
        }
        let expect = args.expect.as_ref().map(|_| goal.commit.to_string());
        check_again(
            checkout,
            expect,
            &args.network,
            json!({"actions": actions, "rescue": saved.as_ref().map(Rescue::id)}),
            ui,
        )
    })
}

/// The inner error is a remote that did not answer.
fn goal(checkout: &Checkout, args: &ResetArgs, limit: Limit) -> Result<Result<Goal, Finding>> {
    let (repo, (head, at)) = (&checkout.repo, checkout.head()?);
    let goal = |branch, commit, refs| Goal {
        branch,
        commit,
        refs,
        clear: vec![catalog::PATH.into()],
        ignored: args.ignored,
    };
    if let Some(expect) = &args.expect {
        let expect = &match remote::expected(checkout, expect, &args.network)? {
            Ok(expect) => expect,
            Err(why) => return Ok(Err(unreachable(&why))),
        };
        if let Some(id) = parse_id(expect.as_bytes()).filter(|_| checkout.may_write) {
            fetch_commit(repo, id, limit)?;
        }
        let commit = refs::revision(repo, expect)?
            .ok_or_else(|| remote::no_such_commit("--expect", expect))?;
        return Ok(Ok(goal(
            head.branch.filter(|_| commit == at),
            commit,
            BTreeMap::new(),
        )));
    }

    let branch = head
        .branch
        .or_else(|| operation::suspended_branch(&repo.git_dir));
    let answer = remote::ask(checkout, branch.as_deref(), Base::NotWanted, &args.network)?;
    let name_it = "say where to go with --expect COMMIT";
    match (answer.unreachable, answer.upstream, branch) {
        (Some(why), ..) => Ok(Err(unreachable(&why))),
        (_, Upstream::At(_), Some(branch)) if registry::is_used_elsewhere(repo, &branch)? => {
            Err(Error::new(format!("another worktree has {branch} checked out too")).hint(name_it))
        }
        (_, Upstream::At(tip), _)
            if checkout.may_write && !Objects::open(repo)?.has(tip.commit) =>
        {
            Err(not_fetched(&tip))
        }
        (_, Upstream::At(tip), Some(branch)) => {
            let moved = tip.tracking.into_iter().chain([refs::branch_ref(&branch)]);
            Ok(Ok(goal(
                Some(branch),
                tip.commit,
                moved.map(|name| (name, Some(tip.commit))).collect(),
            )))
        }
        (_, Upstream::Gone { name, .. }, _) => {
            Err(Error::usage(format!("the upstream {name} is gone")).hint(name_it))
        }
        _ => Err(Error::usage("there is no upstream to reset to").hint(name_it)),
    }
}

/// Asks each remote for a commit that we lack. Whether it came is for the caller to see.
fn fetch_commit(repo: &Repo, commit: ObjectId, limit: Limit) -> Result<()> {
    for remote in repo.settings()?.remotes() {
        if limit != Some(std::time::Duration::ZERO) && !Objects::open(repo)?.has(commit) {
            let _ = remote::fetch(repo, &remote, [commit.to_string().as_str()], limit);
        }
    }
    Ok(())
}

fn summary(repo: &Repo, discard: &Discard, goal: &Goal) -> Result<String> {
    if discard.changes_nothing(goal) {
        return Ok("change nothing".into());
    }
    let objects = Objects::open(repo)?;
    let own = match discard
        .head
        .commit
        .filter(|_| goal.branch.is_some() && objects.has(goal.commit))
    {
        Some(head) => objects.ahead_behind(head, goal.commit)?.0,
        None => 0,
    };
    let mut saved = vec![count(discard.paths.len(), "path")];
    saved.extend((own > 0).then(|| count(own, "commit")));
    saved.extend(
        discard
            .operation
            .map(|operation| format!("the unfinished {operation}")),
    );
    let name = goal.branch.as_deref().unwrap_or("HEAD");
    Ok(format!(
        "reset {name} to {}, and move {} into a rescue",
        abbreviate(goal.commit),
        saved.join(" and ")
    ))
}

fn apply(repo: &Repo, discard: &Discard, goal: &Goal, limit: Limit) -> Result<Rescue> {
    let mut saved = discard.save(repo, goal, Kind::Reset)?;
    let mut finish = || {
        discard.carry_out(repo, goal, &saved)?;
        if discard.status.left_out > 0 {
            // `git sparse-checkout reapply` would delete the ignored files outside the cone.
            repo.git()
                .may_fetch()
                .args(["read-tree", "-m", "-u", "HEAD"])
                .run()?;
        }
        let status = sweep(repo, &mut saved)?;
        reset_submodules(&status, goal.ignored, &mut saved, limit)
    };
    match finish() {
        Ok(()) => Ok(saved),
        Err(error) => Err(error.hint(format!(
            "the reset stopped part way; `git fresh undo {}` brings all back",
            saved.id()
        ))),
    }
}

/// Saves and removes what the old ignore rules were hiding, which may uncover more.
fn sweep(repo: &Repo, saved: &mut Rescue) -> Result<Status> {
    let root = repo.root()?;
    loop {
        let status = Status::read(repo)?;
        let untracked = status
            .changes
            .iter()
            .filter(|change| change.is_untracked())
            .map(|change| change.path.clone());
        let (mut paths, _) = spare(repo, untracked.collect())?;
        // A path that is back already has a live writer; saving it again would replace what was saved first.
        paths.retain(|path| {
            files::obstacle(&saved.files(), path).is_ok_and(|known| known.is_none())
        });
        if paths.is_empty() {
            return Ok(status);
        }
        paths
            .iter()
            .try_for_each(|path| saved.keep(root, path, Twin::Link))?;
        saved.seal(&[])?;
        paths
            .iter()
            .try_for_each(|path| remove_saved(root, path, saved))?;
        if !paths
            .iter()
            .any(|path| path.ends_with(Path::new(".gitignore")))
        {
            return Ok(status);
        }
    }
}

/// Each submodule gets a rescue in its own repository, which is where its commits are.
fn reset_submodules(
    status: &Status,
    ignored: bool,
    saved: &mut Rescue,
    limit: Limit,
) -> Result<()> {
    for (path, submodule) in &status.submodules {
        let Some(commit) = status
            .index
            .items()
            .find(|item| item.path == path)
            .map(|item| item.entry().id)
        else {
            continue;
        };
        fetch_commit(submodule, commit, limit)?;
        if !Objects::open(submodule)?.has(commit) {
            return Err(Error::new(format!(
                "the submodule {} lacks the commit {commit}",
                show(path)
            ))
            .hint("fetch it there"));
        }
        let head = refs::head(submodule)?;
        let branch = head.branch.filter(|_| head.commit == Some(commit));
        let goal = Goal {
            branch,
            commit,
            refs: BTreeMap::new(),
            clear: Vec::new(),
            ignored,
        };
        let discard = Discard::survey(submodule, &goal)?;
        if !discard.changes_nothing(&goal) {
            let inner = apply(submodule, &discard, &goal, limit)?;
            saved
                .manifest
                .submodules
                .push((path.clone().into(), inner.id().into()));
            saved.seal(&[])?;
        }
    }
    Ok(())
}
