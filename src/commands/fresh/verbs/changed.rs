//! How `fix` and `reset` end: with what they have changed, and a check of the result.

use clap::ValueEnum;
use serde::Serialize;

use super::check::survey_and_judge;
use crate::commands::context::Context;
use crate::commands::fresh::args::{CheckArgs, Network};
use crate::commands::fresh::checkout::Checkout;
use crate::commands::fresh::finding::Finding;
use crate::commands::fresh::inputs::Inputs;
use crate::commands::fresh::kind::Check;
use crate::commands::fresh::plan;
use crate::commands::fresh::problem::Problem;
use crate::commands::fresh::verdict::Verdict;
use crate::commands::verb::Report;
use crate::error::{Error, Hint, Result};
use crate::history::remote::{Tip, Unreachable};
use crate::sys::lock::Holder;
use crate::ui::Ui;

#[derive(Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub actions: Vec<String>,
}

impl From<Verdict> for Changed {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            actions: Vec::new(),
        }
    }
}

impl Report for Changed {
    fn show(&self, ui: &Ui) {
        for action in &self.actions {
            // A wrapper that reads stdout finds only the check's lines there.
            if ui.is_terminal() {
                ui.line(action);
            } else {
                ui.stderr_line(action);
            }
        }
        self.verdict.show(ui);
    }

    fn exit_status(&self) -> u8 {
        self.verdict.exit
    }
}

pub fn closing_check(
    checkout: &Checkout,
    expect: Option<String>,
    network: &Network,
    context: &Context,
) -> Result<Verdict> {
    let args = CheckArgs {
        expect,
        network: network.clone(),
        must_ask: true,
        ..CheckArgs::default()
    };
    Ok(survey_and_judge(checkout, &args, &Inputs::default(), context)?.1)
}

pub fn stopped_by_job(checkout: &Checkout, holder: Holder) -> Result<Verdict> {
    stopped_by(checkout, plan::locked(holder, &checkout.git))
}

pub fn stopped_by_remote(checkout: &Checkout, why: Unreachable) -> Result<Verdict> {
    stopped_by(
        checkout,
        Finding::fault(Problem::Unreachable(why)).with_hint(Hint::RetryOffline),
    )
}

/// Gives the verdict of a verb that one fault has ended before any check has run.
fn stopped_by(checkout: &Checkout, fault: Finding) -> Result<Verdict> {
    let skipped = Check::value_variants();
    let mut verdict = Verdict::new(
        &checkout.root,
        checkout.branch()?,
        checkout.head()?,
        skipped,
    );
    verdict.add(fault);
    Ok(verdict)
}

pub fn not_fetched(checkout: &Checkout, tip: &Tip) -> Error {
    Error::new(format!(
        "the new commits of {} could not be fetched",
        tip.name
    ))
    .hint(Hint::RaiseTimeout {
        git: checkout.git.clone(),
    })
}
