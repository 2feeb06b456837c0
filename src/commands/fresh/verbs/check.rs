//! `check`, and the steps that a person is offered after it.

use crate::commands::context::Context;
use crate::commands::fresh::args::CheckArgs;
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::facts::Facts;
use crate::commands::fresh::inputs::{Inputs, Stdin};
use crate::commands::fresh::kind::{Code, FindingKind};
use crate::commands::fresh::verdict::Verdict;
use crate::commands::fresh::{plan, report, survey};
use crate::error::Result;
use crate::ui::Ui;

pub fn check(checkout: &Checkout, args: &CheckArgs, context: &Context) -> Result<Verdict> {
    let inputs = Inputs::read(checkout, args, Stdin::Ours, context)?;
    Ok(survey_and_judge(checkout, args, &inputs, context)?.1)
}

pub fn survey_and_judge<'a>(
    checkout: &Checkout,
    args: &CheckArgs,
    inputs: &'a Inputs,
    context: &Context,
) -> Result<(Facts<'a>, Verdict)> {
    let meanwhile = |local: &Facts| report::preview(&plan::judge(local, args));
    let facts = survey::facts(checkout, args, inputs, context, meanwhile)?;
    let verdict = plan::judge(&facts, args);
    Ok((facts, verdict))
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum NextStep {
    #[strum(to_string = "Fast-forward (git fresh fix)")]
    FastForward,
    #[strum(to_string = "Rebuild the catalog (git fresh catalog)")]
    RebuildCatalog,
    #[strum(to_string = "List all the files (git fresh -v)")]
    ListAll,
}

/// Gives the remedies that discard nothing and fit the verdict.
pub fn next_steps(verdict: &Verdict, args: &CheckArgs, ui: &Ui) -> Vec<NextStep> {
    let faults = verdict.findings.iter().filter(|finding| finding.is_fault());
    let kinds: Vec<_> = faults.map(|fault| fault.kind()).collect();
    let mut steps = Vec::new();
    if kinds.contains(&FindingKind::Locked) {
        return steps;
    }
    if kinds.contains(&FindingKind::Behind) {
        steps.push(NextStep::FastForward);
    }
    if args.catalog.is_none() && kinds.iter().any(|kind| kind.code() == Code::Catalog) {
        steps.push(NextStep::RebuildCatalog);
    }
    if !steps.is_empty() && report::is_abridged(verdict, ui) {
        steps.push(NextStep::ListAll);
    }
    steps
}
