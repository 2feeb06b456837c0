//! `mend`: every repair that discards nothing.

use serde::Serialize;

use super::args::ScopeArgs;
use super::extent::{auditor, extent_of};
use super::findings::{Item, count_findings, lines_of, show_findings};
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::health::audit::Audit;
use crate::health::cure::Cure;
use crate::health::finding::{self, Finding, FindingKind};
use crate::health::mend::{Mended, mend};
use crate::health::scope::Extent;
use crate::sys::working_dir::WorkingDir;
use crate::text::{ReportPath, Tense, count, show, size};
use crate::ui::{Question, Tone, Ui};

pub struct Mend<'a> {
    pub args: &'a ScopeArgs,
    /// A person is going to be asked, and has to see the plan first.
    pub shows_plan: bool,
}

pub struct MendPlan {
    extent: Extent,
    audit: Audit,
}

#[derive(Serialize)]
pub struct MendReport {
    repairs: Vec<RepairRow>,
    /// What is still wrong. In a dry run, that is what has no cure.
    findings: Vec<Finding>,
    #[serde(skip)]
    cured: Vec<Finding>,
    #[serde(skip)]
    warnings: Vec<Error>,
    #[serde(skip)]
    tense: Tense,
    #[serde(skip)]
    cwd: WorkingDir,
}

#[derive(Serialize)]
struct RepairRow {
    kind: FindingKind,
    path: ReportPath,
    action: Action,
    message: String,
    error: Option<Error>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Mended,
    WouldMend,
    Failed,
}

impl MendPlan {
    fn curable(&self) -> impl Iterator<Item = &Finding> {
        self.audit
            .findings
            .iter()
            .filter(|finding| finding.cure.is_some())
    }
}

impl Verb for Mend<'_> {
    type Plan = MendPlan;
    type Report = MendReport;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let extent = extent_of(self.args, context)?;
        let auditor = auditor(context);
        let audit = auditor.audit(&extent, &auditor.scope(&extent));
        let plan = MendPlan { extent, audit };
        if matches!(plan.extent, Extent::Machine) && plan.curable().next().is_none() {
            let message = format!(
                "{} is not in a git repository",
                show(context.cwd.require()?)
            );
            return Err(Error::new(message).hint(Extent::Below(Vec::new()).mend_hint()));
        }
        Ok(Planned::Go(plan))
    }

    fn announce(&self, plan: &MendPlan, context: &Context, ui: &Ui) {
        if self.shows_plan {
            for line in repair_lines(plan.curable(), Tense::Would, &context.cwd, ui) {
                ui.stderr_line(line);
            }
        }
    }

    fn preview(&mut self, plan: MendPlan, context: &Context) -> Result<MendReport> {
        let (cured, left) = plan
            .audit
            .findings
            .into_iter()
            .partition(|finding| finding.cure.is_some());
        let mended = Mended {
            cured,
            failed: Vec::new(),
            left,
            warnings: Vec::new(),
        };
        Ok(MendReport::of(mended, Tense::Would, context))
    }

    fn question(&self, plan: &MendPlan, _context: &Context) -> Option<Question> {
        let faults = count(plan.curable().count(), "fault");
        let cures = plan.curable().filter_map(|finding| finding.cure.as_ref());
        let question = match cures.map(Cure::bytes_to_copy).sum() {
            0 => format!("Mend {faults}?"),
            bytes => format!("Mend {faults}, copying up to {}?", size(bytes)),
        };
        plan.curable().next().map(|_| Question(question))
    }

    fn apply(&mut self, plan: MendPlan, context: &Context) -> Result<MendReport> {
        let mended = mend(plan.audit, plan.extent, auditor(context));
        Ok(MendReport::of(mended, Tense::Did, context))
    }
}

fn describe(finding: &Finding, tense: Tense) -> String {
    finding
        .cure
        .as_ref()
        .map(|cure| cure.describe(tense))
        .unwrap_or_default()
}

fn repair_lines<'a>(
    cured: impl IntoIterator<Item = &'a Finding>,
    tense: Tense,
    cwd: &WorkingDir,
    ui: &Ui,
) -> Vec<String> {
    let item = |finding| Item {
        finding,
        text: describe(finding, tense),
    };
    let items: Vec<_> = cured.into_iter().map(item).collect();
    let label = |_: &Finding| ui.paint(Tone::Good, tense.pick("mended", "to mend"));
    lines_of(&items, label, |_| None, cwd, ui)
}

impl MendReport {
    fn of(mut mended: Mended, tense: Tense, context: &Context) -> Self {
        finding::sort(&mut mended.cured);
        let row = |finding: &Finding, action, tense, error| RepairRow {
            kind: finding.kind,
            path: finding.path.clone(),
            action,
            message: describe(finding, tense),
            error,
        };
        let action = tense.pick(Action::Mended, Action::WouldMend);
        let mut repairs: Vec<_> = mended
            .cured
            .iter()
            .map(|finding| row(finding, action, tense, None))
            .collect();
        for (finding, error) in mended.failed {
            repairs.push(row(&finding, Action::Failed, Tense::Would, Some(error)));
        }
        Self {
            repairs,
            findings: mended.left,
            cured: mended.cured,
            warnings: mended.warnings,
            tense,
            cwd: context.cwd.clone(),
        }
    }
}

impl Report for MendReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        for line in repair_lines(&self.cured, self.tense, &self.cwd, ui) {
            ui.line(line);
        }
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        for RepairRow {
            kind, path, error, ..
        } in &self.repairs
        {
            if let Some(error) = error {
                ui.error(&error.clone().wrap(format!("cannot mend {kind} {path}")));
            }
        }
        show_findings(&self.findings, &self.cwd, ui);

        let mut closing = match self.cured.len() {
            0 if self.repairs.is_empty() => "Nothing to mend".into(),
            number => format!(
                "{} {}",
                self.tense.pick("Mended", "Would mend"),
                count(number, "fault")
            ),
        };
        closing.extend(count_findings(&self.findings).map(|left| format!("; {left} left")));
        ui.say_wrapped(&(closing + "."), "");
        if !self.cured.is_empty() && self.tense == Tense::Did && ui.is_terminal() {
            ui.hints(&[Hint::RepairsAreOnTimeline]);
        }
    }

    fn exit_status(&self) -> u8 {
        let has_failed = self.repairs.iter().any(|repair| repair.error.is_some());
        (has_failed || self.findings.iter().any(Finding::is_fault)).into()
    }
}
