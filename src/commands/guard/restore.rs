//! `restore`: finds out which worktree is meant, and brings it back.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::commands::context::Context;
use crate::commands::locate::locate;
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::{Error, ErrorKind, Hint, Result, UndoCommand};
use crate::git::repo::Repo;
use crate::rescue::lifetime::{Lifetime, Terms};
use crate::rescue::remains::{BRANCH_PREFIX, Remains};
use crate::rescue::restore::Note;
use crate::rescue::restore::rebuild::{Restoration, RestoreKind};
use crate::rescue::timeline::Timeline;
use crate::sys::duration::Duration;
use crate::sys::{files, identity};
use crate::text::{ReportPath, show};
use crate::ui::Ui;
use crate::worktree::gitlink::RootState;
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::sightings;

/// Several agents may be denied at once, and all come here.
const WAIT_FOR_OTHERS: Duration = Duration::Seconds(600);

pub struct Restore<'a> {
    path: PathBuf,
    branch: Option<&'a str>,
    /// This tells which repository to lock. The plan looks again once that is done.
    first_look: Diagnosis,
}

enum Diagnosis {
    Sound { root: PathBuf },
    Damaged(Box<Remains>),
}

#[derive(Serialize)]
pub struct RestoreReport {
    pub(super) path: ReportPath,
    pub(super) message: String,
    pub(super) notes: Vec<Note>,
}

impl<'a> Restore<'a> {
    pub fn new(path: &Path, branch: Option<&'a str>, context: &Context) -> Result<Self> {
        let path = context.cwd.resolve(path)?;
        Ok(Self {
            first_look: diagnose(&path, branch, context)?,
            path,
            branch,
        })
    }
}

impl Verb for Restore<'_> {
    type Plan = Restoration;
    type Report = RestoreReport;

    fn locks(&self) -> Vec<LockRequest> {
        if let Diagnosis::Damaged(remains) = &self.first_look
            && let Some(repo) = &remains.repo
        {
            let lock = RepoLock::new(repo, LockName::Registry);
            return vec![LockRequest {
                lock,
                command: "git wt-guard restore".into(),
                wait: WAIT_FOR_OTHERS,
            }];
        }
        Vec::new()
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        if let Diagnosis::Sound { root } = &self.first_look {
            let report = RestoreReport::new(root, "it is sound already");
            return Ok(Planned::Stop(RestoreReport {
                notes: Vec::from_iter(lost_work(root, context)?),
                ..report
            }));
        }
        match diagnose(&self.path, self.branch, context)? {
            Diagnosis::Sound { root } => Ok(Planned::Stop(RestoreReport::new(
                &root,
                "it has just been restored",
            ))),
            Diagnosis::Damaged(remains) => {
                Restoration::plan(*remains, self.branch).map(Planned::Go)
            }
        }
    }

    fn preview(&mut self, plan: Restoration, _context: &Context) -> Result<RestoreReport> {
        Ok(RestoreReport::new(
            &plan.remains.root,
            format!("would restore it {}", plan.head),
        ))
    }

    fn apply(&mut self, plan: Restoration, context: &Context) -> Result<RestoreReport> {
        // A bad setting must not leave a denial without a way out.
        let lifetime = plan
            .remains
            .repo
            .as_ref()
            .and_then(|repo| Lifetime::read(repo.settings().ok()?).ok());
        let terms = Terms {
            now: context.now(),
            lifetime: lifetime.unwrap_or(Lifetime::FOR_GOOD),
        };
        let mut restored = plan.carry_out(terms)?;
        // The worktree is sound now, whatever comes of this look.
        restored
            .notes
            .extend(lost_work(&plan.remains.root, context).ok().flatten());
        let done = match restored.mended {
            RestoreKind::Relinked => "repaired its link,",
            RestoreKind::Rebuilt => "rebuilt",
        };
        let message = format!("{done} {}", restored.head);
        Ok(RestoreReport {
            notes: restored.notes,
            ..RestoreReport::new(&plan.remains.root, message)
        })
    }
}

