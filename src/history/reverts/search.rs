//! Holds each changed file against its older versions in the base, and weighs what it takes back.
//!
//! People take single lines back on purpose all the time. So a revert is reported only if it undoes a commit in all
//! of its files, or a large part of one file. The thresholds are measured in `docs/performance.md`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use super::intent::says_it_reverts;
use super::text::{Hunk, Text, Undoing};
use super::tracker::Tracker;
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Objects, blob_id};
use crate::git::repo::Repo;
use crate::history::likeness::LARGEST;
use crate::history::overrides;
use crate::history::remote::Tip;
use crate::sys::input;

/// So many of the base's commits before the fork are looked at, along their first parents.
const MOST_COMMITS: usize = 300;
/// So many older versions of a file are compared line by line. Beyond those only an identical one counts.
const MOST_VERSIONS: usize = 6;
/// So many files are compared line by line, starting with those that the base has changed last.
const MOST_TEXTS: usize = 200;
/// One file is enough if so many pairs of lines are back in it.
const MANY_BACK: usize = 16;
/// It is also enough if it is just as it once was, and that has changed so many pairs.
const MANY_CHANGED: usize = 40;
/// To delete the files that a commit has added undoes it only if it is among so many newest.
const JUST_ADDED: usize = 3;

/// The later one outranks the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RevertOrigin {
    Commits,
    Worktree,
    Patch,
}

pub enum NewVersion<'a> {
    Absent,
    Blob(ObjectId),
    /// The file as it is on disk, or an empty one, with these hunks applied.
    OnDisk(&'a [Hunk]),
}

pub struct Change<'a> {
    pub origin: RevertOrigin,
    pub version: NewVersion<'a>,
}

/// Where HEAD has parted from the base.
pub struct Fork {
    pub base: String,
    pub commit: ObjectId,
}

impl Fork {
    pub fn of(repo: &Repo, head: ObjectId, base: Tip) -> Result<Option<Self>> {
        let mut commit = Some(head);
        if base.commit != head {
            let objects = Objects::open(repo)?;
            // A tracking ref may name a commit that is gone.
            commit = if objects.has(base.commit) {
                objects.merge_base(head, base.commit)?
            } else {
                None
            };
        }
        Ok(commit.map(|commit| Self {
            base: base.name,
            commit,
        }))
    }
}

#[derive(Clone, Debug)]
pub struct Revert {
    pub base: String,
    pub origin: RevertOrigin,
    /// There is at least one, and the newest comes first.
    pub commits: Vec<UndoneCommit>,
    pub paths: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct UndoneCommit {
    pub id: ObjectId,
    pub subject: String,
}

/// One changed file, on the way back through the base's history.
struct File<'a> {
    path: &'a PathBuf,
    change: &'a Change<'a>,
    at_fork: Option<ObjectId>,
    /// These are read when the first older version is met.
    sides: Option<Sides>,
    /// The commits that have changed it, each by how far it lies behind the fork.
    steps: Vec<usize>,
    /// So many of `steps` are undone.
    undone: usize,
    undoing: Undoing,
    is_exact: bool,
    is_settled: bool,
}

struct Sides {
    /// It has none if it is absent, or known only by its lines.
    new_id: Option<ObjectId>,
    /// The text at the fork and the new one, if they are compared line by line.
    texts: Option<[Text; 2]>,
}

impl File<'_> {
    fn is_deleted(&self) -> bool {
        matches!(self.change.version, NewVersion::Absent)
    }

    fn undone_steps(&self) -> &[usize] {
        &self.steps[..self.undone]
    }

    fn is_enough_alone(&self) -> bool {
        let is_edited = self.at_fork.is_some() && !self.is_deleted();
        is_edited
            && (self.undoing.back >= MANY_BACK
                || (self.is_exact && self.undoing.size() >= MANY_CHANGED))
    }
}

/// Judges the commits from the fork to `head`, with `changes` on top of them.
pub fn find(
    repo: &Repo,
    fork: &Fork,
    head: ObjectId,
    mut changes: BTreeMap<PathBuf, Change>,
) -> Result<Option<Revert>> {
    if fork.commit == head && changes.is_empty() {
        return Ok(None);
    }
    let objects = Objects::open(repo)?;
    let mut search = Search {
        repo,
        objects: &objects,
        line: vec![fork.commit],
        texts_read: 0,
    };
    let found = search
        .add_committed(head, &mut changes)
        .and_then(|()| search.run(&fork.base, head, &changes));
    match found {
        // A partial clone may lack the older trees, and this is only ever a warning.
        Err(_) if repo.format.is_partial => Ok(None),
        other => other,
    }
}

