//! The user's logs, none of which grows without bound.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::sys::access::Sharing;
use crate::sys::{files, stored, write};

pub struct BoundedLog {
    /// The files are `<name>.jsonl` and `<name>.old.jsonl`, in the user's state folder.
    pub name: &'static str,
    /// When the log passes this size it becomes the old log, and the one before is dropped.
    pub largest: u64,
}

impl BoundedLog {
    fn files(&self) -> Result<[PathBuf; 2]> {
        let folder = stored::user_state_folder()?;
        Ok(["old.jsonl", "jsonl"].map(|ending| folder.join(format!("{}.{ending}", self.name))))
    }

    pub fn append(&self, record: &impl Serialize) -> Result<()> {
        write::make_private_folder(&stored::user_state_folder()?)?;
        let [old_log, log] = self.files()?;
        if files::stat(&log)?.is_some_and(|meta| meta.len() > self.largest || !meta.is_file()) {
            write::rename(&log, &old_log)?;
        }
        stored::append(&log, record, Sharing::Umask)
    }

    /// The oldest record comes first.
    pub fn read<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let mut records = Vec::new();
        for file in self.files()? {
            records.extend(stored::load_log::<T>(&file)?);
        }
        Ok(records)
    }
}
