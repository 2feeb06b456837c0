//! Brings object files from other stores: by hard link, or by copy where a link fails.
//!
//! A link is the lender's file too, so none is ever touched, and its mode never changed.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::claim::MARK;
use crate::alternates::survey::Borrower;
use crate::alternates::survey::store::{Listing, Store, has_content, loose_path};
use crate::error::{Context, Error, Result};
use crate::git::ObjectId;
use crate::sys::paths::{self, show};
use crate::sys::{files, input, process, words};

/// A pack's files. Git sees the pack once the last is there.
const PACK_PARTS: [&str; 5] = ["pack", "promisor", "mtimes", "rev", "idx"];

/// What the store must hold in order to stand alone.
#[derive(Default)]
pub struct Proof {
    pub objects: Vec<ObjectId>,
    pub packs: BTreeSet<PathBuf>,
}

impl Proof {
    pub fn holds(&self, borrower: &Borrower) -> Result<bool> {
        let has_packs = self
            .packs
            .iter()
            .all(|index| index.is_file() && index.with_extension("pack").is_file());
        let own = (!self.objects.is_empty())
            .then(|| Store::open(&borrower.store, borrower.hash()))
            .transpose()?;
        Ok(has_packs && own.is_none_or(|own| self.objects.iter().all(|id| own.contains(id))))
    }
}

/// The bytes to copy from those sources that cannot be linked: on another filesystem, or another user's.
pub fn cost<'a>(store: &Path, sources: impl IntoIterator<Item = &'a Path>) -> Result<u64> {
    let here = store.metadata().at("look at", store)?.dev();
    let links = |meta: std::fs::Metadata| {
        meta.dev() == here && [0, meta.uid()].contains(&process::our_user())
    };
    let copied = sources
        .into_iter()
        .filter(|source| !source.metadata().is_ok_and(links));
    Ok(copied
        .map(|source| {
            files::tree_size(source) + files::tree_size(&paths::parent(source).join("lfs/objects"))
        })
        .sum())
}

/// Brings every object of `sources`. To own all their files is the proof that nothing readable is lost.
pub fn objects(store: &Path, sources: &[PathBuf]) -> Result<Proof> {
    if store.join("pack").is_symlink() {
        return Err(
            Error::new(format!("{} is a symlink", show(&store.join("pack"))))
                .hint("replace it with a copy, and run this again"),
        );
    }
    let mut bringer = Bringer::new(store)?;
    let mut proof = Proof::default();
    for source in sources {
        // The lender's `git gc` may move objects under our hands, so we go on until a pass finds it as it left it.
        let mut listing = Listing::read(source)?;
        for pass in 0.. {
            let whole = bringer.pass(source, &listing, &mut proof)?;
            let before = std::mem::replace(&mut listing, Listing::read(source)?);
            if whole && before == listing && source.is_dir() {
                break;
            }
            if pass == 50 || !source.is_dir() {
                return Err(Error::new(format!("{} keeps changing", show(source)))
                    .hint("nothing is lost; run this again later"));
            }
        }
    }
    bringer.touched.iter().for_each(|dir| files::sync_dir(dir));
    Ok(proof)
}

struct Bringer<'a> {
    store: &'a Path,
    owner: std::fs::Metadata,
    touched: BTreeSet<PathBuf>,
}

impl<'a> Bringer<'a> {
    fn new(store: &'a Path) -> Result<Self> {
        Ok(Self {
            store,
            owner: store.metadata().at("look at", store)?,
            touched: BTreeSet::new(),
        })
    }

    /// Returns whether every listed file was still there.
    fn pass(&mut self, source: &Path, listing: &Listing, proof: &mut Proof) -> Result<bool> {
        let mut whole = true;
        let needed = |listing: &Listing| -> u64 {
            let packs = listing.packs.iter().filter(|index| {
                !self
                    .store
                    .join("pack")
                    .join(paths::from_bytes(paths::name(index)))
                    .exists()
            });
            packs
                .filter_map(|index| index.with_extension("pack").metadata().ok())
                .map(|meta| meta.len())
                .sum()
        };
        if cost(self.store, [source])? > 0 {
            require_room(self.store, needed(listing))?;
        }
        for id in &listing.loose {
            let (from, to) = (loose_path(source, id), loose_path(self.store, id));
            if (has_content(&to) && !to.is_symlink()) || self.file(&from, &to)? {
                proof.objects.push(*id);
            } else {
                whole = false;
            }
        }
        for index in &listing.packs {
            let ours = self.name_for(index)?;
            self.folder(paths::parent(&ours))?;
            // Without this, a `git repack -l` here would take the pack for a needless copy of the lender's.
            files::write_new(&ours.with_extension("keep"), MARK)?;
            let mut has_all = true;
            for part in PACK_PARTS {
                let (from, to) = (index.with_extension(part), ours.with_extension(part));
                // An optional part is absent for good only if the pack itself is still there.
                has_all = has_all
                    && (files::exists(&to)
                        || self.file(&from, &to)?
                        || (!matches!(part, "pack" | "idx") && index.exists()));
            }
            proof.packs.extend(has_all.then_some(ours));
            whole &= has_all;
        }
        Ok(whole)
    }

