//! What `git upkeep setup` has added to this machine, so that `--remove` takes out just that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use crate::error::{Error, Hint, Result};
use crate::sys::access::Sharing;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{files, paths, write};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Added {
    /// The hooks that it has changed, by the name of their agent.
    pub hooks: BTreeMap<String, ChangedHook>,
    /// The files and folders that were not there before.
    pub created: BTreeSet<StoredPath>,
    pub manual: BTreeSet<StoredPath>,
    pub schedule: Option<Schedule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedHook {
    pub file: StoredPath,
    pub before: HookBefore,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookBefore {
    Absent,
    WithoutCheckpoints,
}

/// It lies among the user's settings, since their state folder is safe to delete.
pub fn file() -> Result<PathBuf> {
    match paths::from_variable_or_home("XDG_CONFIG_HOME", ".config") {
        Some(folder) => Ok(folder.join("git-upkeep/setup.json")),
        None => Err(Error::new("there is no home folder").hint(Hint::SetHome)),
    }
}

impl Added {
    pub fn load() -> Result<Self> {
        let file = file()?;
        let damaged = |error: Error| {
            error.hint(Hint::RemoveSetupRecord {
                file: file.as_path().into(),
            })
        };
        Ok(stored::load(&file).map_err(damaged)?.unwrap_or_default())
    }

    /// Notes a file that is about to be written, and the folders above it, as far as they are not there yet.
    pub fn note_new(&mut self, file: &Path) {
        let missing = file.ancestors().take_while(|place| !files::exists(place));
        self.created.extend(missing.map(StoredPath::from));
    }

    pub fn save(&mut self) -> Result<()> {
        self.note_new(&file()?);
        stored::save(&file()?, self, Sharing::Umask)
    }

    /// Removes this record, and each folder that was created and is empty again.
    pub fn delete(&self) -> Result<()> {
        write::remove(&file()?)?;
        for place in self.created.iter().rev() {
            // This fails for a file, and for a folder that somebody else has put something in.
            let _ = std::fs::remove_dir(place.as_path());
        }
        Ok(())
    }
}
