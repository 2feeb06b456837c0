//! The last donor: a working file that has not been modified is its own blob.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;

use crate::alternates::survey::{Borrower, roots};
use crate::error::Result;
use crate::git::index::Index;
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id};
use crate::sys::{files, input, paths};

pub fn from_working_files(borrower: &Borrower, missing: &[ObjectId]) -> Result<()> {
    let missing: HashSet<_> = missing.iter().collect();
    for repo in &borrower.repos {
        for (worktree, root) in roots::worktrees(repo)? {
            if let Some(root) = root.filter(|root| root.is_dir() && worktree.index_path().exists())
            {
                heal(&worktree.with_root(&root), &root, &missing)?;
            }
        }
    }
    Ok(())
}

fn heal(worktree: &Repo, root: &Path, missing: &HashSet<&ObjectId>) -> Result<()> {
    let index = Index::read(worktree)?;
    let mut regular = Vec::new();
    for item in index
        .items()
        .filter(|item| missing.contains(&item.entry().id))
    {
        let file = root.join(item.path);
        if let Ok(target) = std::fs::read_link(&file) {
            worktree
                .git()
                .args(["hash-object", "-w", "--stdin"])
                .input(paths::bytes(&target))
                .run()?;
        } else if input::open(&file).is_ok() {
            regular.push((
                [
                    gix::quote::ansi_c::quote(paths::bytes(item.path).as_bstr()).as_bytes(),
                    b"\n",
                ]
                .concat(),
                item.entry().id,
            ));
        }
    }
    // `git add` would trust the index and store nothing. A file is stored only if it hashes to the missing blob.
    for filters in [&["--no-filters"][..], &[]] {
        let hash = |more: &[&str], list: Vec<u8>| {
            worktree
                .git()
                .args(["hash-object", "--stdin-paths"])
                .args(filters)
                .args(more)
                .input(list)
                .run()
        };
        let ids = hash(
            &[],
            regular.iter().flat_map(|(line, _)| line.clone()).collect(),
        )
        .unwrap_or_default();
        let mut ids = ids.lines().map(parse_id);
        let unmodified = regular.extract_if(.., |(_, id)| ids.next().flatten() == Some(*id));
        hash(&["-w"], unmodified.flat_map(|(line, _)| line).collect())?;
    }
    // The same files make the same trees, but only from an index that does not remember having made them.
    let scratch = files::temp_dir()?;
    let git = || worktree.git().scratch_index(&scratch.path().join("index"));
    let entries = worktree.git().args(["ls-files", "--stage", "-z"]).run();
    // An index with conflicts makes no tree.
    let _ = entries
        .and_then(|entries| {
            git()
                .args(["update-index", "-z", "--index-info"])
                .input(entries)
                .run()
        })
        .and_then(|_| git().args(["write-tree", "--missing-ok"]).run());
    Ok(())
}
