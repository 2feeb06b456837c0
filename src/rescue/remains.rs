//! What is left of a worktree that is not sound, and the one command that brings it back.

use std::cmp::Reverse;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::timeline::Timeline;
use super::worktree_id;
use crate::error::{GitAt, RecoveryCommand, Result};
use crate::git::head::Head;
use crate::git::layout::Dirs;
use crate::git::objects::Objects;
use crate::git::registry::{self, Registration};
use crate::git::repo::Repo;
use crate::git::{ObjectId, abbreviate, refs};
use crate::sys::{files, identity, paths};
use crate::text::{name_for_branch, show};
use crate::worktree::expected::ExpectedRoot;
use crate::worktree::gitlink::Flaw;
use crate::worktree::moves::{self, LooseFolder};
use crate::worktree::sightings::{self, Sighting};

/// Claude Code names a worktree's branch by putting this before the name of its folder, and so do we.
pub const BRANCH_PREFIX: &str = "worktree-";

#[derive(Clone, Debug)]
pub struct Remains {
    pub root: PathBuf,
    pub flaw: Flaw,
    /// The repository that it belongs to, or would.
    pub repo: Option<Repo>,
    /// Its admin directory, if that is alive and nobody else's.
    pub admin: Option<PathBuf>,
    /// Where it stood. The commit is there, but the branch may no longer be.
    pub head: Option<Head>,
    branch_exists: bool,
    /// The last checkpoint or removal, which holds its uncommitted work.
    pub saved: Option<Entry>,
    /// The removal that holds its admin directory.
    pub removal: Option<Entry>,
}

/// Where the commits of a vanished worktree are.
pub enum Whereabouts<'a> {
    OnBranch(&'a str, ObjectId),
    OnNoBranch(ObjectId),
    Unknown,
}

impl Display for Whereabouts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnBranch(branch, commit) => {
                write!(f, "its commits are safe on the branch {branch} ({})", abbreviate(*commit))
            }
            Self::OnNoBranch(commit) => {
                write!(f, "no branch holds it, but its last known commit {} is still there", abbreviate(*commit))
            }
            Self::Unknown => {
                f.write_str("no branch is known for it: it was never created, or it was removed with its branch")
            }
        }
    }
}

impl Remains {
    /// Asks each repository that may know the worktree, and takes the answer of the one that knows most.
    pub fn find(expected: &ExpectedRoot, flaw: &Flaw) -> Self {
        if let Some(moved) = Self::after_a_move(expected, flaw) {
            return moved;
        }
        let nothing = Self::nothing(&expected.root, flaw.clone());
        let sighting = sightings::latest(&expected.root)
            .filter(|seen| identity::is_same_name(&seen.root, &expected.root));
        let mut answers = Vec::new();
        for common_dir in sighting
            .iter()
            .map(|seen| &*seen.common_dir)
            .chain(&expected.repos)
        {
            // What cannot be read is no lead, and a denial stands without it.
            let Ok(repo) = Repo::open(common_dir, None).and_then(Repo::trusted) else {
                continue;
            };
            let mut remains = Self {
                repo: Some(repo.clone()),
                ..nothing.clone()
            };
            let _ = remains.look_in(
                &repo,
                sighting
                    .as_ref()
                    .filter(|seen| *seen.common_dir == repo.common_dir),
            );
            answers.push(remains);
        }
        let best = answers
            .into_iter()
            .min_by_key(|remains| (remains.admin.is_none(), remains.head.is_none()));
        best.unwrap_or(nothing)
    }

    /// Gives `None` unless a move or a copy has only cut the link, and we can tell where its other end is.
    fn after_a_move(expected: &ExpectedRoot, flaw: &Flaw) -> Option<Self> {
        let folder = LooseFolder::at(&expected.root)?;
        let admin = moves::pair_up(&[folder], &[], &expected.repos)
            .pairs
            .pop()?
            .admin;
        let repo = Repo::open(admin.common_dir(), None)
            .and_then(Repo::trusted)
            .ok()?;
        let mut remains = Self {
            repo: Some(repo.clone()),
            admin: Some(admin.admin),
            ..Self::nothing(&expected.root, flaw.clone())
        };
        let _ = remains.look_in(&repo, None);
        Some(remains)
    }

    pub(super) fn nothing(root: &Path, flaw: Flaw) -> Self {
        Self {
            root: root.into(),
            flaw,
            repo: None,
            admin: None,
            head: None,
            branch_exists: false,
            saved: None,
            removal: None,
        }
    }

    /// Looks in one repository. `admin` is the worktree's admin directory, if the caller knows it.
    pub fn in_repo(repo: &Repo, root: &Path, flaw: Flaw, admin: Option<PathBuf>) -> Result<Self> {
        let mut remains = Self {
            repo: Some(repo.clone()),
            admin: admin.filter(|admin| is_admin_of(repo, admin)),
            ..Self::nothing(root, flaw)
        };
        remains.look_in(repo, None)?;
        Ok(remains)
    }

