//! One case in words.

use std::path::Path;

use crate::borrowing::audit::State;
use crate::borrowing::chain::repository_of;
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::repair::{Repair, Repaired, Work, is_mirror};
use crate::borrowing::roots::RootKind;
use crate::commands::alternates::args::Args;
use crate::git::refs;
use crate::health::borrowers::{Case, Outcome, explain};
use crate::sys::working_dir::WorkingDir;
use crate::text::size;
use crate::ui::{Tone, Ui};

/// So many refs are named without `-v`.
const REFS_SHOWN: usize = 8;

pub struct Wording<'a> {
    pub args: &'a Args,
    pub cwd: WorkingDir,
}

pub fn tone(state: State) -> Tone {
    match state {
        State::SelfContained => Tone::Dim,
        State::Borrowing => Tone::Good,
        State::AtRisk | State::Stale => Tone::Warn,
        State::Broken | State::Unknown => Tone::Bad,
    }
}

impl Wording<'_> {
    pub fn name(&self, path: &Path) -> String {
        self.cwd.show(path)
    }

    pub fn lender(&self, store: &Path) -> String {
        self.name(repository_of(store))
    }

    pub fn is_worth_showing(&self, case: &Case, ui: &Ui) -> bool {
        if ui.is_verbose() || case.state() == State::Unknown || case.was_tried() {
            true
        } else if self.args.release.is_some() {
            case.repair.is_some()
        } else {
            case.state() != State::SelfContained || !self.args.all
        }
    }

    pub fn why(&self, case: &Case) -> String {
        explain(case, &self.cwd)
    }

    /// Says where the objects are, and what was done or would be.
    pub fn details(&self, case: &Case, ui: &Ui) -> Vec<String> {
        let mut lines = Vec::new();
        for donor in &case.recovery.donors {
            // A mirror is gone by the time that anybody reads this.
            let place = if is_mirror(donor) {
                "the remote".into()
            } else {
                self.lender(donor)
            };
            lines.push(format!("found objects at {place}"));
        }
        if let Outcome::Done(repaired) = &case.outcome {
            if !case.refs_set_aside.is_empty() {
                lines.push(format!(
                    "set aside {}, which no donor could make whole",
                    some_of(&case.refs_set_aside, ui)
                ));
            }
            lines.push(self.work_done(repaired));
            if let Some(backup) = &repaired.backup
                && ui.is_verbose()
            {
                lines.push(format!("the old file is {}", self.name(backup)));
            }
        } else if !case.was_tried() && case.has_a_cure(self.args.options()) {
            lines.push(self.work_planned(case));
        }
        if let Some(walk) = case.holes()
            && !case.recovery.still_missing.is_empty()
        {
            lines.extend(self.holes(case, walk, ui));
        }
        lines
    }

    fn work_done(&self, repaired: &Repaired) -> String {
        let mut line = match &repaired.work {
            Work::Detached => "made self-contained".into(),
            Work::DroppedDeadEntries => "removed the dead entry".into(),
            Work::Relinked { donor } => format!("now borrows from {}", self.name(donor)),
            Work::Salvaged(_) => "added what could be had; the entry and all refs stay".into(),
            Work::MendedWithLender => "mended along with its lender".into(),
            Work::DoneByAnotherRun => "repaired by another run".into(),
            Work::NothingElse => "it is whole again".into(),
        };
        if repaired.lacks_lfs_files {
            line += "; no donor had Git LFS files, so run `git lfs fetch --all`";
        }
        line
    }

    fn work_planned(&self, case: &Case) -> String {
        let work = match case.repair {
            Some(Repair::DropDeadEntries) => "remove the dead entry",
            Some(Repair::Recover) if self.args.options().repair.relink => "point the entry there",
            Some(Repair::Recover) if !case.recovery.still_missing.is_empty() => "try the remotes",
            _ => "make it self-contained",
        };
        match case.cost {
            0 => format!("would {work}"),
            cost => format!("would {work}, copying up to {}", size(cost)),
        }
    }

    fn holes(&self, case: &Case, walk: &Connectivity, ui: &Ui) -> Vec<String> {
        let mut lines = vec![format!("not whole: {}", some_of(&walk.broken_names(), ui))];
        if !walk.whole_branches.is_empty() {
            lines.push(format!("whole: {}", some_of(&walk.whole_branches, ui)));
        }
        if walk
            .broken_roots
            .iter()
            .all(|root| matches!(root.kind, RootKind::Reflogs | RootKind::TrackingReflogs))
        {
            let command =
                "git reflog expire --stale-fix --expire=never --expire-unreachable=never --all";
            lines.push(format!("if those old entries can go: `{command}`"));
        }
        if case
            .dead_refs
            .as_ref()
            .is_some_and(|dead| dead.are_all_that_is_broken)
        {
            lines.push("only remote-tracking refs name what is lost; --fetch sets them aside and fetches again".into());
        }
        let or_fetch = if self.args.fetch {
            ""
        } else {
            ", or --fetch from a remote that has them"
        };
        lines.push(format!(
            "no donor has all the objects; try --search DIR on a backup or another clone{or_fetch}"
        ));
        lines
    }
}

fn some_of(names: &[String], ui: &Ui) -> String {
    let most = if ui.is_verbose() {
        usize::MAX
    } else {
        REFS_SHOWN
    };
    let shown: Vec<_> = names
        .iter()
        .take(most)
        .map(|name| refs::short(name))
        .collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
