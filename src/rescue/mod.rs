//! The rescue store: save before discarding, and drop only on expiry.
//!
//! A rescue is a private folder, `upkeep/rescues/<id>/` in the common git directory, and refs below
//! `refs/upkeep/<id>/`. It counts once its manifest is written; nothing is discarded before that.

pub mod listing;
mod manifest;
pub mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
pub use manifest::{Id, Kind, Manifest};

use crate::error::{Context, Result};
use crate::git::ObjectId;
use crate::git::objects::{Entry, EntryKind, Objects};
use crate::git::refs::{self, Edit, Head};
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::sys::duration::Duration;
use crate::sys::files::{self, Twin};
use crate::sys::{paths, stored, words};

/// The refs of a rescue: the commit that HEAD was on, a stash of the changes, and a commit that holds all else.
const REFS: [&str; 3] = ["head", "changes", "pins"];

#[derive(Clone, Debug)]
pub struct Rescue {
    repo: Repo,
    pub dir: PathBuf,
    pub manifest: Manifest,
}

/// What a rescue keeps from `git gc`.
#[derive(Default)]
pub struct Pins {
    pub changes: Option<ObjectId>,
    /// Objects of any kind. Those that are not there are passed over.
    pub others: BTreeSet<ObjectId>,
}

pub fn lifetime(settings: &Settings) -> Result<Duration> {
    Ok(settings
        .parsed("upkeep.rescueExpire")?
        .unwrap_or(Duration::days(30)))
}

impl Rescue {
    /// Claims an id and a folder for the worktree at `root`.
    pub fn begin(repo: &Repo, kind: Kind, root: &Path, head: &Head) -> Result<Self> {
        let store = repo.ours("rescues");
        files::make_dirs(&store)?;
        loop {
            let created = Timestamp::now();
            let id = format!(
                "{}-{:04x}",
                words::stamp(created),
                created.subsec_microsecond() / 16
            );
            let dir = store.join(&id);
            match std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700)
                .create(&dir)
            {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                other => {
                    other.at("create", &dir)?;
                    return Ok(Self {
                        repo: repo.common(),
                        dir,
                        manifest: Manifest::new(id, kind, created, root, head),
                    });
                }
            }
        }
    }

    /// `None` for an id that names no finished rescue.
    pub fn open(repo: &Repo, id: &str) -> Result<Option<Self>> {
        if id.is_empty()
            || !id
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return Ok(None);
        }
        let dir = folder(repo, id);
        Ok(
            stored::load(&dir.join("manifest.json"))?.map(|manifest| Self {
                repo: repo.common(),
                dir,
                manifest,
            }),
        )
    }

    /// The repository's rescues, newest first. One that cannot be read is left out here, and never expires.
    pub fn all(repo: &Repo) -> Result<Vec<Self>> {
        let ids = files::list(&repo.ours("rescues"))?;
        let mut all: Vec<_> = ids
            .iter()
            .filter_map(|dir| Self::open(repo, dir.file_name()?.to_str()?).ok()?)
            .collect();
        all.sort_by_key(|rescue| std::cmp::Reverse(rescue.manifest.created));
        Ok(all)
    }

    pub fn id(&self) -> &str {
        &self.manifest.id
    }

    /// The saved files, each at its path in the worktree.
    pub fn files(&self) -> PathBuf {
        self.dir.join("files")
    }

    /// What was saved from the worktree's git directory.
    pub fn admin(&self) -> PathBuf {
        self.dir.join("admin")
    }

    /// Puts the saved files back over a clean checkout at `root`, and takes away those that were absent.
    pub fn overlay(&self, root: &Path) -> Result<()> {
        self.manifest
            .absent
            .iter()
            .try_for_each(|path| files::remove_below(root, path))?;
        let mut saved = self.manifest.files.iter();
        saved.try_for_each(|path| {
            files::duplicate(&self.files().join(&path.0), &root.join(&path.0), Twin::Copy)
        })
    }

    pub fn changes_ref(&self) -> String {
        ref_name(self.id(), "changes")
    }

    /// Saves a file or a whole folder of the worktree at `root`.
    pub fn keep(&mut self, root: &Path, path: &Path, how: Twin) -> Result<()> {
        if files::stat_below(root, path)?.is_some() {
            files::duplicate(&root.join(path), &self.files().join(path), how)?;
            self.manifest.files.insert(path.into());
        }
        Ok(())
    }

    /// The ref updates that keep HEAD's commit and `pins` from `git gc`.
    pub fn pin(&mut self, objects: &Objects, pins: Pins) -> Result<Vec<Edit>> {
        let head = self.manifest.head.map(|head| head.0);
        let (mut parents, mut entries) = (Vec::new(), Vec::new());
        for id in pins.others.into_iter().filter(|id| Some(*id) != head) {
            match objects.peel(id) {
                Some((gix::objs::Kind::Commit, id)) => parents.push(id),
                Some((kind, id)) => {
                    let kind = if kind.is_tree() {
                        EntryKind::Tree
                    } else {
                        EntryKind::Blob
                    };
                    entries.push((PathBuf::from(id.to_string()), Some(Entry { kind, id })));
                }
                None => {}
            }
        }
        let mut holder = None;
        if !parents.is_empty() || !entries.is_empty() {
            let tree = objects.write_tree(objects.empty_tree(), entries)?;
            holder = Some(objects.write_commit(
                tree,
                &parents,
                &format!("Objects held for rescue {}", self.id()),
            )?);
        }
        self.manifest.changes = pins.changes.map(Id);
        let wanted = REFS.into_iter().zip([head, pins.changes, holder]);
        Ok(wanted
            .filter_map(|(name, id)| Some(Edit::Set(ref_name(self.id(), name), id?)))
            .collect())
    }

    /// Writes the refs and then the manifest. Only after this may anything be discarded.
    pub fn seal(&self, refs: &[Edit]) -> Result<()> {
        refs::update(&self.repo, "git-upkeep: rescue", refs)?;
        stored::save(&self.dir.join("manifest.json"), &self.manifest)?;
        files::sync_dir(&self.dir);
        Ok(())
    }

    /// The rescues that were made in submodules along with this one, where those are still there.
    pub fn of_submodules(&self) -> Result<Vec<(PathBuf, Repo, Self)>> {
        let mut found = Vec::new();
        for (path, id) in &self.manifest.submodules {
            if let Ok(Some(submodule)) = Repo::at(&self.manifest.worktree.join(&path.0))
                && let Some(rescue) = Self::open(&submodule, id)?
            {
                found.push((path.0.clone(), submodule.trusted()?, rescue));
            }
        }
        Ok(found)
    }

    fn delete_with_submodules(&self) -> Result<()> {
        self.of_submodules()?
            .iter()
            .try_for_each(|(.., inner)| inner.delete_with_submodules())?;
        delete(&self.repo, self.id())
    }

    /// The day on which the rescue may be dropped.
    pub fn expiry(&self, lifetime: Duration) -> Option<Timestamp> {
        lifetime.after(self.manifest.created)
    }

    /// "kept until 2030-01-31"
    pub fn kept_until(&self, lifetime: Duration) -> String {
        self.expiry(lifetime).map_or("kept for good".into(), |end| {
            format!("kept until {}", words::day(end))
        })
    }
}

