//! The audit: reads borrowers into plain facts, and changes nothing.

pub mod borrowers;
pub mod chain;
pub mod donors;
pub mod lender;
pub mod roots;
pub mod store;
pub mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chain::{Chain, Health};
use gix::objs::Kind;
use lender::{Lender, Lenders};
use store::{Edge, Store};
use walk::Walk;

use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::sys::paths;

/// One store of objects, with the repositories that own it: one, unless `objects` is a symlink.
#[derive(Clone)]
pub struct Borrower {
    pub repos: Vec<Repo>,
    pub store: PathBuf,
}

pub struct Facts {
    pub chain: Chain,
    /// `None` where nothing is borrowed, unless the check is deep.
    pub check: Option<Check>,
    pub temp_lender: Option<PathBuf>,
    /// A repository that borrows from this one and lacks objects, or cannot be read.
    pub needy_borrower: Option<PathBuf>,
    pub failure: Option<Error>,
}

/// What a walk over a repository's roots found.
#[derive(Default)]
pub struct Check {
    pub deep: bool,
    pub missing: Vec<ObjectId>,
    /// Also missing, but not needed: see [`roots::wanted`].
    pub missed: Vec<ObjectId>,
    pub broken: Vec<String>,
    pub whole_branches: Vec<String>,
    /// A lender whose refs no longer reach something that we borrow.
    pub careless: Option<PathBuf>,
}

impl Borrower {
    pub fn group(repos: impl IntoIterator<Item = Repo>) -> Vec<Self> {
        let mut by_store = BTreeMap::<PathBuf, Vec<Repo>>::new();
        for repo in repos {
            by_store.entry(store_of(&repo)).or_default().push(repo);
        }
        by_store
            .into_iter()
            .map(|(store, repos)| Self { repos, store })
            .collect()
    }

    pub fn repo(&self) -> &Repo {
        &self.repos[0]
    }

    pub fn hash(&self) -> gix::hash::Kind {
        self.repo().format.hash
    }

    pub fn audit(&self, lenders: &Lenders, deep: bool) -> Facts {
        let chain = Chain {
            store: self.store.clone(),
            ..Chain::default()
        };
        let mut facts = Facts {
            chain,
            check: None,
            temp_lender: None,
            needy_borrower: None,
            failure: None,
        };
        let mut look = || {
            facts.chain = Chain::read(&self.store)?;
            if facts.chain.borrows() || deep {
                self.repos
                    .iter()
                    .try_for_each(|repo| repo.clone().trusted().map(drop))?;
                let in_temp = facts
                    .chain
                    .stores(Health::Live)
                    .find(|lender| is_temporary(lender) && !is_temporary(&self.store));
                facts.temp_lender = in_temp.map(Path::to_owned);
                facts.check = Some(self.check(&facts.chain, &[], lenders, deep)?);
            }
            Ok(())
        };
        facts.failure = look().err();
        facts
    }

    /// Walks the roots over our own store, the chain's live ones and `donors`.
    pub fn check(
        &self,
        chain: &Chain,
        donors: &[PathBuf],
        lenders: &Lenders,
        deep: bool,
    ) -> Result<Check> {
        let dirs: Vec<_> = chain
            .stores(Health::Live)
            .chain(donors.iter().map(PathBuf::as_path))
            .collect();
        // A `git gc` at work makes objects seem missing, so a hole counts only in stores that held still.
        for _ in 0..5 {
            // The roots come first: an object is written before anything points to it.
            let roots = self
                .repos
                .iter()
                .map(roots::required)
                .collect::<Result<Vec<_>>>()?;
            let own = Store::open(&self.store, self.hash())?;
            let sources = dirs
                .iter()
                .map(|dir| lenders.get(dir, self.hash()))
                .collect::<Result<Vec<_>>>()?;
            let deep = deep
                || chain.is_cut()
                || !donors.is_empty()
                || sources.iter().any(|lender| lender.needs_deep_walk());
            let mut check = Check {
                deep,
                ..Check::default()
            };
            for (repo, roots) in self.repos.iter().zip(roots) {
                check.add(repo, roots, &own, &sources, chain.is_cut())?;
            }
            let stale: Vec<_> = sources
                .iter()
                .filter(|lender| !check.missing.is_empty() && !lender.store.is_current())
                .collect();
            if check.missing.is_empty() || (stale.is_empty() && own.is_current()) {
                return Ok(check);
            }
            stale
                .iter()
                .for_each(|lender| lenders.forget(&lender.store.dir));
        }
        Err(Error::new(format!(
            "the objects of {} keep changing",
            paths::show(&self.repo().path())
        ))
        .hint("try again after `git gc`"))
    }
}

