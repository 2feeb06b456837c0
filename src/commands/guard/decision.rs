//! What the hook answers.
//!
//! The agents let a call through on exit 1 and on an empty stderr. So a denial is always exit 2 with a reason.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::checkpoints::{Checkpointed, Coverage, describe_loss};
use super::events::{self, Event, EventKind};
use crate::agents::{self, HookCall, ToolCall};
use crate::error::Error;
use crate::git::repo::Repo;
use crate::rescue::remains::Remains;
use crate::sys::working_dir::WorkingDir;
use crate::text::{brief, for_json, quote, show};
use crate::ui::Ui;
use crate::worktree::gitlink::Flaw;
use crate::worktree::sightings;

const SKIPS_SHOWN: usize = 10;
const LONGEST_REASON: usize = 300;

pub enum Decision {
    Allow,
    Checkpointed(Box<Saved>),
    TellParent(Box<Incident>),
    Deny(Box<Incident>),
    CannotJudge(Error),
}

/// What has come of the checkpoints around a call.
pub struct Saved {
    hook: HookCall,
    done: Checkpointed,
    /// The lines that go into the model's context.
    for_model: Vec<String>,
    for_log: Vec<Event>,
}

/// A call that has met a worktree which is not really there.
pub struct Incident {
    pub hook: HookCall,
    pub path: PathBuf,
    pub remains: Remains,
}

impl Decision {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Allow | Self::Checkpointed(_) | Self::TellParent(_) => 0,
            Self::Deny(_) | Self::CannotJudge(_) => 2,
        }
    }

    pub fn show(&self, ui: &Ui) {
        match self {
            Self::Allow => {}
            Self::Checkpointed(saved) => saved.show(ui),
            Self::TellParent(incident) => {
                tell_model(&incident.hook, &incident.warning_for_parent(), ui)
            }
            Self::Deny(incident) => ui.stderr_line(incident.denial()),
            Self::CannotJudge(error) => {
                ui.error(
                    &error
                        .clone()
                        .wrap("git wt-guard denies this call, because it cannot judge it"),
                );
            }
        }
    }

    /// Writes the event log, and starts the user's notifier.
    pub fn record(&self, now: Timestamp) {
        match self {
            Self::Allow => {}
            Self::Checkpointed(saved) => saved.for_log.iter().cloned().for_each(events::log),
            Self::TellParent(incident) => incident.record(EventKind::Reported, now),
            Self::Deny(incident) => incident.record(EventKind::Denied, now),
            Self::CannotJudge(error) => {
                let event = Event {
                    time: now,
                    state: "unreadable".into(),
                    message: error.to_string(),
                    ..Event::default()
                };
                let repo = Repo::of_caller(&WorkingDir::of_this_process()).ok();
                events::record(event, repo.as_ref().map(|repo| repo.common_dir.as_path()));
            }
        }
    }
}

fn tell_model(hook: &HookCall, text: &str, ui: &Ui) {
    match agents::context_for_model(&hook.event, text) {
        Ok(reply) => ui.document(reply),
        Err(error) => ui.error(&error),
    }
}

impl Saved {
    /// A failure is logged once in a conversation, and told once. Not every agent listens before a tool has run.
    pub fn new(hook: HookCall, done: Checkpointed, coverage: Coverage, now: Timestamp) -> Self {
        let may_tell = coverage == Coverage::Full && hook.has_run;
        let mut for_model = Vec::new();
        if may_tell {
            for_model.extend(done.lost.iter().filter_map(describe_loss));
        }
        let mut for_log = Vec::new();
        let is_news = |what: &str, root: &Path| {
            sightings::is_news(hook.session.as_deref(), &format!("{what} {}", show(root)))
        };
        for (root, error) in &done.failures {
            if may_tell && is_news("told of a failed checkpoint", root) {
                let why = brief(&error.to_string(), LONGEST_REASON);
                for_model.push(format!("git wt-guard: no checkpoint was saved in {}, so work that is lost there may not come back: {why}", show(root)));
            }
            if is_news("logged a failed checkpoint", root) {
                for_log.push(Event {
                    time: now,
                    event: EventKind::CheckpointFailed,
                    session: hook.session.clone(),
                    tool: Some(hook.tool.clone()),
                    path: Some(for_json(root)),
                    root: Some(for_json(root)),
                    state: "sound".into(),
                    message: error.to_string(),
                    ..Event::default()
                });
            }
        }
        Self {
            hook,
            done,
            for_model,
            for_log,
        }
    }

    fn show(&self, ui: &Ui) {
        for (path, why) in self.done.skipped.iter().take(SKIPS_SHOWN) {
            ui.note(format!("the checkpoint skips {}: {why}", show(path)));
        }
        for (_, error) in &self.done.failures {
            ui.warn(format!("no checkpoint was saved: {error}"));
        }
        if !self.for_model.is_empty() {
            tell_model(&self.hook, &self.for_model.join("\n"), ui);
        }
    }
}

impl Incident {
    fn denial(&self) -> String {
        let remains = &self.remains;
        let preposition = if matches!(self.hook.call, ToolCall::Shell { .. }) {
            "in"
        } else {
            "to"
        };
        let elsewhere = remains
            .repo
            .as_ref()
            .map_or("DIR".into(), |repo| quote(repo.home()));
        let mut lines = vec![
            format!(
                "git wt-guard: DENIED {} {preposition} {}",
                self.hook.tool,
                show(&self.path)
            ),
            format!(
                "Why: {}. Work done there would be lost, or would land in another checkout.",
                remains.problem()
            ),
            format!("Commits: {}.", remains.whereabouts()),
            "To recover, run this command on its own, then try again:".into(),
            format!("    {}", remains.recovery_command()),
            format!(
                "If the worktree was retired on purpose, leave it with a lone `cd {elsewhere}` and ask where to work."
            ),
        ];
        if matches!(remains.flaw, Flaw::Foreign { .. }) {
            lines.push("If the repository that is there now is meant to stay, do not restore: work in it from a new conversation.".into());
        }
        lines.join("\n")
    }

    fn warning_for_parent(&self) -> String {
        format!(
            "git wt-guard: this subagent may have lost work, whatever it reported: {}; {}. To recover, run: {}",
            self.remains.problem(),
            self.remains.whereabouts(),
            self.remains.recovery_command()
        )
    }

    fn record(&self, kind: EventKind, now: Timestamp) {
        let remains = &self.remains;
        let event = Event {
            time: now,
            event: kind,
            session: self.hook.session.clone(),
            tool: Some(self.hook.tool.clone()),
            path: Some(for_json(&self.path)),
            root: Some(for_json(&remains.root)),
            state: remains.flaw.name().into(),
            branch: remains.branch().map(str::to_owned),
            message: remains.problem(),
            hint: Some(remains.recovery_command().to_string()),
        };
        events::record(
            event,
            remains.repo.as_ref().map(|repo| repo.common_dir.as_path()),
        );
    }
}
