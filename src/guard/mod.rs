//! `git wt-guard`: no write into a worktree that is not really there, and a way back.

mod apply;
mod args;
mod check;
mod events;
mod hook;
mod json;
mod memory;
mod survey;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use args::Args;
use args::{CheckArgs, Verb};
pub use hook::run as hook;

use crate::error::{Error, Result};
use crate::sys::paths;
use crate::ui::Ui;

pub fn run(args: Args, ui: &mut Ui) -> Result<u8> {
    match args.verb {
        None => check::run(&args.check, ui),
        Some(_) if args.check != CheckArgs::default() => {
            Err(Error::usage("paths and the check's options go after the verb").hint("see `-h`"))
        }
        Some(Verb::Check(args)) => check::run(&args, ui),
        Some(Verb::Hook) => Ok(hook()),
        Some(Verb::Install(args)) => apply::install::run(&args, true, ui),
        Some(Verb::Uninstall(args)) => apply::install::run(&args, false, ui),
        Some(Verb::Add {
            path,
            branch,
            start,
        }) => apply::add::run(&real(&path)?, branch.as_deref(), start.as_deref(), ui),
        Some(Verb::Restore { path, branch }) => {
            apply::restore::run(&real(&path)?, branch.as_deref(), ui)
        }
        Some(Verb::Log) => events::show(ui),
    }
}

/// Where our caller stands. That is often a folder that is gone, whose name only the shell still knows.
fn start_dir() -> Result<&'static Path> {
    static START: OnceLock<Result<PathBuf>> = OnceLock::new();
    let by_shell = |gone| {
        // gix opens nothing from a directory that is gone.
        let _ = std::env::set_current_dir("/");
        std::env::var_os("PWD")
            .map(PathBuf::from)
            .filter(|dir| dir.is_absolute())
            .ok_or(gone)
    };
    START
        .get_or_init(|| paths::cwd().or_else(by_shell))
        .as_deref()
        .map_err(Error::clone)
}

fn real(path: &Path) -> Result<PathBuf> {
    let start = start_dir();
    Ok(paths::resolve(&if path.is_absolute() {
        path.to_owned()
    } else {
        start?.join(path)
    }))
}

/// Where we keep what must outlive every path to its repository.
fn state_dir() -> Result<PathBuf> {
    let state = paths::xdg("XDG_STATE_HOME", ".local/state");
    Ok(state
        .ok_or_else(|| Error::new("there is no home folder").hint("set HOME or XDG_STATE_HOME"))?
        .join("git-upkeep"))
}
