//! Unfinished operations, and the state that git keeps for them.

use std::path::Path;

use bstr::ByteSlice;

use super::head::BRANCHES;
use super::ids::{ObjectId, parse_id};
use super::refs::{self, Ref};
use super::repo::Repo;
use crate::error::Result;
use crate::sys::{files, input};

/// The files and folders in a git directory that make up an operation's state.
pub const STATE_FILES: [&str; 16] = [
    "BISECT_ANCESTORS_OK",
    "BISECT_FIRST_PARENT",
    "BISECT_LOG",
    "BISECT_NAMES",
    "BISECT_RUN",
    "BISECT_START",
    "BISECT_TERMS",
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "MERGE_RR",
    "SQUASH_MSG",
    "NOTES_MERGE_WORKTREE",
    "rebase-apply",
    "rebase-merge",
    "sequencer",
];

/// The rest of that state, which is in refs, and so in the reftable where there is one.
const STATE_REFS: [&str; 6] = [
    "BISECT_EXPECTED_REV",
    "BISECT_HEAD",
    "CHERRY_PICK_HEAD",
    "MERGE_AUTOSTASH",
    "REBASE_HEAD",
    "REVERT_HEAD",
];

/// Each is displayed as the git command that is under way.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Operation {
    Am,
    Rebase,
    Merge,
    Bisect,
    CherryPick,
    Revert,
}

pub fn unfinished(repo: &Repo) -> Result<Option<Operation>> {
    let by_file = [
        ("rebase-apply/applying", Operation::Am),
        ("rebase-apply", Operation::Rebase),
        ("rebase-merge", Operation::Rebase),
        ("MERGE_HEAD", Operation::Merge),
        ("BISECT_LOG", Operation::Bisect),
    ];
    for (file, operation) in by_file {
        if files::stat(&repo.git_dir.join(file))?.is_some() {
            return Ok(Some(operation));
        }
    }
    for (name, operation) in [
        ("CHERRY_PICK_HEAD", Operation::CherryPick),
        ("REVERT_HEAD", Operation::Revert),
    ] {
        if resolve_state(repo, name)?.is_some() {
            return Ok(Some(operation));
        }
    }
    // Between two commits of a series, only the list of what is left tells.
    Ok(
        match input::read_if_there(&repo.git_dir.join("sequencer/todo"), input::LARGE)? {
            Some(todo) if todo.starts_with(b"revert") => Some(Operation::Revert),
            Some(_) => Some(Operation::CherryPick),
            None => None,
        },
    )
}

fn resolve_state(repo: &Repo, name: &str) -> Result<Option<ObjectId>> {
    if repo.format.is_reftable {
        return refs::resolve(repo, name);
    }
    Ok(parse_id(&input::read_or_empty(
        &repo.git_dir.join(name),
        input::SMALL,
    )?))
}

/// Gives the branch that a rebase or bisect has stepped off and will return to.
pub fn suspended_branch(git_dir: &Path) -> Option<String> {
    for file in ["rebase-merge/head-name", "rebase-apply/head-name"] {
        if let Some(branch) =
            input::read_line(&git_dir.join(file)).and_then(|name| branch_in(&name))
        {
            return Some(branch);
        }
    }
    // A bisect that began on a detached HEAD has a commit here.
    let start = input::read_line(&git_dir.join("BISECT_START"))?;
    let is_branch = !start.is_empty() && parse_id(&start).is_none();
    is_branch.then(|| start.to_str_lossy().into())
}

/// Gives the branches that a `git rebase --update-refs` will move when it ends.
pub fn branches_to_update(git_dir: &Path) -> Vec<String> {
    let state = input::read_line(&git_dir.join("rebase-merge/update-refs")).unwrap_or_default();
    state.lines().filter_map(branch_in).collect()
}

fn branch_in(full_name: &[u8]) -> Option<String> {
    Some(
        full_name
            .strip_prefix(BRANCHES.as_bytes())?
            .to_str_lossy()
            .into(),
    )
}

/// Gives the refs that belong to an operation.
pub fn state_refs(repo: &Repo) -> Result<Vec<Ref>> {
    let mut found = refs::private(repo)?;
    found.retain(|private| !private.name.starts_with("refs/worktree/"));
    for name in STATE_REFS {
        if let Some(id) = resolve_state(repo, name)? {
            found.push(Ref {
                name: name.into(),
                id,
            });
        }
    }
    Ok(found)
}

pub fn is_state_ref(name: &str) -> bool {
    STATE_REFS.contains(&name)
        || name.starts_with("refs/bisect/")
        || name.starts_with("refs/rewritten/")
}

/// Whether a name in a git directory is that of the larger part of a split index.
pub fn is_shared_index(name: &[u8]) -> bool {
    name.starts_with(b"sharedindex.")
}

/// Whether a name in a git directory belongs to the index or to an operation.
pub fn is_index_or_state(name: &[u8]) -> bool {
    name == b"index"
        || is_shared_index(name)
        || STATE_FILES.iter().any(|state| state.as_bytes() == name)
}

/// Gives every full object id in an operation's files, such as the commits still to pick and an autostash. Some may
/// name nothing, since a commit message can quote any id.
pub fn ids_in_state(repo: &Repo) -> Result<Vec<ObjectId>> {
    ids_in_files(repo, &STATE_FILES)
}

/// As [`ids_in_state`], with what git remembers of the last reset, merge and fetch.
pub fn mentioned_ids(repo: &Repo) -> Result<Vec<ObjectId>> {
    let mut ids = ids_in_state(repo)?;
    ids.extend(resolve_state(repo, "ORIG_HEAD")?);
    ids.extend(resolve_state(repo, "AUTO_MERGE")?);
    ids.extend(ids_in_files(repo, &["FETCH_HEAD"])?);
    Ok(ids)
}

fn ids_in_files(repo: &Repo, names: &[&str]) -> Result<Vec<ObjectId>> {
    let id_length = repo.format.hash.len_in_hex();
    let mut ids = Vec::new();
    for name in names {
        files::for_each_file(&repo.git_dir.join(name), |file| {
            let text = input::read_or_empty(file, input::LARGE)?;
            let words = text.split(|byte| !byte.is_ascii_hexdigit());
            ids.extend(
                words
                    .filter(|word| word.len() == id_length)
                    .filter_map(parse_id),
            );
            Ok(())
        })?;
    }
    Ok(ids)
}
