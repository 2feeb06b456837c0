//! The search for lost objects. A name only decides what is tried first; a donor is judged by what it holds.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::chain::{Chain, Health, Link, is_store, owner_of};
use super::lender::Lenders;
use super::{Borrower, is_neighbourhood, store_of, uses_lfs};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{ObjectId, find, refs};
use crate::sys::{input, paths, process};

pub struct Donors<'a> {
    pub lenders: &'a Lenders,
    /// The stores under the roots and `--search`, and those fetched.
    named: BTreeSet<PathBuf>,
    around: HashMap<PathBuf, Vec<Repo>>,
    /// The donors that helped with each lost lender, for its next borrower.
    helped: HashMap<PathBuf, Vec<PathBuf>>,
}

#[derive(Clone, Default)]
pub struct Recovery {
    /// The donors as they were chosen, the best first.
    pub donors: Vec<PathBuf>,
    /// The donors with their own lenders.
    pub stores: Vec<PathBuf>,
    pub still_missing: Vec<ObjectId>,
}

impl<'a> Donors<'a> {
    pub fn new(lenders: &'a Lenders, named: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            lenders,
            named: named.into_iter().collect(),
            around: HashMap::new(),
            helped: HashMap::new(),
        }
    }

    pub fn add(&mut self, store: PathBuf) {
        self.named.insert(store);
    }

    /// The repositories a few levels below a folder. Each folder is searched once.
    pub fn around(&mut self, dir: &Path) -> &[Repo] {
        let search = || {
            if is_neighbourhood(dir) {
                find::near(dir).repos
            } else {
                Vec::new()
            }
        };
        self.around.entry(dir.into()).or_insert_with(search)
    }

    /// Adds donors until `borrower` and its `dependents` lack nothing, or no store has more to give.
    pub fn find(
        &mut self,
        borrower: &Borrower,
        chain: &Chain,
        dependents: &[Borrower],
    ) -> Result<Recovery> {
        let mut recovery = Recovery::default();
        let lost: Vec<_> = chain
            .links
            .iter()
            .filter(|link| link.health != Health::Repeated)
            .collect();
        let mut likely: Vec<_> = lost
            .iter()
            .flat_map(|link| self.helped.get(&link.resolved))
            .flatten()
            .cloned()
            .collect();
        likely.extend(chain.stores(Health::TooDeep).map(Path::to_owned));
        likely.extend(
            lost.iter()
                .filter(|link| link.is_dead())
                .flat_map(|link| mended(link)),
        );
        loop {
            let (mut missing, mut missed) = (Vec::new(), Vec::new());
            for (needy, chain) in std::iter::once(Ok((borrower, chain.clone())))
                .chain(
                    dependents
                        .iter()
                        .map(|one| Chain::read(&one.store).map(|chain| (one, chain))),
                )
                .collect::<Result<Vec<_>>>()?
            {
                let check = needy.check(&chain, &recovery.stores, self.lenders, true)?;
                missing.extend(check.missing);
                missed.extend(check.missed);
            }
            // Nothing points to LFS files from git's objects, so their lender is known by having our commits.
            if recovery.donors.is_empty() && uses_lfs(&chain.store) {
                missed.extend(
                    refs::list(&borrower.repo().common())?
                        .into_iter()
                        .map(|(_, id)| id),
                );
            }
            let is_new = |store: &&PathBuf| {
                **store != chain.store
                    && !recovery.stores.contains(store)
                    && !chain.stores(Health::Live).any(|live| live == *store)
            };
            let sought = if missing.is_empty() {
                &missed
            } else {
                &missing
            };
            let mut best = self.best(likely.iter().filter(is_new), sought, borrower, &lost);
            if best.as_ref().is_none_or(|(held, _)| *held < sought.len()) && !sought.is_empty() {
                let mut others = self.others(borrower, &lost);
                // What is only nice to have is taken from the lender itself, and from no stranger.
                others.retain(|store| {
                    !missing.is_empty()
                        || (recovery.donors.is_empty() && likeness(store, &lost) > 2)
                });
                best = best
                    .into_iter()
                    .chain(self.best(others.iter().filter(is_new), sought, borrower, &lost))
                    .rev()
                    .max_by_key(|(held, _)| *held);
            }
            let Some((_, donor)) = best else {
                for link in lost {
                    self.helped
                        .entry(link.resolved.clone())
                        .or_insert_with(|| recovery.donors.clone());
                }
                return Ok(Recovery {
                    still_missing: missing,
                    ..recovery
                });
            };
            let theirs = Chain::read(&donor)?;
            let further: Vec<_> = theirs
                .stores(Health::Live)
                .map(Path::to_owned)
                .filter(|store| is_new(&store))
                .collect();
            recovery
                .stores
                .extend(std::iter::once(donor.clone()).chain(further));
            recovery.donors.push(donor);
        }
    }

    /// The store that holds most of `sought`, and how many.
    fn best<'s>(
        &self,
        stores: impl Iterator<Item = &'s PathBuf>,
        sought: &[ObjectId],
        borrower: &Borrower,
        lost: &[&Link],
    ) -> Option<(usize, PathBuf)> {
        let mut ranked: Vec<_> = stores.filter(|_| !sought.is_empty()).collect();
        ranked.sort_by_key(|store| std::cmp::Reverse(likeness(store, lost)));
        let mut best: Option<(usize, PathBuf)> = None;
        for store in ranked {
            let Ok(donor) = self.lenders.get(store, borrower.hash()) else {
                continue;
            };
            // Any repository may have the empty file.
            let held = sought
                .iter()
                .filter(|id| donor.store.contains(id) && (!id.is_empty_blob() || sought.len() == 1))
                .count();
            if held > best.as_ref().map_or(0, |(most, _)| *most) {
                best = Some((held, store.clone()));
            }
            if held == sought.len() {
                break;
            }
        }
        best
    }

    /// The named stores, those near the lender's old place, and the borrower's siblings.
    fn others(&mut self, borrower: &Borrower, lost: &[&Link]) -> BTreeSet<PathBuf> {
        let mut places = vec![paths::parent(&borrower.repo().path()).to_owned()];
        for link in lost {
            let old = owner_of(&link.resolved);
            let Some((gone, above)) = old
                .ancestors()
                .enumerate()
                .skip(1)
                .find(|(_, dir)| dir.is_dir())
            else {
                continue;
            };
            places.push(above.into());
            // A whole folder of repositories has gone, as into an attic beside its old home.
            places.extend(above.parent().filter(|_| gone > 1).map(Path::to_owned));
        }
        // Pack files are taken as they are, so unasked we take none from a stranger.
        let owner = |path: &Path| path.metadata().ok().map(|meta| meta.uid());
        let trusted = [Some(process::our_user()), owner(&borrower.store), Some(0)];
        let mut stores = self.named.clone();
        for place in places {
            stores.extend(
                self.around(&place)
                    .iter()
                    .map(store_of)
                    .filter(|store| trusted.contains(&owner(store))),
            );
        }
        stores
    }
}

