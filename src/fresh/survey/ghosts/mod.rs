//! Deleted files that are coming back, by name or by content.

mod by_content;
mod by_name;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use by_content::{NewFile, Source};

use super::deleted::{self, Deletion, Table};
use super::{Checkout, Distance, cache};
use crate::error::Result;
use crate::fresh::catalog;
use crate::fresh::inputs::{Content, Inputs};
use crate::fresh::overrides::Override;
use crate::git::ObjectId;
use crate::git::objects::{Difference, Objects};
use crate::git::status::Status;
use crate::sys::files;
use crate::sys::paths::{self, quote};

/// Where we met the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Planned,
    Ticket,
    Uncommitted,
    /// In a commit that the base lacks.
    Committed,
    Ignored,
}

/// What it has to do with the deleted file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    SamePath,
    /// Alike by this many percent.
    Content(u8),
    /// The same but for case, a diff's prefix or the spelling of a module.
    NearPath,
    InDeletedFolder,
    /// A leftover `.pyc`, which Python still imports.
    Compiled,
}

#[derive(Clone, Debug)]
pub struct Ghost {
    pub path: PathBuf,
    pub origin: Origin,
    pub tie: Tie,
    /// The file or folder that went.
    pub deleted: PathBuf,
    pub deletion: Deletion,
    pub renamed_to: Option<PathBuf>,
    pub allowed: Option<Override>,
}

#[derive(Default)]
pub struct Ghosts {
    pub found: Vec<Ghost>,
    /// What we could not look at.
    pub unchecked: Vec<String>,
    /// The `allow` command, but for its path, as it works from where the user stands.
    pub allow: String,
}

/// The history behind one commit, and what has been found against it so far.
struct Search<'a> {
    checkout: &'a Checkout,
    objects: Objects,
    table: Table,
    tree: ObjectId,
    ghosts: Ghosts,
}

/// For the check. History is read only if something new is planned, present or committed beyond the base.
pub fn before(
    checkout: &Checkout,
    head: ObjectId,
    inputs: &Inputs,
    status: &Status,
    base: Option<&Distance>,
    strict: bool,
) -> Result<Ghosts> {
    let uncommitted = new_files(status);
    let committed = base.map_or(&[][..], |base| &base.ours);
    let is_new = |file: &Difference| file.old.is_none();
    let has_news =
        inputs.ticket.is_some() || !uncommitted.is_empty() || committed.iter().any(is_new);
    // Ignored files yield only warnings, which are not worth a first walk of their own.
    let for_ignored = !status.ignored.is_empty() && (strict || cache::exists(&checkout.repo));
    if inputs.planned.is_empty() && !has_news && !for_ignored {
        return Ok(Ghosts::default());
    }
    let objects = Objects::open(&checkout.repo)?;
    let tree = objects.tree_of(head)?;
    let absent = |path: &PathBuf| !matches!(objects.entry(tree, path), Ok(Some(_)));
    let has_news = has_news || inputs.planned.iter().any(absent);
    if !has_news && !for_ignored && inputs.new_files.is_empty() {
        return Ok(Ghosts::default());
    }
    let mut search = match Search::open(checkout, head)? {
        Ok(search) => search,
        Err(blind) => return Ok(if has_news { blind } else { Ghosts::default() }),
    };
    for path in &inputs.planned {
        search.planned(path, status)?;
    }
    if let Some(ticket) = &inputs.ticket {
        search.cited(ticket)?;
    }
    let in_patch = inputs.new_files.iter().filter_map(|(path, content)| {
        let source = match content {
            Content::Bytes(bytes) => Source::Bytes(bytes),
            Content::Id(id) => Source::Blob(*id),
            Content::Unknown => return None,
        };
        Some(NewFile {
            path,
            origin: Origin::Planned,
            source,
        })
    });
    if inputs
        .new_files
        .iter()
        .any(|(_, content)| *content == Content::Unknown)
    {
        search.ghosts.unchecked.push(
            "the patch leaves out a new binary file; make it with `git diff --binary`".into(),
        );
    }
    let loose_ignored = status
        .ignored
        .iter()
        .filter(|path| checkout.root.join(path).is_file())
        .take(1000);
    let mut new: Vec<_> = in_patch
        .chain(on_disk(uncommitted, Origin::Uncommitted))
        .collect();
    new.extend(on_disk(
        loose_ignored.map(PathBuf::as_path),
        Origin::Ignored,
    ));
    search.ignored(&status.ignored)?;
    let missing = status
        .changes
        .iter()
        .filter(|change| change.code.contains(&b'D'))
        .map(|change| change.path.as_path());
    search.new_files(
        &new,
        tree,
        &inputs
            .removed
            .iter()
            .map(PathBuf::as_path)
            .chain(missing)
            .collect(),
    )?;

    if let Some(fork) = base
        .and_then(|base| base.fork)
        .filter(|_| committed.iter().any(is_new))
    {
        search.committed(committed, fork)?;
    }
    if !has_news {
        search.ghosts.unchecked.clear();
    }
    Ok(search.finish(inputs))
}

