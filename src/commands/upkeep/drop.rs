//! `drop`: the one way to delete an entry before its day.

use std::collections::HashSet;

use serde::Serialize;

use super::args::DropArgs;
use super::here::Here;
use super::operands;
use crate::commands::context::Context;
use crate::commands::undo::WAIT_FOR_PRUNE;
use crate::commands::verb::{LockRequest, Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::git::repo::Repo;
use crate::rescue::journal;
use crate::rescue::timeline::Timeline;
use crate::text::{Tense, count, show, size};
use crate::ui::{Question, Ui};
use crate::worktree::locks::{LockName, RepoLock};

pub struct DropEntries<'a> {
    args: &'a DropArgs,
    /// With `--all` there is none.
    here: Option<Here>,
    repos: Vec<Repo>,
    errors: Vec<Error>,
}

/// The entries that are to go in one repository.
pub struct Doomed {
    timeline: Timeline,
    ids: Vec<String>,
}

#[derive(Serialize)]
pub struct Dropped {
    dropped: Vec<String>,
    /// In a dry run this is what the entries had added, before any packing.
    bytes_freed: u64,
    errors: Vec<Error>,
    #[serde(skip)]
    tense: Tense,
}

impl<'a> DropEntries<'a> {
    pub fn new(args: &'a DropArgs, context: &Context) -> Result<Self> {
        if args.all {
            let (repos, errors) = operands::repos_under(&args.words, context);
            return Ok(Self {
                args,
                here: None,
                repos,
                errors,
            });
        }
        if args.older_than.is_some() && !args.words.is_empty() {
            return Err(
                Error::usage("name entries or give --older-than, but not both").hint(Hint::SeeHelp),
            );
        }
        let here = Here::of_caller(context)?;
        Ok(Self {
            args,
            repos: vec![here.repo.clone()],
            here: Some(here),
            errors: Vec::new(),
        })
    }

    fn choose(&self, repo: &Repo, context: &Context) -> Result<Doomed> {
        let mut timeline = Timeline::read(repo)?;
        let mut ids = Vec::new();
        if let Some(age) = self.args.older_than {
            for placed in timeline
                .entries
                .iter()
                .filter(|placed| self.here.as_ref().is_none_or(|here| here.has(placed)))
            {
                if age.has_passed(placed.record().created, context.now())
                    && !journal::needs(repo, placed.id())
                {
                    ids.push(placed.id().to_owned());
                }
            }
        } else if let Some(here) = &self.here {
            for word in &self.args.words {
                let id = here
                    .whole_id(&timeline, &word.to_string_lossy())?
                    .to_owned();
                if journal::needs(repo, &id) {
                    let message = format!("an interrupted removal or its undo still needs {id}");
                    return Err(Error::new(message).hint(Hint::SettleRemoval {
                        git: here.git.clone(),
                    }));
                }
                if !ids.contains(&id) {
                    ids.push(id);
                }
            }
        }
        // The question counts the losses, also those that no hook has seen.
        let doomed: HashSet<_> = ids.iter().map(String::as_str).collect();
        timeline.look_for_losses(|placed| doomed.contains(placed.id()), context.now());
        Ok(Doomed { timeline, ids })
    }

    /// Under `--all`, a failure in one repository does not stop the others.
    fn note_failure(&mut self, repo: &Repo, error: Error) -> Result<()> {
        if self.here.is_some() {
            return Err(error);
        }
        self.errors
            .push(error.wrap(format!("cannot drop the entries of {}", show(repo.home()))));
        Ok(())
    }
}

impl Doomed {
    fn id_set(&self) -> HashSet<&str> {
        self.ids.iter().map(String::as_str).collect()
    }

    /// Returns the disk that this has freed.
    fn delete(&self) -> Result<u64> {
        let before = self.timeline.bytes()?;
        self.timeline.delete(&self.id_set())?;
        Ok(before.saturating_sub(Timeline::read(&self.timeline.repo)?.bytes()?))
    }
}

impl Verb for DropEntries<'_> {
    type Plan = Vec<Doomed>;
    type Report = Dropped;

    const NEEDS_CONSENT: Option<&'static str> = Some("`drop` cannot be undone");

    fn locks(&self) -> Vec<LockRequest> {
        let request = |repo| LockRequest {
            lock: RepoLock::new(repo, LockName::Registry),
            command: "git upkeep drop".into(),
            wait: WAIT_FOR_PRUNE,
        };
        self.repos.iter().map(request).collect()
    }

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let mut plan = Vec::new();
        for repo in self.repos.clone() {
            match self.choose(&repo, context) {
                Ok(doomed) => plan.push(doomed),
                Err(error) => self.note_failure(&repo, error)?,
            }
        }
        plan.retain(|doomed| !doomed.ids.is_empty());
        Ok(Planned::Go(plan))
    }

    fn preview(&mut self, plan: Vec<Doomed>, _context: &Context) -> Result<Dropped> {
        let mut report = Dropped {
            dropped: Vec::new(),
            bytes_freed: 0,
            errors: self.errors.clone(),
            tense: Tense::Would,
        };
        for doomed in &plan {
            let ids = doomed.id_set();
            let going = doomed
                .timeline
                .entries
                .iter()
                .filter(|placed| ids.contains(placed.id()));
            report.bytes_freed += going.map(|placed| placed.entry.bytes()).sum::<u64>();
            report.dropped.extend(doomed.ids.iter().cloned());
        }
        Ok(report)
    }

    fn question(&self, plan: &Vec<Doomed>, _context: &Context) -> Option<Question> {
        let (mut entries, mut lost) = (0, 0);
        for doomed in plan {
            let ids = doomed.id_set();
            entries += ids.len();
            lost += doomed
                .timeline
                .entries
                .iter()
                .filter(|placed| ids.contains(placed.id()) && placed.record().loss.is_some())
                .count();
        }
        let stakes = if lost > 0 {
            format!(", {lost} with work that a step took away")
        } else {
            String::new()
        };
        (entries > 0).then(|| {
            Question(format!(
                "Delete {} for good{stakes}?",
                count(entries, "entry")
            ))
        })
    }

    fn apply(&mut self, plan: Vec<Doomed>, _context: &Context) -> Result<Dropped> {
        let (mut dropped, mut bytes_freed) = (Vec::new(), 0);
        for doomed in plan {
            match doomed.delete() {
                Ok(bytes) => {
                    bytes_freed += bytes;
                    dropped.extend(doomed.ids);
                }
                Err(error) => self.note_failure(&doomed.timeline.repo, error)?,
            }
        }
        Ok(Dropped {
            dropped,
            bytes_freed,
            errors: self.errors.clone(),
            tense: Tense::Did,
        })
    }
}

impl Report for Dropped {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        self.errors.iter().for_each(|error| ui.error(error));
        if self.dropped.is_empty() {
            ui.say("nothing to drop");
            return;
        }
        if ui.is_verbose() {
            self.dropped.iter().for_each(|id| ui.line(id));
        }
        let (entries, bytes) = (count(self.dropped.len(), "entry"), size(self.bytes_freed));
        ui.line(self.tense.pick(
            format!("dropped {entries}, and freed {bytes}"),
            format!("would drop {entries}, and free up to {bytes}"),
        ));
    }

    fn exit_status(&self) -> u8 {
        (!self.errors.is_empty()).into()
    }
}
