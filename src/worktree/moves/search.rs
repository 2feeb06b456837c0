//! Looks for the other end of each cut link: first where it would be if both ends had moved together, then nearby.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::ends::{LooseAdmin, LooseFolder};
use super::evidence::Evidence;
use super::pairing::{Pair, Pairing};
use crate::git::layout::home_of;
use crate::git::nearby;
use crate::sys::{files, identity, paths};

/// Pairs some loose ends with each other, or with those that can be found around them.
///
/// For the repositories in `named`, the user has said that the folders are theirs.
pub fn pair_up(folders: &[LooseFolder], admins: &[LooseAdmin], named: &[PathBuf]) -> Pairing {
    let mut ends = Ends {
        named,
        ..Ends::default()
    };
    folders
        .iter()
        .for_each(|folder| ends.add_folder(folder.clone()));
    admins
        .iter()
        .for_each(|admin| ends.add_admin(admin.clone()));
    let mut pairing = ends.pair();

    // Weaker evidence counts only once we have seen that no rival is near.
    let is_settled =
        |pair: Option<&Pair>| pair.is_some_and(|pair| pair.evidence >= Evidence::OwnLink);
    let mut places = Vec::new();
    for folder in folders {
        if !is_settled(pairing.of_folder(&folder.root)) {
            places.push(paths::parent(&folder.root));
            places.extend(nearby::around_old_place(home_of(folder.old_common_dir())));
        }
    }
    for admin in admins {
        if !is_settled(pairing.of_admin(&admin.admin)) {
            let home = home_of(admin.common_dir());
            places.extend([home, paths::parent(home)]);
            places.extend(
                admin
                    .root
                    .iter()
                    .flat_map(|root| nearby::around_old_place(root)),
            );
        }
    }
    if !places.is_empty() {
        places.into_iter().for_each(|place| ends.search(place));
        pairing = ends.pair();
    }

    let roots: HashSet<_> = folders.iter().map(|folder| &folder.root).collect();
    let admins: HashSet<_> = admins.iter().map(|admin| &admin.admin).collect();
    let is_asked_about =
        |pair: &Pair| roots.contains(&pair.folder.root) || admins.contains(&pair.admin.admin);
    pairing.pairs.retain(is_asked_about);
    pairing.doubtful.retain(is_asked_about);
    pairing
}

#[derive(Default)]
struct Ends<'a> {
    folders: BTreeMap<PathBuf, LooseFolder>,
    admins: BTreeMap<PathBuf, LooseAdmin>,
    named: &'a [PathBuf],
    searched: HashSet<PathBuf>,
}

impl Ends<'_> {
    fn pair(&self) -> Pairing {
        Pairing::of(self.folders.values(), self.admins.values(), self.named)
    }

    /// Adds a folder, and the admin directories that need no search.
    fn add_folder(&mut self, folder: LooseFolder) {
        if self.folders.contains_key(&folder.root) {
            return;
        }
        let mut common_dirs = self.named.to_vec();
        common_dirs.extend(paths::places_after_a_move(
            folder.old_common_dir(),
            &folder.root,
        ));
        let admin_of =
            |common_dir: &PathBuf| paths::moved_into(&common_dir.join("worktrees"), &folder.target);
        let guesses: Vec<_> = common_dirs.iter().map(admin_of).collect();
        self.folders.insert(folder.root.clone(), folder);
        for guess in guesses {
            if files::is_folder(&guess)
                && !self.admins.contains_key(&guess)
                && let Some(admin) = LooseAdmin::at(&identity::resolve(&guess))
            {
                self.add_admin(admin);
            }
        }
    }

    /// Adds an admin directory, and the folders that need no search.
    fn add_admin(&mut self, admin: LooseAdmin) {
        if self.admins.contains_key(&admin.admin) {
            return;
        }
        let home = home_of(admin.common_dir());
        let guesses: Vec<_> = admin
            .root
            .iter()
            .flat_map(|root| paths::places_after_a_move(root, home))
            .collect();
        self.admins.insert(admin.admin.clone(), admin);
        for guess in guesses {
            if guess.join(".git").is_file() {
                self.add_folder_at(&identity::resolve(&guess));
            }
        }
    }

    fn add_folder_at(&mut self, root: &Path) {
        if !self.folders.contains_key(root)
            && let Some(folder) = LooseFolder::at(root)
        {
            self.add_folder(folder);
        }
    }

    fn search(&mut self, place: &Path) {
        if !self.searched.insert(place.into()) {
            return;
        }
        let found = nearby::search(place);
        for root in found.folders_with_a_gitlink() {
            self.add_folder_at(root);
        }
        for repo in found.repos() {
            // We were not asked about this one, so it is no failure if it cannot be read.
            for admin in LooseAdmin::all_in(&repo.common_dir).unwrap_or_default() {
                self.add_admin(admin);
            }
        }
    }
}
