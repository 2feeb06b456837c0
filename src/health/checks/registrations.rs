//! A registration that no folder uses, and that no move explains: what is in the place that it names?

use std::path::Path;

use crate::agents;
use crate::error::{GitAt, Hint, RecoveryCommand, Result};
use crate::git::index::Index;
use crate::git::layout::{self, Unusable, home_of};
use crate::git::repo::Repo;
use crate::git::{nearby, registry};
use crate::health::cure::Cure;
use crate::health::finding::{Finding, FindingKind};
use crate::rescue::journal::{self, Task};
use crate::sys::{files, paths};
use crate::text::show;
use crate::worktree::gitlink::{self, Flaw, RootState};
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::moves::{LooseAdmin, Pairing, is_original};

/// `others` are all the loose admin directories of the audit. Gives `None` while one of our commands is at work on it.
pub fn check(
    repo: &Repo,
    loose: &LooseAdmin,
    others: &[LooseAdmin],
    pairing: &Pairing,
) -> Result<Option<Finding>> {
    let Some(root) = &loose.root else {
        let message = "this registration does not say where its worktree is";
        return Ok(Some(
            Finding::fault(FindingKind::MissingWorktree, &loose.admin, message)
                .with_hint(Hint::MendInItsFolder),
        ));
    };
    let registration = Registration { repo, loose, root };
    if registration.is_half_removed()? {
        let is_running = RepoLock::new(repo, LockName::Registry).holder()?.is_some();
        let message = "its removal, or the undo of that, was interrupted";
        let hint = Hint::SettleRemoval {
            git: registration.git(),
        };
        return Ok((!is_running)
            .then(|| Finding::fault(FindingKind::MissingWorktree, root, message).with_hint(hint)));
    }
    Ok(Some(match gitlink::test(root) {
        RootState::Broken(Flaw::Unusable(Unusable::FolderGone)) => registration.missing()?,
        RootState::Broken(_) if pairing.of_folder(root).is_some() => {
            registration.outdated("another worktree")
        }
        RootState::Broken(flaw) => registration.ghost(&flaw, others)?,
        RootState::Whole(dirs)
            if dirs.git_dir.ends_with(".git") && !dirs.git_dir.starts_with(root) =>
        {
            registration.ghost(
                &Flaw::Foreign {
                    git_dir: dirs.git_dir,
                },
                others,
            )?
        }
        RootState::Whole(_) => registration.outdated("a repository of its own"),
        RootState::Linked(dirs) => registration.outdated(&format!(
            "a worktree of {}",
            show(home_of(&dirs.common_dir))
        )),
    }))
}

struct Registration<'a> {
    repo: &'a Repo,
    loose: &'a LooseAdmin,
    root: &'a Path,
}

impl Registration<'_> {
    fn git(&self) -> GitAt {
        GitAt::Folder(self.repo.home().into())
    }

    fn restore(&self) -> RecoveryCommand {
        RecoveryCommand::Restore {
            git: self.git(),
            root: self.root.into(),
        }
    }

    fn is_half_removed(&self) -> Result<bool> {
        let has =
            |task| journal::interrupted(self.repo, task, self.root).map(|open| !open.is_empty());
        Ok(has(Task::Remove)? || has(Task::Undo)?)
    }

    /// That is how git is told of a worktree on a volume that comes and goes.
    fn is_locked_by_a_person(&self) -> Result<bool> {
        let reason = registry::lock_reason(&self.loose.admin)?;
        Ok(reason.is_some_and(|reason| agents::pid_in_lock_reason(&reason).is_none()))
    }

    fn missing(&self) -> Result<Finding> {
        let kind = FindingKind::MissingWorktree;
        if files::exists(self.root) {
            return Ok(
                Finding::fault(kind, self.root, "a file has taken its place")
                    .with_hint(Hint::MoveFileAway),
            );
        }
        let finding = if self.is_locked_by_a_person()? {
            Finding::warning(kind, self.root, "its folder is gone, and it is locked")
        } else {
            Finding::fault(kind, self.root, "its folder is gone")
        };
        Ok(finding.with_hint(Hint::RestoreUnlessMoved {
            command: self.restore(),
        }))
    }

    /// The folder is in good order, and has become something else.
    fn outdated(&self, what_is_there: &str) -> Finding {
        let admin = &self.loose.admin;
        let message = format!(
            "{} lists it, but it is {what_is_there}",
            show(self.repo.home())
        );
        let aside = paths::suffixed(
            &paths::moved_into(&self.repo.common_dir, admin),
            ".unlisted",
        );
        Finding::warning(FindingKind::MissingWorktree, self.root, message).with_hint(
            Hint::SetRegistrationAside {
                admin: admin.into(),
                free: files::free_name(&aside).into(),
            },
        )
    }

    fn ghost(&self, flaw: &Flaw, others: &[LooseAdmin]) -> Result<Finding> {
        if self.is_tracked_from_above() {
            return Ok(self.outdated("part of the checkout above it"));
        }
        let own_nearness = self.nearness_of(&self.repo.common_dir);
        let rival_nearness = self.nearness_of_rivals(others);
        if rival_nearness > Some(own_nearness) {
            return Ok(self.outdated("another repository's"));
        }
        let finding = Finding::fault(FindingKind::GhostWorktree, self.root, flaw.to_string());
        let dot_git = self.root.join(".git");
        let is_in_doubt = rival_nearness == Some(own_nearness)
            || !layout::has_valid_head(&self.loose.admin)
            // It may be what is left of a repository, with commits in it.
            || (files::is_folder(&dot_git) && !files::looks_vacant(&dot_git)?)
            // It may be another worktree that has been put here.
            || (flaw.is_of_linked_worktree() && !is_original(self.root, self.loose))
            // It may be the place for a volume that is not mounted.
            || (files::looks_vacant(self.root)? && self.is_locked_by_a_person()?);
        if is_in_doubt {
            return Ok(finding.with_hint(Hint::LinkByHand {
                command: self.restore(),
            }));
        }
        Ok(finding.with_cure(Cure::Restore(
            self.repo.sibling(&self.loose.admin, Some(self.root)),
        )))
    }

    fn is_tracked_from_above(&self) -> bool {
        let Ok(above) = Repo::containing(paths::parent(self.root)) else {
            return false;
        };
        let (Some(top), Ok(index)) = (&above.work_tree, Index::read(&above)) else {
            return false;
        };
        index.has_entries_below(paths::below(top, self.root))
    }

    /// A copy of a repository lists the worktrees of its original. The one nearest to the folder is taken for its owner.
    fn nearness_of_rivals(&self, others: &[LooseAdmin]) -> Option<usize> {
        let in_audit = others
            .iter()
            .filter(|other| other.root.as_deref() == Some(self.root));
        let mut rivals: Vec<_> = in_audit
            .map(|other| other.common_dir().to_owned())
            .collect();
        let above = self
            .root
            .ancestors()
            .skip(1)
            .filter_map(|folder| layout::follow(folder).ok());
        let beside = nearby::beside(self.root)
            .into_iter()
            .map(|repo| repo.common_dir);
        for common_dir in above.map(|dirs| dirs.common_dir).chain(beside) {
            if matches!(registry::find(&common_dir, self.root), Ok(Some(_))) {
                rivals.push(common_dir);
            }
        }
        rivals.retain(|rival| *rival != self.repo.common_dir);
        rivals.iter().map(|rival| self.nearness_of(rival)).max()
    }

    fn nearness_of(&self, common_dir: &Path) -> usize {
        common_dir
            .iter()
            .zip(self.root)
            .take_while(|(a, b)| a == b)
            .count()
    }
}