impl Check {
    fn add(
        &mut self,
        repo: &Repo,
        roots: Vec<roots::Root>,
        own: &Store,
        sources: &[Arc<Lender>],
        with_wanted: bool,
    ) -> Result<()> {
        let stores: Vec<_> = std::iter::once(own)
            .chain(sources.iter().map(|lender| &lender.store))
            .collect();
        let bounds = roots::bounds(repo)?;
        let (deep, mut careless) = (self.deep, None);
        let mut near = vec![Vec::new(); sources.len()];
        let mut vouch = |(id, kind): Edge, holder: usize| {
            let is_commit = !matches!(kind, Some(Kind::Tree | Kind::Blob));
            // A commit of our own that a lender keeps too need not be walked. For a file that is not worth asking.
            if holder == 0 && !is_commit {
                return false;
            }
            let mut holders = sources
                .iter()
                .enumerate()
                .filter(|(index, lender)| index + 1 == holder || lender.store.contains(&id));
            let mut safe = holder == 0;
            let vouched = holders.any(|(index, lender)| {
                let kept = lender.keeps((id, kind), &near[index]);
                safe |= kept || !lender.collects_garbage();
                near[index].extend((kept && is_commit).then_some(id));
                kept && lender.vouches(deep)
            });
            if !safe && careless.is_none() {
                careless = Some(stores[holder].dir.clone());
            }
            vouched
        };
        let mut walk = Walk::new(&stores, &bounds);
        walk.parents_first = !sources.is_empty();
        for root in roots {
            let holes = root
                .edges
                .into_iter()
                .filter(|edge| !walk.is_whole(*edge, &mut vouch))
                .count();
            match root.name.strip_prefix(refs::BRANCHES) {
                Some(branch) if holes == 0 => self.whole_branches.push(branch.into()),
                _ if holes > 0 => self.broken.push(root.name),
                _ => {}
            }
        }
        self.careless = self.careless.take().or(careless);
        self.missing.append(&mut walk.missing);
        if with_wanted {
            let mut vouch = |(id, kind): Edge, holder: usize| {
                holder > 0
                    && kind != Some(Kind::Blob)
                    && sources[holder - 1].vouches(deep)
                    && sources[holder - 1].keeps((id, kind), &near[holder - 1])
            };
            for edge in roots::wanted(repo)? {
                walk.is_whole(edge, &mut vouch);
            }
            self.missed.append(&mut walk.missing);
        }
        if self.broken.is_empty() {
            self.whole_branches = Vec::new();
        }
        Ok(())
    }
}

pub fn store_of(repo: &Repo) -> PathBuf {
    let objects = repo.common_dir.join("objects");
    if objects.is_symlink() {
        paths::resolve(&objects)
    } else {
        objects
    }
}

/// Git LFS finds a lender's files through the alternates file too.
pub fn uses_lfs(store: &Path) -> bool {
    paths::parent(store).join("lfs").is_dir()
}

fn temp_folders() -> &'static [PathBuf] {
    static FOLDERS: std::sync::OnceLock<Vec<PathBuf>> = std::sync::OnceLock::new();
    FOLDERS.get_or_init(|| {
        let usual = ["/tmp", "/var/tmp", "/dev/shm", "/var/folders"].map(PathBuf::from);
        let all = usual
            .into_iter()
            .chain([std::env::temp_dir()])
            .filter(|dir| dir.is_absolute() && dir.parent().is_some());
        all.map(|dir| paths::resolve(&dir)).collect()
    })
}

fn is_temporary(path: &Path) -> bool {
    temp_folders().iter().any(|temp| path.starts_with(temp))
}

/// Whether a folder is one project's or person's, and so a place to look around in unasked.
pub fn is_neighbourhood(dir: &Path) -> bool {
    let shared = ["/", "/home", "/Users", "/usr", "/var"]
        .iter()
        .any(|shared| dir == Path::new(shared));
    !shared && !temp_folders().iter().any(|temp| dir == temp)
}
