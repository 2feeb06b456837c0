//! Tells `wt-guard.notify` of the faults that the last scheduled audit did not have.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::report::{News, StatusReport};
use crate::error::{Cannot, Error, Hint, Result};
use crate::health::finding::Finding;
use crate::machine::notifier;
use crate::sys::access::Sharing;
use crate::sys::stored::{self, StoredPath};
use crate::sys::{child, write};
use crate::text::{ReportPath, brief, count};

/// We wait for the command, since a scheduler may end all that a job leaves running.
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Told {
    /// Each is a kind and a path.
    faults: BTreeSet<(String, StoredPath)>,
}

/// It starts with the keys of a denial, so that one script can read both.
#[derive(Serialize)]
struct Alarm<'a> {
    time: Timestamp,
    event: &'static str,
    path: &'a ReportPath,
    message: String,
    hint: &'a Option<Hint>,
    findings: &'a [Finding],
}

pub fn raise_alarm(report: &mut StatusReport) {
    let file = stored::user_state_folder().map(|folder| folder.join("faults.json"));
    // If the list cannot be read, a fault is told once more.
    let told: Told = file
        .clone()
        .and_then(|file| stored::load(&file))
        .ok()
        .flatten()
        .unwrap_or_default();
    let key = |finding: &Finding| (finding.kind.to_string(), finding.path.to_path_buf().into());
    let faults = report.findings.iter().filter(|finding| finding.is_fault());
    let new: Vec<_> = faults
        .clone()
        .filter(|fault| !told.faults.contains(&key(fault)))
        .cloned()
        .collect();
    let present = Told {
        faults: faults.map(key).collect(),
    };
    // After a failure the list stays as it was, so the next run tries again.
    let outcome = notify(&new, report.now).and_then(|()| {
        if present == told {
            Ok(())
        } else {
            save(&present, file?)
        }
    });
    report.news = Some(News {
        faults: new,
        failure: outcome.err(),
    });
}

fn save(told: &Told, file: PathBuf) -> Result<()> {
    write::make_private_folder(&stored::user_state_folder()?)?;
    stored::save(&file, told, Sharing::Umask)
}

/// Only the user's own setting counts. A repository that is merely below a root must not have a command run each hour.
fn notify(faults: &[Finding], now: Timestamp) -> Result<()> {
    let Some(first) = faults.first() else {
        return Ok(());
    };
    let Some(mut command) = notifier::command(None)? else {
        return Ok(());
    };
    let mut message = format!("{} {}: {}", first.kind, first.path, first.message);
    if faults.len() > 1 {
        message += &format!(" (and {})", count(faults.len() - 1, "more new fault"));
    }
    let alarm = Alarm {
        time: now,
        event: "fault",
        path: &first.path,
        message,
        hint: &first.hint,
        findings: faults,
    };
    let output = child::feed_within(&mut command, &stored::to_line(&alarm)?, TIME_LIMIT)
        .cannot("start wt-guard.notify")?;
    match output {
        Some(output) if output.status.success() => Ok(()),
        Some(output) => {
            let said = brief(&String::from_utf8_lossy(&output.stderr), 300);
            Err(Error::new(format!(
                "wt-guard.notify failed ({}): {said}",
                output.status
            )))
        }
        None => Err(Error::new("wt-guard.notify has not ended within a minute")),
    }
}
