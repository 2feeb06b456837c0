//! From each command's arguments to its verbs.

use super::definition::without_dry_run;
use super::driver::{Driver, Locking};
use super::manual;
use crate::agents::Features;
use crate::commands::fresh::{Checkout, NextStep, Opened, Verdict};
use crate::commands::rescue_list::list_rescues;
use crate::commands::undo::UndoThrough;
use crate::commands::verb::{Report, not_confirmed};
use crate::commands::{alternates, fresh, guard, prune, upkeep};
use crate::error::{Error, Hint, Result};
use crate::machine::action::Direction;
use crate::machine::runs::Run;
use crate::machine::schedule;
use crate::sys::clock::Clock;
use crate::text::ReportPath;
use crate::ui::{Style, Ui};

pub fn fresh(args: fresh::Args, driver: &mut Driver) -> Result<u8> {
    use fresh::VerbArgs;

    let verb = args.into_verb()?;
    if verb.runs_a_command() {
        driver.ui.report_on_stderr();
    }
    let checkout = &match Checkout::open(verb.root(), &driver.context)? {
        Opened::Worktree(checkout) => *checkout,
        Opened::NotAWorktree { start, why } => {
            return driver.finish(&Verdict::not_a_worktree(start, why));
        }
    };
    driver.ui.configure(checkout.repo.settings()?)?;
    let context = &driver.context;
    match &verb {
        VerbArgs::Check(args) => {
            let verdict = fresh::check(checkout, args, context)?;
            let status = driver.finish(&verdict)?;
            // Whatever comes of the chosen step, the exit status stays that of the check.
            if let Err(error) = offer_next_step(checkout, args, &verdict, driver) {
                driver.ui.error(&error);
            }
            Ok(status)
        }
        VerbArgs::Fix { network, .. } => driver.perform(fresh::Fix { checkout, network }),
        VerbArgs::Reset(args) => driver.perform(fresh::Reset::new(checkout, args)),
        VerbArgs::Undo { list: true, .. } => driver.finish(&list_rescues(&checkout.repo, context)?),
        VerbArgs::Undo { id, .. } => driver.perform(UndoThrough::new(
            fresh::Undo {
                checkout,
                id: id.as_deref(),
            },
            context,
        )?),
        VerbArgs::Catalog { .. } => driver.perform(fresh::WriteCatalog { checkout }),
        VerbArgs::Allow(args) => driver.perform(fresh::Allow { checkout, args }),
        VerbArgs::Run {
            check,
            reset,
            ignored,
            wait,
            command,
        } => {
            // A mistake in the inputs is told before any wait for the lock.
            let inputs = fresh::Inputs::read(checkout, check, fresh::Stdin::LeftAlone, context)?;
            let job = fresh::RunJob::new(checkout, check, *wait, command, &inputs);
            if *reset {
                return reset_and_run(checkout, &check.for_reset(*ignored), job, driver);
            }
            driver.perform(job)
        }
        VerbArgs::Test { head, command, .. } => driver.perform(fresh::TestInClone {
            checkout,
            is_of_head: *head,
            words: command,
        }),
    }
}

/// The job's lock is held from before the reset, so that no other job comes between the two.
fn reset_and_run(
    checkout: &Checkout,
    args: &fresh::ResetArgs,
    mut job: fresh::RunJob,
    driver: &Driver,
) -> Result<u8> {
    driver.require_consent::<fresh::Reset>()?;
    let _locks = match driver.take_locks(&mut job)? {
        Locking::Held(locks) => locks,
        Locking::Busy(report) => return driver.finish(&report),
    };
    let report = driver.run(fresh::Reset::before_a_job(checkout, args))?;
    let fresh::ResetReport::BeforeJob(done) = report else {
        return driver.finish(&report);
    };
    if !driver.ui.is_json() {
        done.actions
            .iter()
            .for_each(|action| driver.ui.stderr_line(action));
    }
    let rescue = done.rescue.clone();
    job.follow(done);
    driver.perform(job).map_err(|error| match rescue {
        Some(id) => error.hint(Hint::ResetBeforeJob { id }),
        None => error,
    })
}

