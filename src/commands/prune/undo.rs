//! `undo`: finds the rescue of a removal, and brings the worktree back.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::scope::repos_around;
use crate::commands::context::Context;
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::rescue::journal::{self, Settled};
use crate::rescue::manifest::Cause;
use crate::rescue::restore::removed::RemovalUndo;
use crate::rescue::store::Rescue;
use crate::sys::duration::Duration;
use crate::text::{ReportPath, Tense, show};
use crate::ui::Ui;
use crate::worktree::locks::{LockName, RepoLock};

const WAIT_FOR_PRUNE: Duration = Duration::Seconds(60);

pub struct Undo {
    repo: Repo,
    /// With nothing named, the latest removal is meant.
    named: Option<Named>,
    settled: Vec<Settled>,
}

/// The id of a rescue, or the path that a worktree had.
struct Named {
    typed: PathBuf,
    as_root: PathBuf,
}

#[derive(Serialize)]
pub struct UndoReport {
    restored: Option<String>,
    path: Option<ReportPath>,
    notes: Vec<String>,
}

impl Undo {
    pub fn new(typed: Option<&Path>, context: &Context) -> Result<Self> {
        let mut named = None;
        let mut knowing = None;
        if let Some(typed) = typed {
            let name = Named {
                typed: typed.into(),
                as_root: context.cwd.resolve(typed)?,
            };
            knowing = repos_around(&name.as_root, context)
                .find(|repo| matches!(find(repo, Some(&name)), Ok(Some(_))));
            named = Some(name);
        }
        let repo = match knowing {
            Some(repo) => repo.trusted()?,
            None => context.repo()?,
        };
        Ok(Self {
            repo: repo.common(),
            named,
            settled: Vec::new(),
        })
    }

    fn report(&self, rescue: Option<&Rescue>, tense: Tense) -> UndoReport {
        let mut notes: Vec<_> = self.settled.iter().map(ToString::to_string).collect();
        let path = rescue.map(|rescue| ReportPath::from(rescue.manifest.worktree.as_path()));
        if let Some(path) = &path {
            notes.push(format!(
                "{} {path}",
                tense.pick("brought back", "would bring back")
            ));
        }
        UndoReport {
            restored: rescue.map(|rescue| rescue.id().into()),
            path,
            notes,
        }
    }
}

impl Verb for Undo {
    type Plan = RemovalUndo;
    type Report = UndoReport;

    fn locks(&self) -> Vec<LockRequest> {
        let lock = RepoLock::new(&self.repo, LockName::Registry);
        vec![LockRequest {
            lock,
            command: "git wt-prune".into(),
            wait: WAIT_FOR_PRUNE,
        }]
    }

    fn recover(&mut self) -> Result<()> {
        self.settled = journal::recover(&self.repo)?;
        Ok(())
    }

    fn plan(&mut self, _context: &Context) -> Result<Planned<Self>> {
        // An interrupted removal is the latest one, so to roll it back was the undo.
        let is_done = self.settled.iter().any(Settled::has_brought_back);
        let found = find(&self.repo, self.named.as_ref())?;
        if is_done && (found.is_none() || self.named.is_none()) {
            return Ok(Planned::Stop(self.report(None, Tense::Did)));
        }
        let Some(rescue) = found else {
            let message = match &self.named {
                Some(named) => format!("no rescue is known for {}", show(&named.typed)),
                None => "there is no removal to undo".into(),
            };
            return Err(Error::new(message).hint(Hint::ListRemovals));
        };
        RemovalUndo::plan(&self.repo, rescue).map(Planned::Go)
    }

    fn preview(&mut self, plan: RemovalUndo, _context: &Context) -> Result<UndoReport> {
        Ok(self.report(Some(&plan.rescue), Tense::Would))
    }

    fn apply(&mut self, plan: RemovalUndo, _context: &Context) -> Result<UndoReport> {
        let note = plan.carry_out(&self.repo)?;
        let mut report = self.report(Some(&plan.rescue), Tense::Did);
        report.notes.extend(note.map(|note| note.to_string()));
        Ok(report)
    }
}

fn find(repo: &Repo, named: Option<&Named>) -> Result<Option<Rescue>> {
    if let Some(id) = named.and_then(|named| named.typed.to_str())
        && let Some(rescue) = Rescue::open(repo, id)?
    {
        return Ok(Some(rescue));
    }
    Ok(Rescue::all(repo)?.into_iter().find(|rescue| {
        rescue.manifest.cause == Cause::Prune
            && named.is_none_or(|named| rescue.manifest.is_of(&named.as_root))
    }))
}

impl Report for UndoReport {
    fn show(&self, ui: &Ui) {
        self.notes.iter().for_each(|note| ui.line(note));
    }
}
