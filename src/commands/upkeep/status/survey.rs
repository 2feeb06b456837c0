//! Gathers all that `status` shows. A person sees the quick facts meanwhile.

use super::report::{StatusReport, Summary};
use super::table;
use crate::borrowing::audited;
use crate::commands::context::Context;
use crate::commands::upkeep::args::ScopeArgs;
use crate::commands::upkeep::extent::{auditor, extent_of};
use crate::error::Result;
use crate::health::audit::Auditor;
use crate::health::overview::Observer;
use crate::sys::process::ProcessTable;
use crate::ui::Activity;

pub fn status(args: &ScopeArgs, context: &Context) -> Result<StatusReport> {
    let extent = extent_of(args, context)?;
    let scope = auditor(context).scope(&extent);
    // The table is read before we start any git of our own in a worktree.
    let processes = ProcessTable::read();
    let observer = Observer {
        cwd: &context.cwd,
        now: context.now(),
        processes: processes.as_ref(),
        reads_main_checkouts: !args.all,
        may_write_cache: context.may_write,
    };
    // The submodules of one repository are audited, and have no rows.
    let observed = if args.all {
        &scope.repos[..]
    } else {
        &scope.repos[..scope.repos.len().min(1)]
    };

    let sketch = match observed {
        [repo] if !args.all => context
            .activity
            .sketch(|ui| table::sketch(&observer.quick_rows(repo), ui)),
        _ => None,
    };
    let activity = &if sketch.is_some() {
        Activity::silent()
    } else {
        context.activity.clone()
    };
    let mut audit = Auditor {
        activity,
        ..auditor(context)
    }
    .audit(&extent, &scope);
    let progress = activity.bar("examining worktrees", observed.len());
    let overview = observer.overview(observed, || progress.step());

    overview.add_findings_to(&mut audit.findings);
    if context.may_write {
        // The hook warns of these borrowers from now on. It does without the list if that cannot be written.
        let _ = audited::note(audit.borrowers.cases.iter().map(|case| &case.audit.chain));
    }
    Ok(StatusReport {
        summary: Summary::of(&scope, &audit, &overview),
        extent,
        findings: audit.findings,
        rows: overview.rows,
        hooks: audit.hooks,
        schedule: audit.schedule,
        last_run: audit.last_run,
        news: None,
        cwd: context.cwd.clone(),
        now: context.now(),
    })
}
