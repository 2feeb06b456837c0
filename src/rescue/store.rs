//! One rescue: making it, opening it and deleting it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::manifest::{Cause, Manifest};
use crate::error::{Cannot, Result};
use crate::git::head::Head;
use crate::git::objects::{EntryKind, ObjectKind, Objects, TreeEntry};
use crate::git::refs::{self, RefEdit};
use crate::git::repo::Repo;
use crate::git::{ObjectId, StoredId};
use crate::sys::access::{self, Sharing};
use crate::sys::copy::{self, Method};
use crate::sys::{files, input, paths, stored, write};
use crate::text::stamp;

const MANIFEST: &str = "manifest.json";
/// The refs of a rescue are the commit that HEAD was on, a stash of the changes, and a commit that holds all else.
const REFS: [&str; 3] = ["head", "changes", "pins"];
/// An id is the time to the second, and then the number of such steps since.
const ID_STEP_MICROS: i32 = 16;

#[derive(Clone, Debug)]
pub struct Rescue {
    repo: Repo,
    pub folder: PathBuf,
    pub manifest: Manifest,
}

/// What a rescue keeps from `git gc`.
#[derive(Default)]
pub struct Pins {
    pub changes: Option<ObjectId>,
    /// These are objects of any kind. Those that are not there are passed over.
    pub others: BTreeSet<ObjectId>,
}

/// The rescue that was made in a submodule along with that of its superproject.
pub struct SubmoduleRescue {
    pub path: PathBuf,
    pub submodule: Repo,
    pub rescue: Rescue,
}

impl Rescue {
    /// Claims an id and a folder for the worktree at `root`.
    pub fn begin(
        repo: &Repo,
        cause: Cause,
        root: &Path,
        head: &Head,
        now: Timestamp,
    ) -> Result<Self> {
        write::make_shared_folders(&repo.own_path("rescues"), repo.sharing()?)?;
        let mut created = now;
        loop {
            let id = format!(
                "{}-{:04x}",
                stamp(created),
                created.subsec_microsecond() / ID_STEP_MICROS
            );
            let folder = folder_of(repo, &id);
            if write::make_private_folder(&folder)? {
                // Whoever owns the worktree could read all that goes in here, and another member of a group may not.
                if let Some(owner) = access::owner_of(root).or(access::owner_of(&repo.git_dir)) {
                    access::give(&folder, owner);
                }
                let manifest = Manifest::new(id, cause, created, root, head);
                return Ok(Self {
                    repo: repo.common(),
                    folder,
                    manifest,
                });
            }
            created += SignedDuration::from_micros(ID_STEP_MICROS.into());
        }
    }

    /// Gives `None` for an id that names no finished rescue.
    pub fn open(repo: &Repo, id: &str) -> Result<Option<Self>> {
        if !is_id(id) {
            return Ok(None);
        }
        let folder = folder_of(repo, id);
        let manifest = stored::load(&folder.join(MANIFEST))?;
        Ok(manifest.map(|manifest| Self {
            repo: repo.common(),
            folder,
            manifest,
        }))
    }

    /// Gives the repository's rescues, newest first. One that cannot be read is left out, and so never expires.
    pub fn all(repo: &Repo) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for id in ids(repo)? {
            if let Ok(Some(rescue)) = Self::open(repo, &id) {
                all.push(rescue);
            }
        }
        all.sort_by_key(|rescue| Reverse(rescue.manifest.created));
        Ok(all)
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    /// Gives the folder of the saved files, each of which is at its path in the worktree.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    /// Gives the folder of what was saved from the worktree's git directory.
    pub fn admin(&self) -> PathBuf {
        self.folder.join("admin")
    }

    pub fn changes_ref(&self) -> String {
        ref_name(self.id(), "changes")
    }

    /// Saves a file or a whole folder that the worktree at `root` is about to lose.
    pub fn keep(&mut self, root: &Path, path: &Path) -> Result<()> {
        if files::stat_below(root, path)?.is_some() {
            copy::parent_folders(root, &self.files(), path)?;
            copy::tree(&root.join(path), &self.files().join(path), Method::HardLink)?;
            self.manifest.files.insert(path.into());
        }
        Ok(())
    }

    /// Writes the refs that keep HEAD's commit and `pins` from `git gc`, and then the manifest. Only after this may
    /// anything be discarded.
    pub fn seal(&mut self, objects: &Objects, pins: Pins) -> Result<()> {
        self.manifest.changes = pins.changes.map(StoredId);
        let targets = [
            self.manifest.commit(),
            pins.changes,
            self.commit_holding(objects, pins.others)?,
        ];
        let mut edits = Vec::new();
        for (name, target) in REFS.into_iter().zip(targets) {
            if let Some(id) = target {
                edits.push(RefEdit::Set(ref_name(self.id(), name), id));
            }
        }
        refs::update(&self.repo, "git-upkeep: rescue", &edits)?;
        self.save_manifest()
    }