fn offer_next_step(
    checkout: &Checkout,
    args: &fresh::CheckArgs,
    verdict: &Verdict,
    driver: &Driver,
) -> Result<()> {
    match driver.ui.menu(&fresh::next_steps(verdict, args, driver.ui)) {
        Some(NextStep::FastForward) => driver
            .run(fresh::Fix {
                checkout,
                network: &args.network,
            })?
            .show(driver.ui),
        Some(NextStep::RebuildCatalog) => driver
            .run(fresh::WriteCatalog { checkout })?
            .show(driver.ui),
        Some(NextStep::ListAll) => verdict.show(&driver.ui.with_more_detail()),
        None => {}
    }
    Ok(())
}

pub fn guard(args: guard::Args, driver: &mut Driver) -> Result<u8> {
    use guard::VerbArgs;

    // Our caller often stands in the very worktree that has vanished.
    driver.context.cwd = driver.context.cwd.or_as_the_shell_remembers();
    let context = &driver.context;
    let Some(verb) = &args.verb else {
        return driver.finish(&guard::check_without_verb(&args.check, context)?);
    };
    if args.check != guard::CheckArgs::default() {
        return Err(
            Error::usage("paths and the check's options go after the verb").hint(Hint::SeeHelp),
        );
    }
    match verb {
        VerbArgs::Check(args) => driver.finish(&guard::check(args, context)?),
        &VerbArgs::Hook { rules, checkpoints } => {
            Ok(hook(Features { rules, checkpoints }, context.clock))
        }
        VerbArgs::Install(args) => driver.perform(guard::Install {
            args,
            direction: Direction::Install,
        }),
        VerbArgs::Uninstall(args) => driver.perform(guard::Install {
            args,
            direction: Direction::Uninstall,
        }),
        VerbArgs::Add {
            path,
            branch,
            start,
        } => driver.perform(guard::Add::new(
            path,
            branch.as_deref(),
            start.as_deref(),
            context,
        )?),
        VerbArgs::Restore { path, branch } => {
            match guard::RestoreEntry::named(path, context)?.filter(|_| branch.is_none()) {
                Some(entry) => driver.perform(UndoThrough::new(entry, context)?),
                None => driver.perform(guard::Restore::new(path, branch.as_deref(), context)?),
            }
        }
        VerbArgs::Log => driver.finish(&guard::read_log()?),
    }
}

/// The hook speaks to an agent, so no flag changes what it says.
pub fn hook(features: Features, clock: Clock) -> u8 {
    let decision = guard::decide(features, clock);
    // A panic's exit status would let a denied call through.
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        decision.show(&Ui::new(Style::default()));
        decision.record();
    }));
    decision.exit_status()
}

pub fn prune(args: prune::Args, driver: &mut Driver) -> Result<u8> {
    let context = &driver.context;
    let Some(prune::VerbArgs::Undo { which, list }) = &args.verb else {
        return prune_and_record(&args.prune, driver);
    };
    if args.prune != prune::PruneArgs::default() {
        return Err(
            Error::usage("`undo` takes none of the options for pruning").hint(Hint::SeeHelp)
        );
    }
    if *list {
        return driver.finish(&list_rescues(&context.repo()?, context)?);
    }
    driver.perform(UndoThrough::new(
        prune::Undo::new(which.as_deref(), context)?,
        context,
    )?)
}

fn prune_and_record(args: &prune::PruneArgs, driver: &Driver) -> Result<u8> {
    let outcome = prune_each_repository(args, driver);
    let now = driver.context.now();
    if driver.context.may_write {
        let run = match &outcome {
            Ok(report) => report.for_run_log(now),
            Err(error) => Run::failed(error, now),
        };
        // The log only tells `git upkeep` that we have run, so a job with no home folder does without it.
        let _ = run.record();
    }
    driver.finish(&outcome?)
}