struct Search<'a> {
    repo: &'a Repo,
    objects: &'a Objects,
    /// The fork, its first parent, and so on.
    line: Vec<ObjectId>,
    texts_read: usize,
}

impl Search<'_> {
    fn add_committed(&self, head: ObjectId, changes: &mut BTreeMap<PathBuf, Change>) -> Result<()> {
        for file in self.objects.diff_commits(self.line[0], head)? {
            let version = file
                .new
                .map_or(NewVersion::Absent, |new| NewVersion::Blob(new.id));
            changes.entry(file.path).or_insert(Change {
                origin: RevertOrigin::Commits,
                version,
            });
        }
        Ok(())
    }

    fn run(
        &mut self,
        base: &str,
        head: ObjectId,
        changes: &BTreeMap<PathBuf, Change>,
    ) -> Result<Option<Revert>> {
        let mut files = self.follow(changes)?;
        files.retain(|file| file.undone > 0);
        if files.iter().any(File::is_deleted) {
            let added = self.new_contents(changes)?;
            files.retain(|file| {
                !(file.is_deleted() && file.at_fork.is_some_and(|id| added.contains(&id)))
            });
        }
        if files.is_empty() {
            return Ok(None);
        }
        let meant = self.reverted_on_purpose(head)?;
        let allowed = overrides::of_checkout(self.repo)?;
        files.retain(|file| {
            !meant.contains(file.path) && !allowed.iter().any(|by| by.covers(file.path))
        });
        let Some(oldest) = self.oldest_undone(&files)? else {
            return Ok(None);
        };

        files.retain(|file| file.steps[0] <= oldest);
        let steps: BTreeSet<_> = files
            .iter()
            .flat_map(File::undone_steps)
            .filter(|step| **step <= oldest)
            .collect();
        let mut commits = Vec::new();
        for id in steps.into_iter().map(|step| self.line[*step]) {
            commits.push(UndoneCommit {
                id,
                subject: self.objects.subject(id)?,
            });
        }
        Ok(Some(Revert {
            base: base.into(),
            origin: files
                .iter()
                .map(|file| file.change.origin)
                .max()
                .unwrap_or(RevertOrigin::Commits),
            commits,
            paths: files.iter().map(|file| file.path.clone()).collect(),
        }))
    }

    /// A deleted file whose content is among these has only been renamed.
    fn new_contents(&self, changes: &BTreeMap<PathBuf, Change>) -> Result<HashSet<ObjectId>> {
        let mut ids = HashSet::new();
        for (path, change) in changes {
            match change.version {
                NewVersion::Blob(id) => ids.extend([id]),
                NewVersion::OnDisk([]) => {
                    if let Ok(content) = input::read(&self.repo.root()?.join(path), LARGEST) {
                        ids.insert(blob_id(self.repo, &content)?);
                    }
                }
                NewVersion::OnDisk(_) | NewVersion::Absent => {}
            }
        }
        Ok(ids)
    }

    /// Walks back from the fork until every file is settled.
    fn follow<'c>(&mut self, changes: &'c BTreeMap<PathBuf, Change>) -> Result<Vec<File<'c>>> {
        let mut files = Vec::new();
        for (path, change) in changes {
            files.push(File {
                path,
                change,
                at_fork: None,
                sides: None,
                steps: Vec::new(),
                undone: 0,
                undoing: Undoing::default(),
                is_exact: false,
                is_settled: false,
            });
        }
        let mut tracker = Tracker::new(changes.keys().map(PathBuf::as_path));
        for (number, id) in tracker.go_to(self.objects, self.objects.tree_of(self.line[0])?)? {
            files[number].at_fork = id;
        }
        let mut open = files.len();
        for step in 0..MOST_COMMITS {
            // A shallow clone lacks the parent of its oldest commit.
            let parent = self.objects.parents(self.line[step])?.first().copied();
            let Some(parent) = parent.filter(|parent| open > 0 && self.objects.has(*parent)) else {
                break;
            };
            self.line.push(parent);
            for (number, older) in tracker.go_to(self.objects, self.objects.tree_of(parent)?)? {
                let file = &mut files[number];
                if !file.is_settled {
                    file.steps.push(step);
                    self.compare(file, older)?;
                    open -= usize::from(file.is_settled);
                }
            }
        }
        Ok(files)
    }

    /// `older` is the file as it was before the last of its steps.
    fn compare(&mut self, file: &mut File, older: Option<ObjectId>) -> Result<()> {
        let sides = match file.sides.take() {
            Some(sides) => sides,
            None => self.read_sides(file)?,
        };
        let mut is_exact = if file.is_deleted() {
            older.is_none()
        } else {
            older.is_some() && older == sides.new_id
        };
        is_exact &= older != file.at_fork;
        let mut undoing = Undoing::default();
        if let Some([at_fork, new]) = &sides.texts
            && (is_exact || file.steps.len() <= MOST_VERSIONS)
            && let Some(older) = self.text_of(older)?
        {
            undoing = new.undoing(&older, at_fork);
            is_exact |= undoing.is_whole() && *new == older;
        }
        if is_exact || undoing.is_whole() {
            (file.undone, file.undoing, file.is_exact) = (file.steps.len(), undoing, is_exact);
        }
        // A stale file lacks the newest change above all.
        file.is_settled = is_exact || (file.steps.len() == 1 && undoing.leaves_all_in_place());
        file.sides = (!file.is_settled).then_some(sides);
        Ok(())
    }

    fn read_sides(&mut self, file: &File) -> Result<Sides> {
        let may_read = self.texts_read < MOST_TEXTS;
        let (new_id, new) = match file.change.version {
            NewVersion::Absent => (None, None),
            NewVersion::Blob(id) => (Some(id), self.text_of(Some(id).filter(|_| may_read))?),
            NewVersion::OnDisk(hunks) => {
                match input::read(&self.repo.root()?.join(file.path), LARGEST) {
                    Ok(content) if hunks.is_empty() => (
                        Some(blob_id(self.repo, &content)?),
                        Some(Text::of(&content)),
                    ),
                    Ok(content) => (None, Text::of(&content).patched(hunks)),
                    Err(_) if hunks.is_empty() => (None, None),
                    Err(_) => (None, Text::default().patched(hunks)),
                }
            }
        };
        let mut texts = None;
        if let Some(new) = new.filter(|_| may_read) {
            self.texts_read += 1;
            let at_fork = if file.at_fork.is_some() {
                self.text_of(file.at_fork)?
            } else {
                Some(Text::default())
            };
            texts = at_fork.map(|at_fork| [at_fork, new]);
        }
        Ok(Sides { new_id, texts })
    }

    /// Gives `None` for what is too large or not here, as a submodule's commit is not.
    fn text_of(&self, blob: Option<ObjectId>) -> Result<Option<Text>> {
        let Some(id) = blob.filter(|id| self.objects.size(*id).is_some_and(|size| size <= LARGEST))
        else {
            return Ok(None);
        };
        Ok(self
            .objects
            .find(id)?
            .map(|(_, content)| Text::of(&content)))
    }

    fn reverted_on_purpose(&self, head: ObjectId) -> Result<HashSet<PathBuf>> {
        let mut paths = HashSet::new();
        for commit in self
            .objects
            .newest_beyond(&[head], &self.line[..1], MOST_COMMITS)?
        {
            if says_it_reverts(&self.objects.message(commit)?) {
                paths.extend(
                    self.objects
                        .changes_of(commit)?
                        .into_iter()
                        .map(|file| file.path),
                );
            }
        }
        Ok(paths)
    }

    /// Gives the oldest step for which there is enough evidence.
    fn oldest_undone(&self, files: &[File]) -> Result<Option<usize>> {
        let mut by_step = BTreeMap::<usize, BTreeMap<&PathBuf, &File>>::new();
        for file in files {
            for step in file.undone_steps() {
                by_step.entry(*step).or_default().insert(file.path, file);
            }
        }
        let mut oldest: Option<usize> = None;
        for (step, undone) in by_step {
            let is_recent = step < oldest.map_or(0, |newer| newer + 1) + JUST_ADDED;
            let counts = is_recent || !undone.values().all(|file| file.is_deleted());
            if undone.values().any(|file| file.is_enough_alone())
                || (counts && self.is_undone_in_all_files(step, &undone)?)
            {
                oldest = Some(step);
            }
        }
        Ok(oldest)
    }

    fn is_undone_in_all_files(
        &self,
        step: usize,
        undone: &BTreeMap<&PathBuf, &File>,
    ) -> Result<bool> {
        let changed = self.objects.changes_of(self.line[step])?;
        let mut edited = changed
            .iter()
            .filter(|file| file.old.map(|old| old.id) != file.new.map(|new| new.id));
        Ok(edited.all(|file| undone.contains_key(&file.path)))
    }
}
