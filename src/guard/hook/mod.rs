//! `hook`: judges one tool call.
//!
//! The agents let a call through on exit 1, on a panic's 101 and on an empty stderr. So every way out of here is
//! exit 0 in silence, or exit 2 with a reason. Allowing starts no process.

mod payload;
mod shell;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use payload::{Call, Payload};
use serde_json::json;

use super::apply::checkpoint;
use super::events::{self, Event};
use super::memory::Memory;
use super::survey::Remains;
use crate::error::{Error, Result};
use crate::git::expected::{self, Site, Surroundings};
use crate::git::gitlink::{Flaw, Link};
use crate::git::repo::Repo;
use crate::sys::input;
use crate::sys::paths::{self, quote, show};
use crate::ui::{Flags, Ui};

const DENY: u8 = 2;

pub fn run() -> u8 {
    let ui = Ui::new(Flags::default());
    let outcome = std::panic::catch_unwind(|| judge(&ui))
        .unwrap_or_else(|_| Err(Error::new("the guard itself failed")));
    outcome.unwrap_or_else(|error| {
        let message = format!("git wt-guard denies this call, because it cannot judge it: {error}");
        ui.error(&Error {
            message,
            ..error.clone()
        });
        let event = Event {
            time: Timestamp::now(),
            event: "denied".into(),
            state: "unreadable".into(),
            message: error.message,
            ..Event::default()
        };
        let repo = std::panic::catch_unwind(|| Repo::discover(None).ok()).unwrap_or_default();
        events::record(event, repo.as_ref().map(|repo| repo.common_dir.as_path()));
        DENY
    })
}

fn judge(ui: &Ui) -> Result<u8> {
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        return Err(Error::new("it reads an agent's payload on stdin")
            .hint("to test a path, run `git wt-guard check PATH`"));
    }
    let payload = payload::parse(&input::decode(input::read_stdin()?))?;
    if matches!(payload.call, Call::Other) {
        return Ok(0);
    }
    let mut memory = payload
        .session
        .as_deref()
        .map(Memory::of)
        .unwrap_or_default();
    let mut seen = memory.roots();
    if let Call::SubagentReturned(root) = &payload.call {
        seen.push(root.clone());
    }
    let around = Surroundings {
        cwd: payload.cwd.as_deref(),
        seen: &seen,
        may_write_cache: true,
    };

    let mut sites = Vec::<(PathBuf, Site)>::new();
    for (path, dir) in payload.call.places() {
        match expected::locate(dir, &around) {
            Ok(site) => sites.extend(site.map(|site| (path.to_owned(), site))),
            // The tool has run by now, and must not be reported as failed.
            Err(_) if payload.is_after => {}
            Err(error) => return Err(error),
        }
    }
    for (path, site) in &sites {
        match (&site.link, &payload.call) {
            (Link::Linked { admin, common_dir }, _) => memory.note(&site.root, admin, common_dir),
            (Link::Broken(flaw), Call::SubagentReturned(_)) => {
                tell_parent(&payload, path, &Remains::find(site, flaw), ui)
            }
            (Link::Broken(flaw), _) if !payload.is_after => {
                return Ok(deny(&payload, path, &Remains::find(site, flaw), ui));
            }
            _ => {}
        }
    }
    if payload.is_after && !matches!(payload.call, Call::SubagentReturned(_)) {
        save_checkpoints(&payload, &sites, ui);
    }
    Ok(0)
}

fn deny(payload: &Payload, path: &Path, remains: &Remains, ui: &Ui) -> u8 {
    let elsewhere = remains
        .repo
        .as_ref()
        .map_or("DIR".into(), |repo| quote(repo.path()));
    let what = if matches!(payload.call, Call::Shell(_)) {
        "in"
    } else {
        "to"
    };
    ui.event(format!(
        "git wt-guard: DENIED {} {what} {}\n\
         Why: {}. Work done there would be lost, or would land in another checkout.\n\
         Commits: {}.\n\
         To recover, run this command on its own, then try again:\n    {}\n\
         If the worktree was retired on purpose, leave it with a lone `cd {elsewhere}` and ask where to work.",
        payload.tool,
        show(path),
        remains.problem(),
        remains.whereabouts(),
        remains.way_back(),
    ));
    if matches!(remains.flaw, Flaw::Foreign(_)) {
        ui.event(
            "If the repository that is there now is meant to stay, do not restore: work in it from a new conversation.",
        );
    }
    record("denied", payload, path, remains);
    DENY
}

fn tell_parent(payload: &Payload, path: &Path, remains: &Remains, ui: &Ui) {
    let context = format!(
        "git wt-guard: this subagent may have lost work, whatever it reported: {}; {}. To recover, run: {}",
        remains.problem(),
        remains.whereabouts(),
        remains.way_back()
    );
    ui.reply(&json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": context}}));
    record("reported", payload, path, remains);
}

fn record(event: &str, payload: &Payload, path: &Path, remains: &Remains) {
    let event = Event {
        time: Timestamp::now(),
        event: event.into(),
        session: payload.session.clone(),
        tool: Some(payload.tool.clone()),
        path: Some(paths::text(path)),
        root: Some(paths::text(&remains.root)),
        state: remains.flaw.name().into(),
        branch: remains.branch().map(str::to_owned),
        message: remains.problem(),
        hint: Some(remains.way_back()),
    };
    events::record(
        event,
        remains.repo.as_ref().map(|repo| repo.common_dir.as_path()),
    );
}

/// A checkpoint never fails the tool call.
fn save_checkpoints(payload: &Payload, sites: &[(PathBuf, Site)], ui: &Ui) {
    let written = if let Call::Write(targets) = &payload.call {
        &targets[..]
    } else {
        &[]
    };
    for (index, (_, site)) in sites.iter().enumerate() {
        if let Link::Linked { admin, .. } = &site.link
            && !sites[..index]
                .iter()
                .any(|(_, earlier)| earlier.root == site.root)
        {
            match std::panic::catch_unwind(|| checkpoint::save(&site.root, admin, written)) {
                Ok(Ok(skipped)) => skipped.iter().for_each(|path| {
                    ui.note(format!(
                        "the checkpoint skips {}: it is too large",
                        show(path)
                    ))
                }),
                Ok(Err(error)) => ui.warn(format!("no checkpoint was saved: {error}")),
                Err(_) => ui.warn("no checkpoint was saved"),
            }
        }
    }
}
