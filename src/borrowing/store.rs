//! One folder of objects as it was at one moment, apart from any alternates.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use bstr::ByteSlice;
use gix::hashtable::HashSet;
use gix::odb::pack::Bundle;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use crate::error::{Error, Result};
use crate::git::objects::ObjectKind;
use crate::git::packing::is_pack_index;
use crate::git::{ObjectId, parse_id};
use crate::sys::{files, paths};

/// Whether this is one of the 256 folders that hold loose objects.
pub fn is_fan_out(folder: &Path) -> bool {
    matches!(paths::name(folder), [a, b] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit())
}

/// An empty file is what a crash leaves of an object, and a FIFO would block us.
pub fn has_content(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.len() > 0)
}

pub fn loose_path(store: &Path, id: &ObjectId) -> PathBuf {
    let hex = id.to_string();
    store.join(&hex[..2]).join(&hex[2..])
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoreListing {
    pub loose: Vec<ObjectId>,
    /// The `.idx` of each whole pack.
    pub packs: Vec<PathBuf>,
}

impl StoreListing {
    /// Loose objects are listed first. `git gc` writes a pack before it deletes them, so none slips between the two.
    pub fn read(store: &Path) -> Result<Self> {
        let mut loose = Vec::new();
        for fan_out in files::list(store)?
            .into_iter()
            .filter(|entry| is_fan_out(entry))
        {
            for file in files::list(&fan_out)?
                .into_iter()
                .filter(|file| has_content(file))
            {
                loose.extend(parse_id(
                    &[paths::name(&fan_out), paths::name(&file)].concat(),
                ));
            }
        }
        let mut packs = files::list(&store.join("pack"))?;
        packs.retain(|file| is_index_of_whole_pack(file));
        Ok(Self { loose, packs })
    }
}

fn is_index_of_whole_pack(file: &Path) -> bool {
    is_pack_index(file) && has_content(file) && has_content(&file.with_extension("pack"))
}

pub struct Store {
    pub path: PathBuf,
    pub hash: gix::hash::Kind,
    listing: StoreListing,
    loose: HashSet<ObjectId>,
    packs: Vec<Bundle>,
}

impl Store {
    pub fn open(path: &Path, hash: gix::hash::Kind) -> Result<Self> {
        // The cache of deltas tells packs apart by a number, which has to be unique across stores.
        static NEXT_PACK: AtomicU32 = AtomicU32::new(1);
        let listing = StoreListing::read(path)?;
        let mut packs = Vec::new();
        for index in &listing.packs {
            match Bundle::at(index, hash) {
                // Git too passes over a pack that was cut short.
                Ok(bundle) if bundle.pack.checksum() != bundle.index.pack_checksum() => {}
                Ok(mut bundle) => {
                    bundle.pack.id = NEXT_PACK.fetch_add(1, Ordering::Relaxed);
                    packs.push(bundle);
                }
                // `git gc` took it, and `is_current` will say so.
                Err(_) if !index.exists() || !index.with_extension("pack").exists() => {}
                Err(error) => return Err(Error::at("read the pack", index, error)),
            }
        }
        Ok(Self {
            path: path.into(),
            hash,
            loose: listing.loose.iter().copied().collect(),
            listing,
            packs,
        })
    }

    /// Whether the folder still holds the files that it held when it was opened.
    pub fn is_current(&self) -> bool {
        StoreListing::read(&self.path).is_ok_and(|now| now == self.listing)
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
        self.loose
            .iter()
            .copied()
            .chain(self.packs.iter().flat_map(ids_in))
    }

    /// Gives the objects that came from a partial clone's remote, which has promised all that they point to.
    pub fn promisor_ids(&self) -> impl Iterator<Item = ObjectId> {
        let is_from_promisor =
            |pack: &&Bundle| pack.index.path().with_extension("promisor").exists();
        self.packs.iter().filter(is_from_promisor).flat_map(ids_in)
    }
}

fn ids_in(pack: &Bundle) -> impl Iterator<Item = ObjectId> {
    pack.index.iter().map(|entry| entry.oid)
}

/// An object that something points to.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub id: ObjectId,
    /// A ref or a tag does not say what it points to.
    pub kind: Option<ObjectKind>,
}

