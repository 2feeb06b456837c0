//! `--repack`: takes only what something in the borrower, or in a borrower of it, points to.

use std::path::{Path, PathBuf};

use gix::hashtable::HashSet;

use super::bring::{self, Proof};
use crate::alternates::survey::chain::{Chain, Health};
use crate::alternates::survey::store::{Listing, Store};
use crate::alternates::survey::walk::Walk;
use crate::alternates::survey::{Borrower, roots};
use crate::error::{Context, Error, Result};
use crate::git::ObjectId;
use crate::sys::files;
use crate::sys::paths::{self, show};

pub fn needed(borrower: &Borrower, sources: &[PathBuf], dependents: &[Borrower]) -> Result<Proof> {
    let ours: Vec<&Path> = std::iter::once(&borrower.store)
        .chain(sources)
        .map(PathBuf::as_path)
        .collect();
    let mut needed = HashSet::default();
    for needy in std::iter::once(borrower).chain(dependents) {
        // What a borrower of ours has nearer by is not for us to hold.
        let chain = Chain::read(&needy.store)?;
        let nearer: Vec<_> = std::iter::once(needy.store.as_path())
            .chain(chain.stores(Health::Live))
            .filter(|dir| !ours.contains(dir))
            .collect();
        let stores = nearer
            .iter()
            .chain(&ours)
            .map(|dir| Store::open(dir, borrower.hash()))
            .collect::<Result<Vec<_>>>()?;
        collect(
            needy,
            &stores.iter().collect::<Vec<_>>(),
            nearer.len(),
            &mut needed,
        )?;
    }
    let own = Store::open(&borrower.store, borrower.hash())?;
    let lenders = sources
        .iter()
        .map(|dir| Store::open(dir, borrower.hash()))
        .collect::<Result<Vec<_>>>()?;
    // Git prefers a lender's packed copy, so a loose one of our own may be damaged without anybody knowing.
    let is_wanted = |id: &&ObjectId| {
        !own.contains(id)
            || (!own.has_packed(id) && lenders.iter().any(|lender| lender.has_packed(id)))
    };
    let wanted: String = needed
        .iter()
        .filter(is_wanted)
        .map(|id| format!("{id}\n"))
        .collect();

    let mut proof = Proof::default();
    if !wanted.is_empty() {
        let temp = tempfile::Builder::new()
            .prefix(files::TEMP_PREFIX)
            .tempdir_in(&borrower.store)
            .at("write in", &borrower.store)?;
        files::make_dirs(&temp.path().join("pack"))?;
        let quoted = ours
            .iter()
            .map(|dir| [b"\"", &escape(dir)[..], b"\""].concat())
            .collect::<Vec<_>>()
            .join(&b':');
        let git = borrower
            .repo()
            .common()
            .git()
            .env("GIT_OBJECT_DIRECTORY", temp.path())
            .env("GIT_NO_REPLACE_OBJECTS", "1");
        let git = git
            .env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                paths::from_bytes(&quoted),
            )
            .config(&["pack.packSizeLimit=0"]);
        git.args(["pack-objects", "--quiet", "--delta-base-offset"])
            .arg(temp.path().join("pack/pack"))
            .input(wanted)
            .run()?;
        // The lender's packs promised what a partial clone lacks, and this one takes their place.
        for index in Listing::read(temp.path())?
            .packs
            .iter()
            .filter(|_| borrower.repo().format.partial)
        {
            files::write_atomic(&index.with_extension("promisor"), b"")?;
        }
        proof = bring::objects(&borrower.store, &[temp.path().into()])?;
    }
    proof.objects = needed.into_iter().collect();
    Ok(proof)
}

fn escape(dir: &Path) -> Vec<u8> {
    paths::bytes(dir)
        .iter()
        .flat_map(|byte| format!("\\{byte:03o}").into_bytes())
        .collect()
}

/// Adds what `needy` reads from the stores from `first_of_ours` on. Its own objects count as roots, reachable or not.
fn collect(
    needy: &Borrower,
    stores: &[&Store],
    first_of_ours: usize,
    needed: &mut HashSet<ObjectId>,
) -> Result<()> {
    let mut note = |(id, _), holder| {
        needed.extend((holder >= first_of_ours).then_some(id));
        false
    };
    for repo in &needy.repos {
        let bounds = roots::bounds(&repo.clone().trusted()?)?;
        let mut walk = Walk::new(stores, &bounds);
        if !roots::required(repo)?
            .into_iter()
            .flat_map(|root| root.edges)
            .all(|edge| walk.is_whole(edge, &mut note))
        {
            return Err(Error::new(format!(
                "{} lacks objects, so what it needs cannot be told",
                show(&repo.path())
            ))
            .hint("run this without --repack"));
        }
        for edge in roots::wanted(repo)?
            .into_iter()
            .chain(stores[0].ids().map(|id| (id, None)))
        {
            walk.is_whole(edge, &mut note);
        }
    }
    Ok(())
}
