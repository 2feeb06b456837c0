//! The lenders that have moved along with their borrower, as when a folder above both is renamed.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::borrower::Borrower;
use super::chain::{Chain, Link, is_store, repository_of};
use super::connectivity;
use super::lender::Lenders;
use crate::error::Result;
use crate::sys::{access, identity, paths};

#[derive(Clone, Debug, Default)]
pub struct MovedLenders {
    /// The new place for each dead entry of the borrower's own file.
    pub entries: Vec<(Range<usize>, PathBuf)>,
    /// All the stores that come back into its reach, those further down included.
    pub stores: Vec<PathBuf>,
}

impl MovedLenders {
    /// Gives `None` unless every dead entry of the chain has a new place, and those have all that the borrower needs.
    pub fn find(borrower: &Borrower, chain: &Chain, lenders: &Lenders) -> Result<Option<Self>> {
        let mut moved = Self::default();
        let mut dead: Vec<Link> = chain
            .links
            .iter()
            .filter(|link| link.is_dead())
            .cloned()
            .collect();
        while let Some(link) = dead.pop() {
            let Some(store) = new_place(&link) else {
                return Ok(None);
            };
            if link.from == chain.store {
                moved.entries.push((link.span, store.clone()));
            }
            if moved.stores.contains(&store) {
                continue;
            }
            let further = Chain::read(&store)?;
            moved.stores.push(store);
            moved.stores.extend(further.live_stores());
            dead.extend(further.links.into_iter().filter(Link::is_dead));
        }
        if moved.stores.is_empty() || moved.stores.contains(&chain.store) {
            return Ok(None);
        }
        let walk = connectivity::check(borrower, chain, &moved.stores, lenders, true)?;
        Ok((walk.missing.is_empty() && walk.unreferenced_in.is_none()).then_some(moved))
    }
}

/// The lender has to have kept its name, and to belong to the same user.
fn new_place(link: &Link) -> Option<PathBuf> {
    let old_home = repository_of(&link.resolved);
    let objects = paths::below(old_home, &link.resolved);
    let user_of = |path: &Path| access::owner_of(path).map(|owner| owner.user);
    paths::places_after_a_move(old_home, repository_of(&link.from))
        .map(|home| paths::joined(&home, objects))
        .filter(|store| matches!(is_store(store), Ok(true)))
        .map(|store| identity::resolve(&store))
        .find(|store| *store != link.from && user_of(store) == user_of(&link.from))
}
