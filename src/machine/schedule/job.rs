//! The job as one command, which needs nothing of the environment that a scheduler gives it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Hint, Result};
use crate::machine::programs;
use crate::sys::{paths, process};
use crate::text::show;

/// This variable tells our commands that the schedule has started them.
const MARK: &str = "GIT_UPKEEP_SCHEDULED";
/// These say where the user's settings, our logs and the agents' worktrees are.
const PASSED_ON: [&str; 7] = [
    "HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "GIT_CONFIG_GLOBAL",
    "CODEX_HOME",
    "T3CODE_HOME",
];
/// The shell gets the folder of our programs as `$0` and the roots as `$@`, so no path is ever read as a script.
const SCRIPT: &str = r#""$0"/git-wt-prune -q --managed --all "$@"; "$0"/git-upkeep -q --all "$@""#;

pub fn has_started_us() -> bool {
    std::env::var_os(MARK).is_some_and(|value| !value.is_empty())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub roots: Vec<String>,
    /// The folder of our programs.
    programs: String,
    /// Each is `NAME=value`.
    variables: Vec<String>,
    /// It runs at this minute of each hour.
    pub(super) minute: u8,
}

impl Job {
    /// `roots` are real paths.
    pub fn over(roots: &[impl AsRef<Path>]) -> Result<Self> {
        programs::lasting_path("git-wt-prune")?;
        let upkeep_program = programs::lasting_path("git-upkeep")?;
        let mut variables = vec![format!("{MARK}=1"), format!("PATH={}", search_path()?)];
        for name in PASSED_ON {
            if let Some(value) = paths::from_variable(name) {
                variables.push(format!("{name}={}", as_word(&value)?));
            }
        }
        // The hosts of a fleet should not all walk a shared volume in the same minute.
        let minute = xxhash_rust::xxh3::xxh3_64(&process::host_name()) % 60;
        Ok(Self {
            roots: roots
                .iter()
                .map(|root| as_word(root.as_ref()))
                .collect::<Result<_>>()?,
            programs: as_word(paths::parent(Path::new(&upkeep_program)))?,
            variables,
            minute: minute as u8,
        })
    }

    pub(super) fn words(&self) -> Vec<&str> {
        let mut words = vec!["/usr/bin/env"];
        words.extend(self.variables.iter().map(String::as_str));
        words.extend(["/bin/sh", "-c", SCRIPT, &self.programs]);
        words.extend(self.roots.iter().map(String::as_str));
        words
    }

    pub fn missing_program(&self) -> Option<PathBuf> {
        let mut needed = ["git-wt-prune", "git-upkeep"]
            .map(|name| Path::new(&self.programs).join(name))
            .into_iter();
        needed.find(|program| !programs::can_run(program))
    }
}

/// Gives a PATH on which git and Git LFS are the ones that the user runs.
fn search_path() -> Result<String> {
    let mut folders = Vec::new();
    let chosen = ["git", "git-lfs"].map(|name| programs::on_the_path(name).into_iter().next());
    let of_git = chosen
        .iter()
        .flatten()
        .map(|program| paths::parent(program));
    for folder in of_git.chain(["/usr/local/bin", "/usr/bin", "/bin"].map(Path::new)) {
        let folder = as_word(folder)?;
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(folders.join(":"))
}

/// The files of all three schedulers are lines of text.
fn as_word(path: &Path) -> Result<String> {
    match path.to_str() {
        Some(text) if !text.contains(char::is_control) => Ok(text.into()),
        _ => {
            let message = format!(
                "a schedule cannot name {}, which has a control character or is not UTF-8",
                show(path)
            );
            Err(Error::new(message).hint(Hint::NameOtherRoot))
        }
    }
}
