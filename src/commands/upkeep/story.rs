//! The timeline as a person reads it: worktree by worktree, with runs of ordinary steps folded and losses marked.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::error::{Error, GitAt, UndoCommand};
use crate::git::repo::Repo;
use crate::rescue::lifetime::Lifetime;
use crate::rescue::record::{Cause, Kind, Loss, Record, Sample};
use crate::rescue::timeline::PlacedEntry;
use crate::sys::clock::Clock;
use crate::sys::working_dir::WorkingDir;
use crate::text::{count, quote, size};
use crate::ui::{Tone, Ui, cut_to_width, pad_to_width};

/// A shorter run reads better step by step.
const SHORTEST_FOLD: usize = 3;
/// The end of an id, without its day, is enough for every verb.
const SHORT_ID: usize = 11;
/// The room for the id, the time and the agent, with the gaps after them.
const LEFT_COLUMNS: usize = SHORT_ID + 2 + 5 + 2 + 6 + 2;
const FILES_COLUMN: usize = 9;
/// On a screen that leaves the step less room than this, the number of files is left out.
const NARROWEST_STEP: usize = 30;

/// The entries that are to be shown of one repository, newest first.
pub struct Chapter {
    pub repo: Repo,
    pub git: GitAt,
    pub lifetime: Lifetime,
    pub entries: Vec<PlacedEntry>,
    pub unreadable: Vec<(String, Error)>,
    /// The disk that its whole timeline takes.
    pub bytes: u64,
    /// The one file that they are about.
    pub file: Option<PathBuf>,
}

impl Chapter {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.unreadable.is_empty()
    }
}

pub struct Story<'a> {
    ui: &'a Ui,
    cwd: &'a WorkingDir,
    zone: TimeZone,
    today: Date,
    width: usize,
    text: String,
}

impl<'a> Story<'a> {
    pub fn new(ui: &'a Ui, cwd: &'a WorkingDir, clock: Clock) -> Self {
        let zone = clock.zone();
        Self {
            ui,
            cwd,
            today: zone.to_datetime(clock.now()).date(),
            zone,
            width: ui.width(),
            text: String::new(),
        }
    }