/// For `run`: among the files that appeared since `head`, when the new files were `old`.
pub fn after(
    checkout: &Checkout,
    head: ObjectId,
    old: &HashSet<PathBuf>,
    inputs: &Inputs,
) -> Result<Ghosts> {
    let status = Status::read(&checkout.repo)?;
    let committed = Objects::open(&checkout.repo)?.diff_commits(head, checkout.head()?.1)?;
    let mut added = new_files(&status);
    added.extend(
        committed
            .iter()
            .filter(|file| file.old.is_none())
            .map(|file| file.path.as_path()),
    );
    added.retain(|path| !old.contains(*path) && files::exists(&checkout.root.join(path)));
    if added.is_empty() {
        return Ok(Ghosts::default());
    }
    let mut search = match Search::open(checkout, head)? {
        Ok(search) => search,
        Err(blind) => return Ok(blind),
    };
    let gone = status
        .changes
        .iter()
        .filter(|change| change.code.contains(&b'D'))
        .map(|change| change.path.as_path());
    let gone = gone.chain(
        committed
            .iter()
            .filter(|file| file.new.is_none())
            .map(|file| file.path.as_path()),
    );
    search.new_files(
        &on_disk(added, Origin::Uncommitted).collect::<Vec<_>>(),
        search.tree,
        &gone.collect(),
    )?;
    Ok(search.finish(inputs))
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

fn on_disk<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    origin: Origin,
) -> impl Iterator<Item = NewFile<'a>> {
    paths.into_iter().map(move |path| NewFile {
        path,
        origin,
        source: Source::Disk,
    })
}

impl<'a> Search<'a> {
    /// The inner error is the whole answer for a clone that has no history to read.
    fn open(checkout: &'a Checkout, head: ObjectId) -> Result<Result<Self, Ghosts>> {
        let repo = &checkout.repo;
        let mut ghosts = Ghosts::default();
        let table = match Table::load(repo, head, checkout.may_write) {
            Err(_) if repo.format.partial => {
                ghosts.unchecked.push(
                    "this partial clone lacks the trees that would show what was deleted".into(),
                );
                return Ok(Err(ghosts));
            }
            other => other?,
        };
        if repo.is_shallow() {
            ghosts.unchecked.push(
                "history is cut off in this shallow clone, so older deletions cannot be seen"
                    .into(),
            );
        }
        let objects = Objects::open(repo)?;
        Ok(Ok(Self {
            checkout,
            tree: objects.tree_of(head)?,
            objects,
            table,
            ghosts,
        }))
    }

    fn note(&mut self, path: &Path, origin: Origin, tie: Tie, deleted: &Path, deletion: Deletion) {
        let ghost = Ghost {
            path: path.into(),
            origin,
            tie,
            deleted: deleted.into(),
            deletion,
            renamed_to: None,
            allowed: None,
        };
        self.ghosts.found.push(ghost);
    }

    /// The files that commits since `fork` added, against the deletions before it.
    fn committed(&mut self, changes: &[Difference], fork: ObjectId) -> Result<()> {
        let added = changes
            .iter()
            .filter(|file| file.old.is_none())
            .filter_map(|file| {
                Some(NewFile {
                    path: &file.path,
                    origin: Origin::Committed,
                    source: Source::Blob(file.new.filter(|new| new.is_file())?.id),
                })
            });
        let own: HashSet<_> = self
            .objects
            .commits_beyond(self.checkout.head()?.1, fork)?
            .into_iter()
            .collect();
        self.table
            .0
            .retain(|deletion| !own.contains(&deletion.commit));
        let removed = changes
            .iter()
            .filter(|file| file.new.is_none())
            .map(|file| file.path.as_path());
        self.new_files(
            &added.collect::<Vec<_>>(),
            self.objects.tree_of(fork)?,
            &removed.collect(),
        )
    }

    /// Keeps the strongest finding for each path, and adds what the report needs.
    fn finish(mut self, inputs: &Inputs) -> Ghosts {
        let strength = |ghost: &Ghost| match ghost.tie {
            Tie::SamePath => 0,
            Tie::Content(percent) => 101 - percent,
            _ => 200,
        };
        let found = &mut self.ghosts.found;
        let mut best = HashMap::new();
        for (index, ghost) in found.iter().enumerate() {
            let rank = (ghost.origin >= Origin::Committed, strength(ghost), index);
            best.entry(ghost.path.clone())
                .and_modify(|old: &mut (_, _, _)| *old = rank.min(*old))
                .or_insert(rank);
        }
        let mut index = 0..;
        found.retain(|ghost| Some(best[&ghost.path].2) == index.next());

        let mut renames = HashMap::new();
        for ghost in found {
            let commit = ghost.deletion.commit;
            // One process for each commit; a report of more is not read that closely.
            if renames.len() < 100 {
                renames
                    .entry(commit)
                    .or_insert_with(|| deleted::renames(&self.checkout.repo, commit));
            }
            ghost.renamed_to = renames
                .get(&commit)
                .and_then(|renames| renames.get(&ghost.deleted))
                .cloned();
            let covers = |allowed: &&Override| {
                allowed
                    .paths
                    .iter()
                    .any(|path| path.0 == ghost.path || path.0 == ghost.deleted)
            };
            ghost.allowed = inputs.overrides.iter().rfind(covers).cloned();
        }
        let (root, file) = (
            paths::short(&self.checkout.root),
            inputs.ticket.as_ref().map(|ticket| ticket.file.as_path()),
        );
        let (git, file) = match root == Path::new(".") {
            true => ("git".into(), file.map(quote)),
            false => (
                format!("git -C {}", quote(root)),
                file.and_then(|file| paths::absolute(file).ok()).map(quote),
            ),
        };
        self.ghosts.allow = format!(
            "{git} fresh allow --ticket {} --reason TEXT",
            file.as_deref().unwrap_or("FILE")
        );
        self.ghosts.unchecked.sort();
        self.ghosts.unchecked.dedup();
        self.ghosts
    }
}
