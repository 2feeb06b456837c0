//! When a worktree was last used, by what its admin directory shows.

use std::path::Path;

use bstr::ByteSlice;
use jiff::Timestamp;

use super::activity;
use crate::sys::input;
use crate::sys::meta::Meta;

/// Goes by its creation, HEAD, reflog and index, and by what the hook has seen. If none of those can be read, it gives
/// the end of time, so that the worktree never counts as idle.
pub fn by_git_or_hook(admin: &Path) -> Timestamp {
    let modified = |name: &str| Some(admin.join(name).metadata().ok()?.modified_at());
    let files = [
        "commondir",
        "gitdir",
        "HEAD",
        "index",
        "reftable/tables.list",
        activity::LOG,
    ];
    let mut times: Vec<_> = files.into_iter().filter_map(modified).collect();
    if let Some(written) = modified("logs/HEAD") {
        // `git gc` anywhere in the repository rewrites the reflog, so its last entry has a say too.
        let last_entry = last_reflog_entry(&admin.join("logs/HEAD")).unwrap_or(written);
        times.push(last_entry.min(written));
    }
    times.into_iter().max().unwrap_or(Timestamp::MAX)
}

fn last_reflog_entry(file: &Path) -> Option<Timestamp> {
    let log = input::read(file, input::LARGE).ok()?;
    let Some(entry) = log.lines().next_back() else {
        return Some(Timestamp::UNIX_EPOCH);
    };
    // The seconds and the zone stand last before the tab that starts the message.
    let seconds = entry.split_str("\t").next()?.rsplit_str(" ").nth(1)?;
    Timestamp::from_second(seconds.to_str().ok()?.parse().ok()?).ok()
}
