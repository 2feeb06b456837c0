//! The verbs that change a checkout or run something in it.

mod discard;
pub mod fix;
pub mod job;
pub mod reset;
pub mod trial;
pub mod undo;

use serde_json::Value;

use super::args::{CheckArgs, Network};
use super::finding::{Finding, Kind, Verdict};
use super::inputs::Inputs;
use super::survey::{self, Checkout};
use super::{plan, report};
use crate::error::Result;
use crate::sys::duration::Duration;
use crate::sys::lock::Lock;
use crate::ui::Ui;

/// Runs `work` with the worktree locked, or reports who holds it. A command that the holder started is let in.
fn with_lock(
    checkout: &Checkout,
    verb: &str,
    wait: Duration,
    ui: &Ui,
    work: impl FnOnce(Option<&Lock>) -> Result<u8>,
) -> Result<u8> {
    let path = checkout.repo.lock_path();
    let holder = match Lock::holder(&path)? {
        Some(holder) if holder.is_our_ancestor() => return work(None),
        None if ui.flags.dry_run => return work(None),
        Some(holder) if ui.flags.dry_run => holder,
        _ => {
            let waiting = ui.progress("waiting for the lock", 0);
            let taken = Lock::take(&path, &format!("git fresh {verb}"), wait)?;
            drop(waiting);
            match taken {
                Ok(lock) => return work(Some(&lock)),
                Err(holder) => holder,
            }
        }
    };
    stop(checkout, plan::locked(&holder), ui)
}

/// Ends a verb on one fault, before any check has run.
fn stop(checkout: &Checkout, fault: Finding, ui: &Ui) -> Result<u8> {
    let (head, commit) = checkout.head()?;
    let skipped = <super::args::Check as clap::ValueEnum>::value_variants().to_vec();
    let root = Some(checkout.root.clone());
    let verdict = Verdict {
        root,
        branch: head.branch,
        head: Some(commit),
        skipped,
        findings: vec![fault],
        well: Vec::new(),
    };
    Ok(report::verdict(&verdict, ui))
}

fn unreachable(why: &str) -> Finding {
    Finding::warning(Kind::Unreachable, why)
        .fails_if(true)
        .hint("nothing was changed; --offline uses the last fetched state")
}

/// Tells of a change. A wrapper that reads stdout finds only the check's lines there.
fn tell(text: impl AsRef<str>, ui: &Ui) {
    if ui.is_terminal() {
        ui.line(text);
    } else if !ui.flags.json {
        ui.event(text);
    }
}

fn check_again(
    checkout: &Checkout,
    expect: Option<String>,
    network: &Network,
    more: Value,
    ui: &Ui,
) -> Result<u8> {
    let args = CheckArgs {
        expect,
        network: network.clone(),
        ..CheckArgs::default()
    };
    let verdict = plan::judge(
        &survey::facts(checkout, &args, &Inputs::default(), ui)?,
        &args,
    );
    Ok(report::verdict_with(&verdict, more, ui))
}
