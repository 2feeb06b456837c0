//! `restore`: mends the link of a worktree, or builds the worktree again around whatever is in its folder.
//!
//! It deletes and overwrites nothing. The `.git` is written last, so an interrupted run is simply run again.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::json;

use super::{checkpoint, merge};
use crate::error::{Error, Result};
use crate::git::gitlink::{self, Flaw, Link};
use crate::git::index::{self, Index};
use crate::git::refs::{self, Edit, Head};
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{abbreviate, find, registry};
use crate::guard::memory;
use crate::guard::survey::{self, Remains};
use crate::sys::duration::Duration;
use crate::sys::files::{self, Twin};
use crate::sys::lock::Lock;
use crate::sys::paths::{self, quote, show};
use crate::sys::words;
use crate::ui::Ui;

/// In the admin directory while files are being written.
const UNFINISHED: &str = "upkeep-restoring";

pub fn run(path: &Path, branch: Option<&str>, ui: &Ui) -> Result<u8> {
    let (root, mut notes) = match look(path, branch.is_some())? {
        Err(root) => (root, vec!["it is sound already".into()]),
        Ok(remains) => {
            let unknown = || {
                Error::new(format!(
                    "no repository is known for {}",
                    show(&remains.root)
                ))
                .hint("run this in the one that it belongs to")
            };
            let repo = remains.repo.clone().ok_or_else(unknown)?;
            if ui.flags.dry_run {
                (
                    remains.root.clone(),
                    vec![format!(
                        "would restore it {}",
                        describe(&start(&repo, &remains, branch)?)
                    )],
                )
            } else {
                // Several agents may be denied at once, and all come here.
                let _turn = Lock::take(
                    &repo.ours("locks").join("any restore"),
                    "git wt-guard restore",
                    Duration::Seconds(600),
                )?
                .map_err(|holder| {
                    Error::new(format!("{holder} is still restoring a worktree"))
                        .hint("try again later")
                })?;
                match look(path, branch.is_some())? {
                    Ok(remains) => (remains.root.clone(), restore(&repo, &remains, branch)?),
                    Err(root) => (root, vec!["it has just been restored".into()]),
                }
            }
        }
    };
    let first = notes.remove(0);
    ui.line(format!("{}: {first}", show(&root)));
    notes.iter().for_each(|note| ui.line(format!("  {note}")));
    ui.json(|| json!({"ok": true, "path": paths::text(&root), "message": first, "notes": notes}));
    Ok(0)
}

/// The inner error is the root of a worktree that needs nothing.
fn look(path: &Path, branch_given: bool) -> Result<Result<Remains, PathBuf>> {
    let seen: Vec<_> = memory::last_sighting(path)
        .map(|sighting| sighting.root.0)
        .into_iter()
        .collect();
    // A whole repository where some conversation once saw a worktree is taken apart only if it is named itself.
    let seen: Vec<_> = seen
        .into_iter()
        .filter(|root| root == path || !root.join(".git").is_dir())
        .collect();
    let expected = survey::locate(path, &seen)?;
    let unknown = || {
        Error::new(format!("no worktree is known at {}", show(path)))
            .hint("name its root, and its branch with --branch")
    };
    let by_word = expected.is_none();
    let site = if by_word {
        survey::locate(path, &[path.to_owned()])?
    } else {
        expected
    }
    .ok_or_else(unknown)?;
    let Link::Broken(flaw) = &site.link else {
        return Ok(Err(site.root));
    };
    let remains = Remains::find(&site, flaw);
    // A folder that nothing marks as a worktree is one only by the caller's word or our own records,
    // and never if it is a repository or a part of one.
    let has_record = remains.checkpoint.is_some()
        || remains
            .branch()
            .is_some_and(|name| name.starts_with("worktree-"));
    let is_tracked = || {
        Repo::discover(Some(path)).is_ok_and(|repo| {
            repo.git()
                .args(["--literal-pathspecs", "ls-files", "--"])
                .arg(path)
                .run()
                .is_ok_and(|files| !files.is_empty())
        })
    };
    if by_word
        && (!(branch_given || has_record) || files::exists(&path.join(".git")) || is_tracked())
    {
        return Err(unknown());
    }
    Ok(Ok(remains))
}

