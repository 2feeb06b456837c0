//! The edits that are due once the folder has its new name. All their paths are those after the move.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::request::MoveRequest;
use crate::borrowing::borrower::Borrower;
use crate::borrowing::release::Blocker;
use crate::borrowing::repair::repoint;
use crate::error::{Arguments, Error, GitAt, Hint, Result};
use crate::git::find::Found;
use crate::git::local_remote::{self, LocalRemote};
use crate::git::repo::Repo;
use crate::git::{layout, registry};
use crate::health::borrowers::{Aim, Case};
use crate::health::repairs;
use crate::rescue::repair::save_alternates;
use crate::sys::stored::StoredPath;
use crate::sys::{files, identity, paths};
use crate::text::show;
use crate::worktree::apart::NamedFolder;
use crate::worktree::gitlink;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Edits {
    pub worktrees: Vec<LinkEdit>,
    pub borrowers: Vec<AlternatesEdit>,
    pub remotes: Vec<UrlEdit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkEdit {
    admin: StoredPath,
    pub root: StoredPath,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlternatesEdit {
    pub common_dir: StoredPath,
    /// Each entry as it is spelled, with the store that it is to name.
    entries: Vec<(StoredPath, StoredPath)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UrlEdit {
    pub common_dir: StoredPath,
    pub key: String,
    old: StoredPath,
    new: StoredPath,
}

impl Edits {
    /// Also gives what the move would break, and no edit of ours can mend.
    pub(super) fn plan(
        request: &MoveRequest,
        found: &Found,
        cases: &[Case],
    ) -> (Self, Vec<Blocker>) {
        let mut edits = Self::default();
        let mut blockers = Vec::new();
        for repo in found.repos() {
            let planned = edits
                .add_worktrees(request, &repo)
                .and_then(|()| edits.add_remotes(request, &repo));
            blockers.extend(planned.err().map(|error| Blocker::new(repo.home(), error)));
        }
        for checkout in found
            .worktrees
            .iter()
            .filter(|checkout| !checkout.is_linked())
        {
            match edits.folder_cut_off(request, checkout) {
                Ok(None) => {}
                Ok(Some(root)) => {
                    let message = format!(
                        "{} would lose its git directory {}",
                        show(&root),
                        show(&checkout.git_dir)
                    );
                    blockers.push(Blocker::new(
                        &root,
                        Error::new(message).hint(Hint::MoveWithGit),
                    ));
                }
                Err(error) => blockers.push(Blocker::new(checkout.home(), error)),
            }
        }
        blockers.sort_by(|a, b| a.path.cmp(&b.path));
        blockers.dedup_by(|a, b| a.path == b.path);

        let release = request.release();
        for case in cases.iter().filter(|case| case.aim == Aim::Untouched) {
            let breaking = case
                .audit
                .chain
                .own_links()
                .filter(|link| release.would_break_link(link));
            let entries: Vec<_> = breaking
                .map(|link| {
                    (
                        link.spelled.as_path().into(),
                        request.new_place(&link.resolved).into(),
                    )
                })
                .collect();
            if !entries.is_empty() {
                edits.borrowers.push(AlternatesEdit {
                    common_dir: request.new_place(&case.borrower.repo().common_dir).into(),
                    entries,
                });
            }
        }
        (edits, blockers)
    }

    fn add_worktrees(&mut self, request: &MoveRequest, repo: &Repo) -> Result<()> {
        for listed in registry::list(&repo.common_dir)? {
            let Some(root) = listed.root.filter(|root| files::exists(root)) else {
                continue;
            };
            let is_sound = gitlink::test(&root).is_linked_to(&listed.admin);
            if is_sound && (request.takes_along(&root) || request.takes_along(&listed.admin)) {
                repo.clone().trusted()?;
                self.worktrees.push(LinkEdit {
                    admin: request.new_place(&listed.admin).into(),
                    root: request.new_place(&root).into(),
                });
            } else if request.takes_along(&root) && layout::follow(&root).is_err() {
                // After the move, nothing would show that the folder and its registration belong together.
                let hint = Hint::Mend {
                    git: GitAt::Folder(repo.home().into()),
                    scope: Arguments(Vec::new()),
                };
                return Err(Error::new(format!(
                    "the worktree {} is not really there",
                    show(&root)
                ))
                .hint(hint));
            }
        }
        Ok(())
    }

    fn add_remotes(&mut self, request: &MoveRequest, repo: &Repo) -> Result<()> {
        let remotes = [
            LocalRemote::all_of(repo)?,
            LocalRemote::of_submodules(repo)?,
        ]
        .concat();
        for remote in remotes.into_iter().filter(|remote| remote.place.exists()) {
            let named = repo.home().join(&remote.spelled);
            let target = request.new_place(&identity::resolve(&named));
            let named_afterwards = request.new_place(repo.home()).join(&remote.spelled);
            let leads_through =
                remote.spelled.is_absolute() && request.takes_along(&paths::without_dots(&named));
            if !leads_through && identity::resolve(&named_afterwards) == target {
                continue;
            }
            repo.clone().trusted()?;
            if !local_remote::is_in_own_config(repo, &remote.key, &remote.url)? {
                let message = format!(
                    "{} has {} from a file that we do not edit",
                    show(repo.home()),
                    remote.key
                );
                return Err(Error::new(message).hint(Hint::FindSetting { key: remote.key }));
            }
            self.remotes.push(UrlEdit {
                common_dir: request.new_place(&repo.common_dir).into(),
                old: paths::from_bytes(&remote.url).into(),
                new: paths::from_bytes(&remote.url_for(&target)).into(),
                key: remote.key,
            });
        }
        Ok(())
    }

    /// Gives the folder of a main checkout or a submodule, if it and its git directory would no longer name each other.
    fn folder_cut_off(&self, request: &MoveRequest, checkout: &Repo) -> Result<Option<PathBuf>> {
        let new_git_dir = request.new_place(&checkout.git_dir);
        // The submodules of a linked worktree are relinked with it.
        if self
            .worktrees
            .iter()
            .any(|link| new_git_dir.starts_with(&*link.admin))
        {
            return Ok(None);
        }
        if let Some(named) = NamedFolder::of(checkout)? {
            let folder = identity::resolve(&checkout.git_dir.join(&named.spelled));
            if folder.exists()
                && identity::resolve(&new_git_dir.join(&named.spelled))
                    != request.new_place(&folder)
            {
                return Ok(Some(folder));
            }
        }
        let is_cut_off = |root: &PathBuf| {
            let dot_git = root.join(".git");
            if dot_git.is_symlink() {
                return request.takes_along(root) || request.takes_along(&checkout.git_dir);
            }
            layout::read_gitlink_from(&dot_git, &request.new_place(root))
                .is_ok_and(|target| target != new_git_dir)
        };
        Ok(checkout.work_tree.clone().filter(is_cut_off))
    }

    /// Returns the failures. What has been deleted since needs no edit.
    pub(super) fn apply(&self, now: Timestamp) -> Vec<Error> {
        let mut failures = Vec::new();
        let mut edit = |common_dir: &Path, step: &dyn Fn(Repo) -> Result<()>| {
            if files::exists(common_dir) {
                let done = Repo::open(common_dir, None)
                    .and_then(Repo::trusted)
                    .and_then(step);
                let what = || format!("cannot mend {}", show(layout::home_of(common_dir)));
                failures.extend(done.err().map(|error| error.wrap(what())));
            }
        };
        for AlternatesEdit {
            common_dir,
            entries,
        } in &self.borrowers
        {
            edit(common_dir, &|repo| repoint_entries(repo, entries, now));
        }
        for LinkEdit { admin, root } in &self.worktrees {
            if files::exists(admin) && files::exists(&root.join(".git")) {
                let common_dir = paths::parent(paths::parent(admin));
                edit(common_dir, &|repo| {
                    repairs::relink(&repo.sibling(admin, Some(root)), now)
                });
            }
        }
        for UrlEdit {
            common_dir,
            key,
            old,
            new,
        } in &self.remotes
        {
            edit(common_dir, &|repo| {
                repairs::set_url(&repo, key, paths::bytes(old), paths::bytes(new), now)
            });
        }
        failures
    }
}

fn repoint_entries(repo: Repo, entries: &[(StoredPath, StoredPath)], now: Timestamp) -> Result<()> {
    let places: Vec<(PathBuf, PathBuf)> = entries
        .iter()
        .map(|(old, new)| (old.to_path_buf(), new.to_path_buf()))
        .collect();
    for borrower in Borrower::group([repo]) {
        if let Some(backup) = repoint(&borrower, &places, now)? {
            save_alternates(borrower.repo(), &backup, now)?;
        }
    }
    Ok(())
}
