//! Which worktrees a repository has, with nothing known of each but whether it is there.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::missing;
use super::surveyor::Surveyor;
use crate::agents;
use crate::error::Result;
use crate::git::head::Head;
use crate::git::layout::Unusable;
use crate::git::registry;
use crate::git::registry::Registration;
use crate::pruning::facts::{Doubt, Facts, Presence};
use crate::sys::{files, identity};
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::nested::Nested;
use crate::worktree::orphans;
use crate::worktree::shapes::Shapes;

impl Surveyor<'_> {
    /// Gives the registered worktrees and the folders that only look like one. If `only` names some, the rest is left out.
    pub fn list(&self, only: &[PathBuf]) -> Result<Vec<Facts>> {
        let Self { repo, policy, .. } = *self;
        let mut all: Vec<_> = registry::list(&repo.common_dir)?
            .into_iter()
            .map(registered)
            .collect();
        missing::note_since_when(repo, &mut all, self.now, self.may_write)?;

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
        let mut all_shapes = Shapes::new(&agents::worktree_places());
        all_shapes.add_from(repo.settings()?)?;
        for root in orphans::find(repo, &policy.shapes, &all_shapes, &roots) {
            let is_orphan =
                orphans::lost_admin(repo, &root).is_some() || orphans::is_stray_folder(repo, &root);
            all.push(Facts {
                root,
                presence: Presence::Unlisted { is_orphan },
                ..Facts::default()
            });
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
