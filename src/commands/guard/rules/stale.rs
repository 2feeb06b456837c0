//! `stale`: the checkout is not the tree that the conversation believes it is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::finding::{Finding, Level, Rule};
use super::situation::Situation;
use crate::agents::FileChange;
use crate::commands::guard::memory::Outlook;
use crate::error::Result;
use crate::git::head::Head;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, StoredId, abbreviate, refs, short_hash};
use crate::history::last_fetch::{self, Lag};
use crate::history::reverts::{self, Fork, Revert};
use crate::sys::meta::{Meta, Stamp};
use crate::sys::{files, paths};
use crate::text::{cite, count, quote};
use crate::worktree::catalog::{self, Catalog};
use crate::worktree::checkout::Checkout;

const MOST_FILES_NAMED: usize = 3;
/// Every call reads what we remember of deleted paths. Beyond this, an edit of one goes unremarked.
const MOST_FILES_REMEMBERED: usize = 2000;

fn stamp_of(file: &Path) -> Option<Stamp> {
    Some(file.metadata().ok()?.stamp())
}

/// Gives the checkouts that the event is about, each with the files that are about to be edited there.
fn checkouts(situation: &Situation) -> Vec<(&Checkout, Vec<&Path>)> {
    let mut by_root = BTreeMap::new();
    if let Some(here) = situation
        .here
        .as_ref()
        .filter(|_| situation.is_start || !situation.script.only_reads())
    {
        by_root.insert(&here.root, (here, Vec::new()));
    }
    for checkout in &situation.changed_by_git {
        by_root.insert(&checkout.root, (checkout, Vec::new()));
    }
    for (file, checkout, path) in situation.files_to_write() {
        let (_, edited) = by_root
            .entry(&checkout.root)
            .or_insert((checkout, Vec::new()));
        if file.change != FileChange::Remove {
            edited.push(path);
        }
    }
    by_root.into_values().collect()
}

/// Whether what we remember of a checkout still holds, and says nothing of the edited files.
fn is_settled(outlook: &Outlook, edited: &[&Path]) -> bool {
    outlook
        .watched
        .iter()
        .all(|(file, stamp)| stamp_of(file) == *stamp)
        && !edited
            .iter()
            .any(|path| outlook.deleted.contains(&short_hash(paths::bytes(path))))
}

pub fn applies(situation: &Situation) -> bool {
    let notes = &situation.memory.notes;
    let needs_a_look = |(checkout, edited): &(&Checkout, Vec<&Path>)| {
        situation.is_start
            || notes
                .outlook(&checkout.root)
                .is_none_or(|outlook| !is_settled(outlook, edited))
    };
    // With no memory, every call would be told the same.
    situation.memory.lasts() && checkouts(situation).iter().any(needs_a_look)
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (checkout, edited) in checkouts(situation) {
        findings.extend(examine_checkout(checkout, &edited, situation)?);
    }
    Ok(findings)
}

fn examine_checkout(
    checkout: &Checkout,
    edited: &[&Path],
    situation: &Situation,
) -> Result<Vec<Finding>> {
    let (root, repo) = (&checkout.root, checkout.open()?.with_settings_from_files());
    let head = refs::head(&repo)?;
    let leaders = last_fetch::leaders(&repo, &head)?;
    let watched = last_fetch::files_to_watch(&repo, &head, &leaders).into_iter();
    let mut outlook = Outlook {
        root: root.clone().into(),
        branch: head.branch.clone(),
        commit: head.commit.map(StoredId),
        watched: watched
            .map(|file| (file.clone().into(), stamp_of(&file)))
            .collect(),
        deleted: Vec::new(),
    };
    let mut memory = situation.memory.clone();
    // This is stored first, so that a history which takes too long is not walked again at each edit.
    memory.change(|notes| notes.set_outlook(&outlook));
    let mut findings = Vec::new();
    if let Some(earlier) = situation
        .memory
        .notes
        .outlook(root)
        .filter(|_| !situation.may_be_own_doing)
    {
        let earlier = Head {
            branch: earlier.branch.clone(),
            commit: earlier.commit.map(|commit| commit.0),
        };
        findings.extend(judge_swap(
            root,
            &earlier,
            &head,
            has_lost_commits(&repo, &earlier, &head)?,
        ));
    }
    let Some(commit) = head.commit else {
        return Ok(findings);
    };
    if situation.hook.moment.is_after_tool()
        && situation.script.runs_git(&["commit"])
        && let Some(base) = last_fetch::base(&repo, head.branch.as_deref())?
        && let Some(fork) = Fork::of(&repo, commit, base)?
    {
        let revert = reverts::find(&repo, &fork, commit, BTreeMap::new())?;
        findings.extend(revert.map(|revert| judge_revert(root, &revert)));
    }

    let lags = last_fetch::lags(&repo, commit, leaders)?;
    let deleted = lags
        .iter()
        .flat_map(|lag| &lag.deleted)
        .take(MOST_FILES_REMEMBERED);
    outlook.deleted = deleted.map(|path| short_hash(paths::bytes(path))).collect();
    memory.change(|notes| notes.set_outlook(&outlook));
    for path in edited.iter().filter(|path| files::exists(&root.join(path))) {
        let lag = lags
            .iter()
            .find(|lag| lag.deleted.iter().any(|deleted| deleted == path));
        findings.extend(lag.map(|lag| judge_edit(root, path, lag)));
    }
    if situation.is_start && situation.here.as_ref() == Some(checkout) {
        findings.extend(lags.iter().map(|lag| judge_lag(root, lag)));
        findings.extend(judge_catalog(root, &catalog::read(&repo, None)?, commit));
    }
    Ok(findings)
}

