//! Locks that the operating system holds, so that a killed holder leaves none behind.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::duration::Duration;
use super::{files, input, paths, stored};
use crate::error::{Context, Result};

/// Names the locks of the commands that started us.
pub const TOKEN_VARIABLE: &str = "GIT_UPKEEP_LOCK";

const PAUSE: std::time::Duration = std::time::Duration::from_millis(10);

/// Held until dropped. The file goes with it, so one that nobody holds tells of a killed run.
pub struct Lock {
    _file: File,
    path: PathBuf,
    pub token: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Holder {
    pub pid: u32,
    pub command: String,
    token: String,
}

impl Holder {
    /// Whether the holder started us, directly or not.
    pub fn is_our_ancestor(&self) -> bool {
        let inherited = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
        inherited
            .split(' ')
            .any(|token| !token.is_empty() && token == self.token)
            || super::process::ancestors().contains(&self.pid)
    }
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.pid {
            0 => f.write_str("another process"),
            pid => write!(
                f,
                "pid {pid} ({})",
                paths::show_bytes(self.command.as_bytes())
            ),
        }
    }
}

impl Lock {
    /// Takes the lock, waiting at most `wait`, or names who has it.
    pub fn take(path: &Path, command: &str, wait: Duration) -> Result<Result<Self, Holder>> {
        files::make_dirs(paths::parent(path))?;
        let start = Instant::now();
        loop {
            let mut file = File::options()
                .create(true)
                .append(true)
                .open(path)
                .at("lock", path)?;
            match file.try_lock() {
                Ok(()) => {
                    // The last holder removes the file as it leaves; a lock on that one guards nothing.
                    let ours = file.metadata().at("lock", path)?;
                    if files::stat(path)?
                        .is_some_and(|now| files::identity(&now) == files::identity(&ours))
                    {
                        let pid = std::process::id();
                        let token = format!("{pid}-{}", jiff::Timestamp::now().as_nanosecond());
                        let line = stored::to_line(&Holder {
                            pid,
                            command: command.into(),
                            token: token.clone(),
                        })?;
                        // The name is a courtesy: on a full disk the lock still holds.
                        let _ = file.set_len(0).and_then(|()| file.write_all(&line));
                        return Ok(Ok(Self {
                            _file: file,
                            path: path.into(),
                            token,
                        }));
                    }
                }
                Err(TryLockError::WouldBlock) => {
                    // With no holder, what we met was somebody's glance at the lock.
                    let timed_out = wait.to_std().is_some_and(|wait| start.elapsed() >= wait);
                    if timed_out && let Some(holder) = Self::holder(path)? {
                        return Ok(Err(holder));
                    }
                    std::thread::sleep(PAUSE);
                }
                Err(TryLockError::Error(error)) => return Err(error).at("lock", path),
            }
        }
    }

    /// Who holds the lock now. Writes nothing.
    pub fn holder(path: &Path) -> Result<Option<Holder>> {
        for _ in 0..20 {
            let file = match input::open(path) {
                Err(error) if input::is_absent(&error) => return Ok(None),
                other => other.at("read", path)?.0,
            };
            match file.try_lock_shared() {
                Ok(()) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error).at("test the lock", path),
                Err(TryLockError::WouldBlock) => {}
            }
            // A new holder writes its name a moment after it has the lock.
            if let Ok(Some(holder)) = stored::load(path) {
                return Ok(Some(holder));
            }
            std::thread::sleep(PAUSE);
        }
        Ok(Some(Holder::default()))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
