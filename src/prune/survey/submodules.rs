//! A worktree's submodules keep their objects in its admin directory, and would go with it.

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{find, operation, parse_id, registry};
use crate::sys::input;
use crate::sys::paths::show;

/// Says what a submodule of this worktree holds that exists nowhere else.
pub fn unique_work(worktree: &Repo) -> Result<Option<String>> {
    if !worktree.git_dir.join("modules").exists() {
        return Ok(None);
    }
    let found = find::submodules(&worktree.git_dir);
    if let Some((_, error)) = found.failures.into_iter().next() {
        return Err(error);
    }
    for submodule in found.repos {
        let place = submodule
            .common_dir
            .strip_prefix(&worktree.git_dir)
            .unwrap_or(&submodule.common_dir);
        let name = show(place.strip_prefix("modules").unwrap_or(place));
        // Its `core.worktree` may name a folder that is gone, which git would fail to enter.
        let git = submodule.with_root(&submodule.git_dir).git();
        // Tags and what was fetched by id came from the remote; a commit made here is in the reflog.
        let fetched = ["FETCH_HEAD", "shallow"]
            .map(|file| {
                input::read(&submodule.git_dir.join(file), input::LARGE).unwrap_or_default()
            })
            .concat();
        let fetched: String = fetched
            .lines()
            .filter_map(|line| parse_id(line.fields().next()?))
            .map(|id| format!("^{id}\n"))
            .collect();
        let own = [
            "rev-list",
            "--ignore-missing",
            "--stdin",
            "HEAD",
            "--branches",
            "--reflog",
            "--not",
            "--remotes",
            "--",
        ];
        let unpushed = git.args(own).input(fetched).run()?;
        let in_main = Repo::open(&worktree.common_dir.join(place), None)
            .and_then(|twin| Objects::open(&twin))
            .ok();
        if unpushed
            .lines()
            .filter_map(parse_id)
            .any(|commit| !in_main.as_ref().is_some_and(|twin| twin.has(commit)))
        {
            return Ok(Some(format!(
                "its submodule {name} has commits that are nowhere else"
            )));
        }
        if !registry::admin_dirs(&submodule.common_dir)?.is_empty()
            || operation::unfinished(&submodule)?.is_some()
        {
            return Ok(Some(format!(
                "its submodule {name} has a worktree or an unfinished operation"
            )));
        }
    }
    Ok(None)
}
