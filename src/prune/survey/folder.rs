//! One walk over a worktree's folder: when it was used, who holds it, and what in it git cannot give back.

use std::collections::{BTreeSet, HashSet};
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use super::caches::is_cache;
use crate::error::{Context, Result};
use crate::git::gitlink::{self, Link};
use crate::git::repo::Repo;
use crate::git::status::{Change, Status};
use crate::prune::policy::Policy;
use crate::sys::mounts::Mounts;
use crate::sys::paths::{self, show};
use crate::sys::process::{Table, User};
use crate::sys::{files, input};

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub last_used: Timestamp,
    /// Found by inode, as from a container that sees the folder under another name.
    pub user: Option<User>,
    pub changes: usize,
    /// An ignored file that is neither a cache nor a copy of the main checkout's.
    pub personal: Option<PathBuf>,
    pub size: u64,
    /// Differs if anything in the folder has been touched.
    pub fingerprint: u64,
}

pub struct Scan {
    pub contents: Contents,
    pub nested: Option<String>,
    pub status: Status,
    /// The ignored paths that are not caches.
    pub precious: BTreeSet<PathBuf>,
}

/// When git last worked in a worktree: by its creation, HEAD, reflog or index.
pub fn admin_used(admin: &Path) -> Timestamp {
    let modified = |name| {
        admin
            .join(name)
            .metadata()
            .ok()
            .map(|meta| files::modified(&meta))
    };
    // `git gc` anywhere in the repository rewrites the reflog, so its last entry has a say too.
    let last_entry = || {
        let log = input::read(&admin.join("logs/HEAD"), input::LARGE).ok()?;
        let Some(line) = log.lines().next_back() else {
            return Some(Timestamp::UNIX_EPOCH);
        };
        let seconds = line.split_str("\t").next()?.rsplit_str(" ").nth(1)?;
        Timestamp::from_second(seconds.to_str().ok()?.parse().ok()?).ok()
    };
    let logged =
        modified("logs/HEAD").map(|time| last_entry().map_or(time, |entry| entry.min(time)));
    let others = [
        "commondir",
        "gitdir",
        "HEAD",
        "index",
        "reftable/tables.list",
    ]
    .into_iter()
    .filter_map(modified);
    others.chain(logged).max().unwrap_or(Timestamp::MAX)
}

pub fn scan(worktree: &Repo, policy: &Policy, table: Option<&Table>) -> Result<Scan> {
    let (root, mut status) = (worktree.root()?, Status::read(worktree)?);
    let top = root.symlink_metadata().at("look at", root)?;
    let ignored: HashSet<&Path> = status.ignored.iter().map(PathBuf::as_path).collect();
    let mut contents = Contents {
        last_used: admin_used(&worktree.git_dir),
        ..Contents::default()
    };
    let submodules = status.submodules.iter().map(|(path, _)| path.as_path());
    let listed: HashSet<&Path> = status
        .changes
        .iter()
        .map(|change| change.path.as_path())
        .chain(submodules)
        .chain([Path::new(".git")])
        .collect();
    let (mut nested, mut unlisted) = (None, Vec::new());
    let mut caches = HashSet::<PathBuf>::new();
    files::walk(root, |path, meta| {
        let relative = path.strip_prefix(root).unwrap_or(path);
        contents.last_used = contents.last_used.max(files::modified(meta));
        contents.size += files::disk_used(meta);
        contents.user = contents.user.take().or_else(|| table?.user_of(meta));
        // Renaming the folder changes its own inode.
        if path.as_os_str() != root.as_os_str() {
            contents.fingerprint = contents
                .fingerprint
                .wrapping_add(fingerprint(relative, meta));
        }
        if Mounts::crosses(&top, meta) {
            nested = Some(format!("{} is a mount point", show(relative)));
            return Ok(false);
        }
        nested = nested
            .take()
            .or_else(|| repository_at(path, relative, worktree, &status));
        // Git passes over some files in silence, such as all below a `.git` that is no repository.
        if (meta.is_file() || meta.is_symlink())
            && !status.index.contains(relative)
            && !relative
                .ancestors()
                .any(|above| ignored.contains(above) || listed.contains(above))
        {
            unlisted.push(Change {
                code: *b"??",
                path: relative.into(),
                hidden: true,
            });
        }
        if !ignored.is_empty()
            && relative.ancestors().any(|above| ignored.contains(above))
            && !relative.ancestors().any(|above| caches.contains(above))
            && is_cache(path, relative, meta, &policy.caches)
        {
            caches.insert(relative.into());
        }
        Ok(true)
    })?;
    status.changes.extend(unlisted);
    contents.changes = status.changes.len();
    let (precious, _) = files::carve(
        root,
        status.ignored.iter().cloned().collect(),
        &Vec::from_iter(caches),
    )?;
    contents.personal = personal(worktree, &precious)?;
    Ok(Scan {
        contents,
        nested,
        status,
        precious,
    })
}

fn fingerprint(relative: &Path, meta: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    // Not the change time: that moves in a hard-linked file when another worktree's link to it goes.
    (
        paths::bytes(relative),
        meta.ino(),
        meta.len(),
        meta.mtime(),
        meta.mtime_nsec(),
        meta.mode(),
    )
        .hash(&mut hasher);
    hasher.finish()
}

/// Whether `path` is the `.git` or the `HEAD` of a repository that is neither this worktree's nor its submodules'.
fn repository_at(path: &Path, relative: &Path, worktree: &Repo, status: &Status) -> Option<String> {
    let is_one = match paths::name(relative) {
        b".git" if relative != Path::new(".git") => match gitlink::test(paths::parent(path)) {
            Link::Whole { git_dir } => !git_dir.starts_with(&worktree.git_dir),
            Link::Linked { .. } => true,
            // Package caches hold empty `.git` files, to stop git from looking further up.
            Link::Broken(flaw) => flaw.is_of_linked_worktree() || path.join("objects").is_dir(),
        },
        // A bare repository that is committed, as a test fixture is, comes back with the checkout.
        b"HEAD" => {
            !status.index.contains(relative)
                && gitlink::common_dir_of(paths::parent(path)).is_some()
        }
        _ => false,
    };
    is_one.then(|| format!("it holds the repository {}", show(paths::parent(relative))))
}

fn personal(worktree: &Repo, precious: &BTreeSet<PathBuf>) -> Result<Option<PathBuf>> {
    let (root, main) = (worktree.root()?, worktree.path());
    let mut found = None;
    for path in precious {
        files::walk(&root.join(path), |file, meta| {
            let relative = file.strip_prefix(root).unwrap_or(file);
            if found.is_none() && meta.is_file() && !files::same_content(file, &main.join(relative))
            {
                found = Some(relative.to_owned());
            }
            Ok(found.is_none())
        })?;
    }
    Ok(found)
}
