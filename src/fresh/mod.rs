//! `git fresh`: is this checkout the tree that the job believes it is?

mod apply;
mod args;
mod catalog;
mod finding;
mod inputs;
mod overrides;
mod plan;
mod report;
mod survey;

use std::path::Path;

pub use args::Args;
use args::{CheckArgs, Verb};
use finding::{Kind, Verdict};
use survey::Checkout;

use crate::error::{Error, Result};
use crate::ui::Ui;

pub fn run(args: Args, ui: &mut Ui) -> Result<u8> {
    let verb = match args.verb {
        None => Verb::Check(args.check),
        Some(verb) if args.check == CheckArgs::default() => verb,
        Some(_) => {
            return Err(
                Error::usage("ROOT and the check's options go after the verb").hint("see `-h`"),
            );
        }
    };
    if matches!(verb, Verb::Run { .. } | Verb::Test { .. }) {
        ui.step_aside();
    }
    let mut checkout = match Checkout::open(root_of(&verb))? {
        Ok(checkout) => checkout,
        Err(why) => {
            return Ok(report::verdict(
                &Verdict::not_a_worktree(root_of(&verb), why),
                ui,
            ));
        }
    };
    ui.configure(&checkout.settings)?;
    checkout.may_write = !ui.flags.dry_run;
    match verb {
        Verb::Check(args) => check(&checkout, &args, ui),
        Verb::Fix { network, .. } => apply::fix::run(&checkout, &network, ui),
        Verb::Reset(args) => apply::reset::run(&checkout, &args, ui),
        Verb::Undo { list: true, .. } => apply::undo::list(&checkout, ui),
        Verb::Undo { id, .. } => apply::undo::run(&checkout, id.as_deref(), ui),
        Verb::Catalog { .. } => apply::fix::catalog_only(&checkout, ui),
        Verb::Allow(args) => overrides::allow(&checkout, &args, ui),
        Verb::Run {
            check,
            wait,
            command,
        } => apply::job::run(&checkout, &check, wait, &command, ui),
        Verb::Test { head, command, .. } => apply::trial::run(&checkout, head, &command, ui),
    }
}

fn root_of(verb: &Verb) -> Option<&Path> {
    match verb {
        Verb::Check(check) | Verb::Run { check, .. } => check.root.as_deref(),
        Verb::Fix { root, .. } | Verb::Catalog { root } | Verb::Test { root, .. } => {
            root.as_deref()
        }
        Verb::Reset(args) => args.root.as_deref(),
        Verb::Undo { .. } | Verb::Allow(_) => None,
    }
}

fn check(checkout: &Checkout, args: &CheckArgs, ui: &Ui) -> Result<u8> {
    let inputs = inputs::read(checkout, args, true, ui)?;
    let verdict = plan::judge(&survey::facts(checkout, args, &inputs, ui)?, args);
    let exit = report::verdict(&verdict, ui);
    offer_steps(checkout, args, &verdict, ui);
    Ok(exit)
}

#[derive(Clone, Copy)]
enum Step {
    FastForward,
    RebuildCatalog,
    ListAll,
}

/// The menu. Whatever is chosen, the exit status stays that of the check.
fn offer_steps(checkout: &Checkout, args: &CheckArgs, verdict: &Verdict, ui: &Ui) {
    let has = |kinds: &[Kind]| {
        verdict
            .findings
            .iter()
            .any(|found| found.is_fault() && kinds.contains(&found.kind))
    };
    let stale_catalog = args.catalog.is_none()
        && has(&[
            Kind::CatalogUnreadable,
            Kind::CatalogHead,
            Kind::CatalogFiles,
        ]);
    let remedies = [
        (
            has(&[Kind::Behind]),
            Step::FastForward,
            "Fast-forward (git fresh fix)",
        ),
        (
            stale_catalog,
            Step::RebuildCatalog,
            "Rebuild the catalog (git fresh catalog)",
        ),
    ];
    let mut steps: Vec<_> = remedies
        .into_iter()
        .filter(|(applies, ..)| *applies && !has(&[Kind::Locked]))
        .collect();
    if !steps.is_empty() && report::is_abridged(verdict, ui) {
        steps.push((true, Step::ListAll, "List all the files (git fresh -v)"));
    }
    let outcome = match ui
        .menu(&steps.iter().map(|(.., label)| *label).collect::<Vec<_>>())
        .map(|chosen| steps[chosen].1)
    {
        Some(Step::FastForward) => apply::fix::run(checkout, &args.network, ui),
        Some(Step::RebuildCatalog) => apply::fix::catalog_only(checkout, ui),
        Some(Step::ListAll) => Ok(report::verdict(verdict, &ui.verbose())),
        None => return,
    };
    outcome.map_or_else(|error| ui.error(&error), drop);
}