/// Names the entry that has what a sound worktree has lost.
fn lost_work(root: &Path, context: &Context) -> Result<Option<Note>> {
    let Some(worktree) = Repo::at(root)? else {
        return Ok(None);
    };
    let worktree = worktree.trusted()?;
    let mut timeline = Timeline::read(&worktree)?;
    timeline.look_for_losses(|placed| placed.place.is_at(root), context.now());
    Ok(timeline.still_lost(root, context.now()).and_then(|placed| {
        let command = UndoCommand {
            git: context.git_for(&worktree),
            id: placed.id().into(),
        };
        Some(Note::StillLost {
            kind: placed.record().kind,
            loss: placed.record().loss.clone()?,
            command,
        })
    }))
}

fn diagnose(path: &Path, branch: Option<&str>, context: &Context) -> Result<Diagnosis> {
    let unknown = || {
        Error::new(format!("no worktree is known at {}", show(path))).hint(Hint::NameRootAndBranch)
    };
    let marked = locate(path, &seen_roots(path), context)?;
    let is_marked = marked.is_some();
    let expected = match marked {
        Some(expected) => expected,
        None => locate(path, &[path.to_owned()], context)?.ok_or_else(unknown)?,
    };
    let RootState::Broken(flaw) = &expected.state else {
        return Ok(Diagnosis::Sound {
            root: expected.root,
        });
    };
    let remains = Remains::find(&expected, flaw);

    // A folder that nothing marks as a worktree is one only by the caller's word or by our own records.
    let has_record = remains.saved.is_some()
        || remains
            .branch()
            .is_some_and(|name| name.starts_with(BRANCH_PREFIX));
    let is_vouched_for = branch.is_some() || has_record;
    if is_marked || (is_vouched_for && !belongs_to_a_repository(path)?) {
        return Ok(Diagnosis::Damaged(Box::new(remains)));
    }

    // A main checkout is never rebuilt, but whoever looks here for its lost work is told where that is.
    let is_checkout = files::exists(&path.join(".git"));
    if branch.is_none() && is_checkout && lost_work(path, context)?.is_some() {
        return Ok(Diagnosis::Sound {
            root: expected.root,
        });
    }
    Err(unknown())
}

/// A whole repository, where some conversation once saw a worktree, is taken apart only if it is named itself.
fn seen_roots(path: &Path) -> Vec<PathBuf> {
    match sightings::latest(path) {
        Some(seen)
            if identity::is_same_name(&seen.root, path) || !seen.root.join(".git").is_dir() =>
        {
            vec![seen.root.to_path_buf()]
        }
        _ => Vec::new(),
    }
}

/// Whether a folder is a repository, or holds files that one tracks.
fn belongs_to_a_repository(folder: &Path) -> Result<bool> {
    if files::exists(&folder.join(".git")) {
        return Ok(true);
    }
    if !folder.is_dir() {
        return Ok(false);
    }
    let repo = match Repo::containing(folder) {
        Ok(repo) if repo.work_tree.is_some() => repo,
        Err(error) if error.kind() != ErrorKind::NotARepository => return Err(error),
        _ => return Ok(false),
    };
    let tracked = repo
        .git()
        .args(["--literal-pathspecs", "ls-files", "--"])
        .arg(folder)
        .run()?;
    Ok(!tracked.is_empty())
}

impl RestoreReport {
    pub(super) fn new(root: &Path, message: impl Into<String>) -> Self {
        Self {
            path: root.into(),
            message: message.into(),
            notes: Vec::new(),
        }
    }
}

impl Report for RestoreReport {
    fn show(&self, ui: &Ui) {
        ui.line(format!("{}: {}", self.path, self.message));
        for note in &self.notes {
            ui.line(format!("  {note}"));
        }
    }

    fn exit_status(&self) -> u8 {
        self.notes.iter().any(Note::is_failure).into()
    }
}
