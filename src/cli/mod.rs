//! Start-up: the command line, the check for git, and the turn from an error to an exit code.

mod completions;
mod man;
mod manual;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use serde_json::json;

use crate::error::{Error, Result};
use crate::git::repo::Repo;
use crate::git::run::require_git;
use crate::git::settings::Settings;
use crate::ui::{Flags, Ui, error_json};
use crate::{alternates, fresh, guard, prune};

/// Runs `git fresh` with this process's arguments.
pub fn git_fresh() -> ExitCode {
    start(fresh::run)
}

/// Runs `git wt-guard` with this process's arguments.
pub fn git_wt_guard() -> ExitCode {
    // The hook runs before every edit, so it skips the parser and the check for git.
    if std::env::args_os().skip(1).eq(["hook"]) {
        return guard::hook().into();
    }
    start(guard::run)
}

/// Runs `git wt-prune` with this process's arguments.
pub fn git_wt_prune() -> ExitCode {
    start(prune::run)
}

/// Runs `git alternates-fix` with this process's arguments.
pub fn git_alternates_fix() -> ExitCode {
    start(alternates::run)
}

/// A command's own arguments, with those that all four share.
fn command<A: CommandFactory>() -> clap::Command {
    let install =
        clap::arg!(--"install-manual" [PREFIX] "Install the man pages and shell completions of all four commands")
            .value_parser(clap::value_parser!(PathBuf))
            .value_hint(clap::ValueHint::DirPath);
    let command = Flags::augment_args(A::command())
        .arg(install)
        .version(env!("CARGO_PKG_VERSION"));
    let typed = command.get_name().replacen('-', " ", 1);
    command
        .bin_name(typed)
        .disable_help_subcommand(true)
        .args_override_self(true)
        .max_term_width(100)
}

fn start<A: Parser>(run: fn(A, &mut Ui) -> Result<u8>) -> ExitCode {
    let parsed = command::<A>().try_get_matches().and_then(|matches| {
        let install = matches
            .contains_id("install-manual")
            .then(|| matches.get_one::<PathBuf>("install-manual").cloned());
        Ok((
            A::from_arg_matches(&matches)?,
            Flags::from_arg_matches(&matches)?,
            install,
        ))
    });
    let (args, flags, install) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refuse(&error),
    };

    let mut ui = Ui::new(flags);
    let outcome = match install {
        Some(prefix) => manual::install(prefix, &ui),
        None => require_git().and_then(|()| {
            // A fault in the repository here is for the command to report, if it concerns the command at all.
            let settings = Repo::discover(None)
                .and_then(|repo| repo.settings())
                .or_else(|_| Settings::load(None))?;
            ui.configure(&settings)?;
            run(args, &mut ui)
        }),
    };
    outcome.unwrap_or_else(|error| fail(&ui, &error)).into()
}

fn fail(ui: &Ui, error: &Error) -> u8 {
    ui.error(error);
    report_as_json(ui, error);
    error.exit
}

fn report_as_json(ui: &Ui, error: &Error) {
    ui.json(|| json!({"ok": false, "exit": error.exit, "error": error_json(error)}));
}

/// Prints the help, the version or a usage error.
fn refuse(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let ours: Vec<OsString> = std::env::args_os().take_while(|arg| arg != "--").collect();
    let ui = Ui::new(Flags {
        json: ours.contains(&"--json".into()),
        ..Flags::default()
    });
    // Git turns `--help` into a man lookup, which finds nothing until the manual is installed.
    let text = error.to_string().replace("'--help'", "'-h'");
    ui.event(text.trim_end());
    let first_paragraph = text
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let error = Error::usage(
        first_paragraph
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
    )
    .hint("see `-h`");
    report_as_json(&ui, &error);
    error.exit.into()
}
