//! What tells a linked worktree from an earlier one at the same path, and follows it when it moves.
//!
//! It is a random word in a file of the admin directory. The main checkout has none.

use std::path::Path;

use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::{input, lock, write};

const FILE: &str = "upkeep-id";

/// Version 1 noted a checkpoint's id in these, which serves as well.
const FILES_OF_VERSION_1: [&str; 2] = ["upkeep-checkpoint", "upkeep-restored-from"];

pub fn read(admin: &Path) -> Option<String> {
    let mut names = [FILE].into_iter().chain(FILES_OF_VERSION_1);
    let line = names.find_map(|name| input::read_line(&admin.join(name)))?;
    // It becomes the name of a file.
    let is_word = !line.is_empty()
        && line
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    is_word.then(|| String::from_utf8_lossy(&line).into())
}

/// Gives a linked worktree an id, unless it has one.
pub fn ensure(worktree: &Repo) -> Result<()> {
    if worktree.is_linked() && read(&worktree.git_dir).is_none() {
        set(worktree, &lock::random_token())?;
    }
    Ok(())
}

/// Makes a rebuilt worktree the one that its entries are of.
pub fn set(worktree: &Repo, id: &str) -> Result<()> {
    write::replace_shared(
        &worktree.git_dir.join(FILE),
        id.as_bytes(),
        worktree.sharing()?,
    )
}
