//! Brings object files from other stores: by hard link, or by copy where a link fails.
//!
//! A link is the lender's file too, so none is ever touched, and its mode is never changed.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::borrowing::borrower::{Borrower, lfs_objects};
use crate::borrowing::store::{Store, StoreListing, has_content, loose_path};
use crate::error::{Cannot, Error, Hint, Result};
use crate::git::{ObjectId, parse_id};
use crate::sys::meta::Meta;
use crate::sys::{access, copy, files, identity, input, paths, write};
use crate::text::{show, size};
use crate::worktree::git_locks::REPAIR_MARK;

/// These are the files of a pack. Git sees the pack once the last is there.
const PACK_PARTS: [&str; 5] = ["pack", "promisor", "mtimes", "rev", "idx"];
const MOST_PASSES: usize = 50;

/// What the store must hold in order to stand alone.
#[derive(Default)]
pub struct RequiredObjects {
    pub objects: Vec<ObjectId>,
    packs: BTreeSet<PathBuf>,
}

impl RequiredObjects {
    pub fn holds(&self, borrower: &Borrower) -> Result<bool> {
        let has_packs = self
            .packs
            .iter()
            .all(|index| index.is_file() && index.with_extension("pack").is_file());
        if !has_packs || self.objects.is_empty() {
            return Ok(has_packs);
        }
        let own = Store::open(&borrower.store, borrower.hash())?;
        Ok(self.objects.iter().all(|id| own.contains(id)))
    }
}

/// Whether a folder's files can be linked: it is on the same filesystem, and is not another user's.
fn can_link(source: &Path, store: &Metadata) -> bool {
    let us = access::our_user();
    source.metadata().is_ok_and(|meta| {
        meta.file_id().device == store.file_id().device
            && (us == access::ROOT || us == meta.owner().user)
    })
}

/// Gives the size of those sources that cannot be linked.
pub fn bytes_to_copy(store: &Path, sources: &[PathBuf]) -> Result<u64> {
    let store = store.metadata().at("look at", store)?;
    let copied = sources.iter().filter(|source| !can_link(source, &store));
    Ok(copied
        .map(|source| files::tree_size(source) + files::tree_size(&lfs_objects(source)))
        .sum())
}

/// Brings every object of `sources`. To own all their files is the proof that nothing readable is lost.
pub fn objects(store: &Path, sources: &[PathBuf]) -> Result<RequiredObjects> {
    let packs = store.join("pack");
    if packs.is_symlink() {
        return Err(
            Error::new(format!("{} is a symlink", show(&packs))).hint(Hint::ReplacePackSymlink)
        );
    }
    let mut bringer = Bringer::new(store)?;
    for source in sources {
        bringer.bring_store(source)?;
    }
    for folder in &bringer.touched {
        write::sync_folder(folder)?;
    }
    Ok(bringer.proof)
}

/// Brings what else git and Git LFS find through the alternates file.
pub fn extras(borrower: &Borrower, sources: &[PathBuf]) -> Result<()> {
    let mut bringer = Bringer::new(&borrower.store)?;
    for repo in &borrower.repos {
        for source in sources {
            bringer.bring_lfs_files(
                &identity::resolve(&lfs_objects(source)),
                &repo.common_dir.join("lfs/objects"),
            )?;
        }
    }
    bringer.bring_commit_graphs(sources)
}

struct Bringer<'a> {
    store: &'a Path,
    /// What we create gets the store's owner and mode, also when root runs us.
    store_meta: Metadata,
    touched: BTreeSet<PathBuf>,
    proof: RequiredObjects,
}

impl<'a> Bringer<'a> {
    fn new(store: &'a Path) -> Result<Self> {
        let store_meta = store.metadata().at("look at", store)?;
        Ok(Self {
            store,
            store_meta,
            touched: BTreeSet::new(),
            proof: RequiredObjects::default(),
        })
    }

    /// The lender's `git gc` may move objects under our hands, so we go on until a pass leaves it as it found it.
    fn bring_store(&mut self, source: &Path) -> Result<()> {
        let mut before = StoreListing::read(source)?;
        for _ in 0..MOST_PASSES {
            let has_all = self.bring_listed(source, &before)?;
            let after = StoreListing::read(source)?;
            if !source.is_dir() {
                break;
            }
            if has_all && before == after {
                return Ok(());
            }
            before = after;
        }
        Err(Error::new(format!("{} keeps changing", show(source))).hint(Hint::RepeatRepairLater))
    }

    /// Returns whether every listed file was still there.
    fn bring_listed(&mut self, source: &Path, listing: &StoreListing) -> Result<bool> {
        if !can_link(source, &self.store_meta) {
            let new_packs = listing
                .packs
                .iter()
                .filter(|index| !self.own_name(index).exists());
            require_room(
                self.store,
                new_packs.filter_map(|index| pack_length(index)).sum(),
            )?;
        }
        let mut has_all = true;
        for id in &listing.loose {
            let own = loose_path(self.store, id);
            let is_here = has_content(&own) && !own.is_symlink();
            if is_here || self.bring_file(&loose_path(source, id), &own)? {
                self.proof.objects.push(*id);
            } else {
                has_all = false;
            }
        }
        for index in &listing.packs {
            has_all &= self.bring_pack(index)?;
        }
        Ok(has_all)
    }

