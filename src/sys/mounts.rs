//! Mount points. A bind mount has the device number of its source, so only the mount table shows it.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::paths;

pub struct Mounts(BTreeSet<PathBuf>);

impl Mounts {
    /// The table is empty on a host that has none; device numbers still tell most mounts there.
    pub fn read() -> Self {
        let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
        let points = table.lines().filter_map(|line| line.split_str(" ").nth(4));
        let unescape = |point: &[u8]| {
            point
                .replace(r"\040", " ")
                .replace(r"\011", "\t")
                .replace(r"\012", "\n")
                .replace(r"\134", "\\")
        };
        Self(
            points
                .map(|point| paths::from_bytes(&unescape(point)))
                .collect(),
        )
    }

    /// The listed mount points at or below `root`.
    pub fn all_below(&self, root: &Path) -> Vec<PathBuf> {
        self.0
            .iter()
            .filter(|point| point.starts_with(root))
            .cloned()
            .collect()
    }

    /// Whether a folder met on a walk belongs to another filesystem than `top`, where the walk began.
    pub fn crosses(top: &Metadata, entry: &Metadata) -> bool {
        entry.is_dir() && entry.dev() != top.dev()
    }
}
