//! The audit of one borrower, and the state that follows from it. It changes nothing.

use std::path::PathBuf;

use super::borrower::Borrower;
use super::chain::Chain;
use super::connectivity::{self, Connectivity};
use super::lender::Lenders;
use super::store::Store;
use crate::error::{Error, Result};
use crate::git::nearby::is_in_temp_folder;
use crate::git::refs;

/// The healthiest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum State {
    SelfContained,
    Borrowing,
    AtRisk,
    Stale,
    Broken,
    Unknown,
}

impl State {
    pub fn is_healthy(self) -> bool {
        matches!(self, Self::SelfContained | Self::Borrowing)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Audit {
    pub chain: Chain,
    /// A repository that borrows nothing is walked only by a deep check.
    pub connectivity: Option<Connectivity>,
    pub lender_in_temp_folder: Option<PathBuf>,
    /// A repository that borrows from this one and lacks objects, or cannot be read.
    pub needy_dependent: Option<PathBuf>,
    pub failure: Option<Error>,
}

impl Audit {
    pub fn of(borrower: &Borrower, lenders: &Lenders, is_deep: bool) -> Self {
        let mut audit = Self::default();
        audit.chain.store = borrower.store.clone();
        audit.failure = audit.fill(borrower, lenders, is_deep).err();
        audit
    }

    fn fill(&mut self, borrower: &Borrower, lenders: &Lenders, is_deep: bool) -> Result<()> {
        self.chain = Chain::read(&borrower.store)?;
        if !self.chain.borrows() && !is_deep {
            return Ok(());
        }
        for repo in &borrower.repos {
            repo.clone().trusted()?;
        }
        if !is_in_temp_folder(&borrower.store) {
            self.lender_in_temp_folder = self
                .chain
                .live_stores()
                .into_iter()
                .find(|store| is_in_temp_folder(store));
        }
        self.connectivity = Some(connectivity::check(
            borrower,
            &self.chain,
            &[],
            lenders,
            is_deep,
        )?);
        Ok(())
    }

    pub fn state(&self) -> State {
        if self.failure.is_some() {
            return State::Unknown;
        }
        let Some(connectivity) = &self.connectivity else {
            return State::SelfContained;
        };
        let has_dead_link = self.chain.has_own_dead_link();
        if !connectivity.missing.is_empty() || (has_dead_link && self.needy_dependent.is_some()) {
            State::Broken
        } else if connectivity.unreferenced_in.is_some() || self.lender_in_temp_folder.is_some() {
            State::AtRisk
        } else if has_dead_link {
            State::Stale
        } else if self.chain.borrows() {
            State::Borrowing
        } else {
            State::SelfContained
        }
    }
}

/// A quick look at a repository that borrows nothing: whether HEAD or a ref names an object that is not there.
pub fn has_a_ref_to_nothing(borrower: &Borrower) -> Result<bool> {
    for repo in &borrower.repos {
        let repo = repo.clone().trusted()?.common();
        // The refs are read first, since an object is written before anything points to it.
        let mut tips: Vec<_> = refs::list(&repo)?.into_iter().map(|tip| tip.id).collect();
        tips.extend(refs::resolve(&repo, "HEAD")?);
        let store = Store::open(&borrower.store, borrower.hash())?;
        if !tips.iter().all(|tip| store.contains(tip)) {
            return Ok(true);
        }
    }
    Ok(false)
}
