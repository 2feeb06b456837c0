//! The one reader of the time of day. Everything else is given a clock, or a moment.

use jiff::Timestamp;
use jiff::tz::TimeZone;

#[derive(Clone, Copy, Debug)]
pub struct Clock(fn() -> Timestamp);

impl Clock {
    pub const SYSTEM: Self = Self(Timestamp::now);

    /// A clock that stands still.
    #[cfg(test)]
    pub const STOPPED: Self = Self(|| Timestamp::constant(1_700_000_000, 0));

    pub fn zone(self) -> TimeZone {
        TimeZone::system()
    }

    pub fn now(self) -> Timestamp {
        self.0()
    }
}
