//! The fields of the JSON document.

use std::path::Path;

use serde::Serialize;

use super::summary::Summary;
use super::wording::Wording;
use crate::borrowing::audit::State;
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::release::{Blocker, Release};
use crate::borrowing::repair::is_mirror;
use crate::commands::alternates::cases::{Cases, Relocation, RepoAction};
use crate::error::Error;
use crate::git::find::Unreadable;
use crate::git::layout::home_of;
use crate::health::borrowers::{Case, Outcome};
use crate::sys::paths;
use crate::text::ReportPath;

#[derive(Serialize)]
pub struct Fields {
    repos: Vec<RepoRow>,
    summary: Summary,
    release: Option<ReleaseRow>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum RepoRow {
    Audited {
        #[serde(flatten)]
        overview: Overview,
        depth: Option<&'static str>,
        message: String,
        not_whole: Vec<String>,
        refs_set_aside: Vec<String>,
        whole_branches: Option<Vec<String>>,
        backup: Option<ReportPath>,
        error: Option<String>,
    },
    Unreadable {
        #[serde(flatten)]
        overview: Overview,
        message: String,
    },
}

#[derive(Serialize)]
struct Overview {
    path: ReportPath,
    state: State,
    action: RepoAction,
    entries: Vec<EntryRow>,
    state_after: State,
}

#[derive(Serialize)]
struct EntryRow {
    raw: ReportPath,
    resolved: ReportPath,
    live: bool,
    found_at: Option<ReportPath>,
}

#[derive(Serialize)]
struct ReleaseRow {
    dir: ReportPath,
    roots: Vec<ReportPath>,
    blockers: Vec<BlockerRow>,
    #[serde(rename = "move", skip_serializing_if = "Option::is_none")]
    relocation: Option<MoveRow>,
}

/// The paths in its lists are those after the move.
#[derive(Serialize)]
struct MoveRow {
    to: ReportPath,
    moved: bool,
    borrowers: Vec<ReportPath>,
    worktrees: Vec<ReportPath>,
    remotes: Vec<ReportPath>,
    errors: Vec<Error>,
}

#[derive(Serialize)]
struct BlockerRow {
    path: ReportPath,
    message: String,
}

impl Fields {
    pub fn of(cases: &Cases, wording: &Wording) -> Self {
        let mut repos: Vec<_> = cases
            .repos()
            .map(|(repo, case)| RepoRow::of(repo, case, wording))
            .collect();
        repos.extend(cases.unreadable.iter().map(RepoRow::unreadable));
        let release = cases
            .release
            .as_ref()
            .map(|release| ReleaseRow::of(release, cases));
        Self {
            repos,
            summary: Summary::of(cases),
            release,
        }
    }
}

impl RepoRow {
    fn of(repo: &Path, case: &Case, wording: &Wording) -> Self {
        let (backup, error) = match &case.outcome {
            Outcome::Done(repaired) => (repaired.backup.as_ref().map(ReportPath::from), None),
            Outcome::Failed(error) => (None, Some(error.to_string())),
            Outcome::Untouched | Outcome::WouldRepair => (None, None),
        };
        let walk = case.audit.connectivity.as_ref();
        Self::Audited {
            overview: Overview {
                path: repo.into(),
                state: case.state(),
                action: RepoAction::of(case),
                entries: entries(case),
                state_after: case.state_now(),
            },
            depth: walk.map(|walk| if walk.is_deep { "deep" } else { "quick" }),
            message: wording.why(case),
            not_whole: case
                .holes()
                .map(Connectivity::broken_names)
                .unwrap_or_default(),
            refs_set_aside: case.refs_set_aside.clone(),
            whole_branches: case.holes().map(|walk| walk.whole_branches.clone()),
            backup,
            error,
        }
    }

    fn unreadable(unreadable: &Unreadable) -> Self {
        Self::Unreadable {
            overview: Overview {
                path: unreadable.path.as_path().into(),
                state: State::Unknown,
                action: RepoAction::None,
                entries: Vec::new(),
                state_after: State::Unknown,
            },
            message: unreadable.error.to_string(),
        }
    }
}

fn entries(case: &Case) -> Vec<EntryRow> {
    let chain = &case.audit.chain;
    let donor = case
        .recovery
        .donors
        .first()
        .filter(|donor| !is_mirror(donor));
    let mut rows = Vec::new();
    for link in chain.own_links() {
        // The donor stands in for the dead entries. With none dead, the cut lies behind a live one.
        let is_replaced = link.is_dead() || !chain.has_own_dead_link();
        rows.push(EntryRow {
            raw: paths::from_bytes(&link.raw).into(),
            resolved: link.resolved.as_path().into(),
            live: !link.is_dead(),
            found_at: if is_replaced {
                donor.map(ReportPath::from)
            } else {
                None
            },
        });
    }
    rows
}

impl ReleaseRow {
    fn of(release: &Release, cases: &Cases) -> Self {
        let row = |blocker: &Blocker| BlockerRow {
            path: blocker.path.as_path().into(),
            message: blocker.error.to_string(),
        };
        Self {
            dir: release.folder.as_path().into(),
            roots: release.roots.iter().map(ReportPath::from).collect(),
            blockers: cases.blockers.iter().map(row).collect(),
            relocation: cases.relocation.as_ref().map(MoveRow::of),
        }
    }
}

impl MoveRow {
    fn of(relocation: &Relocation) -> Self {
        let edits = &relocation.journal.edits;
        Self {
            to: relocation.journal.request.to.as_path().into(),
            moved: relocation.has_moved,
            borrowers: edits
                .borrowers
                .iter()
                .map(|edit| home_of(&edit.common_dir).into())
                .collect(),
            worktrees: edits
                .worktrees
                .iter()
                .map(|edit| edit.root.as_path().into())
                .collect(),
            remotes: edits
                .remotes
                .iter()
                .map(|edit| home_of(&edit.common_dir).into())
                .collect(),
            errors: relocation.failures.clone(),
        }
    }
}
