//! The built-in shapes: the places where worktrees are expected.

use std::path::PathBuf;

use super::known::agents;
use crate::sys::paths;

/// These are the places of tools that start agents, for which we install no hook.
const OF_DISPATCHERS: [&str; 5] = [
    ".omc/agent-worktrees/*",
    ".omx/agent-worktrees/*",
    "/private/tmp/*-*-wt",
    "/tmp/*-*-wt",
    // It lies in a folder for temporary files, which cron may not know.
    "vibe-kanban/worktrees/*",
];

/// People keep worktrees of their own in `.worktrees` and `<repository>.worktrees`, and so does Copilot.
const OF_PEOPLE: &str = "*.worktrees/*";

/// Gives the places that an agent's tool owns.
pub fn places_of_tools() -> Vec<PathBuf> {
    let mut places: Vec<_> = agents().flat_map(|agent| agent.worktree_places()).collect();
    places.extend(OF_DISPATCHERS.map(PathBuf::from));
    places.extend(paths::home().map(|home| home.join("conductor/workspaces/*/*")));
    places.extend(
        paths::from_variable_or_home("T3CODE_HOME", ".t3").map(|home| home.join("worktrees/*/*")),
    );
    places
}

pub fn worktree_places() -> Vec<PathBuf> {
    let mut places = places_of_tools();
    places.push(OF_PEOPLE.into());
    places
}
