//! All that we have saved of one repository, as one list.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;

use super::checkpoint::{self, Checkpoints};
use super::entry::{Entry, Storage};
use super::folder::RescueFolder;
use super::lifetime::{self, Terms};
use super::place::{Place, Places, Standing};
use super::record::{Cause, Kind, Loss, Record, Sample, Step};
use super::{ids, journal, loss, version_1};
use crate::error::{Error, ErrorKind, Result};
use crate::git::refs;
use crate::git::repo::Repo;
use crate::sys::files;

#[derive(Clone)]
pub struct Timeline {
    /// The repository as the caller has found it.
    pub repo: Repo,
    /// The newest comes first.
    pub entries: Vec<PlacedEntry>,
    pub unreadable: Vec<UnreadableEntry>,
}

/// An entry with the place at which its worktree is now.
#[derive(Clone, Debug)]
pub struct PlacedEntry {
    pub entry: Entry,
    pub place: Rc<Place>,
}

#[derive(Clone)]
pub struct UnreadableEntry {
    pub id: String,
    pub error: Error,
    storage: Storage,
}

impl PlacedEntry {
    pub fn id(&self) -> &str {
        self.entry.id()
    }

    pub fn record(&self) -> &Record {
        &self.entry.record
    }
}

impl Timeline {
    pub fn read(repo: &Repo) -> Result<Self> {
        let mut entries = Vec::new();
        let mut unreadable = Vec::new();
        for id in ids::of_rescues(repo)? {
            match Entry::of_rescue(repo, &id) {
                Ok(entry) => entries.extend(entry),
                Err(error) => {
                    let storage = Storage::Rescue(RescueFolder::of(repo, &id));
                    unreadable.push(UnreadableEntry { id, error, storage });
                }
            }
        }
        for checkpoints in Checkpoints::all(repo)? {
            let storage = Storage::Checkpoints(checkpoints.clone());
            let (records, damaged) = checkpoints.records()?;
            entries.extend(records.into_iter().map(|record| Entry {
                record,
                storage: storage.clone(),
            }));
            for checkpoint::UnreadableRecord { id, error } in damaged {
                unreadable.push(UnreadableEntry {
                    id,
                    error,
                    storage: storage.clone(),
                });
            }
        }
        entries.sort_by(|a, b| b.order().cmp(&a.order()));
        Ok(Self {
            repo: repo.clone(),
            entries: place_all(repo, entries)?,
            unreadable,
        })
    }

    /// An entry that is there and cannot be read is an error.
    pub fn find(&self, id: &str) -> Result<Option<&PlacedEntry>> {
        if let Some(unreadable) = self
            .unreadable
            .iter()
            .find(|unreadable| unreadable.id == id)
        {
            return Err(unreadable.error.clone());
        }
        Ok(self.entries.iter().find(|placed| placed.id() == id))
    }

    /// Gives the entries of the worktrees that are or were at `root`.
    pub fn at<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a PlacedEntry> {
        self.entries
            .iter()
            .filter(move |placed| placed.place.is_at(root))
    }

    /// Gives the newest checkpoint or removal among some entries. The others hold what was discarded on purpose.
    pub fn last_state(&self, is_wanted: impl Fn(&PlacedEntry) -> bool) -> Option<&Entry> {
        let mut states = self
            .entries
            .iter()
            .filter(|placed| matches!(placed.record().kind, Kind::Checkpoint | Kind::Prune));
        states
            .find(|placed| is_wanted(placed))
            .map(|placed| &placed.entry)
    }

    /// The removal of a missing folder has saved no files. This gives the checkpoint that has.
    pub fn checkpoint_for_missing_folder(&self, removal: &Entry) -> Option<&Entry> {
        let Record {
            worktree_id,
            folder_was_missing,
            ..
        } = &removal.record;
        self.last_state(|placed| {
            *folder_was_missing
                && placed.record().kind == Kind::Checkpoint
                && placed.record().worktree_id == *worktree_id
        })
    }

