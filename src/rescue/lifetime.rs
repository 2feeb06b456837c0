//! How long an entry is kept.

use std::fmt::{self, Display};

use jiff::Timestamp;

use super::record::Record;
use crate::error::Result;
use crate::git::settings::Settings;
use crate::sys::duration::Duration;
use crate::text::day;

const USUAL: Duration = Duration::days(30);

/// What `upkeep.rescueExpire` says, if it is set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lifetime(Option<Duration>);

/// The moment from which an entry may be dropped, if there is one. It is displayed as "kept until 2030-01-31".
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Expiry(pub Option<Timestamp>);

/// When an entry is made, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub now: Timestamp,
    pub lifetime: Lifetime,
}

impl Terms {
    pub fn read(settings: &Settings, now: Timestamp) -> Result<Self> {
        Ok(Self {
            now,
            lifetime: Lifetime::read(settings)?,
        })
    }
}

impl Lifetime {
    pub const FOR_GOOD: Self = Self(Some(Duration::Never));

    pub fn read(settings: &Settings) -> Result<Self> {
        settings.parsed("upkeep.rescueExpire").map(Self)
    }

    pub fn duration(self) -> Duration {
        self.0.unwrap_or(USUAL)
    }

    /// Gives the expiry of an entry that is made at `start`.
    pub fn end(self, start: Timestamp) -> Option<Timestamp> {
        self.duration().after(start)
    }

    /// A setting can put the stored expiry off, and never bring it forward.
    pub fn expiry_of(self, record: &Record) -> Expiry {
        match self.0 {
            Some(_) => Expiry(later(record.expires, self.end(record.created))),
            None => Expiry(record.expires),
        }
    }

    pub fn has_ended(self, record: &Record, now: Timestamp) -> bool {
        let Expiry(Some(end)) = self.expiry_of(record) else {
            return false;
        };
        // We print only the day, so all of it holds. A lifetime of less than a day is meant to the second.
        if Duration::days(1).has_passed(record.created, end) {
            return end < now && day(end) != day(now);
        }
        end <= now
    }
}

/// Gives the later of two expiries, where none is the latest of all.
pub fn later(a: Option<Timestamp>, b: Option<Timestamp>) -> Option<Timestamp> {
    Some(a?.max(b?))
}

impl Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(end) => write!(f, "kept until {}", day(end)),
            None => f.write_str("kept for good"),
        }
    }
}
