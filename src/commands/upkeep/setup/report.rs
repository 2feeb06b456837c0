//! What `setup` has done, or would do.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::step::Step;
use crate::commands::upkeep::findings::with_short_paths;
use crate::commands::verb::Report;
use crate::error::{Error, Hint, Result};
use crate::machine::action::Action;
use crate::machine::schedule::Schedule;
use crate::sys::paths;
use crate::sys::working_dir::WorkingDir;
use crate::text::{ReportPath, Tense, count, listed, show};
use crate::ui::{Tone, Ui};

#[derive(Serialize)]
pub struct SetupReport {
    pub steps: Vec<StepRow>,
    #[serde(skip)]
    pub is_removal: bool,
    #[serde(skip)]
    pub tense: Tense,
}

#[derive(Serialize)]
pub struct StepRow {
    part: Part,
    /// The agent or the scheduler.
    name: Option<String>,
    files: Vec<ReportPath>,
    action: Action,
    /// What only the user can do.
    next: Option<&'static str>,
    warning: Option<String>,
    error: Option<Error>,
    #[serde(skip)]
    what: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Part {
    Hook,
    Manual,
    Schedule,
}

impl StepRow {
    pub fn of(step: &Step, changes: Result<bool>, tense: Tense) -> Self {
        let mut row = match step {
            Step::AddHook { agent, file, .. } => Self::of_hook(agent.name(), file),
            Step::RemoveHook { agent, changed } => Self::of_hook(agent.name(), &changed.file),
            Step::AddManual(pages) => {
                Self::of_manual(pages.iter().map(|(file, _)| file.clone()).collect())
            }
            Step::RemoveManual(pages) => Self::of_manual(pages.clone()),
            Step::AddSchedule(schedule) | Step::RemoveSchedule(schedule) => {
                Self::of_schedule(schedule)
            }
        };
        row.action = Action::of(&changes, step.direction(), tense);
        if let Step::AddHook { agent, .. } = step
            && let Some(folder) = agent.users_folder().filter(|_| changes.is_ok())
        {
            row.next = (row.action == Action::Installed).then(|| agent.left_to_do());
            row.warning = agent
                .why_hooks_are_off(&folder)
                .or_else(|| agent.where_hooks_are_off(&folder));
        }
        row.error = changes.err();
        row
    }

    fn new(part: Part, name: Option<String>, files: Vec<PathBuf>, what: String) -> Self {
        Self {
            part,
            name,
            files: files.into_iter().map(ReportPath::from).collect(),
            action: Action::Unchanged,
            next: None,
            warning: None,
            error: None,
            what,
        }
    }

    fn of_hook(agent: &str, file: &Path) -> Self {
        let what = format!("the hook with checkpoints for {agent}, in {}", show(file));
        Self::new(Part::Hook, Some(agent.into()), vec![file.into()], what)
    }

    fn of_manual(files: Vec<PathBuf>) -> Self {
        // A man page lies in `man/man1` of the folder that people know.
        let page = files
            .iter()
            .find(|file| paths::parent(file).ends_with("man1"));
        let place = page
            .and_then(|page| page.ancestors().nth(2))
            .map(|folder| format!(", with the pages in {}", show(folder)));
        let what = format!(
            "the manual and shell completions: {}{}",
            count(files.len(), "file"),
            place.unwrap_or_default()
        );
        Self::new(Part::Manual, None, files, what)
    }

    fn of_schedule(schedule: &Schedule) -> Self {
        let files = schedule
            .files()
            .unwrap_or_default()
            .into_iter()
            .map(|(file, _)| file);
        let what = format!(
            "an hourly job of {} that prunes the agents' finished worktrees and audits {}",
            schedule.scheduler,
            listed(&schedule.job.roots)
        );
        Self::new(
            Part::Schedule,
            Some(schedule.scheduler.to_string()),
            files.collect(),
            what,
        )
    }

    pub fn line(&self, ui: &Ui) -> String {
        let tone = match self.action {
            Action::Failed => Tone::Bad,
            Action::Unchanged => Tone::Dim,
            _ => Tone::Good,
        };
        let mut line = format!(
            "{}: {}",
            ui.paint(tone, &self.action.to_string()),
            self.what
        );
        if ui.is_terminal() {
            line = with_short_paths(&line, &WorkingDir::NOWHERE);
        }
        ui.wrapped(&line, "  ")
    }
}

impl SetupReport {
    pub fn has_failed(&self) -> bool {
        self.steps.iter().any(|row| row.error.is_some())
    }

    fn has(&self, part: Part) -> bool {
        self.steps.iter().any(|row| row.part == part)
    }
}

impl Report for SetupReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        for row in &self.steps {
            if row.action != Action::Unchanged || !ui.is_quiet() {
                ui.line(row.line(ui));
            }
            row.next
                .iter()
                .for_each(|next| ui.say_wrapped(&format!("  {next}"), "  "));
            row.warning.iter().for_each(|warning| ui.warn(warning));
            row.error.iter().for_each(|error| ui.error(error));
        }
        if self.is_removal {
            if self.steps.is_empty() {
                ui.say("setup has added nothing here");
            }
            return;
        }
        if !self.has(Part::Hook) {
            ui.warn(
                "no agent was found on this machine; run this again when you have installed one",
            );
        }
        if !self.has(Part::Schedule) && self.tense == Tense::Did {
            ui.hints(&[Hint::AddSchedule]);
        }
    }

    fn exit_status(&self) -> u8 {
        self.has_failed().into()
    }
}
