//! The user's `wt-guard.notify`: a shell command that is told of each denial and of each new fault.

use std::path::Path;
use std::process::Command;

use crate::error::Result;
use crate::git::config_files;
use crate::git::layout::{Dirs, home_of};
use crate::sys::paths;

/// Gives `None` if none is set. The setting of the repository at `common_dir` outranks the user's.
pub fn command(common_dir: Option<&Path>) -> Result<Option<Command>> {
    let repo = common_dir.and_then(Dirs::of);
    let settings = config_files::read_about("wt-guard", repo.as_ref())?;
    let script = settings.bytes("wt-guard.notify").unwrap_or_default();
    if script.is_empty() {
        return Ok(None);
    }
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(paths::from_bytes(&script));
    // Our own directory may be gone.
    command.current_dir(common_dir.map_or(Path::new("/"), home_of));
    Ok(Some(command))
}
