//! Brings back any entry, wherever its worktree is now and whatever is left of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::history;
use super::in_place::{InPlace, RestoreMode};
use super::laying::Tally;
use super::note::{self, Note};
use super::partial::{Partial, is_among};
use super::rebuild::{Restoration, RestoreKind};
use super::removed::RemovalUndo;
use super::request::{Request, Target, Way};
use crate::error::{Error, Hint, Result};
use crate::git::head::Head;
use crate::git::objects::Objects;
use crate::git::refs;
use crate::git::repo::Repo;
use crate::rescue::checkpoint;
use crate::rescue::entry::{Contents, Entry};
use crate::rescue::lifetime::Terms;
use crate::rescue::record::Kind;
use crate::rescue::remains::Remains;
use crate::rescue::saving::Rescue;
use crate::rescue::snapshot::Extent;
use crate::rescue::timeline::Timeline;
use crate::sys::copy::Method;
use crate::text::show;
use crate::worktree::gitlink::{self, RootState};

pub struct Undo {
    pub request: Request,
    contents: Contents,
    has_commit: bool,
    step: Step,
}

enum Step {
    Replace(Replacement),
    FromRemoval(Box<RemovalUndo>),
    /// What is to be replaced is known only once the worktree is sound.
    Rebuild(Box<Restoration>),
    Branch,
}

enum Replacement {
    Whole(Box<Repo>, InPlace),
    Files(Box<Repo>, Box<Partial>),
}

/// What an undo has done, or would do.
pub struct Undone {
    pub entry: Entry,
    pub root: PathBuf,
    /// How many paths of the worktree itself the entry holds, or how many files were asked for.
    pub paths: usize,
    /// HEAD and the index were left as they are.
    pub is_partial: bool,
    /// What the undo has saved of the present.
    pub rescue: Option<Entry>,
    pub notes: Vec<Note>,
}

impl Undone {
    /// Gives the branch, if that is all that the entry holds.
    pub fn only_branch(&self) -> Option<&str> {
        self.entry
            .record
            .branch
            .as_deref()
            .filter(|_| self.entry.record.kind == Kind::Branch)
    }
}

impl Undo {
    /// This changes nothing of the user's. With `may_write` it gives the repository back the entry's objects.
    pub fn plan(request: Request, timeline: &Timeline, may_write: bool) -> Result<Self> {
        let (repo, entry) = (&request.repo, &request.placed.entry);
        let way = request.way()?;
        let mut contents = entry.contents(repo, request.root())?;
        let last_checkpoint = timeline.checkpoint_for_missing_folder(entry);
        if let Some(checkpoint) = last_checkpoint.filter(|_| !matches!(way, Way::FromRemoval)) {
            contents = checkpoint.contents(repo, request.root())?;
        }
        let has_commit = if may_write {
            history::bring_objects(repo, &contents, contents.top())?
        } else {
            history::is_commit_at_hand(repo, &contents, contents.top())?
        };
        let step = match way {
            Way::InPlace(worktree) => Step::Replace(Replacement::plan(
                &worktree,
                RestoreMode::AsItWas,
                &request,
                &contents,
                has_commit,
                may_write,
            )?),
            Way::FromRemoval => Step::FromRemoval(Box::new(RemovalUndo::new(
                entry.clone(),
                request.root(),
                last_checkpoint.cloned(),
            ))),
            Way::Rebuild { admin } => Step::Rebuild(Box::new(plan_rebuild(
                &request, &contents, has_commit, admin,
            )?)),
            Way::Branch => {
                history::require_room_for_branch(repo, contents.top()).map(|()| Step::Branch)?
            }
            Way::New => Step::Rebuild(Box::new(plan_new(&request, &contents, has_commit)?)),
        };
        Ok(Self {
            request,
            contents,
            has_commit,
            step,
        })
    }

    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Gives the sound worktree that is going to change.
    pub fn worktree(&self) -> Option<&Repo> {
        match &self.step {
            Step::Replace(Replacement::Whole(worktree, _) | Replacement::Files(worktree, _)) => {
                Some(worktree)
            }
            Step::FromRemoval(_) | Step::Rebuild(_) | Step::Branch => None,
        }
    }

