//! Unfinished operations, and the state that git keeps for them.

use bstr::ByteSlice;

use super::repo::Repo;
use super::{ObjectId, parse_id, refs};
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

/// The git command that is under way, if any: `rebase`, `merge` and so on.
pub fn unfinished(repo: &Repo) -> Result<Option<&'static str>> {
    let by_file = [
        ("rebase-apply/applying", "am"),
        ("rebase-apply", "rebase"),
        ("rebase-merge", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("BISECT_LOG", "bisect"),
    ];
    for (file, name) in by_file {
        if files::stat(&repo.git_dir.join(file))?.is_some() {
            return Ok(Some(name));
        }
    }
    for (head, name) in [
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
    ] {
        if resolve_state(repo, head)?.is_some() {
            return Ok(Some(name));
        }
    }
    let todo = input::read_if_there(&repo.git_dir.join("sequencer/todo"), input::LARGE)?;
    Ok(todo.map(|todo| {
        if todo.starts_with(b"revert") {
            "revert"
        } else {
            "cherry-pick"
        }
    }))
}

fn resolve_state(repo: &Repo, name: &str) -> Result<Option<ObjectId>> {
    if repo.format.reftable {
        return refs::resolve(repo, name);
    }
    Ok(
        input::read_if_there(&repo.git_dir.join(name), input::SMALL)?
            .and_then(|line| parse_id(&line)),
    )
}

/// The branch that a rebase or bisect has stepped off and will return to.
pub fn suspended_branch(git_dir: &std::path::Path) -> Option<String> {
    let line = |file: &str| input::read_line(&git_dir.join(file));
    let rebased = line("rebase-merge/head-name").or_else(|| line("rebase-apply/head-name"));
    let rebased =
        rebased.and_then(|name| Some(name.strip_prefix(refs::BRANCHES.as_bytes())?.to_vec()));
    let name =
        rebased.or_else(|| line("BISECT_START").filter(|start| parse_id(start).is_none()))?;
    Some(name.to_str_lossy().into()).filter(|name: &String| !name.is_empty())
}

/// The refs that belong to an operation.
pub fn state_refs(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    let mut found = refs::private(repo)?;
    found.retain(|(name, _)| !name.starts_with("refs/worktree/"));
    for name in STATE_REFS {
        found.extend(resolve_state(repo, name)?.map(|id| (name.to_owned(), id)));
    }
    Ok(found)
}

/// Every full object id in an operation's files, such as the commits still to pick and an autostash.
/// Some may name nothing: a commit message can quote any id.
pub fn mentioned_ids(repo: &Repo) -> Result<Vec<ObjectId>> {
    let mut ids = Vec::from_iter(resolve_state(repo, "ORIG_HEAD")?);
    ids.extend(resolve_state(repo, "AUTO_MERGE")?);
    for name in STATE_FILES.into_iter().chain(["FETCH_HEAD"]) {
        files::walk(&repo.git_dir.join(name), |path, meta| {
            if meta.is_file() {
                let text = input::read_if_there(path, input::LARGE)?.unwrap_or_default();
                let words = text.split(|byte| !byte.is_ascii_hexdigit());
                ids.extend(
                    words
                        .filter(|word| word.len() == repo.format.hash.len_in_hex())
                        .filter_map(parse_id),
                );
            }
            Ok(true)
        })?;
    }
    Ok(ids)
}
