//! The run as log lines, as a table for a terminal, or as JSON.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::plan::Reason;
use super::policy::Policy;
use super::survey::Facts;
use crate::error::Error;
use crate::git::repo::Repo;
use crate::rescue::Rescue;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::lock::Holder;
use crate::sys::paths::{self, quote, show};
use crate::sys::process::Table;
use crate::sys::words::{age, count, size};
use crate::ui::{Tone, Ui, error_json};

/// Log readers look for this.
const TAG: &str = "[agent-worktree-prune]";

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Removed,
    WouldRemove,
    Kept,
    Failed,
}

pub struct Outcome {
    pub facts: Facts,
    pub reasons: Vec<Reason>,
    pub action: Action,
    /// The plan was to remove it.
    pub was_planned: bool,
    pub deletes_branch: bool,
    pub rescue: Option<Rescue>,
    pub left_branch: Option<String>,
    pub error: Option<Error>,
}

/// In the order of the summary line. A dry run counts what would go.
#[derive(Default, serde::Serialize)]
struct Counters {
    removed_worktrees: usize,
    removed_branches: usize,
    skipped_active: usize,
    skipped_dirty: usize,
    skipped_recent: usize,
}

pub struct Report<'a> {
    ui: &'a Ui,
    repo: PathBuf,
    idle: Duration,
    bases: BTreeSet<String>,
    counters: Counters,
    freed: u64,
    unreadable: usize,
    has_warned: bool,
    worktrees: Vec<Value>,
    events: Vec<String>,
    errors: Vec<Value>,
}

