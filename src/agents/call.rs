//! One event of an agent, in terms that hold for all of them. All paths are real.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::git::digest;
use crate::sys::paths;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// A conversation begins or is taken up again, perhaps in another folder.
    Start,
    BeforeTool,
    AfterTool,
    /// The tool has failed or was refused. It may have changed files all the same.
    AfterFailure,
    SubagentStart,
    SubagentEnd,
    /// The agent is about to hand back to the person.
    EndOfTurn,
}

impl Moment {
    pub fn is_after_tool(self) -> bool {
        matches!(self, Self::AfterTool | Self::AfterFailure)
    }
}

#[derive(Clone, Debug)]
pub struct HookCall {
    pub agent: &'static str,
    /// The agent's name for this moment.
    pub event: String,
    pub moment: Moment,
    pub session: Option<String>,
    pub subagent: Option<String>,
    /// Two entries in the settings may bring the same call twice. This tells it from a new one.
    pub call_id: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The folders that an editor has open side by side.
    pub open_folders: Vec<PathBuf>,
    pub tool: String,
    pub call: ToolCall,
}

/// What a tool is about to do, or has done.
#[derive(Clone, Debug)]
pub enum ToolCall {
    Write(Vec<WrittenFile>),
    Shell(ShellCall),
    /// A write or shell tool whose input has a shape that we do not know, with the folder that the agent is in.
    Unknown(PathBuf),
    /// A subagent has ended, and this is the folder that it worked in.
    SubagentReturned(PathBuf),
    EnterWorktree(PathBuf),
    ExitWorktree {
        /// The folder that the agent is in, if the tool removes its worktree.
        removed: Option<PathBuf>,
    },
    /// The moment is not about a tool.
    None,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WrittenFile {
    pub path: PathBuf,
    pub change: FileChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileChange {
    /// The tool puts this text in. For a file that is not there yet, it is the whole content. It is empty if the
    /// payload does not tell, or if it is too large to compare.
    Put(Vec<u8>),
    Remove,
}

#[derive(Clone, Debug)]
pub struct ShellCall {
    pub start: PathBuf,
    /// The folders by which the ghost rule judges it. A command that only recovers from a denial has none.
    pub folders: Vec<PathBuf>,
    /// Of a very long one, this is only the start.
    pub command: String,
    pub is_cut_short: bool,
}

impl WrittenFile {
    pub fn new(path: impl Into<PathBuf>, change: FileChange) -> Self {
        Self {
            path: path.into(),
            change,
        }
    }
}

impl ToolCall {
    /// Gives each path that the call touches with the folder that decides about it, and each such folder once.
    pub fn places(&self) -> Vec<(&Path, &Path)> {
        let mut places: Vec<(&Path, &Path)> = match self {
            Self::Write(files) => files
                .iter()
                .map(|file| (file.path.as_path(), paths::parent(&file.path)))
                .collect(),
            Self::Shell(shell) => shell
                .folders
                .iter()
                .map(|folder| (folder.as_path(), folder.as_path()))
                .collect(),
            Self::Unknown(folder) | Self::SubagentReturned(folder) => vec![(folder, folder)],
            Self::EnterWorktree(_) | Self::ExitWorktree { .. } | Self::None => Vec::new(),
        };
        let mut seen = HashSet::new();
        places.retain(|(_, folder)| seen.insert(*folder));
        places
    }

    /// Gives a short text that is the same before and after the tool has run.
    pub fn fingerprint(&self) -> String {
        let what = match self {
            Self::Write(files) => files
                .iter()
                .map(|file| paths::bytes(&file.path))
                .collect::<Vec<_>>()
                .join(&0),
            Self::Shell(shell) => shell.command.as_bytes().to_vec(),
            _ => Vec::new(),
        };
        format!("{:.16}", digest(&what))
    }
}
