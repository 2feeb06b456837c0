//! The steps of a shell command that matter to the rules and to checkpoints.

use std::path::PathBuf;

/// Its paths are real, but for a symlink that is itself removed or moved.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Creates or changes a file.
    Writes(PathBuf),
    /// Removes a file, or a folder with all that is below it.
    Removes(PathBuf),
    Moves(PathBuf),
    /// Removes some of what is below a folder.
    RemovesBelow(PathBuf),
    AddsWorktree(PathBuf),
    /// Removes, moves or resets something that we cannot name.
    EndangersUnknown,
    /// Removes worktrees that we cannot name, of the repository at this folder.
    RemovesSomeWorktree(PathBuf),
    /// Runs a git command that changes the HEAD, the index or the files of the checkout at `folder`.
    ChangesCheckout {
        folder: PathBuf,
        verb: String,
    },
    Stash {
        folder: PathBuf,
        step: StashStep,
    },
    /// Runs `git alternates-fix --release` for a folder.
    Releases(PathBuf),
    /// Does what only the person should, such as `git fresh allow`.
    LowersGuard,
    /// Runs something that may change anything.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StashStep {
    Push {
        with_untracked: bool,
    },
    /// Each has the entry's position, where the newest is 0.
    Apply(usize),
    Pop(usize),
    Drop(usize),
    Clear,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    /// They are in the order of the text. Each branch of a condition counts as taken.
    pub effects: Vec<Effect>,
    /// Each argument that may be a path. What we cannot name has often come from one of them.
    pub mentioned: Vec<PathBuf>,
}

impl Script {
    pub fn unknown() -> Self {
        Self {
            effects: vec![Effect::Unknown],
            mentioned: Vec::new(),
        }
    }

    pub fn only_reads(&self) -> bool {
        self.effects.is_empty()
    }

    pub fn runs_git(&self, verbs: &[&str]) -> bool {
        let is_one = |effect: &Effect| matches!(effect, Effect::ChangesCheckout { verb, .. } if verbs.contains(&verb.as_str()));
        self.effects.iter().any(is_one)
    }

    pub fn may_remove_a_folder(&self) -> bool {
        self.effects.iter().any(|effect| {
            matches!(
                effect,
                Effect::Removes(_)
                    | Effect::Moves(_)
                    | Effect::RemovesBelow(_)
                    | Effect::RemovesSomeWorktree(_)
                    | Effect::EndangersUnknown
            )
        })
    }

    /// Whether git may put a file back as it had it.
    pub fn discards_changes(&self) -> bool {
        self.runs_git(&[
            "checkout",
            "checkout-index",
            "clean",
            "read-tree",
            "reset",
            "restore",
            "switch",
        ]) || self.effects.contains(&Effect::EndangersUnknown)
    }
}
