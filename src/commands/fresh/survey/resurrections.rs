//! Decides whether the history has to be read, and what is held against it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::commands::context::Context;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::Distance;
use crate::commands::fresh::inputs::{Inputs, PatchContent};
use crate::error::Result;
use crate::git::ObjectId;
use crate::git::objects::{Difference, Objects};
use crate::git::status::Status;
use crate::history::deletions::DeletionTable;
use crate::history::resurrection::{Gap, NewFile, NewFileContent, Origin, Resurrections, Search};
use crate::sys::files;
use crate::worktree::catalog;

/// At most so many ignored files are compared by content.
const MOST_IGNORED_FILES: usize = 1000;

/// All that may hold a deleted file before a job starts.
pub struct Subjects<'a> {
    pub inputs: &'a Inputs,
    pub status: &'a Status,
    pub base: Option<&'a Distance>,
}

impl Subjects<'_> {
    /// Gives the fork from the base and the changes since, if those add a file.
    fn commits_with_new_files(&self) -> Option<(ObjectId, &[Difference])> {
        let base = self
            .base
            .filter(|base| base.ours.iter().any(Difference::is_addition))?;
        Some((base.fork?, &base.ours))
    }

    fn have_something_new(&self, checkout: &Checkout, head: ObjectId) -> Result<bool> {
        if self.inputs.ticket.is_some()
            || !new_files(self.status).is_empty()
            || self.commits_with_new_files().is_some()
        {
            return Ok(true);
        }
        if self.inputs.planned.is_empty() {
            return Ok(false);
        }
        let objects = Objects::open(&checkout.repo)?;
        let tree = objects.tree_of(head)?;
        Ok(self
            .inputs
            .planned
            .iter()
            .any(|path| !matches!(objects.entry(tree, path), Ok(Some(_)))))
    }
}

pub fn before_job(
    checkout: &Checkout,
    head: ObjectId,
    subjects: &Subjects,
    is_strict: bool,
    context: &Context,
) -> Result<Resurrections> {
    if subjects.have_something_new(checkout, head)? {
        return search(checkout, head, subjects, context);
    }
    // Ignored files yield only warnings, which are not worth a first walk of their own, nor a word about its gaps.
    if !subjects.status.ignored.is_empty()
        && (is_strict || DeletionTable::is_cached(&checkout.repo))
    {
        return Ok(Resurrections {
            gaps: Vec::new(),
            ..search(checkout, head, subjects, context)?
        });
    }
    Ok(Resurrections::default())
}

fn search(
    checkout: &Checkout,
    head: ObjectId,
    subjects: &Subjects,
    context: &Context,
) -> Result<Resurrections> {
    let search = Search::open(&checkout.repo, head, context.may_write)?;
    search_with(search, checkout, head, subjects)
}

/// Whether the inputs alone call for a search, and it will not be a long one.
pub fn can_start_early(checkout: &Checkout, inputs: &Inputs) -> bool {
    (inputs.ticket.is_some() || !inputs.new_files.is_empty())
        && DeletionTable::is_cached(&checkout.repo)
}

pub fn search_with(
    search: Option<Search>,
    checkout: &Checkout,
    head: ObjectId,
    subjects: &Subjects,
) -> Result<Resurrections> {
    let Subjects { inputs, status, .. } = subjects;
    let Some(mut search) = search else {
        return Ok(without_history());
    };
    let mut submodules: Vec<_> = status
        .submodules
        .iter()
        .map(|submodule| submodule.path.as_path())
        .collect();
    submodules.extend(status.absent_submodules.iter().map(PathBuf::as_path));
    search.check_planned(&inputs.planned, &submodules)?;
    if let Some(ticket) = &inputs.ticket {
        search.check_ticket(ticket, checkout.start_from_top())?;
    }
    search.check_ignored(&status.ignored)?;

    let mut new = Vec::new();
    for (path, content) in &inputs.new_files {
        let content = match content {
            PatchContent::Bytes(bytes) => NewFileContent::Bytes(bytes),
            PatchContent::Blob(id) => NewFileContent::Blob(*id),
            PatchContent::Unknown => {
                search.note_gap(Gap::BinaryFileLeftOut);
                continue;
            }
        };
        new.push(NewFile {
            path,
            origin: Origin::Planned,
            content,
        });
    }
    new.extend(on_disk(new_files(status), Origin::Uncommitted));
    let ignored_files = status
        .ignored
        .iter()
        .filter(|path| checkout.root.join(path).is_file());
    new.extend(on_disk(
        ignored_files.take(MOST_IGNORED_FILES).map(PathBuf::as_path),
        Origin::Ignored,
    ));
    search.check_new_files(
        &new,
        &inputs.removed.iter().chain(deleted_files(status)).collect(),
    )?;

    if let Some((fork, changes)) = subjects.commits_with_new_files() {
        search.check_commits(fork, head, changes)?;
    }
    search.finish(&inputs.overrides)
}

/// Looks among the files that a job has added. Before it, HEAD was at `head` and `old_files` were new already.
pub fn after_job(
    checkout: &Checkout,
    head: ObjectId,
    status: &Status,
    old_files: &HashSet<PathBuf>,
    inputs: &Inputs,
    context: &Context,
) -> Result<Resurrections> {
    let committed = Objects::open(&checkout.repo)?.diff_commits(head, checkout.head()?)?;
    let mut added = new_files(status);
    let mut moved_away: HashSet<_> = deleted_files(status).collect();
    for file in &committed {
        if file.is_addition() {
            added.push(&file.path);
        } else if file.is_deletion() {
            moved_away.insert(&file.path);
        }
    }
    added.retain(|path| !old_files.contains(*path) && files::exists(&checkout.root.join(path)));
    if added.is_empty() {
        return Ok(Resurrections::default());
    }
    let Some(mut search) = Search::open(&checkout.repo, head, context.may_write)? else {
        return Ok(without_history());
    };
    search.check_new_files(&on_disk(added, Origin::Uncommitted), &moved_away)?;
    search.finish(&inputs.overrides)
}

fn without_history() -> Resurrections {
    Resurrections {
        found: Vec::new(),
        gaps: vec![Gap::MissingTrees],
    }
}

pub fn new_files(status: &Status) -> Vec<&Path> {
    let new = status
        .changes
        .iter()
        .filter(|change| change.is_new())
        .map(|change| change.path.as_path());
    new.filter(|path| *path != Path::new(catalog::PATH))
        .collect()
}

fn deleted_files(status: &Status) -> impl Iterator<Item = &Path> {
    status
        .changes
        .iter()
        .filter(|change| change.is_deletion())
        .map(|change| change.path.as_path())
}

fn on_disk<'a>(paths: impl IntoIterator<Item = &'a Path>, origin: Origin) -> Vec<NewFile<'a>> {
    paths
        .into_iter()
        .map(|path| NewFile {
            path,
            origin,
            content: NewFileContent::OnDisk,
        })
        .collect()
}