    fn look_in(&mut self, repo: &Repo, sighting: Option<&Sighting>) -> Result<()> {
        let registration = registry::find(&repo.common_dir, &self.root)?;
        let admin = match &self.flaw {
            Flaw::Moved { admin } => Some(admin),
            _ => registration.as_ref().map(|listed| &listed.admin),
        };
        if self.admin.is_none() {
            self.admin = admin.filter(|admin| is_admin_of(repo, admin)).cloned();
        }

        let timeline = Timeline::read(repo)?;
        let last_here = timeline
            .last_state(|placed| placed.place.is_at(&self.root) && placed.place.is_vacated());
        let last = match &self.admin {
            Some(admin) => {
                let id = worktree_id::read(admin);
                timeline.last_state(|placed| id.is_some() && placed.record().worktree_id == id)
            }
            None => last_here,
        };
        if let Some(last) = last {
            self.saved = Some(
                timeline
                    .checkpoint_for_missing_folder(last)
                    .unwrap_or(last)
                    .clone(),
            );
            self.removal = last.saved_admin().map(|_| last.clone());
        }
        let leads = self.leads(repo, registration.as_ref(), last_here, sighting)?;
        self.follow_first_lead(repo, leads)?;

        // An earlier worktree in the same place may have left an entry, of another branch.
        if self.admin.is_none()
            && let Some(branch) = self.branch()
            && let Some(saved_branch) = last.and_then(|old| old.record.branch.as_deref())
            && saved_branch != branch
        {
            (self.saved, self.removal) = (None, None);
        }
        Ok(())
    }

    /// Gives all that may tell where the worktree stood, the most reliable first.
    fn leads(
        &self,
        repo: &Repo,
        registration: Option<&Registration>,
        entry: Option<&Entry>,
        sighting: Option<&Sighting>,
    ) -> Result<Vec<Head>> {
        let mut leads = Vec::new();
        if let Some(admin) = &self.admin {
            leads.push(refs::head(&repo.sibling(admin, None))?);
        } else if let Flaw::Copied { admin, .. } = &self.flaw {
            // The branch stays with the original.
            leads.extend(
                refs::head(&repo.sibling(admin, None))?
                    .commit
                    .map(Head::detached),
            );
        }
        leads.extend(registration.map(|listed| Head::from_files(&listed.admin)));

        let mut remembered = Vec::new();
        remembered.extend(entry.map(|entry| (entry.record.created, entry.record.head())));
        remembered.extend(sighting.map(|seen| (seen.time, seen.head())));
        remembered.sort_by_key(|(time, _)| Reverse(*time));
        leads.extend(remembered.into_iter().map(|(_, head)| head));

        let folder = String::from_utf8_lossy(paths::name(&self.root));
        leads.push(Head::on_branch(format!("{BRANCH_PREFIX}{folder}")));
        // Claude's desktop app names a branch in this way.
        leads.push(Head::on_branch(format!("claude/{folder}")));
        leads.push(Head::on_branch(folder));
        Ok(leads)
    }

    fn follow_first_lead(&mut self, repo: &Repo, leads: Vec<Head>) -> Result<()> {
        let objects = Objects::open(repo)?;
        for lead in leads {
            // A name that was made from a folder's need not be a valid one.
            let tip = lead
                .branch
                .as_deref()
                .and_then(|branch| refs::branch_tip(repo, branch).ok()?);
            if let Some(commit) = tip.or(lead.commit)
                && (objects.has(commit)
                    || self
                        .saved
                        .as_ref()
                        .is_some_and(|saved| saved.has_copy_of(repo, commit)))
            {
                self.head = Some(Head {
                    branch: lead.branch,
                    commit: Some(commit),
                });
                self.branch_exists = tip.is_some();
                break;
            }
        }
        Ok(())
    }

    pub fn branch(&self) -> Option<&str> {
        self.head.as_ref()?.branch.as_deref()
    }

    pub fn commit(&self) -> Option<ObjectId> {
        self.head.as_ref()?.commit
    }

    pub fn problem(&self) -> String {
        format!(
            "the worktree {} is not really there: {}",
            show(&self.root),
            self.flaw
        )
    }

    pub fn whereabouts(&self) -> Whereabouts<'_> {
        match (self.branch(), self.commit()) {
            (Some(branch), Some(commit)) if self.branch_exists => {
                Whereabouts::OnBranch(branch, commit)
            }
            (_, Some(commit)) => Whereabouts::OnNoBranch(commit),
            (_, None) => Whereabouts::Unknown,
        }
    }

    pub fn recovery_command(&self) -> RecoveryCommand {
        self.recovery_command_with(if self.repo.is_some() {
            GitAt::Here
        } else {
            GitAt::Unknown
        })
    }

    pub fn recovery_command_with(&self, git: GitAt) -> RecoveryCommand {
        let root = self.root.as_path().into();
        if self.head.is_some() || self.admin.is_some() {
            return RecoveryCommand::Restore { git, root };
        }
        let branch = format!(
            "{BRANCH_PREFIX}{}",
            name_for_branch(paths::name(&self.root), b"_")
        );
        if matches!(files::looks_vacant(&self.root), Ok(true)) {
            RecoveryCommand::Add { git, root, branch }
        } else {
            RecoveryCommand::RestoreOnNewBranch { git, root, branch }
        }
    }
}

fn is_admin_of(repo: &Repo, admin: &Path) -> bool {
    Dirs::of(admin).is_some_and(|dirs| dirs.common_dir == repo.common_dir)
}
