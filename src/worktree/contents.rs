//! What a walk over a worktree's folder has found, as plain data.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::sys::files::WalkedMetadata;
use crate::sys::meta::Meta;
use crate::sys::paths;
use crate::sys::process::{ProcessTable, ProcessUse};

#[derive(Clone, Debug, Default)]
pub struct FolderFacts {
    pub last_used: Timestamp,
    /// A process that was found by inode, as in a container that sees the folder under another name.
    pub user: Option<ProcessUse>,
    pub changes: usize,
    /// An ignored file that is neither a cache nor a copy of the main checkout's.
    pub unique_ignored_file: Option<PathBuf>,
    /// A file with several names in it counts once.
    pub size: u64,
    /// What its removal would give back. That leaves out what a rescue keeps, and what has other names elsewhere.
    pub freeable: u64,
    pub to_rescue: u64,
    /// The largest comes first.
    pub caches: Vec<Cache>,
    /// The repositories inside caches that hold no work of their own.
    pub pristine_clones: Vec<PathBuf>,
    /// This differs if anything in the folder has been touched.
    pub fingerprint: u64,
}

#[derive(Clone, Debug)]
pub struct Cache {
    pub path: PathBuf,
    pub freeable: u64,
}

impl FolderFacts {
    pub fn idle_seconds(&self, now: Timestamp) -> i64 {
        (now.as_second() - self.last_used.as_second()).max(0)
    }

    pub fn freeable_in_caches(&self) -> u64 {
        self.caches.iter().map(|cache| cache.freeable).sum()
    }

    pub(super) fn add(
        &mut self,
        path: &Path,
        meta: &WalkedMetadata,
        processes: Option<&ProcessTable>,
    ) {
        self.last_used = self.last_used.max(meta.modified_at());
        if self.user.is_none() {
            self.user = processes.and_then(|table| table.user_of_file(meta));
        }
        // Renaming the folder changes its own inode, so that is left out.
        if !path.as_os_str().is_empty() {
            // So is the change time, which moves in a hard-linked file when another worktree's link to it goes.
            let marks = (
                meta.file_id().inode,
                meta.len(),
                meta.modified_at(),
                meta.mode_bits(),
            );
            let mut hasher = DefaultHasher::new();
            (paths::bytes(path), marks).hash(&mut hasher);
            self.fingerprint = self.fingerprint.wrapping_add(hasher.finish());
        }
    }
}
