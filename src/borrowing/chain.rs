//! The stores that a repository reads, entry by entry, as git follows them and beyond.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{alternates_file, store};
use crate::error::{Error, Hint, Result};
use crate::git::layout::home_of;
use crate::sys::{files, identity, input, paths};
use crate::text::show;

/// Git follows so many links, and ignores the rest.
pub const DEEPEST: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Live,
    /// The store is live, but it has been met before, or is the repository's own. Git skips it in silence.
    Repeated,
    /// The store is live, but further down than git looks.
    TooDeep,
    Gone,
    /// Something is there that holds no objects.
    NoStore,
}

/// One entry of an alternates file, and what it leads to.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The store whose file has the entry.
    pub from: PathBuf,
    pub span: Range<usize>,
    /// The entry as it stands in the file.
    pub raw: Vec<u8>,
    /// The entry without its quotes.
    pub spelled: PathBuf,
    pub resolved: PathBuf,
    pub health: Health,
}

impl Link {
    pub fn is_dead(&self) -> bool {
        matches!(self.health, Health::Gone | Health::NoStore)
    }

    pub fn git_can_follow(&self) -> bool {
        !self.is_dead() && self.health != Health::TooDeep
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// The real path of the repository's own `objects`.
    pub store: PathBuf,
    /// The content of its alternates file.
    pub file: Vec<u8>,
    pub links: Vec<Link>,
}

impl Chain {
    pub fn read(store: &Path) -> Result<Self> {
        let file = read_file(store)?;
        let mut follower = Follower {
            links: Vec::new(),
            seen: HashSet::from([store.into()]),
            too_deep: Vec::new(),
        };
        follower.follow(store, &file, 1)?;
        while let Some(store) = follower.too_deep.pop() {
            follower.follow(&store, &read_file(&store)?, DEEPEST + 1)?;
        }
        Ok(Self {
            store: store.into(),
            file,
            links: follower.links,
        })
    }

    /// Gives the entries of the repository's own file.
    pub fn own_links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.from == self.store)
    }

    pub fn has_own_dead_link(&self) -> bool {
        self.own_links().any(Link::is_dead)
    }

    pub fn stores(&self, health: Health) -> impl Iterator<Item = &Path> {
        self.links
            .iter()
            .filter(move |link| link.health == health)
            .map(|link| link.resolved.as_path())
    }

    pub fn live_stores(&self) -> Vec<PathBuf> {
        self.stores(Health::Live).map(Path::to_owned).collect()
    }

    /// Gives the stores that are there, whether or not git looks as far.
    pub fn lenders(&self) -> impl Iterator<Item = &Path> {
        self.stores(Health::Live)
            .chain(self.stores(Health::TooDeep))
    }

    pub fn borrows(&self) -> bool {
        self.own_links().any(|link| link.resolved != self.store)
    }

    pub fn borrows_from(&self, store: &Path) -> bool {
        self.lenders()
            .any(|lender| identity::is_same(lender, store))
    }

    /// Whether git cannot follow some entry, here or further down.
    pub fn is_cut(&self) -> bool {
        !self.links.iter().all(Link::git_can_follow)
    }
}

struct Follower {
    links: Vec<Link>,
    seen: HashSet<PathBuf>,
    /// The stores whose files git would not read. They come last, since a shorter way may yet lead to their lenders.
    too_deep: Vec<PathBuf>,
}

impl Follower {
    fn follow(&mut self, from: &Path, file: &[u8], depth: usize) -> Result<()> {
        let entries = alternates_file::parse(file);
        let mut is_working = !entries.is_empty();
        for entry in entries {
            let (resolved, health) = self.examine(&from.join(&entry.path), depth)?;
            let link = Link {
                from: from.into(),
                raw: file[entry.span.clone()].to_vec(),
                span: entry.span,
                spelled: entry.path,
                resolved: resolved.clone(),
                health,
            };
            is_working &= !link.is_dead();
            self.links.push(link);
            if !matches!(health, Health::Live | Health::TooDeep) {
                continue;
            }
            self.seen.insert(resolved.clone());
            if depth < DEEPEST {
                self.follow(&resolved, &read_file(&resolved)?, depth + 1)?;
            } else {
                self.too_deep.push(resolved);
            }
        }
        let is_binary = file
            .iter()
            .any(|byte| byte.is_ascii_control() && !b"\t\n\r".contains(byte));
        if is_binary && !is_working {
            let message = format!(
                "{} is binary, and not a list of paths",
                show(&alternates_file::path_in(from))
            );
            return Err(Error::new(message).hint(Hint::RewriteAlternates));
        }
        Ok(())
    }

    fn examine(&self, target: &Path, depth: usize) -> Result<(PathBuf, Health)> {
        let resolved = identity::resolve(target);
        let health = match target.metadata() {
            Err(error) if input::leads_nowhere(&error) => Health::Gone,
            // A share that does not answer may still have the objects.
            Err(error) => return Err(Error::at("enter the lender", target, error)),
            Ok(_) if self.seen.contains(&resolved) => Health::Repeated,
            Ok(_) if !is_store(&resolved)? => Health::NoStore,
            Ok(_) if depth > DEEPEST => Health::TooDeep,
            Ok(_) => Health::Live,
        };
        Ok((resolved, health))
    }
}

fn read_file(store: &Path) -> Result<Vec<u8>> {
    input::read_or_empty(&alternates_file::path_in(store), input::SMALL)
}

/// Git accepts any folder, such as a `.git` in place of `.git/objects`, and then finds nothing in it.
pub fn is_store(folder: &Path) -> Result<bool> {
    if !folder.is_dir() {
        return Ok(false);
    }
    Ok(files::stat(&folder.join("pack"))?.is_some()
        || alternates_file::path_in(folder).is_file()
        || files::list(folder)?
            .iter()
            .any(|entry| store::is_fan_out(entry)))
}

/// Gives the repository that a store belongs to, as people name it.
pub fn repository_of(store: &Path) -> &Path {
    if store.ends_with("objects") {
        home_of(paths::parent(store))
    } else {
        store
    }
}
