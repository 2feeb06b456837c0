//! The lock files that git itself takes, and whether a running git could be holding one.
//!
//! Git closes a lock file while it still holds the lock, so any git that works in the repository may be its holder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::locks::{LockName, RepoLock};
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{find, registry};
use crate::sys::meta::Meta;
use crate::sys::process::ProcessTable;
use crate::sys::{access, files, input, paths};

/// These are named one by one, since other tools and people's scripts keep lock files in a git directory too.
const OF_A_WORKTREE: [&str; 13] = [
    "index.lock",
    "HEAD.lock",
    "ORIG_HEAD.lock",
    "AUTO_MERGE.lock",
    "CHERRY_PICK_HEAD.lock",
    "MERGE_HEAD.lock",
    "MERGE_MSG.lock",
    "MERGE_RR.lock",
    "REBASE_HEAD.lock",
    "REVERT_HEAD.lock",
    "config.worktree.lock",
    "info/sparse-checkout.lock",
    "logs/HEAD.lock",
];
const OF_A_REPOSITORY: [&str; 9] = [
    "config.lock",
    "gc.pid.lock",
    "packed-refs.lock",
    "packed-refs.new",
    "shallow.lock",
    "objects/maintenance.lock",
    "objects/info/commit-graph.lock",
    "objects/info/commit-graphs/commit-graph-chain.lock",
    "objects/pack/multi-pack-index.lock",
];
/// Every `*.lock` in these folders is git's.
const FOLDERS_OF_REFS: [&str; 2] = ["refs", "reftable"];

/// The lock of `git maintenance`, in the folder of objects.
pub const MAINTENANCE_LOCK: &str = "maintenance.lock";
/// A repair of the objects takes some of git's locks itself, and writes this into them.
pub const REPAIR_MARK: &[u8] = b"git alternates-fix\n";
/// Otherwise our commands hold a lock of git's only through a git that they start.
const OUR_VERBS: [&str; 5] = ["alternates-fix", "fresh", "upkeep", "wt-guard", "wt-prune"];
/// A git that we cannot see, as in another container, holds most locks for a moment. One that lasts so long is no
/// such lock.
const MOMENT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct GitLock {
    pub path: PathBuf,
    /// Why it may be in use. A leftover has no such reason.
    pub why_in_use: Option<String>,
}

impl GitLock {
    pub fn is_leftover(&self) -> bool {
        self.why_in_use.is_none()
    }
}

/// Gives the locks of a worktree, its repository and its submodules, but for the worktree's own `index.lock`.
pub fn beside_the_index(worktree: &Repo) -> Result<Vec<GitLock>> {
    let mut present = files_of(worktree);
    present.retain(|path| *path != worktree.index_lock());
    for submodule in find::submodules_of_worktree(&worktree.git_dir).repos() {
        present.extend(files_of(&submodule.common()));
    }
    judge(worktree, present)
}

fn files_of(repo: &Repo) -> Vec<PathBuf> {
    let mut found = own_files(repo);
    if repo.is_linked() {
        found.extend(files_in(&repo.common_dir, &OF_A_REPOSITORY));
    }
    found.sort();
    found
}

/// Gives the lock files that git keeps for one worktree. For the main checkout, those of the repository are among them.
pub fn own_files(worktree: &Repo) -> Vec<PathBuf> {
    if worktree.is_linked() {
        return files_in(&worktree.git_dir, &OF_A_WORKTREE);
    }
    files_in(
        &worktree.git_dir,
        &[&OF_A_WORKTREE[..], &OF_A_REPOSITORY].concat(),
    )
}

/// Gives those of the named files that are in a git directory, and the locks of its refs.
fn files_in(git_dir: &Path, names: &[&str]) -> Vec<PathBuf> {
    let mut found: Vec<_> = names.iter().map(|name| git_dir.join(name)).collect();
    found.retain(|path| files::exists(path));
    for folder in FOLDERS_OF_REFS {
        found.extend(files::named_below(&git_dir.join(folder), |name| {
            name.ends_with(b".lock")
        }));
    }
    found
}

/// Judges those of some lock files of `worktree` that are there.
pub fn judge(worktree: &Repo, locks: Vec<PathBuf>) -> Result<Vec<GitLock>> {
    let mut present = Vec::new();
    for path in locks {
        present.extend(files::stat(&path)?.map(|meta| (path, meta)));
    }
    if present.is_empty() {
        return Ok(Vec::new());
    }
    let ages = present
        .iter()
        .map(|(_, meta)| meta.modified().ok().and_then(|time| time.elapsed().ok()));
    std::thread::sleep(MOMENT.saturating_sub(ages.min().flatten().unwrap_or_default()));

    let processes = ProcessTable::read_without(is_ours);
    let mut judged = Vec::new();
    for (path, meta) in present {
        let mut why_in_use = match &processes {
            Some(processes) if processes.is_blind() => {
                Some("we cannot see where git is running".into())
            }
            Some(processes) => possible_holder(worktree, &path, meta.owner().user, processes)?,
            None => Some("this host has no process table".into()),
        };
        // Its holder may have ended before we read the table.
        let Some(now) = files::stat(&path)? else {
            continue;
        };
        if now.stamp() != meta.stamp() {
            why_in_use.get_or_insert("something is writing to it".into());
        }
        judged.push(GitLock { path, why_in_use });
    }
    Ok(judged)
}

fn possible_holder(
    worktree: &Repo,
    lock: &Path,
    owner: u32,
    processes: &ProcessTable,
) -> Result<Option<String>> {
    if input::read(lock, input::SMALL).is_ok_and(|content| content == REPAIR_MARK) {
        let repair = RepoLock::new(worktree, LockName::Objects(paths::parent(lock).into()));
        return Ok(repair
            .holder()?
            .map(|holder| format!("{holder} is repairing the objects")));
    }
    let mut folders = vec![worktree.git_dir.clone()];
    folders.extend(worktree.work_tree.clone());
    let is_own = OF_A_WORKTREE
        .iter()
        .any(|name| lock == worktree.git_dir.join(name));
    if !is_own {
        folders.extend([worktree.common_dir.clone(), worktree.home().to_owned()]);
        folders.extend(
            registry::list(&worktree.common_dir)?
                .into_iter()
                .filter_map(|listed| listed.root),
        );
    }
    let mut suspects = processes.users_of(&Vec::from_iter(folders.iter().map(PathBuf::as_path)));
    suspects.retain(|user| user.command.starts_with("git"));
    suspects.extend(processes.users_of(&[lock]));
    if let Some(user) = suspects.first() {
        return Ok(Some(format!(
            "pid {} ({}) is running here",
            user.pid, user.command
        )));
    }
    let is_hidden = owner != access::our_user()
        && processes
            .unreadable_names()
            .any(|name| name.starts_with("git"));
    Ok(is_hidden
        .then(|| "it is another user's, and we cannot see where their git is running".into()))
}

fn is_ours(arguments: &[Vec<u8>]) -> bool {
    let Some((program, rest)) = arguments.split_first() else {
        return false;
    };
    let mut words = rest.iter().map(Vec::as_slice);
    let verb = match paths::name(paths::from_bytes(program)) {
        b"git" => loop {
            match words.next() {
                Some(b"-C" | b"-c" | b"--git-dir" | b"--work-tree") => drop(words.next()),
                Some([b'-', ..]) => {}
                verb => break verb,
            }
        },
        name => name.strip_prefix(b"git-"),
    };
    OUR_VERBS.iter().any(|ours| Some(ours.as_bytes()) == verb)
}
