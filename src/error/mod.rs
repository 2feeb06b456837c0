//! The one error type: what went wrong, of which kind, because of what, and what to do next.

mod command;
mod hint;

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

pub use command::{Arguments, GitAt, RecoveryCommand, UndoCommand};
pub use hint::Hint;

use crate::text::show;

pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// What callers may decide by. They never look at a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorKind {
    /// The command line makes no sense.
    Usage,
    /// A revision that the user named is no commit.
    NoSuchCommit,
    NotARepository,
    /// Git refuses the repository, because another user owns it.
    Untrusted,
    /// Git ran and failed.
    Git,
    /// A remote did not answer in time.
    TimedOut,
    DiskFull,
    PermissionDenied,
    /// The program that the user asked us to run is not there.
    ProgramNotFound,
    /// That program is there, and cannot be started.
    ProgramNotRunnable,
    Other,
}

#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    hints: Vec<Hint>,
}

impl Error {
    pub fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        let hints = match kind {
            ErrorKind::DiskFull => vec![Hint::FreeDiskSpace],
            ErrorKind::PermissionDenied => vec![Hint::RunAsOwner],
            _ => Vec::new(),
        };
        Self {
            kind,
            message: message.into(),
            source: None,
            hints,
        }
    }

    pub fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Other, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Usage, message)
    }

    /// Makes "cannot `what`: cause", of the kind that the system gave for the cause.
    pub fn cannot(what: &str, source: impl Into<Source>) -> Self {
        let source = source.into();
        Self::of_kind(kind_of(source.as_ref()), format!("cannot {what}")).caused_by(source)
    }

    /// Makes "cannot `verb` `path`: cause".
    pub fn at(verb: &str, path: &Path, source: impl Into<Source>) -> Self {
        Self::cannot(&format!("{verb} {}", show(path)), source)
    }

    pub fn caused_by(mut self, source: impl Into<Source>) -> Self {
        self.source = Some(source.into().into());
        self
    }

    /// Makes this the cause of a wider error, which keeps its kind and its hints.
    pub fn wrap(self, message: impl Into<String>) -> Self {
        Self {
            kind: self.kind,
            message: message.into(),
            hints: self.hints.clone(),
            source: Some(Arc::new(self)),
        }
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    pub fn hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn hints(&self) -> &[Hint] {
        &self.hints
    }

    /// Gives the cause in words, without what we were doing.
    pub fn cause(&self) -> String {
        let Some(source) = &self.source else {
            return self.message.clone();
        };
        // The number of a system error says nothing that its text does not.
        let mut cause = source.to_string();
        if let Some(number) = cause.find(" (os error ") {
            cause.truncate(number);
        }
        cause
    }

    pub fn exit_status(&self) -> u8 {
        match self.kind {
            ErrorKind::Usage | ErrorKind::NoSuchCommit => 2,
            ErrorKind::ProgramNotRunnable => 126,
            ErrorKind::ProgramNotFound => 127,
            _ => 1,
        }
    }
}

fn kind_of(source: &(dyn std::error::Error + 'static)) -> ErrorKind {
    let system_error = std::iter::successors(Some(source), |error| error.source())
        .find_map(|error| error.downcast_ref::<io::Error>());
    match system_error.map(io::Error::kind) {
        Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => ErrorKind::DiskFull,
        Some(io::ErrorKind::PermissionDenied) => ErrorKind::PermissionDenied,
        _ => ErrorKind::Other,
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Some(_) => write!(f, "{}: {}", self.message, self.cause()),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        struct Fields<'a> {
            message: String,
            hints: &'a [Hint],
        }
        let fields = Fields {
            message: self.to_string(),
            hints: &self.hints,
        };
        fields.serialize(serializer)
    }
}

/// Turns another library's error into ours, saying what we were doing.
pub trait Cannot<T> {
    /// See [`Error::cannot`].
    fn cannot(self, what: &str) -> Result<T>;
    /// See [`Error::at`].
    fn at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<Source>> Cannot<T> for Result<T, E> {
    fn cannot(self, what: &str) -> Result<T> {
        self.map_err(|source| Error::cannot(what, source))
    }

    fn at(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::at(verb, path, source))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kind_comes_from_the_source_and_never_from_the_words() {
        let full = Error::cannot("write", io::Error::from(io::ErrorKind::StorageFull));
        let wrapped = full.wrap("cannot remove it");
        assert_eq!(wrapped.kind(), ErrorKind::DiskFull);
        assert_eq!(wrapped.hints(), [Hint::FreeDiskSpace]);

        let lookalike = Error::cannot("read", "the file 'No space left' is odd");
        assert_eq!(lookalike.kind(), ErrorKind::Other);
        assert!(lookalike.hints().is_empty());
    }
}
