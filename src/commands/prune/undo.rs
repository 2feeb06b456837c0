//! `undo`: brings back a removed worktree, or any other entry of the timeline.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::scope::repos_around;
use crate::commands::context::Context;
use crate::commands::undo::{Door, Outcome};
use crate::commands::verb::Report;
use crate::error::{Error, Hint, Result};
use crate::git::refs;
use crate::git::repo::Repo;
use crate::rescue::record::{Kind, Record};
use crate::rescue::restore::{Note, Request, Target};
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::text::{ReportPath, show};
use crate::ui::Ui;
use crate::worktree::locks::{LockName, RepoLock};

pub struct Undo {
    repo: Repo,
    /// With nothing named, the latest removal is meant.
    named: Option<Named>,
}

/// The id of an entry, or the path that a worktree had.
struct Named {
    typed: PathBuf,
    as_root: PathBuf,
}

#[derive(Serialize)]
pub struct UndoReport {
    restored: Option<String>,
    path: Option<ReportPath>,
    notes: Vec<String>,
    #[serde(skip)]
    has_failed: bool,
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
            let knows_it = |repo: &Repo| {
                Timeline::read(repo)
                    .is_ok_and(|timeline| matches!(find(&timeline, Some(&name)), Ok(Some(_))))
            };
            knowing = repos_around(&name.as_root, context).find(knows_it);
            named = Some(name);
        }
        let repo = match knowing {
            Some(repo) => repo.trusted()?,
            None => context.repo()?,
        };
        Ok(Self { repo, named })
    }
}

impl Door for Undo {
    type Report = UndoReport;

    const COMMAND: &'static str = "git wt-prune";

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn own_lock(&self) -> Option<RepoLock> {
        Some(RepoLock::new(&self.repo, LockName::Registry))
    }

    fn means_the_latest(&self) -> bool {
        self.named.is_none()
    }

    fn names(&self, root: &Path, id: &str) -> bool {
        let named = self.named.as_ref();
        named.is_some_and(|named| named.as_root == root || named.typed == Path::new(id))
    }

    fn choose(&self, timeline: &Timeline, _context: &Context) -> Result<Request> {
        let Some(placed) = find(timeline, self.named.as_ref())? else {
            let message = match &self.named {
                Some(named) => format!("no rescue is known for {}", show(&named.typed)),
                None => "there is no removal to undo".into(),
            };
            return Err(Error::new(message).hint(Hint::ListRemovals));
        };
        Ok(Request {
            repo: self.repo.clone(),
            placed: placed.clone(),
            target: Target::OwnIfFree,
            paths: Vec::new(),
            command: "git wt-prune undo",
        })
    }

    fn report(&self, outcome: Outcome, context: &Context) -> UndoReport {
        let mut notes: Vec<_> = outcome.settled.iter().map(ToString::to_string).collect();
        let Some(undone) = outcome.undone else {
            return UndoReport {
                restored: None,
                path: None,
                notes,
                has_failed: false,
            };
        };
        notes.push(format!(
            "{} {}",
            outcome.tense.pick("brought back", "would bring back"),
            undone
                .only_branch()
                .map_or(show(&undone.root), |branch| format!("the branch {branch}"))
        ));
        notes.extend(undone.notes.iter().map(ToString::to_string));
        if let Some(new) = &undone.rescue {
            let (git, expiry) = (context.git_for(&self.repo), new.expiry(outcome.lifetime));
            notes.push(format!(
                "undo with `{git} wt-prune undo {}` ({expiry})",
                new.id()
            ));
        }
        UndoReport {
            restored: Some(undone.entry.id().into()),
            path: Some(undone.root.into()),
            notes,
            has_failed: undone.notes.iter().any(Note::is_failure),
        }
    }
}

fn find<'a>(timeline: &'a Timeline, named: Option<&Named>) -> Result<Option<&'a PlacedEntry>> {
    if let Some(id) = named.and_then(|named| named.typed.to_str())
        && let Some(placed) = timeline.find(id)?
    {
        return Ok(Some(placed));
    }
    let mut removals = timeline
        .entries
        .iter()
        .filter(|placed| placed.record().kind == Kind::Prune);
    let Some(named) = named else {
        // One whose worktree is back already would only replace newer work.
        let is_due = |placed: &&PlacedEntry| match placed.record() {
            Record {
                kind: Kind::Branch,
                branch: Some(branch),
                ..
            } => matches!(refs::branch_tip(&timeline.repo, branch), Ok(None)),
            record => record.kind == Kind::Prune && !placed.place.is_live(),
        };
        return Ok(timeline.entries.iter().find(is_due));
    };
    let is_there = |placed: &&PlacedEntry| {
        placed.place.is_at(&named.as_root) || *placed.record().worktree == named.as_root
    };
    let removal = removals.find(|placed| is_there(placed) && !placed.place.is_live());
    let mut of_vanished = timeline
        .entries
        .iter()
        .filter(|placed| placed.record().kind == Kind::Checkpoint && placed.place.is_vacated());
    Ok(removal.or_else(|| of_vanished.find(is_there)))
}

impl Report for UndoReport {
    fn show(&self, ui: &Ui) {
        self.notes.iter().for_each(|note| ui.line(note));
    }

    fn exit_status(&self) -> u8 {
        self.has_failed.into()
    }
}
