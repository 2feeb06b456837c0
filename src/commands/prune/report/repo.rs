//! What has happened in one repository. It is shown at once, so that the log of a long run is never far behind.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::mem;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::commands::context::Context;
use crate::commands::prune::outcome::{BranchOutcome, Fate, Outcome};
use crate::error::{Error, GitAt, Result};
use crate::git::repo::Repo;
use crate::pruning::policy::Policy;
use crate::pruning::reason::Reason;
use crate::rescue::entry::Entry;
use crate::sys::lock::Holder;
use crate::sys::paths;
use crate::text::{Tense, listed, show, show_bytes, size};
use crate::ui::{Tone, Ui, pad_to_width, shorten_among, width_of};
use crate::worktree::contents::Cache;

/// Log readers look for this.
pub const TAG: &str = "[agent-worktree-prune]";

pub struct RepoReport {
    pub repo: PathBuf,
    git: GitAt,
    /// The run is over many repositories, so an error has to say in which.
    is_one_of_many: bool,
    pub tense: Tense,
    pub policy: Policy,
    pub now: Timestamp,
    pub lacks_process_table: bool,
    pub unreadable_processes: usize,
    /// What happened before the removals.
    pub opening: Vec<Notice>,
    pub outcomes: Vec<Outcome>,
    pub branches: Vec<BranchOutcome>,
    pub freed: u64,
    /// What happened after them.
    pub closing: Vec<Notice>,
    names: OnceCell<Vec<String>>,
}

/// Something besides the fate of a worktree.
pub enum Notice {
    Change(String),
    Warning(String),
    Busy { repo: PathBuf, holder: Holder },
    Failure(Error),
}

impl RepoReport {
    pub fn new(repo: &Repo, policy: &Policy, is_one_of_many: bool, context: &Context) -> Self {
        Self {
            repo: repo.home().into(),
            git: context.git_for(repo),
            policy: policy.clone(),
            now: context.now(),
            lacks_process_table: false,
            unreadable_processes: 0,
            opening: Vec::new(),
            outcomes: Vec::new(),
            branches: Vec::new(),
            freed: 0,
            is_one_of_many,
            tense: Tense::Did,
            closing: Vec::new(),
            names: OnceCell::new(),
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
            branches: mem::take(&mut self.branches),
            closing: mem::take(&mut self.closing),
            names: OnceCell::new(),
            ..*self
        }
    }

    /// An error must not hide what has been changed before it.
    pub fn with_failure(mut self, error: Error) -> Result<Self> {
        if self.opening.is_empty() && self.outcomes.is_empty() && self.branches.is_empty() {
            return Err(error);
        }
        self.closing.push(Notice::Failure(error));
        Ok(self)
    }

    pub fn show(&self, ui: &Ui) {
        self.opening
            .iter()
            .for_each(|notice| self.show_notice(notice, ui));
        for outcome in &self.outcomes {
            match &outcome.fate {
                // A person has seen the table, and needs only what has come up since.
                Fate::Kept(_) if ui.is_terminal() => {}
                Fate::WouldRemove if ui.is_terminal() && !ui.is_quiet() => {}
                Fate::Kept(_) | Fate::KeptAfterAll(_) => self.show_kept(outcome, ui),
                Fate::WouldRemove => self.show_removal(outcome, Tense::Would, ui),
                Fate::Removed => self.show_removal(outcome, Tense::Did, ui),
                Fate::Failed(error) => {
                    ui.error(&cannot_remove(outcome, error));
                    // The failure came after the folder had gone.
                    if let Some(rescue) = &outcome.rescue {
                        self.show_undo_command(rescue, ui);
                    }
                }
            }
            if !outcome.goes() && !outcome.caches.is_empty() {
                self.show_caches(outcome, ui);
            }
            outcome.leftovers.iter().for_each(|error| ui.error(error));
        }
        self.branches
            .iter()
            .for_each(|outcome| self.show_branch(outcome, ui));
        self.closing
            .iter()
            .for_each(|notice| self.show_notice(notice, ui));
    }

    fn show_notice(&self, notice: &Notice, ui: &Ui) {
        match notice {
            Notice::Change(_) => ui.line(tagged(notice, ui)),
            Notice::Warning(text) if self.is_one_of_many => {
                ui.warn(format!("in {}: {text}", show(&self.repo)))
            }
            Notice::Warning(text) => ui.warn(text),
            Notice::Busy { .. } => ui.say(tagged(notice, ui)),
            Notice::Failure(error) if self.is_one_of_many => {
                ui.error(&in_repository(&self.repo, error))
            }
            Notice::Failure(error) => ui.error(error),
        }
    }

    fn show_caches(&self, outcome: &Outcome, ui: &Ui) {
        let verb = self.tense.pick("Deleted", "Would delete");
        if is_compact(ui) {
            let name = show_bytes(paths::name(&outcome.facts.root));
            return ui.say_wrapped(
                &format!("{verb} in {name}: {}", name_caches(&outcome.caches)),
                "  ",
            );
        }
        ui.line(tagged(
            format!("{verb} caches of worktree: {}", show(&outcome.facts.root)),
            ui,
        ));
        ui.line(tagged(
            format!("  for good: {}", name_caches(&outcome.caches)),
            ui,
        ));
    }