    /// Returns whether the pack was still there.
    fn bring_pack(&mut self, index: &Path) -> Result<bool> {
        let own = self.name_for(index);
        self.make_folder(paths::parent(&own))?;
        // Without this, a `git repack -l` here would take the pack for a needless copy of the lender's.
        write::create(&own.with_extension("keep"), REPAIR_MARK)?;
        for part in PACK_PARTS {
            let to = own.with_extension(part);
            if files::exists(&to) || self.bring_file(&index.with_extension(part), &to)? {
                continue;
            }
            // An optional part is absent for good only if the pack itself is still there.
            if matches!(part, "pack" | "idx") || !index.exists() {
                return Ok(false);
            }
        }
        self.proof.packs.insert(own);
        Ok(true)
    }

    fn own_name(&self, index: &Path) -> PathBuf {
        paths::moved_into(&self.store.join("pack"), index)
    }

    /// Gives the pack's own name, unless a file of that name is here that we cannot rely on: one that differs, or one
    /// with no `.keep`, which a repack that is under way may already have marked for deletion.
    fn name_for(&self, index: &Path) -> PathBuf {
        let same = self.own_name(index);
        let is_free = !files::exists(&same.with_extension("pack")) && !files::exists(&same);
        let is_equal = pack_length(&same) == pack_length(index);
        let is_kept = files::exists(&same.with_extension("keep"));
        // A second copy would take real disk, so there we rely on the closing proof instead.
        let is_costly = !can_link(paths::parent(index), &self.store_meta);
        if is_free || (is_equal && (is_kept || is_costly)) {
            return same;
        }
        paths::suffixed(&same.with_extension(""), "-borrowed.idx")
    }

    fn bring_lfs_files(&mut self, from: &Path, to: &Path) -> Result<()> {
        files::for_each_file(from, |file| {
            let own = to.join(paths::below(from, file));
            if !files::exists(&own) {
                self.bring_file(file, &own)?;
            }
            Ok(())
        })
    }

    fn bring_commit_graphs(&mut self, sources: &[PathBuf]) -> Result<()> {
        let chain = self.store.join("info/commit-graphs/commit-graph-chain");
        for hash in input::read_or_empty(&chain, input::SMALL)?
            .lines()
            .filter_map(parse_id)
        {
            let name = format!("info/commit-graphs/graph-{hash}.graph");
            let own = self.store.join(&name);
            let theirs = sources
                .iter()
                .map(|source| source.join(&name))
                .find(|graph| graph.exists());
            let has_graph = match theirs {
                _ if own.exists() => true,
                Some(theirs) => self.bring_file(&theirs, &own)?,
                None => false,
            };
            if !has_graph {
                // The chain is only a cache, and git complains of one whose base is lost.
                return write::rename(
                    &chain,
                    &files::free_name(&paths::suffixed(&chain, ".upkeep")),
                );
            }
        }
        Ok(())
    }

    fn make_folder(&mut self, folder: &Path) -> Result<()> {
        if self.touched.insert(folder.into()) && !folder.is_dir() {
            self.make_folder(paths::parent(folder))?;
            write::make_folders(folder)?;
            // Another run may have made it first, and then it is not ours to change.
            let _ = access::set_mode(folder, self.store_meta.mode_bits());
            access::give(folder, self.store_meta.owner());
        }
        Ok(())
    }

    /// Returns `false` if `from` is gone.
    fn bring_file(&mut self, from: &Path, to: &Path) -> Result<bool> {
        let from = if from.is_symlink() {
            &identity::resolve(from)
        } else {
            from
        };
        let Some(meta) = files::stat(from)? else {
            return Ok(false);
        };
        self.make_folder(paths::parent(to))?;
        // A file that its owner keeps private would be of no use to the store's owner as a link.
        let is_usable =
            meta.owner().user == self.store_meta.owner().user || meta.is_readable_by_all();
        if is_usable && std::fs::hard_link(from, to).is_ok() {
            return Ok(true);
        }
        match require_room(self.store, meta.len()).and_then(|()| copy::file(from, to)) {
            Err(_) if !from.exists() => return Ok(false),
            copied => copied?,
        }
        access::give(to, self.store_meta.owner());
        Ok(true)
    }
}

fn pack_length(index: &Path) -> Option<u64> {
    let meta = index.with_extension("pack").symlink_metadata().ok()?;
    meta.is_file().then_some(meta.len())
}

fn require_room(store: &Path, bytes: u64) -> Result<()> {
    let free = files::free_space(store)?;
    if free < bytes {
        let message = format!(
            "copying the objects needs {} of space, and {} is free",
            size(bytes),
            size(free)
        );
        return Err(Error::new(message).hint(Hint::FreeDiskSpaceOrRepack));
    }
    Ok(())
}
