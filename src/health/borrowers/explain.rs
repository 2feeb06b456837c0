//! The state of a borrower in words.

use std::path::Path;

use super::case::Case;
use crate::borrowing::audit::State;
use crate::borrowing::chain::{DEEPEST, Health, Link, repository_of};
use crate::sys::working_dir::WorkingDir;
use crate::text::{count, show_bytes};

/// Says why the repository is in the state in which it was found. Paths read from `cwd`.
pub fn explain(case: &Case, cwd: &WorkingDir) -> String {
    Explainer(cwd).why(case)
}

struct Explainer<'a>(&'a WorkingDir);

impl Explainer<'_> {
    fn name(&self, path: &Path) -> String {
        self.0.show(path)
    }

    fn lender(&self, store: &Path) -> String {
        self.name(repository_of(store))
    }

    fn why(&self, case: &Case) -> String {
        let audit = &case.audit;
        if let Some(error) = &audit.failure {
            return error.to_string();
        }
        let unreferenced_in = audit
            .connectivity
            .as_ref()
            .and_then(|walk| walk.unreferenced_in.as_ref());
        match (case.state(), &audit.lender_in_temp_folder, unreferenced_in) {
            (State::SelfContained, ..) => "borrows nothing".into(),
            (State::AtRisk, Some(store), _) => format!(
                "borrows from {}, which is in a temp folder",
                self.lender(store)
            ),
            (State::AtRisk, _, Some(store)) => format!(
                "borrows objects that the refs of {} no longer reach",
                self.lender(store)
            ),
            (State::Stale, ..) => {
                format!("names {}, but needs nothing from there", self.lenders(case))
            }
            (State::Broken, ..) => self.why_broken(case),
            _ => format!("borrows from {}", self.lenders(case)),
        }
    }

    fn why_broken(&self, case: &Case) -> String {
        let lenders = self.lenders(case);
        let missing = case
            .audit
            .connectivity
            .as_ref()
            .map_or(0, |walk| walk.missing.len());
        if lenders.is_empty() {
            return format!(
                "borrows nothing, yet at least {} missing",
                count(missing, "object")
            );
        }
        match &case.audit.needy_dependent {
            Some(needy) if missing == 0 => format!(
                "borrows from {lenders}, and its own borrower {} lacks objects",
                self.name(needy)
            ),
            _ => format!(
                "borrows from {lenders}; at least {} missing",
                count(missing, "object")
            ),
        }
    }

    /// Names the first entry that git cannot follow, or else all the lenders.
    fn lenders(&self, case: &Case) -> String {
        let chain = &case.audit.chain;
        if let Some(link) = chain.links.iter().find(|link| !link.git_can_follow()) {
            return self.bad_entry(link);
        }
        let live = chain.own_links().filter(|link| link.health == Health::Live);
        live.map(|link| self.lender(&link.resolved))
            .collect::<Vec<_>>()
            .join(" and ")
    }

    fn bad_entry(&self, link: &Link) -> String {
        let slip = match link.raw.as_slice() {
            [.., b'\r'] => Some("ends in a carriage return"),
            [0xef, 0xbb, 0xbf, ..] => Some("starts with a byte order mark"),
            [b' ' | b'\t', ..] | [.., b' ' | b'\t'] => Some("has a blank at one end"),
            _ => None,
        };
        let lender = self.lender(&link.resolved);
        match (link.health, slip) {
            (Health::TooDeep, _) => {
                format!("{lender}, which is more than the {DEEPEST} links away that git follows")
            }
            (_, Some(slip)) => format!("'{}', an entry that {slip}", show_bytes(&link.raw)),
            (Health::NoStore, None) => format!(
                "{}, which is not a folder of objects",
                self.name(&link.resolved)
            ),
            (_, None) => format!("{lender}, which is gone"),
        }
    }
}
