//! The stores that a repository reads, entry by entry, as git follows them and beyond.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::alternates::file;
use crate::error::{Context, Error, Result};
use crate::git::repo::home_of;
use crate::sys::paths::{self, show};
use crate::sys::{files, input};

/// Git follows so many links, and ignores the rest.
const DEEPEST: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Live,
    /// Live, but met before, or the store itself. Git skips it in silence.
    Repeated,
    /// Live, but further down than git looks.
    TooDeep,
    Gone,
    /// Something is there that holds no objects.
    NoStore,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The store whose file has the entry.
    pub from: PathBuf,
    pub span: Range<usize>,
    pub raw: Vec<u8>,
    pub spelled: PathBuf,
    pub resolved: PathBuf,
    pub health: Health,
}

impl Link {
    pub fn is_dead(&self) -> bool {
        matches!(self.health, Health::Gone | Health::NoStore)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// The real path of the repository's own `objects`.
    pub store: PathBuf,
    /// Its alternates file.
    pub file: Vec<u8>,
    pub links: Vec<Link>,
}

impl Chain {
    pub fn read(store: &Path) -> Result<Self> {
        let mut chain = Self {
            store: store.into(),
            file: read_file(store)?,
            links: Vec::new(),
        };
        let mut seen = HashSet::from([store.to_owned()]);
        let mut beyond = Vec::new();
        chain.follow(store, &chain.file.clone(), 1, &mut seen, &mut beyond)?;
        while let Some(store) = beyond.pop() {
            chain.follow(
                &store,
                &read_file(&store)?,
                DEEPEST + 1,
                &mut seen,
                &mut beyond,
            )?;
        }
        Ok(chain)
    }

    fn follow(
        &mut self,
        from: &Path,
        file: &[u8],
        depth: usize,
        seen: &mut HashSet<PathBuf>,
        beyond: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let entries = file::parse(file);
        let mut all_live = !entries.is_empty();
        for entry in entries {
            let full = from.join(&entry.path);
            let (resolved, health) = match full.canonicalize() {
                Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                    return Err(error).at("enter the lender", &full);
                }
                Err(_) => (paths::resolve(&full), Health::Gone),
                Ok(real) if seen.contains(&real) => (real, Health::Repeated),
                Ok(real) if !is_store(&real)? => (real, Health::NoStore),
                Ok(real) => (
                    real,
                    if depth > DEEPEST {
                        Health::TooDeep
                    } else {
                        Health::Live
                    },
                ),
            };
            let raw = file[entry.span.clone()].to_vec();
            let link = Link {
                from: from.into(),
                span: entry.span,
                raw,
                spelled: entry.path,
                resolved: resolved.clone(),
                health,
            };
            all_live &= !link.is_dead();
            self.links.push(link);
            if matches!(health, Health::Live | Health::TooDeep) {
                seen.insert(resolved.clone());
                if depth < DEEPEST {
                    self.follow(&resolved, &read_file(&resolved)?, depth + 1, seen, beyond)?;
                } else {
                    beyond.push(resolved);
                }
            }
        }
        if !all_live
            && file
                .iter()
                .any(|byte| byte.is_ascii_control() && !b"\t\n\r".contains(byte))
        {
            return Err(Error::new(format!(
                "{} is binary, and not a list of paths",
                show(&file::path_in(from))
            ))
            .hint("write the lender's objects folder into it, as one line of UTF-8"));
        }
        Ok(())
    }

    /// The entries of the repository's own file.
    pub fn own(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.from == self.store)
    }

    pub fn stores(&self, health: Health) -> impl Iterator<Item = &Path> {
        self.links
            .iter()
            .filter(move |link| link.health == health)
            .map(|link| link.resolved.as_path())
    }

    pub fn borrows(&self) -> bool {
        self.own().any(|link| link.resolved != self.store)
    }

    pub fn borrows_from(&self, store: &Path) -> bool {
        self.stores(Health::Live)
            .chain(self.stores(Health::TooDeep))
            .any(|lender| lender == store)
    }

    /// Whether git cannot follow some entry, here or further down.
    pub fn is_cut(&self) -> bool {
        self.links
            .iter()
            .any(|link| link.is_dead() || link.health == Health::TooDeep)
    }
}

fn read_file(store: &Path) -> Result<Vec<u8>> {
    Ok(input::read_if_there(&file::path_in(store), input::SMALL)?.unwrap_or_default())
}

/// Git accepts any folder, such as a `.git` in place of `.git/objects`, and then finds nothing in it.
pub fn is_store(dir: &Path) -> Result<bool> {
    let has_fan_out = || {
        Ok::<_, Error>(
            files::list(dir)?
                .iter()
                .any(|entry| super::store::is_fan_out(entry)),
        )
    };
    Ok(dir.is_dir()
        && (files::stat(&dir.join("pack"))?.is_some()
            || file::path_in(dir).is_file()
            || has_fan_out()?))
}

/// The repository that a store belongs to, as people name it.
pub fn owner_of(store: &Path) -> PathBuf {
    if paths::name(store) == b"objects" {
        home_of(paths::parent(store))
    } else {
        store.into()
    }
}