    pub fn preview(&self) -> Undone {
        let Self {
            request, contents, ..
        } = self;
        let mut undone = Undone {
            entry: request.placed.entry.clone(),
            root: request.root().into(),
            paths: contents.top().files.len(),
            is_partial: !is_whole(request, contents, self.has_commit),
            rescue: None,
            notes: note::gaps_of(contents, |path| is_among(path, &request.paths)),
        };
        if !self.has_commit && request.paths.is_empty() {
            undone
                .notes
                .extend(contents.top().head_commit().map(Note::CommitGone));
        }
        if let Step::Replace(replacement) = &self.step {
            replacement.add_to(&mut undone);
        }
        undone
    }

    /// The caller holds the locks of the request.
    pub fn carry_out(self, terms: Terms) -> Result<Undone> {
        let mut undone = self.preview();
        let Self {
            request,
            contents,
            has_commit,
            step,
        } = self;
        let mut timeline = Timeline::read(&request.repo)?;
        if !matches!(request.target, Target::New(_)) && !matches!(step, Step::Branch) {
            // Once the worktree has a newer checkpoint, nothing would show that its last one was lost.
            undone.notes.extend(
                timeline
                    .remember_losses_at(request.root(), terms)
                    .err()
                    .map(Note::NoNewCheckpoint),
            );
        }
        let mut tally = Tally::default();
        let (replacement, is_rebuilt) = match step {
            Step::FromRemoval(removal) => {
                removal.carry_out(&request.repo.common(), &contents, &mut tally)?;
                undone.notes.extend(tally.notes);
                return Ok(undone);
            }
            Step::Branch => {
                if history::bring_branch_back(&request.repo, &contents)? {
                    timeline.delete(&HashSet::from([contents.id.as_str()]))?;
                }
                return Ok(undone);
            }
            Step::Replace(replacement) => (replacement, false),
            Step::Rebuild(restoration) => {
                let restored = restoration.make_sound(terms)?;
                // Which branch it is on, and which files it has, is decided by what follows.
                let is_lasting = |note: &Note| {
                    restoration.merges_saved_work
                        || matches!(
                            note,
                            Note::SetAside { .. } | Note::FilesKept(_) | Note::BranchCreated(_)
                        )
                };
                undone
                    .notes
                    .extend(restored.notes.into_iter().filter(is_lasting));
                let mode = match (&request.target, restored.mended) {
                    (Target::New(_), _) => RestoreMode::Detached,
                    (_, RestoreKind::Rebuilt) => RestoreMode::KeepingUntracked,
                    (_, RestoreKind::Relinked) => RestoreMode::AsItWas,
                };
                let replacement = Replacement::plan(
                    &restored.worktree,
                    mode,
                    &request,
                    &contents,
                    has_commit,
                    true,
                )?;
                replacement.add_to(&mut undone);
                (replacement, true)
            }
        };
        let uses_entry_up = matches!(&replacement, Replacement::Whole(_, whole) if whole.method == Method::HardLink);
        let (worktree, present) = replacement.carry_out(&request, &contents, terms, &mut tally)?;
        undone.notes.extend(tally.notes);

        // A checkout that we have only just made is nobody's work.
        if is_rebuilt && present.holds_only_a_checkout_of(&worktree)? {
            present.delete()?;
        } else {
            undone.rescue = Some(present.into_entry());
        }
        if uses_entry_up && !undone.notes.iter().any(Note::is_shortfall) {
            timeline.delete(&HashSet::from([contents.id.as_str()]))?;
            undone.notes.push(Note::EntryUsedUp(contents.id.clone()));
        }
        if worktree.work_tree.is_some() && !uses_entry_up {
            undone.notes.extend(
                checkpoint::after_our_step(&worktree, terms)
                    .err()
                    .map(Note::NoNewCheckpoint),
            );
        }
        Ok(undone)
    }
}

fn is_whole(request: &Request, contents: &Contents, has_commit: bool) -> bool {
    request.paths.is_empty() && contents.top().extent == Extent::Whole && has_commit
}

