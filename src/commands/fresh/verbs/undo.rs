//! `undo`: brings back what a reset or an earlier undo has saved.

use serde::Serialize;

use super::changed::stopped_by_job;
use crate::commands::context::Context;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::verdict::Verdict;
use crate::commands::verb::{LockRequest, Planned, Report, Verb, require_yes};
use crate::error::{Error, GitAt, Hint, Result};
use crate::git::abbreviate;
use crate::rescue::expiry::{self, Expiry};
use crate::rescue::manifest::Cause;
use crate::rescue::restore::Note;
use crate::rescue::restore::reset::ResetUndo;
use crate::rescue::store::Rescue;
use crate::sys::duration::Duration;
use crate::sys::lock::Holder;
use crate::text::{Tense, count, show};
use crate::ui::{Answer, Question, Ui};
use crate::worktree::locks::RepoLock;

pub struct Undo<'a> {
    checkout: &'a Checkout,
    id: Option<&'a str>,
    lifetime: Duration,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum UndoReport {
    Stopped(Verdict),
    Undone(Undone),
}

#[derive(Serialize)]
pub struct Undone {
    exit: u8,
    restored: String,
    /// The rescue of what the undo itself has discarded.
    rescue: Option<String>,
    #[serde(skip)]
    lines: Vec<String>,
    #[serde(skip)]
    notes: Vec<Note>,
}

impl Verb for Undo<'_> {
    type Plan = ResetUndo;
    type Report = UndoReport;

    fn locks(&self) -> Vec<LockRequest> {
        self.checkout.request_lock("undo", Duration::ZERO)
    }

    fn when_busy(&mut self, _lock: &RepoLock, holder: Holder) -> Result<UndoReport> {
        stopped_by_job(self.checkout, holder).map(UndoReport::Stopped)
    }

    fn plan(&mut self, _context: &Context) -> Result<Planned<Self>> {
        let rescue = self.find()?;
        self.require_of_this_worktree(&rescue)?;
        ResetUndo::plan(&self.checkout.repo, rescue).map(Planned::Go)
    }

    fn preview(&mut self, plan: ResetUndo, _context: &Context) -> Result<UndoReport> {
        Ok(UndoReport::Undone(Undone::of(plan, Tense::Would)))
    }

    fn question(&self, plan: &ResetUndo, _context: &Context) -> Option<Question> {
        Some(Question::Confirm(format!(
            "Bring back {}?",
            describe(&plan.old)
        )))
    }

    fn heed(&mut self, plan: ResetUndo, answer: Answer) -> Result<ResetUndo> {
        require_yes(&answer)?;
        ResetUndo::plan(&self.checkout.repo, plan.old)
    }

    fn apply(&mut self, mut plan: ResetUndo, context: &Context) -> Result<UndoReport> {
        let new = plan.carry_out(&self.checkout.repo, context.clock)?;
        let mut undone = Undone::of(plan, Tense::Did);
        undone
            .lines
            .push(how_to_undo(self.checkout, &new, self.lifetime));
        undone.rescue = Some(new.id().into());
        Ok(UndoReport::Undone(undone))
    }
}

impl<'a> Undo<'a> {
    pub fn new(checkout: &'a Checkout, id: Option<&'a str>) -> Result<Self> {
        Ok(Self {
            checkout,
            id,
            lifetime: expiry::lifetime(checkout.repo.settings()?)?,
        })
    }

    fn find(&self) -> Result<Rescue> {
        let repo = &self.checkout.repo;
        let (found, complaint) = match self.id {
            Some(id) => (
                Rescue::open(repo, id)?,
                format!("there is no rescue {}", id.escape_debug()),
            ),
            None => (self.latest()?, "this worktree has no rescue".into()),
        };
        found.ok_or_else(|| Error::new(complaint).hint(Hint::ListRescues))
    }

    fn latest(&self) -> Result<Option<Rescue>> {
        let Checkout { repo, root, .. } = self.checkout;
        Ok(Rescue::all(repo)?.into_iter().find(|rescue| {
            // A new worktree can get the name of an old one, so the place has to agree too.
            matches!(rescue.manifest.cause, Cause::Reset | Cause::Undo)
                && self.has_our_name(rescue)
                && (!repo.is_linked() || rescue.manifest.is_of(root))
        }))
    }

    fn has_our_name(&self, rescue: &Rescue) -> bool {
        let name = rescue.manifest.admin_name.as_ref();
        name.is_some_and(|name| name.as_path() == self.checkout.repo.worktree_key())
    }

    fn require_of_this_worktree(&self, rescue: &Rescue) -> Result<()> {
        let id = rescue.id().to_owned();
        let root = rescue.manifest.worktree.as_path();
        let refusal = Error::new(format!("rescue {id} is of {}", show(root)));
        match rescue.manifest.cause {
            Cause::Prune => Err(refusal.hint(Hint::UndoRemoval { id })),
            Cause::Checkpoint => {
                let by_hand = Hint::ApplyCheckpoint {
                    stash: rescue.changes_ref(),
                    files: rescue.files().into(),
                };
                Err(refusal
                    .hint(Hint::Restore { root: root.into() })
                    .hint(by_hand))
            }
            Cause::Reset | Cause::Undo => {
                let is_ours =
                    rescue.manifest.is_of(&self.checkout.root) || self.has_our_name(rescue);
                // The rescue of a worktree that is gone may be brought back in any other.
                if is_ours || !root.join(".git").exists() {
                    return Ok(());
                }
                Err(refusal.hint(Hint::UndoResetThere {
                    git: GitAt::Folder(root.into()),
                    id,
                }))
            }
        }
    }
}

fn describe(rescue: &Rescue) -> String {
    let manifest = &rescue.manifest;
    format!(
        "{} at {} and {} from rescue {}",
        manifest.branch.as_deref().unwrap_or("HEAD"),
        manifest.commit().map(abbreviate).unwrap_or_default(),
        count(manifest.files.len(), "path"),
        rescue.id()
    )
}

pub fn how_to_undo(checkout: &Checkout, rescue: &Rescue, lifetime: Duration) -> String {
    format!(
        "undo with `{} fresh undo {}` ({})",
        checkout.git,
        rescue.id(),
        Expiry::of(rescue, lifetime)
    )
}

impl Undone {
    fn of(plan: ResetUndo, tense: Tense) -> Self {
        let line = format!(
            "{} {}",
            tense.pick("brought back", "would bring back"),
            describe(&plan.old)
        );
        Self {
            exit: 0,
            restored: plan.old.id().into(),
            rescue: None,
            lines: vec![line],
            notes: plan.notes,
        }
    }
}

impl Report for UndoReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        match self {
            // The JSON has all that a verdict has to say.
            Self::Stopped(_) if ui.is_json() => {}
            Self::Stopped(verdict) => verdict.show(ui),
            Self::Undone(undone) => {
                undone.notes.iter().for_each(|note| ui.warn(note));
                undone.lines.iter().for_each(|line| ui.line(line));
            }
        }
    }

    fn exit_status(&self) -> u8 {
        match self {
            Self::Stopped(verdict) => verdict.exit,
            Self::Undone(undone) => undone.exit,
        }
    }
}
