//! Strict durations. Git's own parser guesses (`30d` is the 30th of December), which a deleting tool cannot afford.

use std::fmt::{self, Display};
use std::str::FromStr;

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duration {
    Seconds(u32),
    Never,
}

struct Unit {
    letter: &'static str,
    word: &'static str,
    seconds: u32,
}

/// The largest comes first.
const UNITS: [Unit; 5] = [
    Unit {
        letter: "w",
        word: "week",
        seconds: 604_800,
    },
    Unit {
        letter: "d",
        word: "day",
        seconds: 86_400,
    },
    Unit {
        letter: "h",
        word: "hour",
        seconds: 3_600,
    },
    Unit {
        letter: "m",
        word: "minute",
        seconds: 60,
    },
    Unit {
        letter: "s",
        word: "second",
        seconds: 1,
    },
];

impl Unit {
    /// Whether `text` is this unit, as in `2w`, `1.week.ago` or `2.weeks.ago`.
    fn is_written(&self, text: &str) -> bool {
        let word = self.word;
        text == self.letter || text == format!(".{word}.ago") || text == format!(".{word}s.ago")
    }
}

impl Duration {
    pub const ZERO: Self = Self::Seconds(0);

    pub const fn days(days: u32) -> Self {
        Self::Seconds(days * 86_400)
    }

    /// Gives the moment at which this much time has passed since `start`.
    pub fn after(self, start: Timestamp) -> Option<Timestamp> {
        start.checked_add(self.to_std()?).ok()
    }

    /// Zero has always passed, even if `start` lies in the future.
    pub fn has_passed(self, start: Timestamp, now: Timestamp) -> bool {
        self == Self::ZERO || self.after(start).is_some_and(|end| end <= now)
    }

    pub fn to_std(self) -> Option<std::time::Duration> {
        match self {
            Self::Seconds(seconds) => Some(std::time::Duration::from_secs(seconds.into())),
            Self::Never => None,
        }
    }
}

impl FromStr for Duration {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "never" => return Ok(Self::Never),
            "0" => return Ok(Self::ZERO),
            _ => {}
        }
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let (number, unit) = text.split_at(digits);
        let unit = UNITS.iter().find(|known| known.is_written(unit));
        let (Ok(number), Some(unit)) = (number.parse::<u32>(), unit) else {
            return Err("not a duration; write 20s, 90m, 36h, 30d, 2w, 2.weeks.ago, 0 or never");
        };
        let seconds = number.checked_mul(unit.seconds);
        seconds.map(Self::Seconds).ok_or("too long; write `never`")
    }
}

impl Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Seconds(seconds) = *self else {
            return f.write_str("never");
        };
        // Weeks are left out, since `14d` reads better beside an age in days.
        for unit in &UNITS[1..] {
            if seconds > 0 && seconds % unit.seconds == 0 {
                return write!(f, "{}{}", seconds / unit.seconds, unit.letter);
            }
        }
        f.write_str("0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_documented_form() {
        let forms = [
            ("20s", 20),
            ("90m", 5400),
            ("36h", 129_600),
            ("30d", 2_592_000),
            ("2w", 1_209_600),
            ("0", 0),
        ];
        for (text, seconds) in forms
            .into_iter()
            .chain([("2.weeks.ago", 1_209_600), ("1.day.ago", 86_400)])
        {
            let duration = Duration::Seconds(seconds);
            assert_eq!(
                (text.parse(), duration.to_string().parse()),
                (Ok(duration), Ok(duration)),
                "{text}"
            );
        }
        assert_eq!("never".parse(), Ok(Duration::Never));
    }

    #[test]
    fn refuses_everything_else() {
        for text in [
            "",
            "30",
            "d",
            "-1d",
            "+1d",
            "1.5h",
            "2.wekes.ago",
            "1 d",
            "1D",
            "now",
            "9999999w",
            "1dd",
            "é",
        ] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
