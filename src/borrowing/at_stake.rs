//! A quick look for the clones that would break if a folder went: those nearby, and those that an audit has seen.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::audited;
use super::borrower::store_of;
use super::chain::{Chain, repository_of};
use super::release::Release;
use crate::git::nearby::Nearby;
use crate::git::{find, layout};
use crate::sys::paths;
use crate::worktree::caches::Caches;

/// Gives each by the folder that people know it by. The search ends at the first place that has some.
/// `goes_too` picks those that do not matter, since they are removed along with the folder.
pub fn borrowers(folder: &Path, goes_too: impl Fn(&Path) -> bool) -> BTreeSet<PathBuf> {
    let release = Release {
        folder: folder.into(),
        roots: Vec::new(),
    };
    let breaking = |stores: Vec<PathBuf>| -> BTreeSet<PathBuf> {
        let breaks = |store: &&PathBuf| {
            !goes_too(store) && Chain::read(store).is_ok_and(|chain| release.would_break(&chain))
        };
        stores
            .iter()
            .filter(breaks)
            .map(|store| repository_of(store).to_owned())
            .collect()
    };
    let mut found = breaking(audited::borrowers_from(folder));
    let Some(home) = lender_in(folder) else {
        return found;
    };
    let mut nearby = Nearby::default();
    let beside = paths::parent(&home);
    for place in [&home, beside, paths::parent(beside)] {
        if place != paths::parent(beside) || found.is_empty() {
            let repos = nearby.repos(place);
            let saved: Vec<_> = repos
                .iter()
                .flat_map(|repo| find::in_rescues(repo).repos())
                .collect();
            found.extend(breaking(repos.iter().chain(&saved).map(store_of).collect()));
        }
    }
    found
}

/// If a folder is or holds a repository's objects, gives the place around which to look for borrowers.
fn lender_in(folder: &Path) -> Option<PathBuf> {
    if folder.ends_with("objects") && layout::is_git_dir(paths::parent(folder)) {
        return Some(repository_of(folder).into());
    }
    if folder.ends_with(".git") {
        return Some(paths::parent(folder).into());
    }
    // To search a folder of dependencies would make every clean-up slow.
    if Caches::default().include(Path::new(""), folder, true) {
        return None;
    }
    let repos = find::near(folder).repos();
    repos
        .iter()
        .any(|repo| repo.common_dir.starts_with(folder))
        .then(|| folder.into())
}
