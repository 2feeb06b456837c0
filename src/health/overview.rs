//! A row for each worktree: who is in it, what it holds, and what `git wt-prune` would do with it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rayon::prelude::*;

use super::finding::{self, Finding, Severity};
use crate::agents::AgentName;
use crate::error::{Error, ErrorKind, Result};
use crate::git::head::Head;
use crate::git::objects::Objects;
use crate::git::refs::{self, TRACKING_REFS};
use crate::git::repo::Repo;
use crate::git::status::Status;
use crate::git::{ObjectId, registry};
use crate::history::merged::Prover;
use crate::pruning::facts::Presence;
use crate::pruning::plan::{self, Ruling};
use crate::pruning::policy::{Options, Policy};
use crate::pruning::survey::Surveyor;
use crate::rescue::timeline::{self, Timeline};
use crate::sys::files::{self, Descend};
use crate::sys::meta::Meta;
use crate::sys::process::{self, ProcessTable, ProcessUse};
use crate::sys::usage::Usage;
use crate::sys::working_dir::WorkingDir;
use crate::sys::{mounts, paths};
use crate::worktree::{last_use, quick_scan};

/// A fact that is `None` has not been read, or could not be.
#[derive(Debug, Default)]
pub struct Row {
    pub repo: PathBuf,
    pub root: PathBuf,
    pub is_main: bool,
    pub head: Head,
    /// Agents come first, and our own callers last.
    pub users: Vec<ProcessUse>,
    pub changes: Option<usize>,
    /// The commits that no remote-tracking ref has. With no remote, those that the base lacks.
    pub unpushed: Option<usize>,
    pub behind: Option<usize>,
    pub last_used: Option<Timestamp>,
    pub bytes: Option<u64>,
    /// A main checkout has none, and neither has a row of the quick facts alone.
    pub verdict: Option<Verdict>,
    /// Why its files could not be read.
    pub failure: Option<Error>,
}

/// What `git wt-prune` would do if it were run with no flag.
#[derive(Debug)]
pub struct Verdict {
    /// The name of each reason to keep it, and the reason in words. With none it goes.
    pub reasons: Vec<(&'static str, String)>,
    pub freeable: u64,
    /// What `--caches` would free besides.
    pub freeable_in_caches: u64,
}

#[derive(Default)]
pub struct Overview {
    pub rows: Vec<Row>,
    pub bytes_in_rescues: u64,
    unreadable: Vec<Finding>,
}

impl Overview {
    /// Adds what could not be read, unless a fault in the same repository may be the cause.
    pub fn add_findings_to(&self, findings: &mut Vec<Finding>) {
        let faults = findings.iter().filter(|finding| finding.is_fault());
        let faulty: HashSet<_> = faults.flat_map(|fault| fault.path.ancestors()).collect();
        let mut new = self.unreadable.clone();
        for row in self
            .rows
            .iter()
            .filter(|row| !faulty.contains(&*row.repo) && !faulty.contains(&*row.root))
        {
            // A worktree may have been removed while we were reading it.
            if let Some(error) = row
                .failure
                .as_ref()
                .filter(|_| files::exists(&row.root.join(".git")))
            {
                let mut finding = Finding::unreadable(&row.root, error);
                if error.kind() == ErrorKind::PermissionDenied {
                    finding.severity = Severity::Warning;
                }
                new.push(finding);
            }
        }
        findings.extend(new);
        finding::sort(findings);
    }
}

pub struct Observer<'a> {
    pub cwd: &'a WorkingDir,
    pub now: Timestamp,
    pub processes: Option<&'a ProcessTable>,
    /// Whether the files and history of main checkouts are read. In a whole farm that would take most of the time.
    pub reads_main_checkouts: bool,
    pub may_write_cache: bool,
}