    fn show_branch(&self, outcome: &BranchOutcome, ui: &Ui) {
        let name = show_bytes(outcome.branch.name.as_bytes());
        if is_compact(ui) {
            return outcome
                .rescue
                .iter()
                .for_each(|rescue| self.show_briefly(&name, rescue, ui));
        }
        ui.line(tagged(
            format!(
                "{} branch: {name} (merged {})",
                self.tense.pick("Deleted", "Would delete"),
                outcome.branch.proof
            ),
            ui,
        ));
        outcome
            .rescue
            .iter()
            .for_each(|rescue| self.show_undo_command(rescue, ui));
    }

    /// Gives the names that the short lines have to tell apart.
    fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            let folders = self
                .outcomes
                .iter()
                .map(|outcome| paths::name(&outcome.facts.root));
            let branches = self
                .branches
                .iter()
                .map(|outcome| outcome.branch.name.as_bytes());
            folders.chain(branches).map(show_bytes).collect()
        })
    }

    /// A person has seen the table, and needs only the way back.
    fn show_briefly(&self, name: &str, rescue: &Entry, ui: &Ui) {
        let command = format!("{} wt-prune undo {}", self.git, rescue.id());
        let room = ui
            .width()
            .saturating_sub(width_of(&command) + 4)
            .clamp(12, 36);
        let name = pad_to_width(&shorten_among(name, self.names(), room), room);
        ui.line(format!(
            "{} {name}  {}",
            ui.paint(Tone::Good, "✓"),
            ui.paint(Tone::Dim, &command)
        ));
    }

    fn show_undo_command(&self, rescue: &Entry, ui: &Ui) {
        let expiry = rescue.expiry(self.policy.rescue_lifetime);
        ui.line(tagged(
            format!(
                "  undo with `{} wt-prune undo {}` ({expiry})",
                self.git,
                rescue.id()
            ),
            ui,
        ));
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
                reason.explain(outcome.facts.head.branch.as_deref(), &self.policy, self.now)
            );
            if let Some(remedy) = reason.remedy() {
                line += &format!(" ({remedy})");
            }
            ui.say(tagged(line, ui));
        }
    }

    fn show_removal(&self, outcome: &Outcome, tense: Tense, ui: &Ui) {
        let line = |text: String| ui.line(tagged(text, ui));
        let branch = outcome.facts.head.branch.as_deref().unwrap_or_default();
        if let Some(rescue) = outcome.rescue.as_ref().filter(|_| is_compact(ui)) {
            self.show_briefly(&show_bytes(paths::name(&outcome.facts.root)), rescue, ui);
        } else {
            line(format!(
                "{} worktree: {}",
                tense.pick("Removed", "Would remove"),
                show(&outcome.facts.root)
            ));
            if outcome.is_branch_deleted {
                line(format!(
                    "  {} branch {branch}",
                    tense.pick("deleted", "would delete")
                ));
            }
        }
        if let Some(error) = &outcome.branch_error {
            ui.warn(format!("the branch {branch} stays: {error}"));
        }
        if let Some(new_branch) = &outcome.new_branch {
            line(format!("  its commits are on the new branch {new_branch}"));
        }
        if let Some(rescue) = outcome.rescue.as_ref().filter(|_| !is_compact(ui)) {
            self.show_undo_command(rescue, ui);
        }
    }
}

fn is_compact(ui: &Ui) -> bool {
    ui.is_terminal() && !ui.is_quiet()
}

/// Caches of one name are told as one, and the largest comes first.
pub fn name_caches<'a>(caches: impl IntoIterator<Item = &'a Cache>) -> String {
    const MOST_NAMED: usize = 6;
    let mut by_name = BTreeMap::<_, u64>::new();
    for cache in caches {
        let is_compiled = cache
            .path
            .extension()
            .is_some_and(|extension| extension == "pyc");
        let name = if is_compiled {
            "*.pyc".into()
        } else {
            show_bytes(paths::name(&cache.path))
        };
        *by_name.entry(name).or_default() += cache.freeable;
    }
    let mut named = Vec::from_iter(by_name);
    named.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    let mut parts: Vec<_> = named
        .iter()
        .take(MOST_NAMED)
        .map(|(name, bytes)| format!("{name} ({})", size(*bytes)))
        .collect();
    parts.extend((named.len() > MOST_NAMED).then(|| format!("{} more", named.len() - MOST_NAMED)));
    listed(&parts)
}

pub fn in_repository(repo: &Path, error: &Error) -> Error {
    error.clone().wrap(format!("in {}", show(repo)))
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

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Change(text) | Self::Warning(text) => f.write_str(text),
            Self::Busy { repo, holder } => {
                write!(f, "Skipping {}: {holder} is at work there", show(repo))
            }
            Self::Failure(error) => error.fmt(f),
        }
    }
}
