//! Proofs by the pair of commits that they are about, from one run to the next.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use super::search::{Proof, prove};
use super::steps::Steps;
use crate::error::Result;
use crate::git::objects::Objects;
use crate::git::repo::Repo;
use crate::git::{ObjectId, parse_id};
use crate::history::cache_file::{body_of, write_body};
use crate::sys::input;

/// A release that proves more, or less, has to change this.
const FORMAT: &str = "git-upkeep proofs 1";

/// What is known of each head and tip.
type Verdicts = BTreeMap<(ObjectId, ObjectId), Option<Proof>>;

/// Any number of threads may use one.
pub struct Prover<'a> {
    repo: &'a Repo,
    stored: Verdicts,
    used: Mutex<Verdicts>,
    steps: Steps,
}

fn file(repo: &Repo) -> PathBuf {
    repo.own_path("cache/proofs")
}

/// A line has the head, the tip and, if the head is merged, the commit that has its work.
fn parse(line: &[u8]) -> Option<((ObjectId, ObjectId), Option<Proof>)> {
    let ids: Vec<_> = line.fields().map(parse_id).collect::<Option<_>>()?;
    match ids[..] {
        [head, tip] => Some(((head, tip), None)),
        [head, tip, by] if by == head => Some(((head, tip), Some(Proof::Ancestry))),
        [head, tip, by] => Some(((head, tip), Some(Proof::Commit(by)))),
        _ => None,
    }
}

impl<'a> Prover<'a> {
    /// Any doubt about the file means that nothing is stored.
    pub fn new(repo: &'a Repo) -> Self {
        let content = input::read(&file(repo), input::LARGE).unwrap_or_default();
        let stored = body_of(&content, repo, FORMAT)
            .unwrap_or_default()
            .lines()
            .filter_map(parse)
            .collect();
        Self {
            repo,
            stored,
            used: Mutex::default(),
            steps: Steps::default(),
        }
    }

    /// To be in any of `tips` is to be merged.
    pub fn prove(
        &self,
        objects: &Objects,
        head: ObjectId,
        tips: &[ObjectId],
    ) -> Result<Option<Proof>> {
        if tips.contains(&head) {
            return Ok(Some(Proof::Ancestry));
        }
        for &tip in tips {
            let verdict = match self.stored.get(&(head, tip)) {
                Some(verdict) => *verdict,
                None => prove(self.repo, objects, &self.steps, head, tip)?,
            };
            // A partial clone may come by the files that it has lacked.
            if verdict.is_some() || !self.repo.format.is_partial {
                self.used
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert((head, tip), verdict);
            }
            if verdict.is_some() {
                return Ok(verdict);
            }
        }
        Ok(None)
    }

    /// Stores the proofs of this run in place of the older ones.
    pub fn store(self) -> Result<()> {
        let used = self
            .used
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        if used.iter().all(|(pair, _)| self.stored.contains_key(pair)) {
            return Ok(());
        }
        let mut body = String::new();
        for ((head, tip), verdict) in used {
            body += &match verdict {
                None => format!("{head} {tip}\n"),
                Some(Proof::Ancestry) => format!("{head} {tip} {head}\n"),
                Some(Proof::Commit(by)) => format!("{head} {tip} {by}\n"),
            };
        }
        write_body(&file(self.repo), body.as_bytes(), self.repo, FORMAT)
    }
}
