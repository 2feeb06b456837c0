//! What has happened in one repository. It is shown at once, so that the log of a long run is never far behind.

use std::fmt::{self, Display};
use std::mem;
use std::path::PathBuf;

use jiff::Timestamp;

use crate::commands::context::Context;
use crate::commands::prune::outcome::{Fate, Outcome};
use crate::commands::prune::policy::Policy;
use crate::commands::prune::reason::Reason;
use crate::error::{Error, GitAt, Result};
use crate::git::repo::Repo;
use crate::sys::lock::Holder;
use crate::text::{Tense, show};
use crate::ui::Ui;

/// Log readers look for this.
pub const TAG: &str = "[agent-worktree-prune]";

pub struct RepoReport {
    pub repo: PathBuf,
    git: GitAt,
    pub policy: Policy,
    pub now: Timestamp,
    pub lacks_process_table: bool,
    pub unreadable_processes: usize,
    /// What happened before the removals.
    pub opening: Vec<Notice>,
    pub outcomes: Vec<Outcome>,
    /// What happened after them.
    pub closing: Vec<Notice>,
}

/// Something besides the fate of a worktree.
pub enum Notice {
    Change(String),
    Busy { repo: PathBuf, holder: Holder },
    Failure(Error),
}

impl RepoReport {
    pub fn new(repo: &Repo, policy: &Policy, context: &Context) -> Self {
        Self {
            repo: repo.home().into(),
            git: context.git_for(repo),
            policy: policy.clone(),
            now: context.now(),
            lacks_process_table: false,
            unreadable_processes: 0,
            opening: Vec::new(),
            outcomes: Vec::new(),
            closing: Vec::new(),
        }
    }

    /// Takes out all that has been noted so far.
    pub fn take(&mut self, now: Timestamp) -> Self {
        Self {
            repo: self.repo.clone(),
            git: self.git.clone(),
            policy: self.policy.clone(),
            now,
            opening: mem::take(&mut self.opening),
            outcomes: mem::take(&mut self.outcomes),
            closing: mem::take(&mut self.closing),
            ..*self
        }
    }

    /// An error must not hide what has been changed before it.
    pub fn with_failure(mut self, error: Error) -> Result<Self> {
        if self.opening.is_empty() && self.outcomes.is_empty() {
            return Err(error);
        }
        self.closing.push(Notice::Failure(error));
        Ok(self)
    }

    pub fn show(&self, ui: &Ui) {
        self.opening.iter().for_each(|notice| notice.show(ui));
        for outcome in &self.outcomes {
            match &outcome.fate {
                // A person has seen the table, and needs only what has come up since.
                Fate::Kept(_) if ui.is_terminal() => {}
                Fate::WouldRemove if ui.is_terminal() && !ui.is_quiet() => {}
                Fate::Kept(_) | Fate::KeptAfterAll(_) => self.show_kept(outcome, ui),
                Fate::WouldRemove => self.show_removal(outcome, Tense::Would, ui),
                Fate::Removed => self.show_removal(outcome, Tense::Did, ui),
                Fate::Failed(error) => ui.error(&cannot_remove(outcome, error)),
            }
        }
        self.closing.iter().for_each(|notice| notice.show(ui));
    }

    fn show_kept(&self, outcome: &Outcome, ui: &Ui) {
        let kind = match outcome.reasons().first() {
            None => return,
            Some(Reason::Current) => "active cwd",
            Some(_) if outcome.is_in_use() => "live process",
            Some(first) => first.name(),
        };
        ui.say(tagged(
            format!("Skipping {kind} worktree: {}", show(&outcome.facts.root)),
            ui,
        ));
        for reason in outcome.reasons() {
            let mut line = format!(
                "  {}: {}",
                reason.name(),
                reason.explain(&self.policy, self.now)
            );
            if let Some(remedy) = reason.remedy() {
                line += &format!(" ({remedy})");
            }
            ui.say(tagged(line, ui));
        }
    }

    fn show_removal(&self, outcome: &Outcome, tense: Tense, ui: &Ui) {
        let line = |text: String| ui.line(tagged(text, ui));
        line(format!(
            "{} worktree: {}",
            tense.pick("Removed", "Would remove"),
            show(&outcome.facts.root)
        ));
        let branch = outcome.facts.head.branch.as_deref().unwrap_or_default();
        if outcome.is_branch_deleted {
            line(format!(
                "  {} branch {branch}",
                tense.pick("deleted", "would delete")
            ));
        }
        if let Some(error) = &outcome.branch_error {
            ui.warn(format!("the branch {branch} stays: {error}"));
        }
        if let Some(new_branch) = &outcome.new_branch {
            line(format!("  its commits are on the new branch {new_branch}"));
        }
        if let Some(rescue) = &outcome.rescue {
            let expiry = rescue.expiry(self.policy.rescue_lifetime);
            line(format!(
                "  undo with `{} wt-prune undo {}` ({expiry})",
                self.git,
                rescue.id()
            ));
        }
    }
}

pub fn cannot_remove(outcome: &Outcome, error: &Error) -> Error {
    error
        .clone()
        .wrap(format!("cannot remove {}", show(&outcome.facts.root)))
}

pub fn tagged(text: impl Display, ui: &Ui) -> String {
    if ui.is_terminal() {
        text.to_string()
    } else {
        format!("{TAG} {text}")
    }
}

impl Notice {
    fn show(&self, ui: &Ui) {
        match self {
            Self::Change(_) => ui.line(tagged(self, ui)),
            Self::Busy { .. } => ui.say(tagged(self, ui)),
            Self::Failure(error) => ui.error(error),
        }
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(text) => f.write_str(text),
            Self::Busy { repo, holder } => {
                write!(f, "Skipping {}: {holder} is at work there", show(repo))
            }
            Self::Failure(error) => error.fmt(f),
        }
    }
}
