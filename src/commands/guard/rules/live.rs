//! `live`: a command removes or moves a linked worktree that a process uses.

use std::path::Path;

use bstr::ByteSlice;

use super::finding::{Finding, Rule};
use super::situation::Situation;
use crate::error::{Error, Result};
use crate::sys::process::ProcessTable;
use crate::text::cite;
use crate::worktree::users::{self, UsedWorktree};

const MOST_USERS_NAMED: usize = 3;

pub fn applies(situation: &Situation) -> bool {
    situation.folders_that_go().next().is_some()
}

pub fn examine(situation: &Situation) -> Result<Vec<Finding>> {
    let processes = ProcessTable::read_without(runs_our_hook)
        .ok_or_else(|| Error::new("this host has no process table"))?;
    let nearby = situation
        .here
        .as_ref()
        .map(|here| here.dirs.common_dir.as_path());
    let mut findings = Vec::new();
    for (folder, verb) in situation.folders_that_go() {
        findings.extend(
            users::at_stake(folder, nearby, &processes)?
                .iter()
                .map(|used| judge(used, folder, verb)),
        );
    }
    Ok(findings)
}

/// The shell that starts a hook stands where the agent's shell does, and is gone before the command runs.
fn runs_our_hook(arguments: &[Vec<u8>]) -> bool {
    let line = arguments.join(&b' ');
    line.contains_str("wt-guard hook") || line.contains_str("wt-guard' hook")
}

fn judge(used: &UsedWorktree, folder: &Path, verb: &str) -> Finding {
    let worktree = cite(&used.root);
    let object = if used.root == folder {
        format!("the worktree {worktree}")
    } else if used.root.starts_with(folder) {
        format!("{}, and with it the worktree {worktree}", cite(folder))
    } else {
        format!(
            "{}, without which git does not work in the worktree {worktree}",
            cite(folder)
        )
    };
    let named = used.users.iter().take(MOST_USERS_NAMED);
    let users: Vec<_> = named
        .map(|user| format!("pid {} ({}) {}", user.pid, cite(&user.command), user.hold))
        .collect();
    let what = format!(
        "this command would {verb} {object}, which is in use: {}",
        users.join("; ")
    );
    let way_out = "Leave it until nothing uses it, even if that is this very conversation. Do not end a process that \
                   you did not start. `git wt-prune` removes a finished worktree once it is idle.";
    Finding::new(Rule::Live, &used.root, "", what, way_out.into())
}
