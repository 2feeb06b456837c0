//! Takes, as one pack, only what something in the borrower or in a borrower of it points to.

use std::path::PathBuf;

use gix::hashtable::HashSet;

use super::bring::{self, RequiredObjects};
use crate::borrowing::borrower::Borrower;
use crate::borrowing::chain::Chain;
use crate::borrowing::roots;
use crate::borrowing::store::{Edge, Store, StoreListing};
use crate::borrowing::walk::{Below, Walk};
use crate::error::{Error, Hint, Result};
use crate::git::ObjectId;
use crate::sys::write;
use crate::text::show;

pub fn needed_objects(
    borrower: &Borrower,
    sources: &[PathBuf],
    dependents: &[Borrower],
) -> Result<RequiredObjects> {
    let mut ours = vec![borrower.store.clone()];
    ours.extend_from_slice(sources);
    let mut needed = HashSet::default();
    for needy in std::iter::once(borrower).chain(dependents) {
        add_needs(needy, &ours, &mut needed)?;
    }

    let own = Store::open(&borrower.store, borrower.hash())?;
    let lenders = open_all(sources, borrower)?;
    // Git prefers a lender's packed copy, so a loose one of our own may be damaged without anybody knowing.
    let is_untried = |id| !own.has_packed(id) && lenders.iter().any(|lender| lender.has_packed(id));
    let to_pack = needed
        .iter()
        .filter(|id| !own.contains(id) || is_untried(id));
    let list: String = to_pack.map(|id| format!("{id}\n")).collect();

    let mut proof = if list.is_empty() {
        RequiredObjects::default()
    } else {
        pack(borrower, &ours, list)?
    };
    proof.objects = needed.into_iter().collect();
    Ok(proof)
}

fn open_all(stores: &[PathBuf], borrower: &Borrower) -> Result<Vec<Store>> {
    stores
        .iter()
        .map(|store| Store::open(store, borrower.hash()))
        .collect()
}

/// Adds what `needy` reads from the stores that are `ours`. Its own objects count as roots, reachable or not.
fn add_needs(needy: &Borrower, ours: &[PathBuf], needed: &mut HashSet<ObjectId>) -> Result<()> {
    // What a borrower of ours has nearer by is not for us to hold.
    let mut paths = vec![needy.store.clone()];
    paths.extend(Chain::read(&needy.store)?.live_stores());
    paths.retain(|store| !ours.contains(store));
    let first_of_ours = paths.len();
    paths.extend_from_slice(ours);
    let opened = open_all(&paths, needy)?;
    let stores: Vec<_> = opened.iter().collect();

    let mut note = |edge: Edge, holder| {
        if holder >= first_of_ours {
            needed.insert(edge.id);
        }
        Below::Walk
    };
    for repo in &needy.repos {
        roots::require_sound_registrations(repo)?;
        let bounds = roots::bounds(&repo.clone().trusted()?)?;
        let mut walk = Walk::new(&stores, &bounds);
        let mut required = roots::required(repo)?
            .into_iter()
            .flat_map(|root| root.edges);
        if !required.all(|edge| walk.is_whole(edge, &mut note)) {
            let message = format!(
                "{} lacks objects, so what it needs cannot be told",
                show(repo.home())
            );
            return Err(Error::new(message).hint(Hint::LeaveOutRepack));
        }
        for edge in roots::optional(repo, &paths)?
            .into_iter()
            .chain(stores[0].ids().map(Edge::to_any))
        {
            walk.is_whole(edge, &mut note);
        }
    }
    Ok(())
}

fn pack(borrower: &Borrower, stores: &[PathBuf], list: String) -> Result<RequiredObjects> {
    let temp = write::temp_folder_in(&borrower.store)?;
    write::make_folders(&temp.path().join("pack"))?;
    borrower
        .repo()
        .common()
        .git()
        .env("GIT_OBJECT_DIRECTORY", temp.path())
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .borrowing_from(stores)
        .config(&["pack.packSizeLimit=0"])
        .args(["pack-objects", "--quiet", "--delta-base-offset"])
        .arg(temp.path().join("pack/pack"))
        .input(list)
        .run()?;
    // The lender's packs promised what a partial clone lacks, and this one takes their place.
    if borrower.repo().format.is_partial {
        for index in StoreListing::read(temp.path())?.packs {
            write::replace(&index.with_extension("promisor"), b"")?;
        }
    }
    bring::objects(&borrower.store, &[temp.path().into()])
}
