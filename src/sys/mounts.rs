//! Mount points. A bind mount has the device number of its source, so only the mount table shows it.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::files::WalkedMetadata;
use super::meta::Meta;
use super::paths;
use super::platform::{Host, Platform};

pub struct Mounts(BTreeSet<PathBuf>);

impl Mounts {
    /// On a host with no table the result is empty. [`is_on_other_volume`] still tells most mounts there.
    pub fn read() -> Self {
        Self(Host::mount_points().into_iter().collect())
    }

    /// Gives the mount points at or below `root`.
    pub fn below<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.0
            .iter()
            .map(PathBuf::as_path)
            .filter(move |point| point.starts_with(root))
    }
}

pub fn is_mount_point(folder: &Path) -> bool {
    let device = |path: &Path| path.metadata().ok().map(|meta| meta.file_id().device);
    let is_on_other_volume =
        device(folder).is_some() && device(folder) != device(paths::parent(folder));
    is_on_other_volume || Mounts::read().0.contains(folder)
}

/// Whether a folder met on a walk belongs to another filesystem than `top`, where the walk began.
pub fn is_on_other_volume(entry: &WalkedMetadata, top: &Metadata) -> bool {
    entry.is_dir() && entry.file_id().device != top.file_id().device
}
