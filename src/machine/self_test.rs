//! Runs the hook's command as an agent would, before it goes into any settings.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use crate::agents;
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::write;
use crate::text::show_bytes;

/// It leaves no event and sends no notice.
pub fn run(command: &str) -> Result<()> {
    let scratch = write::scratch_folder()?;
    require_answer(command, scratch.path(), ".claude/worktrees/probe/file", 2)?;
    require_answer(command, scratch.path(), "file", 0)
}

fn require_answer(command: &str, folder: &Path, target: &str, status: i32) -> Result<()> {
    let payload = folder.join("payload");
    write::replace(&payload, agents::sample_write(folder, target)?.as_bytes())?;
    let output = Command::new("/bin/sh")
        .args(["-c", command])
        .env("XDG_STATE_HOME", folder)
        .env("GIT_CONFIG_PARAMETERS", "'wt-guard.notify'=''")
        .stdin(File::open(&payload).at("read", &payload)?)
        .output()
        .cannot("test the hook")?;
    if output.status.code() == Some(status) {
        return Ok(());
    }
    let said = show_bytes(output.stderr.trim_ascii());
    Err(Error::new(format!(
        "`{command}` failed its test ({}): {said}",
        output.status
    ))
    .hint(Hint::NoSettingsChanged))
}
