//! What has become of one thing that we install, such as an agent's hook.

use serde::Serialize;

use crate::error::Result;
use crate::text::Tense;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Install,
    Uninstall,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Installed,
    #[strum(to_string = "would install")]
    WouldInstall,
    Removed,
    #[strum(to_string = "would remove")]
    WouldRemove,
    Unchanged,
    Failed,
}

impl Action {
    pub fn of(changes: &Result<bool>, direction: Direction, tense: Tense) -> Self {
        match (changes, direction) {
            (Err(_), _) => Self::Failed,
            (Ok(false), _) => Self::Unchanged,
            (Ok(true), Direction::Install) => tense.pick(Self::Installed, Self::WouldInstall),
            (Ok(true), Direction::Uninstall) => tense.pick(Self::Removed, Self::WouldRemove),
        }
    }
}
