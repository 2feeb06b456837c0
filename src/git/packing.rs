//! Packs a private store, so that similar objects share their bytes. The caller keeps other writers out.
//!
//! Nothing is deleted before the pack that replaces it is on disk.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::ids::{ObjectId, loose_path, parse_id};
use super::repo::Repo;
use crate::error::{Cannot, Result};
use crate::sys::{access, files, paths, write};

/// A larger pack is not written again, since an agent is waiting meanwhile.
const LARGEST_MERGED: u64 = 32 << 20;
/// Nor is one with more objects, so that packing takes the same time however many checkpoints there are.
const MOST_MERGED_OBJECTS: usize = 3_000;

struct Pack {
    index: PathBuf,
    bytes: u64,
}

/// Packs the loose objects, along with the packs that are not much larger. So there are few packs, and each object is
/// written again only a few times.
pub fn pack_loose(repo: &Repo, store: &Path) -> Result<()> {
    let loose = loose_objects(store)?;
    let mut ids = loose.clone();
    let mut bytes = 0;
    let mut merged = Vec::new();
    for pack in packs(store)? {
        // How small the loose objects become is not known yet, so the smallest pack always goes with them.
        if pack.bytes > LARGEST_MERGED || (!merged.is_empty() && pack.bytes > 2 * bytes) {
            break;
        }
        let held = objects_in(repo, &pack)?;
        if held.len() > MOST_MERGED_OBJECTS {
            break;
        }
        bytes += pack.bytes;
        ids.extend(held);
        merged.push(pack);
    }
    replace(repo, store, &ids, &loose, &merged)
}

/// Deletes every object but `wanted`.
pub fn keep_only(repo: &Repo, store: &Path, wanted: &BTreeSet<ObjectId>) -> Result<()> {
    // This comes first, and so does a pack with nothing wanted, because a full disk has no room for a new one.
    for id in loose_objects(store)?.difference(wanted) {
        write::remove(&loose_path(store, *id))?;
    }
    let mut ids = BTreeSet::new();
    let mut mixed = Vec::new();
    for pack in packs(store)? {
        let held = objects_in(repo, &pack)?;
        if held.is_disjoint(wanted) {
            remove_pack(&pack)?;
        } else if !held.is_subset(wanted) {
            ids.extend(held.intersection(wanted));
            mixed.push(pack);
        }
    }
    replace(repo, store, &ids, &BTreeSet::new(), &mixed)
}

/// Packs `ids`, and then deletes the loose objects and the packs that held them.
fn replace(
    repo: &Repo,
    store: &Path,
    ids: &BTreeSet<ObjectId>,
    loose: &BTreeSet<ObjectId>,
    old_packs: &[Pack],
) -> Result<()> {
    clear_leftovers(store)?;
    let new_names = write_pack(repo, store, ids)?;
    for id in loose {
        write::remove(&loose_path(store, *id))?;
    }
    for pack in old_packs {
        // The same objects make the same pack again.
        if !new_names
            .iter()
            .any(|name| paths::name(&pack.index).contains_str(name))
        {
            remove_pack(pack)?;
        }
    }
    for folder in files::list(store)? {
        // Only an empty folder goes.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}

fn write_pack(repo: &Repo, store: &Path, ids: &BTreeSet<ObjectId>) -> Result<Vec<String>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let folder = store.join("pack");
    write::make_folders(&folder)?;
    let list: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let names = repo
        .common()
        .git()
        .writing_objects_to(store, &[repo.objects_folder()])
        .config(&[
            "core.fsync=pack,pack-metadata",
            "pack.writeReverseIndex=false",
        ])
        .args(["pack-objects", "--quiet", "--delta-base-offset"])
        .arg(folder.join("pack"))
        .input(list)
        .text()?;
    for file in files::list(&folder)? {
        access::give_to_folder_owner(&file);
    }
    write::sync_folder(&folder)?;
    Ok(names.lines().map(str::to_owned).collect())
}

fn remove_pack(pack: &Pack) -> Result<()> {
    write::remove(&pack.index)?;
    write::remove(&pack.index.with_extension("pack"))
}

/// Removes what a killed run had half written or half deleted.
fn clear_leftovers(store: &Path) -> Result<()> {
    for file in files::list(store)? {
        if paths::name(&file).starts_with(b".tmp") {
            write::remove(&file)?;
        }
    }
    for file in files::list(&store.join("pack"))? {
        let is_unindexed =
            has_extension(&file, "pack") && !files::exists(&file.with_extension("idx"));
        if is_unindexed || paths::name(&file).starts_with(b"tmp_") {
            write::remove(&file)?;
        }
    }
    Ok(())
}

fn has_extension(file: &Path, wanted: &str) -> bool {
    file.extension()
        .is_some_and(|extension| extension == wanted)
}

fn loose_objects(store: &Path) -> Result<BTreeSet<ObjectId>> {
    let mut ids = BTreeSet::new();
    for folder in files::list(store)?
        .iter()
        .filter(|folder| paths::name(folder).len() == 2)
    {
        for file in files::list(folder)? {
            // One that a power cut has left empty would stop git from packing the rest.
            if files::stat(&file)?.is_some_and(|meta| meta.len() == 0) {
                write::remove(&file)?;
            } else {
                ids.extend(parse_id(
                    &[paths::name(folder), paths::name(&file)].concat(),
                ));
            }
        }
    }
    Ok(ids)
}

/// Git is still writing a `.tmp` file, and a Mac keeps a file's attributes in a `._` file beside it.
pub fn is_pack_index(file: &Path) -> bool {
    let name = paths::name(file);
    name.ends_with(b".idx") && !name.starts_with(b".tmp") && !name.starts_with(b"._")
}

/// The smallest comes first.
fn packs(store: &Path) -> Result<Vec<Pack>> {
    let mut packs = Vec::new();
    for index in files::list(&store.join("pack"))? {
        if is_pack_index(&index)
            && let Some(meta) = files::stat(&index.with_extension("pack"))?
        {
            packs.push(Pack {
                index,
                bytes: meta.len(),
            });
        }
    }
    packs.sort_by_key(|pack| pack.bytes);
    Ok(packs)
}

fn objects_in(repo: &Repo, pack: &Pack) -> Result<BTreeSet<ObjectId>> {
    let index =
        gix::odb::pack::index::File::at(&pack.index, repo.format.hash).at("read", &pack.index)?;
    Ok(index.iter().map(|entry| entry.oid).collect())
}
