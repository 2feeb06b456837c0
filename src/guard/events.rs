//! The event log and `wt-guard.notify`. Neither can delay or change a denial.

use std::path::Path;
use std::process::Command;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::state_dir;
use crate::error::Result;
use crate::git::repo::home_of;
use crate::git::settings::{Place, Settings};
use crate::sys::{child, files, paths, stored};
use crate::ui::Ui;

/// When the log passes this size it becomes the old log, and the one before is dropped.
const LOG_LIMIT: u64 = 512 << 10;
const LOGS: [&str; 2] = ["events.old.jsonl", "events.jsonl"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// `denied`, or `reported` when a parent agent was told.
    pub event: String,
    pub session: Option<String>,
    pub tool: Option<String>,
    pub path: Option<String>,
    pub root: Option<String>,
    pub state: String,
    pub branch: Option<String>,
    pub message: String,
    pub hint: Option<String>,
}

/// `common_dir` is the repository whose settings count, besides the user's.
pub fn record(mut event: Event, common_dir: Option<&Path>) {
    // The agent chooses these texts, and the log is to stay small.
    let texts = [
        &mut event.session,
        &mut event.tool,
        &mut event.path,
        &mut event.root,
        &mut event.hint,
    ];
    for text in texts.into_iter().flatten().chain([&mut event.message]) {
        text.truncate(text.floor_char_boundary(4096));
    }
    let _ = append(&event);
    let settings = Settings::load_section(
        common_dir.map(|dir| Place {
            git_dir: dir,
            common_dir: dir,
        }),
        "wt-guard",
    );
    if let Some(script) = settings
        .ok()
        .and_then(|settings| settings.bytes("wt-guard.notify"))
        .filter(|script| !script.is_empty())
    {
        let mut command = Command::new("/bin/sh");
        // Our own directory may be gone.
        command
            .arg("-c")
            .arg(paths::from_bytes(&script))
            .current_dir(common_dir.map_or("/".into(), home_of));
        let _ = stored::to_line(&event).map(|line| child::start_and_forget(&mut command, &line));
    }
}

fn append(event: &Event) -> Result<()> {
    let dir = state_dir()?;
    files::make_private_dir(&dir)?;
    let [old, log] = LOGS.map(|name| dir.join(name));
    match files::stat(&log)? {
        Some(meta) if meta.len() > LOG_LIMIT || !meta.is_file() => files::rename(&log, &old)?,
        _ => {}
    }
    stored::append(&log, event)
}

pub fn show(ui: &Ui) -> Result<u8> {
    let mut events = Vec::<Event>::new();
    for name in LOGS {
        events.extend(stored::load_log(&state_dir()?.join(name))?);
    }
    if ui.json(|| json!({"ok": true, "events": events})) {
        return Ok(0);
    }
    if events.is_empty() {
        ui.say("no denials");
    }
    for event in events {
        let words = [Some(event.event), event.tool, event.path];
        let what = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
        ui.line(paths::show_bytes(
            format!("{:.0} {what}: {}", event.time, event.message).as_bytes(),
        ));
    }
    Ok(0)
}
