//! One user's checkpoints of a repository: a private folder with a log of records and a store of objects.
//!
//! To add one appends a line and writes what is new, so it costs much the same however many there are.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::objects::{EntryKind, ObjectKind, TreeEntry};
use crate::git::private_store::PrivateStore;
use crate::git::repo::Repo;
use crate::git::{ObjectId, StoredId, packing};
use crate::rescue::record::{Record, VERSION};
use crate::rescue::snapshot::{self, Snapshot};
use crate::rescue::{ids, lifetime};
use crate::sys::duration::Duration;
use crate::sys::lock::Lock;
use crate::sys::{access, files, input, paths, stored, write};
use crate::worktree::locks::{LockName, RepoLock};

const FOLDER: &str = "checkpoints";

/// The name of the snapshots in a checkpoint's commit.
const SNAPSHOTS: &str = "snapshot.json";

pub const WAIT_FOR_OTHERS: Duration = Duration::Seconds(20);

#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoints {
    folder: PathBuf,
}

/// A line of the log that is damaged, or of a later format.
pub struct UnreadableRecord {
    pub id: String,
    pub error: Error,
}

/// The newest checkpoint of one worktree, with what makes the next one quick. It is not synced, so a power
/// cut may damage it.
#[derive(Serialize, Deserialize)]
pub struct Latest {
    pub record: Record,
    pub checkouts: Vec<Snapshot>,
    /// The checkpoints whose work has gone into a stash, each with that stash.
    pub stashed: Vec<(StoredId, Record)>,
    /// When git last took too long to list the untracked and ignored files.
    pub was_slow: Option<Timestamp>,
    /// The shell command that was about to run when this was last found to be the present.
    pub next_command: Option<String>,
}

/// What tells when the store is to be tidied.
#[derive(Default, Serialize, Deserialize)]
pub struct TidyState {
    pub loose_objects: u64,
    pub loose_bytes: u64,
    pub thinned: Option<Timestamp>,
}

impl Checkpoints {
    /// Gives those to which we add for this worktree. Root adds to those of the worktree's owner.
    pub fn for_saving(worktree: &Repo) -> Result<Self> {
        let mut user = access::our_user();
        let owner = access::owner_of(worktree.root()?);
        if let Some(owner) = owner.filter(|_| user == access::ROOT) {
            user = owner.user;
        }
        let folder = match access::owner_of(&worktree.common_dir) {
            Some(of_repo) if of_repo.user != user => worktree.own_path(&format!("{FOLDER}-{user}")),
            _ => worktree.own_path(FOLDER),
        };
        Ok(Self { folder })
    }

    pub fn create(&self, worktree: &Repo) -> Result<()> {
        if !self.folder.is_dir() {
            write::make_shared_folders(paths::parent(&self.folder), worktree.sharing()?)?;
            if write::make_private_folder(&self.folder)?
                && access::our_user() == access::ROOT
                && let Some(owner) = access::owner_of(worktree.root()?)
            {
                access::give(&self.folder, owner);
            }
        }
        Ok(())
    }

    /// Gives those of each user that we may read.
    pub fn all(repo: &Repo) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for folder in files::list(&repo.own_path(""))? {
            if !paths::name(&folder).starts_with(FOLDER.as_bytes()) {
                continue;
            }
            match std::fs::read_dir(&folder) {
                Ok(_) => all.push(Self { folder }),
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {}
                Err(error) if input::is_absent(&error) => {}
                Err(error) => return Err(Error::at("list", &folder, error)),
            }
        }
        Ok(all)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn objects_folder(&self) -> PathBuf {
        self.folder.join("objects")
    }

    pub fn store(&self, repo: &Repo) -> PrivateStore {
        PrivateStore::at(self.objects_folder(), repo)
    }

    fn log(&self) -> PathBuf {
        self.folder.join("log.jsonl")
    }

