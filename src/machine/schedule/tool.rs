//! Runs a scheduler's own program.

use std::ffi::OsStr;
use std::process::{Command, Output};
use std::time::Duration;

use crate::error::{Cannot, Error, ErrorKind, Result};
use crate::sys::child;
use crate::text::{brief, show_bytes};

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Runs it for a caller that judges the outcome itself.
pub fn output(program: &str, arguments: &[&OsStr]) -> Result<Output> {
    let mut command = Command::new(program);
    command.args(arguments).env("LC_ALL", "C").current_dir("/");
    let output =
        child::output_within(&mut command, Some(TIME_LIMIT)).cannot(&format!("run {program}"))?;
    output.ok_or_else(|| Error::of_kind(ErrorKind::TimedOut, format!("{program} does not answer")))
}

pub fn run(program: &str, arguments: &[impl AsRef<OsStr>]) -> Result<()> {
    let arguments: Vec<_> = arguments.iter().map(AsRef::as_ref).collect();
    let output = output(program, &arguments)?;
    if output.status.success() {
        return Ok(());
    }
    Err(failure(program, &output))
}

pub fn failure(program: &str, output: &Output) -> Error {
    let said = brief(&String::from_utf8_lossy(&output.stderr), 300);
    Error::new(format!(
        "{program} failed ({}): {}",
        output.status,
        show_bytes(said.as_bytes())
    ))
}
