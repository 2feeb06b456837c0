//! `log`: the timeline as a story for a person, as a line for each entry, or as JSON.

use std::fmt::Write;
use std::path::Path;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::args::LogArgs;
use super::file_history;
use super::here::Here;
use super::operands;
use super::story::{Chapter, Story};
use crate::commands::context::Context;
use crate::commands::verb::Report;
use crate::error::{Error, GitAt, Hint, Result};
use crate::git::StoredId;
use crate::rescue::lifetime::{Expiry, Lifetime};
use crate::rescue::record::Kind;
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::sys::clock::Clock;
use crate::sys::identity;
use crate::sys::working_dir::WorkingDir;
use crate::text::{ReportPath, show};
use crate::ui::Ui;

pub struct Log {
    chapters: Vec<Chapter>,
    warnings: Vec<Error>,
    errors: Vec<Error>,
    cwd: WorkingDir,
    clock: Clock,
}

pub fn log(args: &LogArgs, context: &Context) -> Result<Log> {
    let mut log = Log {
        chapters: Vec::new(),
        warnings: Vec::new(),
        errors: Vec::new(),
        cwd: context.cwd.clone(),
        clock: context.clock,
    };
    if args.all {
        let repos;
        (repos, log.errors) = operands::repos_under(&args.paths, context);
        for repo in repos {
            let read = Timeline::read(&repo)
                .and_then(|timeline| log.add(timeline, |_| true, context.git_for(&repo)));
            log.errors.extend(read.err().map(|error| {
                error.wrap(format!("cannot read the timeline of {}", show(repo.home())))
            }));
        }
        return Ok(log);
    }
    match &args.paths[..] {
        [] => {
            let here = Here::of_caller(context)?;
            log.add(
                Timeline::read(&here.repo)?,
                |placed| here.has(placed),
                here.git.clone(),
            )?;
        }
        [path] => log.add_of_path(&operands::resolve_keeping_symlink(path, context)?, context)?,
        _ => {
            return Err(
                Error::usage("`log` takes one path, or with --all several roots")
                    .hint(Hint::SeeHelp),
            );
        }
    }
    Ok(log)
}

impl Log {
    fn add(
        &mut self,
        mut timeline: Timeline,
        is_wanted: impl Fn(&PlacedEntry) -> bool,
        git: GitAt,
    ) -> Result<()> {
        self.warnings
            .extend(timeline.look_for_losses(&is_wanted, self.clock.now()));
        let bytes = timeline.bytes()?;
        let unreadable = timeline
            .damaged()
            .map(|entry| (entry.id.clone(), entry.error.clone()))
            .collect();
        let Timeline {
            repo, mut entries, ..
        } = timeline;
        entries.retain(is_wanted);
        self.chapters.push(Chapter {
            lifetime: Lifetime::read(repo.settings()?)?,
            repo,
            git,
            entries,
            unreadable,
            bytes,
            file: None,
        });
        Ok(())
    }

    /// `path` belongs to the innermost of the worktrees that are or were around it.
    fn add_of_path(&mut self, path: &Path, context: &Context) -> Result<()> {
        let mut here = Here::of_path(path, context)?;
        let mut timeline = Timeline::read(&here.repo)?;
        // A worktree that is gone may have lain in another repository's folder.
        if !timeline
            .entries
            .iter()
            .any(|placed| placed.place.is_at(path))
            && let Ok(caller) = Here::of_caller(context)
            && caller.repo.common_dir != here.repo.common_dir
        {
            let callers = Timeline::read(&caller.repo)?;
            if callers
                .entries
                .iter()
                .any(|placed| path.starts_with(&placed.place.root) && placed.place.is_vacated())
            {
                (here, timeline) = (caller, callers);
            }
        }
        let mut roots: Vec<&Path> = timeline
            .entries
            .iter()
            .map(|placed| placed.place.root.as_path())
            .collect();
        roots.dedup();
        roots.extend(here.root.as_deref());
        let around = roots
            .into_iter()
            .filter(|root| identity::is_within(path, root));
        let Some(root) = around
            .max_by_key(|root| root.iter().count())
            .map(Path::to_owned)
        else {
            return Err(
                Error::new(format!("no worktree is known at {}", show(path)))
                    .hint(Hint::CheckSpelling),
            );
        };
        self.add(timeline, |placed| placed.place.is_at(&root), here.git)?;
        let file = identity::relative_to(path, &root).filter(|file| !file.as_os_str().is_empty());
        if let (Some(file), Some(chapter)) = (file, self.chapters.last_mut()) {
            chapter.entries =
                file_history::changing(&chapter.repo, std::mem::take(&mut chapter.entries), file)?;
            chapter.file = Some(path.into());
        }
        Ok(())
    }

