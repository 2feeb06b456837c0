//! The user's own command, which `run` and `test` start.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use crate::error::{Error, ErrorKind, Hint, Result};
use crate::sys::child;

pub fn command(words: &[OsString], folder: &Path) -> Result<Command> {
    let Some((program, arguments)) = words.split_first() else {
        return Err(Error::usage("no command was given after --"));
    };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(folder)
        .env("PWD", folder);
    Ok(command)
}

/// Gives the command's exit status.
pub fn run_to_end(command: &mut Command) -> Result<u8> {
    child::run_to_end(command).map_err(|cause| {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound => ErrorKind::ProgramNotFound,
            _ => ErrorKind::ProgramNotRunnable,
        };
        let error = Error::at("start", command.get_program().as_ref(), cause);
        error.with_kind(kind).hint(Hint::ProgramStartsAtRoot)
    })
}
