//! The event log and `wt-guard.notify`. Neither can delay or change a denial.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agents::HookCall;
use crate::commands::verb::Report;
use crate::error::{Cannot, Result};
use crate::machine::logs::BoundedLog;
use crate::machine::notifier;
use crate::sys::{child, stored};
use crate::text::show_bytes;
use crate::ui::Ui;

const LOG: BoundedLog = BoundedLog {
    name: "events",
    largest: 512 << 10,
};
/// The agent chooses most of an event's texts, and the log is to stay small.
const LONGEST_TEXT: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventKind {
    #[default]
    Denied,
    /// A parent agent was told that its subagent's worktree has vanished.
    Reported,
    CheckpointFailed,
    /// A call was put to the person.
    Asked,
    /// A rule could not be applied, and the call went on.
    Unjudged,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    pub event: EventKind,
    pub session: Option<String>,
    pub tool: Option<String>,
    pub path: Option<String>,
    pub root: Option<String>,
    pub state: String,
    pub branch: Option<String>,
    pub message: String,
    pub hint: Option<String>,
    /// The ghost rule is not named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The repository whose `wt-guard.notify` counts, besides the user's.
    #[serde(skip)]
    pub common_dir: Option<PathBuf>,
}

impl Event {
    pub fn of(kind: EventKind, hook: &HookCall, message: String, now: Timestamp) -> Self {
        Self {
            time: now,
            event: kind,
            session: hook.session.clone(),
            tool: Some(hook.tool.clone()).filter(|tool| !tool.is_empty()),
            state: "sound".into(),
            message,
            ..Self::default()
        }
    }
}

/// Logs an event. For a denial or a report it also starts the notifier.
pub fn record(event: Event) {
    let event = shortened(event);
    // All that we print goes to the model, which can do nothing about a failure here.
    let _ = LOG.append(&event);
    if matches!(event.event, EventKind::Denied | EventKind::Reported) {
        let _ = notify(&event);
    }
}

fn shortened(mut event: Event) -> Event {
    let texts = [
        &mut event.session,
        &mut event.tool,
        &mut event.path,
        &mut event.root,
        &mut event.hint,
    ];
    for text in texts.into_iter().flatten().chain([&mut event.message]) {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
    }
    event
}

fn notify(event: &Event) -> Result<()> {
    let Some(mut command) = notifier::command(event.common_dir.as_deref())? else {
        return Ok(());
    };
    child::start_and_forget(&mut command, &stored::to_line(event)?).cannot("start wt-guard.notify")
}

#[derive(Serialize)]
pub struct EventLog {
    events: Vec<Event>,
}

pub fn read_log() -> Result<EventLog> {
    Ok(EventLog {
        events: LOG.read()?,
    })
}

impl Report for EventLog {
    fn show(&self, ui: &Ui) {
        if self.events.is_empty() {
            ui.say("no denials");
        }
        for event in &self.events {
            let mut words = vec![event.event.to_string()];
            words.extend(event.rule.as_ref().map(|rule| format!("({rule})")));
            words.extend(event.tool.clone());
            words.extend(event.path.clone());
            let line = format!("{:.0} {}: {}", event.time, words.join(" "), event.message);
            ui.line(show_bytes(line.as_bytes()));
        }
    }
}
