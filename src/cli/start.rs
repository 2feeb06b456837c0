//! The entry points: from this process's arguments to its exit status.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches, Parser};

use super::definition::{self, Flags, INSTALL_MANUAL};
use super::driver::Driver;
use super::manual::InstallManual;
use super::{dispatch, output};
use crate::agents::Features;
use crate::commands::guard::{BUILD_HISTORY, build_history};
use crate::error::{Cannot, Error, Hint, Result};
use crate::sys::clock::Clock;
use crate::sys::runtime;
use crate::ui::{Style, Ui};

/// Runs `git fresh` with this process's arguments.
pub fn git_fresh() -> ExitCode {
    start(dispatch::fresh).into()
}

/// Runs `git wt-guard` with this process's arguments.
pub fn git_wt_guard() -> ExitCode {
    start_guard().into()
}

/// As [`git_wt_guard`], for a C `main`. This is for our own binary alone, and may change in any release.
pub fn git_wt_guard_without_runtime() -> ! {
    /// The status that Rust gives a panic.
    const PANICKED: u8 = 101;
    let status = match runtime::prepare_streams().cannot("open /dev/null for a closed stream") {
        Ok(()) => std::panic::catch_unwind(start_guard).unwrap_or(PANICKED),
        Err(error) => {
            Ui::new(Style::default()).error(&error);
            // The agents let a call through on any failure but exit 2.
            2
        }
    };
    // Unlike a return to C, this flushes stdout.
    std::process::exit(status.into())
}

/// Runs `git wt-prune` with this process's arguments.
pub fn git_wt_prune() -> ExitCode {
    start(dispatch::prune).into()
}

/// Runs `git alternates-fix` with this process's arguments.
pub fn git_alternates_fix() -> ExitCode {
    start(dispatch::alternates).into()
}

/// Runs `git upkeep` with this process's arguments.
pub fn git_upkeep() -> ExitCode {
    start(dispatch::upkeep).into()
}

fn start_guard() -> u8 {
    // The hook runs before every edit, so it skips the parser and the questions to git.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    match &words[..] {
        [verb, flags @ ..]
            if verb == "hook"
                && let Some(features) = Features::of_flags(flags) =>
        {
            dispatch::hook(features, Clock::SYSTEM)
        }
        [verb, common_dir, head] if verb == BUILD_HISTORY => {
            // Nobody waits for this process, or reads what it says.
            u8::from(build_history(common_dir.as_ref(), head.as_encoded_bytes()).is_err())
        }
        _ => start(dispatch::guard),
    }
}

fn start<A: Parser>(dispatch: fn(A, &mut Driver) -> Result<u8>) -> u8 {
    let (matches, args, flags) = match parse::<A>() {
        Ok(parsed) => parsed,
        Err(error) => return refuse(&error),
    };
    let mut ui = Ui::new(flags.style());
    let outcome = if matches.contains_id(INSTALL_MANUAL) {
        let prefix = matches.get_one::<PathBuf>(INSTALL_MANUAL).cloned();
        Driver::without_git(flags, &mut ui, Clock::SYSTEM).perform(InstallManual { prefix })
    } else {
        Driver::new(flags, &mut ui, Clock::SYSTEM)
            .and_then(|mut driver| dispatch(args, &mut driver))
    };
    outcome.unwrap_or_else(|error| output::fail(&error, &ui))
}

fn parse<A: Parser>() -> Result<(ArgMatches, A, Flags), clap::Error> {
    let matches = match definition::command::<A>().try_get_matches() {
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            definition::command_for_help::<A>().try_get_matches()
        }
        parsed => parsed,
    }?;
    let args = A::from_arg_matches(&matches)?;
    let flags = Flags::from_arg_matches(&matches)?;
    Ok((matches, args, flags))
}

/// Prints the help, the version or a usage error.
fn refuse(error: &clap::Error) -> u8 {
    if !error.use_stderr() {
        let _ = error.print();
        return 0;
    }
    let mut our_words = std::env::args_os().take_while(|word| word != "--");
    let ui = Ui::new(Style {
        json: our_words.any(|word| word == "--json"),
        ..Style::default()
    });
    // Git turns `--help` into a man lookup, which finds nothing until the manual is installed.
    let text = error.to_string().replace("'--help'", "'-h'");
    ui.stderr_line(text.trim_end());

    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    let words: Vec<_> = first_paragraph
        .trim_start_matches("error: ")
        .split_whitespace()
        .collect();
    output::fail_in_json(&Error::usage(words.join(" ")).hint(Hint::SeeHelp), &ui)
}
