//! The counts of a run.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::borrowing::audit::State;
use crate::commands::alternates::cases::{Cases, RepoAction};
use crate::text::count;

#[derive(Default, Serialize)]
pub struct Summary {
    repos: usize,
    self_contained: usize,
    borrowing: usize,
    at_risk: usize,
    stale: usize,
    broken: usize,
    unknown: usize,
    repaired: usize,
    would_repair: usize,
    failed: usize,
    #[serde(skip)]
    deep_walks: usize,
    #[serde(skip)]
    quick_walks: usize,
}

impl Summary {
    pub fn of(cases: &Cases) -> Self {
        let unreadable = cases.unreadable.len();
        let mut summary = Self {
            repos: unreadable,
            unknown: unreadable,
            ..Self::default()
        };
        for (_, case) in cases.repos() {
            summary.repos += 1;
            match case.state() {
                State::SelfContained => summary.self_contained += 1,
                State::Borrowing => summary.borrowing += 1,
                State::AtRisk => summary.at_risk += 1,
                State::Stale => summary.stale += 1,
                State::Broken => summary.broken += 1,
                State::Unknown => summary.unknown += 1,
            }
            match RepoAction::of(case) {
                RepoAction::None => {}
                RepoAction::WouldRepair => summary.would_repair += 1,
                RepoAction::Repaired => summary.repaired += 1,
                RepoAction::Failed => summary.failed += 1,
            }
            match &case.audit.connectivity {
                None => {}
                Some(walk) if walk.is_deep => summary.deep_walks += 1,
                Some(_) => summary.quick_walks += 1,
            }
        }
        summary
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&count(self.repos, "repository"))?;
        let counts = [
            (self.self_contained, "self-contained"),
            (self.borrowing, "borrowing"),
            (self.at_risk, "at-risk"),
            (self.stale, "stale"),
            (self.broken, "broken"),
            (self.unknown, "unknown"),
            (self.repaired, "repaired"),
            (self.would_repair, "to repair"),
            (self.failed, "failed"),
        ];
        let mut separator = ":";
        for (number, what) in counts.into_iter().filter(|(number, _)| *number > 0) {
            write!(f, "{separator} {number} {what}")?;
            separator = ",";
        }
        match (self.deep_walks, self.quick_walks) {
            (0, 0) => Ok(()),
            (0, _) => f.write_str(" (quick check; --deep walks all history)"),
            (_, 0) => f.write_str(" (deep check)"),
            (deep, quick) => write!(f, " (deep check of {deep}, quick check of {quick})"),
        }
    }
}
