//! `add`: a worktree that is verified, or nothing at all.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::check;
use crate::commands::context::Context;
use crate::commands::locate::locate;
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::branches::{self, BranchUse};
use crate::git::repo::Repo;
use crate::git::{ObjectId, refs, registry};
use crate::rescue::remains::Remains;
use crate::sys::duration::Duration;
use crate::sys::{files, identity, lock, paths, write};
use crate::text::{ReportPath, show};
use crate::ui::Ui;
use crate::worktree::gitlink::{self, RootState};
use crate::worktree::locks::{LockName, RepoLock};
use crate::worktree::sightings::Conversation;

const WHY: &str = "git wt-guard add";
const WAIT_FOR_OTHER_ADD: Duration = Duration::Seconds(600);

pub struct Add<'a> {
    repo: Repo,
    root: PathBuf,
    branch: Option<&'a str>,
    start: Option<&'a str>,
}

/// What git may create, and so all that a failed run may take back.
pub struct AddPlan {
    outermost_new_folder: Option<PathBuf>,
    /// The branch, with the commit at which it is going to start.
    new_branch: Option<(String, ObjectId)>,
    /// The worktree is locked for this reason until it is verified, which tells it from anybody else's.
    mark: String,
}

#[derive(Serialize)]
pub struct Added {
    path: ReportPath,
}

impl Verb for Add<'_> {
    type Plan = AddPlan;
    type Report = Added;

    fn locks(&self) -> Vec<LockRequest> {
        let mut names = vec![paths::bytes(&self.root).to_vec()];
        // Many worktrees may be added from one start at the same time.
        if self.branch.is_some() || self.start.is_none() {
            names.push(self.likely_branch().into());
        }
        let request = |name| LockRequest {
            lock: RepoLock::new(&self.repo, LockName::NewName(name)),
            command: WHY.into(),
            wait: WAIT_FOR_OTHER_ADD,
        };
        names.into_iter().map(request).collect()
    }

    fn plan(&mut self, _context: &Context) -> Result<Planned<Self>> {
        let root = &self.root;
        let refuse = |why| {
            Error::new(format!("{} {why}", show(root)))
                .hint(Hint::ChooseAnotherPath { root: root.into() })
        };
        if registry::find(&self.repo.common_dir, root)?.is_some() {
            return Err(refuse("is a registered worktree already"));
        }
        if !files::looks_vacant(root)? {
            return Err(refuse("exists and is not empty"));
        }
        let new_folders = root.ancestors().take_while(|folder| !files::exists(folder));
        let branch = self.likely_branch();
        let is_new = branches::is_valid_name(&self.repo, &branch)?
            && refs::branch_tip(&self.repo, &branch)?.is_none();
        let start = if is_new { self.start_commit()? } else { None };
        Ok(Planned::Go(AddPlan {
            mark: format!("{WHY} is at work here ({})", lock::random_token()),
            outermost_new_folder: new_folders.last().map(Path::to_owned),
            new_branch: start.map(|commit| (branch, commit)),
        }))
    }

    fn preview(&mut self, _plan: AddPlan, _context: &Context) -> Result<Added> {
        Ok(Added {
            path: self.root.as_path().into(),
        })
    }

    fn apply(&mut self, plan: AddPlan, context: &Context) -> Result<Added> {
        if let Err(error) = self.create(&plan, context) {
            self.take_back(&plan)
                .map_err(|cleanup| cleanup.wrap(format!("{error}; and it cannot be taken back")))?;
            return Err(error.hint(Hint::NothingLeftBehind));
        }
        Ok(Added {
            path: self.root.as_path().into(),
        })
    }
}

impl<'a> Add<'a> {
    pub fn new(
        path: &Path,
        branch: Option<&'a str>,
        start: Option<&'a str>,
        context: &Context,
    ) -> Result<Self> {
        let root = context.cwd.resolve(path)?;
        let repo = match context.repo() {
            Ok(repo) => repo,
            Err(error) => repo_around(&root, context)?.ok_or(error)?,
        };
        Ok(Self {
            repo,
            root,
            branch,
            start,
        })
    }

    /// With no `-b`, git names the branch after a remote's branch that is given as the start, or else after the folder.
    fn likely_branch(&self) -> String {
        match self.branch.or(self.start) {
            Some(name) => name.into(),
            None => String::from_utf8_lossy(paths::name(&self.root)).into(),
        }
    }

    /// A name that only a remote's branch has stands for that one, as it does for `git worktree add`.
    fn start_commit(&self) -> Result<Option<ObjectId>> {
        let start = self.start.unwrap_or("HEAD");
        let mut found = refs::commit_named(&self.repo, start)?;
        for remote in self.repo.settings()?.remotes() {
            if found.is_none() {
                found = refs::commit_named(&self.repo, &format!("refs/remotes/{remote}/{start}"))?;
            }
        }
        Ok(found)
    }

    fn create(&self, plan: &AddPlan, context: &Context) -> Result<()> {
        let mut git = self.repo.without_root().git().may_fetch().args([
            "worktree", "add", "--quiet", "--lock", "--reason", &plan.mark,
        ]);
        if let Some(branch) = self.branch {
            git = git.args(["-b", branch]);
        }
        write::remove_what_finder_left(&self.root)?;
        git.arg("--").arg(&self.root).args(self.start).run()?;

        let root = identity::resolve(&self.root);
        let judgement = check::judge(&root, true, self.branch, context)?;
        match gitlink::test(&root) {
            RootState::Linked(dirs) if judgement.is_ok() => {
                Conversation::of(WHY).note(&root, &dirs, context.now());
                write::remove(&dirs.git_dir.join("locked"))
            }
            _ => Err(Error::new(format!(
                "the new worktree is not sound: {judgement}"
            ))),
        }
    }

    fn take_back(&self, plan: &AddPlan) -> Result<()> {
        let Self { repo, root, .. } = self;
        if let Some(registration) = registry::find(&repo.common_dir, root)?
            && registry::lock_reason(&registration.admin)?.as_ref() == Some(&plan.mark)
        {
            for entry in files::list(root)? {
                write::remove(&entry)?;
            }
            write::remove(&registration.admin)?;
        }
        if let Some(outermost) = &plan.outermost_new_folder {
            for folder in root
                .ancestors()
                .take_while(|folder| folder.starts_with(outermost))
            {
                // A folder that somebody else has used meanwhile is not empty, and stays.
                let _ = std::fs::remove_dir(folder);
            }
        }
        // A branch that is at another commit is somebody else's, or has their work.
        if let Some((branch, start)) = &plan.new_branch
            && refs::branch_tip(repo, branch)? == Some(*start)
            && branches::delete(repo, &BranchUse::read(repo)?, branch, *start, WHY)?
        {
            branches::forget_settings(repo, branch);
        }
        Ok(())
    }
}

/// Finds the repository for a caller who stands in none, or in a folder that is gone.
fn repo_around(root: &Path, context: &Context) -> Result<Option<Repo>> {
    if let Some(expected) = locate(root, &[root.to_owned()], context)?
        && let RootState::Broken(flaw) = &expected.state
    {
        return Ok(Remains::find(&expected, flaw).repo);
    }
    Ok(None)
}

impl Report for Added {
    fn show(&self, ui: &Ui) {
        ui.line(&self.path);
    }
}
