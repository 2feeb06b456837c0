//! The setting that keeps the hook from saving checkpoints in a repository.

use crate::error::Result;
use crate::git::settings::Settings;

pub fn are_turned_off(settings: &Settings) -> Result<bool> {
    const KEY: &str = "wt-guard.checkpoints";
    Ok(settings.bytes(KEY).is_some() && !settings.is_on(KEY)?)
}
