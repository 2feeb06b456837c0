//! One worktree or branch in the JSON.

use serde::Serialize;

use super::repo::RepoReport;
use crate::commands::prune::outcome::{BranchOutcome, Fate, Outcome};
use crate::git::StoredId;
use crate::history::merged::Proof;
use crate::pruning::facts::MergeState;
use crate::pruning::reason::Reason;
use crate::rescue::lifetime::Expiry;
use crate::text::ReportPath;

#[derive(Serialize)]
pub struct WorktreeRow {
    repo: ReportPath,
    path: ReportPath,
    branch: Option<String>,
    action: Action,
    reasons: Vec<&'static str>,
    details: Vec<String>,
    rescue: Option<String>,
    expires: Option<Expiry>,
    branch_removed: bool,
    branch_created: Option<String>,
    /// These three are unknown where the files were not read.
    bytes: Option<u64>,
    idle_seconds: Option<i64>,
    proof: Option<String>,
    caches_deleted: Vec<CacheRow>,
}

#[derive(Serialize)]
struct CacheRow {
    path: ReportPath,
    bytes: u64,
}

#[derive(Serialize)]
pub struct BranchRow {
    repo: ReportPath,
    branch: String,
    head: StoredId,
    action: Action,
    proof: String,
    rescue: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Removed,
    WouldRemove,
    Kept,
    Failed,
}

fn name_of(proof: Proof) -> String {
    match proof {
        Proof::Ancestry => "ancestry".into(),
        Proof::Commit(commit) => commit.to_string(),
    }
}

impl WorktreeRow {
    pub fn of(outcome: &Outcome, report: &RepoReport) -> Self {
        let (facts, rescue) = (&outcome.facts, outcome.rescue.as_ref());
        let explain = |reason: &Reason| {
            reason.explain(facts.head.branch.as_deref(), &report.policy, report.now)
        };
        Self {
            repo: report.repo.as_path().into(),
            path: facts.root.as_path().into(),
            branch: facts.head.branch.clone(),
            action: match outcome.fate {
                Fate::Kept(_) | Fate::KeptAfterAll(_) => Action::Kept,
                Fate::WouldRemove => Action::WouldRemove,
                Fate::Removed => Action::Removed,
                Fate::Failed(_) => Action::Failed,
            },
            reasons: outcome.reasons().iter().map(Reason::name).collect(),
            details: outcome.reasons().iter().map(explain).collect(),
            rescue: rescue.map(|rescue| rescue.id().into()),
            expires: rescue.map(|rescue| rescue.expiry(report.policy.rescue_lifetime)),
            branch_removed: outcome.is_branch_deleted,
            branch_created: outcome.new_branch.clone(),
            bytes: facts.contents.as_ref().map(|contents| contents.size),
            idle_seconds: facts
                .contents
                .as_ref()
                .map(|contents| contents.idle_seconds(report.now)),
            proof: match facts.merge {
                MergeState::InBase(proof) => Some(name_of(proof)),
                MergeState::OnAnotherRef => Some("another-ref".into()),
                MergeState::Unmerged => None,
            },
            caches_deleted: outcome
                .caches
                .iter()
                .map(|cache| CacheRow {
                    path: cache.path.as_path().into(),
                    bytes: cache.freeable,
                })
                .collect(),
        }
    }
}

impl BranchRow {
    pub fn of(outcome: &BranchOutcome, report: &RepoReport) -> Self {
        Self {
            repo: report.repo.as_path().into(),
            branch: outcome.branch.name.clone(),
            head: StoredId(outcome.branch.tip),
            action: report.tense.pick(Action::Removed, Action::WouldRemove),
            proof: name_of(outcome.branch.proof),
            rescue: outcome.rescue.as_ref().map(|rescue| rescue.id().into()),
        }
    }
}
