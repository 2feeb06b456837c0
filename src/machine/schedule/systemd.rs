//! A timer and its service among the user's own units.

use std::path::PathBuf;

use super::job::Job;
use super::tool;
use crate::error::{Error, Hint, Result};
use crate::sys::paths;

const TIMER: &str = "git-upkeep.timer";
const NOTICE: &str = "# `git upkeep setup` wrote this file, and replaces it when it is run again.";

/// Whether the user has a manager that answers.
pub fn is_available() -> bool {
    tool::run("systemctl", &["--user", "list-timers"]).is_ok()
}

pub fn files(job: &Job) -> Result<Vec<(PathBuf, String)>> {
    let folder = paths::from_variable_or_home("XDG_CONFIG_HOME", ".config")
        .ok_or_else(|| Error::new("there is no home folder").hint(Hint::SetHome))?
        .join("systemd/user");
    let command: Vec<_> = job.words().into_iter().map(quote_for_systemd).collect();
    // The service has no sandbox, which would hide the processes and folders that it has to see.
    let service = format!(
        "{NOTICE}\n\
         [Unit]\n\
         Description=Prune finished worktrees and audit repositories\n\n\
         [Service]\n\
         Type=oneshot\n\
         ExecStart={}\n\
         Nice=10\n\
         # The audit exits 1 when it has found a fault, which is no failure of this service.\n\
         SuccessExitStatus=1\n",
        command.join(" ")
    );
    let timer = format!(
        "{NOTICE}\n\
         [Unit]\n\
         Description=Run git-upkeep.service each hour\n\n\
         [Timer]\n\
         OnCalendar=*-*-* *:{:02}:00\n\
         Persistent=true\n\n\
         [Install]\n\
         WantedBy=timers.target\n",
        job.minute
    );
    Ok(vec![
        (folder.join("git-upkeep.service"), service),
        (folder.join(TIMER), timer),
    ])
}

fn quote_for_systemd(word: &str) -> String {
    let mut quoted = String::from('"');
    for c in word.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            // These would start a specifier and a variable.
            '%' | '$' => quoted.extend([c, c]),
            other => quoted.push(other),
        }
    }
    quoted + "\""
}

pub fn start() -> Result<()> {
    tool::run("systemctl", &["--user", "daemon-reload"])?;
    tool::run("systemctl", &["--user", "enable", "--now", TIMER])
}

pub fn stop() -> Result<()> {
    tool::run("systemctl", &["--user", "disable", "--now", TIMER])
}
