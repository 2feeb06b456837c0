//! All that points into a repository's objects from outside them, in every one of its worktrees.

use std::path::PathBuf;

use bstr::ByteSlice;
use gix::objs::Kind;

use super::store::Edge;
use super::walk::Bounds;
use crate::error::Result;
use crate::git::index::Index;
use crate::git::repo::Repo;
use crate::git::{ObjectId, gitlink, operation, parse_id, refs, registry};
use crate::sys::{input, paths};

pub const REFLOGS: &str = "the reflogs";

/// A ref, a HEAD, an index or the reflogs, with what it needs.
pub struct Root {
    pub name: String,
    pub edges: Vec<Edge>,
}

/// The repository as a whole, and each linked worktree, even one whose folder is gone.
pub fn worktrees(repo: &Repo) -> Result<Vec<(Repo, Option<PathBuf>)>> {
    let main = Some(repo.path())
        .filter(|root| *root != repo.common_dir)
        .or_else(|| {
            Repo::open(&repo.common_dir, Some(&repo.common_dir))
                .ok()?
                .work_tree
        });
    let linked = registry::list(&repo.common_dir)?
        .into_iter()
        .filter(|listed| gitlink::common_dir_of(&listed.admin).is_some());
    Ok(std::iter::once((repo.common(), main))
        .chain(linked.map(|listed| (repo.sibling(&listed.admin, None), listed.root)))
        .collect())
}

fn ids_in(repo: &Repo, file: &str) -> Result<Vec<ObjectId>> {
    let text = input::read_if_there(&repo.git_dir.join(file), input::LARGE)?.unwrap_or_default();
    Ok(text.lines().filter_map(parse_id).collect())
}

pub fn bounds(repo: &Repo) -> Result<Bounds> {
    Ok(Bounds {
        shallow: ids_in(&repo.common(), "shallow")?.into_iter().collect(),
        partial: repo.format.partial,
    })
}

fn root(name: String, ids: impl IntoIterator<Item = ObjectId>) -> Root {
    Root {
        name,
        edges: ids.into_iter().map(|id| (id, None)).collect(),
    }
}

/// What must be there for the repository to work.
pub fn required(repo: &Repo) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for (worktree, _) in worktrees(repo)? {
        let own = |what: &str| match worktree.is_linked() {
            true => format!("{what} of worktree {}", paths::show(&worktree.key())),
            false => what.to_owned(),
        };
        roots.push(root(own("HEAD"), refs::resolve(&worktree, "HEAD")?));
        let index = Index::read(&worktree)?;
        let staged = index
            .items()
            .filter(|item| !item.is_submodule() && !item.is_only_announced())
            .map(|item| item.entry());
        let edges = staged.map(|entry| {
            (
                entry.id,
                Some(if entry.kind == gix::objs::tree::EntryKind::Tree {
                    Kind::Tree
                } else {
                    Kind::Blob
                }),
            )
        });
        roots.push(Root {
            name: own("the index"),
            edges: edges.collect(),
        });
        let listed = if worktree.is_linked() {
            refs::private(&worktree)?
        } else {
            refs::list(&worktree)?
        };
        roots.extend(listed.into_iter().map(|(name, id)| root(own(&name), [id])));
        if let Some(name) = operation::unfinished(&worktree)? {
            let mut ids: Vec<_> = operation::state_refs(&worktree)?
                .into_iter()
                .map(|(_, id)| id)
                .collect();
            for file in [
                "MERGE_HEAD",
                "rebase-merge/onto",
                "rebase-merge/orig-head",
                "rebase-merge/autostash",
            ] {
                ids.extend(ids_in(&worktree, file)?);
            }
            roots.push(root(own(&format!("the unfinished {name}")), ids));
        }
        roots.push(root(own(REFLOGS), refs::logged(&worktree, None)?));
    }
    Ok(roots)
}

/// What is worth having but may be gone from a healthy repository, since `git gc` does not keep it either.
pub fn wanted(repo: &Repo) -> Result<Vec<Edge>> {
    let mut ids = Vec::new();
    for (worktree, _) in worktrees(repo)? {
        let index = Index::read(&worktree)?;
        ids.extend(index.cached_trees());
        ids.extend(index.resolved_conflicts(&worktree).unwrap_or_default());
        ids.extend(operation::mentioned_ids(&worktree)?);
        ids.extend(
            operation::state_refs(&worktree)?
                .into_iter()
                .map(|(_, id)| id),
        );
    }
    for (name, _) in refs::list(&repo.common())? {
        ids.extend(
            name.strip_prefix("refs/replace/")
                .and_then(|replaced| parse_id(replaced.as_bytes())),
        );
        if name.starts_with("refs/notes/") {
            let notes = repo
                .common()
                .git()
                .args(["notes", "--ref", &name, "list"])
                .run()
                .unwrap_or_default();
            ids.extend(notes.fields().filter_map(parse_id));
        }
    }
    Ok(ids.into_iter().map(|id| (id, None)).collect())
}