    /// Gives the entries that cannot be read for another reason than that they are another user's.
    pub fn damaged(&self) -> impl Iterator<Item = &UnreadableEntry> {
        self.unreadable
            .iter()
            .filter(|unreadable| unreadable.error.kind() != ErrorKind::PermissionDenied)
    }

    /// Gives the disk that all entries take.
    pub fn bytes(&self) -> Result<u64> {
        let mut bytes = 0;
        for checkpoints in Checkpoints::all(&self.repo)? {
            bytes += files::tree_size(checkpoints.folder());
        }
        let rescues = self
            .entries
            .iter()
            .filter(|placed| placed.entry.folder().is_some());
        bytes += rescues.map(|placed| placed.entry.bytes()).sum::<u64>();
        for unreadable in &self.unreadable {
            if let Storage::Rescue(folder) = &unreadable.storage {
                bytes += files::tree_size(&folder.path);
            }
        }
        Ok(bytes)
    }

    /// No hook runs when a folder vanishes, or when a person resets a worktree. So this holds each worktree's last
    /// checkpoint against the present, and marks it here if work is gone. Returns why some could not be judged.
    pub fn look_for_losses(
        &mut self,
        is_wanted: impl Fn(&PlacedEntry) -> bool,
        now: Timestamp,
    ) -> Vec<Error> {
        let mut worktrees = HashSet::new();
        let mut failures = Vec::new();
        let mut vanished = Vec::new();
        for placed in &mut self.entries {
            let record = placed.record();
            let holds_the_worktree =
                !matches!(record.kind, Kind::Repair | Kind::Branch) && !record.folder_was_missing;
            let worktree = (record.worktree_id.clone(), Rc::as_ptr(&placed.place));
            let is_last = holds_the_worktree && worktrees.insert(worktree);
            if !is_last
                || record.kind != Kind::Checkpoint
                || record.loss.is_some()
                || !is_wanted(placed)
            {
                continue;
            }
            match placed.place.standing {
                Standing::Live(_) => match loss_until_now(&self.repo, placed, now) {
                    Ok(loss) => placed.entry.record.loss = loss,
                    Err(error) => failures
                        .push(error.wrap(format!("cannot tell whether {} is lost", placed.id()))),
                },
                Standing::OfOriginal => {}
                _ => vanished.push(&mut placed.entry),
            }
        }
        failures.extend(mark_vanished(&self.repo, vanished).err());
        failures
    }

