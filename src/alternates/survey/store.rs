//! One objects folder as it was at one moment, apart from any alternates.

use std::path::{Path, PathBuf};

use gix::hashtable::HashSet;
use gix::objs::Kind;
use gix::odb::pack::Bundle;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use crate::error::{Context, Result};
use crate::git::{ObjectId, parse_id};
use crate::sys::{files, paths};

pub fn is_fan_out(dir: &Path) -> bool {
    matches!(paths::name(dir), [a, b] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit())
}

/// An empty file is what a crash leaves of an object, and a FIFO would block us.
pub fn has_content(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() > 0)
}

/// The names in a store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub loose: Vec<ObjectId>,
    /// The `.idx` of each whole pack.
    pub packs: Vec<PathBuf>,
}

impl Listing {
    /// Loose objects first: `git gc` writes a pack before it deletes them, so none slips between the two.
    pub fn read(dir: &Path) -> Result<Self> {
        let mut listing = Self::default();
        for fan_out in files::list(dir)?
            .into_iter()
            .filter(|entry| is_fan_out(entry))
        {
            let id =
                |file: &PathBuf| parse_id(&[paths::name(&fan_out), paths::name(file)].concat());
            listing.loose.extend(
                files::list(&fan_out)?
                    .iter()
                    .filter(|file| has_content(file))
                    .filter_map(id),
            );
        }
        let names = files::list(&dir.join("pack"))?;
        let is_whole = |index: &&PathBuf| {
            index.extension().is_some_and(|end| end == "idx")
                && !paths::name(index).starts_with(b".tmp")
                && has_content(index)
                && has_content(&index.with_extension("pack"))
        };
        listing.packs = names.iter().filter(is_whole).cloned().collect();
        Ok(listing)
    }
}

pub fn loose_path(store: &Path, id: &ObjectId) -> PathBuf {
    let hex = id.to_string();
    store.join(&hex[..2]).join(&hex[2..])
}

pub struct Store {
    pub dir: PathBuf,
    pub hash: gix::hash::Kind,
    listing: Listing,
    loose: HashSet<ObjectId>,
    packs: Vec<Bundle>,
}

impl Store {
    pub fn open(dir: &Path, hash: gix::hash::Kind) -> Result<Self> {
        static NEXT_PACK: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
        let listing = Listing::read(dir)?;
        let mut packs = Vec::new();
        for index in &listing.packs {
            match Bundle::at(index, hash) {
                // Git too passes over a pack that was cut short.
                Ok(bundle) if bundle.pack.checksum() != bundle.index.pack_checksum() => {}
                Ok(mut bundle) => {
                    // The delta cache tells packs apart by this number.
                    bundle.pack.id = NEXT_PACK.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                    packs.push(bundle);
                }
                // `git gc` took it; `is_current` will say so.
                Err(_) if !index.exists() || !index.with_extension("pack").exists() => {}
                Err(error) => return Err(error).at("read the pack", index),
            }
        }
        Ok(Self {
            dir: dir.into(),
            hash,
            loose: listing.loose.iter().copied().collect(),
            listing,
            packs,
        })
    }

    pub fn is_current(&self) -> bool {
        Listing::read(&self.dir).is_ok_and(|now| now == self.listing)
    }

    pub fn contains(&self, id: &ObjectId) -> bool {
        self.loose.contains(id) || self.has_packed(id)
    }

    pub fn has_packed(&self, id: &ObjectId) -> bool {
        self.packs
            .iter()
            .any(|pack| pack.index.lookup(id).is_some())
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.loose.iter().copied().chain(
            self.packs
                .iter()
                .flat_map(|pack| pack.index.iter().map(|entry| entry.oid)),
        )
    }

    /// The objects that came from a partial clone's remote, which has promised all that they point to.
    pub fn promisor_ids(&self) -> impl Iterator<Item = ObjectId> {
        let packs = self
            .packs
            .iter()
            .filter(|pack| pack.index.path().with_extension("promisor").exists());
        packs.flat_map(|pack| pack.index.iter().map(|entry| entry.oid))
    }
}

/// An object that another one points to. A root's kind is not known.
pub type Edge = (ObjectId, Option<Kind>);

pub struct Object {
    /// For a commit, its tree and then its parents.
    pub edges: Vec<Edge>,
    pub kind: Kind,
    pub time: i64,
}

/// The buffers for reading objects.
pub struct Reader {
    bytes: Vec<u8>,
    inflate: Option<gix::zlib::Inflate>,
    cache: MemoryCappedHashmap,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            inflate: None,
            cache: MemoryCappedHashmap::new(32 << 20),
        }
    }
}

impl Reader {
    /// `None` for an object that is absent or damaged, which for our purpose is the same.
    pub fn read(&mut self, store: &Store, id: &ObjectId) -> Option<Object> {
        let inflate = self.inflate.get_or_insert_default();
        let packed = store.packs.iter().find_map(|pack| {
            Some(
                pack.find(id, &mut self.bytes, inflate, &mut self.cache)
                    .ok()??
                    .0
                    .kind,
            )
        });
        let kind = packed.or_else(|| {
            let loose = store
                .loose
                .contains(id)
                .then(|| gix::odb::loose::Store::at(&store.dir, store.hash))?;
            Some(loose.try_find(id, &mut self.bytes).ok()??.kind)
        })?;
        let mut object = Object {
            edges: Vec::new(),
            kind,
            time: 0,
        };
        match kind {
            Kind::Blob => {}
            Kind::Tree => {
                for entry in gix::objs::TreeRefIter::from_bytes(&self.bytes, store.hash) {
                    let entry = entry.ok()?;
                    let kind = if entry.mode.is_tree() {
                        Kind::Tree
                    } else {
                        Kind::Blob
                    };
                    object.edges.extend(
                        (!entry.mode.is_commit()).then(|| (entry.oid.to_owned(), Some(kind))),
                    );
                }
            }
            // Old histories have headers that a strict parser refuses, and we need only these.
            Kind::Commit | Kind::Tag => {
                for line in self
                    .bytes
                    .split(|byte| *byte == b'\n')
                    .take_while(|line| !line.is_empty())
                {
                    let mut words = line.split(|byte| *byte == b' ');
                    match words.next()? {
                        b"tree" => object
                            .edges
                            .push((parse_id(words.next()?)?, Some(Kind::Tree))),
                        b"parent" => object
                            .edges
                            .push((parse_id(words.next()?)?, Some(Kind::Commit))),
                        b"object" => object.edges.push((parse_id(words.next()?)?, None)),
                        b"committer" => {
                            object.time = words
                                .nth_back(1)
                                .and_then(|time| str::from_utf8(time).ok()?.parse().ok())
                                .unwrap_or(0);
                            break;
                        }
                        _ => {}
                    }
                }
            }
        }
        Some(object)
    }
}
