//! Where a worktree is expected, for the verbs that a person types.

use std::path::{Path, PathBuf};

use crate::agents;
use crate::commands::context::Context;
use crate::error::Result;
use crate::sys::paths;
use crate::worktree::expected::{self, ExpectedRoot, Surroundings};

/// `path` is real, and may be a file. A worktree is expected at each of `seen` too.
pub fn locate(path: &Path, seen: &[PathBuf], context: &Context) -> Result<Option<ExpectedRoot>> {
    let folder = if path.is_file() {
        paths::parent(path)
    } else {
        path
    };
    let around = Surroundings {
        cwd: context.cwd.get(),
        seen,
        built_in_shapes: &agents::worktree_places(),
        settings: Some(&context.settings),
        may_write_cache: false,
    };
    expected::locate(folder, &around)
}