    /// One line for each entry, with a tab between its fields.
    fn plain_lines(&self) -> String {
        let mut text = String::new();
        for chapter in &self.chapters {
            for placed in &chapter.entries {
                let record = placed.record();
                let (root, agent) = (
                    show(&placed.place.root),
                    record.cause.agent().unwrap_or("-"),
                );
                let _ = write!(
                    text,
                    "{}\t{:.0}\t{}\t{root}\t{agent}\t{}",
                    record.id, record.created, record.kind, record.cause
                );
                if let Some(loss) = &record.loss {
                    let _ = write!(text, "\tlost to {}: {}", loss.step.in_words(), loss.what());
                }
                text.push('\n');
            }
            for (id, error) in &chapter.unreadable {
                let _ = writeln!(text, "{id}\t-\tunreadable\t-\t-\t{error}");
            }
        }
        text
    }
}

impl Report for Log {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        self.errors.iter().for_each(|error| ui.error(error));
        if ui.is_json() {
            return;
        }
        if self.chapters.iter().all(Chapter::is_empty) {
            match self
                .chapters
                .first()
                .and_then(|chapter| chapter.file.as_ref())
            {
                Some(file) => ui.note(format!("no entry has a change to {}", self.cwd.show(file))),
                None => {
                    ui.note("nothing has been saved here");
                    ui.hints([&Hint::StartCheckpoints]);
                }
            }
            return;
        }
        let text = if ui.is_terminal() {
            Story::new(ui, &self.cwd, self.clock).tell(&self.chapters)
        } else {
            self.plain_lines()
        };
        ui.page(
            text.as_bytes(),
            self.chapters.first().map(|chapter| &chapter.repo),
        );
    }

    fn exit_status(&self) -> u8 {
        (!self.errors.is_empty()).into()
    }
}

#[derive(Serialize)]
struct Fields<'a> {
    entries: Vec<Row<'a>>,
    bytes: u64,
    unreadable: Vec<UnreadableRow<'a>>,
    errors: &'a [Error],
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    kind: Kind,
    time: Timestamp,
    worktree: ReportPath,
    branch: Option<&'a str>,
    head: Option<StoredId>,
    agent: Option<&'a str>,
    cause: String,
    lost_to: Option<String>,
    files: usize,
    skipped: usize,
    bytes: u64,
    expires: Expiry,
    /// With these, plain git can read a checkpoint.
    commit: Option<StoredId>,
    objects: Option<ReportPath>,
}

#[derive(Serialize)]
struct UnreadableRow<'a> {
    id: &'a str,
    repo: ReportPath,
    error: &'a Error,
}

impl<'a> Row<'a> {
    fn of(placed: &'a PlacedEntry, lifetime: Lifetime) -> Self {
        let (entry, record) = (&placed.entry, placed.record());
        let (commit, objects) = entry.stored_commit().unzip();
        Self {
            id: &record.id,
            kind: record.kind,
            time: record.created,
            worktree: placed.place.root.as_path().into(),
            branch: record.branch.as_deref(),
            head: record.head,
            agent: record.cause.agent(),
            cause: record.cause.to_string(),
            lost_to: record.loss.as_ref().map(|loss| loss.step.to_string()),
            files: record.files,
            skipped: record.skipped,
            bytes: entry.bytes(),
            expires: entry.expiry(lifetime),
            commit: commit.map(StoredId),
            objects: objects.map(Into::into),
        }
    }
}

impl Serialize for Log {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = Fields {
            entries: Vec::new(),
            bytes: 0,
            unreadable: Vec::new(),
            errors: &self.errors,
        };
        for chapter in &self.chapters {
            fields.entries.extend(
                chapter
                    .entries
                    .iter()
                    .map(|placed| Row::of(placed, chapter.lifetime)),
            );
            fields.bytes += chapter.bytes;

            fields
                .unreadable
                .extend(chapter.unreadable.iter().map(|(id, error)| UnreadableRow {
                    id,
                    repo: chapter.repo.home().into(),
                    error,
                }));
        }
        fields.serialize(serializer)
    }
}
