//! A rough look at a shell command, for the paths at which it may take work away. To name too many costs only time.

use std::path::PathBuf;

use crate::sys::paths;

/// The programs that take a folder with all that is below it.
const PROGRAMS: [&str; 5] = ["mv", "rm", "rmdir", "trash", "unlink"];
/// The verbs by which git discards something.
const GIT_VERBS: [&str; 9] = [
    "checkout", "clean", "move", "rebase", "remove", "reset", "restore", "stash", "switch",
];
const MOST_WORDS: usize = 256;

#[derive(Debug, PartialEq)]
pub struct Removals {
    /// Each word that may be a path. Of a glob, this has the folder in which it starts.
    pub paths: Vec<PathBuf>,
    /// Whether a worktree below one of them is at stake too.
    pub reaches_below: bool,
    /// Whether git may put a file back as it had it.
    pub discards_changes: bool,
}

/// Gives `None` for a command that has no word for removing or resetting.
pub fn removals(command: &str) -> Option<Removals> {
    let spaced = command.replace([';', '&', '|', '(', ')', '\n'], " ");
    let words = shlex::split(&spaced)
        .unwrap_or_else(|| spaced.split_whitespace().map(str::to_owned).collect());
    let has = |wanted: &[&str]| {
        words
            .iter()
            .any(|word| wanted.contains(&word.rsplit('/').next().unwrap_or(word)))
    };
    // With -f twice, `git clean` enters other repositories.
    let forces = words
        .iter()
        .filter(|word| word.starts_with('-'))
        .map(|flag| flag.matches('f').count());
    let cleans_all = has(&["clean"]) && forces.sum::<usize>() > 1;
    let reaches_below = has(&PROGRAMS) || has(&["-delete"]) || cleans_all;
    if !reaches_below && !has(&GIT_VERBS) {
        return None;
    }
    // In `--work-tree=DIR` and `GIT_DIR=DIR`, the value is the path.
    let values = words
        .iter()
        .filter_map(|word| Some(word.split_once('=')?.1));
    let named = words
        .iter()
        .map(String::as_str)
        .chain(values)
        .filter(|word| !word.is_empty() && !word.starts_with('-'))
        .take(MOST_WORDS);
    let mut paths: Vec<_> = named
        .filter_map(|word| paths::expand_home(before_glob(word).as_bytes()))
        .collect();
    if cleans_all {
        paths.push(".".into());
    }
    Some(Removals {
        paths,
        discards_changes: has(&["git"]) && has(&["checkout", "clean", "reset", "restore"]),
        reaches_below,
    })
}

fn before_glob(word: &str) -> &str {
    let Some(first) = word.find(['*', '?', '[', '{']) else {
        return word;
    };
    match word[..first].rfind('/') {
        Some(slash) => &word[..=slash],
        // `*.o` is no worktree, and `*` may be any.
        None if word == "*" => ".",
        None => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_paths_of_a_command_that_removes() {
        for (command, path, reaches_below) in [
            ("cd .. && rm -rf 'my tree'; ls", "my tree", true),
            (
                "/bin/rm -r .claude/worktrees/agent-*",
                ".claude/worktrees/",
                true,
            ),
            ("git clean -ffdx", ".", true),
            ("git worktree remove --force ../wt", "../wt", false),
            (
                "make && git -C ../wt reset --hard \"unclosed",
                "../wt",
                false,
            ),
        ] {
            let found = removals(command).unwrap();
            assert!(found.paths.contains(&path.into()), "{command}: {found:?}");
            assert_eq!(found.reaches_below, reaches_below, "{command}");
        }
        assert_eq!(removals("cargo test ../wt"), None);
    }
}
