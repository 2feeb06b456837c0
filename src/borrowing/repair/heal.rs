//! The last donor: a working file that has not been modified is its own blob.
//!
//! This takes what it can get. The caller walks the repository afterwards, and reports whatever is still missing.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::borrowing::borrower::Borrower;
use crate::borrowing::roots;
use crate::error::Result;
use crate::git::index::{Index, IndexEntry};
use crate::git::repo::Repo;
use crate::git::run::quoted_line;
use crate::git::{ObjectId, parse_id};
use crate::sys::{input, paths, write};

pub fn from_working_files(borrower: &Borrower, missing: &[ObjectId]) -> Result<()> {
    let missing: HashSet<_> = missing.iter().copied().collect();
    for repo in &borrower.repos {
        for (worktree, root) in roots::worktrees(repo)? {
            if let Some(root) = root
                && root.is_dir()
                && worktree.index_path().exists()
            {
                let worktree = worktree.with_root(&root);
                store_files(&worktree, &missing)?;
                // An index with conflicts makes no tree.
                let _ = store_trees(&worktree);
            }
        }
    }
    Ok(())
}

fn store_files(worktree: &Repo, missing: &HashSet<ObjectId>) -> Result<()> {
    let index = Index::read(worktree)?;
    let mut regular_files = Vec::new();
    for entry in index
        .entries()
        .filter(|entry| missing.contains(&entry.id()))
    {
        let file = worktree.root()?.join(entry.path);
        if let Ok(target) = std::fs::read_link(&file) {
            worktree
                .git()
                .args(["hash-object", "-w", "--stdin"])
                .input(paths::bytes(&target))
                .run()?;
        } else if input::open(&file).is_ok() {
            regular_files.push(entry);
        }
    }
    let converted = store_unmodified(worktree, regular_files, &["--no-filters"])?;
    store_unmodified(worktree, converted, &[])?;
    Ok(())
}

/// Stores each file that hashes to its missing blob, and returns the others. `git add` would trust the index and store
/// nothing.
fn store_unmodified<'a>(
    worktree: &Repo,
    files: Vec<IndexEntry<'a>>,
    options: &[&str],
) -> Result<Vec<IndexEntry<'a>>> {
    let hash = |files: &[IndexEntry]| {
        let list: Vec<u8> = files
            .iter()
            .flat_map(|entry| quoted_line(entry.path))
            .collect();
        worktree
            .git()
            .args(["hash-object", "--stdin-paths"])
            .args(options)
            .input(list)
    };
    // A filter that is not installed ends the list early, and the files before that still count.
    let hashed = hash(&files).finish()?.stdout;
    let mut ids = hashed.lines().map(parse_id);
    let (unmodified, others): (Vec<_>, _) = files
        .into_iter()
        .partition(|entry| ids.next() == Some(Some(entry.id())));
    hash(&unmodified).arg("-w").run()?;
    Ok(others)
}

/// The same files make the same trees, but only from an index that does not remember having made them.
fn store_trees(worktree: &Repo) -> Result<()> {
    let scratch = write::scratch_folder()?;
    let git = || worktree.git().scratch_index(&scratch.path().join("index"));
    let entries = worktree.git().args(["ls-files", "--stage", "-z"]).run()?;
    git()
        .args(["update-index", "-z", "--index-info"])
        .input(entries)
        .run()?;
    git().args(["write-tree", "--missing-ok"]).run()?;
    Ok(())
}
