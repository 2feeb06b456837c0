//! The one runner of the git executable.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::ObjectId;
use crate::error::{Context, Error, Result};
use crate::sys::{child, paths};

/// Variables that would aim git at the caller's repository, or change how it reads our arguments.
/// `GIT_CONFIG_PARAMETERS` and `GIT_CONFIG_COUNT` pass, as they do between git's own commands.
const INHERITED: [&str; 18] = [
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
    for variable in INHERITED {
        command.env_remove(variable);
    }
}

pub struct Git {
    command: Command,
    input: Vec<u8>,
    verb: String,
}

impl Git {
    /// Git in `dir`, unable to prompt, fetch lazily, refresh an index in passing or start maintenance.
    pub fn at(dir: &Path) -> Self {
        let mut command = Command::new("git");
        forget_caller(&mut command);
        command.current_dir(dir).envs([
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("LC_ALL", "C"),
        ]);
        let git = Self {
            command,
            input: Vec::new(),
            verb: String::new(),
        };
        git.config(&[
            "color.ui=false",
            "core.fsmonitor=",
            "gc.auto=0",
            "maintenance.auto=false",
            "submodule.recurse=false",
        ])
    }

    /// Settings for this call; they come before the verb.
    pub fn config(mut self, settings: &[&str]) -> Self {
        self.command
            .args(settings.iter().flat_map(|setting| ["-c", setting]));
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

    /// For a checkout, which in a partial clone has to fetch the files that it needs.
    pub fn may_fetch(mut self) -> Self {
        self.command.env_remove("GIT_NO_LAZY_FETCH");
        self
    }

    /// Works on another index, and writes nothing of it into the repository.
    pub fn scratch_index(self, index: &Path) -> Self {
        self.env("GIT_INDEX_FILE", index)
            .config(&["core.splitIndex=false", "core.hooksPath=/dev/null"])
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Git's standard output. Any exit but 0 is an error: a failure never reads as an empty answer.
    pub fn run(self) -> Result<Vec<u8>> {
        self.stream(|stdout| {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    /// The one line that git prints.
    pub fn text(self) -> Result<String> {
        Ok(self.run()?.trim_end().to_str_lossy().into())
    }

    /// The one object id that git prints.
    pub fn id(self) -> Result<ObjectId> {
        super::parse_id(&self.run()?).ok_or_else(|| Error::new("git printed no object id"))
    }

    /// For a question that git answers with exit 1 when the answer is no.
    pub fn ask(self) -> Result<Option<Vec<u8>>> {
        let verb = self.verb.clone();
        let mut bytes = Vec::new();
        match self.finish(|stdout| stdout.read_to_end(&mut bytes))? {
            (status, ..) if status.code() == Some(1) => Ok(None),
            (status, stderr, _) => check(&verb, status, &stderr).map(|()| Some(bytes)),
        }
    }

    /// Hands git's output to `read` as it comes, for output too large to hold.
    pub fn stream<T>(self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let verb = self.verb.clone();
        let (status, stderr, value) = self.finish(read)?;
        check(&verb, status, &stderr).map(|()| value)
    }

    /// Git's standard output and its warnings.
    pub fn run_with_warnings(self) -> Result<(Vec<u8>, Vec<u8>)> {
        let verb = self.verb.clone();
        let mut bytes = Vec::new();
        let (status, stderr, _) = self.finish(|stdout| stdout.read_to_end(&mut bytes))?;
        check(&verb, status, &stderr).map(|()| (bytes, stderr))
    }

    /// For the network: after `limit`, git and all that it started are ended.
    pub fn run_within(mut self, limit: Option<Duration>) -> Result<Vec<u8>> {
        self.command.envs([
            ("SSH_ASKPASS_REQUIRE", "never"),
            ("GCM_INTERACTIVE", "never"),
        ]);
        let output = child::output_within(&mut self.command, limit).cannot("run git")?;
        let output = output.ok_or_else(|| Error::new("no answer within the time limit"))?;
        check(&self.verb, output.status, &output.stderr).map(|()| output.stdout)
    }

    fn finish<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<(ExitStatus, Vec<u8>, T)> {
        let stdin = if self.input.is_empty() {
            Stdio::null()
        } else {
            Stdio::piped()
        };
        let mut child = self
            .command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .cannot("run git")?;
        let (stdin, Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::new("cannot read git's output"));
        };
        let mut messages = Vec::new();
        let value = std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                scope.spawn(move || stdin.write_all(&self.input));
            }
            scope.spawn(|| stderr.read_to_end(&mut messages));
            read(&mut BufReader::new(stdout))
        });
        let status = child.wait().cannot("wait for git")?;
        Ok((status, messages, value.cannot("read git's output")?))
    }
}

fn check(verb: &str, status: ExitStatus, stderr: &[u8]) -> Result<()> {
    if status.success() {
        return Ok(());
    }
    let lines = ByteSlice::lines(stderr)
        .filter(|line| !line.starts_with(b"hint:"))
        .map(<[u8]>::trim_ascii);
    let said: Vec<_> = lines
        .filter(|line| !line.is_empty())
        .map(|line| {
            line.strip_prefix(b"fatal: ")
                .or(line.strip_prefix(b"error: "))
                .unwrap_or(line)
        })
        .take(3)
        .map(paths::show_bytes)
        .collect();
    let said = if said.is_empty() {
        status.to_string()
    } else {
        said.join(" ")
    };
    Err::<(), _>(said).cannot(&format!("run git {verb}"))
}

/// Fails unless git 2.39 or newer is on the PATH.
pub fn require_git() -> Result<()> {
    let install = "install git 2.39 or newer and put it on the PATH";
    let version = Git::at(Path::new("/"))
        .arg("version")
        .text()
        .map_err(|error| error.hint(install))?;
    let number = version.strip_prefix("git version ").unwrap_or_default();
    let parts: Vec<u32> = number
        .split('.')
        .map_while(|part| part.parse().ok())
        .collect();
    if parts.as_slice() < [2, 39].as_slice() {
        return Err(Error::new(format!(
            "`{}` is too old",
            paths::show_bytes(version.as_bytes())
        ))
        .hint(install));
    }
    Ok(())
}
