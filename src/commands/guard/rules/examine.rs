//! Runs the rules that have something to look at, side by side and within the time limit.

use std::sync::Arc;

use super::finding::{Finding, Level, Rule};
use super::situation::Situation;
use super::{consent, lender, live, resurrection, stale, stash, stray};
use crate::commands::guard::time_limit::{Deadline, TimedTask};
use crate::error::{Error, Result};
use crate::git::config_files;

struct RuleSteps {
    rule: Rule,
    /// This takes no time to speak of, and is false for nearly every edit.
    applies: fn(&Situation) -> bool,
    examine: fn(&Situation) -> Result<Vec<Finding>>,
}

const CHECKS: [RuleSteps; 7] = [
    RuleSteps {
        rule: Rule::Live,
        applies: live::applies,
        examine: live::examine,
    },
    RuleSteps {
        rule: Rule::Lender,
        applies: lender::applies,
        examine: lender::examine,
    },
    RuleSteps {
        rule: Rule::Stray,
        applies: stray::applies,
        examine: stray::examine,
    },
    RuleSteps {
        rule: Rule::Stash,
        applies: stash::applies,
        examine: stash::examine,
    },
    RuleSteps {
        rule: Rule::Resurrection,
        applies: resurrection::applies,
        examine: resurrection::examine,
    },
    RuleSteps {
        rule: Rule::Stale,
        applies: stale::applies,
        examine: stale::examine,
    },
    RuleSteps {
        rule: Rule::Consent,
        applies: consent::applies,
        examine: consent::examine,
    },
];

#[derive(Default)]
pub struct Examined {
    pub findings: Vec<Finding>,
    pub failures: Vec<(Rule, Error)>,
}

pub fn examine(situation: &Arc<Situation>, deadline: Deadline) -> Examined {
    let mut examined = Examined::default();
    let due: Vec<_> = CHECKS
        .iter()
        .filter(|check| (check.applies)(situation))
        .collect();
    if due.is_empty() {
        return examined;
    }
    // The settings are those of the checkout that is written to, or else of the one that the agent stands in.
    let checkout = situation
        .files_to_write()
        .map(|(_, checkout, _)| checkout)
        .next()
        .or(situation.here.as_ref());
    let dirs = checkout.map(|checkout| &checkout.dirs);
    let settings = config_files::read_about("wt-guard", dirs);
    let mut jobs = Vec::new();
    for RuleSteps { rule, examine, .. } in due {
        // A mistyped setting must not turn a rule off.
        let level = settings
            .clone()
            .and_then(|settings| rule.level(&settings))
            .unwrap_or_else(|error| {
                examined.failures.push((*rule, error));
                rule.usual_level()
            });
        if level != Level::Off {
            let situation = Arc::clone(situation);
            jobs.push((*rule, level, TimedTask::start(move || examine(&situation))));
        }
    }
    let most = if situation.is_before_a_tool() {
        Level::Deny
    } else {
        Level::Warn
    };
    for (rule, level, job) in jobs {
        match job.finish(deadline) {
            Ok(findings) => examined
                .findings
                .extend(findings.into_iter().map(|finding| Finding {
                    common_dir: dirs.map(|dirs| dirs.common_dir.clone()),
                    ..finding.at_most(level.min(most))
                })),
            Err(error) => examined.failures.push((rule, error)),
        }
    }
    examined
}
