//! `hook`: judges one tool call. To allow one starts no process, unless a checkpoint is due.

use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use super::checkpoints::{self, Coverage};
use super::decision::{Decision, Incident, Saved};
use crate::agents::{self, HookCall, ToolCall};
use crate::error::{Error, Hint, Result};
use crate::rescue::remains::Remains;
use crate::sys::clock::Clock;
use crate::sys::input;
use crate::sys::working_dir::WorkingDir;
use crate::worktree::expected::{self, ExpectedRoot, Surroundings};
use crate::worktree::gitlink::RootState;
use crate::worktree::sightings::Conversation;

/// A path that a call touches, where a worktree is expected.
struct Guarded {
    path: PathBuf,
    expected: ExpectedRoot,
}

/// Reads the payload from stdin. The agents let a call through on a panic, so one counts as a denial.
pub fn decide(coverage: Coverage, clock: Clock) -> Decision {
    match catch_unwind(|| read_and_judge(coverage, clock)) {
        Ok(Ok(decision)) => decision,
        Ok(Err(error)) => Decision::CannotJudge(error),
        Err(_) => Decision::CannotJudge(Error::new("the guard itself failed")),
    }
}

fn read_and_judge(coverage: Coverage, clock: Clock) -> Result<Decision> {
    if input::stdin_is_terminal() {
        return Err(Error::new("it reads an agent's payload on stdin").hint(Hint::CheckByHand));
    }
    let cwd = WorkingDir::of_this_process().or_as_the_shell_remembers();
    let payload = input::decode(input::read_stdin()?);
    match agents::read_hook_call(&payload, &cwd)? {
        Some(hook) => judge(hook, coverage, clock),
        None => Ok(Decision::Allow),
    }
}

fn judge(hook: HookCall, coverage: Coverage, clock: Clock) -> Result<Decision> {
    let mut conversation = hook
        .session
        .as_deref()
        .map(Conversation::of)
        .unwrap_or_default();
    let guarded = find_guarded(&hook, conversation.roots())?;
    let is_of_subagent = matches!(hook.call, ToolCall::SubagentReturned(_));
    for Guarded { path, expected } in &guarded {
        match &expected.state {
            RootState::Linked(dirs) => conversation.note(&expected.root, dirs, clock.now()),
            RootState::Broken(flaw) if is_of_subagent || !hook.has_run => {
                let remains = Remains::find(expected, flaw);
                let incident = Box::new(Incident {
                    hook,
                    path: path.clone(),
                    remains,
                });
                return Ok(if is_of_subagent {
                    Decision::TellParent(incident)
                } else {
                    Decision::Deny(incident)
                });
            }
            RootState::Broken(_) | RootState::Whole(_) => {}
        }
    }
    let is_due = match hook.call {
        ToolCall::Write(_) => hook.has_run,
        ToolCall::Shell { .. } => hook.has_run || coverage == Coverage::Full,
        ToolCall::SubagentReturned(_) => false,
    };
    if !is_due {
        return Ok(Decision::Allow);
    }
    Ok(Decision::Checkpointed(Box::new(save_checkpoints(
        hook, &guarded, coverage, clock,
    ))))
}

/// `seen` are the roots at which the conversation has seen a sound worktree.
fn find_guarded(hook: &HookCall, mut seen: Vec<PathBuf>) -> Result<Vec<Guarded>> {
    if let ToolCall::SubagentReturned(root) = &hook.call {
        seen.push(root.clone());
    }
    let around = Surroundings {
        cwd: hook.cwd.as_deref(),
        seen: &seen,
        built_in_shapes: &agents::worktree_places(),
        settings: None,
        may_write_cache: true,
    };
    let mut guarded = Vec::new();
    for (path, folder) in hook.call.places() {
        match expected::locate(folder, &around) {
            Ok(Some(expected)) => guarded.push(Guarded {
                path: path.into(),
                expected,
            }),
            Ok(None) => {}
            // A tool that has run must not be reported as failed.
            Err(_) if hook.has_run => {}
            Err(error) => return Err(error),
        }
    }
    Ok(guarded)
}

fn save_checkpoints(
    hook: HookCall,
    guarded: &[Guarded],
    coverage: Coverage,
    clock: Clock,
) -> Saved {
    let mut folders: Vec<&Path> = hook
        .call
        .places()
        .into_iter()
        .map(|(_, folder)| folder)
        .collect();
    let mut vanished = Vec::new();
    for Guarded { expected, .. } in guarded {
        if let RootState::Broken(flaw) = &expected.state {
            // Git would take such a folder for a part of the checkout above it.
            folders.retain(|folder| !folder.starts_with(&expected.root));
            vanished.extend(Remains::find(expected, flaw).repo);
        }
    }
    let done = checkpoints::save(&hook, &folders, &vanished, coverage, clock);
    Saved::new(hook, done, coverage, clock.now())
}
