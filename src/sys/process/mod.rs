//! The process table: who uses which paths, read in one pass.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "procfs.rs")]
mod host;

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::ops::Bound;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::{files, paths};

/// How a process holds a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Cwd,
    Root,
    Executable,
    OpenFile,
    Argument,
}

/// A process that uses something we asked about.
#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub pid: u32,
    pub command: String,
    pub hold: Hold,
}

impl std::fmt::Display for User {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let how = match self.hold {
            Hold::Cwd => "stands in it",
            Hold::Root => "has its root in it",
            Hold::Executable => "runs from it",
            Hold::OpenFile => "has a file open in it",
            Hold::Argument => "names it in its arguments",
        };
        write!(f, "pid {} ({}) {how}", self.pid, self.command)
    }
}

/// One process as the host describes it.
#[derive(Default)]
struct Process {
    pid: u32,
    arguments: Vec<Vec<u8>>,
    held: Vec<Held>,
    /// It has a view of the filesystem of its own, as in a container.
    own_view: bool,
    /// We were not allowed to see what it holds.
    unreadable: bool,
}

struct Held {
    hold: Hold,
    path: PathBuf,
    meta: Option<Metadata>,
}

impl Process {
    fn name(&self) -> String {
        let program = paths::from_bytes(self.arguments.first().map_or(b"?", Vec::as_slice));
        paths::show_bytes(paths::name(&program))
            .chars()
            .take(40)
            .collect()
    }

    /// Git's file watcher sits in every worktree that it has served, and is nobody's work.
    fn is_fsmonitor(&self) -> bool {
        let name = self.name();
        name == "git-fsmonitor--daemon"
            || (name == "git"
                && self
                    .arguments
                    .get(1)
                    .is_some_and(|verb| verb == b"fsmonitor--daemon"))
    }

    /// The arguments, and the values of `--option=value` ones, as real paths.
    fn argument_paths(&self) -> impl Iterator<Item = PathBuf> {
        let cwd = self
            .held
            .iter()
            .find(|held| held.hold == Hold::Cwd)
            .map(|held| &held.path);
        let words = self.arguments.iter().filter(|word| word.len() < 4096);
        let values = words
            .clone()
            .filter_map(|word| Some(word.split_once_str("=")?.1));
        words
            .map(Vec::as_slice)
            .chain(values)
            .filter(|word| !word.is_empty())
            .take(512)
            .filter_map(move |word| {
                let path = paths::from_bytes(word);
                if path.is_absolute() {
                    Some(paths::resolve(&path))
                } else {
                    cwd?.join(path).canonicalize().ok()
                }
            })
    }
}

pub struct Table {
    processes: Vec<Process>,
    by_path: BTreeMap<PathBuf, Vec<(usize, Hold)>>,
    by_inode: HashMap<(u64, u64), (usize, Hold)>,
    /// Arguments that may have a path in their middle, such as the script of `sh -c`.
    scripts: Vec<(usize, Vec<u8>)>,
}

impl Table {
    /// `None` on a host with no process table.
    pub fn read() -> Option<Self> {
        let mut processes = host::processes()?;
        processes.retain(|process| process.pid != std::process::id() && !process.is_fsmonitor());
        let callers = ancestors();
        let (mut by_path, mut by_inode, mut scripts) =
            (BTreeMap::<_, Vec<_>>::new(), HashMap::new(), Vec::new());
        for (index, process) in processes.iter().enumerate() {
            for held in &process.held {
                by_path
                    .entry(held.path.clone())
                    .or_default()
                    .push((index, held.hold));
                // A file with several names may be held under one that has nothing to do with us.
                if let Some(meta) = held
                    .meta
                    .as_ref()
                    .filter(|m| m.is_dir() || m.nlink() == 1 || process.own_view)
                {
                    by_inode
                        .entry(files::identity(meta))
                        .or_insert((index, held.hold));
                }
            }
            if !callers.contains(&process.pid) {
                for path in process.argument_paths() {
                    by_path
                        .entry(path)
                        .or_default()
                        .push((index, Hold::Argument));
                }
                let with_paths = process.arguments.iter().filter(|word| word.contains(&b'/'));
                scripts.extend(with_paths.map(|word| (index, word.clone())));
            }
        }
        Some(Self {
            processes,
            by_path,
            by_inode,
            scripts,
        })
    }

    fn user(&self, (index, hold): (usize, Hold)) -> User {
        let process = &self.processes[index];
        User {
            pid: process.pid,
            command: process.name(),
            hold,
        }
    }

    /// The processes that use `root` or something below it by name, each once.
    pub fn users_below(&self, root: &Path) -> Vec<User> {
        let from_root = self
            .by_path
            .range::<Path, _>((Bound::Included(root), Bound::Unbounded));
        let held = from_root
            .take_while(|(path, _)| path.starts_with(root))
            .flat_map(|(_, users)| users)
            .copied();
        let named = self
            .scripts
            .iter()
            .filter(|(_, script)| mentions(script, paths::bytes(root)));
        let mut users: Vec<_> = held
            .chain(named.map(|(index, _)| (*index, Hold::Argument)))
            .collect();
        users.sort_by_key(|(index, hold)| (*index, *hold as u8));
        users.dedup_by_key(|(index, _)| *index);
        users.into_iter().map(|user| self.user(user)).collect()
    }

    /// A process that holds this very file or folder, under whatever name.
    pub fn user_of(&self, meta: &Metadata) -> Option<User> {
        self.by_inode
            .get(&files::identity(meta))
            .map(|user| self.user(*user))
    }

    pub fn unreadable(&self) -> usize {
        self.processes
            .iter()
            .filter(|process| process.unreadable)
            .count()
    }

    pub fn is_gone(&self, pid: u32) -> bool {
        pid != std::process::id()
            && !self.processes.iter().any(|process| process.pid == pid)
            && !is_running(pid)
    }
}

/// Whether `path` stands in `text` as a whole path, or as the start of one below it.
fn mentions(text: &[u8], path: &[u8]) -> bool {
    let apart = |byte: Option<&u8>| byte.is_none_or(|byte| b" \t\n'\"=:;,&|()<>".contains(byte));
    text.find_iter(path).any(|start| {
        let (before, after) = (&text[..start], text.get(start + path.len()));
        (apart(before.last())
            || matches!(before, [.., b'/', b'/'] | [b'-', _] | [.., b' ', b'-', _]))
            && (apart(after) || after == Some(&b'/'))
    })
}

/// Also true for a process that is hidden from us.
pub fn is_running(pid: u32) -> bool {
    let pid = i32::try_from(pid)
        .ok()
        .and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Our parent, its parent, and so on.
pub fn ancestors() -> Vec<u32> {
    let parent = Some(std::os::unix::process::parent_id());
    std::iter::successors(parent, |pid| host::parent(*pid))
        .take_while(|pid| *pid != 0)
        .take(256)
        .collect()
}

pub fn our_user() -> u32 {
    rustix::process::geteuid().as_raw()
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
