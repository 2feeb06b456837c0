//! What a rule has found, and how much that counts.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::agents::HookCall;
use crate::commands::guard::events::{Event, EventKind};
use crate::commands::guard::memory::Topic;
use crate::error::Result;
use crate::git::settings::{Settings, bad_value};
use crate::text::{for_json, show};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Rule {
    Resurrection,
    Stray,
    Live,
    Lender,
    Stash,
    Stale,
    /// An agent lowers the guard itself. This rule has no setting.
    Consent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Level {
    #[strum(serialize = "off", serialize = "false")]
    Off,
    Warn,
    Ask,
    Deny,
}

impl Rule {
    pub fn usual_level(self) -> Level {
        if self == Self::Stale {
            Level::Warn
        } else {
            Level::Ask
        }
    }

    pub fn level(self, settings: &Settings) -> Result<Level> {
        let key = format!("wt-guard.{self}");
        match settings.text(&key) {
            Some(value) if self != Self::Consent => value
                .trim()
                .parse()
                .map_err(|_| bad_value(&key, value.as_bytes(), "write deny, ask, warn or off")),
            _ => Ok(self.usual_level()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// A rule gives the most that a finding deserves. The rule's setting may then lower it.
    pub level: Level,
    pub topic: Topic,
    pub path: PathBuf,
    /// What would happen, or what is the case, as a sentence with no capital and no full stop.
    pub what: String,
    /// Whole sentences. A command in them stands on a line of its own.
    pub way_out: String,
    pub common_dir: Option<PathBuf>,
}

impl Finding {
    /// Two findings of a rule are about the same thing if they have the same `path` and `detail`.
    pub fn new(rule: Rule, path: &Path, detail: &str, what: String, way_out: String) -> Self {
        let topic = Topic::new(&format!("{rule} {} {detail}", show(path)));
        Self {
            rule,
            level: Level::Deny,
            topic,
            path: path.into(),
            what,
            way_out,
            common_dir: None,
        }
    }

    pub fn at_most(mut self, level: Level) -> Self {
        self.level = self.level.min(level);
        self
    }

    pub fn explanation(&self) -> String {
        format!("({}): {}.\n{}", self.rule, self.what, self.way_out)
    }

    pub fn warning(&self) -> String {
        format!("git wt-guard {}", self.explanation())
    }

    pub fn event(&self, kind: EventKind, hook: &HookCall, now: Timestamp) -> Event {
        Event {
            rule: Some(self.rule.to_string()),
            path: Some(for_json(&self.path)),
            hint: Some(self.way_out.clone()),
            common_dir: self.common_dir.clone(),
            ..Event::of(kind, hook, self.what.clone(), now)
        }
    }
}
