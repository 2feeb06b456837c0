//! `save`: a checkpoint now.

use serde::Serialize;

use super::here::Here;
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::machine::failed_checkpoints;
use crate::rescue::checkpoint::{self, Request};
use crate::rescue::lifetime::{Expiry, Lifetime};
use crate::rescue::record::Cause;
use crate::rescue::snapshot::Skip;
use crate::text::{ReportPath, brief, count, show, show_bytes};
use crate::ui::Ui;
use crate::worktree::caches::Caches;

const LONGEST_MESSAGE: usize = 200;

pub struct Save<'a> {
    pub message: Option<&'a str>,
}

pub struct SavePlan {
    worktree: Repo,
    lifetime: Lifetime,
    caches: Caches,
}

#[derive(Serialize)]
pub struct Saved {
    /// A dry run has none.
    id: Option<String>,
    worktree: ReportPath,
    /// If nothing has changed, the id is that of the last checkpoint.
    new: bool,
    expires: Option<Expiry>,
    skipped: Vec<Skipped>,
    #[serde(skip)]
    files: usize,
    #[serde(skip)]
    untidy: Option<Error>,
}

#[derive(Serialize)]
struct Skipped {
    path: ReportPath,
    why: Skip,
}

impl Verb for Save<'_> {
    type Plan = SavePlan;
    type Report = Saved;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let here = Here::of_caller(context)?;
        if let Some(root) = here
            .root
            .as_ref()
            .filter(|root| here.repo.work_tree.as_ref() != Some(root))
        {
            return Err(
                Error::new(format!("the worktree {} is not really there", show(root)))
                    .hint(Hint::Restore { root: root.into() }),
            );
        }
        // The index that a commit hook is given is not the worktree's own.
        let worktree = here.repo.with_root(here.repo.root()?);
        let settings = here.repo.settings()?;
        Ok(Planned::Go(SavePlan {
            lifetime: Lifetime::read(settings)?,
            caches: Caches::from_settings(settings)?,
            worktree,
        }))
    }

    fn preview(&mut self, plan: SavePlan, _context: &Context) -> Result<Saved> {
        let worktree = plan.worktree.root()?.into();
        Ok(Saved {
            id: None,
            worktree,
            new: false,
            expires: None,
            skipped: Vec::new(),
            files: 0,
            untidy: None,
        })
    }

    fn apply(
        &mut self,
        SavePlan {
            worktree,
            lifetime,
            caches,
        }: SavePlan,
        context: &Context,
    ) -> Result<Saved> {
        let message = self
            .message
            .map(|text| show_bytes(brief(text, LONGEST_MESSAGE).as_bytes()))
            .filter(|text| !text.is_empty());
        let request = Request {
            cause: Cause::Saved { message },
            written: &[],
            may_discard: false,
            caches: &caches,
            lifetime,
            now: context.now(),
        };
        let saved = checkpoint::save(&worktree, &request)?;
        if saved.untidy.is_none() {
            failed_checkpoints::forget(worktree.root()?);
        }
        Ok(Saved {
            worktree: worktree.root()?.into(),
            new: saved.is_new,
            expires: Some(lifetime.expiry_of(&saved.record)),
            skipped: saved
                .gaps
                .into_iter()
                .map(|(path, why)| Skipped {
                    path: path.into(),
                    why,
                })
                .collect(),
            files: saved.record.files,
            id: Some(saved.record.id),
            untidy: saved.untidy,
        })
    }
}

impl Report for Saved {
    fn show(&self, ui: &Ui) {
        match (&self.id, self.expires) {
            (Some(id), Some(expiry)) if self.new => ui.line(format!(
                "saved {id} with {} ({expiry})",
                count(self.files, "uncommitted file")
            )),
            (Some(id), Some(expiry)) => {
                ui.say(format!("nothing has changed since {id} ({expiry})"))
            }
            _ => ui.line(format!("would save a checkpoint of {}", self.worktree)),
        }
        for Skipped { path, why } in &self.skipped {
            ui.warn(format!("it skips {path}: {why}"));
        }
        if let Some(error) = &self.untidy {
            ui.warn(format!("the old checkpoints cannot be tidied: {error}"));
        }
    }
}
