//! One thing that `setup` adds or takes out.

use std::path::{Path, PathBuf};

use crate::agents::{Agent, HookCommand};
use crate::error::Result;
use crate::machine::action::Direction;
use crate::machine::added::{Added, ChangedHook, HookBefore};
use crate::machine::schedule::Schedule;
use crate::sys::{files, input, write};

pub enum Step {
    AddHook {
        agent: &'static dyn Agent,
        file: PathBuf,
        command: HookCommand,
    },
    /// The hook becomes what it was before.
    RemoveHook {
        agent: &'static dyn Agent,
        changed: ChangedHook,
    },
    /// Each file comes with its text.
    AddManual(Vec<(PathBuf, String)>),
    RemoveManual(Vec<PathBuf>),
    AddSchedule(Schedule),
    RemoveSchedule(Schedule),
}

fn has_text(file: &Path, text: &str) -> bool {
    input::read(file, input::LARGE).is_ok_and(|there| there == text.as_bytes())
}

/// Gives the hook that is to be left when ours is taken out. If the user has removed theirs, none comes back.
fn earlier_hook(agent: &dyn Agent, changed: &ChangedHook) -> Result<Option<HookCommand>> {
    let mut command = match changed.before {
        HookBefore::Absent => None,
        HookBefore::WithoutCheckpoints => agent.wiring().installed(&changed.file)?,
    };
    if let Some(command) = &mut command {
        command.features.checkpoints = false;
    }
    Ok(command)
}

impl Step {
    pub fn direction(&self) -> Direction {
        match self {
            Self::AddHook { .. } | Self::AddManual(_) | Self::AddSchedule(_) => Direction::Install,
            _ => Direction::Uninstall,
        }
    }

    pub fn would_change(&self) -> Result<bool> {
        match self {
            Self::AddHook {
                agent,
                file,
                command,
            } => agent.wiring().would_change(file, Some(command)),
            Self::RemoveHook { agent, changed } => agent
                .wiring()
                .would_change(&changed.file, earlier_hook(*agent, changed)?.as_ref()),
            Self::AddManual(pages) => Ok(!pages.iter().all(|(file, text)| has_text(file, text))),
            Self::RemoveManual(pages) => Ok(pages.iter().any(|file| files::exists(file))),
            Self::AddSchedule(schedule) => Ok(!schedule.is_up_to_date()?),
            Self::RemoveSchedule(_) => Ok(true),
        }
    }

    /// What is added is noted first, and what is taken out is forgotten last. So a kill leaves nothing unnoted.
    pub fn carry_out(&self, added: &mut Added) -> Result<()> {
        match self {
            Self::AddHook {
                agent,
                file,
                command,
            } => {
                let before = match agent.wiring().installed(file)? {
                    None => Some(HookBefore::Absent),
                    Some(old) if !old.features.checkpoints => Some(HookBefore::WithoutCheckpoints),
                    Some(_) => None,
                };
                if let Some(before) = before {
                    let file = file.into();
                    added
                        .hooks
                        .insert(agent.name().into(), ChangedHook { file, before });
                }
                added.note_new(file);
                added.save()?;
                agent.wiring().set(file, Some(command)).map(drop)
            }
            Self::RemoveHook { agent, changed } => {
                let (wiring, file) = (agent.wiring(), &changed.file);
                wiring.set(file, earlier_hook(*agent, changed)?.as_ref())?;
                if added.created.contains(file) && wiring.is_blank(file)? {
                    write::remove(file)?;
                }
                added.hooks.remove(agent.name());
                added.save()
            }
            Self::AddManual(pages) => {
                for (file, _) in pages.iter().filter(|(file, _)| !files::exists(file)) {
                    added.manual.insert(file.into());
                    added.note_new(file);
                }
                added.save()?;
                let mut changed = pages.iter().filter(|(file, text)| !has_text(file, text));
                changed.try_for_each(|(file, text)| write::replace(file, text.as_bytes()))
            }
            Self::RemoveManual(pages) => {
                pages.iter().try_for_each(|file| write::remove(file))?;
                added.manual.clear();
                added.save()
            }
            Self::AddSchedule(schedule) => {
                if let Some(old) = added
                    .schedule
                    .as_ref()
                    .filter(|old| old.scheduler != schedule.scheduler)
                {
                    old.stop()?;
                }
                schedule
                    .files()?
                    .iter()
                    .for_each(|(file, _)| added.note_new(file));
                added.schedule = Some(schedule.clone());
                added.save()?;
                schedule.start()
            }
            Self::RemoveSchedule(schedule) => {
                schedule.stop()?;
                added.schedule = None;
                added.save()
            }
        }
    }
}