    /// The pack's own name, unless a file of that name is here that we cannot rely on: one that differs, or one
    /// with no `.keep`, which a repack that is under way may already have marked for deletion.
    fn name_for(&self, index: &Path) -> Result<PathBuf> {
        let same = self
            .store
            .join("pack")
            .join(paths::from_bytes(paths::name(index)));
        let length = |index: &Path| {
            index
                .with_extension("pack")
                .symlink_metadata()
                .ok()
                .filter(|meta| meta.is_file())
                .map(|meta| meta.len())
        };
        let is_free = !files::exists(&same.with_extension("pack")) && !files::exists(&same);
        let is_kept = length(&same) == length(index) && files::exists(&same.with_extension("keep"));
        let is_costly_twin = || {
            Ok::<_, Error>(
                length(&same) == length(index) && cost(self.store, [paths::parent(index)])? > 0,
            )
        };
        Ok(if is_free || is_kept || is_costly_twin()? {
            same
        } else {
            paths::suffixed(&same.with_extension(""), "-borrowed.idx")
        })
    }

    /// What we create belongs to the store's owner, also when root runs us.
    fn adopt(&self, path: &Path) {
        let _ = std::os::unix::fs::lchown(path, Some(self.owner.uid()), Some(self.owner.gid()));
    }

    fn folder(&mut self, dir: &Path) -> Result<()> {
        if self.touched.insert(dir.into()) && !dir.is_dir() {
            self.folder(paths::parent(dir))?;
            files::make_dirs(dir)?;
            let _ = std::fs::set_permissions(dir, self.owner.permissions());
            self.adopt(dir);
        }
        Ok(())
    }

    /// Returns `false` if `from` is gone.
    fn file(&mut self, from: &Path, to: &Path) -> Result<bool> {
        let from = if from.is_symlink() {
            paths::resolve(from)
        } else {
            from.to_owned()
        };
        let Some(meta) = files::stat(&from)? else {
            return Ok(false);
        };
        self.folder(paths::parent(to))?;
        // A file that its owner keeps private would be of no use to the store's owner as a link.
        let is_readable = meta.uid() == self.owner.uid() || meta.mode() & 0o004 != 0;
        if !is_readable || std::fs::hard_link(&from, to).is_err() {
            match require_room(self.store, meta.len()).and_then(|()| files::copy_file(&from, to)) {
                Err(_) if !from.exists() => return Ok(false),
                copied => copied?,
            }
            self.adopt(to);
        }
        Ok(true)
    }
}

fn require_room(store: &Path, bytes: u64) -> Result<()> {
    let free = files::free_space(store)?;
    if free < bytes {
        let message = format!(
            "copying the objects needs {} of space, and {} is free",
            words::size(bytes),
            words::size(free)
        );
        return Err(Error::new(message)
            .hint("free some disk space, or take only what is needed with --repack"));
    }
    Ok(())
}

/// What else git and Git LFS find through the alternates file.
pub fn extras(borrower: &Borrower, sources: &[PathBuf]) -> Result<()> {
    let mut bringer = Bringer::new(&borrower.store)?;
    for (repo, source) in borrower
        .repos
        .iter()
        .flat_map(|repo| sources.iter().map(move |source| (repo, source)))
    {
        let theirs = paths::resolve(&paths::parent(source).join("lfs/objects"));
        files::walk(&theirs, |from, meta| {
            let to = repo
                .common_dir
                .join("lfs/objects")
                .join(from.strip_prefix(&theirs).unwrap_or(from));
            if meta.is_file() && !files::exists(&to) {
                bringer.file(from, &to)?;
            }
            Ok(true)
        })?;
    }

    let graphs = Path::new("info/commit-graphs");
    let chain = borrower.store.join(graphs).join("commit-graph-chain");
    for hash in input::read_if_there(&chain, input::SMALL)?
        .unwrap_or_default()
        .lines()
        .filter_map(crate::git::parse_id)
    {
        let name = graphs.join(format!("graph-{hash}.graph"));
        let (to, from) = (
            borrower.store.join(&name),
            sources
                .iter()
                .map(|source| source.join(&name))
                .find(|from| from.exists()),
        );
        if !to.exists() && !from.map_or(Ok(false), |from| bringer.file(&from, &to))? {
            // The chain is only a cache, and git complains of one whose base is lost.
            return files::rename(
                &chain,
                &files::free_name(&paths::suffixed(&chain, ".upkeep")),
            );
        }
    }
    Ok(())
}
