//! The one error type: what went wrong, and what to do next.

use std::fmt::{self, Display};
use std::path::Path;

use crate::sys::paths::show;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error {
    pub exit: u8,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    /// Something failed: exit 1.
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            exit: 1,
            message: message.into(),
            hints: Vec::new(),
        }
    }

    /// The caller asked for something that makes no sense: exit 2.
    pub fn usage(message: impl Into<String>) -> Self {
        Self {
            exit: 2,
            ..Self::new(message)
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Turns a foreign error into ours, saying what we were doing.
pub trait Context<T> {
    /// "cannot `what`: cause"
    fn cannot(self, what: &str) -> Result<T>;
    /// "cannot `verb` `path`: cause"
    fn at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, what: &str) -> Result<T> {
        self.map_err(|cause| explain(what, &cause))
    }

    fn at(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| explain(&format!("{verb} {}", show(path)), &cause))
    }
}

fn explain(what: &str, cause: &dyn Display) -> Error {
    let cause = cause.to_string();
    let cause = cause.split(" (os error ").next().unwrap_or_default();
    let error = Error::new(format!("cannot {what}: {cause}"));
    if cause.contains("No space left") || cause.contains("quota exceeded") {
        error.hint("free some disk space and run the command again")
    } else if cause.contains("Permission denied") {
        error.hint("run the command as the owner, or grant access")
    } else {
        error
    }
}
