//! Leftover folders: those that look like a worktree of a repository which does not list them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::expected::is_group;
use super::gitlink::{self, Flaw, RootState};
use super::shapes::Shapes;
use crate::git::find;
use crate::git::index::Index;
use crate::git::layout::{self, Unusable};
use crate::git::repo::Repo;
use crate::sys::{files, identity, paths};

/// A branch's name makes a folder for each slash in it.
const DEEPEST_GROUP: usize = 3;

/// Gives the admin directory that the gitlink of `root` names, if that was one of `repo` and is gone.
pub fn lost_admin(repo: &Repo, root: &Path) -> Option<PathBuf> {
    let RootState::Broken(Flaw::Unusable(Unusable::DeadTarget { target })) = gitlink::test(root)
    else {
        return None;
    };
    let is_ours = paths::parent(&target).ends_with("worktrees")
        && identity::is_same(paths::parent(paths::parent(&target)), &repo.common_dir);
    (is_ours && !files::exists(&target)).then(|| target.to_path_buf())
}

/// In the places of agents' tools below the main checkout, any folder counts. Elsewhere only one whose gitlink leads
/// into `repo`: in the places of `all_shapes`, and beside the `registered` worktrees.
pub fn find(
    repo: &Repo,
    tools_shapes: &Shapes,
    all_shapes: &Shapes,
    registered: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let home = repo.home();
    let mut found = in_places_of_tools(repo, tools_shapes, registered);
    let mut places = all_shapes.folders_below(home);
    places.extend(all_shapes.folders_elsewhere());
    places.extend(folders_in(&paths::suffixed(home, ".worktrees")));
    for _ in 1..DEEPEST_GROUP {
        let (worktrees, groups): (Vec<_>, Vec<_>) = places
            .into_iter()
            .partition(|folder| files::exists(&folder.join(".git")));
        places = worktrees
            .into_iter()
            .chain(groups.iter().flat_map(|group| folders_in(group)))
            .collect();
    }
    let neighbourhoods: BTreeSet<_> = registered.iter().map(|root| paths::parent(root)).collect();
    places.extend(neighbourhoods.into_iter().flat_map(folders_in));
    places.retain(|folder| {
        !registered.contains(folder)
            && !find::is_in_transit(folder)
            && lost_admin(repo, folder).is_some()
    });
    found.extend(places);
    found
}

/// Gives the folders that are not `registered` in the places of agents' tools below the main checkout.
pub fn in_places_of_tools(
    repo: &Repo,
    tools_shapes: &Shapes,
    registered: &BTreeSet<PathBuf>,
) -> BTreeSet<PathBuf> {
    let mut found = BTreeSet::new();
    let mut ahead = tools_shapes.folders_below(repo.home());
    while let Some(folder) = ahead.pop() {
        if registered.contains(&folder) || find::is_in_transit(&folder) {
            continue;
        }
        if is_group(&folder) {
            ahead.extend(folders_in(&folder));
        } else {
            found.insert(folder);
        }
    }
    found
}

/// Whether a folder is no repository of any kind, and is not part of the main checkout either.
pub fn is_stray_folder(repo: &Repo, root: &Path) -> bool {
    !files::exists(&root.join(".git"))
        && !layout::is_git_dir(root)
        && Index::read(repo)
            .is_ok_and(|index| !index.has_entries_below(paths::below(repo.home(), root)))
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut entries = files::list(folder).unwrap_or_default();
    entries.retain(|entry| files::is_folder(entry));
    entries
}
