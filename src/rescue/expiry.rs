//! How long a rescue is kept, and dropping it afterwards.

use std::fmt::{self, Display};

use jiff::Timestamp;

use super::journal;
use super::store::{self, Rescue};
use crate::error::{ErrorKind, Result};
use crate::git::repo::Repo;
use crate::git::settings::Settings;
use crate::sys::duration::Duration;
use crate::sys::files;
use crate::sys::meta::Meta;
use crate::text::{Tense, day, show};

/// This is far longer than any run that is still writing a rescue.
const LONGEST_RUN: Duration = Duration::days(1);

pub fn lifetime(settings: &Settings) -> Result<Duration> {
    Ok(settings
        .parsed("upkeep.rescueExpire")?
        .unwrap_or(Duration::days(30)))
}

/// The moment from which a rescue may be dropped, if there is one. It is displayed as "kept until 2030-01-31".
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Expiry(pub Option<Timestamp>);

impl Expiry {
    pub fn of(rescue: &Rescue, lifetime: Duration) -> Self {
        Self(lifetime.after(rescue.manifest.created))
    }
}

impl Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(end) => write!(f, "kept until {}", day(end)),
            None => f.write_str("kept for good"),
        }
    }
}

/// Gives the rescues that are older than `lifetime`, and that no interrupted removal still needs.
pub fn expired(repo: &Repo, lifetime: Duration, now: Timestamp) -> Result<Vec<Rescue>> {
    let mut rescues = Rescue::all(repo)?;
    rescues.retain(|rescue| {
        lifetime.has_passed(rescue.manifest.created, now) && !journal::is_open(repo, rescue.id())
    });
    Ok(rescues)
}

/// Drops the expired rescues and what killed runs left of unfinished ones. Returns the former.
pub fn drop_expired(repo: &Repo, lifetime: Duration, now: Timestamp) -> Result<Vec<Rescue>> {
    let rescues = expired(repo, lifetime, now)?;
    for rescue in &rescues {
        unless_forbidden(rescue.delete_with_submodules())?;
    }
    for id in store::ids(repo)? {
        let Some(meta) = files::stat(&store::folder_of(repo, &id))? else {
            continue;
        };
        let is_old = lifetime.has_passed(meta.modified_at(), now)
            && LONGEST_RUN.has_passed(meta.modified_at(), now);
        if meta.is_dir()
            && is_old
            && store::is_unfinished(repo, &id)
            && !journal::is_open(repo, &id)
        {
            unless_forbidden(store::delete(repo, &id))?;
        }
    }
    Ok(rescues)
}

/// A rescue may hold folders of root's that only root can delete. They wait for root, and must not fail every run.
fn unless_forbidden(deleted: Result<()>) -> Result<()> {
    match deleted {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(()),
        other => other,
    }
}

pub fn describe_drop(rescue: &Rescue, tense: Tense) -> String {
    format!(
        "{} expired rescue {} of {}, made on {}",
        tense.pick("Dropped", "Would drop"),
        rescue.id(),
        show(&rescue.manifest.worktree),
        day(rescue.manifest.created)
    )
}