impl Observer<'_> {
    /// Gives the rows with just those facts that need no look at files or history.
    pub fn quick_rows(&self, repo: &Repo) -> Vec<Row> {
        let mut rows = Vec::from_iter(self.main_row(repo));
        let mut listed = registry::list(&repo.common_dir).unwrap_or_default();
        listed.sort_by(|a, b| a.root.cmp(&b.root));
        for listed in listed {
            rows.extend(
                listed
                    .root
                    .map(|root| self.row(repo, root, Head::from_files(&listed.admin))),
            );
        }
        tidy_users(&mut rows);
        rows
    }

    pub fn overview(&self, repos: &[Repo], step: impl Fn() + Sync) -> Overview {
        let of_repo = |repo| {
            let found = self.of_repo(repo);
            step();
            found
        };
        let each: Vec<_> = repos.par_iter().map(of_repo).collect();
        let mut overview = Overview::default();
        for (repo, found) in repos.iter().zip(each) {
            match found {
                Ok((rows, bytes)) => {
                    overview.rows.extend(rows);
                    overview.bytes_in_rescues += bytes;
                }
                Err(error) => {
                    overview.rows.extend(self.quick_rows(repo));
                    overview
                        .unreadable
                        .push(Finding::unreadable(repo.home(), &error));
                }
            }
        }
        overview
    }

    /// Gives the rows, and the disk that the timeline takes.
    fn of_repo(&self, repo: &Repo) -> Result<(Vec<Row>, u64)> {
        let mut rows = if self.reads_main_checkouts || repo.common_dir.join("worktrees").exists() {
            self.full_rows(repo)?
        } else {
            Vec::from_iter(self.main_row(repo))
        };
        tidy_users(&mut rows);
        if !timeline::has_entries(repo) {
            return Ok((rows, 0));
        }
        Ok((rows, Timeline::read(repo)?.bytes()?))
    }

    fn main_row(&self, repo: &Repo) -> Option<Row> {
        let root = repo.work_tree.clone()?;
        Some(Row {
            is_main: true,
            ..self.row(repo, root, Head::from_files(&repo.git_dir))
        })
    }

    fn row(&self, repo: &Repo, root: PathBuf, head: Head) -> Row {
        Row {
            repo: repo.home().into(),
            users: self
                .processes
                .map(|table| table.users_of(&[&root]))
                .unwrap_or_default(),
            root,
            head,
            ..Row::default()
        }
    }

    fn full_rows(&self, repo: &Repo) -> Result<Vec<Row>> {
        let policy = Policy::read(repo, &Options::default(), self.cwd)?;
        let common = repo.common();
        let surveyor = Surveyor {
            repo: &common,
            policy: &policy,
            prover: Prover::new(&common),
            cwd: self.cwd.get(),
            now: self.now,
            // To look must not start the clock that ends in a removal.
            may_write: false,
        };
        let mut facts = surveyor.list(&[])?;
        surveyor.examine(&mut facts, self.processes, || {});
        if self.may_write_cache && !facts.is_empty() {
            // Without the proofs, the next run only takes longer.
            let _ = surveyor.prover.store();
        }

        // Each row comes with its checkout, if there is more to read in that.
        let mut rows = Vec::new();
        rows.extend(
            self.main_row(repo)
                .map(|row| (row, self.reads_main_checkouts.then(|| repo.clone()))),
        );
        for ruling in plan::rule(facts, &policy, self.now) {
            let facts = &ruling.facts;
            let root = (facts.presence == Presence::Sound).then_some(facts.root.as_path());
            let checkout = facts.admin.as_ref().map(|admin| repo.sibling(admin, root));
            rows.push((self.row_of_ruling(repo, ruling, &policy), checkout));
        }

        let reader = Reader {
            policy: &policy,
            pushed: pushed_commits(repo)?,
            roots: rows.iter().map(|(row, _)| row.root.clone()).collect(),
        };
        rows.par_iter_mut().for_each_init(
            || Objects::open(repo),
            |objects, (row, checkout)| {
                let Some(checkout) = checkout else { return };
                match objects {
                    Ok(objects) => {
                        // Lost objects and a base that names nothing are for the checks and the verdict to tell.
                        let _ = reader.read_history(row, checkout, objects);
                        row.failure = reader.read_files(row, checkout, objects).err();
                    }
                    Err(error) => row.failure = Some(error.clone()),
                }
            },
        );
        Ok(rows.into_iter().map(|(row, _)| row).collect())
    }

    fn row_of_ruling(&self, repo: &Repo, ruling: Ruling, policy: &Policy) -> Row {
        let Ruling { facts, reasons, .. } = &ruling;
        let mut row = self.row(repo, facts.root.clone(), facts.head.clone());
        let branch = facts.head.branch.as_deref();
        let mut verdict = Verdict {
            reasons: reasons
                .iter()
                .map(|reason| (reason.name(), reason.explain(branch, policy, self.now)))
                .collect(),
            freeable: 0,
            freeable_in_caches: 0,
        };
        if let Some(contents) = &facts.contents {
            row.changes = (facts.presence == Presence::Sound).then_some(contents.changes);
            row.last_used = Some(contents.last_used);
            row.bytes = Some(contents.size);
            if row.users.is_empty() {
                row.users.extend(contents.user.clone());
            }
            if ruling.goes {
                verdict.freeable = contents.freeable;
            } else if ruling.clears_caches {
                verdict.freeable = contents.freeable_in_caches();
            } else if plan::may_clear_caches(facts, reasons, policy) {
                verdict.freeable_in_caches = contents.freeable_in_caches();
            }
        }
        row.verdict = Some(verdict);
        row
    }
}

