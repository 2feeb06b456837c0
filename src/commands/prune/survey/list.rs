//! Which worktrees a repository has, with nothing known of each but whether it is there.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::missing;
use crate::commands::context::Context;
use crate::commands::prune::facts::{Doubt, Facts, Presence};
use crate::commands::prune::policy::Policy;
use crate::error::Result;
use crate::git::head::Head;
use crate::git::layout::Unusable;
use crate::git::registry::Registration;
use crate::git::repo::Repo;
use crate::git::{find, registry};
use crate::sys::{files, identity};
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::nested::Nested;

/// Gives the registered worktrees and the folders that only look like one. If `only` names some, the rest is left out.
pub fn list(
    repo: &Repo,
    policy: &Policy,
    only: &[PathBuf],
    context: &Context,
) -> Result<Vec<Facts>> {
    let mut all: Vec<_> = registry::list(&repo.common_dir)?
        .into_iter()
        .map(registered)
        .collect();
    missing::note_since_when(repo, &mut all, context)?;

    let roots: BTreeSet<_> = all
        .iter()
        .map(|facts| facts.root.clone())
        .filter(|root| root.exists())
        .collect();
    for facts in &mut all {
        // In this order, whatever lies inside a folder comes right after it.
        let next = roots
            .range::<PathBuf, _>((Bound::Excluded(&facts.root), Bound::Unbounded))
            .next();
        if let Some(inner) = next
            && inner.starts_with(&facts.root)
        {
            facts.nested = Some(Nested::Worktree { root: inner.into() });
        }
    }
    for root in policy.shapes.folders_below(repo.home()) {
        if !roots.contains(&root) && !find::is_in_transit(&root) {
            all.push(Facts {
                root,
                presence: Presence::Unlisted,
                ..Facts::default()
            });
        }
    }
    if !only.is_empty() {
        all.retain(|facts| {
            only.iter()
                .any(|named| identity::is_same_name(named, &facts.root))
        });
    }
    all.sort_by(|a, b| a.root.cmp(&b.root));
    Ok(all)
}

fn registered(Registration { admin, root }: Registration) -> Facts {
    let facts = Facts {
        head: Head::from_files(&admin),
        admin: Some(admin.clone()),
        ..Facts::default()
    };
    match root {
        Some(root) => Facts {
            presence: presence(&root, &admin),
            root,
            ..facts
        },
        None => Facts {
            root: admin,
            doubt: Some(Doubt::NoRoot),
            ..facts
        },
    }
}

fn presence(root: &Path, admin: &Path) -> Presence {
    match gitlink::test(root) {
        state if state.is_linked_to(admin) => Presence::Sound,
        RootState::Linked(dirs) | RootState::Whole(dirs) => Presence::Unsound(Flaw::Foreign {
            git_dir: dirs.git_dir,
        }),
        RootState::Broken(Flaw::Unusable(Unusable::FolderGone)) if !files::exists(root) => {
            Presence::Missing { since: None }
        }
        RootState::Broken(flaw) => Presence::Unsound(flaw),
    }
}
