//! The borrowers that audits have seen. Git keeps no such list, and a borrower may be far from its lender.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::chain::Chain;
use crate::error::Result;
use crate::sys::access::Sharing;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, identity, write};

#[derive(Default, Serialize, Deserialize)]
struct Audited {
    /// The stores that each borrower's store read from.
    #[serde(with = "stored::pairs")]
    borrowers: BTreeMap<PathBuf, Vec<StoredPath>>,
}

fn file() -> Result<PathBuf> {
    Ok(stored::user_state_folder()?.join("borrowers.json"))
}

/// Takes in what an audit has found. Borrowers that it did not come by stay on the list while they exist.
pub fn note<'a>(chains: impl Iterator<Item = &'a Chain>) -> Result<()> {
    // The list only gives leads, so a damaged one is begun anew.
    let mut audited: Audited = stored::load(&file()?).ok().flatten().unwrap_or_default();
    let before = audited.borrowers.clone();
    for chain in chains {
        audited.borrowers.insert(
            chain.store.clone(),
            chain.lenders().map(StoredPath::from).collect(),
        );
    }
    audited
        .borrowers
        .retain(|store, lenders| !lenders.is_empty() && files::exists(store));
    if audited.borrowers == before {
        return Ok(());
    }
    write::make_private_folder(&stored::user_state_folder()?)?;
    stored::save(&file()?, &audited, Sharing::Umask)
}

/// Gives the stores that borrowed from one in `folder` when they were last audited.
pub(super) fn borrowers_from(folder: &Path) -> Vec<PathBuf> {
    let audited: Option<Audited> = file().and_then(|file| stored::load(&file)).ok().flatten();
    let is_in_folder = |lender: &StoredPath| {
        lender
            .ancestors()
            .any(|above| identity::is_same_name(above, folder))
    };
    let mut borrowers = audited.unwrap_or_default().borrowers;
    borrowers.retain(|_, lenders| lenders.iter().any(is_in_folder));
    borrowers.into_keys().collect()
}
