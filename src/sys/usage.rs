//! The disk that some files take, and how much of it deleting them gives back.
//!
//! A file with several hard links counts once, and is freed only with the last of them.

use std::collections::HashMap;
use std::path::Path;

use walkdir::WalkDir;

use super::meta::{FileId, Meta};
use super::write;
use crate::error::Error;

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The bytes of the files whose every hard link has been met.
    own: u64,
    shared: HashMap<FileId, Shared>,
}

#[derive(Clone, Copy, Debug)]
struct Shared {
    bytes: u64,
    names: u64,
    met: u64,
}

impl Usage {
    /// What cannot be read is left out.
    pub fn of(top: &Path) -> Self {
        let mut usage = Self::default();
        let entries = WalkDir::new(top)
            .follow_root_links(false)
            .into_iter()
            .flatten();
        entries
            .filter_map(|entry| entry.metadata().ok())
            .for_each(|meta| usage.add(&meta));
        usage
    }

    pub fn add(&mut self, meta: &impl Meta) {
        if meta.has_other_names() {
            self.add_shared(
                meta.file_id(),
                Shared {
                    bytes: meta.disk_used(),
                    names: meta.count_names(),
                    met: 1,
                },
            );
        } else {
            self.own += meta.disk_used();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.own += other.own;
        for (id, shared) in other.shared {
            self.add_shared(id, shared);
        }
    }

    fn add_shared(&mut self, id: FileId, mut file: Shared) {
        if let Some(known) = self.shared.remove(&id) {
            // Some names may have gone between the two looks.
            file.names = file.names.max(known.names);
            file.met += known.met;
        }
        if file.met >= file.names {
            self.own += file.bytes;
        } else {
            self.shared.insert(id, file);
        }
    }

    pub fn total(&self) -> u64 {
        self.own + self.shared.values().map(|file| file.bytes).sum::<u64>()
    }

    pub fn freeable(&self) -> u64 {
        self.own
    }
}

pub struct Deleted {
    pub freed: Usage,
    /// How many bytes have stayed, and why.
    pub rest: Option<(u64, Error)>,
}

/// Deletes as much of a tree as we may.
pub fn delete(top: &Path) -> Deleted {
    let mut freed = Usage::of(top);
    let Err(error) = write::remove(top) else {
        return Deleted { freed, rest: None };
    };
    // That has stopped at the first file which it could not delete.
    for entry in WalkDir::new(top)
        .follow_root_links(false)
        .contents_first(true)
        .into_iter()
        .flatten()
    {
        let _ = std::fs::remove_file(entry.path()).or_else(|_| std::fs::remove_dir(entry.path()));
    }
    let left = Usage::of(top).total();
    freed.own = freed.own.saturating_sub(left);
    Deleted {
        freed,
        rest: Some((left, error)),
    }
}
