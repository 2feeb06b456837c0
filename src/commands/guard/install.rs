//! `install` and `uninstall`: our entries in each agent's settings.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::args::InstallArgs;
use crate::agents::{Agent, AgentName, Features, HookCommand, Wiring};
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Error, Hint, Result};
use crate::machine::action::{Action, Direction};
use crate::machine::{programs, self_test};
use crate::text::{ReportPath, Tense};
use crate::ui::Ui;

pub struct Install<'a> {
    pub args: &'a InstallArgs,
    pub direction: Direction,
}

pub struct InstallPlan {
    /// The words before `hook`.
    program: Vec<String>,
    targets: Vec<Target>,
}

/// Changes a file or looks at it, and returns whether that is a change.
type Step = fn(Wiring, &Path, Option<&HookCommand>) -> Result<bool>;

struct Target {
    agent: &'static dyn Agent,
    folder: PathBuf,
    file: PathBuf,
}

#[derive(Serialize)]
pub struct InstallReport {
    agents: Vec<AgentRow>,
    #[serde(skip)]
    was_tested: bool,
    #[serde(skip)]
    is_only_for_project: bool,
}

#[derive(Serialize)]
struct AgentRow {
    agent: &'static str,
    file: ReportPath,
    action: Action,
    next: Option<&'static str>,
    /// Why the agent will not run the hook, or not everywhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    error: Option<Error>,
}

impl Verb for Install<'_> {
    type Plan = InstallPlan;
    type Report = InstallReport;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let mut targets = Vec::new();
        for agent in self.agents(context)?.into_iter().map(AgentName::agent) {
            let folder = self.folder_of(agent, context)?;
            targets.push(Target {
                agent,
                file: folder.join(agent.wiring().file()),
                folder,
            });
        }
        // A project's settings are shared with other machines. The user's get a full path, which needs no PATH.
        let program = if self.args.project {
            vec!["git".into(), "wt-guard".into()]
        } else {
            vec![programs::lasting_path("git-wt-guard")?]
        };
        Ok(Planned::Go(InstallPlan { program, targets }))
    }

    fn preview(&mut self, plan: InstallPlan, _context: &Context) -> Result<InstallReport> {
        let mut report = self.empty_report();
        for target in &plan.targets {
            let would_change = self.edit(target, &plan, Wiring::would_change);
            report
                .agents
                .push(self.row(target, would_change, Tense::Would));
        }
        Ok(report)
    }

    fn apply(&mut self, plan: InstallPlan, _context: &Context) -> Result<InstallReport> {
        let mut report = self.empty_report();
        if self.direction == Direction::Install {
            let features = Features {
                rules: true,
                checkpoints: self.args.checkpoints,
            };
            self_test::run(
                &HookCommand {
                    program: plan.program.clone(),
                    features,
                }
                .for_shell(),
            )?;
            report.was_tested = true;
        }
        for target in &plan.targets {
            let has_changed = self.edit(target, &plan, Wiring::set);
            report
                .agents
                .push(self.row(target, has_changed, Tense::Did));
        }
        Ok(report)
    }
}

impl Install<'_> {
    fn agents(&self, context: &Context) -> Result<Vec<AgentName>> {
        let mut agents = self.args.agents.clone();
        if agents.is_empty() {
            for name in AgentName::all() {
                let agent = name.agent();
                let is_wanted = match self.direction {
                    Direction::Install => programs::is_on_this_machine(agent),
                    Direction::Uninstall => {
                        AgentName::FIRST.contains(name)
                            || self
                                .folder_of(agent, context)?
                                .join(agent.wiring().file())
                                .exists()
                    }
                };
                agents.extend(is_wanted.then_some(name));
            }
        }
        if agents.is_empty() {
            agents.extend(AgentName::FIRST);
        }
        agents.sort();
        agents.dedup();
        Ok(agents)
    }

    fn folder_of(&self, agent: &dyn Agent, context: &Context) -> Result<PathBuf> {
        if self.args.project {
            return Ok(context.repo()?.root()?.join(agent.project_folder()));
        }
        agent
            .users_folder()
            .ok_or_else(|| Error::new("there is no home folder").hint(Hint::SetHome))
    }

    /// Gives `step` the hook that the file is to have. The agent writes to it too, so it is read at the last moment.
    fn edit(&self, target: &Target, plan: &InstallPlan, step: Step) -> Result<bool> {
        let wiring = target.agent.wiring();
        let has_checkpoints = wiring
            .installed(&target.file)?
            .is_some_and(|command| command.features.checkpoints);
        let checkpoints = match self.direction {
            Direction::Install => self.args.checkpoints || has_checkpoints,
            Direction::Uninstall if !self.args.checkpoints => {
                return step(wiring, &target.file, None);
            }
            Direction::Uninstall if has_checkpoints => false,
            Direction::Uninstall => return Ok(false),
        };
        let features = Features {
            rules: true,
            checkpoints,
        };
        step(
            wiring,
            &target.file,
            Some(&HookCommand {
                program: plan.program.clone(),
                features,
            }),
        )
    }

    fn empty_report(&self) -> InstallReport {
        let is_only_for_project = self.direction == Direction::Install && self.args.project;
        InstallReport {
            agents: Vec::new(),
            was_tested: false,
            is_only_for_project,
        }
    }

    fn row(&self, target: &Target, changes: Result<bool>, tense: Tense) -> AgentRow {
        let action = Action::of(&changes, self.direction, tense);
        let is_installed = self.direction == Direction::Install && changes.is_ok();
        AgentRow {
            agent: target.agent.name(),
            file: target.file.as_path().into(),
            action,
            next: is_installed.then(|| target.agent.left_to_do()),
            warning: target
                .agent
                .why_hooks_are_off(&target.folder)
                .or_else(|| target.agent.where_hooks_are_off(&target.folder))
                .filter(|_| is_installed),
            error: changes.err(),
        }
    }
}

impl Report for InstallReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        if self.was_tested {
            ui.say("tested the hook: it denies a write into a ghost worktree");
        }
        for row in &self.agents {
            match &row.error {
                Some(error) => ui.error(error),
                None => ui.say(format!("{}: {} ({})", row.agent, row.action, row.file)),
            }
            if let Some(next) = row.next {
                ui.say(format!("  {next}"));
            }
            if let Some(warning) = &row.warning {
                ui.warn(format!("{}: {warning}", row.agent));
            }
        }
        if self.is_only_for_project {
            ui.warn("a project's settings vanish with its worktree, and the hook with them; install for the user too");
        }
    }

    fn exit_status(&self) -> u8 {
        if self.agents.iter().all(|row| row.error.is_none()) {
            0
        } else {
            1
        }
    }
}
