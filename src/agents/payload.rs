//! What an agent's file is given in order to read a call, and the way from the paths in one to real ones.

use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};

use super::call::{FileChange, Moment, ShellCall, ToolCall, WrittenFile};
use super::codex_patch::PatchLine;
use super::envelope::{Fields, unreadable};
use super::first_words::{self, ShellCommand};
use crate::error::Result;
use crate::history::likeness;
use crate::sys::{identity, paths};

const LONGEST_COMMAND: usize = 256 << 10;
/// No system takes a longer path, and judging one would take long enough for the agent to give up on us.
pub const LONGEST_PATH: usize = 4096;

/// What the agents say around a tool's input, each in its own words.
#[derive(Default)]
pub struct Header {
    pub event: Option<String>,
    pub tool: Option<String>,
    /// The JSON of the tool's input.
    pub input: Option<String>,
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub call_id: Option<String>,
    pub cwd: Option<String>,
    pub open_folders: Vec<String>,
}

impl Header {
    /// The keys of [`Self::usual`], and the tool's input.
    pub const USUAL_KEYS: [&str; 7] = [
        "hook_event_name",
        "tool_name",
        "tool_input",
        "session_id",
        "agent_id",
        "tool_use_id",
        "cwd",
    ];

    /// Reads the keys that Claude Code has coined, and that most others have taken over.
    pub fn usual(envelope: &Fields) -> Result<Self> {
        Ok(Self {
            event: envelope.get(&["hook_event_name"])?,
            tool: envelope.get(&["tool_name"])?,
            session: envelope.get(&["session_id"])?,
            subagent: envelope.text(&["agent_id"]).unwrap_or_default(),
            call_id: envelope.text(&["tool_use_id"]).unwrap_or_default(),
            cwd: envelope.text(&["cwd"])?,
            ..Self::default()
        })
    }
}

pub struct Payload<'a> {
    pub envelope: &'a Fields<'a>,
    pub moment: Moment,
    pub tool: &'a str,
    /// The JSON of the tool's input.
    pub raw_input: &'a str,
    pub cwd: Option<&'a Path>,
}

impl<'a> Payload<'a> {
    pub fn input(&self) -> Result<Fields<'a>> {
        Fields::parse(self.raw_input.as_bytes())
    }

    pub fn real_path(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        Ok(identity::resolve(&absolute(self.cwd, path.as_ref())?))
    }

    /// Reads a tool that writes one file. Its path is under one of `path_keys`, and its text under one of `text_keys`.
    pub fn one_file_call(&self, path_keys: &[&str], text_keys: &[&str]) -> Result<ToolCall> {
        self.write_call(written_file(&self.input()?, path_keys, text_keys)?)
    }

    /// `named` have their paths as the payload spells them.
    pub fn write_call(&self, named: impl IntoIterator<Item = WrittenFile>) -> Result<ToolCall> {
        let mut targets = Vec::new();
        for file in named
            .into_iter()
            .filter(|file| !file.path.as_os_str().is_empty())
        {
            let path = absolute(self.cwd, &file.path)?;
            // Some agents take `..` out before they write, and some leave it to the system. Behind a symlink the two
            // lead to different places.
            let plain = paths::without_dots(&path);
            let elsewhere = (plain != path)
                .then(|| WrittenFile::new(identity::resolve(&plain), file.change.clone()));
            targets.push(WrittenFile::new(identity::resolve(&path), file.change));
            targets.extend(elsewhere);
        }
        if targets.is_empty() {
            return Err(unreadable(format!("the {} call names no file", self.tool)));
        }
        targets.dedup_by(|repeat, first| repeat.path == first.path);
        Ok(ToolCall::Write(targets))
    }

    /// Reads a tool that takes a patch in Codex's format, under one of `keys` or as its whole input.
    pub fn patch_call(&self, keys: &[&str]) -> Result<ToolCall> {
        let patch: Option<BString> = if self.raw_input.starts_with('"') {
            serde_json::from_str(self.raw_input).map_err(unreadable)?
        } else {
            self.input()?.get(keys)?
        };
        self.write_call(files_in_patch(&patch.unwrap_or_default()))
    }

    /// The shell tools of all the agents take the same input, but for the name of its directory.
    pub fn shell_call(&self) -> Result<ToolCall> {
        let input = self.input()?;
        let command: BString = input
            .get(&["command"])?
            .ok_or_else(|| unreadable("it has no `command`"))?;
        let named = input.text(&["dir_path", "workdir", "cwd", "working_directory"])?;
        let start = absolute(self.cwd, Path::new(named.as_deref().unwrap_or(".")))?;
        let real_start = identity::resolve(&start);
        let folders = match first_words::read(&command) {
            ShellCommand::Recovery => Vec::new(),
            ShellCommand::Ordinary(None) => vec![real_start.clone()],
            ShellCommand::Ordinary(Some(next)) => {
                vec![
                    identity::resolve(&absolute(Some(&start), &next)?),
                    real_start.clone(),
                ]
            }
        };
        Ok(ToolCall::Shell(ShellCall {
            start: real_start,
            folders,
            command: command[..command.len().min(LONGEST_COMMAND)]
                .to_str_lossy()
                .into(),
            is_cut_short: command.len() > LONGEST_COMMAND,
        }))
    }
}

/// Gives the file that an object names under one of `path_keys`, with the text under one of `text_keys`.
pub fn written_file(
    input: &Fields,
    path_keys: &[&str],
    text_keys: &[&str],
) -> Result<Option<WrittenFile>> {
    // An escape takes a few bytes for one, so the text may be small enough although its JSON is not.
    let is_worth_decoding = |json: &&str| json.len() as u64 <= 2 * likeness::LARGEST;
    let json = input.raw(text_keys).filter(is_worth_decoding);
    let text: BString = json
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    Ok(input
        .text(path_keys)?
        .map(|path| WrittenFile::new(path, FileChange::Put(text.into()))))
}

fn files_in_patch(patch: &[u8]) -> Vec<WrittenFile> {
    let mut files: Vec<WrittenFile> = Vec::new();
    let mut is_moved = false;
    for line in patch.lines().map(PatchLine::read) {
        is_moved &= !line.starts_file();
        match line {
            PatchLine::AddFile(path) | PatchLine::UpdateFile(path) => {
                files.push(WrittenFile::new(path, FileChange::Put(Vec::new())));
            }
            PatchLine::DeleteFile(path) => files.push(WrittenFile::new(path, FileChange::Remove)),
            PatchLine::MoveTo(path) => {
                if let Some(source) = files.last_mut() {
                    source.change = FileChange::Remove;
                }
                files.push(WrittenFile::new(path, FileChange::Put(Vec::new())));
                is_moved = true;
            }
            // The lines that are added to a moved file are not its content.
            PatchLine::Added(added) if !is_moved => {
                if let Some(FileChange::Put(text)) = files.last_mut().map(|file| &mut file.change) {
                    text.extend_from_slice(added);
                    text.push(b'\n');
                }
            }
            _ => {}
        }
    }
    files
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
