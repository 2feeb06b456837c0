//! `hook`: judges one tool call. To allow one starts no process.

use std::collections::HashSet;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use super::decision::{Decision, Incident, Saved};
use crate::agents::{self, HookCall, ToolCall};
use crate::error::{Error, Hint, Result};
use crate::git::handover::Handover;
use crate::rescue::checkpoint;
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
pub fn decide(clock: Clock) -> Decision {
    match catch_unwind(|| read_and_judge(clock)) {
        Ok(Ok(decision)) => decision,
        Ok(Err(error)) => Decision::CannotJudge(error),
        Err(_) => Decision::CannotJudge(Error::new("the guard itself failed")),
    }
}

fn read_and_judge(clock: Clock) -> Result<Decision> {
    if input::stdin_is_terminal() {
        return Err(Error::new("it reads an agent's payload on stdin").hint(Hint::CheckByHand));
    }
    let cwd = WorkingDir::of_this_process().or_as_the_shell_remembers();
    let payload = input::decode(input::read_stdin()?);
    match agents::read_hook_call(&payload, &cwd)? {
        Some(hook) => judge(hook, clock),
        None => Ok(Decision::Allow),
    }
}

fn judge(hook: HookCall, clock: Clock) -> Result<Decision> {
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
    if hook.has_run && !is_of_subagent {
        return Ok(Decision::Checkpointed(save_checkpoints(
            &hook.call, &guarded, clock,
        )));
    }
    Ok(Decision::Allow)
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

fn save_checkpoints(call: &ToolCall, guarded: &[Guarded], clock: Clock) -> Vec<Saved> {
    let _handover = Handover::start(clock.now());
    let written = match call {
        ToolCall::Write(files) => files.as_slice(),
        _ => &[],
    };
    let mut done = HashSet::new();
    let mut saved = Vec::new();
    for Guarded { expected, .. } in guarded {
        if let RootState::Linked(dirs) = &expected.state
            && done.insert(&expected.root)
        {
            saved.push(save_checkpoint(
                &expected.root,
                &dirs.git_dir,
                written,
                clock,
            ));
        }
    }
    saved
}

/// A checkpoint never fails the tool call.
fn save_checkpoint(root: &Path, admin: &Path, written: &[PathBuf], clock: Clock) -> Saved {
    match catch_unwind(|| checkpoint::save(root, admin, written, clock)) {
        Ok(Ok(too_large)) => Saved::AllBut { too_large },
        Ok(Err(error)) => Saved::Nothing(error),
        Err(_) => Saved::Nothing(Error::new("the guard itself failed")),
    }
}
