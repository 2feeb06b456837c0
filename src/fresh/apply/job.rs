//! `run`: one job at a time, checked before and after.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::with_lock;
use crate::error::{Context, Error, Result};
use crate::fresh::args::{Check, CheckArgs};
use crate::fresh::finding::Verdict;
use crate::fresh::survey::{self, Checkout, ghosts};
use crate::fresh::{inputs, plan, report};
use crate::git::run::forget_caller;
use crate::git::status::Status;
use crate::sys::duration::Duration;
use crate::sys::lock::TOKEN_VARIABLE;
use crate::sys::{child, paths};
use crate::ui::Ui;

pub fn run(
    checkout: &Checkout,
    args: &CheckArgs,
    wait: Duration,
    words: &[OsString],
    ui: &Ui,
) -> Result<u8> {
    let inputs = inputs::read(checkout, args, false, ui)?;
    // Only the program is named: its arguments may hold secrets, and others can read the lock.
    let program = words
        .first()
        .map(|word| word.to_string_lossy())
        .unwrap_or_default();
    with_lock(checkout, &format!("run -- {program}"), wait, ui, |lock| {
        let facts = survey::facts(checkout, args, &inputs, ui)?;
        let mut verdict = plan::judge(&facts, args);
        if verdict.exit() != 0 || ui.flags.dry_run {
            return Ok(report::verdict(&verdict, ui));
        }
        if !ui.flags.json {
            report::verdict(&verdict, ui);
        }
        let old: HashSet<_> = match args.wants(Check::Dirty) {
            true => HashSet::new(),
            false => ghosts::new_files(&Status::read(&checkout.repo)?)
                .into_iter()
                .map(Path::to_owned)
                .collect(),
        };

        let mut command = command(words, &checkout.start)?;
        if args.root.is_some() {
            forget_caller(&mut command);
        }
        if let Some(lock) = lock {
            let outer = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
            command.env(TOKEN_VARIABLE, format!("{outer} {}", lock.token).trim());
        }
        let status = finish(&mut command)?;

        let found = match args.wants(Check::Planned) {
            true => plan::judge_ghosts(&ghosts::after(checkout, facts.head, &old, &inputs)?, args),
            false => Vec::new(),
        };
        let after = Verdict {
            findings: found,
            ..Verdict::default()
        };
        let exit = if after.exit() == 0 {
            status
        } else {
            after.exit()
        };
        if ui.flags.json {
            verdict.findings.extend(after.findings);
            report::verdict_with(
                &verdict,
                json!({"ok": exit == 0, "exit": exit, "command_exit": status}),
                ui,
            );
        } else {
            report::findings(&after, ui);
        }
        Ok(exit)
    })
}

pub fn command(words: &[OsString], dir: &Path) -> Result<Command> {
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| Error::usage("no command was given after --"))?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(dir).env("PWD", dir);
    Ok(command)
}

/// The command's exit status; 127 or 126 if it cannot start, as in a shell.
pub fn finish(command: &mut Command) -> Result<u8> {
    child::run_to_end(command).or_else(|cause| {
        let exit = if cause.kind() == std::io::ErrorKind::NotFound {
            127
        } else {
            126
        };
        let program = paths::show(command.get_program().as_ref());
        Err(cause)
            .cannot(&format!("start {program}"))
            .map_err(|error| Error {
                exit,
                ..error.hint("a relative path starts at ROOT")
            })
    })
}