/// A failure in one repository does not stop the others.
fn prune_each_repository(args: &prune::PruneArgs, driver: &Driver) -> Result<prune::RunReport> {
    let scopes = prune::scopes(args, &driver.context)?;
    let mut run = prune::RunReport::new(args, driver.flags.tense());
    for unreadable in scopes.unreadable {
        driver.ui.error(&unreadable.error);
        run.add_failure(prune::Failure {
            path: unreadable.path.into(),
            error: unreadable.error,
        });
    }
    for scope in scopes.found {
        let path: ReportPath = scope.repo.home().into();
        match prune_one(scope, args, &mut run, driver) {
            Ok(()) => {}
            Err(error) if !args.all && run.is_empty() => return Err(error),
            Err(error) => {
                driver.ui.error(&prune::in_repository(&path, &error));
                run.add_failure(prune::Failure { path, error });
            }
        }
    }
    Ok(run)
}

fn prune_one(
    scope: prune::Scope,
    args: &prune::PruneArgs,
    run: &mut prune::RunReport,
    driver: &Driver,
) -> Result<()> {
    if let Some(verb) = prune::Prune::new(scope, args, run.lacks_process_table, &driver.context)? {
        let report = driver.run(verb)?;
        report.show(driver.ui);
        run.add(&report);
    }
    Ok(())
}

pub fn alternates(args: alternates::Args, driver: &mut Driver) -> Result<u8> {
    let real_run = without_dry_run(std::env::args_os().skip(1));
    driver.perform(alternates::FixAlternates::new(&args, real_run))
}

pub fn upkeep(args: upkeep::Args, driver: &mut Driver) -> Result<u8> {
    use upkeep::VerbArgs;
    // Our caller may stand in the very worktree that is to come back.
    driver.context.cwd = driver.context.cwd.or_as_the_shell_remembers();
    let context = &driver.context;
    let Some(verb) = &args.verb else {
        return status(&args.status, driver);
    };
    if args.status != upkeep::ScopeArgs::default() {
        return Err(Error::usage("--all and its roots go after the verb").hint(Hint::SeeHelp));
    }
    let shows_plan = driver.will_ask();
    match verb {
        VerbArgs::Status(args) => status(args, driver),
        VerbArgs::Mend(args) => driver.perform(upkeep::Mend { args, shows_plan }),
        VerbArgs::Setup(args) => driver.perform(upkeep::Setup {
            args,
            manual: manual::files_for_setup,
            shows_plan,
        }),
        VerbArgs::Log(args) => driver.finish(&upkeep::log(args, context)?),
        VerbArgs::Show { id, paths } => {
            driver.finish(&upkeep::show(id, paths, driver.ui.has_colour(), context)?)
        }
        VerbArgs::Undo(args) => {
            let mut undo = upkeep::Undo::new(args, context)?;
            if driver.will_ask() && driver.ui.is_terminal() {
                let choices = undo.choices(context)?;
                if choices.len() > 1 {
                    let chosen = driver
                        .ui
                        .pick("Which loss do you want to undo? (Esc leaves it)", &choices);
                    undo.id = Some(chosen.ok_or_else(not_confirmed)?.id.clone());
                }
            }
            driver.perform(UndoThrough::new(undo, context)?)
        }
        VerbArgs::Save { message } => driver.perform(upkeep::Save {
            message: message.as_deref(),
        }),
        VerbArgs::Drop(args) => driver.perform(upkeep::DropEntries::new(args, context)?),
    }
}

fn status(args: &upkeep::ScopeArgs, driver: &Driver) -> Result<u8> {
    let mut report = upkeep::status(args, &driver.context)?;
    if schedule::has_started_us() && driver.context.may_write {
        upkeep::raise_alarm(&mut report);
    }
    driver.finish(&report)
}
