//! What the hook answers.
//!
//! The agents let a call through on exit 1 and on an empty stderr. So a denial is always exit 2 with a reason.

use std::path::PathBuf;

use jiff::Timestamp;

use super::events::{self, Event, EventKind};
use crate::agents::{self, HookCall, ToolCall};
use crate::error::Error;
use crate::git::repo::Repo;
use crate::rescue::remains::Remains;
use crate::sys::working_dir::WorkingDir;
use crate::text::{for_json, quote, show};
use crate::ui::Ui;
use crate::worktree::gitlink::Flaw;

pub enum Decision {
    Allow,
    Checkpointed(Vec<Saved>),
    TellParent(Box<Incident>),
    Deny(Box<Incident>),
    CannotJudge(Error),
}

/// How much of one worktree a checkpoint holds.
pub enum Saved {
    AllBut { too_large: Vec<PathBuf> },
    Nothing(Error),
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
            Self::Checkpointed(worktrees) => worktrees.iter().for_each(|saved| saved.show(ui)),
            Self::TellParent(incident) => {
                match agents::context_for_model(&incident.warning_for_parent()) {
                    Ok(reply) => ui.document(reply),
                    Err(error) => ui.error(&error),
                }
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
            Self::Allow | Self::Checkpointed(_) => {}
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

impl Saved {
    fn show(&self, ui: &Ui) {
        match self {
            Self::AllBut { too_large } => {
                for path in too_large {
                    ui.note(format!(
                        "the checkpoint skips {}: it is too large",
                        show(path)
                    ));
                }
            }
            Self::Nothing(error) => ui.warn(format!("no checkpoint was saved: {error}")),
        }
    }
}

impl Incident {
    fn denial(&self) -> String {
        let remains = &self.remains;
        let preposition = if matches!(self.hook.call, ToolCall::Shell(_)) {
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
