//! One case in words.

use std::path::Path;

use crate::borrowing::audit::State;
use crate::borrowing::chain::{DEEPEST, Health, Link, repository_of};
use crate::borrowing::connectivity::Connectivity;
use crate::borrowing::repair::{Repair, Repaired, Work, is_mirror};
use crate::borrowing::roots::RootKind;
use crate::commands::alternates::args::Args;
use crate::commands::alternates::case::{Case, Outcome};
use crate::git::refs;
use crate::sys::working_dir::WorkingDir;
use crate::text::{count, show_bytes, size};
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

    /// Says why the repository is in the state in which it was found.
    pub fn why(&self, case: &Case) -> String {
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
            lines.push(self.work_done(repaired));
            if let Some(backup) = &repaired.backup
                && ui.is_verbose()
            {
                lines.push(format!("the old file is {}", self.name(backup)));
            }
        } else if !case.was_tried() && case.has_a_cure(self.args.fetch) {
            lines.push(self.work_planned(case));
        }
        if let Some(walk) = case.holes()
            && !case.recovery.still_missing.is_empty()
        {
            lines.extend(self.holes(walk, ui));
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
        };
        if repaired.lacks_lfs_files {
            line += "; no donor had Git LFS files, so run `git lfs fetch --all`";
        }
        line
    }

    fn work_planned(&self, case: &Case) -> String {
        let work = match case.repair {
            Some(Repair::DropDeadEntries) => "remove the dead entry",
            Some(Repair::Recover) if self.args.relink => "point the entry there",
            Some(Repair::Recover) if !case.recovery.still_missing.is_empty() => "try the remotes",
            _ => "make it self-contained",
        };
        match case.cost {
            0 => format!("would {work}"),
            cost => format!("would {work}, copying up to {}", size(cost)),
        }
    }

    fn holes(&self, walk: &Connectivity, ui: &Ui) -> Vec<String> {
        let broken: Vec<_> = walk.broken_roots.iter().map(ToString::to_string).collect();
        let mut lines = vec![format!("not whole: {}", some_of(&broken, ui))];
        if !walk.whole_branches.is_empty() {
            lines.push(format!("whole: {}", some_of(&walk.whole_branches, ui)));
        }
        if walk
            .broken_roots
            .iter()
            .all(|root| root.kind == RootKind::Reflogs)
        {
            let command =
                "git reflog expire --stale-fix --expire=never --expire-unreachable=never --all";
            lines.push(format!("if those old entries can go: `{command}`"));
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
