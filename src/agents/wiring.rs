//! The file by which an agent comes to run our hook: its settings, or a plugin.

use std::path::Path;

use super::hook_entry::{HookCommand, HookEntry};
use super::plugin_file::PluginFile;
use super::settings_file::{Dialect, SettingsFile};
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Wiring {
    Settings {
        file: &'static str,
        dialect: Dialect,
        entries: fn(&HookCommand) -> Vec<HookEntry>,
    },
    Plugin {
        file: &'static str,
        source: &'static str,
    },
}

impl Wiring {
    /// Gives the file, from the agent's folder of settings.
    pub fn file(self) -> &'static str {
        match self {
            Self::Settings { file, .. } | Self::Plugin { file, .. } => file,
        }
    }

    /// Gives our hook as the file at `path` has it, or `None` if it has none.
    pub fn installed(self, path: &Path) -> Result<Option<HookCommand>> {
        match self {
            Self::Settings { dialect, .. } => Ok(SettingsFile::read(path, dialect)?.command()),
            Self::Plugin { .. } => Ok(PluginFile::read(path)?.command()),
        }
    }

    /// Whether the file has no setting left in it.
    pub fn is_blank(self, path: &Path) -> Result<bool> {
        match self {
            Self::Settings { dialect, .. } => Ok(SettingsFile::read(path, dialect)?.is_blank()),
            Self::Plugin { .. } => Ok(PluginFile::read(path)?.command().is_none()),
        }
    }

    /// Whether [`Self::set`] would change the file.
    pub fn would_change(self, path: &Path, command: Option<&HookCommand>) -> Result<bool> {
        match self {
            Self::Settings {
                dialect, entries, ..
            } => SettingsFile::read(path, dialect)?
                .set_our_hooks(&command.map(entries).unwrap_or_default()),
            Self::Plugin { source, .. } => Ok(PluginFile::read(path)?.set(source, command)),
        }
    }

    /// Makes `command` our only hook in the file, or with none takes ours out. Returns whether that is a change.
    pub fn set(self, path: &Path, command: Option<&HookCommand>) -> Result<bool> {
        match self {
            Self::Settings {
                dialect, entries, ..
            } => {
                let settings = SettingsFile::read(path, dialect)?;
                if !settings.set_our_hooks(&command.map(entries).unwrap_or_default())? {
                    return Ok(false);
                }
                settings.write()?;
            }
            Self::Plugin { source, .. } => {
                let mut plugin = PluginFile::read(path)?;
                if !plugin.set(source, command) {
                    return Ok(false);
                }
                plugin.write()?;
            }
        }
        Ok(true)
    }
}
