//! All that points into a repository's objects from outside them, in every one of its worktrees.

use std::fmt::{self, Display};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::store::Edge;
use super::walk::Bounds;
use crate::error::{Error, Hint, Result};
use crate::git::head::BRANCHES;
use crate::git::index::Index;
use crate::git::objects::{EntryKind, ObjectKind};
use crate::git::operation::{self, Operation};
use crate::git::refs::{self, Reflog};
use crate::git::repo::Repo;
use crate::git::{ObjectId, layout, parse_id, registry};
use crate::sys::{files, input};
use crate::text::show;

#[derive(Clone, Debug, PartialEq)]
pub enum RootKind {
    Head,
    Index,
    Ref(String),
    Operation(Operation),
    /// All reflogs but those of the remote-tracking refs.
    Reflogs,
    TrackingReflogs,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RootName {
    pub kind: RootKind,
    /// The linked worktree that it belongs to.
    worktree: Option<PathBuf>,
}

impl RootName {
    pub fn branch(&self) -> Option<&str> {
        match &self.kind {
            RootKind::Ref(name) => name.strip_prefix(BRANCHES),
            _ => None,
        }
    }
}

impl Display for RootName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            RootKind::Head => f.write_str("HEAD")?,
            RootKind::Index => f.write_str("the index")?,
            RootKind::Ref(name) => f.write_str(name)?,
            RootKind::Operation(operation) => write!(f, "the unfinished {operation}")?,
            RootKind::Reflogs | RootKind::TrackingReflogs => f.write_str("the reflogs")?,
        }
        match &self.worktree {
            Some(worktree) => write!(f, " of worktree {}", show(worktree)),
            None => Ok(()),
        }
    }
}

pub(super) struct Root {
    pub name: RootName,
    pub edges: Vec<Edge>,
}

/// Gives the repository as a whole and each linked worktree, with its folder where that is known. It may be gone.
pub(super) fn worktrees(repo: &Repo) -> Result<Vec<(Repo, Option<PathBuf>)>> {
    let main_root = if repo.home() != repo.common_dir {
        Some(repo.home().to_owned())
    } else {
        // A submodule's git directory names its checkout in `core.worktree`.
        Repo::open(&repo.common_dir, Some(&repo.common_dir))?.work_tree
    };
    let mut all = vec![(repo.common(), main_root)];
    for listed in registry::list(&repo.common_dir)? {
        if layout::is_git_dir(&listed.admin) {
            all.push((repo.sibling(&listed.admin, None), listed.root));
        }
    }
    Ok(all)
}

/// [`worktrees`] passes over a registration with a bad HEAD, though its index and its reflog may name work. So whoever
/// would keep only what the roots reach asks this first.
pub(super) fn require_sound_registrations(repo: &Repo) -> Result<()> {
    for admin in registry::admin_dirs(&repo.common_dir)? {
        let was_used = ["index", "logs/HEAD"]
            .iter()
            .any(|file| files::exists(&admin.join(file)));
        if was_used && !layout::is_git_dir(&admin) {
            let message = format!("{} is damaged, so what it needs is not known", show(&admin));
            return Err(Error::new(message).hint(Hint::LeaveOutRepack));
        }
    }
    Ok(())
}

fn ids_in(repo: &Repo, file: &str) -> Result<Vec<ObjectId>> {
    let text = input::read_or_empty(&repo.git_dir.join(file), input::LARGE)?;
    Ok(text.lines().filter_map(parse_id).collect())
}

pub(super) fn bounds(repo: &Repo) -> Result<Bounds> {
    Ok(Bounds {
        shallow: ids_in(&repo.common(), "shallow")?.into_iter().collect(),
        is_partial: repo.format.is_partial,
    })
}

fn edges(ids: impl IntoIterator<Item = ObjectId>) -> Vec<Edge> {
    ids.into_iter().map(Edge::to_any).collect()
}

/// Gives what must be there for the repository to work.
pub(super) fn required(repo: &Repo) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for (worktree, _) in worktrees(repo)? {
        let key = worktree
            .is_linked()
            .then(|| worktree.worktree_key().to_owned());
        let mut add = |kind, edges| {
            roots.push(Root {
                name: RootName {
                    kind,
                    worktree: key.clone(),
                },
                edges,
            })
        };
        add(RootKind::Head, edges(refs::resolve(&worktree, "HEAD")?));
        add(RootKind::Index, staged(&Index::read(&worktree)?));
        let own_refs = if worktree.is_linked() {
            refs::private(&worktree)?
        } else {
            refs::list(&worktree)?
        };
        for own in own_refs {
            add(RootKind::Ref(own.name), edges([own.id]));
        }
        if let Some(operation) = operation::unfinished(&worktree)? {
            add(
                RootKind::Operation(operation),
                edges(needed_to_finish(&worktree)?),
            );
        }
        add(
            RootKind::Reflogs,
            edges(refs::logged(&worktree, Reflog::AllButTracking)?),
        );
        add(
            RootKind::TrackingReflogs,
            edges(refs::logged(&worktree, Reflog::Tracking)?),
        );
    }
    Ok(roots)
}

fn staged(index: &Index) -> Vec<Edge> {
    let mut edges = Vec::new();
    for entry in index
        .entries()
        .filter(|entry| !entry.is_submodule() && !entry.is_intent_to_add())
    {
        // A sparse index has whole folders as entries.
        let is_folder = entry.to_tree_entry().kind == EntryKind::Tree;
        edges.push(Edge::to(
            entry.id(),
            if is_folder {
                ObjectKind::Tree
            } else {
                ObjectKind::Blob
            },
        ));
    }
    edges
}

fn needed_to_finish(worktree: &Repo) -> Result<Vec<ObjectId>> {
    let mut ids: Vec<_> = operation::state_refs(worktree)?
        .into_iter()
        .map(|state| state.id)
        .collect();
    for file in [
        "MERGE_HEAD",
        "rebase-merge/onto",
        "rebase-merge/orig-head",
        "rebase-merge/autostash",
    ] {
        ids.extend(ids_in(worktree, file)?);
    }
    Ok(ids)
}

/// Gives what is worth having but may be gone from a healthy repository, since `git gc` does not keep it either. Git
/// has to read the notes for this, so `stores` must hold all that is [`required`].
pub(super) fn optional(repo: &Repo, stores: &[PathBuf]) -> Result<Vec<Edge>> {
    let mut ids = Vec::new();
    for (worktree, _) in worktrees(repo)? {
        let index = Index::read(&worktree)?;
        ids.extend(index.cached_trees());
        ids.extend(index.resolved_conflicts(worktree.git().borrowing_from(stores))?);
        ids.extend(operation::mentioned_ids(&worktree)?);
        ids.extend(
            operation::state_refs(&worktree)?
                .into_iter()
                .map(|state| state.id),
        );
    }
    let repo = repo.common();
    for listed in refs::list(&repo)? {
        if let Some(replaced) = listed.name.strip_prefix("refs/replace/") {
            ids.extend(parse_id(replaced.as_bytes()));
        } else if listed.name.starts_with("refs/notes/") {
            let notes = repo
                .git()
                .borrowing_from(stores)
                .args(["notes", "--ref", &listed.name, "list"])
                .run()?;
            ids.extend(notes.fields().filter_map(parse_id));
        }
    }
    Ok(edges(ids))
}
