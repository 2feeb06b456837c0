//! Decides on the steps of `setup`, and takes them. One that fails does not stop the others.

use std::path::PathBuf;

use super::report::{SetupReport, StepRow};
use super::step::Step;
use crate::agents::{AgentName, Features, HookCommand};
use crate::commands::context::Context;
use crate::commands::upkeep::args::SetupArgs;
use crate::commands::verb::{Planned, Verb};
use crate::error::{Error, Hint, Result};
use crate::machine::added::Added;
use crate::machine::schedule::{Job, Schedule, Scheduler};
use crate::machine::{programs, self_test};
use crate::text::Tense;
use crate::ui::{Question, Ui};

/// Gives each file of the manual with its text.
pub type ManualFiles = fn(&Context) -> Result<Vec<(PathBuf, String)>>;

pub struct Setup<'a> {
    pub args: &'a SetupArgs,
    pub manual: ManualFiles,
    /// A person is going to be asked, and has to see the plan first.
    pub shows_plan: bool,
}

pub struct SetupPlan {
    added: Added,
    /// Each comes with whether it would change anything.
    steps: Vec<(Step, Result<bool>)>,
}

impl SetupPlan {
    fn rows(&self) -> Vec<StepRow> {
        let row = |(step, changes): &(Step, Result<bool>)| {
            StepRow::of(step, changes.clone(), Tense::Would)
        };
        self.steps.iter().map(row).collect()
    }
}

impl Setup<'_> {
    fn steps_to_add(&self, added: &Added, context: &Context) -> Result<Vec<Step>> {
        let command = HookCommand {
            program: vec![programs::lasting_path("git-wt-guard")?],
            features: Features {
                rules: true,
                checkpoints: true,
            },
        };
        let mut steps = Vec::new();
        for agent in AgentName::all().iter().map(|name| name.agent()) {
            let folder = agent
                .users_folder()
                .ok_or_else(|| Error::new("there is no home folder").hint(Hint::SetHome))?;
            if programs::is_on_this_machine(agent) {
                steps.push(Step::AddHook {
                    agent,
                    file: folder.join(agent.wiring().file()),
                    command: command.clone(),
                });
            }
        }
        let manual = (self.manual)(context)?;
        if !manual.is_empty() {
            steps.push(Step::AddManual(manual));
        }
        steps.extend(self.schedule(added, context)?.map(Step::AddSchedule));
        Ok(steps)
    }

    /// Without `--root`, a schedule keeps its roots and is brought up to date.
    fn schedule(&self, added: &Added, context: &Context) -> Result<Option<Schedule>> {
        let mut roots = Vec::new();
        for root in &self.args.roots {
            roots.push(context.cwd.resolve_folder(root)?);
        }
        roots.sort();
        roots.dedup();
        let job = match &added.schedule {
            _ if !roots.is_empty() => Job::over(&roots)?,
            Some(old) => Job::over(&old.job.roots)?,
            None => return Ok(None),
        };
        Ok(Some(Schedule {
            scheduler: Scheduler::of_this_machine()?,
            job,
            since: context.now(),
        }))
    }

    fn report(&self, steps: Vec<StepRow>, tense: Tense) -> SetupReport {
        SetupReport {
            steps,
            is_removal: self.args.remove,
            tense,
        }
    }
}

fn steps_to_remove(added: &Added) -> Vec<Step> {
    let mut steps = Vec::new();
    for agent in AgentName::all().iter().map(|name| name.agent()) {
        let changed = added.hooks.get(agent.name()).cloned();
        steps.extend(changed.map(|changed| Step::RemoveHook { agent, changed }));
    }
    if !added.manual.is_empty() {
        steps.push(Step::RemoveManual(
            added.manual.iter().map(|file| file.to_path_buf()).collect(),
        ));
    }
    steps.extend(added.schedule.clone().map(Step::RemoveSchedule));
    steps
}

impl Verb for Setup<'_> {
    type Plan = SetupPlan;
    type Report = SetupReport;

    const NEEDS_CONSENT: Option<&'static str> =
        Some("`setup` changes the settings of other programs");

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let added = Added::load()?;
        let steps = if self.args.remove {
            steps_to_remove(&added)
        } else {
            self.steps_to_add(&added, context)?
        };
        let judged = steps.into_iter().map(|step| {
            let changes = step.would_change();
            (step, changes)
        });
        Ok(Planned::Go(SetupPlan {
            steps: judged.collect(),
            added,
        }))
    }

    fn announce(&self, plan: &SetupPlan, context: &Context, ui: &Ui) {
        if self.shows_plan && self.question(plan, context).is_some() {
            plan.rows()
                .iter()
                .for_each(|row| ui.stderr_line(row.line(ui)));
        }
    }

    fn preview(&mut self, plan: SetupPlan, _context: &Context) -> Result<SetupReport> {
        Ok(self.report(plan.rows(), Tense::Would))
    }

    fn question(&self, plan: &SetupPlan, _context: &Context) -> Option<Question> {
        let changes = plan
            .steps
            .iter()
            .any(|(_, changes)| matches!(changes, Ok(true)));
        changes.then(|| Question("Go ahead?".into()))
    }

    fn apply(
        &mut self,
        SetupPlan { mut added, steps }: SetupPlan,
        _context: &Context,
    ) -> Result<SetupReport> {
        let hook = steps.iter().find_map(|(step, _)| match step {
            Step::AddHook { command, .. } => Some(command),
            _ => None,
        });
        if let Some(command) = hook {
            self_test::run(&command.for_shell())?;
        }
        let mut rows = Vec::new();
        for (step, changes) in steps {
            // A step that changes no file is taken too, since it may be what starts a stopped timer again.
            let outcome = changes.and_then(|changes| step.carry_out(&mut added).map(|()| changes));
            rows.push(StepRow::of(&step, outcome, Tense::Did));
        }
        let report = self.report(rows, Tense::Did);
        if self.args.remove && !report.has_failed() {
            added.delete()?;
        }
        Ok(report)
    }
}
