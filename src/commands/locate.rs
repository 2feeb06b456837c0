//! Where a worktree is expected, for the verbs that a person types.

use std::path::{Path, PathBuf};

use crate::agents;
use crate::commands::context::Context;
use crate::error::Result;
use crate::git::registry;
use crate::sys::paths;
use crate::worktree::expected::{self, ExpectedRoot, Surroundings};

/// `path` is real, and may be a file. A worktree is expected at each of `seen` too.
pub fn locate(path: &Path, seen: &[PathBuf], context: &Context) -> Result<Option<ExpectedRoot>> {
    let around = Surroundings {
        cwd: context.cwd.get(),
        seen,
        built_in_shapes: &agents::worktree_places(),
        settings: Some(&context.settings),
        may_write_cache: false,
    };
    if !path.is_file() {
        return expected::locate(path, &around);
    }
    // A file is no worktree, even if it fits a shape. But it may have taken the place of one that git lists.
    if let Some(expected) = expected::locate(path, &around)?
        && expected.root == path
        && expected
            .repos
            .iter()
            .any(|common_dir| matches!(registry::find(common_dir, path), Ok(Some(_))))
    {
        return Ok(Some(expected));
    }
    expected::locate(paths::parent(path), &around)
}
