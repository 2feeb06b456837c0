//! The one runner of the git executable. It reads git's complaints, to give each a kind.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::ids::{ObjectId, parse_id};
use crate::error::{Cannot, Error, ErrorKind, Hint, Result};
use crate::sys::{child, paths};
use crate::text::show_bytes;

/// Variables that would aim git at the caller's repository, or change how it reads our arguments.
/// `GIT_CONFIG_PARAMETERS` and `GIT_CONFIG_COUNT` pass, as they do between git's own commands.
const NOT_INHERITED: [&str; 19] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Makes a command forget which repository our caller was in.
pub fn forget_caller(command: &mut Command) {
    for variable in NOT_INHERITED {
        command.env_remove(variable);
    }
}

pub struct Git {
    command: Command,
    input: Vec<u8>,
    verb: String,
}

/// A run of git that has ended, well or not.
pub struct Finished<T = Vec<u8>> {
    verb: String,
    status: ExitStatus,
    pub stdout: T,
    pub stderr: Vec<u8>,
}

impl Git {
    /// Git in `folder`, unable to prompt, fetch lazily, refresh an index in passing or start maintenance.
    pub fn at(folder: &Path) -> Self {
        Self::with_users_settings(folder).config(&[
            "color.ui=false",
            "core.fsmonitor=",
            "gc.auto=0",
            "maintenance.auto=false",
            "submodule.recurse=false",
        ])
    }

    /// As [`Git::at`] with no setting of ours, for asking what the user's are.
    pub fn with_users_settings(folder: &Path) -> Self {
        let mut command = Command::new("git");
        forget_caller(&mut command);
        command.current_dir(folder).envs([
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("LC_ALL", "C"),
        ]);
        Self {
            command,
            input: Vec::new(),
            verb: String::new(),
        }
    }

    /// Adds settings for this call. They have to come before the verb.
    pub fn config(mut self, settings: &[&str]) -> Self {
        for setting in settings {
            self.command.args(["-c", setting]);
        }
        self
    }