    /// Stores what [`Self::look_for_losses`] finds at `root`, so that such a checkpoint is never thinned out.
    pub fn remember_losses_at(&mut self, root: &Path, terms: Terms) -> Result<()> {
        let known: HashSet<String> = self
            .at(root)
            .filter(|placed| placed.record().loss.is_some())
            .map(|placed| placed.id().into())
            .collect();
        let failures = self.look_for_losses(|placed| placed.place.is_at(root), terms.now);
        for placed in self
            .at(root)
            .filter(|placed| placed.record().loss.is_some() && !known.contains(placed.id()))
        {
            if let Storage::Checkpoints(checkpoints) = &placed.entry.storage {
                let mut record = placed.record().clone();
                record.expires = lifetime::later(record.expires, terms.lifetime.end(terms.now));
                let _writing = checkpoints.lock(&self.repo)?;
                checkpoints.append([&record])?;
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// Gives the newest entry at `root` whose work a step has taken, and that has not been brought back since.
    pub fn still_lost<'a>(&'a self, root: &'a Path, now: Timestamp) -> Option<&'a PlacedEntry> {
        let mut undone = HashSet::new();
        for placed in self.at(root) {
            let record = placed.record();
            if let Cause::Undo { of } = &record.cause {
                undone.extend(of.as_deref());
            } else if record.loss.is_some() && !undone.contains(placed.id()) {
                let is_back = placed.place.is_live()
                    && match placed.entry.storage {
                        Storage::Checkpoints(_) => {
                            matches!(loss_until_now(&self.repo, placed, now), Ok(None))
                        }
                        _ => record.kind == Kind::Prune,
                    };
                return (!is_back).then_some(placed);
            }
        }
        None
    }

    /// Deletes entries, readable or not. A rescue's files go first, since those free the disk at once.
    pub fn delete(&self, ids: &HashSet<&str>) -> Result<()> {
        let readable = self
            .entries
            .iter()
            .map(|placed| (placed.id(), &placed.entry.storage, Some(&placed.place.root)));
        let unreadable = self
            .unreadable
            .iter()
            .map(|unreadable| (unreadable.id.as_str(), &unreadable.storage, None));
        let mut logs = Vec::new();
        for (id, storage, root) in readable
            .chain(unreadable)
            .filter(|(id, ..)| ids.contains(id))
        {
            match (storage, root) {
                (Storage::Version1(folder), Some(root)) => {
                    version_1::delete(&self.repo, folder, root)?
                }
                (Storage::Rescue(folder) | Storage::Version1(folder), _) => {
                    folder.delete(&self.repo)?
                }
                (Storage::Checkpoints(checkpoints), _) if !logs.contains(&checkpoints) => {
                    logs.push(checkpoints)
                }
                (Storage::Checkpoints(_), _) => {}
            }
            journal::forget(&self.repo, id)?;
        }
        for checkpoints in logs {
            let _writing = checkpoints.lock(&self.repo)?;
            checkpoints.remove(&self.repo, ids)?;
        }
        Ok(())
    }
}

/// Whether anything may ever have been saved in the repository.
pub fn has_entries(repo: &Repo) -> bool {
    repo.own_path("rescues").exists() || Checkpoints::all(repo).is_ok_and(|all| !all.is_empty())
}

/// The entries of one worktree share one look at the disk.
fn place_all(repo: &Repo, entries: Vec<Entry>) -> Result<Vec<PlacedEntry>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let places = Places::read(repo)?;
    let mut known = HashMap::new();
    let mut distinct: Vec<Rc<Place>> = Vec::new();
    let mut found = Vec::new();
    for Entry { record, .. } in &entries {
        let key = (
            &record.worktree_id,
            record.worktree.as_os_str(),
            &record.common_dir,
            record.is_of_main_checkout(),
        );
        let place = known.entry(key).or_insert_with(|| {
            let place = places.of(record);
            match distinct
                .iter()
                .find(|other| other.root == place.root && other.standing == place.standing)
            {
                Some(same) => same.clone(),
                None => {
                    distinct.push(Rc::new(place));
                    distinct[distinct.len() - 1].clone()
                }
            }
        });
        found.push(place.clone());
    }
    Ok(entries
        .into_iter()
        .zip(found)
        .map(|(entry, place)| PlacedEntry { entry, place })
        .collect())
}

/// Version 1 noted too little of a checkpoint to tell.
fn loss_until_now(repo: &Repo, placed: &PlacedEntry, now: Timestamp) -> Result<Option<Loss>> {
    match (&placed.entry.storage, placed.place.worktree(repo)) {
        (Storage::Checkpoints(checkpoints), Some(worktree)) => {
            checkpoint::loss_since(&worktree, checkpoints, placed.record(), now)
        }
        _ => Ok(None),
    }
}

fn mark_vanished(repo: &Repo, entries: Vec<&mut Entry>) -> Result<()> {
    let heads: Vec<_> = entries
        .iter()
        .filter_map(|entry| entry.record.head_commit())
        .collect();
    let unheld = refs::unheld_commits(&repo.common(), &heads)?;
    for entry in entries {
        let mut commits = 0;
        if let Some(head) = entry
            .record
            .head_commit()
            .filter(|head| unheld.contains(head))
        {
            commits = refs::unheld_commits(&repo.common(), &[head])?.len();
        }
        let files = match entry.contents(repo, &entry.record.worktree) {
            Ok(contents) => Sample::of(loss::files_of_folder(&contents.checkouts)),
            Err(_) => Sample {
                count: entry.record.files,
                first: Vec::new(),
            },
        };
        entry.record.loss = Loss::of(Step::Disappearance, files, commits);
    }
    Ok(())
}