impl<'a> Report<'a> {
    pub fn new(idle: Duration, ui: &'a Ui) -> Self {
        Self {
            ui,
            repo: PathBuf::new(),
            idle,
            bases: BTreeSet::new(),
            counters: Counters::default(),
            freed: 0,
            unreadable: 0,
            has_warned: false,
            worktrees: Vec::new(),
            events: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.worktrees.is_empty() && self.events.is_empty()
    }

    pub fn begin(&mut self, repo: &Repo, policy: &Policy) {
        (self.repo, self.idle) = (repo.path(), policy.idle);
        self.bases.extend(policy.base.name.clone());
    }

    fn tagged(&self, text: &str) -> String {
        if self.ui.is_terminal() {
            text.into()
        } else {
            format!("{TAG} {text}")
        }
    }

    pub fn failure(&mut self, path: &Path, error: Error) {
        self.ui.error(&error);
        self.errors
            .push(json!({"path": paths::text(path), "error": error_json(&error)}));
    }

    /// A change besides the removals, which even `-q` tells of.
    pub fn event(&mut self, text: String) {
        self.ui.line(self.tagged(&text));
        self.events.push(text);
    }

    pub fn busy(&mut self, holder: &Holder) {
        let text = format!("Skipping {}: {holder} is at work there", show(&self.repo));
        self.ui.say(self.tagged(&text));
        self.events.push(text);
    }

    pub fn processes(&mut self, table: Option<&Table>, policy: &Policy) {
        self.unreadable = self.unreadable.max(table.map_or(0, Table::unreadable));
        if table.is_none() && !std::mem::replace(&mut self.has_warned, true) {
            let result = if policy.strict {
                "everything is kept"
            } else {
                "a worktree in use could be removed; --strict keeps them all"
            };
            self.ui
                .warn(format!("this host has no process table, so {result}"));
        }
    }

    /// The table that a person sees before being asked.
    pub fn plan(&self, outcomes: &[Outcome], policy: &Policy) {
        let (ui, now) = (self.ui, Timestamp::now());
        if !ui.is_terminal() || ui.flags.quiet || outcomes.is_empty() {
            return;
        }
        let mut rows = Vec::new();
        for Outcome {
            facts,
            reasons,
            deletes_branch,
            ..
        } in outcomes
        {
            let near = facts.root.strip_prefix(&self.repo).map(Path::to_owned);
            let near = near.or_else(|_| {
                facts
                    .root
                    .strip_prefix(paths::parent(&self.repo))
                    .map(|rest| Path::new("..").join(rest))
            });
            let (idle, disk) = facts
                .contents
                .as_ref()
                .map_or(("-".into(), "-".into()), |it| {
                    (age(it.last_used, now), size(it.size))
                });
            let branch = facts.head.branch.clone().unwrap_or(
                if facts.head.commit.is_some() {
                    "(detached)"
                } else {
                    "-"
                }
                .into(),
            );
            let mut start = vec![
                show(near.as_deref().unwrap_or(&facts.root)),
                branch,
                idle,
                disk,
            ];
            let verdicts = reasons.iter().map(|reason| {
                let remedy = reason
                    .remedy()
                    .map(|remedy| ui.paint(Tone::Dim, &format!(" ({remedy})")))
                    .unwrap_or_default();
                format!(
                    "{}: {}{remedy}",
                    ui.paint(Tone::Warn, reason.name()),
                    reason.explain(policy, now)
                )
            });
            let removal = reasons.is_empty().then(|| {
                ui.paint(
                    Tone::Good,
                    if *deletes_branch {
                        "remove, with its branch"
                    } else {
                        "remove"
                    },
                )
            });
            for verdict in verdicts.chain(removal) {
                rows.push(
                    [
                        std::mem::replace(&mut start, vec![String::new(); 4]),
                        vec![verdict],
                    ]
                    .concat(),
                );
            }
        }
        ui.say(format!(
            "{} (base {})",
            ui.paint(Tone::Strong, &show(&self.repo)),
            policy.base.name.as_deref().unwrap_or("none")
        ));
        ui.table(&["WORKTREE", "BRANCH", "IDLE", "SIZE", "VERDICT"], rows);
    }

    pub fn outcomes(&mut self, outcomes: Vec<Outcome>, policy: &Policy) {
        for outcome in outcomes {
            self.count(&outcome);
            self.tell(&outcome, policy);
            let Outcome {
                facts,
                reasons,
                action,
                deletes_branch,
                rescue,
                left_branch,
                error,
                ..
            } = outcome;
            self.worktrees.push(json!({
                "repo": paths::text(&self.repo),
                "path": paths::text(&facts.root),
                "branch": facts.head.branch,
                "action": action,
                "reasons": reasons.iter().map(Reason::name).collect::<Vec<_>>(),
                "details": reasons.iter().map(|reason| reason.explain(policy, Timestamp::now())).collect::<Vec<_>>(),
                "rescue": rescue.as_ref().map(Rescue::id),
                "expires": rescue.and_then(|rescue| rescue.expiry(policy.lifetime)),
                "branch_removed": deletes_branch,
                "branch_created": left_branch,
            }));
            if let Some(error) = error {
                self.failure(
                    &facts.root,
                    Error {
                        message: format!("cannot remove {}: {error}", show(&facts.root)),
                        ..error
                    },
                );
            }
        }
    }

    fn count(&mut self, outcome: &Outcome) {
        let has = |names: &[&str]| {
            outcome
                .reasons
                .iter()
                .any(|reason| names.contains(&reason.name()))
        };
        let counters = &mut self.counters;
        counters.removed_branches += usize::from(outcome.deletes_branch);
        match outcome.action {
            Action::Removed | Action::WouldRemove => {
                counters.removed_worktrees += 1;
                let saved = outcome
                    .rescue
                    .as_ref()
                    .filter(|_| self.ui.is_terminal())
                    .map_or(0, |rescue| files::tree_size(&rescue.files()));
                self.freed += outcome
                    .facts
                    .contents
                    .as_ref()
                    .map_or(0, |contents| contents.size.saturating_sub(saved));
            }
            _ if has(&["current", "live"]) => counters.skipped_active += 1,
            _ if has(&["recent"]) => counters.skipped_recent += 1,
            _ if has(&["dirty", "ignored"]) => counters.skipped_dirty += 1,
            _ => {}
        }
    }

    fn tell(&self, outcome: &Outcome, policy: &Policy) {
        let (ui, path) = (self.ui, show(&outcome.facts.root));
        match (outcome.action, outcome.reasons.first()) {
            (Action::Removed, _) => ui.line(self.tagged(&format!("Removed worktree: {path}"))),
            (Action::WouldRemove, _) if !ui.is_terminal() || ui.flags.quiet => {
                ui.line(self.tagged(&format!("Would remove worktree: {path}")))
            }
            // A person has seen the table, and needs only what has come up since.
            (Action::Kept, Some(reason)) if !ui.is_terminal() || outcome.was_planned => {
                let kind = match reason {
                    _ if outcome.facts.is_current => "active cwd",
                    _ if outcome
                        .reasons
                        .iter()
                        .any(|reason| matches!(reason, Reason::Live(_))) =>
                    {
                        "live process"
                    }
                    other => other.name(),
                };
                ui.say(self.tagged(&format!("Skipping {kind} worktree: {path}")));
                for reason in &outcome.reasons {
                    let remedy = reason
                        .remedy()
                        .map(|remedy| format!(" ({remedy})"))
                        .unwrap_or_default();
                    ui.say(self.tagged(&format!(
                        "  {}: {}{remedy}",
                        reason.name(),
                        reason.explain(policy, Timestamp::now())
                    )));
                }
                return;
            }
            _ => return,
        }
        if let Some(branch) = outcome
            .facts
            .head
            .branch
            .as_ref()
            .filter(|_| outcome.deletes_branch)
        {
            ui.line(self.tagged(&format!(
                "  {} branch {branch}",
                ui.tense("deleted", "would delete")
            )));
        }
        if let Some(branch) = &outcome.left_branch {
            ui.line(self.tagged(&format!("  its commits are on the new branch {branch}")));
        }
        if let Some(rescue) = &outcome.rescue {
            let is_here = Repo::discover(None).is_ok_and(|here| here.path() == self.repo);
            let git = if is_here {
                "git".into()
            } else {
                format!("git -C {}", quote(&self.repo))
            };
            ui.line(self.tagged(&format!(
                "  undo with `{git} wt-prune undo {}` ({})",
                rescue.id(),
                rescue.kept_until(policy.lifetime)
            )));
        }
    }

    /// Prints the summary, and returns the exit status.
    pub fn finish(self) -> u8 {
        let ui = self.ui;
        let base = if self.bases.is_empty() {
            "none".into()
        } else {
            Vec::from_iter(self.bases.iter().map(String::as_str)).join("|")
        };
        let idle = self.idle.to_std().map(|idle| idle.as_secs() / 60);
        let mut summary = json!({"base": base, "idle_minutes": idle});
        summary
            .as_object_mut()
            .zip(json!(self.counters).as_object())
            .into_iter()
            .for_each(|(all, more)| all.extend(more.clone()));
        if self.unreadable > 0 {
            let unseen = count(self.unreadable, "process");
            ui.say(self.tagged(&format!(
                "Could not inspect {unseen}, which matters only for a worktree of another user"
            )));
        }
        if ui.is_terminal() {
            let Counters {
                removed_worktrees: gone,
                removed_branches: branches,
                ..
            } = self.counters;
            let (verb, frees) = (
                ui.tense("Removed", "Would remove"),
                ui.tense("freed", "freeing"),
            );
            let kept = self.worktrees.len() - gone;
            ui.say(match gone {
                0 => format!("Nothing removed; kept {}.", count(kept, "worktree")),
                _ => format!(
                    "{verb} {} and {}, {frees} {}; kept {kept}.",
                    count(gone, "worktree"),
                    count(branches, "branch"),
                    size(self.freed)
                ),
            });
        } else {
            let pair = |(key, value): (&String, &Value)| match value {
                Value::String(text) => format!("{key}={text}"),
                Value::Null => format!("{key}=never"),
                number => format!("{key}={number}"),
            };
            ui.say(format!(
                "{TAG} Summary: {}",
                summary
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(pair)
                    .collect::<Vec<_>>()
                    .join(", ")
            ));
        }
        summary["unreadable_processes"] = self.unreadable.into();
        let ok = self.errors.is_empty();
        ui.json(|| json!({"ok": ok, "worktrees": self.worktrees, "summary": summary, "events": self.events, "errors": self.errors}));
        u8::from(!ok)
    }
}
