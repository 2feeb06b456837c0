//! A plugin that is wholly ours, for an agent that runs no commands as hooks. One line of it names the command.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::hook_entry::HookCommand;
use crate::error::{Error, Hint, Result};
use crate::sys::{identity, input, write};
use crate::text::show;

/// The words of the command follow this as a JSON list, in which any path stays text.
const COMMAND_LINE: &str = "const COMMAND: string[] = ";

pub struct PluginFile {
    path: PathBuf,
    /// This is empty if there is to be no file.
    text: String,
}

impl PluginFile {
    pub fn read(path: &Path) -> Result<Self> {
        let path = identity::resolve(path);
        let bytes = input::decode(input::read_or_empty(&path, input::SMALL)?);
        let plugin = Self {
            text: String::from_utf8_lossy(&bytes).into(),
            path,
        };
        if !plugin.text.trim().is_empty() && plugin.command().is_none() {
            let message = format!(
                "left {} as it is: it is not the plugin that we write",
                show(&plugin.path)
            );
            return Err(Error::new(message).hint(Hint::MoveFileAway));
        }
        Ok(plugin)
    }

    pub fn command(&self) -> Option<HookCommand> {
        let (_, rest) = self.text.split_once(COMMAND_LINE)?;
        let words: Vec<String> = serde_json::Deserializer::from_str(rest)
            .into_iter()
            .next()?
            .ok()?;
        HookCommand::of_words(&words)
    }

    /// Returns whether that is a change.
    pub fn set(&mut self, source: &str, command: Option<&HookCommand>) -> bool {
        let mut text = String::new();
        if let Some(command) = command {
            for line in source.lines() {
                if line.starts_with(COMMAND_LINE) {
                    text += &format!("{COMMAND_LINE}{};\n", Value::from(command.words()));
                } else {
                    text += &format!("{line}\n");
                }
            }
        }
        let is_change = text != self.text;
        self.text = text;
        is_change
    }

    pub fn write(&self) -> Result<()> {
        if self.text.is_empty() {
            return write::remove(&self.path);
        }
        write::replace(&self.path, self.text.as_bytes())
    }
}
