//! `undo --list`, which is the same for every command. `git upkeep log` has the whole timeline.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::verb::Report;
use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::{StoredId, abbreviate};
use crate::rescue::lifetime::{Expiry, Lifetime};
use crate::rescue::record::Kind;
use crate::rescue::snapshot::Extent;
use crate::rescue::timeline::{PlacedEntry, Timeline};
use crate::text::{ReportPath, day, size};
use crate::ui::Ui;

/// The table names so many of a rescue's files.
const FILES_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct RescueList {
    rescues: Vec<Row>,
    #[serde(skip)]
    unreadable: Vec<Error>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    kind: Kind,
    worktree: ReportPath,
    #[serde(skip)]
    short_worktree: String,
    created: Timestamp,
    expires: Expiry,
    branch: Option<String>,
    head: Option<StoredId>,
    /// The rescue of a partial undo holds some files, and nothing of HEAD.
    #[serde(skip)]
    is_partial: bool,
    /// The ref of the stash.
    changes: Option<String>,
    #[serde(skip)]
    has_changes: bool,
    files: Vec<ReportPath>,
    bytes: u64,
}

/// Of each worktree's checkpoints this lists the last, with the disk that they all have added.
pub fn list_rescues(repo: &Repo, context: &Context) -> Result<RescueList> {
    let lifetime = Lifetime::read(repo.settings()?)?;
    let timeline = Timeline::read(repo)?;
    let cannot_read =
        |id: &str, error: &Error| error.clone().wrap(format!("cannot read rescue {id}"));
    let mut unreadable: Vec<_> = timeline
        .damaged()
        .map(|entry| cannot_read(&entry.id, &entry.error))
        .collect();
    let mut rescues = Vec::new();
    let mut with_checkpoint = HashSet::new();
    for placed in &timeline.entries {
        let record = placed.record();
        let is_listed = match record.kind {
            Kind::Repair => false,
            Kind::Checkpoint => with_checkpoint.insert(&record.worktree_id),
            Kind::Reset | Kind::Undo | Kind::Prune | Kind::Branch => true,
        };
        if is_listed {
            match Row::of(placed, &timeline, lifetime, context) {
                Ok(row) => rescues.push(row),
                Err(error) => unreadable.push(cannot_read(placed.id(), &error)),
            }
        }
    }
    Ok(RescueList {
        rescues,
        unreadable,
    })
}

impl Report for RescueList {
    const COMPLAINS_BESIDE_JSON: bool = true;

    fn show(&self, ui: &Ui) {
        self.unreadable.iter().for_each(|error| ui.warn(error));
        if self.rescues.is_empty() {
            return ui.say(if self.unreadable.is_empty() {
                "no rescues"
            } else {
                "no rescues that can be read"
            });
        }
        if ui.is_terminal() {
            let header = ["ID", "EXPIRES", "DISK", "HOLDS"];
            return ui.table(
                &header,
                self.rescues.iter().map(Row::cells_for_screen).collect(),
            );
        }
        let header = ["ID", "FROM", "WORKTREE", "EXPIRES", "DISK", "HOLDS"];
        ui.table(&header, self.rescues.iter().map(Row::cells).collect());
    }
}

impl Row {
    fn of(
        placed: &PlacedEntry,
        timeline: &Timeline,
        lifetime: Lifetime,
        context: &Context,
    ) -> Result<Self> {
        let (entry, record, root) = (&placed.entry, placed.record(), &placed.place.root);
        let is_checkpoint = record.kind == Kind::Checkpoint;
        let contents = entry.contents(&timeline.repo, root)?;
        let top = contents.top();
        // Of a checkpoint's files, this names only the ignored ones that a tool has written.
        let named = top
            .files
            .iter()
            .filter(|(_, file)| !is_checkpoint || file.is_written_and_ignored());
        let mut bytes = entry.bytes();
        if is_checkpoint {
            let is_earlier = |other: &&PlacedEntry| {
                other.record().kind == Kind::Checkpoint
                    && other.record().worktree_id == record.worktree_id
                    && other.id() != record.id
            };
            bytes += timeline
                .entries
                .iter()
                .filter(is_earlier)
                .map(|other| other.entry.bytes())
                .sum::<u64>();
        }
        let changes = entry.changes_ref();
        Ok(Self {
            id: record.id.clone(),
            kind: record.kind,
            worktree: root.into(),
            short_worktree: context.cwd.show(root),
            created: record.created,
            expires: entry.expiry(lifetime),
            branch: record.branch.clone(),
            head: record.head,
            is_partial: !matches!(top.extent, Extent::Whole | Extent::Branch),
            has_changes: changes.is_some()
                || (is_checkpoint && !top.absent.is_empty())
                || (record.kind != Kind::Prune && top.has_changes()),
            changes,
            files: named.map(|(path, _)| path.into()).collect(),
            bytes,
        })
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.id.clone(),
            self.kind.to_string(),
            self.short_worktree.clone(),
            self.last_day(),
            size(self.bytes),
            self.holds(),
        ]
    }

    /// Only the last column wraps, so it gets all that may be long.
    fn cells_for_screen(&self) -> Vec<String> {
        let what = format!("{} of {}: {}", self.kind, self.short_worktree, self.holds());
        vec![self.id.clone(), self.last_day(), size(self.bytes), what]
    }

    fn last_day(&self) -> String {
        self.expires.0.map_or("never".into(), day)
    }

    fn holds(&self) -> String {
        let branch = self.branch.as_deref().unwrap_or("detached HEAD");
        let commit = self
            .head
            .map_or("no commit".into(), |head| abbreviate(head.0));
        let mut parts = Vec::new();
        if !self.is_partial {
            parts.push(format!("{branch} at {commit}"));
        }
        if self.has_changes {
            parts.push("uncommitted changes".into());
        }
        parts.extend(self.files.iter().take(FILES_SHOWN).map(ToString::to_string));
        if self.files.len() > FILES_SHOWN {
            parts.push(format!("{} more", self.files.len() - FILES_SHOWN));
        }
        if parts.is_empty() {
            return "no files".into();
        }
        parts.join(", ")
    }
}
