//! The one verb of `git alternates-fix`. Its dry run is the audit.

use super::args::Args;
use super::report::{self, AuditReport, Wording};
use super::survey::{self, Survey};
use crate::borrowing::audited;
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Verb};
use crate::error::{Arguments, Hint, Result};
use crate::health::borrowers::{Outcome, repair_all};
use crate::health::relocation::Move;
use crate::text::{Tense, count, size};
use crate::ui::{Answer, Question, Ui};

pub struct FixAlternates<'a> {
    args: &'a Args,
    /// The command line that repairs what an audit has found.
    real_run: Arguments,
    is_declined: bool,
}

impl<'a> FixAlternates<'a> {
    pub fn new(args: &'a Args, real_run: Arguments) -> Self {
        Self {
            args,
            real_run,
            is_declined: false,
        }
    }

    fn wording(&self, context: &Context) -> Wording<'a> {
        Wording {
            args: self.args,
            cwd: context.cwd.clone(),
        }
    }
}

impl<'a> Verb for FixAlternates<'a> {
    type Plan = Survey;
    type Report = AuditReport<'a>;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        survey::survey(self.args, context).map(Planned::Go)
    }

    fn announce(&self, survey: &Survey, context: &Context, ui: &Ui) {
        for unreadable in &survey.unsearched {
            ui.warn(format!("--search: {}", unreadable.error));
        }
        report::show_overview(&survey.cases, &self.wording(context), ui);
    }

    fn preview(&mut self, survey: Survey, context: &Context) -> Result<AuditReport<'a>> {
        let mut cases = survey.cases;
        let mut hint = None;
        let is_blocked = cases.is_move_blocked();
        for case in cases
            .list
            .iter_mut()
            .filter(|case| !is_blocked && case.has_a_cure(self.args.options()))
        {
            case.outcome = Outcome::WouldRepair;
            hint = Some(Hint::RunForReal {
                arguments: self.real_run.clone(),
            });
        }
        Ok(AuditReport {
            cases,
            wording: self.wording(context),
            warnings: Vec::new(),
            hint,
            tense: Tense::Would,
        })
    }

    fn question(&self, survey: &Survey, context: &Context) -> Option<Question> {
        if survey.cases.is_move_blocked() {
            return None;
        }
        let planned = survey.cases.count_planned();
        let moves = survey.cases.relocation.as_ref();
        let destination =
            moves.map(|relocation| context.cwd.show_briefly(&relocation.journal.request.to));
        if planned == 0 {
            return destination.map(|to| Question(format!("Move it to {to}?")));
        }
        let and_move = destination
            .map(|to| format!(", and move it to {to}"))
            .unwrap_or_default();
        let disk = match survey.cases.list.iter().map(|case| case.cost).sum() {
            0 => "with no new disk".into(),
            cost => format!("copying up to {}", size(cost)),
        };
        Some(Question(format!(
            "Repair {}, {disk}{and_move}?",
            count(planned, "repository")
        )))
    }

    /// After a no, the run still ends with the audit's summary and status.
    fn heed(&mut self, survey: Survey, answer: Answer) -> Result<Survey> {
        self.is_declined = answer == Answer::No;
        Ok(survey)
    }

    fn apply(&mut self, survey: Survey, context: &Context) -> Result<AuditReport<'a>> {
        let Survey {
            mut cases,
            mut donors,
            ..
        } = survey;
        // The hook warns of these borrowers from now on. It does without the list if that cannot be written.
        let _ = audited::note(cases.list.iter().map(|case| &case.audit.chain));
        let mut warnings = Vec::new();
        if !self.is_declined && !cases.is_move_blocked() {
            let journal = cases
                .relocation
                .as_ref()
                .map(|relocation| relocation.journal.clone());
            let begun = journal.as_ref().map(Move::begin).transpose()?;
            warnings = repair_all(
                &mut cases.list,
                &mut donors,
                self.args.options(),
                context.clock,
                &context.activity,
            );
            if let Some(begun) = begun {
                cases.end_move(begun, context.clock)?;
            }
        }
        Ok(AuditReport {
            cases,
            wording: self.wording(context),
            warnings,
            hint: None,
            tense: Tense::Did,
        })
    }
}