    /// Keeps other writers out. Readers need no lock.
    pub fn lock(&self, repo: &Repo) -> Result<Lock> {
        RepoLock::new(repo, LockName::Checkpoints(self.folder.clone()))
            .take("git upkeep", WAIT_FOR_OTHERS)
    }

    /// Gives the records, oldest first. A record is changed by adding it again, which never takes back a loss or a day
    /// of its life.
    pub fn records(&self) -> Result<(Vec<Record>, Vec<UnreadableRecord>)> {
        let log = self.log();
        let mut records = BTreeMap::<String, Record>::new();
        let mut unreadable = BTreeMap::new();
        for line in input::read_or_empty(&log, input::LARGE)?.lines() {
            match stored::from_line_of_version::<Record>(line, VERSION, &log) {
                Ok(mut record) => {
                    if let Some(earlier) = records.remove(&record.id) {
                        record.loss = record.loss.or(earlier.loss);
                        record.expires = lifetime::later(record.expires, earlier.expires);
                    }
                    records.insert(record.id.clone(), record);
                }
                Err(error) => unreadable.extend(id_in(line).map(|id| (id.to_owned(), error))),
            }
        }
        unreadable.retain(|id, _| !records.contains_key(id));
        let unreadable = unreadable
            .into_iter()
            .map(|(id, error)| UnreadableRecord { id, error });
        Ok((records.into_values().collect(), unreadable.collect()))
    }

    /// The caller holds the lock.
    pub fn append<'a>(&self, records: impl IntoIterator<Item = &'a Record>) -> Result<()> {
        // The leading newline keeps these apart from a line that a power cut has left unfinished.
        let mut lines = Vec::from(b"\n");
        for record in records {
            lines.extend(stored::to_line_of_version(record, VERSION)?);
        }
        write::append_whole(&self.log(), &lines)
    }

    pub fn snapshots(&self, repo: &Repo, record: &Record) -> Result<Vec<Snapshot>> {
        let store = self.store(repo);
        let damaged = || Error::new(format!("checkpoint {} is damaged", record.id));
        let commit = record.commit.ok_or_else(damaged)?;
        let blob = store
            .look_up(commit.0, Path::new(SNAPSHOTS))?
            .ok_or_else(damaged)?;
        snapshot::decode(&store.read(blob)?, &self.objects_folder())
    }

    fn latest_file(&self, worktree_id: Option<&str>) -> PathBuf {
        self.folder
            .join("latest")
            .join(format!("{}.json", worktree_id.unwrap_or("main")))
    }

    pub fn has_latest(&self, worktree_id: Option<&str>) -> bool {
        files::exists(&self.latest_file(worktree_id))
    }

    pub fn latest(&self, worktree_id: Option<&str>) -> Option<Latest> {
        load(&self.latest_file(worktree_id)).filter(|latest: &Latest| !latest.checkouts.is_empty())
    }

    /// Gives the snapshots of a worktree's newest checkpoint, from the log if the quick copy is damaged.
    pub fn newest_snapshots(
        &self,
        repo: &Repo,
        worktree_id: Option<&str>,
    ) -> Result<Vec<Snapshot>> {
        if !self.has_latest(worktree_id) {
            return Ok(Vec::new());
        }
        if let Some(latest) = self.latest(worktree_id) {
            return Ok(latest.checkouts);
        }
        let (records, _) = self.records()?;
        let is_ours = |record: &&Record| record.worktree_id.as_deref() == worktree_id;
        match records.iter().rfind(is_ours) {
            Some(record) => self.snapshots(repo, record),
            None => Ok(Vec::new()),
        }
    }

    pub fn all_latest(&self) -> Result<Vec<Latest>> {
        Ok(files::list(&self.folder.join("latest"))?
            .iter()
            .filter_map(|file| load(file))
            .collect())
    }

    pub fn set_latest(&self, latest: &Latest) -> Result<()> {
        let file = self.latest_file(latest.record.worktree_id.as_deref());
        write::replace_private_cache(&file, &stored::to_line_of_version(latest, VERSION)?)
    }

    pub fn tally(&self) -> TidyState {
        load(&self.folder.join("tally.json")).unwrap_or_default()
    }

    pub fn set_tally(&self, tally: &TidyState) -> Result<()> {
        write::replace_private_cache(
            &self.folder.join("tally.json"),
            &stored::to_line_of_version(tally, VERSION)?,
        )
    }

    /// Drops some checkpoints, and every object that only they needed. The caller holds the lock.
    pub fn remove(&self, repo: &Repo, ids: &HashSet<&str>) -> Result<()> {
        for file in files::list(&self.folder.join("latest"))? {
            match load::<Latest>(&file) {
                Some(mut latest) if !ids.contains(latest.record.id.as_str()) => {
                    if latest
                        .stashed
                        .extract_if(.., |(_, record)| ids.contains(record.id.as_str()))
                        .count()
                        > 0
                    {
                        self.set_latest(&latest)?;
                    }
                }
                _ => write::remove(&file)?,
            }
        }
        let text = input::read_or_empty(&self.log(), input::LARGE)?;
        let staying = text
            .lines()
            .filter(|line| id_in(line).is_some_and(|id| !ids.contains(id)));
        let staying: Vec<u8> = staying
            .flat_map(|line| line.iter().chain(b"\n"))
            .copied()
            .collect();
        if staying.is_empty() {
            write::remove(&self.log())?;
            return write::remove(&self.objects_folder());
        }
        write::replace(&self.log(), &staying)?;

        let (records, unreadable) = self.records()?;
        // There is no telling which objects an unreadable record needs.
        if unreadable.is_empty() {
            let commits = records.iter().filter_map(|record| Some(record.commit?.0));
            let wanted = BTreeSet::from_iter(self.store(repo).reachable(commits)?);
            packing::keep_only(repo, &self.objects_folder(), &wanted)?;
        }
        Ok(())
    }
}

fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    stored::from_line_of_version(&input::read(file, input::LARGE).ok()?, VERSION, file).ok()
}

/// Finds the id in a line of the log, also in one that is damaged further on.
fn id_in(line: &[u8]) -> Option<&str> {
    let (_, rest) = line.split_once_str("\"id\":\"")?;
    rest.split_str("\"")
        .next()?
        .to_str()
        .ok()
        .filter(|id| ids::is_id(id))
}

/// Stores snapshots as one commit that leads to all they need. Plain git can read its `files`.
pub fn write_commit(
    store: &PrivateStore,
    checkouts: &[Snapshot],
    record: &Record,
) -> Result<ObjectId> {
    let blob = |id| TreeEntry {
        kind: EntryKind::Blob,
        id,
    };
    let snapshots = store.write(ObjectKind::Blob, &snapshot::encode(checkouts)?)?;
    let mut entries = vec![(PathBuf::from(SNAPSHOTS), blob(snapshots))];
    let mut parents = Vec::from_iter(record.head_commit());
    for checkout in checkouts {
        for (path, file) in &checkout.files {
            let place = Path::new("files").join(checkout.full_path(path));
            entries.extend(file.blob.as_ref().map(|blob| (place, blob.tree_entry())));
        }
        for path in &checkout.absent {
            let empty = store.write(ObjectKind::Blob, b"")?;
            entries.push((
                Path::new("deleted").join(checkout.full_path(path)),
                blob(empty),
            ));
        }
        let state = checkout.state.values().filter_map(|file| file.id());
        let objects = checkout
            .objects
            .iter()
            .chain(&checkout.branch_log)
            .map(|id| id.0);
        for id in state.chain(objects) {
            match store.header(id)? {
                Some((ObjectKind::Commit, _)) if !parents.contains(&id) => parents.push(id),
                Some((ObjectKind::Blob, _)) => {
                    entries.push((Path::new("objects").join(id.to_string()), blob(id)))
                }
                _ => {}
            }
        }
    }
    let message = format!("Checkpoint {}", record.id);
    store.write_commit(
        store.write_tree(entries)?,
        &parents,
        &message,
        record.created,
    )
}
