//! What a remote said last, for `fresh.maxAge`.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::digest;
use crate::git::repo::Repo;
use crate::sys::duration::Duration;
use crate::sys::{paths, stored, write};

/// Each worktree keeps one answer of each remote.
#[derive(Clone, Copy)]
pub struct Answers {
    pub now: Timestamp,
    /// An answer that is this old is not reused. With zero, answers are only kept.
    pub max_age: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct StoredAnswer {
    /// It covers where the refs were last fetched, so that a fetch or a push outdates the answer.
    question: String,
    pub time: Timestamp,
    pub listing: String,
}

fn file(repo: &Repo, remote: &str) -> PathBuf {
    let name = digest(&[paths::bytes(repo.worktree_key()), b"/", remote.as_bytes()].concat());
    repo.own_path("cache/remotes").join(name)
}

impl Answers {
    pub fn recent(self, repo: &Repo, remote: &str, question: &str) -> Option<StoredAnswer> {
        let answer: StoredAnswer = stored::load(&file(repo, remote)).ok()??;
        let is_young = answer.time <= self.now && !self.max_age.has_passed(answer.time, self.now);
        (is_young && answer.question == digest(question.as_bytes())).then_some(answer)
    }

    pub fn keep(self, repo: &Repo, remote: &str, question: &str, listing: &[u8]) -> Result<()> {
        let answer = StoredAnswer {
            question: digest(question.as_bytes()),
            time: self.now,
            listing: String::from_utf8_lossy(listing).into(),
        };
        write::replace_cache(
            &file(repo, remote),
            &stored::to_line(&answer)?,
            repo.sharing()?,
        )
    }
}
