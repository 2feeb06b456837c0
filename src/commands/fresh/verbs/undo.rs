//! `undo`: brings back what a reset or an earlier undo has saved, or any other entry of the timeline.

use serde::Serialize;

use super::changed::stopped_by_job;
use crate::commands::context::Context;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::verdict::Verdict;
use crate::commands::undo::{Door, Outcome, show_notes};
use crate::commands::verb::Report;
use crate::error::{Error, Hint, Result};
use crate::git::abbreviate;
use crate::git::repo::Repo;
use crate::rescue::entry::Entry;
use crate::rescue::lifetime::Lifetime;
use crate::rescue::place::Standing;
use crate::rescue::record::Kind;
use crate::rescue::restore::{self, Note, Request, Target, Undone};
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::sys::lock::Holder;
use crate::text::{count, show};
use crate::ui::{Question, Ui};
use crate::worktree::locks::RepoLock;

pub struct Undo<'a> {
    pub checkout: &'a Checkout,
    pub id: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum UndoReport {
    Stopped(Verdict),
    Done {
        exit: u8,
        restored: Option<String>,
        /// The rescue of what the undo itself has discarded.
        rescue: Option<String>,
        #[serde(skip)]
        lines: Vec<String>,
        #[serde(skip)]
        notes: Vec<Note>,
    },
}

impl Door for Undo<'_> {
    type Report = UndoReport;

    const COMMAND: &'static str = "git fresh undo";

    fn repo(&self) -> &Repo {
        &self.checkout.repo
    }

    fn own_lock(&self) -> Option<RepoLock> {
        Some(self.checkout.lock())
    }

    fn means_the_latest(&self) -> bool {
        false
    }

    fn choose(&self, timeline: &Timeline, _context: &Context) -> Result<Request> {
        let (found, complaint) = match self.id {
            Some(id) => (
                timeline.find(id)?,
                format!("there is no rescue {}", id.escape_debug()),
            ),
            None => {
                let mut own = timeline.at(&self.checkout.root);
                (
                    own.find(|placed| is_of_reset(placed)),
                    "this worktree has no rescue".into(),
                )
            }
        };
        let placed = found.ok_or_else(|| Error::new(complaint).hint(Hint::ListRescues))?;
        // What a reset has saved of a worktree that is gone may be brought back in any other.
        let is_gone = matches!(placed.place.standing, Standing::Gone { .. })
            && !placed.place.root.join(".git").exists();
        let target = if is_gone && is_of_reset(placed) {
            Target::Other(Box::new(self.checkout.repo.clone()))
        } else {
            Target::Own
        };
        Ok(Request {
            repo: self.checkout.repo.clone(),
            placed: placed.clone(),
            target,
            paths: Vec::new(),
            command: Self::COMMAND,
        })
    }

    fn when_busy(&self, lock: &RepoLock, holder: Holder) -> Result<UndoReport> {
        if lock.path() != self.checkout.lock().path() {
            return Err(lock.busy(&holder));
        }
        stopped_by_job(self.checkout, holder).map(UndoReport::Stopped)
    }

    fn question(&self, undo: &restore::Undo, _context: &Context) -> Option<Question> {
        Some(Question(format!(
            "Bring back {}?",
            self.describe(&undo.preview())
        )))
    }

    fn report(&self, outcome: Outcome, _context: &Context) -> UndoReport {
        let mut lines: Vec<_> = outcome.settled.iter().map(ToString::to_string).collect();
        let Some(undone) = outcome.undone else {
            return UndoReport::Done {
                exit: 0,
                restored: None,
                rescue: None,
                lines,
                notes: Vec::new(),
            };
        };
        lines.push(format!(
            "{} {}",
            outcome.tense.pick("brought back", "would bring back"),
            self.describe(&undone)
        ));
        lines.extend(
            undone
                .rescue
                .iter()
                .map(|new| how_to_undo(self.checkout, new, outcome.lifetime)),
        );
        UndoReport::Done {
            exit: undone.notes.iter().any(Note::is_failure).into(),
            restored: Some(undone.entry.id().into()),
            rescue: undone.rescue.map(|new| new.record.id),
            lines,
            notes: undone.notes,
        }
    }
}

fn is_of_reset(placed: &PlacedEntry) -> bool {
    matches!(placed.record().kind, Kind::Reset | Kind::Undo)
}

impl Undo<'_> {
    fn describe(&self, undone: &Undone) -> String {
        let record = &undone.entry.record;
        if let Some(branch) = undone.only_branch() {
            return format!("the branch {branch}");
        }
        let mut text = format!("{} from rescue {}", count(undone.paths, "path"), record.id);
        if let Some(commit) = record.head_commit().filter(|_| !undone.is_partial) {
            text = format!(
                "{} at {} and {text}",
                record.branch.as_deref().unwrap_or("HEAD"),
                abbreviate(commit)
            );
        }
        if undone.root != self.checkout.root {
            text += &format!(", in {}", show(&undone.root));
        }
        text
    }
}

pub fn how_to_undo(checkout: &Checkout, rescue: &Entry, lifetime: Lifetime) -> String {
    format!(
        "undo with `{} fresh undo {}` ({})",
        checkout.git,
        rescue.id(),
        rescue.expiry(lifetime)
    )
}

impl Report for UndoReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        match self {
            // The JSON has all that a verdict has to say.
            Self::Stopped(_) if ui.is_json() => {}
            Self::Stopped(verdict) => verdict.show(ui),
            Self::Done { lines, notes, .. } => {
                show_notes(notes, ui);
                lines.iter().for_each(|line| ui.line(line));
            }
        }
    }

    fn exit_status(&self) -> u8 {
        match self {
            Self::Stopped(verdict) => verdict.exit,
            Self::Done { exit, .. } => *exit,
        }
    }
}
