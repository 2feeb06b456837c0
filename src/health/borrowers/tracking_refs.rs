//! Remote-tracking refs that name lost objects. One of them is enough to make every `git fetch` die.

use std::path::Path;

use super::options::Options;
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::repair::fetch_time_limit;
use crate::borrowing::roots::RootKind;
use crate::error::{Error, Result};
use crate::git::refs::{self, Ref, RefEdit, TRACKING_REFS};
use crate::git::repo::Repo;
use crate::rescue::lifetime::Terms;
use crate::rescue::repair::save_git_files;
use crate::sys::{files, write};

#[derive(Clone, Debug)]
pub struct DeadRefs {
    pub refs: Vec<Ref>,
    /// No other reflog names what is lost either, so the repository is whole without these refs.
    pub are_all_that_is_broken: bool,
    /// Not even their newest commits are here, so nothing becomes unreachable if they go.
    pub hold_nothing: bool,
}

impl DeadRefs {
    /// Gives `None` if a branch, an index or anything else of the user's own is broken too.
    pub fn of(repo: &Repo, walk: &Connectivity) -> Result<Option<Self>> {
        let mut dead = Vec::new();
        let mut are_all_that_is_broken = true;
        for root in &walk.broken_roots {
            match &root.kind {
                RootKind::Ref(name) if name.starts_with(TRACKING_REFS) => {
                    let id = refs::resolve(&repo.common(), name)?;
                    dead.extend(id.map(|id| Ref {
                        name: name.clone(),
                        id,
                    }));
                }
                RootKind::TrackingReflogs => {}
                RootKind::Reflogs => are_all_that_is_broken = false,
                _ => return Ok(None),
            }
        }
        Ok((!dead.is_empty()).then(|| Self {
            hold_nothing: dead.iter().all(|tip| walk.missing.contains(&tip.id)),
            refs: dead,
            are_all_that_is_broken,
        }))
    }

    pub fn may_go(&self, options: Options) -> bool {
        options.repair.fetch || (options.clears_dead_refs && self.hold_nothing)
    }

    /// Deletes the refs, once they are on the timeline with their reflogs.
    pub fn set_aside(&self, repo: &Repo, terms: Terms) -> Result<()> {
        let repo = repo.common();
        let scratch = write::scratch_folder()?;
        let mut backups = Vec::new();
        for Ref { name, id } in &self.refs {
            // Git writes no ref to an object that it lacks, so an undo brings each back as a loose file.
            let backup = scratch.path().join(name);
            write::replace(&backup, format!("{id}\n").as_bytes())?;
            backups.push((Path::new(name).to_owned(), backup));
            let log = Path::new("logs").join(name);
            if files::exists(&repo.common_dir.join(&log)) {
                backups.push((log.clone(), repo.common_dir.join(log)));
            }
        }
        let backups: Vec<_> = backups
            .iter()
            .map(|(path, backup)| (path.as_path(), backup.as_path()))
            .collect();
        save_git_files(&repo, &backups, terms)?;

        let delete = |dead: &Ref| RefEdit::DeleteAt(dead.name.clone(), dead.id);
        let edits: Vec<_> = self.refs.iter().map(delete).collect();
        refs::update(&repo, "git-upkeep: set aside", &edits)
    }

    /// Fetches from each remote that had one of the refs. Returns the failures.
    pub fn fetch_again(&self, repo: &Repo) -> Result<Vec<Error>> {
        let limit = fetch_time_limit(repo)?;
        let mut failures = Vec::new();
        for remote in repo.settings()?.remotes() {
            let start = format!("{TRACKING_REFS}{remote}/");
            if self.refs.iter().any(|dead| dead.name.starts_with(&start)) {
                let git = repo.git().args([
                    "fetch",
                    "--quiet",
                    "--no-prune",
                    "--no-recurse-submodules",
                    "--",
                    &remote,
                ]);
                let failure = git.run_within(limit).err();
                failures.extend(failure.map(|error| error.wrap(format!("--fetch from {remote}"))));
            }
        }
        Ok(failures)
    }
}
