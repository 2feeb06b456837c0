//! Notes which linked worktrees a call uses and what it writes there, for `git wt-prune`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::agents::shell::{Effect, Script};
use crate::agents::{HookCall, ToolCall};
use crate::sys::identity;
use crate::worktree::activity;
use crate::worktree::checkout::Checkout;

/// A command that names more worktrees than this only looks over them, as a listing does.
const MOST_NAMED: usize = 3;

/// `sound` are the linked worktrees in which the call starts or writes. No failure here is an error.
pub fn note(hook: &HookCall, script: Option<&Script>, sound: &[Checkout]) {
    let mut written: Vec<&Path> = Vec::new();
    let mut named = BTreeMap::new();
    match (&hook.call, script) {
        (ToolCall::Write(files), _) => written.extend(files.iter().map(|file| file.path.as_path())),
        // To name a worktree in order to prune it is no use of it.
        (ToolCall::Shell(shell), Some(script)) if !shell.command.contains("wt-prune") => {
            written.extend(script.effects.iter().filter_map(|effect| match effect {
                Effect::Writes(path) => Some(path.as_path()),
                _ => None,
            }));
            named = worktrees_named(script, &shell.start, sound);
        }
        _ => {}
    }
    if named.len() > MOST_NAMED {
        named.clear();
    }
    named.extend(
        sound
            .iter()
            .map(|checkout| (checkout.root.clone(), checkout.clone())),
    );
    for (root, checkout) in &named {
        let _ = activity::note(
            &checkout.dirs.git_dir,
            written
                .iter()
                .filter_map(|path| path.strip_prefix(root).ok()),
        );
    }
}

fn worktrees_named(
    script: &Script,
    start: &Path,
    sound: &[Checkout],
) -> BTreeMap<PathBuf, Checkout> {
    let here = Vec::from_iter(Checkout::holding_near(start, sound));
    let places = script.mentioned.iter().filter(|path| path.exists());
    let found = places
        .filter_map(|path| Checkout::holding_near(&identity::resolve(path), &here))
        .map(|checkout| checkout.top());
    found
        .filter(|checkout| checkout.dirs.is_linked())
        .map(|checkout| (checkout.root.clone(), checkout))
        .collect()
}