fn describe(head: &Head) -> String {
    let commit = head.commit.map(abbreviate).unwrap_or_default();
    head.branch
        .as_ref()
        .map_or(format!("detached at {commit}"), |branch| {
            format!("on {branch} at {commit}")
        })
}

/// The branch and commit to rebuild from.
fn start(repo: &Repo, remains: &Remains, branch: Option<&str>) -> Result<Head> {
    let Some(branch) = branch.map(refs::short) else {
        let lost = || {
            Error::new(format!(
                "cannot tell what {} held: {}",
                show(&remains.root),
                remains.whereabouts()
            ))
        };
        return remains.head.clone().ok_or_else(|| {
            lost().hint(format!(
                "name its branch with --branch, or start anew: `{}`",
                remains.way_back()
            ))
        });
    };
    if repo
        .git()
        .args(["check-ref-format", "--branch", branch])
        .run()
        .is_err()
    {
        return Err(
            Error::usage(format!("{} is not a valid branch name", quote(branch)))
                .hint("choose another"),
        );
    }
    let known = remains.head.as_ref().and_then(|head| head.commit);
    let commit = refs::resolve(repo, &refs::branch_ref(branch))?
        .or(known)
        .or(refs::head(repo)?.commit);
    Ok(Head {
        branch: Some(branch.into()),
        commit: Some(commit.ok_or_else(|| Error::new("the repository has no commit yet"))?),
    })
}

fn restore(repo: &Repo, remains: &Remains, branch: Option<&str>) -> Result<Vec<String>> {
    let root = &remains.root;
    let mut notes = Vec::new();
    if root.is_file() {
        return Err(Error::new(format!("{} is a file", show(root))).hint("move it away"));
    }
    let admin = match (&remains.admin, branch.map(refs::short)) {
        (Some(_), Some(wanted)) if remains.branch() != Some(wanted) => {
            return Err(Error::usage(format!(
                "{} is still registered, and not on {wanted}",
                show(root)
            ))
            .hint("leave out --branch"));
        }
        (Some(admin), _) => admin.clone(),
        (None, _) => register(repo, remains, start(repo, remains, branch)?, &mut notes)?,
    };
    remains
        .checkpoint
        .iter()
        .try_for_each(|last| checkpoint::retire(&admin, last))?;
    let worktree = repo.sibling(&admin, Some(root));
    let mut head = refs::head(&repo.sibling(&admin, None))?;
    if let (None, Some(name), Some(commit)) = (
        head.commit,
        &head.branch,
        remains.head.as_ref().and_then(|head| head.commit),
    ) {
        refs::update(
            repo,
            "git wt-guard restore",
            &[Edit::Create(refs::branch_ref(name), commit)],
        )?;
        head.commit = Some(commit);
    }

    // In a folder that only lost its link, a file that is absent was deleted on purpose, and must not come back.
    let is_whole = match &remains.flaw {
        _ if files::exists(&admin.join(UNFINISHED))
            && !matches!(remains.flaw, Flaw::Copy { .. } | Flaw::DeadTarget(_)) =>
        {
            false
        }
        Flaw::Moved { .. } | Flaw::Copy { .. } | Flaw::DeadTarget(_) => true,
        // A checkpoint knows which deletions were meant, and an interrupted `rm -rf` leaves some files too.
        _ => remains.checkpoint.is_none() && has_original_files(&worktree)?,
    };
    files::make_dirs(root)?;
    if !is_whole {
        files::write_atomic(&admin.join(UNFINISHED), b"")?;
    }
    if !worktree.index_path().exists() {
        merge::read_index(&worktree, &head, remains.checkpoint.as_ref())?;
    }
    if !is_whole {
        notes.extend(merge::fill(&worktree, &head, remains.checkpoint.as_ref())?);
    }
    notes.extend(displace(repo, &root.join(".git"), &remains.flaw)?);
    gitlink::point_back(&admin, root)?;
    gitlink::point_at(root, &admin)?;
    files::remove(&admin.join(UNFINISHED))?;
    index::refresh(&worktree);
    let absent = Status::read(&worktree).map_or(0, |status| {
        status
            .changes
            .iter()
            .filter(|change| change.is_missing())
            .count()
    });
    if is_whole && absent > 0 {
        let way = format!("git -C {} checkout-index --all --quiet", quote(root));
        notes.push(format!(
            "{} absent; unless that is meant, run `{way}`",
            words::count(absent, "tracked file")
        ));
    }
    notes.insert(
        0,
        format!(
            "{} {}",
            if is_whole {
                "repaired its link,"
            } else {
                "rebuilt"
            },
            describe(&head)
        ),
    );
    Ok(notes)
}