    /// As [`Self::config`] with the value in a variable, for a key that may have `=` in it.
    pub fn config_from(mut self, key: &str, variable: &str) -> Self {
        self.command.arg(format!("--config-env={key}={variable}"));
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for arg in args {
            if self.verb.is_empty() {
                self.verb = arg.as_ref().to_string_lossy().into();
            }
            self.command.arg(arg);
        }
        self
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets a checkout in a partial clone fetch the files that it needs.
    pub fn may_fetch(mut self) -> Self {
        self.command.env_remove("GIT_NO_LAZY_FETCH");
        self
    }

    /// Works on another index, and writes nothing of it into the repository.
    pub fn scratch_index(self, index: &Path) -> Self {
        self.env("GIT_INDEX_FILE", index)
            .config(&["core.splitIndex=false", "core.hooksPath=/dev/null"])
    }

    /// Reads objects from these folders too, whatever the alternates file says.
    pub fn borrowing_from(self, stores: &[PathBuf]) -> Self {
        // With every byte in octal, not even a colon in a name can end an entry.
        let quote = |store: &PathBuf| {
            let octal: String = paths::bytes(store)
                .iter()
                .map(|byte| format!("\\{byte:03o}"))
                .collect();
            format!("\"{octal}\"")
        };
        let entries: Vec<_> = stores.iter().map(quote).collect();
        self.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", entries.join(":"))
    }

    /// Writes new objects into `store`, and reads those of `others` too.
    pub fn writing_objects_to(self, store: &Path, others: &[PathBuf]) -> Self {
        self.env("GIT_OBJECT_DIRECTORY", store)
            .borrowing_from(others)
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Gives git's standard output. Any exit but 0 is an error, so a failure never reads as an empty answer.
    pub fn run(self) -> Result<Vec<u8>> {
        Ok(self.finish()?.succeeded()?.stdout)
    }

    /// Gives the one line that git prints.
    pub fn text(self) -> Result<String> {
        Ok(self.run()?.trim_end().to_str_lossy().into())
    }

    /// Gives the one object id that git prints.
    pub fn id(self) -> Result<ObjectId> {
        parse_id(&self.run()?).ok_or_else(|| Error::new("git printed no object id"))
    }

    /// Puts a question that git answers with exit 1 when the answer is no.
    pub fn ask(self) -> Result<Option<Vec<u8>>> {
        self.finish()?.answer()
    }

    /// Hands git's output to `read` as it comes, for output that is too large to hold.
    pub fn stream<T>(self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        Ok(self.finish_with(read)?.succeeded()?.stdout)
    }

    /// Runs a call that uses the network. After `limit`, git and all that it started are ended.
    pub fn run_within(mut self, limit: Option<Duration>) -> Result<Vec<u8>> {
        self.command.envs([
            ("SSH_ASKPASS_REQUIRE", "never"),
            ("GCM_INTERACTIVE", "never"),
        ]);
        Ok(self.finish_within(limit)?.succeeded()?.stdout)
    }

    /// As [`Self::finish`], where git and all that it started are ended after `limit`.
    pub fn finish_within(mut self, limit: Option<Duration>) -> Result<Finished> {
        let Some(output) = child::output_within(&mut self.command, limit).cannot("run git")? else {
            return Err(Error::of_kind(
                ErrorKind::TimedOut,
                "no answer within the time limit",
            ));
        };
        Ok(Finished {
            verb: self.verb,
            status: output.status,
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }

    /// Runs git for a caller that judges the outcome itself.
    pub fn finish(self) -> Result<Finished> {
        self.finish_with(|stdout| {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }

    fn finish_with<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<Finished<T>> {
        let stdin = if self.input.is_empty() {
            Stdio::null()
        } else {
            Stdio::piped()
        };
        self.command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = self.command.spawn().cannot("run git")?;
        let (Some(stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(Error::new("cannot read git's output"));
        };
        let mut complaints = Vec::new();
        // Each pipe has a thread of its own, since git blocks on any that is full.
        let value = std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                scope.spawn(move || stdin.write_all(&self.input));
            }
            scope.spawn(|| stderr.read_to_end(&mut complaints));
            read(&mut BufReader::new(stdout))
        });
        let status = child.wait().cannot("wait for git")?;
        Ok(Finished {
            verb: self.verb,
            status,
            stdout: value.cannot("read git's output")?,
            stderr: complaints,
        })
    }
}

impl<T> Finished<T> {
    pub fn succeeded(self) -> Result<Self> {
        if self.status.success() {
            Ok(self)
        } else {
            Err(self.error())
        }
    }

    /// Takes exit 1 for the answer no.
    pub fn answer(self) -> Result<Option<T>> {
        if self.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(Some(self.succeeded()?.stdout))
    }

    /// Whether git stopped itself with a fatal error, as opposed to being killed.
    pub fn has_died(&self) -> bool {
        self.status.code() == Some(128)
    }

    pub fn error(&self) -> Error {
        let says = |words: &str| self.stderr.contains_str(words);
        let kind = if says("No space left") || says("quota exceeded") {
            ErrorKind::DiskFull
        } else if says("dubious ownership") {
            ErrorKind::Untrusted
        } else if says("Permission denied") && !says("Permission denied (") {
            // With a bracket, those words are ssh's, and are not about a file.
            ErrorKind::PermissionDenied
        } else {
            ErrorKind::Git
        };
        Error::of_kind(kind, format!("cannot run git {}", self.verb)).caused_by(self.complaint())
    }

    /// Gives the first few things that git said, on one line.
    fn complaint(&self) -> String {
        let mut said = Vec::new();
        for line in ByteSlice::lines(self.stderr.as_slice()).map(<[u8]>::trim_ascii) {
            if !line.is_empty() && !line.starts_with(b"hint:") && said.len() < 3 {
                let text = line
                    .strip_prefix(b"fatal: ")
                    .or(line.strip_prefix(b"error: "));
                said.push(show_bytes(text.unwrap_or(line)));
            }
        }
        if said.is_empty() {
            self.status.to_string()
        } else {
            said.join(" ")
        }
    }

    /// Gives the folders of the worktree that git could not list.
    pub fn unreadable_folders(&self) -> Vec<PathBuf> {
        let folder = |line: &[u8]| {
            let rest = line.strip_prefix(b"warning: could not open directory '")?;
            Some(paths::from_bytes(rest.rsplit_once_str("/': ")?.0).to_owned())
        };
        ByteSlice::lines(self.stderr.as_slice())
            .filter_map(folder)
            .collect()
    }

    /// Gives git's warning about a part of the worktree that it may not read. Git goes on without that part.
    pub fn unreadable_path_warning(&self) -> Option<String> {
        let warning = ByteSlice::lines(self.stderr.as_slice()).find(|line| {
            // A file with an absolute name, such as the user's list of ignored files, is not in the worktree.
            let is_outside = line.contains_str("unable to access '/");
            let is_refusal = line.contains_str("could not open directory")
                || line.ends_with(b": Permission denied");
            is_refusal && !is_outside
        })?;
        Some(show_bytes(
            warning.strip_prefix(b"warning: ").unwrap_or(warning),
        ))
    }
}

/// Splits git's `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str(b"\0").filter(|field| !field.is_empty())
}

/// Joins paths as git's `-z --stdin` reads them.
pub fn nul_separated(list: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut joined = Vec::new();
    for path in list {
        joined.extend_from_slice(paths::bytes(path.as_ref()));
        joined.push(0);
    }
    joined
}

/// Gives a path on a line of its own, in git's quotes if it needs them.
pub fn quoted_line(path: &Path) -> Vec<u8> {
    let mut line = gix::quote::ansi_c::quote(paths::bytes(path).as_bstr()).to_vec();
    line.push(b'\n');
    line
}

/// Fails unless git 2.39 or newer is on the PATH.
pub fn require_git() -> Result<()> {
    let asked = Git::at(Path::new("/")).arg("version").text();
    let version = asked.map_err(|error| error.hint(Hint::InstallGit))?;
    let number = version.strip_prefix("git version ").unwrap_or_default();
    let parts: Vec<u32> = number
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    if parts < vec![2, 39] {
        let message = format!("`{}` is too old", show_bytes(version.as_bytes()));
        return Err(Error::new(message).hint(Hint::InstallGit));
    }
    Ok(())
}
