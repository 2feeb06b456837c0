//! What a shell knows at one point of a command: its folder and its variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::sys::{identity, paths};

/// A word after all expansions, or `None` if its value cannot be known without running something.
pub type Word = Option<String>;

/// No system takes a longer path.
const LONGEST_PATH: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The folder as the shell names it, which may lead through a symlink.
    pub cwd: Option<PathBuf>,
    /// The folders that `pushd` has left.
    pub folder_stack: Vec<Option<PathBuf>>,
    /// A variable that is not here is unknown. The arguments of a function or script are here by their numbers.
    variables: BTreeMap<String, String>,
    /// A variable that aims git at another checkout has a value which we do not know.
    pub has_unknown_git_variable: bool,
}

impl Scope {
    pub fn at(start: &Path) -> Self {
        let mut scope = Self::default();
        scope.set(
            "HOME",
            paths::home().and_then(|home| home.to_str().map(str::to_owned)),
        );
        scope.go_to(Some(start.into()));
        scope
    }

    pub fn get(&self, name: &str) -> Word {
        self.variables.get(name).cloned()
    }

    pub fn set(&mut self, name: &str, value: Word) {
        self.has_unknown_git_variable |=
            value.is_none() && matches!(name, "GIT_DIR" | "GIT_WORK_TREE");
        match value.filter(|value| value.len() <= LONGEST_PATH) {
            Some(value) => self.variables.insert(name.into(), value),
            None => self.variables.remove(name),
        };
    }

    pub fn forget(&mut self, name: &str) {
        self.variables.remove(name);
    }

    /// Sets `$1`, `$2` and so on.
    pub fn set_arguments(&mut self, arguments: &[Word]) {
        self.variables
            .retain(|name, _| name.parse::<usize>().is_err());
        for (number, value) in (1..).zip(arguments) {
            self.set(&format!("{number}"), value.clone());
        }
    }

    pub fn go_to(&mut self, folder: Option<PathBuf>) {
        self.set("OLDPWD", self.get("PWD"));
        self.set(
            "PWD",
            folder
                .as_ref()
                .and_then(|folder| folder.to_str().map(str::to_owned)),
        );
        self.cwd = folder;
    }

    /// Forgets all that differs in `other`, which is the scope if the command goes another way.
    pub fn keep_what_is_shared(&mut self, other: &Self) {
        if self.cwd != other.cwd {
            self.cwd = None;
        }
        self.variables
            .retain(|name, value| other.variables.get(name) == Some(value));
        self.has_unknown_git_variable |= other.has_unknown_git_variable;
    }

    /// Gives the absolute path that a word names, with its symlinks and dots still in it.
    pub fn absolute(&self, word: &Word) -> Option<PathBuf> {
        let text = word
            .as_ref()
            .filter(|text| !text.is_empty() && !text.contains('\0'))?;
        let path = if text.starts_with('/') {
            text.into()
        } else {
            self.cwd.as_ref()?.join(text)
        };
        Some(path).filter(|path| paths::bytes(path).len() <= LONGEST_PATH)
    }

    /// Gives the place at which a write to that path lands.
    pub fn real(&self, word: &Word) -> Option<PathBuf> {
        Some(identity::resolve(&self.absolute(word)?))
    }

    /// As [`Self::real`] for a removal or a move, which takes a symlink and not what it leads to.
    pub fn entry(&self, word: &Word) -> Option<PathBuf> {
        let path = self.absolute(word)?;
        // With a slash at its end, the system follows the link, and so does this test.
        if path.is_symlink() {
            return Some(paths::moved_into(
                &identity::resolve(paths::parent(&path)),
                &path,
            ));
        }
        Some(identity::resolve(&path))
    }
}
