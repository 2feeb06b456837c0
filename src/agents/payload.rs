//! The envelope that the agents' payloads share, and the way from the paths in one to real ones.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use bstr::BString;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::json;
use super::shell::{self, ShellCommand};
use crate::error::{Error, Hint, Result};
use crate::sys::{identity, input, paths};

const DEEPEST: usize = 128;
const LONGEST_COMMAND: usize = 64 << 10;
/// No system takes a longer path, and judging one would take long enough for the agent to give up on us.
pub const LONGEST_PATH: usize = 4096;

/// What a tool is about to do, or has done. All paths are real.
#[derive(Debug)]
pub enum ToolCall {
    Write(Vec<PathBuf>),
    Shell {
        /// The directories that it runs in. A command that only recovers from a denial has none.
        folders: Vec<PathBuf>,
        /// Of a very long one, this is only the start.
        command: String,
    },
    SubagentReturned(PathBuf),
}

impl ToolCall {
    /// Gives each path that the call touches with the folder that decides about it, and each such folder once.
    pub fn places(&self) -> Vec<(&Path, &Path)> {
        let mut places: Vec<(&Path, &Path)> = match self {
            Self::Write(files) => files
                .iter()
                .map(|file| (file.as_path(), paths::parent(file)))
                .collect(),
            Self::Shell { folders, .. } => folders
                .iter()
                .map(|folder| (folder.as_path(), folder.as_path()))
                .collect(),
            Self::SubagentReturned(root) => vec![(root, root)],
        };
        let mut seen = HashSet::new();
        places.retain(|(_, folder)| seen.insert(*folder));
        places
    }
}

/// A file's content is passed over without being decoded. It may be huge, or hold half of a surrogate pair.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    pub hook_event_name: Option<String>,
    pub tool_name: Option<String>,
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    /// Only Codex sends this.
    pub turn_id: Option<IgnoredAny>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

impl<'a> Envelope<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        if json::depth(text) > DEEPEST {
            return Err(unreadable(format!("it is nested more than {DEEPEST} deep")));
        }
        object(text).map_err(|error| input::explain_nul(text).map_or(error, unreadable))
    }
}

pub fn unreadable(why: impl Display) -> Error {
    let why = why.to_string().escape_debug().to_string();
    Error::new(format!("the payload is unreadable: {why:.200}")).hint(Hint::SendToolCall)
}

fn object<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T> {
    // serde would read a list as the fields in their order.
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(unreadable("no JSON object is there"));
    }
    serde_json::from_slice(text).map_err(unreadable)
}

/// What an agent's file is given in order to read a call.
pub struct Payload<'a> {
    pub envelope: &'a Envelope<'a>,
    pub tool: &'a str,
    pub cwd: Option<&'a Path>,
    pub has_run: bool,
}

#[derive(Deserialize)]
struct ShellInput {
    command: BString,
    dir_path: Option<String>,
    workdir: Option<String>,
}

impl<'a> Payload<'a> {
    pub fn input<T: Deserialize<'a>>(&self) -> Result<T> {
        object(
            self.envelope
                .tool_input
                .map_or("", RawValue::get)
                .as_bytes(),
        )
    }

    pub fn response<T: Deserialize<'a>>(&self) -> Result<T> {
        object(
            self.envelope
                .tool_response
                .map_or("", RawValue::get)
                .as_bytes(),
        )
    }

    pub fn real_path(&self, path: &Path) -> Result<PathBuf> {
        Ok(identity::resolve(&absolute(self.cwd, path)?))
    }

    pub fn write_call(
        &self,
        named: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<ToolCall> {
        let mut targets = Vec::new();
        for path in named
            .into_iter()
            .filter(|path| !path.as_ref().as_os_str().is_empty())
        {
            let path = absolute(self.cwd, path.as_ref())?;
            targets.push(identity::resolve(&path));
            // Some agents take `..` out before they write, and some leave it to the system. Behind a symlink the two
            // lead to different places.
            let plain = paths::without_dots(&path);
            if plain != path {
                targets.push(identity::resolve(&plain));
            }
        }
        if targets.is_empty() {
            return Err(unreadable(format!("the {} call names no file", self.tool)));
        }
        targets.dedup();
        Ok(ToolCall::Write(targets))
    }

    /// The shell tools of all the agents take the same input, but for the name of its directory.
    pub fn shell_call(&self) -> Result<ToolCall> {
        let input: ShellInput = self.input()?;
        let named = input.dir_path.or(input.workdir).unwrap_or(".".into());
        let start = absolute(self.cwd, Path::new(&named))?;
        let folders = match shell::read(&input.command) {
            ShellCommand::Recovery => Vec::new(),
            ShellCommand::Ordinary(None) => vec![start],
            ShellCommand::Ordinary(Some(next)) => vec![absolute(Some(&start), &next)?, start],
        };
        let start = &input.command[..input.command.len().min(LONGEST_COMMAND)];
        Ok(ToolCall::Shell {
            folders: folders
                .iter()
                .map(|folder| identity::resolve(folder))
                .collect(),
            command: String::from_utf8_lossy(start).into(),
        })
    }
}

fn absolute(from: Option<&Path>, path: &Path) -> Result<PathBuf> {
    let bytes = paths::bytes(path);
    if bytes.len() > LONGEST_PATH || bytes.contains(&0) {
        return Err(unreadable("it has an impossible path"));
    }
    match from {
        _ if path.is_absolute() => Ok(path.into()),
        Some(from) => Ok(from.join(path)),
        None => Err(unreadable(
            "it has a relative path and no working directory",
        )),
    }
}