fn ref_name(id: &str, name: &str) -> String {
    format!("refs/upkeep/{id}/{name}")
}

/// The journal of a removal. While it exists, the rescue with the same id is still needed.
pub fn journal_path(repo: &Repo, id: &str) -> PathBuf {
    repo.ours("journal").join(format!("{id}.json"))
}

pub fn folder(repo: &Repo, id: &str) -> PathBuf {
    repo.ours("rescues").join(id)
}

/// Deletes a rescue, finished or not. The manifest goes first, so that no half of one is ever offered.
pub fn delete(repo: &Repo, id: &str) -> Result<()> {
    files::remove(&folder(repo, id).join("manifest.json"))?;
    refs::update(
        &repo.common(),
        "git-upkeep: drop a rescue",
        &REFS.map(|name| Edit::Delete(ref_name(id, name))),
    )?;
    files::remove(&folder(repo, id))
}

/// Drops the rescues that are older than `lifetime`, with those of their submodules, and returns them.
pub fn expire(repo: &Repo, lifetime: Duration, dry_run: bool) -> Result<Vec<Rescue>> {
    let in_use = |id: &str| files::exists(&journal_path(repo, id));
    let now = Timestamp::now();
    let mut expired = Rescue::all(repo)?;
    expired
        .retain(|rescue| lifetime.has_passed(rescue.manifest.created, now) && !in_use(rescue.id()));
    if dry_run {
        return Ok(expired);
    }
    expired
        .iter()
        .try_for_each(Rescue::delete_with_submodules)?;
    // What a killed run left without a manifest. A day is far longer than any run that is still writing one.
    for dir in files::list(&repo.ours("rescues"))? {
        let id = String::from_utf8_lossy(paths::name(&dir));
        let is_old = |meta| {
            [lifetime, Duration::days(1)]
                .iter()
                .all(|wait| wait.has_passed(files::modified(&meta), now))
        };
        if files::stat(&dir.join("manifest.json"))?.is_none()
            && files::stat(&dir)?.is_some_and(is_old)
            && !in_use(&id)
        {
            delete(repo, &id)?;
        }
    }
    Ok(expired)
}
