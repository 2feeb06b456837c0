//! A launch agent of the user's, on a Mac.

use std::path::{Path, PathBuf};

use super::job::Job;
use super::tool;
use crate::error::{Error, Hint, Result};
use crate::sys::{access, paths};

const LABEL: &str = "git-upkeep";

pub fn files(job: &Job) -> Result<Vec<(PathBuf, String)>> {
    let home =
        paths::home().ok_or_else(|| Error::new("there is no home folder").hint(Hint::SetHome))?;
    let mut words = String::new();
    for word in job.words() {
        let text = word
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        words += &format!("    <string>{text}</string>\n");
    }
    let plist = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{words}  </array>
  <key>StartCalendarInterval</key>
  <dict>
    <key>Minute</key>
    <integer>{}</integer>
  </dict>
  <key>ProcessType</key>
  <string>Background</string>
</dict>
</plist>
"#,
        job.minute
    );
    Ok(vec![(
        home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        plist,
    )])
}

fn domain() -> String {
    format!("gui/{}", access::our_user())
}

pub fn start(plist: &Path) -> Result<()> {
    stop();
    tool::run(
        "launchctl",
        &[Path::new("bootstrap"), Path::new(&domain()), plist],
    )
}

/// This fails for a job that is not loaded, which is then as we want it.
pub fn stop() {
    let _ = tool::run("launchctl", &["bootout", &format!("{}/{LABEL}", domain())]);
}
