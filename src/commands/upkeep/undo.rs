//! `undo`: finds the entry that is meant, shows a person what would change, and tells what has come back.

use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::Serialize;

use super::args::UndoArgs;
use super::here::Here;
use super::operands;
use super::show::move_of_head;
use crate::commands::context::Context;
use crate::commands::undo::{Door, Outcome, show_notes};
use crate::commands::verb::Report;
use crate::error::{Error, Hint, Result, UndoCommand};
use crate::git::repo::Repo;
use crate::rescue::journal;
use crate::rescue::restore::comparison::{self, Effect};
use crate::rescue::restore::{self, Note, Request, Target};
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::rescue::versions::Versions;
use crate::text::{ReportPath, Tense, count, local_time, show};
use crate::ui::{Question, Tone, Ui, cut_to_width};
use crate::worktree::locks::{LockName, RepoLock};

/// The preview names so many files.
const FILES_SHOWN: usize = 12;
const MOST_CHOICES: usize = 50;

pub struct Undo<'a> {
    args: &'a UndoArgs,
    pub id: Option<String>,
    here: Here,
    new_root: Option<PathBuf>,
    is_in_deleted_folder: bool,
}

/// One line of the list from which a person chooses.
pub struct Choice {
    pub id: String,
    line: String,
}

impl Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line)
    }
}

#[derive(Serialize)]
pub struct UndoReport {
    restored: Option<String>,
    path: Option<ReportPath>,
    /// The entry that holds what the undo has replaced.
    rescue: Option<String>,
    notes: Vec<Note>,
    /// Those of the notes that tell what is not as it was.
    shortfalls: Vec<Note>,
    events: Vec<String>,
    #[serde(skip)]
    lines: Vec<String>,
}

impl<'a> Undo<'a> {
    pub fn new(args: &'a UndoArgs, context: &Context) -> Result<Self> {
        let new_root = args
            .to
            .as_ref()
            .map(|folder| context.cwd.resolve(folder))
            .transpose()?;
        let is_in_deleted_folder = context.cwd.get().is_some_and(|cwd| !cwd.is_dir());
        Ok(Self {
            args,
            is_in_deleted_folder,
            id: args.id.clone(),
            here: Here::of_caller(context)?,
            new_root,
        })
    }

    /// Gives the losses to choose from, if the user has named no entry.
    pub fn choices(&self, context: &Context) -> Result<Vec<Choice>> {
        if self.id.is_some() {
            return Ok(Vec::new());
        }
        let zone = context.clock.zone();
        let mut choices = Vec::new();
        for placed in self
            .losses(&Timeline::read(&self.here.repo)?, context)?
            .iter()
            .take(MOST_CHOICES)
        {
            let record = placed.record();
            let mut line = local_time(record.created, context.now(), &zone) + "  ";
            if self.here.root.as_ref() != Some(&placed.place.root) {
                line += &format!(
                    "{}: ",
                    show(placed.place.root.file_name().unwrap_or_default().as_ref())
                );
            }
            line.extend(
                record
                    .loss
                    .as_ref()
                    .map(|loss| format!("{} lost to {}", loss.amount(), loss.step.in_words())),
            );
            choices.push(Choice {
                id: record.id.clone(),
                line,
            });
        }
        Ok(choices)
    }

    /// Gives the entries here that were lost to a step, newest first. With paths, only those that hold one of them.
    fn losses(&self, timeline: &Timeline, context: &Context) -> Result<Vec<PlacedEntry>> {
        let mut timeline = timeline.clone();
        // To pass over what cannot be judged would make an older loss look like the newest.
        let name_one = |error: Error| {
            error.hint(Hint::SeeLog {
                git: self.here.git.clone(),
            })
        };
        let failures = timeline.look_for_losses(|placed| self.here.has(placed), context.now());
        if let Some(error) = failures.into_iter().next() {
            return Err(name_one(error));
        }
        let mut lost = Vec::new();
        for placed in timeline
            .entries
            .into_iter()
            .filter(|placed| placed.record().loss.is_some() && self.here.has(placed))
        {
            let wanted = operands::paths_in(&placed.place.root, &self.args.paths, context)
                .unwrap_or_default();
            let mut holds_one = self.args.paths.is_empty();
            for path in &wanted {
                match Versions::of(&timeline.repo, path)?.in_entry(&placed) {
                    Ok(version) => {
                        holds_one |= version.is_some_and(|version| version.is_uncommitted)
                    }
                    Err(error) if lost.is_empty() => return Err(name_one(error)),
                    Err(_) => {}
                }
            }
            if holds_one {
                lost.push(placed);
            }
        }
        Ok(lost)
    }

    fn latest(&self, timeline: &Timeline, context: &Context) -> Result<PlacedEntry> {
        let newest = self.losses(timeline, context)?.into_iter().next();
        // The rescue that an interrupted undo has made looks like the latest loss, but that undo is to be finished.
        if let Some(root) = &self.here.root
            && let Some((begun, of)) = journal::interrupted_undo(&timeline.repo, root)?
            && newest
                .as_ref()
                .is_none_or(|newest| newest.id() <= begun.as_str())
            && let Some(placed) = timeline.find(&of)?
        {
            return Ok(placed.clone());
        }
        newest.ok_or_else(|| {
            let what = if self.args.paths.is_empty() {
                "any work"
            } else {
                "those files"
            };
            let hint = if timeline.entries.is_empty() {
                Hint::StartCheckpoints
            } else {
                Hint::SeeLog {
                    git: self.here.git.clone(),
                }
            };
            Error::new(format!("no step is known to have lost {what} here")).hint(hint)
        })
    }

