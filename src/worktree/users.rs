//! The linked worktrees that would go with a folder, and the processes that use them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::gitlink::{self, RootState};
use crate::error::Result;
use crate::git::layout::Dirs;
use crate::git::registry;
use crate::sys::paths;
use crate::sys::process::{ProcessTable, ProcessUse};

#[derive(Debug)]
pub struct UsedWorktree {
    pub root: PathBuf,
    /// There is at least one.
    pub users: Vec<ProcessUse>,
}

/// Gives the used worktrees at or below the real path `folder`, and those whose gitlink or repository it is.
/// `nearby` is a common directory whose worktrees are likely to be among them.
pub fn at_stake(
    folder: &Path,
    nearby: Option<&Path>,
    processes: &ProcessTable,
) -> Result<Vec<UsedWorktree>> {
    let mut roots = BTreeSet::from([folder.to_owned()]);
    if folder.ends_with(".git") {
        roots.insert(paths::parent(folder).into());
    }
    for used in processes.used_below(folder) {
        roots.extend(
            used.ancestors()
                .take_while(|above| *above != folder)
                .map(Path::to_owned),
        );
    }
    let own_repo = match gitlink::test(folder) {
        RootState::Whole(dirs) => Some(dirs),
        _ => Dirs::of(folder),
    };
    for common_dir in own_repo
        .iter()
        .map(|dirs| dirs.common_dir.as_path())
        .chain(nearby)
    {
        for listed in registry::list(common_dir)? {
            let admin_goes = listed.admin.starts_with(folder);
            roots.extend(
                listed
                    .root
                    .filter(|root| admin_goes || root.starts_with(folder)),
            );
        }
    }
    let mut used = Vec::new();
    for root in roots {
        let users = processes.users_of(&[&root]);
        if !users.is_empty() && gitlink::test(&root).is_linked() {
            used.push(UsedWorktree { root, users });
        }
    }
    Ok(used)
}
