//! Whether the safety net itself works: the hooks, the checkpoints, the schedule, and no move left half done.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{GitAt, Hint, Result};
use crate::git::repo::Repo;
use crate::git::{config_files, layout};
use crate::health::cure::Cure;
use crate::health::finding::{Finding, FindingKind};
use crate::health::relocation::MoveJournal;
use crate::machine::failed_checkpoints::{self, FailedCheckpoint};
use crate::machine::hooks::{HookState, InstalledHook};
use crate::machine::runs::Run;
use crate::machine::schedule::{self, Schedule};
use crate::rescue::checkpoint;
use crate::sys::duration::Duration;
use crate::text::{age, show};

/// The job runs each hour, but a laptop may sleep through a night and a day.
const LONGEST_SILENCE: Duration = Duration::days(2);

pub fn hook(hook: &InstalledHook) -> Option<Finding> {
    let mut options = vec!["--agent", hook.agent];
    options.extend(hook.project.as_ref().map(|_| "--project"));
    let install = Hint::InstallHook {
        git: hook.project.clone().map_or(GitAt::Here, GitAt::Folder),
        options: options.into_iter().collect(),
    };
    let (agent, file) = (hook.agent, &hook.file);
    Some(match &hook.state {
        HookState::Working => return None,
        HookState::Outdated => {
            let message = format!("the hook of {agent} is not the one that this release installs");
            Finding::warning(FindingKind::HookOutdated, file, message).with_hint(install)
        }
        HookState::ProgramGone(program) => {
            let message = format!(
                "the hook of {agent} runs {}, which is not there",
                show(Path::new(program))
            );
            Finding::fault(FindingKind::HookBroken, file, message).with_hint(install)
        }
        HookState::Disabled(why) => {
            let message = format!("{agent} does not run the hook: {why}");
            Finding::fault(FindingKind::HookBroken, file, message).with_hint(Hint::CorrectSettings)
        }
    })
}

pub fn failing_checkpoints(repos: &[Repo], now: Timestamp) -> Vec<Finding> {
    let matters = |failure: &FailedCheckpoint| {
        layout::follow(&failure.root).is_ok_and(|dirs| {
            let settings = config_files::read_about("wt-guard", Some(&dirs));
            let are_off = settings.and_then(|settings| checkpoint::are_turned_off(&settings));
            repos.iter().any(|repo| repo.common_dir == dirs.common_dir)
                && !matches!(are_off, Ok(true))
        })
    };
    let finding = |FailedCheckpoint { root, time, error }| {
        let message = format!("its last checkpoint failed {} ago: {error}", age(time, now));
        let git = GitAt::Folder(root.to_path_buf());
        Finding::fault(FindingKind::CheckpointFailing, &root, message)
            .with_hint(Hint::SaveAgain { git })
    };
    failed_checkpoints::all()
        .into_iter()
        .filter(matters)
        .map(finding)
        .collect()
}

/// `record` is the file in which `setup` has noted the schedule.
pub fn schedule(
    schedule: &Schedule,
    record: &Path,
    last_run: Option<&Run>,
    now: Timestamp,
) -> Option<Finding> {
    if let Some(root) = schedule
        .job
        .roots
        .iter()
        .map(Path::new)
        .find(|root| !root.is_dir())
    {
        let message = format!(
            "the hourly job is to look after {}, which is gone",
            show(root)
        );
        return Some(
            Finding::fault(FindingKind::ScheduleStalled, record, message)
                .with_hint(Hint::NameRootsAgain),
        );
    }
    let why =
        why_stalled(schedule, last_run, now).unwrap_or_else(|error| Some(error.to_string()))?;
    let scheduler = schedule.scheduler.to_string();
    Some(
        Finding::fault(FindingKind::ScheduleStalled, record, why)
            .with_hint(Hint::SetUpAgain { scheduler }),
    )
}

fn why_stalled(
    schedule: &Schedule,
    last_run: Option<&Run>,
    now: Timestamp,
) -> Result<Option<String>> {
    if let Some(program) = schedule.job.missing_program() {
        return Ok(Some(format!(
            "the hourly job runs {}, which is not there",
            show(&program)
        )));
    }
    // The job has no way to ask its scheduler, and no need to.
    if !schedule::has_started_us() && !schedule.is_there()? {
        return Ok(Some(format!(
            "{} no longer has the hourly job",
            schedule.scheduler
        )));
    }
    let ran = last_run.filter(|run| run.scheduled).map(|run| run.time);
    let silent_since = ran.map_or(schedule.since, |time| time.max(schedule.since));
    Ok(LONGEST_SILENCE
        .has_passed(silent_since, now)
        .then(|| format!("the hourly job has not run for {}", age(silent_since, now))))
}

pub fn unfinished_moves() -> Vec<Finding> {
    let finding = |(file, journal): (PathBuf, Result<MoveJournal>)| match journal {
        Ok(journal) => {
            let message = format!("its move to {} was interrupted", show(&journal.request.to));
            let from = journal.request.from.clone();
            Finding::fault(FindingKind::UnfinishedMove, &from, message)
                .with_cure(Cure::FinishMove(Box::new(journal)))
        }
        Err(error) => Finding::unreadable(&file, &error),
    };
    MoveJournal::all_interrupted()
        .into_iter()
        .map(finding)
        .collect()
}