    fn preview_lines(&self, undo: &restore::Undo, ui: &Ui) -> Result<Vec<String>> {
        let (request, record) = (&undo.request, undo.request.placed.record());
        let mut lines = Vec::new();
        if let Some(worktree) = undo.worktree().filter(|_| !undo.preview().is_partial) {
            lines.extend(move_of_head(worktree, &record.head())?);
        }
        let changes = comparison::compare(
            &request.repo,
            undo.worktree(),
            undo.contents(),
            &request.paths,
        )?;
        for change in changes.iter().take(FILES_SHOWN) {
            let (tone, word) = match change.effect() {
                Effect::Add => (Tone::Good, "bring back"),
                Effect::Change => (Tone::Warn, "change    "),
                Effect::Remove => (Tone::Bad, "take away "),
            };
            lines.push(format!(
                "  {}  {}",
                ui.paint(tone, word),
                show(&change.path)
            ));
        }
        match changes.len() {
            0 => lines.push("No file would change.".into()),
            number if number > FILES_SHOWN => lines.push(format!(
                "  and {} more: `git upkeep show {}`",
                number - FILES_SHOWN,
                record.id
            )),
            _ => {}
        }
        Ok(lines)
    }
}

impl Door for Undo<'_> {
    type Report = UndoReport;

    const COMMAND: &'static str = "git upkeep undo";

    fn repo(&self) -> &Repo {
        &self.here.repo
    }

    fn own_lock(&self) -> Option<RepoLock> {
        (self.means_the_latest() && journal::has_interrupted_removal(&self.here.repo))
            .then(|| RepoLock::new(&self.here.repo, LockName::Registry))
    }

    fn means_the_latest(&self) -> bool {
        self.id.is_none() && self.here.is_main
    }

    fn choose(&self, timeline: &Timeline, context: &Context) -> Result<Request> {
        let placed = match &self.id {
            Some(id) => self.here.find(timeline, id)?.clone(),
            None => self.latest(timeline, context)?,
        };
        Ok(Request {
            repo: self.here.repo.clone(),
            target: self.new_root.clone().map_or(Target::Own, Target::New),
            paths: operands::paths_in(&placed.place.root, &self.args.paths, context)?,
            placed,
            command: Self::COMMAND,
        })
    }

    fn announce(&self, undo: &restore::Undo, context: &Context, ui: &Ui) {
        if !ui.is_terminal() || ui.is_quiet() {
            return;
        }
        let record = undo.request.placed.record();
        let time = local_time(record.created, context.now(), &context.clock.zone());
        let mut lines = vec![ui.paint(
            Tone::Strong,
            &format!("{}  {time}  {}", record.id, record.cause),
        )];
        match self.preview_lines(undo, ui) {
            Ok(preview) => lines.extend(preview),
            Err(error) => ui.warn(format!("cannot tell what would change: {error}")),
        }
        lines
            .iter()
            .for_each(|line| ui.say(cut_to_width(line, ui.width())));
    }

    fn question(&self, undo: &restore::Undo, context: &Context) -> Option<Question> {
        let root = context.cwd.show_briefly(undo.request.root());
        Some(Question(match undo.worktree() {
            None => format!("Build this as the worktree {root}?"),
            Some(worktree) if worktree.git_dir == self.here.repo.git_dir => {
                "Go back to this? The present is saved first.".into()
            }
            Some(_) => format!("Put {root} back to this? Its present is saved first."),
        }))
    }

    fn report(&self, outcome: Outcome, context: &Context) -> UndoReport {
        let events: Vec<_> = outcome.settled.iter().map(ToString::to_string).collect();
        let mut report = UndoReport {
            restored: None,
            path: None,
            rescue: None,
            notes: Vec::new(),
            shortfalls: Vec::new(),
            lines: events.clone(),
            events,
        };
        let Some(undone) = outcome.undone else {
            return report;
        };
        let record = &undone.entry.record;
        let what = if let Some(branch) = undone.only_branch() {
            format!("the branch {branch}")
        } else if undone.is_partial {
            count(undone.paths, "file")
        } else {
            "the worktree".into()
        };
        let mut line = format!(
            "{} {what} from {}",
            outcome.tense.pick("brought back", "would bring back"),
            record.id
        );
        if !undone.is_partial
            && self.new_root.is_none()
            && !undone.notes.iter().any(Note::is_about_head)
        {
            line += &format!(", {}", record.head());
        }
        if self.here.root.as_ref() != Some(&undone.root) {
            line += &format!(", in {}", context.cwd.show(&undone.root));
        }
        report.lines.push(line);
        if let Some(new) = &undone.rescue {
            let command = UndoCommand {
                git: self.here.git.clone(),
                id: new.id().into(),
            };
            report.lines.push(format!(
                "undo with `{command}` ({})",
                new.expiry(outcome.lifetime)
            ));
        }
        if outcome.tense == Tense::Did
            && self.is_in_deleted_folder
            && context.cwd.get().is_some_and(|cwd| cwd.is_dir())
        {
            report.lines.push(
                "your shell still stands in the old folder; `cd .` enters the new one".into(),
            );
        }
        report.shortfalls = undone
            .notes
            .iter()
            .filter(|note| note.is_shortfall())
            .cloned()
            .collect();
        UndoReport {
            restored: Some(record.id.clone()),
            path: Some(undone.root.into()),
            rescue: undone.rescue.map(|new| new.record.id),
            notes: undone.notes,
            ..report
        }
    }
}

impl Report for UndoReport {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        self.lines.iter().for_each(|line| ui.line(line));
        show_notes(&self.notes, ui);
    }

    fn exit_status(&self) -> u8 {
        (!self.shortfalls.is_empty()).into()
    }
}
