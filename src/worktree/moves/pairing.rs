//! Which loose folder goes with which loose admin directory. Where two could be meant, none is taken.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::ends::{LooseAdmin, LooseFolder};
use super::evidence::{Evidence, is_original};
use crate::git::layout;
use crate::sys::paths;

#[derive(Clone, Debug)]
pub struct Pair {
    pub folder: LooseFolder,
    pub admin: LooseAdmin,
    pub(super) evidence: Evidence,
}

#[derive(Debug, Default)]
pub struct Pairing {
    pub pairs: Vec<Pair>,
    /// These may belong together, and only a person can tell.
    pub doubtful: Vec<Pair>,
}

impl Pair {
    /// Whether the link that the folder has now belongs to the repository that this one is a copy of.
    pub fn is_in_a_copy(&self) -> bool {
        self.folder.target != self.admin.admin && layout::is_git_dir(&self.folder.target)
    }

    pub fn has_repository_moved(&self) -> bool {
        self.folder.target != self.admin.admin && self.evidence != Evidence::OwnLink
    }
}

impl Pairing {
    /// For the repositories in `named`, the user has said that the folders are theirs.
    pub(super) fn of<'a>(
        folders: impl Iterator<Item = &'a LooseFolder>,
        admins: impl Iterator<Item = &'a LooseAdmin>,
        named: &[PathBuf],
    ) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for admin in admins.filter(|admin| layout::has_valid_head(&admin.admin)) {
            by_name
                .entry(paths::name(&admin.admin))
                .or_default()
                .push(admin);
        }
        let is_named = |admin: &LooseAdmin| named.iter().any(|repo| repo == admin.common_dir());

        let mut pairing = Self::default();
        let mut claims = BTreeMap::<PathBuf, Vec<Pair>>::new();
        for folder in folders {
            let namesakes = by_name.get(paths::name(&folder.target));
            let best = likeliest(folder, namesakes.map_or(&[], Vec::as_slice), is_named);
            match &best[..] {
                [only] if is_named(&only.admin) || only.evidence.is_proof(folder, &only.admin) => {
                    claims
                        .entry(only.admin.admin.clone())
                        .or_default()
                        .extend(best);
                }
                _ => {
                    let telling = best
                        .into_iter()
                        .filter(|pair| pair.evidence > Evidence::SameName);
                    pairing.doubtful.extend(telling);
                }
            }
        }
        for mut rivals in claims.into_values() {
            if rivals.len() > 1 {
                keep_best(&mut rivals, |pair| {
                    (pair.evidence, is_original(&pair.folder.root, &pair.admin))
                });
            }
            if rivals.len() == 1 {
                pairing.pairs.extend(rivals);
            } else {
                pairing.doubtful.extend(rivals);
            }
        }
        pairing
    }

    pub fn of_folder(&self, root: &Path) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.folder.root == root)
    }

    pub fn of_admin(&self, admin: &Path) -> Option<&Pair> {
        self.pairs.iter().find(|pair| pair.admin.admin == admin)
    }
}

/// Gives the admin directories for which most speaks.
fn likeliest(
    folder: &LooseFolder,
    namesakes: &[&LooseAdmin],
    is_named: impl Fn(&LooseAdmin) -> bool,
) -> Vec<Pair> {
    let mut found: Vec<_> = namesakes
        .iter()
        .filter_map(|admin| Some((*admin, Evidence::of_paths(folder, admin)?)))
        .collect();
    if found
        .iter()
        .all(|(_, evidence)| *evidence < Evidence::OwnLink)
    {
        for (admin, evidence) in &mut found {
            if *evidence == Evidence::SameName {
                *evidence = Evidence::of_files(folder, admin);
            }
        }
    }
    keep_best(&mut found, |(admin, evidence)| (*evidence, is_named(admin)));
    let pair = |(admin, evidence): (&LooseAdmin, Evidence)| Pair {
        folder: folder.clone(),
        admin: admin.clone(),
        evidence,
    };
    found.into_iter().map(pair).collect()
}

fn keep_best<T, Rank: Ord>(items: &mut Vec<T>, rank: impl Fn(&T) -> Rank) {
    if let Some(best) = items.iter().map(&rank).max() {
        items.retain(|item| rank(item) == best);
    }
}