/// Gives `None` for a repository with no remote.
fn pushed_commits(repo: &Repo) -> Result<Option<Vec<ObjectId>>> {
    if repo.settings()?.remotes().is_empty() {
        return Ok(None);
    }
    let tracking = refs::list(repo)?
        .into_iter()
        .filter(|found| found.name.starts_with(TRACKING_REFS));
    let mut tips: Vec<_> = tracking.map(|found| found.id).collect();
    tips.sort();
    tips.dedup();
    Ok(Some(tips))
}

/// Reads what `git wt-prune` has no need of. That stops at the first reason to keep a worktree which no flag lifts.
struct Reader<'a> {
    policy: &'a Policy,
    pushed: Option<Vec<ObjectId>>,
    /// One worktree may lie in another, and has a row of its own.
    roots: HashSet<PathBuf>,
}

impl Reader<'_> {
    fn read_history(&self, row: &mut Row, checkout: &Repo, objects: &Objects) -> Result<()> {
        row.head = refs::head(checkout)?;
        let Some(head) = row.head.commit else {
            return Ok(());
        };
        let base = &self.policy.base_of(row.head.branch.as_deref())?.tips;
        // A bare clone has a remote, and no refs that track it.
        let safe = self
            .pushed
            .as_ref()
            .filter(|tips| !tips.is_empty())
            .unwrap_or(base);
        let safe: Vec<_> = safe
            .iter()
            .copied()
            .filter(|tip| objects.has(*tip))
            .collect();
        row.unpushed = Some(if safe.contains(&head) {
            0
        } else {
            objects.newest_beyond(&[head], &safe, usize::MAX)?.len()
        });
        if let Some(tip) = base.first() {
            row.behind = Some(objects.divergence(head, *tip)?.behind);
        }
        Ok(())
    }

    fn read_files(&self, row: &mut Row, checkout: &Repo, objects: &Objects) -> Result<()> {
        let Some(root) = checkout
            .work_tree
            .as_deref()
            .filter(|_| row.changes.is_none())
        else {
            return Ok(());
        };
        let checkout = &checkout.clone().trusted()?;
        if let Some(head) = row.head.commit.filter(|_| !row.is_main)
            && let Some(contents) = quick_scan::if_untouched(checkout, objects, head, None)?
        {
            (row.changes, row.bytes, row.last_used) =
                (Some(0), Some(contents.size), Some(contents.last_used));
            return Ok(());
        }
        let changes = Status::read(checkout)?.changes;
        let own = changes.iter().filter(|change| {
            let is_other_worktree = self.roots.contains(&root.join(&change.path));
            let is_left_by_finder = change.is_untracked() && files::is_of_finder(&change.path);
            !is_other_worktree && !is_left_by_finder
        });
        row.changes = Some(own.count());
        let (bytes, last_written) = self.measure(root)?;
        row.bytes = Some(bytes);
        row.last_used = Some(last_written.max(last_use::by_git_or_hook(&checkout.git_dir)));
        Ok(())
    }

    /// Gives the disk that a checkout's own files take, and when the last was written.
    fn measure(&self, root: &Path) -> Result<(u64, Timestamp)> {
        let Some(top) = files::stat(root)? else {
            return Ok((0, Timestamp::MIN));
        };
        let mut usage = Usage::default();
        let mut last_written = Timestamp::MIN;
        files::walk(root, |path, meta| {
            let is_not_its_own = paths::below(root, path) == Path::new(".git")
                || (meta.is_dir() && path != root && self.roots.contains(path))
                || mounts::is_on_other_volume(meta, &top);
            if is_not_its_own {
                return Ok(Descend::No);
            }
            usage.add(meta);
            last_written = last_written.max(meta.modified_at());
            Ok(Descend::Yes)
        })?;
        Ok((usage.total(), last_written))
    }
}

/// Leaves each process with the innermost worktree that it uses, and puts the most telling first.
fn tidy_users(rows: &mut [Row]) {
    if rows.iter().all(|row| row.users.is_empty()) {
        return;
    }
    let used = rows.iter().filter(|row| !row.users.is_empty());
    let used: Vec<_> = used
        .map(|row| (row.root.clone(), row.users.clone()))
        .collect();
    let callers = process::ancestors();
    for row in rows {
        let is_further_in = |user: &ProcessUse| {
            let mut inner = used
                .iter()
                .filter(|(root, _)| *root != row.root && root.starts_with(&row.root));
            inner.any(|(_, users)| users.contains(user))
        };
        let is_our_git =
            |user: &ProcessUse| callers.first() == Some(&user.pid) && user.command == "git";
        row.users
            .retain(|user| !is_further_in(user) && !is_our_git(user));
        row.users
            .sort_by_key(|user| (!is_agent(user), callers.contains(&user.pid), user.hold));
    }
}

pub fn is_agent(user: &ProcessUse) -> bool {
    AgentName::all()
        .iter()
        .any(|name| user.command.starts_with(name.agent().name()))
}
