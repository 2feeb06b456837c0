//! `restore` with the id of an entry in place of a path. That is an undo like any other.

use std::path::Path;

use super::restore::RestoreReport;
use crate::commands::context::Context;
use crate::commands::undo::{Door, Outcome};
use crate::error::{Error, Hint, Result, UndoCommand};
use crate::git::repo::Repo;
use crate::rescue::is_id;
use crate::rescue::restore::{Request, Target};
use crate::rescue::timeline::Timeline;

pub struct RestoreEntry {
    repo: Repo,
    id: String,
}

impl RestoreEntry {
    /// Gives `None` for a word that is meant as a path.
    pub fn named(word: &Path, context: &Context) -> Result<Option<Self>> {
        match word
            .to_str()
            .filter(|word| is_id(word) && !Path::new(word).exists())
        {
            Some(id) => Ok(Some(Self {
                repo: context.repo()?,
                id: id.into(),
            })),
            None => Ok(None),
        }
    }
}

impl Door for RestoreEntry {
    type Report = RestoreReport;

    const COMMAND: &'static str = "git wt-guard restore";

    fn repo(&self) -> &Repo {
        &self.repo
    }

    fn means_the_latest(&self) -> bool {
        false
    }

    fn choose(&self, timeline: &Timeline, context: &Context) -> Result<Request> {
        let unknown = || {
            Error::new(format!("there is no entry {}", self.id)).hint(Hint::SeeLog {
                git: context.git_for(&self.repo),
            })
        };
        let placed = timeline.find(&self.id)?.ok_or_else(unknown)?.clone();
        Ok(Request {
            repo: self.repo.clone(),
            placed,
            target: Target::Own,
            paths: Vec::new(),
            command: Self::COMMAND,
        })
    }

    fn report(&self, outcome: Outcome, context: &Context) -> RestoreReport {
        let mut sentences: Vec<_> = outcome.settled.iter().map(ToString::to_string).collect();
        let Some(undone) = outcome.undone else {
            return RestoreReport::new(self.repo.home(), sentences.join("; "));
        };
        sentences.push(format!(
            "{} {}",
            outcome.tense.pick("brought back", "would bring back"),
            self.id
        ));
        if let Some(new) = undone.rescue {
            let command = UndoCommand {
                git: context.git_for(&self.repo),
                id: new.record.id,
            };
            sentences.push(format!("undo with `{command}`"));
        }
        RestoreReport {
            notes: undone.notes,
            ..RestoreReport::new(&undone.root, sentences.join("; "))
        }
    }
}
