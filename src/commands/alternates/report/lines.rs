//! The outcome of a run, line by line.

use std::path::Path;

use serde::{Serialize, Serializer};

use super::json::Fields;
use super::summary::Summary;
use super::wording::{Wording, tone};
use crate::borrowing::audit::State;
use crate::commands::alternates::cases::{Cases, Relocation, RepoAction};
use crate::commands::verb::Report;
use crate::error::{Error, Hint};
use crate::health::borrowers::{Case, Outcome};
use crate::health::relocation::MoveJournal;
use crate::health::scope::Extent;
use crate::text::{Tense, count, listed};
use crate::ui::{Tone, Ui};

pub struct AuditReport<'a> {
    pub cases: Cases,
    pub wording: Wording<'a>,
    pub warnings: Vec<Error>,
    pub hint: Option<Hint>,
    pub tense: Tense,
}

impl Report for AuditReport<'_> {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        let Self { cases, wording, .. } = self;
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        for (repo, case) in cases
            .repos()
            .filter(|(_, case)| wording.is_worth_showing(case, ui))
        {
            self.show_repo(repo, case, ui);
        }
        for unreadable in &cases.unreadable {
            ui.line(format!(
                "{} {}: {}",
                ui.paint(Tone::Bad, "unknown"),
                wording.name(&unreadable.path),
                unreadable.error
            ));
            ui.hints(unreadable.error.hints());
        }
        cases
            .blockers
            .iter()
            .for_each(|blocker| ui.error(&blocker.error));
        ui.say(Summary::of(cases));
        if let Some(relocation) = &cases.relocation {
            return self.show_move(relocation, ui);
        }

        match cases
            .release
            .as_ref()
            .map(|release| wording.name(&release.folder))
        {
            Some(folder) if cases.are_settled() => {
                ui.say(format!("{folder} can be moved or deleted"))
            }
            Some(folder) => ui.line(format!("do not move {folder} yet")),
            None => ui.hints(&self.hint),
        }
    }

    fn exit_status(&self) -> u8 {
        let has_succeeded = match &self.cases.relocation {
            Some(relocation) if self.tense == Tense::Did => {
                relocation.has_moved && relocation.failures.is_empty()
            }
            Some(_) => self.would_move(),
            None => self.cases.are_settled(),
        };
        if has_succeeded { 0 } else { 1 }
    }
}

impl AuditReport<'_> {
    fn would_move(&self) -> bool {
        let is_cleared = |case: &Case| {
            case.lets_the_move_proceed() || matches!(case.outcome, Outcome::WouldRepair)
        };
        self.tense == Tense::Would
            && self.cases.may_be_settled()
            && self.cases.list.iter().all(is_cleared)
    }

    fn show_move(&self, relocation: &Relocation, ui: &Ui) {
        let MoveJournal { request, edits, .. } = &relocation.journal;
        let (from, to) = (
            self.wording.name(&request.from),
            self.wording.name(&request.to),
        );
        relocation
            .failures
            .iter()
            .for_each(|failure| ui.error(failure));
        if !relocation.has_moved && !self.would_move() {
            return ui.line(format!(
                "{from} {} moved",
                self.tense.pick("has not been", "would not be")
            ));
        }
        let mut line = format!("{} {from} to {to}", self.tense.pick("moved", "would move"));
        if !relocation.failures.is_empty() {
            ui.line(line);
            return ui.hints(&[Extent::Machine.mend_hint()]);
        }
        let numbers = [
            (edits.borrowers.len(), "borrower"),
            (edits.worktrees.len(), "worktree"),
            (edits.remotes.len(), "remote"),
        ];
        let touched = numbers.into_iter().filter(|(number, _)| *number > 0);
        let touched: Vec<_> = touched.map(|(number, noun)| count(number, noun)).collect();
        if !touched.is_empty() {
            line += &format!(
                ", and {} {}",
                self.tense.pick("relinked", "relink"),
                listed(&touched)
            );
        }
        ui.line(ui.wrapped(&line, "  "));
    }

    fn show_repo(&self, repo: &Path, case: &Case, ui: &Ui) {
        let name = self.wording.name(repo);
        let was_in_tree = ui.is_terminal() && !ui.is_quiet();
        let is_hushed = ui.is_quiet() && case.state().is_healthy();
        if case.was_tried() || !(was_in_tree || is_hushed) {
            let tone = tone(case.state_now().max(State::Borrowing));
            if case.was_tried() && ui.is_terminal() {
                ui.line(format!(
                    "{} {name}",
                    ui.paint(tone, &RepoAction::of(case).to_string())
                ));
            } else {
                ui.line(format!(
                    "{} {name}: {}",
                    ui.paint(tone, &case.state().to_string()),
                    self.wording.why(case)
                ));
            }
            for detail in self.wording.details(case, ui) {
                ui.line(format!("  {detail}"));
            }
        }
        if let Some(error) = &case.audit.failure {
            ui.hints(error.hints());
        }
        if let Outcome::Failed(error) = &case.outcome {
            ui.error(&error.clone().wrap(format!("cannot repair {name}")));
        }
    }
}

impl Serialize for AuditReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Fields::of(&self.cases, &self.wording).serialize(serializer)
    }
}