impl Edge {
    pub fn to(id: ObjectId, kind: ObjectKind) -> Self {
        Self {
            id,
            kind: Some(kind),
        }
    }

    pub fn to_any(id: ObjectId) -> Self {
        Self { id, kind: None }
    }

    pub fn is_file_or_tree(&self) -> bool {
        matches!(self.kind, Some(ObjectKind::Tree | ObjectKind::Blob))
    }
}

pub struct Object {
    pub kind: ObjectKind,
    /// For a commit these are its tree and then its parents.
    pub edges: Vec<Edge>,
    /// The time of a commit, in seconds.
    pub time: i64,
}

/// Holds the buffers for reading objects.
pub struct ObjectReader {
    bytes: Vec<u8>,
    inflate: Option<gix::zlib::Inflate>,
    cache: MemoryCappedHashmap,
}

impl Default for ObjectReader {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            inflate: None,
            cache: MemoryCappedHashmap::new(32 << 20),
        }
    }
}

impl ObjectReader {
    /// Reads the first copy that is not damaged. For our purpose a damaged object is an absent one.
    pub fn read(&mut self, stores: &[&Store], id: &ObjectId) -> Option<Object> {
        stores.iter().find_map(|store| {
            let kind = self.load(store, id)?;
            match kind {
                ObjectKind::Blob => Some(Object {
                    kind,
                    edges: Vec::new(),
                    time: 0,
                }),
                ObjectKind::Tree => parse_tree(&self.bytes, store.hash),
                ObjectKind::Commit | ObjectKind::Tag => parse_headers(&self.bytes, kind),
            }
        })
    }

    fn load(&mut self, store: &Store, id: &ObjectId) -> Option<ObjectKind> {
        let inflate = self.inflate.get_or_insert_default();
        for pack in &store.packs {
            if let Ok(Some((object, _))) = pack.find(id, &mut self.bytes, inflate, &mut self.cache)
            {
                return Some(object.kind);
            }
        }
        if !store.loose.contains(id) {
            return None;
        }
        let loose = gix::odb::loose::Store::at(&store.path, store.hash);
        Some(loose.try_find(id, &mut self.bytes).ok()??.kind)
    }
}

fn parse_tree(bytes: &[u8], hash: gix::hash::Kind) -> Option<Object> {
    let mut edges = Vec::new();
    for entry in gix::objs::TreeRefIter::from_bytes(bytes, hash) {
        let entry = entry.ok()?;
        if entry.mode.is_tree() {
            edges.push(Edge::to(entry.oid.into(), ObjectKind::Tree));
        } else if !entry.mode.is_commit() {
            edges.push(Edge::to(entry.oid.into(), ObjectKind::Blob));
        }
    }
    Some(Object {
        kind: ObjectKind::Tree,
        edges,
        time: 0,
    })
}

/// Old histories have headers that a strict parser refuses, and we need only these.
fn parse_headers(bytes: &[u8], kind: ObjectKind) -> Option<Object> {
    let mut object = Object {
        kind,
        edges: Vec::new(),
        time: 0,
    };
    for line in bytes
        .split(|byte| *byte == b'\n')
        .take_while(|line| !line.is_empty())
    {
        let mut words = line.split(|byte| *byte == b' ');
        match words.next()? {
            b"tree" => object
                .edges
                .push(Edge::to(parse_id(words.next()?)?, ObjectKind::Tree)),
            b"parent" => object
                .edges
                .push(Edge::to(parse_id(words.next()?)?, ObjectKind::Commit)),
            b"object" => object.edges.push(Edge::to_any(parse_id(words.next()?)?)),
            b"committer" => {
                let seconds = words.nth_back(1).unwrap_or_default();
                object.time = seconds.to_str_lossy().parse().unwrap_or(0);
                break;
            }
            _ => {}
        }
    }
    Some(object)
}
