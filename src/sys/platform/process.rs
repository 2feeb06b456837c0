//! One process, as each platform's reader describes it.

use std::fs::Metadata;
use std::path::PathBuf;

use crate::sys::paths;
use crate::text::show_bytes;

pub struct ProcessList {
    pub processes: Vec<Process>,
    /// We cannot see what most of our own user's processes hold, so it proves nothing that none holds a path.
    pub is_blind: bool,
}

/// How a process holds a path. The most telling way comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Hold {
    #[strum(to_string = "stands in it")]
    Cwd,
    #[strum(to_string = "has its root in it")]
    Root,
    #[strum(to_string = "runs from it")]
    Executable,
    #[strum(to_string = "has a file open in it")]
    OpenFile,
    #[strum(to_string = "names it in its arguments")]
    Argument,
}

#[derive(Default)]
pub struct Process {
    pub pid: u32,
    pub arguments: Vec<Vec<u8>>,
    pub held: Vec<Held>,
    /// It sees the filesystem in its own way, as in a container.
    pub has_own_mounts: bool,
    /// We were not allowed to see what it holds.
    pub is_unreadable: bool,
}

pub struct Held {
    pub hold: Hold,
    pub path: PathBuf,
    pub meta: Option<Metadata>,
}

impl Process {
    pub fn name(&self) -> String {
        let program = paths::from_bytes(self.arguments.first().map_or(b"?", Vec::as_slice));
        show_bytes(paths::name(program)).chars().take(40).collect()
    }

    /// Git's file watcher sits in every worktree that it has served, and is nobody's work.
    pub fn is_fsmonitor(&self) -> bool {
        match self.name().as_str() {
            "git-fsmonitor--daemon" => true,
            "git" => self
                .arguments
                .get(1)
                .is_some_and(|verb| verb == b"fsmonitor--daemon"),
            _ => false,
        }
    }
}
