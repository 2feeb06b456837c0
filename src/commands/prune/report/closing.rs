//! The end of a run: what it has freed, and what more could be freed by which flag.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::repo::{RepoReport, name_caches};
use crate::commands::prune::outcome::Outcome;
use crate::pruning::facts::{Doubt, Presence};
use crate::pruning::plan;
use crate::pruning::policy::Policy;
use crate::pruning::reason::Reason;
use crate::text::{Tense, count, size};
use crate::ui::Ui;
use crate::worktree::contents::Cache;

#[derive(Default)]
pub struct Closing {
    /// The caches that have gone with their worktrees. The others have had a line of their own.
    caches: Vec<Cache>,
    /// The bytes that more flags would free, and in how many worktrees.
    chances: BTreeMap<String, (u64, usize)>,
    pub has_kept_for_unseen_processes: bool,
}

impl Closing {
    pub fn add(&mut self, report: &RepoReport) {
        for outcome in &report.outcomes {
            if outcome.goes() {
                self.caches.extend(outcome.caches.iter().cloned());
            }
            for (flags, bytes) in chances_of(outcome, &report.policy, report.now) {
                let (sum, worktrees) = self.chances.entry(flags).or_default();
                *sum += bytes;
                *worktrees += 1;
            }
            let is_unseen =
                |reason: &Reason| matches!(reason, Reason::Unknown(Doubt::AnotherUsers));
            self.has_kept_for_unseen_processes |= outcome.reasons().iter().any(is_unseen);
        }
    }

    pub fn describe_disk(&self, freed: u64, rescued: u64, tense: Tense) -> String {
        let mut text = format!(
            "{} {}, and the rescue {} {}",
            tense.pick("freed", "would free"),
            size(freed),
            tense.pick("holds", "would hold"),
            size(rescued)
        );
        if !self.caches.is_empty() {
            text += &format!("; not rescued: {}", name_caches(&self.caches));
        }
        text
    }

    pub fn show_chances(&self, ui: &Ui) {
        let mut chances = Vec::from_iter(&self.chances);
        chances.sort_by_key(|(_, (bytes, _))| std::cmp::Reverse(*bytes));
        if !chances.is_empty() {
            ui.say("More could be freed:");
        }
        for (flags, (bytes, worktrees)) in chances {
            ui.say_wrapped(
                &format!(
                    "{:>12}  by {flags}, in {}",
                    size(*bytes),
                    count(*worktrees, "worktree")
                ),
                "    ",
            );
        }
    }
}

fn chances_of(outcome: &Outcome, policy: &Policy, now: Timestamp) -> Vec<(String, u64)> {
    let (facts, reasons) = (&outcome.facts, outcome.reasons());
    let Some(contents) = facts.contents.as_ref().filter(|_| !reasons.is_empty()) else {
        return Vec::new();
    };
    let flag = |reason: &Reason| match reason {
        Reason::Unlisted if facts.presence == (Presence::Unlisted { is_orphan: true }) => {
            let is_idle = policy.idle.has_passed(contents.last_used, now);
            Some(if is_idle {
                "--orphans"
            } else {
                "--orphans --idle 0"
            })
        }
        _ => reason.remedy().filter(|remedy| remedy.starts_with("--")),
    };
    let mut chances = Vec::new();
    let cleared: u64 = outcome.caches.iter().map(|cache| cache.freeable).sum();
    if let Some(mut flags) = reasons.iter().map(flag).collect::<Option<Vec<_>>>() {
        flags.dedup();
        chances.push((flags.join(" "), contents.freeable.saturating_sub(cleared)));
    }
    if !policy.clear_caches && plan::may_clear_caches(facts, reasons, policy) {
        chances.push(("--caches".into(), contents.freeable_in_caches()));
    }
    chances
}
