//! The process table: who uses which paths, read in one pass.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use jiff::Timestamp;

use super::family;
use crate::sys::meta::{FileId, Meta};
use crate::sys::platform::process::{Hold, Process};
use crate::sys::platform::{Host, Platform};
use crate::sys::{identity, paths, time_limit};

/// A process that uses something that we asked about.
#[derive(Clone, Debug, PartialEq)]
pub struct ProcessUse {
    pub pid: u32,
    pub command: String,
    pub hold: Hold,
}

impl Display for ProcessUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pid {} ({}) {}", self.pid, self.command, self.hold)
    }
}

#[derive(Default)]
pub struct ProcessTable {
    names: HashMap<u32, String>,
    unreadable: Vec<u32>,
    is_blind: bool,
    sandbox_start: Option<Timestamp>,
    by_path: BTreeMap<PathBuf, Vec<(u32, Hold)>>,
    by_file: HashMap<FileId, (u32, Hold)>,
    /// Arguments that may have a path in their middle, such as the script of `sh -c`.
    scripts: Vec<(u32, Vec<u8>)>,
}

impl ProcessTable {
    /// Gives `None` on a host with no process table.
    pub fn read() -> Option<Self> {
        Self::read_without(|_| false)
    }

    /// As [`Self::read`], leaving out the processes that `is_left_out` picks by their arguments.
    pub fn read_without(is_left_out: fn(&[Vec<u8>]) -> bool) -> Option<Self> {
        // Any process may name a path on a share that is dead, and we resolve each.
        const TIME_LIMIT: Duration = Duration::from_secs(60);
        let blind = Self {
            is_blind: true,
            ..Self::default()
        };
        time_limit::within(TIME_LIMIT, move || Self::read_without_limit(is_left_out))
            .unwrap_or(Some(blind))
    }

    fn read_without_limit(is_left_out: fn(&[Vec<u8>]) -> bool) -> Option<Self> {
        let snapshot = Host::processes()?;
        let mut table = Self {
            is_blind: snapshot.is_blind,
            sandbox_start: Host::sandbox_start(),
            ..Self::default()
        };
        let callers = family::ancestors();
        for process in snapshot.processes {
            if process.pid == std::process::id()
                || process.is_fsmonitor()
                || is_left_out(&process.arguments)
            {
                continue;
            }
            table.add_holds(&process);
            // Our callers' arguments name the very worktrees that we were asked about.
            if !callers.contains(&process.pid) {
                table.add_arguments(process);
            }
        }
        Some(table)
    }

    fn add_holds(&mut self, process: &Process) {
        self.names.insert(process.pid, process.name());
        if process.is_unreadable {
            self.unreadable.push(process.pid);
        }
        for held in &process.held {
            let user = (process.pid, held.hold);
            self.by_path
                .entry(held.path.clone())
                .or_default()
                .push(user);
            // A file with several names may be held under one that has nothing to do with us.
            if let Some(meta) = &held.meta
                && (!meta.has_other_names() || process.has_own_mounts)
            {
                self.by_file.entry(meta.file_id()).or_insert(user);
            }
        }
    }

    fn add_arguments(&mut self, process: Process) {
        for path in argument_paths(&process) {
            self.by_path
                .entry(path)
                .or_default()
                .push((process.pid, Hold::Argument));
        }
        for word in process.arguments {
            if word.contains(&b'/') {
                self.scripts.push((process.pid, word));
            }
        }
    }

    fn describe(&self, (pid, hold): (u32, Hold)) -> ProcessUse {
        let command = self.names.get(&pid).cloned().unwrap_or_default();
        ProcessUse { pid, command, hold }
    }

    /// Gives the processes that use one of `folders`, or something below it, by name. Each comes once.
    pub fn users_of(&self, folders: &[&Path]) -> Vec<ProcessUse> {
        let mut users = Vec::new();
        for folder in folders {
            for (_, holders) in self.held_below(folder) {
                users.extend(holders);
            }
            users.extend(
                self.scripts_that_name(folder)
                    .map(|pid| (pid, Hold::Argument)),
            );
        }
        users.sort();
        users.dedup_by_key(|(pid, _)| *pid);
        users.into_iter().map(|user| self.describe(user)).collect()
    }

