//! `undo --list`, and the word on expiry: the same for every command.

use serde_json::{Value, json};

use super::Rescue;
use crate::git::abbreviate;
use crate::sys::duration::Duration;
use crate::sys::paths::{self, show};
use crate::sys::{files, words};
use crate::ui::Ui;

pub fn list(rescues: &[Rescue], lifetime: Duration, ui: &Ui) {
    if ui.json(
        || json!({"ok": true, "rescues": rescues.iter().map(|rescue| describe(rescue, lifetime)).collect::<Vec<_>>()}),
    ) {
        return;
    }
    if rescues.is_empty() {
        return ui.say("no rescues");
    }
    let row = |rescue: &Rescue| {
        let expires = rescue.expiry(lifetime).map_or("never".into(), words::day);
        let (worktree, disk) = (
            show(paths::short(&rescue.manifest.worktree)),
            words::size(files::tree_size(&rescue.dir)),
        );
        vec![
            rescue.id().into(),
            rescue.manifest.kind.name().into(),
            worktree,
            expires,
            disk,
            holds(rescue),
        ]
    };
    ui.table(
        &["ID", "FROM", "WORKTREE", "EXPIRES", "DISK", "HOLDS"],
        rescues.iter().map(row).collect(),
    );
}

fn holds(rescue: &Rescue) -> String {
    let manifest = &rescue.manifest;
    let commit = manifest
        .head
        .map_or("no commit".into(), |head| abbreviate(head.0));
    let mut parts = vec![format!(
        "{} at {commit}",
        manifest.branch.as_deref().unwrap_or("detached HEAD")
    )];
    parts.extend(manifest.changes.map(|_| "uncommitted changes".into()));
    parts.extend(manifest.files.iter().take(3).map(|path| show(path)));
    parts.extend(
        manifest
            .files
            .len()
            .checked_sub(3)
            .filter(|more| *more > 0)
            .map(|more| format!("{more} more")),
    );
    parts.join(", ")
}

fn describe(rescue: &Rescue, lifetime: Duration) -> Value {
    let manifest = &rescue.manifest;
    json!({
        "id": manifest.id,
        "kind": manifest.kind,
        "worktree": paths::text(&manifest.worktree),
        "created": manifest.created,
        "expires": rescue.expiry(lifetime),
        "branch": manifest.branch,
        "head": manifest.head,
        "changes": manifest.changes.map(|_| rescue.changes_ref()),
        "files": manifest.files.iter().map(|path| paths::text(path)).collect::<Vec<_>>(),
        "bytes": files::tree_size(&rescue.dir),
    })
}

/// One line for a rescue that has expired.
pub fn expired(rescue: &Rescue, ui: &Ui) -> String {
    let (verb, made) = (
        ui.tense("Dropped", "Would drop"),
        words::day(rescue.manifest.created),
    );
    format!(
        "{verb} expired rescue {} of {}, made on {made}",
        rescue.id(),
        show(&rescue.manifest.worktree)
    )
}