impl Replacement {
    fn plan(
        worktree: &Repo,
        mode: RestoreMode,
        request: &Request,
        contents: &Contents,
        has_commit: bool,
        may_write: bool,
    ) -> Result<Self> {
        let checkout = Box::new(worktree.clone());
        if !is_whole(request, contents, has_commit) {
            return Ok(Self::Files(
                checkout,
                Box::new(Partial::plan(worktree, contents, &request.paths)?),
            ));
        }
        Ok(Self::Whole(
            checkout,
            InPlace::plan(worktree, contents, mode, may_write)?,
        ))
    }

    fn add_to(&self, undone: &mut Undone) {
        match self {
            Self::Whole(_, whole) => undone.notes.extend(whole.notes.iter().cloned()),
            Self::Files(_, partial) => undone.paths = partial.count_files(),
        }
    }

    /// Returns the worktree, and the rescue of what was there.
    fn carry_out(
        self,
        request: &Request,
        contents: &Contents,
        terms: Terms,
        tally: &mut Tally,
    ) -> Result<(Repo, Rescue)> {
        match self {
            Self::Whole(worktree, mut whole) => {
                let mut present = whole.save(contents, terms)?;
                let hint = match request.target {
                    Target::New(_) => Hint::RescueUntouched,
                    _ => Hint::RepeatUndo {
                        command: request.command,
                        id: contents.id.clone(),
                    },
                };
                whole
                    .carry_out(contents, &mut present, tally)
                    .map_err(|error| error.hint(hint))?;
                Ok((*worktree, present))
            }
            Self::Files(worktree, partial) => {
                let present = partial.save(contents, terms)?;
                partial
                    .carry_out(contents, &present, tally)
                    .map_err(|error| error.hint(Hint::RunAgain))?;
                Ok((*worktree, present))
            }
        }
    }
}

fn remains_at(root: &Path, find: impl FnOnce(gitlink::Flaw) -> Result<Remains>) -> Result<Remains> {
    match gitlink::test(root) {
        RootState::Broken(flaw) => find(flaw),
        _ => Err(
            Error::new(format!("a worktree has just appeared at {}", show(root)))
                .hint(Hint::RunAgain),
        ),
    }
}

/// Gives the entry's commit, or any other on which a worktree can stand.
fn start_of(repo: &Repo, contents: &Contents, has_commit: bool) -> Result<Head> {
    let commit = match contents.top().head_commit() {
        Some(commit) if has_commit => Some(commit),
        _ => refs::head(&repo.common())?.commit,
    };
    commit
        .map(Head::detached)
        .ok_or_else(|| Error::new("the repository has no commit to start a worktree from"))
}

fn plan_rebuild(
    request: &Request,
    contents: &Contents,
    has_commit: bool,
    admin: Option<PathBuf>,
) -> Result<Restoration> {
    let (repo, root, entry) = (request.repo.common(), request.root(), &request.placed.entry);
    let mut remains = remains_at(root, |flaw| Remains::in_repo(&repo, root, flaw, admin))?;
    if !is_whole(request, contents, has_commit)
        && (remains.head.is_some() || remains.admin.is_some())
    {
        // The other files are to be as they were last.
        return Restoration::plan(remains, None);
    }
    let mut head = start_of(&repo, contents, has_commit)?;
    if let (Some(branch), Some(_)) = (&contents.top().branch, contents.top().head) {
        let tip = refs::branch_tip(&repo, branch)?;
        head = Head {
            branch: Some(branch.clone()),
            commit: tip.or(head.commit),
        };
    }
    // The commit of a registered worktree's deleted branch may be only in another entry's store.
    if remains
        .commit()
        .is_some_and(|commit| Objects::open(&repo).is_ok_and(|objects| !objects.has(commit)))
    {
        remains.head = Some(head.clone());
    }
    remains.removal = (entry.record.kind == Kind::Prune).then(|| entry.clone());
    remains.saved = Some(entry.clone());
    Restoration::plain(&repo, remains, head)
}

fn plan_new(request: &Request, contents: &Contents, has_commit: bool) -> Result<Restoration> {
    let (repo, root) = (request.repo.common(), request.root());
    let mut remains = remains_at(root, |flaw| Remains::in_repo(&repo, root, flaw, None))?;
    (remains.saved, remains.removal) = (None, None);
    Restoration::plain(&repo, remains, start_of(&repo, contents, has_commit)?)
}
