//! `undo --list`, which is the same for every command.

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::verb::Report;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::git::{StoredId, abbreviate};
use crate::rescue::expiry::{self, Expiry};
use crate::rescue::manifest::Cause;
use crate::rescue::store::Rescue;
use crate::sys::files;
use crate::text::{ReportPath, day, size};
use crate::ui::Ui;

/// The table names so many of a rescue's files.
const FILES_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct RescueList {
    rescues: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    id: String,
    kind: Cause,
    worktree: ReportPath,
    #[serde(skip)]
    short_worktree: String,
    created: Timestamp,
    expires: Expiry,
    branch: Option<String>,
    head: Option<StoredId>,
    /// The ref of the stash.
    changes: Option<String>,
    files: Vec<ReportPath>,
    bytes: u64,
}

pub fn list_rescues(repo: &Repo, context: &Context) -> Result<RescueList> {
    let lifetime = expiry::lifetime(repo.settings()?)?;
    let row = |rescue: Rescue| Row {
        id: rescue.id().into(),
        kind: rescue.manifest.cause,
        worktree: rescue.manifest.worktree.as_path().into(),
        short_worktree: context.cwd.show(&rescue.manifest.worktree),
        created: rescue.manifest.created,
        expires: Expiry::of(&rescue, lifetime),
        head: rescue.manifest.head,
        changes: rescue.manifest.changes.map(|_| rescue.changes_ref()),
        files: rescue
            .manifest
            .files
            .iter()
            .map(|path| path.as_path().into())
            .collect(),
        bytes: files::tree_size(&rescue.folder),
        branch: rescue.manifest.branch,
    };
    Ok(RescueList {
        rescues: Rescue::all(repo)?.into_iter().map(row).collect(),
    })
}

impl Report for RescueList {
    fn show(&self, ui: &Ui) {
        if self.rescues.is_empty() {
            ui.say("no rescues");
            return;
        }
        let header = ["ID", "FROM", "WORKTREE", "EXPIRES", "DISK", "HOLDS"];
        ui.table(&header, self.rescues.iter().map(Row::cells).collect());
    }
}

impl Row {
    fn cells(&self) -> Vec<String> {
        vec![
            self.id.clone(),
            self.kind.to_string(),
            self.short_worktree.clone(),
            self.expires.0.map_or("never".into(), day),
            size(self.bytes),
            self.holds(),
        ]
    }

    fn holds(&self) -> String {
        let branch = self.branch.as_deref().unwrap_or("detached HEAD");
        let commit = self
            .head
            .map_or("no commit".into(), |head| abbreviate(head.0));
        let mut parts = vec![format!("{branch} at {commit}")];
        if self.changes.is_some() {
            parts.push("uncommitted changes".into());
        }
        parts.extend(self.files.iter().take(FILES_SHOWN).map(ToString::to_string));
        if self.files.len() > FILES_SHOWN {
            parts.push(format!("{} more", self.files.len() - FILES_SHOWN));
        }
        parts.join(", ")
    }
}