/// Whether the folder still has a file that git itself last saw there, and so is no ghost made by a later write.
fn has_original_files(worktree: &Repo) -> Result<bool> {
    let (root, index) = (worktree.root()?, Index::read(worktree)?);
    Ok(index.items().any(|item| {
        root.join(item.path)
            .symlink_metadata()
            .is_ok_and(|meta| item.is_same_file(&meta))
    }))
}

/// Makes a new admin directory for `root`. Git adds a worktree only in an empty folder, so it gets one for a moment.
fn register(
    repo: &Repo,
    remains: &Remains,
    mut head: Head,
    notes: &mut Vec<String>,
) -> Result<PathBuf> {
    let root = remains.root.as_path();
    let temp = paths::parent(root).join(format!("{}restore", find::IN_TRANSIT));
    for listed in registry::list(&repo.common_dir)? {
        match listed.root {
            // Both would go on claiming the branch: a damaged registration, and the empty one of a killed run.
            Some(known) if known == root => notes.push(set_aside(repo, &listed.admin)?),
            Some(known) if known.starts_with(&temp) => files::remove(&listed.admin)?,
            _ => {}
        }
    }
    files::remove(&temp)?;
    let in_use = registry::branches_in_use(repo)?;
    if let Some(branch) = head
        .branch
        .take_if(|branch| in_use.iter().any(|(name, _)| name == branch))
    {
        notes.push(format!(
            "{branch} is checked out in another worktree, so this one is detached"
        ));
    }
    let commit = head
        .commit
        .map(|commit| commit.to_string())
        .unwrap_or_default();
    let empty = temp.join(paths::from_bytes(paths::name(root)));
    repo.git()
        .args([
            "worktree",
            "add",
            "--quiet",
            "--no-checkout",
            "--detach",
            "--",
        ])
        .arg(&empty)
        .arg(commit)
        .run()?;
    let Link::Linked { admin, .. } = gitlink::test(&empty) else {
        return Err(Error::new("git made no sound worktree"));
    };
    files::write_atomic(&admin.join(UNFINISHED), b"")?;
    remains
        .checkpoint
        .iter()
        .try_for_each(|last| checkpoint::retire(&admin, last))?;
    if let Some((branch, commit)) = head.branch.as_deref().zip(head.commit) {
        if refs::resolve(repo, &refs::branch_ref(branch))?.is_none() {
            refs::update(
                repo,
                "git wt-guard restore",
                &[Edit::Create(refs::branch_ref(branch), commit)],
            )?;
            notes.push(format!("created the branch {branch}"));
        }
        refs::set_head(&repo.sibling(&admin, None), &head, "git wt-guard restore")?;
    }
    gitlink::point_back(&admin, root)?;
    files::remove(&temp).map(|()| admin)
}

/// Makes room for the new `.git`. A well-formed gitlink holds nothing but a path, and is simply replaced.
fn displace(repo: &Repo, dot_git: &Path, flaw: &Flaw) -> Result<Option<String>> {
    let holds_only_a_path = flaw.admin().is_some() && dot_git.is_file();
    (files::exists(dot_git) && !holds_only_a_path)
        .then(|| set_aside(repo, dot_git))
        .transpose()
}

/// Moves something into a folder that never expires.
fn set_aside(repo: &Repo, path: &Path) -> Result<String> {
    files::make_private_dir(&repo.ours("displaced"))?;
    let place = files::free_name(&repo.ours("displaced").join(words::stamp(Timestamp::now())));
    if files::rename(path, &place).is_err() {
        files::duplicate(path, &place, Twin::Copy)?;
        files::remove(path)?;
    }
    Ok(format!("moved {} to {}", show(path), show(&place)))
}