/// How many parts at the end a store's path shares with a lost one. `.git/objects` alone makes two.
fn likeness(store: &Path, lost: &[&Link]) -> usize {
    let shared = |link: &&Link| {
        store
            .iter()
            .rev()
            .zip(link.resolved.iter().rev())
            .take_while(|(a, b)| a == b)
            .count()
    };
    lost.iter().map(shared).max().unwrap_or(0)
}

/// The stores that a dead entry would name without the usual slips: stray bytes, `~`, a wrong base or a missing end.
fn mended(link: &Link) -> Vec<PathBuf> {
    let text = input::decode(paths::bytes(&link.spelled).to_vec());
    let text = text.trim().trim_with(|c| c == '"' || c == '\'');
    let text = text
        .strip_prefix(b"file://")
        .unwrap_or(text)
        .replace("\\", "/");
    let path = text
        .strip_prefix(b"~/")
        .and_then(|rest| Some(paths::home()?.join(paths::from_bytes(rest))))
        .unwrap_or(paths::from_bytes(&text));
    let bases = [
        link.from.clone(),
        link.from.join("info"),
        paths::parent(&link.from).to_owned(),
        owner_of(&link.from),
    ];
    let spellings = bases
        .iter()
        .flat_map(|base| ["", "objects", ".git/objects"].map(|end| base.join(&path).join(end)));
    spellings
        .filter_map(|store| store.canonicalize().ok())
        .filter(|store| is_store(store).unwrap_or(false))
        .collect()
}
