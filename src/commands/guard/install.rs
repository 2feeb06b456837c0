//! `install` and `uninstall`: our entries in each agent's settings.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::args::InstallArgs;
use super::self_test;
use crate::agents::{Agent, AgentName, HookEntry, SettingsFile};
use crate::commands::context::Context;
use crate::commands::verb::{Planned, Report, Verb};
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::paths;
use crate::text::{ReportPath, Tense, quote};
use crate::ui::Ui;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Install,
    Uninstall,
}

pub struct Install<'a> {
    pub args: &'a InstallArgs,
    pub direction: Direction,
}

pub struct InstallPlan {
    command: String,
    targets: Vec<Target>,
}

struct Target {
    agent: &'static dyn Agent,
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
    action: SettingsAction,
    next: Option<&'static str>,
    error: Option<Error>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
enum SettingsAction {
    Installed,
    #[strum(to_string = "would install")]
    WouldInstall,
    Removed,
    #[strum(to_string = "would remove")]
    WouldRemove,
    Unchanged,
    Failed,
}

impl Verb for Install<'_> {
    type Plan = InstallPlan;
    type Report = InstallReport;

    fn plan(&mut self, context: &Context) -> Result<Planned<Self>> {
        let mut targets = Vec::new();
        for agent in self.agents().into_iter().map(AgentName::agent) {
            let folder = if self.args.project {
                context.repo()?.root()?.join(folder_name(agent))
            } else {
                users_folder(agent)?
            };
            targets.push(Target {
                agent,
                file: folder.join(agent.settings_file_name()),
            });
        }
        // A project's settings are shared with other machines. The user's get a full path, which needs no PATH.
        let command = if self.args.project {
            "git wt-guard hook".into()
        } else {
            format!(
                "{} hook",
                quote(std::env::current_exe().cannot("find this program")?)
            )
        };
        Ok(Planned::Go(InstallPlan { command, targets }))
    }

    fn preview(&mut self, plan: InstallPlan, _context: &Context) -> Result<InstallReport> {
        let mut report = self.empty_report();
        for target in &plan.targets {
            let would_change = self
                .edited(target, &plan.command)
                .map(|edited| edited.is_some());
            report
                .agents
                .push(self.row(target, would_change, Tense::Would));
        }
        Ok(report)
    }

    fn apply(&mut self, plan: InstallPlan, _context: &Context) -> Result<InstallReport> {
        let mut report = self.empty_report();
        if self.direction == Direction::Install {
            self_test::run(&plan.command)?;
            report.was_tested = true;
        }
        for target in &plan.targets {
            let has_changed = self.write(target, &plan.command);
            report
                .agents
                .push(self.row(target, has_changed, Tense::Did));
        }
        Ok(report)
    }
}

impl Install<'_> {
    fn agents(&self) -> Vec<AgentName> {
        let mut agents = self.args.agents.clone();
        if agents.is_empty() && self.direction == Direction::Install {
            agents.extend(
                AgentName::all()
                    .iter()
                    .filter(|name| is_set_up(name.agent())),
            );
        }
        if agents.is_empty() {
            agents.extend(AgentName::all());
        }
        agents.sort();
        agents.dedup();
        agents
    }

    /// Gives `None` if the file needs no change. The agent writes to it too, so it is read at the last moment.
    fn edited(&self, target: &Target, command: &str) -> Result<Option<SettingsFile>> {
        let mut settings = SettingsFile::read(&target.file)?;
        let wanted = self.wanted_entries(target.agent, command, settings.count_our_hooks());
        Ok(settings.set_our_hooks(&wanted)?.then_some(settings))
    }

    fn wanted_entries(&self, agent: &dyn Agent, command: &str, installed: usize) -> Vec<HookEntry> {
        let without_checkpoints = agent.hook_entries(command, false);
        match self.direction {
            Direction::Install
                if self.args.checkpoints || installed > without_checkpoints.len() =>
            {
                agent.hook_entries(&format!("{command} --checkpoints"), true)
            }
            Direction::Install => without_checkpoints,
            Direction::Uninstall if self.args.checkpoints && installed > 0 => without_checkpoints,
            Direction::Uninstall => Vec::new(),
        }
    }

    /// Returns whether the file has changed.
    fn write(&self, target: &Target, command: &str) -> Result<bool> {
        let Some(settings) = self.edited(target, command)? else {
            return Ok(false);
        };
        settings.write()?;
        Ok(true)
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
        let action = match (&changes, self.direction) {
            (Err(_), _) => SettingsAction::Failed,
            (Ok(false), _) => SettingsAction::Unchanged,
            (Ok(true), Direction::Install) => {
                tense.pick(SettingsAction::Installed, SettingsAction::WouldInstall)
            }
            (Ok(true), Direction::Uninstall) => {
                tense.pick(SettingsAction::Removed, SettingsAction::WouldRemove)
            }
        };
        let is_installed = self.direction == Direction::Install && changes.is_ok();
        AgentRow {
            agent: target.agent.name(),
            file: target.file.as_path().into(),
            action,
            next: is_installed.then(|| target.agent.left_to_do()),
            error: changes.err(),
        }
    }
}

fn folder_name(agent: &dyn Agent) -> String {
    format!(".{}", agent.name())
}

fn users_folder(agent: &dyn Agent) -> Result<PathBuf> {
    let usual = paths::home().map(|home| home.join(folder_name(agent)));
    agent
        .moved_settings_folder()
        .or(usual)
        .ok_or_else(|| Error::new("there is no home folder").hint(Hint::SetHome))
}

fn is_set_up(agent: &dyn Agent) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    users_folder(agent).as_deref().is_ok_and(Path::exists)
        || std::env::split_paths(&path).any(|folder| folder.join(agent.name()).is_file())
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
