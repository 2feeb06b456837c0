//! All the checks, over one scope.

use super::borrowers::{self, Aim, Options};
use super::checks;
use super::finding::{self, Finding, Severity};
use super::scope::{Extent, Scope};
use crate::borrowing::borrower::store_of;
use crate::error::ErrorKind;
use crate::git::find::Unreadable;
use crate::machine::added::{self, Added};
use crate::machine::hooks::{self, InstalledHook};
use crate::machine::runs::Run;
use crate::machine::schedule::Schedule;
use crate::sys::clock::Clock;
use crate::sys::working_dir::WorkingDir;
use crate::ui::Activity;

/// What an audit is told of the world around it.
#[derive(Clone, Copy)]
pub struct Auditor<'a> {
    pub cwd: &'a WorkingDir,
    pub clock: Clock,
    pub activity: &'a Activity,
}

pub struct Audit {
    /// Faults come first.
    pub findings: Vec<Finding>,
    pub borrowers: borrowers::Survey,
    pub hooks: Vec<InstalledHook>,
    pub schedule: Option<Schedule>,
    pub last_run: Option<Run>,
}

impl Auditor<'_> {
    pub fn scope(&self, extent: &Extent) -> Scope {
        let _spinner = self.activity.spinner("looking for repositories");
        Scope::of(extent, self.cwd)
    }

    /// It changes nothing and uses no network. What cannot be read is a finding.
    pub fn audit(&self, extent: &Extent, scope: &Scope) -> Audit {
        let now = self.clock.now();
        let mut findings: Vec<_> = scope
            .unreadable
            .iter()
            .filter_map(|closed| unreadable(closed, scope))
            .collect();

        let spinner = self.activity.spinner("checking worktrees and remotes");
        findings.extend(checks::checkouts::check(&scope.repos));
        findings.extend(checks::links::check(scope));
        findings.extend(checks::remotes::check(&scope.repos));
        drop(spinner);
        let borrowers = borrowers::survey(
            scope.repos.clone(),
            scope.untrusted.iter().map(store_of).collect(),
            |_| Aim::Healthy,
            Options::OF_UPKEEP,
            self.activity,
        );
        findings.extend(checks::borrowers::check(&borrowers.cases));

        let project = scope.repos.first().filter(|_| !extent.is_many());
        let hooks = hooks::installed(project.and_then(|repo| repo.work_tree.as_deref()));
        findings.extend(hooks.iter().filter_map(checks::machine::hook));
        findings.extend(checks::machine::failing_checkpoints(&scope.repos, now));
        findings.extend(checks::machine::unfinished_moves());
        let last_run = Run::last();
        let mut schedule = None;
        // With no home folder, nothing can have been set up.
        if let Ok(record) = added::file() {
            match Added::load() {
                Ok(added) => schedule = added.schedule,
                Err(error) => findings.push(Finding::unreadable(&record, &error)),
            }
            let check =
                |schedule| checks::machine::schedule(schedule, &record, last_run.as_ref(), now);
            findings.extend(schedule.as_ref().and_then(check));
        }

        for finding in findings.iter_mut().filter(|finding| finding.cure.is_some()) {
            finding.hint = Some(extent.mend_hint());
        }
        finding::sort(&mut findings);
        Audit {
            findings,
            borrowers,
            hooks,
            schedule,
            last_run,
        }
    }
}

/// A closed folder may hide a repository. One that lies in a checkout, as the data of a container does, hardly will.
fn unreadable(Unreadable { path, error }: &Unreadable, scope: &Scope) -> Option<Finding> {
    let mut finding = Finding::unreadable(path, error);
    if error.kind() == ErrorKind::PermissionDenied {
        if path.ends_with("lost+found") {
            return None;
        }
        let mut checkouts = scope
            .repos
            .iter()
            .filter_map(|repo| repo.work_tree.as_ref());
        if checkouts.any(|root| path.starts_with(root) && !path.starts_with(root.join(".git"))) {
            finding.severity = Severity::Warning;
        }
    }
    Some(finding)
}
