//! The search for lost objects. A name only decides what is tried first, and a donor is judged by what it holds.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::borrower::{Borrower, store_of, uses_lfs};
use super::chain::{Chain, Health, Link, is_store, repository_of};
use super::connectivity;
use super::dependents::Dependents;
use super::lender::Lenders;
use crate::error::Result;
use crate::git::nearby::{self, Nearby};
use crate::git::{ObjectId, refs};
use crate::sys::{access, identity, input, paths};

/// All that one run has learnt about the stores around it.
#[derive(Default)]
pub struct Donors {
    pub lenders: Lenders,
    pub dependents: Dependents,
    nearby: Nearby,
    /// The stores under the roots and under `--search`, and those that were fetched.
    named: BTreeSet<PathBuf>,
    /// The donors that helped with each lost lender, for its next borrower.
    helped: HashMap<PathBuf, Vec<PathBuf>>,
}

#[derive(Clone, Debug, Default)]
pub struct Recovery {
    /// The donors as they were chosen, the best first.
    pub donors: Vec<PathBuf>,
    /// The donors with their own lenders.
    pub stores: Vec<PathBuf>,
    pub still_missing: Vec<ObjectId>,
}

/// The objects that are lacking with the donors so far.
struct Lack {
    required: Vec<ObjectId>,
    optional: Vec<ObjectId>,
}

impl Lack {
    fn sought(&self) -> &[ObjectId] {
        if self.required.is_empty() {
            &self.optional
        } else {
            &self.required
        }
    }
}

struct Offer {
    store: PathBuf,
    /// How many of the sought objects it holds.
    holds: usize,
}

impl Donors {
    pub fn add(&mut self, store: PathBuf) {
        self.named.insert(store);
    }

    pub fn dependents_of(&mut self, lender: &Borrower) -> Vec<Borrower> {
        self.dependents.of(lender, &mut self.nearby)
    }

    /// Adds donors until `borrower` and its `dependents` lack nothing, or no store has more to give.
    pub fn find(
        &mut self,
        borrower: &Borrower,
        chain: &Chain,
        dependents: &[Borrower],
    ) -> Result<Recovery> {
        let links: Vec<_> = chain
            .links
            .iter()
            .filter(|link| link.health != Health::Repeated)
            .collect();
        let likely = self.likely_stores(&links);
        let mut recovery = Recovery::default();
        let mut used = chain.live_stores();
        used.push(chain.store.clone());
        loop {
            let lack = self.lack(borrower, chain, dependents, &recovery)?;
            let sought = lack.sought();
            let mut candidates = most_alike_first(likely.clone(), &links, &used);
            let mut best = self.best_offer(&candidates, sought, borrower);
            if best.as_ref().map_or(0, |offer| offer.holds) < sought.len() {
                let mut others = self.other_stores(borrower, &links);
                // What is only nice to have is taken from the lender itself, and from no stranger.
                if lack.required.is_empty() {
                    others.retain(|store| {
                        recovery.donors.is_empty() && is_named_like_a_lender(store, &links)
                    });
                }
                candidates.extend(most_alike_first(others, &links, &used));
                best = self.best_offer(&candidates, sought, borrower);
            }
            let Some(Offer { store: donor, .. }) = best else {
                for link in links {
                    self.helped
                        .entry(link.resolved.clone())
                        .or_insert_with(|| recovery.donors.clone());
                }
                return Ok(Recovery {
                    still_missing: lack.required,
                    ..recovery
                });
            };
            for store in std::iter::once(donor.clone()).chain(Chain::read(&donor)?.live_stores()) {
                if !used.contains(&store) {
                    used.push(store.clone());
                    recovery.stores.push(store);
                }
            }
            recovery.donors.push(donor);
        }
    }

    fn lack(
        &self,
        borrower: &Borrower,
        chain: &Chain,
        dependents: &[Borrower],
        recovery: &Recovery,
    ) -> Result<Lack> {
        let check = |needy, chain: &Chain| {
            connectivity::check(needy, chain, &recovery.stores, &self.lenders, true)
        };
        let own = check(borrower, chain)?;
        let mut lack = Lack {
            required: own.missing,
            optional: own.missing_extras,
        };
        for dependent in dependents {
            let theirs = check(dependent, &Chain::read(&dependent.store)?)?;
            lack.required.extend(theirs.missing);
            lack.optional.extend(theirs.missing_extras);
        }
        // Nothing in git's objects points to LFS files, so their lender is known by having our commits.
        if recovery.donors.is_empty() && uses_lfs(&chain.store) {
            lack.optional.extend(
                refs::list(&borrower.repo().common())?
                    .into_iter()
                    .map(|tip| tip.id),
            );
        }
        Ok(lack)
    }