    /// Gives each path at or below `folder` that some process uses.
    pub fn used_below(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        self.held_below(folder).map(|(path, _)| path.as_path())
    }

    fn held_below(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &Vec<(u32, Hold)>)> {
        let from_folder = self
            .by_path
            .range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
        from_folder.take_while(move |(path, _)| path.starts_with(folder))
    }

    fn scripts_that_name(&self, folder: &Path) -> impl Iterator<Item = u32> {
        let name = paths::bytes(folder);
        let folded_name = identity::ignores_case(folder).then(|| identity::fold(name));
        let naming = self
            .scripts
            .iter()
            .filter(move |(_, script)| match &folded_name {
                Some(folded_name) => mentions(&identity::fold(script), folded_name),
                None => mentions(script, name),
            });
        naming.map(|(pid, _)| *pid)
    }

    /// Gives a process that holds this very file or folder, under whatever name.
    pub fn user_of_file(&self, meta: &impl Meta) -> Option<ProcessUse> {
        Some(self.describe(*self.by_file.get(&meta.file_id())?))
    }

    /// Whether most of our own user's processes are closed to us, as in an agent's sandbox on a Mac.
    pub fn is_blind(&self) -> bool {
        self.is_blind
    }

    /// Counts the processes that we may not inspect.
    pub fn unreadable(&self) -> usize {
        self.unreadable.len()
    }

    pub fn unreadable_names(&self) -> impl Iterator<Item = &str> {
        self.unreadable
            .iter()
            .filter_map(|pid| self.names.get(pid))
            .map(String::as_str)
    }

    /// Whether a process that was running at `time` would be in this table. One from before our sandbox would not.
    pub fn reaches_back_to(&self, time: Timestamp) -> bool {
        self.sandbox_start.is_none_or(|start| start < time)
    }

    pub fn is_gone(&self, pid: u32) -> bool {
        !self.names.contains_key(&pid) && !family::is_running(pid)
    }
}

/// Gives the arguments, and the values of those of the form `--option=value`, as real paths.
fn argument_paths(process: &Process) -> Vec<PathBuf> {
    const LONGEST_PATH: usize = 4096;
    const MOST_ARGUMENTS: usize = 512;
    let cwd = process.held.iter().find(|held| held.hold == Hold::Cwd);
    let words = process
        .arguments
        .iter()
        .map(Vec::as_slice)
        .filter(|word| word.len() < LONGEST_PATH);
    let values = words
        .clone()
        .filter_map(|word| Some(word.split_once_str("=")?.1));

    let mut found = Vec::new();
    for word in words
        .chain(values)
        .filter(|word| !word.is_empty())
        .take(MOST_ARGUMENTS)
    {
        let path = paths::from_bytes(word);
        if path.is_absolute() {
            found.push(identity::resolve(path));
        } else if let Some(cwd) = cwd
            && cwd.path.join(path).exists()
        {
            found.push(identity::resolve(&cwd.path.join(path)));
        }
    }
    found
}

/// Whether `path` stands in `text` as a whole path, or as the start of one below it.
fn mentions(text: &[u8], path: &[u8]) -> bool {
    let ends_word =
        |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\n'\"=:;,&|()<>".contains(byte));
    text.find_iter(path).any(|start| {
        let before = &text[..start];
        let after = text.get(start + path.len());
        let follows_url_scheme = before.ends_with(b"//");
        let follows_short_option = matches!(before, [b'-', _] | [.., b' ', b'-', _]);
        let starts_here = ends_word(before.last()) || follows_url_scheme || follows_short_option;
        starts_here && (ends_word(after) || after == Some(&b'/'))
    })
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_script_mentions_a_path_only_as_a_whole() {
        for script in [
            "cd /w/a && make",
            "--dir=/w/a/src",
            "'/w/a'",
            "file:///w/a",
            "-I/w/a",
            "/w/a",
        ] {
            assert!(mentions(script.as_bytes(), b"/w/a"), "{script}");
        }
        for script in ["/w/ab", "/x/w/a", "cd /w/a-2"] {
            assert!(!mentions(script.as_bytes(), b"/w/a"), "{script}");
        }
    }
}
