//! The proof that a repository has every object that it needs.

use std::path::PathBuf;
use std::sync::Arc;

use super::borrower::Borrower;
use super::chain::Chain;
use super::lender::{Lender, Lenders};
use super::roots::{self, Root, RootName};
use super::store::{Edge, Store};
use super::walk::{Below, Walk};
use crate::error::{Error, Hint, Result};
use crate::git::ObjectId;
use crate::git::repo::Repo;
use crate::text::show;

const ATTEMPTS: usize = 5;

/// What a walk from a repository's roots found.
#[derive(Clone, Debug, Default)]
pub struct Connectivity {
    pub is_deep: bool,
    pub missing: Vec<ObjectId>,
    /// These are missing too, and the repository works without them.
    pub missing_extras: Vec<ObjectId>,
    pub broken_roots: Vec<RootName>,
    /// These are listed only if some root is broken.
    pub whole_branches: Vec<String>,
    /// A lender whose refs no longer reach something that we borrow, so that its `git gc` may drop it.
    pub unreferenced_in: Option<PathBuf>,
}

/// Walks the roots over the borrower's own store, the chain's live ones and `donors`.
pub fn check(
    borrower: &Borrower,
    chain: &Chain,
    donors: &[PathBuf],
    lenders: &Lenders,
    is_deep: bool,
) -> Result<Connectivity> {
    let mut paths = chain.live_stores();
    paths.extend_from_slice(donors);
    // A `git gc` at work makes objects seem missing, so a hole counts only in stores that held still.
    for _ in 0..ATTEMPTS {
        // The roots are read first, since an object is written before anything points to it.
        let roots: Vec<_> = borrower
            .repos
            .iter()
            .map(roots::required)
            .collect::<Result<_>>()?;
        let own = Store::open(&borrower.store, borrower.hash())?;
        let sources: Vec<_> = paths
            .iter()
            .map(|path| lenders.get(path, borrower.hash()))
            .collect::<Result<_>>()?;
        let is_in_doubt =
            chain.is_cut() || !donors.is_empty() || sources.iter().any(|lender| lender.has_holes);
        let mut found = Connectivity {
            is_deep: is_deep || is_in_doubt,
            ..Connectivity::default()
        };
        for (repo, roots) in borrower.repos.iter().zip(roots) {
            found.add(repo, roots, &own, &sources, chain.is_cut())?;
        }
        if found.missing.is_empty() {
            return Ok(found);
        }
        let changed: Vec<_> = sources
            .iter()
            .filter(|lender| !lender.store.is_current())
            .collect();
        if changed.is_empty() && own.is_current() {
            return Ok(found);
        }
        for lender in changed {
            lenders.forget(&lender.store.path);
        }
    }
    let message = format!(
        "the objects of {} keep changing",
        show(borrower.repo().home())
    );
    Err(Error::new(message).hint(Hint::TryAfterGc))
}

impl Connectivity {
    /// Names the roots that are not whole, each once.
    pub fn broken_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.broken_roots.iter().map(ToString::to_string).collect();
        names.dedup();
        names
    }

    fn add(
        &mut self,
        repo: &Repo,
        roots: Vec<Root>,
        own: &Store,
        lenders: &[Arc<Lender>],
        wants_extras: bool,
    ) -> Result<()> {
        let mut stores = vec![own];
        stores.extend(lenders.iter().map(|lender| &lender.store));
        let bounds = roots::bounds(repo)?;
        let mut walk = Walk::new(&stores, &bounds);
        walk.parents_first = !lenders.is_empty();
        let mut trust = Trust {
            lenders,
            is_deep: self.is_deep,
            met: vec![Vec::new(); lenders.len()],
            unreferenced_in: None,
        };

        for root in roots {
            let mut is_whole = true;
            for edge in root.edges {
                is_whole &= walk.is_whole(edge, &mut |edge, holder| trust.judge(edge, holder));
            }
            if !is_whole {
                self.broken_roots.push(root.name);
            } else if let Some(branch) = root.name.branch() {
                self.whole_branches.push(branch.into());
            }
        }
        if self.broken_roots.is_empty() {
            self.whole_branches = Vec::new();
        }
        self.unreferenced_in = self.unreferenced_in.take().or(trust.unreferenced_in.take());
        self.missing.append(&mut walk.missing);

        if wants_extras && self.missing.is_empty() {
            let paths: Vec<_> = lenders
                .iter()
                .map(|lender| lender.store.path.clone())
                .collect();
            for edge in roots::optional(repo, &paths)? {
                walk.is_whole(edge, &mut |edge, holder| trust.judge(edge, holder));
            }
            self.missing_extras.append(&mut walk.missing);
        }
        Ok(())
    }
}

/// Ends the walk where a lender vouches for all that lies below, and notes what no lender would keep.
struct Trust<'a> {
    lenders: &'a [Arc<Lender>],
    is_deep: bool,
    /// For each lender, the commits of its history that the walk has met.
    met: Vec<Vec<ObjectId>>,
    unreferenced_in: Option<PathBuf>,
}

impl Trust<'_> {
    /// The first store of the walk is the borrower's own, and the lenders follow.
    fn judge(&mut self, edge: Edge, holder: usize) -> Below {
        let first_lender = holder.checked_sub(1);
        // A commit of our own that a lender has too need not be walked. For a file it is not worth asking.
        if first_lender.is_none() && edge.is_file_or_tree() {
            return Below::Walk;
        }
        let mut is_safe_from_gc = false;
        for (position, lender) in self.lenders.iter().enumerate() {
            if Some(position) != first_lender && !lender.store.contains(&edge.id) {
                continue;
            }
            let is_reached = lender.reaches(edge, &self.met[position]);
            is_safe_from_gc |= is_reached || !lender.collects_garbage();
            if is_reached && !edge.is_file_or_tree() {
                self.met[position].push(edge.id);
            }
            if is_reached && lender.vouches(self.is_deep) {
                return Below::KnownWhole;
            }
        }
        if let Some(position) = first_lender
            && !is_safe_from_gc
        {
            self.unreferenced_in
                .get_or_insert_with(|| self.lenders[position].store.path.clone());
        }
        Below::Walk
    }
}
