//! Which repositories a run works on.

use std::path::{Path, PathBuf};

use super::args::PruneArgs;
use crate::commands::context::Context;
use crate::error::{Error, Hint, Result};
use crate::git::find::{self, Unreadable};
use crate::git::registry;
use crate::git::repo::Repo;
use crate::text::show;

pub struct Scope {
    pub repo: Repo,
    /// The worktrees that were named. With none, all are meant.
    pub only: Vec<PathBuf>,
}

pub struct Scopes {
    pub found: Vec<Scope>,
    pub unreadable: Vec<Unreadable>,
}

pub fn scopes(args: &PruneArgs, context: &Context) -> Result<Scopes> {
    let whole = |repo| Scope {
        repo,
        only: Vec::new(),
    };
    if args.all {
        let _spinner = context.activity.spinner("looking for repositories");
        let found = find::under(&args.paths, &context.cwd);
        return Ok(Scopes {
            found: found.repos().into_iter().map(whole).collect(),
            unreadable: found.unreadable,
        });
    }
    let found = if args.paths.is_empty() {
        vec![whole(context.repo()?)]
    } else {
        named(&args.paths, context)?
    };
    Ok(Scopes {
        found,
        unreadable: Vec::new(),
    })
}

/// A name that is no linked worktree ends the run before anything is removed.
fn named(names: &[PathBuf], context: &Context) -> Result<Vec<Scope>> {
    let mut scopes = Vec::<Scope>::new();
    for name in names {
        let root = context.cwd.resolve(name)?;
        let lister = repos_around(&root, context).find_map(|repo| {
            let registration = registry::find(&repo.common_dir, &root).ok()??;
            Some((repo, registration.root?))
        });
        let Some((repo, root)) = lister else {
            return Err(
                Error::new(format!("{} is not a linked worktree", show(name)))
                    .hint(Hint::ListWorktrees),
            );
        };
        match scopes
            .iter_mut()
            .find(|scope| scope.repo.common_dir == repo.common_dir)
        {
            Some(scope) => scope.only.push(root),
            None => scopes.push(Scope {
                repo,
                only: vec![root],
            }),
        }
    }
    Ok(scopes)
}

/// Gives the repositories that may know a worktree at `root`: its own, the caller's, and those above it.
pub fn repos_around(root: &Path, context: &Context) -> impl Iterator<Item = Repo> {
    let at = |folder: &Path| Repo::at(folder).ok().flatten();
    let above = root.ancestors().skip(1).filter_map(at);
    at(root).into_iter().chain(context.repo().ok()).chain(above)
}