    pub fn save_manifest(&self) -> Result<()> {
        stored::save(&self.folder.join(MANIFEST), &self.manifest, Sharing::Umask)?;
        write::sync_folder(&self.folder);
        Ok(())
    }

    /// Makes one commit with the commits among `ids` as its parents, and the other objects in its tree.
    fn commit_holding(
        &self,
        objects: &Objects,
        ids: BTreeSet<ObjectId>,
    ) -> Result<Option<ObjectId>> {
        let mut parents = Vec::new();
        let mut entries = Vec::new();
        let others = ids
            .into_iter()
            .filter(|id| Some(*id) != self.manifest.commit());
        for (kind, id) in others.filter_map(|id| objects.peel(id)) {
            let kind = match kind {
                ObjectKind::Commit => {
                    parents.push(id);
                    continue;
                }
                ObjectKind::Tree => EntryKind::Tree,
                ObjectKind::Blob | ObjectKind::Tag => EntryKind::Blob,
            };
            entries.push((PathBuf::from(id.to_string()), Some(TreeEntry { kind, id })));
        }
        if parents.is_empty() && entries.is_empty() {
            return Ok(None);
        }
        let tree = objects.write_tree(objects.empty_tree(), entries)?;
        let message = format!("Objects held for rescue {}", self.id());
        objects
            .write_commit(tree, &parents, &message, self.manifest.created)
            .map(Some)
    }

    /// Fails unless we may read every saved file. What root has saved may be closed to the worktree's owner.
    pub fn require_readable(&self) -> Result<()> {
        files::for_each_file(&self.files(), |file| {
            input::open(file).map(drop).at("read", file)
        })
    }

    /// Puts the saved files back over a clean checkout at `root`, and takes away those that were absent.
    pub fn put_files_back(&self, root: &Path) -> Result<()> {
        for path in &self.manifest.absent {
            write::remove_below(root, path)?;
        }
        for path in &self.manifest.files {
            copy::parent_folders(&self.files(), root, path)?;
            copy::tree(
                &self.files().join(path.as_path()),
                &root.join(path.as_path()),
                Method::Copy,
            )?;
        }
        Ok(())
    }

    /// Gives the rescues that were made in submodules along with this one, where those are still there.
    pub fn of_submodules(&self) -> Result<Vec<SubmoduleRescue>> {
        let mut found = Vec::new();
        for (path, id) in &self.manifest.submodules {
            if let Ok(Some(submodule)) = Repo::at(&self.manifest.worktree.join(path.as_path()))
                && let Some(rescue) = Self::open(&submodule, id)?
            {
                found.push(SubmoduleRescue {
                    path: path.to_path_buf(),
                    submodule: submodule.trusted()?,
                    rescue,
                });
            }
        }
        Ok(found)
    }

    pub fn delete_with_submodules(&self) -> Result<()> {
        for inner in self.of_submodules()? {
            inner.rescue.delete_with_submodules()?;
        }
        delete(&self.repo, self.id())
    }
}

/// Whether a name has the form `20300131-235959-0a1b`. Anything else in our folders is somebody's stray file.
pub fn is_id(name: &str) -> bool {
    let lengths: Vec<_> = name.split('-').map(str::len).collect();
    lengths == [8, 6, 4]
        && name
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Gives the ids of all rescues, finished or not.
pub fn ids(repo: &Repo) -> Result<Vec<String>> {
    let entries = files::list(&repo.own_path("rescues"))?;
    let names = entries
        .iter()
        .map(|entry| String::from_utf8_lossy(paths::name(entry)).into_owned());
    Ok(names.filter(|name| is_id(name)).collect())
}

fn ref_name(id: &str, name: &str) -> String {
    format!("refs/upkeep/{id}/{name}")
}

pub fn folder_of(repo: &Repo, id: &str) -> PathBuf {
    repo.own_path("rescues").join(id)
}

/// Whether we can see that a rescue never got its manifest. We cannot see into another user's.
pub fn is_unfinished(repo: &Repo, id: &str) -> bool {
    matches!(files::stat(&folder_of(repo, id).join(MANIFEST)), Ok(None))
}

/// Deletes a rescue, finished or not. The manifest goes first, so that no half of one is ever offered.
pub fn delete(repo: &Repo, id: &str) -> Result<()> {
    let folder = folder_of(repo, id);
    write::remove(&folder.join(MANIFEST))?;
    let edits = REFS.map(|name| RefEdit::Delete(ref_name(id, name)));
    refs::update(&repo.common(), "git-upkeep: drop a rescue", &edits)?;
    write::remove(&folder)
}