fn has_lost_commits(repo: &Repo, earlier: &Head, now: &Head) -> Result<bool> {
    let (Some(old), Some(new)) = (earlier.commit, now.commit) else {
        return Ok(false);
    };
    if old == new {
        return Ok(false);
    }
    let objects = Objects::open(repo)?;
    Ok(!objects.has(old) || !objects.is_ancestor(old, new)?)
}

/// Commits that somebody has only added, as a person does between two prompts, are not worth a word.
fn judge_swap(root: &Path, earlier: &Head, now: &Head, has_lost_commits: bool) -> Option<Finding> {
    if earlier.branch == now.branch && !has_lost_commits {
        return None;
    }
    let describe = |head: &Head| {
        let branch = head.branch.as_ref().map_or("no branch".into(), cite);
        format!(
            "{branch} at {}",
            head.commit.map_or("no commit".into(), abbreviate)
        )
    };
    let (was, is) = (describe(earlier), describe(now));
    let what = format!(
        "somebody else has changed the branch of {}: it was on {was}, and is now on {is}",
        cite(root)
    );
    let way_out = format!(
        "What you have read there may be out of date, and your work may land in somebody else's. Look before you go on:\n    \
         git -C {} reflog -5",
        quote(root)
    );
    Some(Finding::new(
        Rule::Stale,
        root,
        &format!("{was} {is}"),
        what,
        way_out,
    ))
}

/// The command names the commit, so that no name which came from a remote becomes a part of it.
fn catch_up(root: &Path, lag: &Lag) -> String {
    let (git, commit) = (
        format!("git -C {}", quote(root)),
        abbreviate(lag.leader.commit),
    );
    if lag.divergence.ahead == 0 {
        return format!(
            "Unless the task is about this older state, catch up first:\n    {git} merge --ff-only --no-overwrite-ignore {commit}"
        );
    }
    format!(
        "See whether the task should build on that, and if so merge or rebase first:\n    {git} log --oneline HEAD..{commit}"
    )
}

fn judge_lag(root: &Path, lag: &Lag) -> Finding {
    let behind = count(lag.divergence.behind, "commit");
    let mut what = format!(
        "the checkout {} is {behind} behind {} as last fetched",
        cite(root),
        cite(&lag.leader.name)
    );
    if !lag.deleted.is_empty() {
        what += &format!(", which has deleted or renamed {}", name_some(&lag.deleted));
    }
    Finding::new(
        Rule::Stale,
        root,
        &lag.leader.commit.to_string(),
        what,
        catch_up(root, lag),
    )
    .at_most(Level::Warn)
}

fn judge_edit(root: &Path, path: &Path, lag: &Lag) -> Finding {
    let what = format!(
        "this edits {}, which {} has deleted or renamed",
        cite(path),
        cite(&lag.leader.name)
    );
    Finding::new(
        Rule::Stale,
        &root.join(path),
        "edit",
        what,
        catch_up(root, lag),
    )
}

fn judge_revert(root: &Path, revert: &Revert) -> Finding {
    let newest = &revert.commits[0];
    let what = format!(
        "this branch now undoes {} of {}, such as {} {}, in {}. That happens after `git reset --soft` onto a newer \
         base, and when files are copied from an old tree",
        count(revert.commits.len(), "commit"),
        cite(&revert.base),
        abbreviate(newest.id),
        cite(&newest.subject),
        name_some(&revert.paths)
    );
    let way_out = format!(
        "Unless that was the task, put their work back before you push. This names all of it, and the step:\n    \
         git -C {} fresh --no-stdin --offline -v",
        quote(root)
    );
    Finding::new(
        Rule::Stale,
        root,
        &format!("undoes {}", newest.id),
        what,
        way_out,
    )
}

fn name_some(paths: &[PathBuf]) -> String {
    let named: Vec<_> = paths.iter().take(MOST_FILES_NAMED).map(cite).collect();
    let more = if paths.len() > MOST_FILES_NAMED {
        ", …"
    } else {
        ""
    };
    format!(
        "{} ({}{more})",
        count(paths.len(), "file"),
        named.join(", ")
    )
}

fn judge_catalog(root: &Path, catalog: &Catalog, head: ObjectId) -> Option<Finding> {
    match catalog {
        Catalog::Absent => return None,
        Catalog::Read {
            head: named,
            mismatch,
        } if catalog::names(named, head) && mismatch.is_empty() => return None,
        Catalog::Read { .. } | Catalog::Unreadable(_) => {}
    }
    let file = root.join(catalog::PATH);
    let what = format!(
        "the catalog {} does not list the files of this commit, so it may name deleted ones",
        cite(&file)
    );
    let way_out = format!(
        "Go by `git ls-files`, or rebuild it:\n    git -C {} fresh catalog",
        quote(root)
    );
    Some(Finding::new(Rule::Stale, &file, "catalog", what, way_out).at_most(Level::Warn))
}
