//! What the hook answers, and what it logs.

use jiff::Timestamp;

use super::events::{self, Event};
use crate::agents::Reply;
use crate::error::Error;
use crate::git::repo::Repo;
use crate::sys::working_dir::WorkingDir;
use crate::ui::Ui;

/// The default lets the call go on in silence.
#[derive(Default)]
pub struct Decision {
    pub reply: Reply,
    /// These go to stderr, which the agents show only to a person who looks for it.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub events: Vec<Event>,
    /// Why the call is denied without having been judged.
    pub failure: Option<Error>,
}

impl Decision {
    pub fn cannot_judge(error: Error, now: Timestamp) -> Self {
        let event = Event {
            time: now,
            state: "unreadable".into(),
            message: error.to_string(),
            common_dir: Repo::of_caller(&WorkingDir::of_this_process())
                .ok()
                .map(|repo| repo.common_dir),
            ..Event::default()
        };
        Self {
            events: vec![event],
            failure: Some(error),
            ..Self::default()
        }
    }

    /// The agents let a call through on any failure but exit 2.
    pub fn exit_status(&self) -> u8 {
        if self.failure.is_some() {
            2
        } else {
            self.reply.status
        }
    }

    pub fn show(&self, ui: &Ui) {
        if let Some(error) = self.failure.clone() {
            ui.error(&error.wrap("git wt-guard denies this call, because it cannot judge it"));
        }
        self.notes.iter().for_each(|note| ui.note(note));
        self.warnings.iter().for_each(|warning| ui.warn(warning));
        self.reply
            .stdout
            .iter()
            .for_each(|document| ui.document(document));
        self.reply
            .stderr
            .iter()
            .for_each(|reason| ui.stderr_line(reason));
    }

    /// Writes the event log, and starts the user's notifier.
    pub fn record(&self) {
        self.events.iter().cloned().for_each(events::record);
    }
}
