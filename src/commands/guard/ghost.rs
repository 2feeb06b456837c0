//! The ghost rule: no tool works in a worktree that is not really there. It has no setting, and fails closed.

use std::path::PathBuf;

use jiff::Timestamp;

use super::events::{Event, EventKind};
use crate::agents::{self, HookCall, Moment, ToolCall};
use crate::error::Result;
use crate::rescue::remains::Remains;
use crate::sys::mounts;
use crate::text::{cite, for_json, quote, show};
use crate::worktree::checkout::Checkout;
use crate::worktree::expected::{self, ExpectedRoot, Surroundings};
use crate::worktree::gitlink::{Flaw, RootState};
use crate::worktree::sightings::Conversation;

/// A path that a call touches, in a worktree that is not really there.
pub struct Ghost {
    path: PathBuf,
    pub expected: ExpectedRoot,
    flaw: Flaw,
}

/// A ghost, with what is left of its worktree.
pub struct Incident {
    path: PathBuf,
    pub remains: Remains,
}

/// The worktrees that a call touches.
#[derive(Default)]
pub struct Touched {
    pub ghosts: Vec<Ghost>,
    pub sound: Vec<Checkout>,
}

/// The sound worktrees are remembered, so that they are missed later.
pub fn find(hook: &HookCall, now: Timestamp) -> Result<Touched> {
    let mut touched = Touched::default();
    let places = hook.call.places();
    if places.is_empty() {
        return Ok(touched);
    }
    let mut conversation = hook
        .session
        .as_deref()
        .map(Conversation::of)
        .unwrap_or_default();
    let mut seen = conversation.roots();
    // The response of a tool names a worktree. The end of a subagent names only some folder.
    if let ToolCall::SubagentReturned(root) = &hook.call
        && hook.moment.is_after_tool()
    {
        seen.push(root.clone());
    }
    let around = Surroundings {
        cwd: hook.cwd.as_deref(),
        seen: &seen,
        built_in_shapes: &agents::worktree_places(),
        settings: None,
        may_write_cache: true,
    };
    for (path, folder) in places {
        let expected = match expected::locate(folder, &around) {
            // A tool that has run must not be reported as failed.
            Err(_) if hook.moment != Moment::BeforeTool => None,
            other => other?,
        };
        let Some(expected) = expected else { continue };
        match expected.state.clone() {
            RootState::Linked(dirs) => {
                conversation.note(&expected.root, &dirs, now);
                touched.sound.push(Checkout {
                    root: expected.root,
                    dirs,
                });
            }
            RootState::Broken(flaw) => touched.ghosts.push(Ghost {
                path: path.into(),
                expected,
                flaw,
            }),
            RootState::Whole(_) => {}
        }
    }
    Ok(touched)
}

impl Ghost {
    pub fn investigate(&self) -> Incident {
        Incident {
            path: self.path.clone(),
            remains: Remains::find(&self.expected, &self.flaw),
        }
    }

    /// A container may mount a worktree without its repository. Edits then reach the real worktree, and git refuses
    /// to run, so nothing is at stake. Gives the warning for that case.
    pub fn warning_if_only_mounted(&self) -> Option<String> {
        let root = &self.expected.root;
        let repository = self
            .flaw
            .absent_repository()
            .filter(|_| mounts::is_mount_point(root))?;
        Some(format!(
            "git wt-guard: the worktree {} is mounted here without its repository {}. Edits reach it, but git does not \
             work and no checkpoint is saved. To have both, mount the repository at that path too.",
            cite(root),
            cite(repository)
        ))
    }
}

impl Incident {
    pub fn denial(&self, hook: &HookCall) -> String {
        let remains = &self.remains;
        let preposition = if matches!(hook.call, ToolCall::Write(_)) {
            "to"
        } else {
            "in"
        };
        let elsewhere = remains
            .repo
            .as_ref()
            .map_or("DIR".into(), |repo| quote(repo.home()));
        let mut lines = vec![
            format!(
                "git wt-guard: DENIED {} {preposition} {}",
                hook.tool,
                show(&self.path)
            ),
            format!(
                "Why: {}. Work done there would be lost, or would land in another checkout.",
                remains.problem()
            ),
        ];
        match (remains.flaw.absent_repository(), &remains.repo) {
            (None, _) => {}
            (Some(_), Some(repo)) if remains.admin.is_some() => lines.push(format!(
                "Its repository has moved to {}, and only the link between the two is cut.",
                cite(repo.home())
            )),
            (Some(repository), _) => lines.push(format!(
                "Its whole repository {} is out of sight. If this is a container, ask the person to mount that at the \
                 same path too; nothing else is wrong then. If it has moved, `git wt-guard restore {}` in its new place \
                 links the two again.",
                cite(repository),
                quote(&remains.root)
            )),
        }
        lines.extend([
            format!("Commits: {}.", remains.whereabouts()),
            "To recover, run this command on its own, then try again:".into(),
            format!("    {}", remains.recovery_command()),
            format!("If the worktree was retired on purpose, leave it with a lone `cd {elsewhere}` and ask where to work."),
        ]);
        if matches!(remains.flaw, Flaw::Foreign { .. }) {
            lines.push("If the repository that is there now is meant to stay, do not restore: work in it from a new conversation.".into());
        }
        lines.join("\n")
    }

    pub fn warning_for_parent(&self) -> String {
        format!(
            "git wt-guard: this subagent may have lost work, whatever it reported: {}; {}. To recover, run: {}",
            self.remains.problem(),
            self.remains.whereabouts(),
            self.remains.recovery_command()
        )
    }

    pub fn event(&self, kind: EventKind, hook: &HookCall, now: Timestamp) -> Event {
        let remains = &self.remains;
        Event {
            path: Some(for_json(&self.path)),
            root: Some(for_json(&remains.root)),
            state: remains.flaw.name().into(),
            branch: remains.branch().map(str::to_owned),
            hint: Some(remains.recovery_command().to_string()),
            common_dir: remains.repo.as_ref().map(|repo| repo.common_dir.clone()),
            ..Event::of(kind, hook, remains.problem(), now)
        }
    }
}