    /// Gives the first of the stores that hold most of `sought`.
    fn best_offer(
        &self,
        stores: &[PathBuf],
        sought: &[ObjectId],
        borrower: &Borrower,
    ) -> Option<Offer> {
        let mut best: Option<Offer> = None;
        let mut most = 0;
        for store in stores {
            if most == sought.len() {
                break;
            }
            let Ok(donor) = self.lenders.get(store, borrower.hash()) else {
                continue;
            };
            // Any repository may have the empty file.
            let telling = sought
                .iter()
                .filter(|id| !id.is_empty_blob() || sought.len() == 1);
            let holds = telling.filter(|id| donor.store.contains(id)).count();
            if holds > most {
                most = holds;
                best = Some(Offer {
                    store: store.clone(),
                    holds,
                });
            }
        }
        best
    }

    /// Gives the stores that need no search: earlier donors, and what the entries were meant to name.
    fn likely_stores(&self, links: &[&Link]) -> Vec<PathBuf> {
        let mut stores = Vec::new();
        for link in links {
            stores.extend(
                self.helped
                    .get(&link.resolved)
                    .into_iter()
                    .flatten()
                    .cloned(),
            );
        }
        for link in links {
            if link.health == Health::TooDeep {
                stores.push(link.resolved.clone());
            } else if link.is_dead() {
                stores.extend(with_spelling_mended(link));
            }
        }
        stores
    }

    /// Gives the named stores, those near the lender's old place, and the borrower's siblings.
    fn other_stores(&mut self, borrower: &Borrower, links: &[&Link]) -> Vec<PathBuf> {
        let mut places = vec![paths::parent(borrower.repo().home())];
        for link in links {
            places.extend(nearby::around_old_place(repository_of(&link.resolved)));
        }
        // Pack files are taken as they are, so unasked we take none from a stranger.
        let user_of = |path: &Path| access::owner_of(path).map(|owner| owner.user);
        let trusted = [
            Some(access::our_user()),
            Some(access::ROOT),
            user_of(&borrower.store),
        ];
        let mut stores = self.named.clone();
        for place in places {
            stores.extend(
                self.nearby
                    .repos(place)
                    .iter()
                    .map(store_of)
                    .filter(|store| trusted.contains(&user_of(store))),
            );
        }
        stores.into_iter().collect()
    }
}

fn most_alike_first(mut stores: Vec<PathBuf>, links: &[&Link], used: &[PathBuf]) -> Vec<PathBuf> {
    stores.retain(|store| !used.contains(store));
    stores.sort_by_key(|store| Reverse(shared_ending(store, links)));
    stores
}

/// Counts the parts at the end that a store's path shares with that of one of the links.
fn shared_ending(store: &Path, links: &[&Link]) -> usize {
    let shared = |link: &&Link| paths::shared_ending(store, &link.resolved);
    links.iter().map(shared).max().unwrap_or(0)
}

/// Any two stores share `.git/objects`.
fn is_named_like_a_lender(store: &Path, links: &[&Link]) -> bool {
    shared_ending(store, links) > 2
}

/// Gives the stores that a dead entry would name without the usual slips: stray bytes, `~`, a wrong base or a missing
/// end.
fn with_spelling_mended(link: &Link) -> Vec<PathBuf> {
    let text = input::decode(paths::bytes(&link.spelled).to_vec());
    let text = text.trim().trim_with(|c| c == '"' || c == '\'');
    let text = text
        .strip_prefix(b"file://")
        .unwrap_or(text)
        .replace("\\", "/");
    let Some(path) = paths::expand_home(&text) else {
        return Vec::new();
    };
    let mut stores = Vec::new();
    for base in [
        &link.from,
        &link.from.join("info"),
        paths::parent(&link.from),
        repository_of(&link.from),
    ] {
        for end in ["", "objects", ".git/objects"] {
            let store = identity::resolve(&base.join(&path).join(end));
            if matches!(is_store(&store), Ok(true)) {
                stores.push(store);
            }
        }
    }
    stores
}
