//! Which agents have our hook, and whether it would run.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::programs;
use crate::agents::{Agent, AgentName, HookCommand};
use crate::sys::input;
use crate::text::show;

pub struct InstalledHook {
    pub agent: &'static str,
    pub file: PathBuf,
    /// The checkout whose settings have it. The user's own have none.
    pub project: Option<PathBuf>,
    pub saves_checkpoints: bool,
    pub state: HookState,
}

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum HookState {
    Working,
    /// It runs, but it is not the entry that this release writes.
    Outdated,
    #[strum(serialize = "broken")]
    ProgramGone(String),
    /// The agent will not run it, for this reason.
    #[strum(serialize = "broken")]
    Disabled(String),
}

/// Looks in the user's settings of each agent, and in those of the checkout at `project`.
pub fn installed(project: Option<&Path>) -> Vec<InstalledHook> {
    let mut hooks = Vec::new();
    for agent in AgentName::all().iter().map(|name| name.agent()) {
        let users_folder = agent.users_folder();
        if let Some(folder) = &users_folder {
            hooks.extend(in_folder(agent, folder));
        }
        if let Some(root) = project {
            let folder = root.join(agent.project_folder());
            // The home folder may be a checkout.
            let of_project =
                in_folder(agent, &folder).filter(|_| users_folder.as_ref() != Some(&folder));
            hooks.extend(of_project.map(|hook| InstalledHook {
                project: Some(root.into()),
                ..hook
            }));
        }
    }
    hooks
}

fn in_folder(agent: &dyn Agent, folder: &Path) -> Option<InstalledHook> {
    let file = folder.join(agent.wiring().file());
    let (saves_checkpoints, state) = match agent.wiring().installed(&file) {
        Ok(None) => return None,
        Ok(Some(command)) => (
            command.features.checkpoints,
            state_of(agent, folder, &file, &command),
        ),
        // Settings that cannot be read concern us only if they were meant to run the hook.
        Err(error) => {
            let text = input::decode(input::read(&file, input::LARGE).ok()?);
            text.find("wt-guard")?;
            (
                false,
                HookState::Disabled(format!("{} cannot be read ({error})", show(&file))),
            )
        }
    };
    Some(InstalledHook {
        agent: agent.name(),
        file,
        project: None,
        saves_checkpoints,
        state,
    })
}

fn state_of(agent: &dyn Agent, folder: &Path, file: &Path, command: &HookCommand) -> HookState {
    if let Some(program) = missing_program(command) {
        return HookState::ProgramGone(program);
    }
    if let Some(why) = agent.why_hooks_are_off(folder) {
        return HookState::Disabled(why);
    }
    let mut current = command.clone();
    current.features.rules = true;
    match agent.wiring().would_change(file, Some(&current)) {
        Ok(false) => HookState::Working,
        _ => HookState::Outdated,
    }
}

fn missing_program(command: &HookCommand) -> Option<String> {
    const OURS: &str = "git-wt-guard";
    match &command.program[..] {
        [path] if path.starts_with('/') => {
            (!programs::can_run(Path::new(path))).then(|| path.clone())
        }
        // Somebody has written it by hand, with `~` or a variable that only the agent's shell can read.
        [path] if path != OURS => None,
        _ => programs::on_the_path(OURS).is_empty().then(|| OURS.into()),
    }
}
