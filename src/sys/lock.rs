//! Locks that the operating system holds, so that a killed holder leaves none behind.

use std::fmt::{self, Display};
use std::fs::{File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::access::Sharing;
use super::duration::Duration;
use super::meta::Meta;
use super::{files, input, process, stored, write};
use crate::error::{Cannot, Error, Result};
use crate::text::show_bytes;

/// Holds the tokens of the runs that started us.
const TOKEN_VARIABLE: &str = "GIT_UPKEEP_LOCK";

/// Stands for this process in its locks. It is random, since a pid is unique only within one container.
static OUR_TOKEN: LazyLock<String> = LazyLock::new(random_token);

pub fn random_token() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

const PAUSE: std::time::Duration = std::time::Duration::from_millis(10);

/// Held until dropped. Its file goes with it, so a file that nobody holds tells of a killed run.
pub struct Lock {
    _file: File,
    path: PathBuf,
}

pub enum Attempt {
    Taken(Lock),
    Busy(Holder),
}

/// What a holder writes into the lock's file. The default is a holder that has not named itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    pid: u32,
    command: String,
    token: String,
    /// Where `pid` has its meaning. The same number is another process in another container or on another host.
    #[serde(default)]
    pid_space: Option<String>,
}

impl Holder {
    /// Whether the holder is this process, or started it, directly or not.
    pub fn is_us_or_our_ancestor(&self) -> bool {
        let inherited = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
        if self.token == *OUR_TOKEN
            || inherited
                .split_whitespace()
                .any(|token| token == self.token)
        {
            return true;
        }
        // A job may have cleared its environment.
        self.pid_space.is_some()
            && self.pid_space == process::pid_space()
            && process::ancestors().contains(&self.pid)
    }
}

impl Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.pid {
            0 => f.write_str("another process"),
            pid => write!(f, "pid {pid} ({})", show_bytes(self.command.as_bytes())),
        }
    }
}

impl Lock {
    /// Takes the lock in the name of `command`, waiting at most `wait`.
    pub fn take(path: &Path, sharing: Sharing, command: &str, wait: Duration) -> Result<Attempt> {
        let start = Instant::now();
        loop {
            let file = write::open_to_append(path, sharing)?;
            match file.try_lock() {
                // The last holder removes the file as it leaves, and a lock on a removed file guards nothing.
                Ok(()) if !is_at(&file, path)? => {}
                Ok(()) => return Self::sign(file, path, command).map(Attempt::Taken),
                Err(TryLockError::WouldBlock) => {
                    let timed_out = wait.to_std().is_some_and(|wait| start.elapsed() >= wait);
                    // With no holder, what we met was somebody's glance at the lock.
                    if timed_out && let Some(holder) = Self::holder(path)? {
                        return Ok(Attempt::Busy(holder));
                    }
                    std::thread::sleep(PAUSE);
                }
                Err(TryLockError::Error(error)) => return Err(Error::at("lock", path, error)),
            }
        }
    }

    fn sign(mut file: File, path: &Path, command: &str) -> Result<Self> {
        let holder = Holder {
            pid: std::process::id(),
            command: command.into(),
            token: OUR_TOKEN.clone(),
            pid_space: process::pid_space(),
        };
        let line = stored::to_line(&holder)?;
        // The name is a courtesy: on a full disk the lock still holds.
        let _ = file.set_len(0).and_then(|()| file.write_all(&line));
        Ok(Self {
            _file: file,
            path: path.into(),
        })
    }

    /// Says who holds the lock now. It writes nothing.
    pub fn holder(path: &Path) -> Result<Option<Holder>> {
        for _ in 0..20 {
            let (file, _) = match input::open(path) {
                Err(error) if input::is_absent(&error) => return Ok(None),
                other => other.at("read", path)?,
            };
            match file.try_lock_shared() {
                Ok(()) => return Ok(None),
                Err(TryLockError::Error(error)) => {
                    return Err(Error::at("test the lock", path, error));
                }
                Err(TryLockError::WouldBlock) => {}
            }
            if let Ok(Some(holder)) = stored::load(path) {
                return Ok(Some(holder));
            }
            // A new holder writes its name a moment after it has the lock.
            std::thread::sleep(PAUSE);
        }
        Ok(Some(Holder::default()))
    }
}

/// Lets `command`, and all that it starts, in at the locks that we hold or were let in at.
pub fn let_in(command: &mut Command) {
    let inherited = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
    command.env(TOKEN_VARIABLE, format!("{inherited} {}", *OUR_TOKEN).trim());
}

fn is_at(file: &File, path: &Path) -> Result<bool> {
    let id = file.metadata().at("lock", path)?.file_id();
    Ok(files::stat(path)?.is_some_and(|meta| meta.file_id() == id))
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