    pub fn tell(mut self, chapters: &[Chapter]) -> String {
        for chapter in chapters {
            let mut roots: Vec<&Path> = chapter
                .entries
                .iter()
                .map(|placed| placed.place.root.as_path())
                .collect();
            let mut seen = HashSet::new();
            roots.retain(|root| seen.insert(root.as_os_str()));
            for root in roots {
                let own: Vec<_> = chapter
                    .entries
                    .iter()
                    .filter(|placed| placed.place.root.as_os_str() == root.as_os_str())
                    .collect();
                self.worktree(chapter, &own);
            }
            for (id, error) in &chapter.unreadable {
                self.line(&format!(
                    "{id}  {}: {}",
                    self.ui.paint(Tone::Bad, "cannot be read"),
                    error.cause()
                ));
            }
        }
        let entries = chapters.iter().map(|chapter| chapter.entries.len()).sum();
        let bytes = size(chapters.iter().map(|chapter| chapter.bytes).sum());
        self.dim(&format!(
            "{}; the whole timeline takes {bytes}.",
            count(entries, "entry")
        ));
        self.dim("`git upkeep show ID` shows what going back would change; -v unfolds.");
        self.text
    }

    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{}", cut_to_width(line, self.width));
    }

    fn dim(&mut self, line: &str) {
        self.line(&self.ui.paint(Tone::Dim, line));
    }

    fn worktree(&mut self, chapter: &Chapter, entries: &[&PlacedEntry]) {
        let place = &entries[0].place;
        let name = match self.cwd.show_briefly(&place.root) {
            here if here == "." => "This worktree".into(),
            name => name,
        };
        let branch = entries
            .iter()
            .find(|placed| placed.record().head.is_some() && placed.record().kind != Kind::Branch)
            .and_then(|placed| placed.record().branch.as_ref());
        let mut title = self.ui.paint(Tone::Strong, &name);
        title.extend(branch.map(|branch| format!(" on {branch}")));
        if place.is_vacated() {
            title += &self.ui.paint(Tone::Warn, " (gone)");
        }
        self.line(&title);

        let records: Vec<&Record> = entries.iter().map(|placed| placed.record()).collect();
        let folds = !self.ui.is_verbose() && chapter.file.is_none();
        let mut day = self.today;
        let mut position = 0;
        while let Some(record) = records.get(position) {
            if self.day_of(record) != day {
                day = self.day_of(record);
                self.dim(&day.strftime("%A, %B %-d").to_string());
            }
            let run = if folds {
                self.length_of_run(&records[position..])
            } else {
                1
            };
            if run >= SHORTEST_FOLD {
                self.fold(&records[position..position + run]);
                position += run;
                continue;
            }
            if let Some(loss) = &record.loss {
                self.loss(chapter, record, loss);
            }
            self.row(record, &record.cause.to_string());
            position += 1;
        }
        self.text.push('\n');
    }

    fn day_of(&self, record: &Record) -> Date {
        self.zone.to_datetime(record.created).date()
    }

    fn time(&self, time: Timestamp) -> String {
        let time = self.zone.to_datetime(time);
        format!("{:02}:{:02}", time.hour(), time.minute())
    }

    /// Counts the steps at the start that one agent took on one day, and that neither lost work nor moved HEAD.
    fn length_of_run(&self, records: &[&Record]) -> usize {
        let first = records[0];
        let is_ordinary = |position: &usize| {
            let (record, older) = (records[*position], records.get(position + 1));
            record.cause.agent().is_some()
                && record.cause.agent() == first.cause.agent()
                && record.loss.is_none()
                && older.is_none_or(|older| {
                    older.loss.is_none()
                        && older.head == record.head
                        && older.branch == record.branch
                })
                && self.day_of(record) == self.day_of(first)
        };
        (0..records.len()).take_while(is_ordinary).count()
    }

    fn fold(&mut self, run: &[&Record]) {
        let mut seen = HashSet::new();
        let mut written = Vec::new();
        for record in run {
            if let Cause::Wrote { files, .. } = &record.cause {
                written.extend(
                    files
                        .first
                        .iter()
                        .filter(|path| seen.insert(*path))
                        .filter_map(|path| path.file_name()),
                );
            }
        }
        let mut step = format!(
            "{} steps from {}",
            run.len(),
            self.time(run[run.len() - 1].created)
        );
        if !written.is_empty() {
            let _ = write!(step, ": {}", Sample::of(written));
        }
        self.row(run[0], &step);
    }

    fn row(&mut self, record: &Record, step: &str) {
        let room = self.width.saturating_sub(LEFT_COLUMNS);
        let mut rest = step.to_owned();
        if record.files > 0 && room >= NARROWEST_STEP + FILES_COLUMN {
            let files = format!("{:>FILES_COLUMN$}", count(record.files, "file"));
            rest = pad_to_width(step, (room - files.len() - 1).min(80))
                + " "
                + &self.ui.paint(Tone::Dim, &files);
        }
        let id = self.ui.paint(
            if record.loss.is_some() {
                Tone::Bad
            } else {
                Tone::Warn
            },
            record
                .id
                .get(record.id.len().saturating_sub(SHORT_ID)..)
                .unwrap_or(&record.id),
        );
        self.line(&format!(
            "{id}  {}  {:6}  {rest}",
            self.time(record.created),
            record.cause.agent().unwrap_or_default()
        ));
    }

    /// The step came after the entry, so it stands above it.
    fn loss(&mut self, chapter: &Chapter, record: &Record, loss: &Loss) {
        let start = format!("  ✗ {} lost to ", loss.amount());
        self.line(&self.ui.paint(Tone::Bad, &(start + &loss.step.in_words())));
        if !loss.files.first.is_empty() {
            self.line(&format!("    {}", loss.files));
        }
        let mut command = UndoCommand {
            git: chapter.git.clone(),
            id: record.id.clone(),
        }
        .to_string();
        command.extend(
            chapter
                .file
                .as_ref()
                .map(|file| format!(" -- {}", quote(self.cwd.shorten(file)))),
        );
        // A command that is cut short could not be pasted.
        let _ = writeln!(self.text, "    {}", self.ui.paint(Tone::Calm, &command));
    }
}
